from dataclasses import replace

import pytest
from shops import create_settings, read_tables

import paretoshop
from paretoshop import Activity
from paretoshop.model.calendar_extent import build_calendar
from paretoshop.planning.activity_rows import convert_to_rows
from paretoshop.planning.initial_state import create_initial_state
from paretoshop.planning.solvers.parallel_machines.row_objectives import RowObjectives

MACHINES = [{"machine": "A", "power": 5, "idle_power": 1}, {"machine": "B", "power": 7, "idle_power": 2}]
JOBS = [
    {"job": "a", "machine": "A", "time": 4, "family": "x", "release": 1, "weight": 3},
    {"job": "b", "machine": "B", "time": 4, "family": "y"},
]


def create_job(name, start, end):
    return Activity(name.upper(), "job", name, 1, start, end)


def compute_values(schedule, now=None, fixed_activities=(), **tables):
    shop = read_tables({"machines": MACHINES, "jobs": JOBS} | tables)
    state = replace(create_initial_state(shop), now=now, fixed_activities=list(fixed_activities))
    calendar = build_calendar(shop.plant, 0.0, 100.0).calendar_index
    return RowObjectives(shop, state, calendar).compute_values(convert_to_rows(shop, schedule, {}))


def test_flowtime_is_weighted_and_counts_from_the_release():
    assert compute_values([create_job("a", 2, 6), create_job("b", 0, 4)])["flowtime"] == 3 * 5 + 4


@pytest.mark.parametrize(
    ("second_start", "power_on", "expected"),
    [(4, "first", 5 + 7), (5, "first", 7), (5 - 1e-9, "first", 7), (9, "start", 7)],
)
def test_peak_power_sums_only_concurrent_activities(second_start, power_on, expected):
    schedule = [create_job("a", 1, 5), create_job("b", second_start, second_start + 4)]
    assert compute_values(schedule, settings=create_settings(power_on=power_on))["peak_power"] == expected


def test_peak_power_includes_a_machine_that_idles_from_time_0():
    schedule = [create_job("a", 9, 13), create_job("b", 0, 4)]
    assert compute_values(schedule, settings=create_settings(power_on="start"))["peak_power"] == 7 + 1


def test_a_paused_job_draws_no_power():
    schedule = [create_job("a", 2, 10), create_job("b", 4, 8)]
    assert compute_values(schedule, downtime=[{"machine": "A", "start": 4, "end": 8}])["peak_power"] == 7


def test_setup_time_excludes_closed_time():
    schedule = [Activity("A", "setup", "a", 1, 2, 9), create_job("a", 9, 13), create_job("b", 0, 4)]
    assert compute_values(schedule, downtime=[{"machine": "A", "start": 4, "end": 8}])["setup_time"] == 3


def test_fixed_activities_count_from_now():
    fixed = [Activity("A", "setup", "a", 1, 1, 4), create_job("a", 4, 8)]
    values = compute_values([create_job("b", 6, 10)], now=3.0, fixed_activities=fixed)
    assert values == {"flowtime": 3 * 7 + 10, "setup_time": 1, "peak_power": 5 + 7}


def test_peak_power_is_in_kw_whatever_the_time_unit():
    settings = create_settings(start="2027-03-01 00:00", time_unit="minutes")
    shop = read_tables({"machines": MACHINES, "jobs": JOBS[1:], "settings": settings})
    assert paretoshop.plan(shop, evaluations=10).plans[0].values["peak_power"] == 7
