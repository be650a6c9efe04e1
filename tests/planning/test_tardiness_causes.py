import random

import pytest
from checked_plans import create_activity, create_checked_plan
from shops import create_settings, draw_job_shop, read_tables

import paretoshop
from paretoshop import Activity

MACHINES = [{"machine": "A"}, {"machine": "B"}]


def get_reasons(tables, *activities):
    plan = create_checked_plan(read_tables({"machines": MACHINES} | tables), list(activities))
    return {late_job.job: late_job.reason for late_job in plan.late_jobs()}


def list_steps(job, *machines, time=2, **columns):
    return [
        {"job": job, "step": 10 * number, "machine": machine, "time": time} | columns
        for number, machine in enumerate(machines, 1)
    ]


def test_each_late_job_has_the_cause_that_the_schedule_shows():
    due_dates = {"infeasible": 1, "slow": 2, "queued": 6, "delayed": 5}
    jobs = [{"job": name, "time": 4, "due": due} for name, due in due_dates.items()]
    shop = read_tables({"machines": [{"machine": "A"}, {"machine": "B", "speed": 2}, {"machine": "C"}], "jobs": jobs})
    assignments = [("A", "infeasible", 0), ("A", "slow", 4), ("A", "queued", 8), ("C", "delayed", 3)]
    schedule = [Activity(machine, "job", job, 1, start, None) for machine, job, start in assignments]
    plan = create_checked_plan(shop, schedule)
    assert {late_job.job: late_job.reason for late_job in plan.late_jobs()} == {
        "infeasible": "late even if run first: on B it would end 2",
        "slow": "late on this machine even if run first; run first on B it would end 2. "
        "Besides: queued behind infeasible",
        "queued": "queued behind slow and infeasible",
        "delayed": "nothing is ahead of it, but the plan holds it until 3",
    }


def test_completion_includes_the_last_wait_and_the_transport_to_the_exit():
    shop = read_tables(
        {
            "machines": MACHINES,
            "jobs": [{"job": "x", "due": 9}],
            "operations": [*list_steps("x", "A"), {"job": "x", "step": 20, "machine": "B", "time": 2, "wait": 3}],
            "transport": [{"from": "A", "to": "B", "time": 1}, {"from": "B", "to": "OUT", "time": 4}],
        }
    )
    plan = create_checked_plan(shop, [create_activity("A", "x", 10, 0), create_activity("B", "x", 20, 3)])
    reason = (
        "late even if run first: on the best machines it would be complete at 12. "
        "Besides: step 20 on B: its longest step, with no waiting"
    )
    assert plan.late_jobs() == [("x", "B", 9, 12, 3, reason)]


def test_reason_names_the_step_that_lost_the_most_time():
    tables = {
        "jobs": [{"job": "x", "due": 6}, {"job": "y"}],
        "operations": list_steps("x", "A", "B", "A") + list_steps("y", "B", time=9),
    }
    starts = [("A", "x", 10, 1), ("B", "y", 10, 0), ("B", "x", 20, 9), ("A", "x", 30, 12)]
    assert get_reasons(tables, *(create_activity(*start) for start in starts)) == {"x": "step 20 on B: queued behind y"}


def test_reason_names_the_predecessor_that_is_complete_last():
    jobs = [{"job": "a", "time": 1}, {"job": "b", "time": 5}, {"job": "x", "time": 1, "due": 3, "after": "a|b"}]
    starts = [("A", "a", 1, 0), ("B", "b", 1, 0), ("A", "x", 1, 5)]
    reasons = get_reasons({"jobs": jobs}, *(create_activity(*start) for start in starts))
    assert reasons == {"x": "waits for order b, until 5"}


def test_job_is_not_queued_while_its_machine_waits_for_a_mould():
    jobs = [
        {"job": "y", "time": 8, "requires": "Mould"},
        {"job": "z", "time": 5},
        {"job": "x", "time": 1, "due": 2, "requires": "Mould"},
    ]
    starts = [("A", "y", 1, 0, "Mould"), ("B", "z", 1, 0, ""), ("B", "x", 1, 8, "Mould")]
    tables = {"jobs": jobs, "secondary_resources": [{"resource": "Mould"}]}
    reasons = get_reasons(tables, *(create_activity(*start) for start in starts))
    assert reasons == {"x": "runs after z; waits for Mould (in use elsewhere), until 8"}


def test_reason_names_the_setter_that_a_setup_waits_for():
    tables = {
        "machines": [{"machine": name, "initial_family": "red", "setup_requires": "Setter"} for name in "AB"],
        "jobs": [{"job": "y", "time": 1, "family": "blue"}, {"job": "x", "time": 1, "due": 4, "family": "blue"}],
        "setups": [{"from": "red", "to": "blue", "time": 3}],
        "secondary_resources": [{"resource": "Setter"}],
    }
    reasons = get_reasons(
        tables,
        create_activity("A", "y", 1, 0, "Setter", "setup"),
        create_activity("A", "y", 1, 3, ""),
        create_activity("B", "x", 1, 3, "Setter", "setup"),
        create_activity("B", "x", 1, 6, ""),
    )
    assert reasons == {"x": "its setup waits for Setter (in use elsewhere), until 3"}


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (8, "waits for Operator (not available), until 8"),
        (11, "nothing is ahead of it, but the plan holds it until 11"),
    ],
)
def test_absent_operator_is_named_only_if_the_job_starts_on_their_return(start, expected):
    tables = {
        "jobs": [{"job": "x", "time": 1, "due": 2, "requires": "Operator"}],
        "secondary_resources": [{"resource": "Operator", "start": "08:00", "end": "16:00"}],
        "settings": create_settings(time_unit="hours"),
    }
    assert get_reasons(tables, create_activity("A", "x", 1, start, "Operator")) == {"x": expected}


