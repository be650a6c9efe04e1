"""An unread column is an error if, and only if, a detector finds that it would affect the result."""

import re
import shlex

import pytest
from csv_shops import get_routings, read_csv_shop

import paretoshop

SETUPS = "from,to,time (min) / red,blue,20 / blue,red,40"
DECISIVE_COLUMNS = [
    ("Position", {"jobs": "job / A", "operations": "job,Position,machine,time (h) / A,1,Saw,1 / A,2,Drill,1"}),
    ("Operation", {"jobs": "job / A", "operations": "job,Operation,machine,time (h) / A,Cut,Saw,1 / A,Bore,Drill,1"}),
    ("Due date", {"jobs": "job / A", "operations": "job,time (h),Due date / A,1,2027-01-05"}),
    ("Termin", {"jobs": "job,time (h),Termin / A,1,2027-01-05"}),
    ("Material date", {"jobs": "job,time (h),due,Material date / A,1,2027-01-09,2027-01-05"}),
    ("Cooling (s)", {"jobs": "job,time (h),Cooling (s) / A,1,20"}),
    ("Menge", {"jobs": "job,time (min/pc),Menge / A,1,200"}),
    ("Lot size", {"jobs": "job,qty,unit_time (min),Lot size / A,100,30,25"}),
    ("Scrap %", {"jobs": "job,qty,unit_time (min),Scrap % / A,100,1,5"}),
    ("On hold", {"jobs": "job,time (h),On hold / A,1,yes / B,1,no"}),
    ("Rush", {"jobs": "job,time (h),due,Rush / A,1,2027-01-05,x / B,1,2027-01-05,"}),
    ("Phase", {"jobs": "job,time (h),Phase / A,1,Released / B,1,Cancelled"}),
    ("Anlage", {"jobs": "job,time (h),Anlage / A,1,Saw"}),
    ("Operators", {"jobs": "job,time (h),Operators / A,1,2 / B,1,2"}),
    ("Setters", {"machines": "machine,Setters / Saw,1", "secondary_resources": "resource / Setters"}),
    ("Who", {"jobs": "job,time (h),Who / A,1,Ann", "secondary_resources": "resource / Ann"}),
    ("Shift", {"secondary_resources": "resource,Shift / Ann,Early"}),
    ("State", {"secondary_resources": "resource,State / Ann,Sick"}),
    ("From colour", {"jobs": "job,time (h),family / A,1,red", "setups": "from,to,From colour,time (h) / ,,red,1"}),
    ("Setter", {"jobs": "job,time (h),Setter / A,1,Ann / B,1,Ann"}),
    ("Parent order", {"jobs": "job,time (h),Parent order / A,1, / B,1,A"}),
    ("Shade", {"jobs": "job,time (h),family,Shade / A,1,red,blue / B,1,x,red / C,1,x,blue", "setups": SETUPS}),
    ("Capacity", {"machines": "machine,Capacity / Saw,3"}),
    ("OEE", {"machines": "machine,OEE / Saw,85%"}),
    ("Status", {"machines": "machine,Status / Saw,Running / Drill,Down"}),
    ("Consumption (kW)", {"machines": "machine,Consumption (kW) / Saw,12"}),
    ("Maintenance interval (h)", {"machines": "machine,Maintenance interval (h) / Saw,200"}),
    ("Gilt am", {"shifts": "start,end,Gilt am / 06:00,14:00,2027-01-09"}),
    ("Tage", {"shifts": "start,end,Tage / 06:00,14:00,Mo-Fr"}),
    ("Break (min)", {"shifts": "start,end,Break (min) / 06:00,14:00,30"}),
    ("Working", {"shifts": "days,start,end,Working / Mon-Fri,06:00,14:00,1 / Sat,06:00,14:00,0"}),
    ("Week", {"shifts": "start,end,Week / 06:00,14:00,odd / 14:00,22:00,even"}),
    ("Repeats", {"downtime": "start,end,Repeats / 2027-01-05 06:00,2027-01-05 08:00,weekly"}),
    ("Einheit", {"tariff": "start,end,price,Einheit / 00:00,24:00,90,EUR/MWh"}),
    ("Grid fee (EUR/kWh)", {"tariff": "start,end,price,Grid fee (EUR/kWh) / 00:00,24:00,0.1,0.08"}),
]


