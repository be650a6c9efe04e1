import math

import pytest
from checked_plans import create_activity, create_checked_plan
from shops import create_settings, read_tables

import paretoshop

TABLES = {
    "machines": [{"machine": "A", "group": "Presses"}, {"machine": "B", "group": "Presses"}],
    "jobs": [{"job": "x", "time": 10, "requires": "Crew*0.5"}, {"job": "y", "time": 2}],
    "shifts": [{"days": "Mon-Fri", "start": "08:00", "end": "16:00"}],
    "downtime": [{"machine": "B", "start": 32, "end": 35}],
    "secondary_resources": [{"resource": "Crew", "capacity": 2, "start": "08:00", "end": "14:00"}],
    "settings": create_settings(time_unit="hours"),
}
SCHEDULE = [create_activity("A", "x", 1, 8, "Crew*0.5"), create_activity("B", "y", 1, 8, "")]


def get_loads(period):
    loads = {}
    for row in create_checked_plan(read_tables(TABLES), SCHEDULE).loads(period):
        loads.setdefault(row.name, []).append((row.load, row.capacity))
    return loads


def test_daily_load_excludes_pauses_and_capacity_excludes_downtime():
    assert get_loads("day") == {
        "Presses": [(8, 16), (4, 13)],
        "A": [(6, 8), (4, 8)],
        "B": [(2, 8), (0, 5)],
        "Crew": [(3, 12), (2, 12)],
    }


def test_the_last_week_has_its_whole_capacity():
    assert get_loads("week") == {"Presses": [(12, 77)], "A": [(10, 40)], "B": [(2, 37)], "Crew": [(5, 84)]}


def create_single_job_plan(time, **settings):
    tables = {"machines": [{"machine": "A"}], "jobs": [{"job": "x", "time": time}]}
    shop = read_tables(tables | {"settings": create_settings(**settings)} if settings else tables)
    return create_checked_plan(shop, [create_activity("A", "x", 1, 0)])


def test_periods_follow_the_local_calendar_across_a_clock_change():
    plan = create_single_job_plan(50, start="2027-03-27 06:00", timezone="Europe/Brussels", time_unit="hours")
    assert [(row.load, row.capacity) for row in plan.loads("day")] == [(18, 18), (23, 23), (9, 24)]
    assert [(row.start, row.end) for row in plan.loads("week")] == [(0, 41), (41, 209)]


def test_a_plan_that_ends_with_a_period_has_no_further_one():
    assert [row[2:] for row in create_single_job_plan(8).loads(4)] == [(0, 4, 4, 4, 1), (4, 8, 4, 4, 1)]


def test_utilisation_without_capacity_is_nan():
    assert math.isnan(create_checked_plan(read_tables(TABLES), SCHEDULE).loads(8)[0].utilisation)


@pytest.mark.parametrize(
    ("period", "message"),
    [("day", "needs the setting time_unit"), ("month", "day, week or"), (0, "positive"), (1e-9, "use a longer one")],
)
def test_invalid_period_is_rejected(period, message):
    with pytest.raises(paretoshop.InputError, match=message):
        create_single_job_plan(8).loads(period)
