"""Time zones, and dates and times that a workbook stores."""

import datetime as dt

import openpyxl
import pytest
from csv_shops import get_hours, read_csv_shop

import paretoshop

BERLIN_SETTINGS = "setting,value / start,2027-07-05 00:00 / timezone,Europe/Berlin"


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("due_utc", "2027-07-05 10:00"),
        ("Due (UTC+3)", "2027-07-05 13:00"),
        ("Due (EET/EEST)", "2027-07-05 13:00"),
        ("Due (America/New_York)", "2027-07-05 06:00"),
        ("Due (local)", "2027-07-05 12:00"),
        ("Due", "2027-07-05 11:00 BST"),
        ("Due date,Due time", "2027-07-05,12:00"),
    ],
)
def test_zone_in_a_header_or_cell_is_converted_to_the_plants_zone(headers, cells):
    shop = read_csv_shop(settings=BERLIN_SETTINGS, jobs=f"job,time (h),{headers} / A,1,{cells}")
    assert get_hours(shop, shop.jobs.due) == [12]


@pytest.mark.parametrize(
    "tables",
    [
        {"tariff": "Start (CET),price / 2027-01-04 00:00,1"},
        {"settings": "setting,value / start,2027-03-26T06:00+01:00", "shifts": "start,end / 06:00,14:00"},
    ],
)
def test_zone_in_the_tables_requires_the_plants_zone(tables):
    with pytest.raises(paretoshop.InputError, match="--map timezone="):
        read_csv_shop(**tables)
    assert str(read_csv_shop({"timezone": "Europe/Paris"}, **tables).clock.zone) == "Europe/Paris"


def read_workbook(path, jobs, number_format=None):
    workbook = openpyxl.Workbook()
    tables = {"machines": [["machine"], ["M"]], "settings": [["setting", "value"], ["start", "2027-01-04"]]}
    for name, rows in (tables | {"jobs": jobs}).items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if number_format:
        workbook["jobs"]["B2"].number_format = number_format
    workbook.save(path)
    return paretoshop.read(path)


@pytest.mark.parametrize(("other_hour", "expected"), [(9, [24, 57]), (0, [48, 72])])
def test_stored_midnight_is_a_time_only_beside_other_times(other_hour, expected, tmp_path):
    dues = dt.datetime(2027, 1, 5), dt.datetime(2027, 1, 6, other_hour)
    shop = read_workbook(tmp_path / "a.xlsx", [["job", "time (h)", "due"], ["A", 1, dues[0]], ["B", 1, dues[1]]])
    assert shop.jobs.due.tolist() == expected


def test_stored_clock_duration_under_a_header_in_minutes_needs_seconds(tmp_path):
    jobs = [["job", "time (min)"], ["A", dt.time(1, 30)]]
    assert read_workbook(tmp_path / "a.xlsx", jobs, "h:mm:ss").routes.duration.tolist() == [90]
    with pytest.raises(paretoshop.InputError, match="'1:30' could be hours and minutes"):
        read_workbook(tmp_path / "a.xlsx", jobs, "h:mm")