@pytest.mark.parametrize(("header", "tables"), DECISIVE_COLUMNS, ids=[header for header, _ in DECISIVE_COLUMNS])
def test_decisive_column_error_suggests_a_mapping_that_resolves_it(header, tables):
    with pytest.raises(paretoshop.InputError) as raised:
        read_csv_shop(**tables)
    assert f"the column {header!r} is not read" in raised.value.problems[0]
    option = re.search(r"without it, pass --map (.*)", raised.value.problems[0])[1]
    assert read_csv_shop(dict([shlex.split(option)[0].rsplit("=", 1)]), **tables).jobs.names[0] == "A"


def test_descriptive_columns_of_an_erp_export_never_stop_the_run():
    descriptive = {
        "Owner": ("Saw", "Drill"),
        "Customer no": (1041, 77),
        "Notes": ("2027-01-05", "30 min"),
        "Description": ("Bracket, left", "Completed"),
        "Order date": ("2026-12-01", "2026-12-02"),
        "Created on": ("2026-12-01", "2026-12-02"),
        "Confirmed date": ("2027-01-08", "2027-01-08"),
        "Planned start": ("2027-01-04", "2027-01-05"),
        "UoM": ("pcs", "m"),
        "Unit price": (1.5, 2),
        "Net value": (150, 80),
        "Weight (kg)": (3, 850),
        "Lead time (days)": (5, 10),
        "Days late": (0, 2),
        "Invoiced": ("yes", "no"),
        "Export": ("yes", "no"),
        "Batch no": (270104, 270105),
        "Size": ("S", "M"),
        "Colour": ("red", "blue"),
        "Total time (h)": (1.7, 0.7),
    }
    rows = [("job", "qty", "time (min/pc)", "due", *descriptive)]
    rows += [(job, 40, 1, "2027-01-08", *cells) for job, *cells in zip("AB", *descriptive.values(), strict=True)]
    shop = read_csv_shop(jobs=" / ".join(",".join(f'"{cell}"' for cell in row) for row in rows))
    assert get_routings(shop)["B"] == [{"Saw": 40, "Drill": 40}]
    assert set(descriptive) <= set(shop.jobs.details)


@pytest.mark.parametrize(
    "tables",
    [
        {"machines": "Name,Owner,Year,Purchased,Capacity (t),Status / Saw,Presses,2011,2011-05-01,120,Running"},
        {"machines": "machine,Capacity / Saw,1"},
        {"shifts": "Shift,days,start,end,Hours / Early,Mon-Fri,06:00,14:00,8 / Late,Mon-Fri,14:00,22:00,8"},
        {"downtime": "Date,Name,Weekday / 2027-01-06,Epiphany,Wed"},
        {"jobs": "job,time (h),machine,Mould / A,1,Saw,T1 / B,1,Saw,T1"},
        {"jobs": "job / A", "operations": "job,machine,time (h),Cost / A,Saw,1,30 / A,Drill,2,45"},
    ],
)
def test_column_that_cannot_change_the_result_is_only_noted(tables):
    assert any("did not use" in note or "carried along" in note for note in read_csv_shop(**tables).notes)


def test_unrecognised_time_column_is_the_first_and_only_error():
    with pytest.raises(paretoshop.InputError) as raised:
        read_csv_shop(jobs="job,machine,Aufwand / " + " / ".join(f"J{index},Saw,3" for index in range(50)))
    assert len(raised.value.problems) == 1
    assert "--map Aufwand=time" in raised.value.problems[0]
