"""The wait after a finished step whose end no plan records."""

import pytest
from rescheduling_cases import get_intervals, read_shop

import paretoshop

STEPS = [
    {"job": "a", "step": 1, "machine": "A", "time": 1, "wait": 40, "done": "yes"},
    {"job": "a", "step": 2, "machine": "B", "time": 2},
]
OTHER_JOB = {"job": "b", "step": 1, "machine": "C", "time": 9}
UNPINNED_CASES = [({}, {}, 40), ({}, {"release": 7}, 7), ({"done": "50%"}, {}, 0)]


def plan_shop(shop):
    return paretoshop.plan(shop, objectives="makespan", evaluations=100).plans[0].schedule


def create_second_step(start):
    return [paretoshop.Activity("B", "job", "a", 2, start, None)]


@pytest.mark.parametrize(("step_cells", "job_cells", "expected_start"), [*UNPINNED_CASES, ({"pinned_start": 3}, {}, 3)])
def test_wait_counts_from_time_0_unless_the_tables_show_its_end(step_cells, job_cells, expected_start):
    shop = read_shop([STEPS[0], STEPS[1] | step_cells], {"a": job_cells})
    schedule = plan_shop(shop)
    assert get_intervals(schedule)["a:2"][0] == expected_start
    assert paretoshop.check(shop, schedule).violations == []


@pytest.mark.parametrize(("step_cells", "job_cells", "expected_start"), UNPINNED_CASES)
def test_simulation_counts_the_same_wait(step_cells, job_cells, expected_start):
    shop = read_shop([STEPS[0], STEPS[1] | step_cells], {"a": job_cells})
    schedule = paretoshop.simulate(shop, ("WIQ", "PT"), workers=1).schedule
    assert get_intervals(schedule)["a:2"][0] == expected_start


def test_plan_from_rules_counts_the_wait():
    result = paretoshop.plan(read_shop(STEPS), objectives="makespan", rules=("WIQ", "PT"), evaluations=0)
    assert [plan.values["makespan"] for plan in result.plans] == [42]


def test_check_reports_a_start_during_the_wait():
    assert paretoshop.check(read_shop(STEPS), create_second_step(39)).violations == [
        "B at 39: step 2 of job 'a' starts before it is ready at 40: the wait of 40 hours after the finished step 1 "
        "counts from the start of the plan; if it ends sooner, shorten or clear that step's wait"
    ]


def test_check_takes_the_end_of_a_finished_step_from_history():
    history = [paretoshop.Activity("A", "job", "a", 1, -31, -30), paretoshop.Activity("", "now", "", None, 0, 0)]
    assert paretoshop.check(read_shop(STEPS), history + create_second_step(10)).violations == []


def test_retime_delays_a_step_until_the_wait_ends():
    assert get_intervals(paretoshop.retime(read_shop(STEPS), create_second_step(0)))["a:2"][0] == 40


@pytest.mark.parametrize(("earlier_steps", "expected_start"), [(STEPS, 40), ([], 45)], ids=["planned", "new"])
def test_wait_holds_in_later_replans(earlier_steps, expected_start):
    schedule = plan_shop(read_shop([*earlier_steps, OTHER_JOB]))
    for now in (5, 6):
        schedule = paretoshop.replan(read_shop([*STEPS, OTHER_JOB]), schedule, now, evaluations=100).plans[0].schedule
        assert get_intervals(schedule)["a:2"][0] == expected_start
