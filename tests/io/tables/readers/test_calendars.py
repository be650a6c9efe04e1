"""Shifts and downtime in the layouts that calendar exports have."""

import pytest
from csv_shops import get_hours, read_csv_shop

import paretoshop
from paretoshop.model.calendar import complement_intervals

TWO_WEEKS = 14 * 24


def get_open_hours(**tables):
    shop = read_csv_shop(**tables)
    return get_hours(
        shop,
        complement_intervals(shop.machines[0].calendar.list_closed_intervals(shop.clock, 0, TWO_WEEKS), 0, TWO_WEEKS),
    )


@pytest.mark.parametrize(
    "shifts",
    [
        "Mon,Tue,Wed,start,end / x,,x,06:00,14:00",
        "Monday,Tuesday,Wednesday,From,To / 1,0,1,6,14",
        "Mo,Tu,We,Th,start,end / yes,no,yes,no,06:00,14:00",
        "days,Hours / Mon+Wed,06:00-14:00",
        "Start date,End date,Mon,Wed,Start time,End time / 2000-01-01,9999-12-31,TRUE,TRUE,06:00,14:00",
        "days,start,end,Active / Mon+Wed,06:00,14:00,yes / Sat,06:00,14:00,no",
    ],
)
def test_weekly_shift_layouts_give_the_same_open_hours(shifts):
    assert get_open_hours(shifts=shifts) == [[6, 14], [54, 62], [174, 182], [222, 230]]


@pytest.mark.parametrize(
    "shifts",
    [
        "days,date,start,end / Mon,,06:00,14:00 / ,2027-01-09,22:00,06:00",
        "Day,start,end / Mon,06:00,14:00 / 09.01.2027,22:00,06:00",
        "days,start,end / Mon,06:00,14:00 / ,2027-01-09 22:00,2027-01-10 06:00",
        "days,start,end,valid_from,valid_to / Mon,06:00,14:00,, / Sat,22:00,06:00,2027-01-01,2027-01-09",
    ],
)
def test_dated_shift_adds_to_the_weekly_ones(shifts):
    assert get_open_hours(shifts=shifts) == [[6, 14], [142, 150], [174, 182]]


def test_machine_with_dated_shifts_only_is_closed_at_other_times():
    assert get_open_hours(shifts="Date,Day,Start,End / 2027-01-05,Tue,06:00,14:00") == [[30, 38]]


def test_shift_pattern_changes_on_a_date():
    shifts = "days,start,end,Valid from,Valid to / Mon,06:00,14:00,,2027-01-10 / Tue,08:00,16:00,2027-01-11,"
    assert get_open_hours(shifts=shifts) == [[6, 14], [200, 208]]


@pytest.mark.parametrize(
    "downtime",
    [
        "Date,From,To / 2027-01-05,22:00,02:00",
        "Start date,Start time,End date,End time / 2027-01-05,22:00,2027-01-06,02:00",
        "Start,Duration (h) / 2027-01-05 22:00,4",
        "Period / 2027-01-05 22:00 - 2027-01-06 02:00",
        "start,end,Status / 2027-01-05 22:00,2027-01-06 02:00,Confirmed / 2027-01-07,2027-01-08,Cancelled",
    ],
)
def test_downtime_layouts_give_the_same_open_hours(downtime):
    assert get_open_hours(downtime=downtime) == [[0, 46], [50, TWO_WEEKS]]


def test_extra_shift_survives_writing_the_shop(tmp_path):
    shop = read_csv_shop(shifts="Day,start,end / Mon,06:00,14:00 / 2027-01-09,06:00,14:00")
    paretoshop.write_shop(shop, tmp_path / "shop.json")
    assert paretoshop.read(tmp_path / "shop.json").machines[0].calendar == shop.machines[0].calendar


def test_extra_shift_changes_the_digest():
    weekly = "Day,start,end / Mon,06:00,14:00"
    assert read_csv_shop(shifts=weekly).digest() != read_csv_shop(shifts=weekly + " / 2027-01-09,6,14").digest()


def test_german_weekday_flags_are_read():
    shop = read_csv_shop(shifts="start;end;Mo;Di;Mi;Do;Fr;Sa;So / 06:00;14:00;x;x;;x;x;;x")
    assert shop.machines[0].calendar.shifts[0].days == (0, 1, 3, 4, 6)
