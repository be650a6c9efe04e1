import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shops import add_side_constraints, draw_order_book, read_dated_shop, read_tables

import paretoshop
from paretoshop import Activity


def get_job_activities(schedule):
    return {activity.job: activity for activity in schedule if activity.kind == "job"}


def get_interval(activity):
    return activity.start, activity.end


@settings(max_examples=80)
@given(st.integers(0, 10**6))
def test_repeated_replanning_is_valid_and_keeps_started_and_frozen_jobs(seed):
    rng = random.Random(seed)
    tables = add_side_constraints(
        rng, draw_order_book(rng, rng.randint(4, 25), rng.randint(1, 4), has_fractions=seed % 2), ("firm", "soft")
    )
    schedule = paretoshop.plan(read_tables(tables), evaluations=3000).plans[0].schedule
    now = 0
    for iteration in range(3):
        now += rng.randint(0, 15)
        freeze = rng.choice([0, 6])
        tables["jobs"].append({"job": f"rush {iteration}", "release": 0, "due": now + 5, "weight": 9})
        tables["operations"].append({"job": f"rush {iteration}", "time": 3, "power": 1})
        has_downtime = rng.random() < 0.5
        if has_downtime:
            tables.setdefault("downtime", []).append({"machine": "M0", "start": now, "end": now + rng.randint(1, 30)})
        shop = read_tables(tables)
        before = get_job_activities(schedule)
        result = paretoshop.replan(
            shop, schedule, now, freeze=freeze, still_listed="finished", evaluations=4000, seed=seed
        )
        for plan in (result.plans[0], result.plans[-1], result.baseline):
            validation = paretoshop.check(shop, plan.schedule)
            after = get_job_activities(plan.schedule)
            assert validation.violations == []
            assert validation.objectives | {
                "moved": sum(move.change == "moved" for move in plan.moves)
            } == pytest.approx(plan.values, abs=1e-6)
            assert plan.values["moved"] <= result.run.settings["max_moves"]
            for job, earlier in before.items():
                if earlier.start < now + freeze:
                    assert after[job].machine == earlier.machine
                if earlier.start < now or (
                    earlier.start < now + freeze and not (has_downtime and earlier.machine == "M0")
                ):
                    assert (after[job].machine, after[job].start) == (earlier.machine, pytest.approx(earlier.start))
            assert after[f"rush {iteration}"].start >= now + freeze - 1e-9
        schedule = rng.choice(result.plans).schedule


