import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rescheduling_cases import ROUTED_PLAN, ROUTES, create_downtime, get_intervals, read_shop
from shops import add_side_constraints, draw_order_book, read_tables

import paretoshop
from paretoshop import Activity

JOBS = [{"job": name, "quantity": 4, "unit_time": 1, "due": 4} for name in "abcd"]
EARLIER = [Activity("A", "job", name, 1, 4 * index, 4 * index + 4) for index, name in enumerate("abcd")]


def replan_frozen(first_job_done, tables=None, **options):
    jobs = [JOBS[0] | {"done": first_job_done}, *JOBS[1:]]
    shop = read_tables({"machines": [{"machine": "A"}, {"machine": "B"}], "jobs": jobs} | (tables or {}))
    plan = paretoshop.replan(shop, EARLIER, 3, **{"freeze": 6, "evaluations": 2000} | options).plans[0]
    assert paretoshop.check(shop, plan.schedule).violations == []
    return plan


def get_starts(plan):
    return [
        (activity.machine, activity.job or activity.kind, activity.start)
        for activity in plan.schedule
        if activity.kind != "now"
    ]


def test_frozen_jobs_are_delayed_with_their_predecessor():
    plan = replan_frozen(2)
    assert get_starts(plan) == [("A", "a", 0), ("A", "b", 5), ("A", "c", 9), ("B", "d", 9)]
    assert [(move.job, move.change) for move in plan.moves] == [("b", "shifted"), ("c", "shifted"), ("d", "moved")]


def test_a_frozen_job_that_has_not_started_starts_now():
    assert get_starts(replan_frozen(0))[:3] == [("A", "a", 3), ("A", "b", 7), ("A", "c", 11)]


def test_strict_maintenance_is_placed_between_frozen_jobs():
    machine = {"machine": "A", "service_every": 20, "service_window": 2, "service_duration": 1}
    plan = replan_frozen(2, {"machines": [machine | {"service_rule": "strict", "last_service": -15}]})
    assert get_starts(plan)[:4] == [("A", "a", 0), ("A", "service", 5), ("A", "b", 6), ("A", "c", 10)]


def test_a_freeze_that_prevents_every_plan_is_named_first():
    with pytest.raises(paretoshop.InputError, match=r"^the freeze until 15 leaves no valid plan"):
        replan_frozen(2, {"settings": [{"setting": "horizon", "value": 16}]}, freeze=12)


def test_a_freeze_is_not_reported_if_the_cause_is_the_horizon():
    with pytest.raises(paretoshop.InputError, match="horizon") as raised:
        replan_frozen(2, {"settings": [{"setting": "horizon", "value": 8}]}, freeze=12)
    assert "freeze" not in str(raised.value)


@settings(max_examples=80)
@given(st.integers(0, 10**6))
def test_frozen_jobs_keep_machine_and_order_after_any_delay(seed):
    rng = random.Random(seed)
    tables = add_side_constraints(
        rng, draw_order_book(rng, rng.randint(4, 20), rng.randint(1, 3), has_fractions=seed % 2), ("firm", "soft")
    )
    earlier = paretoshop.plan(read_tables(tables), evaluations=2000).plans[0].schedule
    now = rng.randint(1, 15)
    freeze = rng.randint(1, 25)
    running_jobs = {
        activity.job for activity in earlier if activity.kind == "job" and activity.start < now < activity.end
    }
    for job in tables["jobs"]:
        if job["job"] in running_jobs:
            job["done"] = rng.choice(["0%", "10%", "90%"])
    shop = read_tables(tables)
    try:
        result = paretoshop.replan(shop, earlier, now, freeze=freeze, still_listed="finished", evaluations=1000)
    except paretoshop.InputError as error:
        assert "nothing to plan" in str(error)
        return
    frozen = [
        (activity.machine, activity.job)
        for activity in earlier
        if activity.kind == "job" and activity.start < now + freeze
    ]
    plan = result.plans[0]
    validation = paretoshop.check(shop, plan.schedule)
    assert validation.violations == []
    assert validation.objectives == pytest.approx({name: plan.values[name] for name in validation.objectives}, abs=1e-6)
    jobs = sorted(
        (activity for activity in plan.schedule if activity.kind == "job"),
        key=lambda activity: (activity.machine, activity.start),
    )
    assert [
        (activity.machine, activity.job) for activity in jobs if (activity.machine, activity.job) in frozen
    ] == frozen


def replan_frozen_routes(downtime_end):
    """A is down from 1. On B, job c is frozen behind the second step of job a."""
    shop = read_shop(
        [*ROUTES[:2], {"job": "c", "step": 1, "machine": "B", "time": 2}],
        downtime=create_downtime("A", 1, downtime_end),
    )
    earlier = [ROUTED_PLAN[0], Activity("B", "job", "a", 2, 5, 9), Activity("B", "job", "c", 1, 9, 11)]
    result = paretoshop.replan(shop, earlier, 2, freeze=8, objectives="makespan", evaluations=200)
    assert paretoshop.check(shop, result.plans[0].schedule).violations == []
    return result


def test_frozen_steps_on_other_machines_slip_with_a_delayed_step():
    (plan,) = replan_frozen_routes(4).plans
    assert get_intervals(plan.schedule) == {"a:1": (0, 7), "a:2": (8, 12), "c:1": (12, 14)}
    assert [(move.job, move.step, move.change) for move in plan.moves] == [("a", 2, "shifted"), ("c", 1, "shifted")]


def test_a_frozen_step_does_not_keep_its_machine_idle_through_a_long_breakdown_elsewhere():
    result = replan_frozen_routes(50)
    assert get_intervals(result.plans[0].schedule) == {"a:1": (0, 53), "a:2": (54, 58), "c:1": (9, 11)}
    assert "placed anew: a:2" in " ".join(result.notes)