def test_reason_names_the_operator_for_whom_work_pauses():
    tables = {
        "jobs": [{"job": "x", "time": 10, "release": 8, "due": 20, "requires": "Operator"}],
        "secondary_resources": [{"resource": "Operator", "start": "08:00", "end": "16:00"}],
        "settings": create_settings(time_unit="hours"),
    }
    reasons = get_reasons(tables, create_activity("A", "x", 1, 8, "Operator"))
    assert reasons == {"x": "pauses outside the working hours of Operator"}


def test_reason_names_the_power_limit():
    tables = {
        "jobs": [{"job": "y", "time": 4, "power": 6}, {"job": "x", "time": 1, "due": 2, "power": 6}],
        "settings": create_settings(power_limit=10),
    }
    reasons = get_reasons(tables, create_activity("A", "y", 1, 0), create_activity("B", "x", 1, 4))
    assert reasons == {"x": "waits for power (the power limit is reached), until 4"}


def test_reason_names_the_downtime_of_the_machine():
    tables = {"jobs": [{"job": "x", "time": 2, "due": 3}], "downtime": [{"machine": "A", "start": 1, "end": 6}]}
    assert get_reasons(tables, create_activity("A", "x", 1, 0))["x"].endswith("Besides: the machine is down until 6")


def test_step_that_may_not_pause_waits_for_the_next_shift():
    tables = {
        "jobs": [{"job": "x", "time": 4, "release": 6, "due": 27, "splittable": "no"}],
        "shifts": [{"start": "00:00", "end": "08:00"}],
        "settings": create_settings(time_unit="hours"),
    }
    reasons = get_reasons(tables, create_activity("A", "x", 1, 24))
    assert reasons == {"x": "may not pause, so it waits for a long enough open period, until 24"}


@pytest.mark.parametrize("seed", range(5))
def test_late_jobs_add_up_to_the_checkers_objectives(seed):
    shop = read_tables(draw_job_shop(random.Random(seed), 30, 3, 30))
    plan = create_checked_plan(shop, paretoshop.simulate(shop, ("ECT", "EDD")).schedule)
    weights = dict(zip(shop.jobs.names, shop.jobs.weight, strict=True))
    late_jobs = plan.late_jobs()
    assert len(late_jobs) == plan.values["late_jobs"] > 0
    assert sum(weights[late_job.job] * late_job.late_by for late_job in late_jobs) == plan.values["job_tardiness"]


def test_reason_says_where_the_predecessor_lost_time():
    jobs = [{"job": "y", "time": 4}, {"job": "part", "time": 1}, {"job": "x", "time": 1, "due": 3, "after": "part"}]
    starts = [("A", "y", 1, 0), ("A", "part", 1, 4), ("B", "x", 1, 5)]
    reasons = get_reasons({"jobs": jobs}, *(create_activity(*start) for start in starts))
    assert reasons == {"x": "waits for order part, until 5 (at its step 1 on A: queued behind y)"}


def test_reason_in_a_rescheduled_plan_names_a_wait_in_the_history():
    tables = {"jobs": [{"job": "x", "due": 6}], "operations": list_steps("x", "A", "B")}
    now = create_activity("", "", None, 7, kind="now", end=7)
    reasons = get_reasons(tables, create_activity("A", "x", 10, 5, end=7), now, create_activity("B", "x", 20, 7))
    assert reasons["x"].endswith("Besides: step 10 on A: waited from 0 until 5")


@pytest.mark.parametrize("seed", range(5))
def test_a_job_is_queued_only_while_its_machine_is_busy(seed):
    rng = random.Random(seed)
    jobs, schedule, busy_hours = [], [], set()
    time = 0
    for index in range(20):
        time += rng.choice([0, 0, 0, 2])
        duration = rng.randint(1, 3)
        release = max(0, time - rng.randint(1, 6))
        jobs.append({"job": f"J{index}", "time": duration, "release": release, "due": release + duration})
        schedule.append(create_activity("A", f"J{index}", 1, time))
        busy_hours.update(range(time, time + duration))
        time += duration
    reasons = get_reasons({"jobs": jobs}, *schedule)
    for job, activity in zip(jobs, schedule, strict=True):
        waiting_hours = set(range(job["release"], activity.start))
        assert ("queued behind" in reasons.get(job["job"], "")) == (bool(waiting_hours) and waiting_hours <= busy_hours)