MACHINES = [{"machine": "A"}, {"machine": "B"}]
JOBS = [{"job": name, "time": 4, "due": 12} for name in "abcdef"]
EARLIER = [
    Activity("AB"[index // 3], "job", job["job"], 1, 4 * (index % 3), 4 * (index % 3) + 4)
    for index, job in enumerate(JOBS)
]


def replan_shop(now, jobs=JOBS, tables=None, **options):
    shop = read_tables({"machines": MACHINES, "jobs": jobs} | (tables or {}))
    result = paretoshop.replan(
        shop, EARLIER, now, evaluations=20_000, **{"tolerance": 0, "still_listed": "finished"} | options
    )
    assert paretoshop.check(shop, result.plans[0].schedule).violations == []
    return result


def test_no_job_moves_if_the_shop_is_unchanged():
    (plan,) = replan_shop(5).plans
    assert (plan.moves, get_job_activities(plan.schedule)) == ([], get_job_activities(EARLIER))


def test_on_a_machine_that_is_down_the_started_job_pauses_and_only_frozen_jobs_stay():
    result = replan_shop(2, tables={"downtime": [{"machine": "A", "start": 1, "end": 50}]}, freeze=4)
    after = get_job_activities(result.plans[0].schedule)
    assert get_interval(after["a"]) == (0, 53)
    assert (after["b"].machine, after["b"].start, after["c"].machine, after["e"].start) == ("A", 53, "B", 4)


def test_reported_progress_overrides_the_earlier_plan():
    progress = {"a": {"quantity": 4, "done": 1}, "d": {"done": "yes"}, "e": {"done": 0}}
    after = get_job_activities(
        replan_shop(9, [job | progress.get(job["job"], {}) for job in JOBS if job["job"] != "f"]).plans[0].schedule
    )
    assert (get_interval(after["a"]), get_interval(after["d"]), "f" in after) == ((0, 12), (0, 4), False)
    assert min(after[job].start for job in "bce") == 9


def test_reopening_a_job_keeps_the_history_of_its_successors():
    first_replan = replan_shop(9).plans[0].schedule
    shop = read_tables({"machines": MACHINES, "jobs": [JOBS[0] | {"done": 0}, *JOBS[1:]]})
    after = get_job_activities(
        paretoshop.replan(shop, first_replan, 10, still_listed="finished", evaluations=1000).plans[0].schedule
    )
    assert (after["a"].start, get_interval(after["b"]), get_interval(after["c"])) == (12, (4, 8), (8, 12))


def test_the_remainder_of_a_started_job_can_be_pinned_to_another_machine():
    jobs = [JOBS[0] | {"done": "25%", "pinned_machine": "B"}, *JOBS[1:]]
    moved = get_job_activities(replan_shop(1, jobs).plans[0].schedule)["a"]
    assert (moved.machine, moved.end - moved.start) == ("B", 3)


def test_after_an_unlisted_job_without_a_recorded_family_the_longest_setup_is_charged():
    tables = {
        "machines": [{"machine": "A", "initial_family": "black"}],
        "setups": [{"time": 1}, {"from": "red", "time": 3}],
    }
    jobs = [{"job": "b", "time": 4, "family": "black"}]
    result = paretoshop.replan(read_tables(tables | {"jobs": jobs}), EARLIER[:2], 4, evaluations=100)
    assert [activity[1:] for activity in result.plans[0].schedule[-2:]] == [
        ("setup", "b", 1, 4, 7),
        ("job", "b", 1, 7, 11),
    ]
    assert "no longer listed" in " ".join(result.notes)


def read_job_with_fixed_time(**cells):
    job = {"job": "a", "machine": "A", "setup_time": 60, "unit_time": 1, "quantity": 100} | cells
    return read_tables({"machines": MACHINES, "jobs": [job]})


@pytest.mark.parametrize(
    ("now", "cells", "expected"),
    [
        (150, {"done": 90}, (0, 160)),
        (20, {"done": 90}, (0, 70)),  # 40 of the fixed time are left
        (150, {"done": 0}, (150, 310)),
        (150, {"done": 90, "machine": "B"}, (150, 220)),
    ],
)
def test_a_job_under_way_does_not_repeat_its_fixed_time(now, cells, expected):
    shop = read_job_with_fixed_time(**cells)
    schedule = paretoshop.replan(shop, [Activity("A", "job", "a", 1, 0, 160)], now, evaluations=100).plans[0].schedule
    assert get_interval(get_job_activities(schedule)["a"]) == expected
    assert paretoshop.check(shop, schedule).violations == []


def test_a_later_start_that_would_postpone_maintenance_is_rejected():
    machines = [{"machine": "A", "service_every": 14, "service_window": 2, "service_duration": 1}]
    shop = read_dated_shop(JOBS[2:3], machines, {"start": "2027-01-04 08:00"})
    with pytest.raises(paretoshop.InputError, match="last_service is blank"):
        paretoshop.replan(
            shop, [activity._replace(start=activity.start - 8, end=activity.end - 8) for activity in EARLIER[:3]], 1
        )


JOBS_WITH_RUSH_ORDER = [*JOBS, {"job": "rush", "time": 4, "due": 5, "weight": 50}]


def test_max_moves_limits_the_moved_jobs():
    assert get_job_activities(replan_shop(1, JOBS_WITH_RUSH_ORDER, max_moves=0).plans[0].schedule)["rush"].start == 12


def test_moved_jobs_can_be_an_objective():
    assert replan_shop(1, JOBS_WITH_RUSH_ORDER, objectives="tardiness,moved").points.tolist() == [[154, 1], [550, 0]]


def test_an_infeasible_max_moves_is_reported_with_the_minimum():
    with pytest.raises(paretoshop.InputError, match="moves at most 1 jobs; the fewest is 2"):
        replan_shop(1, tables={"downtime": [{"machine": "A", "start": 4, "end": 50}]}, max_moves=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"now": -1}, "before the start"),
        ({"now": "2027-01-05"}, "plain numbers"),
        ({"now": 1, "pins": ["z"]}, "not in the shop"),
        ({"now": 1, "freeze": "2 h"}, "have none"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(paretoshop.InputError, match=message):
        replan_shop(**options)


def build_random_schedule(rng, is_replanned):
    """Return a shop, a valid schedule and its rescheduling time."""
    shop = read_tables(
        add_side_constraints(rng, draw_order_book(rng, rng.randint(4, 15), rng.randint(1, 3)), ("firm", "soft"))
    )
    schedule = paretoshop.plan(shop, evaluations=2000).plans[-1].schedule
    if not is_replanned:
        return shop, schedule, 0
    return shop, paretoshop.replan(shop, schedule, 3, still_listed="finished", evaluations=500).plans[0].schedule, 3


def get_job_starts(schedule):
    return {name: activity.start for name, activity in get_job_activities(schedule).items()}


def get_job_sequence(schedule):
    return [
        activity.job
        for activity in sorted(schedule, key=lambda activity: (activity.machine, activity.start))
        if activity.kind == "job"
    ]


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_retiming_keeps_the_starts_of_a_valid_schedule(seed):
    shop, schedule, _ = build_random_schedule(random.Random(seed), is_replanned=seed % 2)
    assert get_job_starts(paretoshop.retime(shop, schedule)) == pytest.approx(get_job_starts(schedule))


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_retiming_makes_an_edited_sequence_valid_and_keeps_it(seed):
    rng = random.Random(seed)
    shop, schedule, now = build_random_schedule(rng, is_replanned=seed % 2)
    set_up_jobs = {activity.job for activity in schedule if activity.kind == "setup" and activity.start < now}
    movable = [
        activity
        for activity in schedule
        if activity.kind == "job" and activity.start >= now and activity.job not in set_up_jobs
    ]
    edited = [
        activity
        for activity in schedule
        if activity.start < now or activity.kind == "now" or activity.job in set_up_jobs
    ]
    edited += [activity._replace(start=100 + 10 * rng.random(), end=None) for activity in movable]
    retimed = paretoshop.retime(shop, edited)
    assert paretoshop.check(shop, retimed).violations == []
    assert get_job_sequence(retimed) == get_job_sequence(edited)


def test_retiming_rejects_a_schedule_with_a_missing_job():
    shop = read_dated_shop([{"job": name, "time": 1} for name in "ab"])
    with pytest.raises(paretoshop.InputError, match=r"job 'b' must .* once"):
        paretoshop.retime(shop, [Activity("M", "job", "a", 1, 0, None)])


def test_a_freeze_given_as_text_needs_a_unit():
    shop = read_dated_shop([{"job": "a", "time": 1}])
    with pytest.raises(paretoshop.InputError, match="needs a unit"):
        paretoshop.replan(shop, [Activity("M", "job", "a", 1, 0, 1)], 0, freeze="4")
