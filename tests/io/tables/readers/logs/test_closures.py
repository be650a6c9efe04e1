"""Nights and weekends in logs without a table shifts. 1 March 2027 is a Monday."""

import datetime as dt
import random

import pytest
from csv_shops import get_routings

import paretoshop
from paretoshop.model.calendar import EVERY_DAY, Shift

HOUR = 3600
WEEKDAYS = (0, 1, 2, 3, 4)
MONDAY = dt.datetime(2027, 3, 1)
ALWAYS_OPEN = [{"start": "00:00", "end": "24:00"}]


def read_log(rows, **tables):
    """Each row has a machine, and a start and an end in hours since `MONDAY`. Its job is like J0."""
    records = [
        (f"J{index}", machine, *(MONDAY + dt.timedelta(seconds=round(HOUR * hour)) for hour in hours))
        for index, (machine, *hours) in enumerate(rows)
    ]
    return paretoshop.read({"log": [("job", "machine", "start", "end"), *records], **tables})


def create_rows(days, first_hour, last_hour, machine="Saw"):
    return [(machine, 24 * day + hour, 24 * day + hour + 1) for day in days for hour in range(first_hour, last_hour)]


def get_shifts(shop):
    return {machine.name: machine.calendar.shifts for machine in shop.machines}


TWO_WORKING_WEEKS = [day for day in range(14) if day % 7 in WEEKDAYS]


@pytest.mark.parametrize(
    ("rows", "hours"),
    [
        ([("Saw", 15.5, 32.5), ("Saw", 8, 9)], "22:00 and 05:00"),
        ([("Saw", 119, 169), ("Saw", 1, 2)], "Sun 06:00 and Sun 18:00"),
        ([("Drill", 21, 31), *create_rows(range(5), 6, 22)], "22:00 and 06:00"),
        ([("Drill", 119.5, 168.5), *create_rows(TWO_WORKING_WEEKS, 0, 24)], "Sat 00:00 and Mon 00:00"),
    ],
)
def test_a_row_that_spans_idle_hours_needs_shifts(rows, hours):
    with pytest.raises(paretoshop.InputError, match=f"entry 1: .* between {hours}.*Add a table shifts"):
        read_log(rows)
    machine, start, end = rows[0]
    assert get_routings(read_log(rows, shifts=ALWAYS_OPEN))["J0"] == [{machine: 60 * (end - start)}]


@pytest.mark.parametrize(
    "rows",
    [
        [("Saw", 22, 26), ("Saw", 8, 8.5)],  # ends in the night
        [("Oven", 18, 31), ("Saw", 8, 8.5)],  # the machine has no shorter row
        [("Saw", 20, 30), ("Saw", 8, 16)],  # of a usual length
        [("Saw", 15.5, 32.5), ("Saw", 8, 9), ("Drill", 26, 27)],  # the plant works at night
    ],
)
def test_a_short_log_without_evidence_of_a_pause_is_always_open(rows):
    shop = read_log(rows)
    machine, start, end = rows[0]
    assert get_routings(shop)["J0"] == [{machine: 60 * (end - start)}]
    assert set(get_shifts(shop).values()) == {None}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (create_rows(range(5), 6, 22), Shift(EVERY_DAY, 6 * HOUR, 22 * HOUR)),
        (create_rows(TWO_WORKING_WEEKS, 8, 16), Shift(WEEKDAYS, 8 * HOUR, 16 * HOUR)),
        (create_rows(TWO_WORKING_WEEKS, 0, 24), Shift(WEEKDAYS, 0, 24 * HOUR)),
        ([*create_rows(TWO_WORKING_WEEKS, 0, 24), ("Saw", 143, 145)], Shift(WEEKDAYS, 0, 24 * HOUR)),  # overtime
    ],
)
def test_idle_nights_and_weekends_are_closed(rows, expected):
    assert get_shifts(read_log(rows)) == {"Saw": (expected,)}


def test_a_machine_that_works_at_night_stays_open():
    rows = [row for index in range(8) for row in create_rows(range(4), 6, 22, f"Saw {index}")]
    shifts = get_shifts(read_log([*rows, *(("Oven", hour, hour + 6) for hour in range(6, 90, 6))]))
    assert (shifts["Oven"], shifts["Saw 0"]) == (None, (Shift(EVERY_DAY, 6 * HOUR, 22 * HOUR),))


def test_a_simulation_pauses_in_the_inferred_nights():
    rows = create_rows(range(1, 6), 8, 16)
    jobs = [
        {"job": f"J{index}", "release": MONDAY + dt.timedelta(hours=row[1] // 24 * 24)}
        for index, row in enumerate(rows)
    ]
    comparison = paretoshop.simulate(read_log(rows, jobs=jobs), ("LWIQ", "FIFO")).log_comparison
    assert comparison.simulated["1"].tolist() == comparison.logged.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_plant_that_never_closes_gets_no_shifts(seed):
    rng = random.Random(seed)
    rows = []
    time = 0.0
    for _ in range(rng.randint(60, 300)):
        start = time + rng.expovariate(1)
        time = start + rng.uniform(0.2, 3)
        rows.append(("Saw", start, time))
    assert get_shifts(read_log(rows)) == {"Saw": None}
