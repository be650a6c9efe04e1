"""A shop with changes equals the shop whose tables were edited in the same way."""

import pytest
from csv_shops import read_csv_shop

import paretoshop

TABLES = {
    "machines": "Machine,Group,Power (kW) / Saw,,4 / Lathe 1,Turning,11",
    "jobs": "job,due,step,machine,time (min) / A,2027-01-05,1,Saw,30 / ,,2,Turning,60 / B,2027-01-06,1,Saw,45",
    "shifts": "days,start,end / Mon-Fri,06:00,14:00 / Mon-Fri,14:00,22:00",
    "secondary_resources": "resource,capacity / Crew,1",
    "settings": "setting,value / start,2027-01-04 00:00",
}


@pytest.fixture
def read_changed_shop(tmp_path):
    def write_table(path, text):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")

    def read_changed_shop(text):
        for name, table in TABLES.items():
            write_table(tmp_path / "base" / f"{name}.csv", table)
        write_table(tmp_path / "what-if.csv", text)
        return paretoshop.read(tmp_path / "base", changes=tmp_path / "what-if.csv")

    return read_changed_shop


@pytest.mark.parametrize(
    ("change", "table_name", "old_text", "new_text"),
    [
        ("machine,group,power / Lathe 2,Turning,9", "machines", ",11", ",11 / Lathe 2,Turning,9"),
        ("machine,power (kW) / saw,5", "machines", "Saw,,4", "Saw,,5"),
        ("machine;speed / Saw;1,5", "machines", "(kW) / Saw,,4", "(kW),speed / Saw,,4,1.5"),
        ("job,due / B,2027-01-08", "jobs", "01-06", "01-08"),
        ("job,step,time (min) / A,2,90", "jobs", "Turning,60", "Turning,90"),
        ("job,change / B,remove", "jobs", " / B,2027-01-06,1,Saw,45", ""),
        ("days,start,end / Sat,06:00,12:00", "shifts", "22:00", "22:00 / Sat,06:00,12:00"),
        ("days,start,end,change / Mon-Fri,14:00,22:00,remove", "shifts", " / Mon-Fri,14:00,22:00", ""),
        ("resource,capacity / Crew,3", "secondary_resources", "Crew,1", "Crew,3"),
        ("resource,capacity,change / Crew,3,add", "secondary_resources", "Crew,1", "Crew,1 / Crew,3"),
        ("setting,value / start,2027-01-04 06:00", "settings", "00:00", "06:00"),
    ],
)
def test_change_equals_the_edit(read_changed_shop, change, table_name, old_text, new_text):
    expected = read_csv_shop(**TABLES | {table_name: TABLES[table_name].replace(old_text, new_text)})
    assert read_changed_shop(change).digest() == expected.digest() != read_csv_shop(**TABLES).digest()


SATURDAY = {"days": "Sat", "start": "06:00", "end": "14:00"}


def list_weekly_hours(*changed_shifts):
    """The oven is always open in the base."""
    tables = {
        "machines": [{"machine": "Oven", "group": "Line"}, {"machine": "Saw", "group": "Line"}],
        "jobs": [{"job": "A", "time": 1}],
        "shifts": [SATURDAY | {"machine": "Saw", "days": "Mon-Fri"}],
        "settings": [{"setting": "time_unit", "value": "hours"}],
    }
    shop = paretoshop.read(tables, changes={"shifts": list(changed_shifts)})
    return [round(168 * machine.calendar.open_share) for machine in shop.machines]


@pytest.mark.parametrize(
    ("cells", "expected"), [({}, [168, 48]), ({"machine": "Line"}, [168, 48]), ({"change": "restrict"}, [8, 48])]
)
def test_added_shift_closes_an_always_open_machine_only_on_request(cells, expected):
    assert list_weekly_hours(SATURDAY | cells) == expected


def test_shifts_of_a_machine_can_be_replaced():
    removal = SATURDAY | {"machine": "Saw", "days": "Mon-Fri", "change": "remove"}
    assert list_weekly_hours(removal, SATURDAY | {"machine": "Saw"}) == [168, 8]


def test_shift_for_always_open_machines_alone_is_rejected():
    with pytest.raises(paretoshop.InputError, match=r"adds no hours to Oven.*restrict"):
        list_weekly_hours(SATURDAY | {"machine": "Oven"})


def test_removed_job_takes_the_steps_that_do_not_repeat_its_name(read_changed_shop):
    shop = read_changed_shop("job,change / A,remove")
    assert (shop.jobs.names, len(shop.routes.operation_number)) == (("B",), 1)
    assert shop.input_summary.endswith("Changes: 2 rows of jobs removed.")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("machine,change / Drill,remove", r"what-if.csv.*row 2: matches no row of machines"),
        ("machine,change / Saw,delete", "change 'delete' is unknown"),
        ("job,step,time (h) / A,2,1", r"cell C1 .* its unit differs from that of 'time \(min\)'"),
        ("machine,speed / Saw,fast", "speed 'fast'"),
        ("machine,speed", "no changed rows"),
        ("colour,size / red,2", "no row names the columns of a table"),
    ],
)
def test_invalid_change_is_rejected(read_changed_shop, change, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_changed_shop(change)
