"""The time axis, and the conversion of dates, durations and powers to the shop's units."""

import datetime as dt

import openpyxl
import pytest
from shops import create_settings, read_dated_shop, read_tables

import paretoshop

JOB = {"job": "a", "time": 1}


def test_one_unambiguous_date_determines_the_order_for_its_table():
    shop = read_dated_shop(
        [JOB | {"release": "05/02/2027", "due": "06/02/2027"}, {"job": "b", "time": 1, "due": "25/02/2027"}]
    )
    assert (shop.jobs.release[0] / 24, shop.jobs.due[0] / 24) == (32, 34)
    assert "dates are day first" in shop.input_summary


RELEASED_JOBS = [
    {"job": "a", "Duration (min)": 30, "release": "2027-01-05 08:00"},
    {"job": "b", "Duration (min)": 5, "release": "2027-01-05 06:00"},
]


def test_time_0_defaults_to_the_earliest_release():
    shop = read_tables({"machines": [{"machine": "M"}], "jobs": RELEASED_JOBS})
    assert (shop.clock.unit, shop.jobs.release.tolist()) == ("minutes", [120, 0])


def test_time_0_is_the_setting_start():
    assert read_dated_shop(RELEASED_JOBS, settings={"start": "2027-01-05 07:00"}).jobs.release.tolist() == [1, 0]


def test_units_in_headers_are_converted():
    machines = [{"machine": "M", "power (W)": 500, "idle_power (kW)": 2}]
    shop = read_tables({"machines": machines, "jobs": [{"job": "a", "time_min": 90, "due (weeks)": 1}]})
    assert (shop.routes.duration[0], shop.jobs.due[0], shop.routes.power[0], shop.machines[0].idle_power) == (
        1.5,
        168,
        0.5,
        2,
    )


def test_stored_date_and_time_cells_are_converted(tmp_path):
    workbook = openpyxl.Workbook()
    tables = {
        "Sales order": [
            ["Name", "Item", "Due", "Quantity", "Priority", "Duration"],
            ["a", "chair", dt.datetime(2027, 1, 5, 12), 2, 10, dt.time(1, 30)],
            ["b", "chair", dt.date(2027, 1, 5), 1, 10, dt.timedelta(hours=26, minutes=15)],
        ],
        "Resource": [["Name"], ["M"]],
        "Working hours": [["Days", "From", "To"], ["Mo-Fr", dt.time(22), dt.time(0)]],
        "Holidays": [["Date", "Name"], [dt.date(2027, 1, 6), "Epiphany"]],
        "Downtime": [["start", "end"], [dt.datetime(2027, 1, 4, 20), dt.datetime(2027, 1, 4, 23)]],
        "settings": [["setting", "value"], ["start", dt.date(2027, 1, 4)]],
    }
    for name, rows in tables.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    shop = paretoshop.read(tmp_path / "a.xlsx")
    assert (shop.jobs.due.tolist(), shop.routes.duration.tolist()) == ([36, 48], [1.5, 26.25])
    assert shop.machines[0].calendar.downtime == ((20, 23), (48, 72))
    assert shop.machines[0].calendar.open_share == pytest.approx(10 / 168)
    assert shop.jobs.details == {"product": ["chair", "chair"], "quantity": [2, 1], "Priority": [10, 10]}


BRUSSELS_SETTINGS = create_settings(start="2027-01-04", time_unit="h", timezone="Europe/Brussels")
FAMILY_JOBS = [{"job": name, "family": name, "time": 1} for name in "ab"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"settings": create_settings(start="2027-01-04")}, "time '1' has no unit, and the shop has dates"),
        ({"settings": [], "jobs": [{"job": "a", "time": "90 min", "due": 8}]}, "due '8' has no unit"),
        ({"settings": [], "shifts": [{"start": 8, "end": 16}]}, "need the setting time_unit"),
        ({"settings": create_settings(timezone="Europe/Brusels")}, "like Europe/Brussels"),
        ({"jobs": [{"job": "a", "time (min)": "1:30"}]}, "could be hours and minutes, or minutes and seconds"),
        ({"jobs": [JOB | {"due": 20270305}]}, "is a plain number among dates"),
        ({"jobs": [{"job": "a", "time (months)": 3}]}, "the unit is unknown"),
        ({"jobs": [JOB | {"Menge": 34, "done": 14}]}, "is the quantity missing"),
        (
            {"downtime": [{"Line": "M", "start": "2027-01-06", "end": "2027-01-07"}]},
            "'Line' is not read, but it names machines",
        ),
        ({"Staff holidays": [{"name": "A", "from": "2027-01-06", "to": "2027-01-07"}]}, "name it shifts, downtime"),
        ({"jobs": [JOB | {"family": "white"}], "setups": [{"to": "whte", "time": 1}]}, "Did you mean 'white'"),
        ({"jobs": [JOB | {"due": 46400}]}, "is a plain number among dates"),
        ({"jobs": [JOB | {"due": "2027-02-30"}]}, "not a date that exists"),
        ({"jobs": [JOB | {"due": "14:00"}]}, "needs a date"),
        ({"jobs": [JOB | {"due": "March 2027"}]}, "is not a number or a date"),
        ({"jobs": [JOB | {"due": "2027-10-31 02:30"}]}, "skipped or repeated"),
        ({"jobs": [JOB | {"due": "25/01/2027"}, {"job": "b", "time": 1, "due": "01/25/2027"}]}, "and some the month"),
        ({"shifts": [{"days": "Mon-Fry", "start": "8.30", "end": "25:00"}]}, "(?s)days of the week.*8.30.*25:00"),
        ({"downtime": [{"start": "2027-01-06", "end": "2027-01-04"}]}, "is before the start"),
        (
            {"tariff": [{"start": "06:00", "end": "22:00", "price": 1}]},
            "leaves no price from Monday 22:00 to Tuesday 06:00",
        ),
        (
            {"jobs": FAMILY_JOBS, "setups": [{"from": "a", "time": 1}, {"to": "b", "time": 2}]},
            "ties with .* from 'a' to 'b'",
        ),
    ],
)
def test_ambiguous_or_invalid_time_is_refused(change, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_tables({"machines": [{"machine": "M"}], "jobs": [JOB], "settings": BRUSSELS_SETTINGS} | change)
