"""Plans, disturbs and re-plans random routed shops. The checker is the oracle."""

import datetime as dt
import itertools
import random

import pytest
from routed_shops import FEATURES, draw_features, draw_routed_tables
from shops import read_tables

import paretoshop

START = dt.datetime(2027, 1, 4)  # a Monday, like time 0 of an undated shop
TIME_COLUMNS = {"jobs": ("release", "due"), "downtime": ("start", "end"), "machines": ("last_service",)}
# A disturbance can make a pinned start, a strict window or the horizon impossible to keep.
FEASIBLE_FEATURES = [name for name in FEATURES if name not in ("pins", "strict_services", "horizon")]
TOLERANCE = 1e-6


def read_shop(tables, is_dated):
    if not is_dated:
        return read_tables(tables)
    dated = {"settings": [*tables["settings"], {"setting": "start", "value": START}]}
    for name in TIME_COLUMNS.keys() & tables.keys():
        dated[name] = [
            row | {key: START + dt.timedelta(hours=row[key]) for key in TIME_COLUMNS[name] if key in row}
            for row in tables[name]
        ]
    return read_tables(tables | dated)


def index_steps(schedule):
    return {(activity.job, activity.step): activity for activity in schedule if activity.kind == "job"}


def disturb_tables(rng, tables, schedule, now):
    """Apply one random change to `tables`."""
    operations = tables["operations"]
    steps = index_steps(schedule)
    row = rng.choice(operations)
    rows = [other for other in operations if (other["job"], other["step"]) == (row["job"], row["step"])]
    match rng.choice(["machine", "resource", "duration", "progress", "unlisted", "rush"]):
        case "machine" | "resource" as kind if targets := tables.get(
            "machines" if kind == "machine" else "secondary_resources"
        ):
            start = max(0, now + rng.randint(-3, 1))
            period = {"start": start, "end": start + rng.randint(1, 30)}
            tables.setdefault("downtime", []).append({"machine": rng.choice(targets)[kind], **period})
        case "duration":
            for row in rows:
                row["time"] = min(7, row["time"] + 2)
        case "progress":
            for row in rows:
                row["done"] = rng.choice(["0%", "yes"]) if len(rows) == 1 else "50%"
        case "unlisted":
            last_steps = dict(sorted(steps))
            finished = {key for key, activity in steps.items() if activity.end <= now and key[1] < last_steps[key[0]]}
            operations[:] = [row for row in operations if (row["job"], row["step"]) not in finished]
        case "rush":
            name = f"rush {len(tables['jobs'])}"
            tables["jobs"].append({"job": name, "release": 0, "due": now + 5})
            operations += [{"job": name, "step": step, "time": 2, "power": 1} for step in (1, 2)]


def assert_plans_are_valid(shop, result):
    for plan in (result.plans[0], result.plans[-1], result.baseline):
        validation = paretoshop.check(shop, plan.schedule)
        assert validation.violations == []
        expected = validation.objectives | {"moved": sum(move.change == "moved" for move in plan.moves)}
        assert plan.values == pytest.approx(expected, abs=1e-5)


def draw_planned_shop(rng, is_dated, excluded_feature=None):
    features = draw_features(rng, FEASIBLE_FEATURES) - {excluded_feature}
    tables = draw_routed_tables(rng, features, rng.randint(3, 9), rng.randint(2, 4), 4, rng.random() < 0.5)
    for machine in tables["machines"]:
        machine["speed"] = rng.choice([1, 1.3]) if is_dated else 1  # gives times that files must round
    return tables, rng.choice(paretoshop.plan(read_shop(tables, is_dated), evaluations=300, workers=1).plans)


def store_schedule(shop, result_plan):
    """Return the schedule with its dates rounded to the millisecond, as a file has them."""
    if not shop.clock.is_dated:
        return result_plan.schedule

    def round_time(time):
        return START + dt.timedelta(milliseconds=round(time * 3_600_000))

    return [
        activity._replace(start=round_time(activity.start), end=round_time(activity.end))
        for activity in result_plan.schedule
    ]


def choose_now(rng, plan, previous_now):
    """Return a whole hour before the last step ends."""
    last_end = max(activity.end for activity in index_steps(plan.schedule).values())
    return rng.randint(previous_now, max(previous_now, min(previous_now + 25, int(last_end - 0.01))))


@pytest.mark.parametrize("seed", range(12))
def test_repeated_replanning_after_disturbances_is_valid(seed):
    rng = random.Random(seed)
    is_dated = seed % 2 == 1
    tables, plan = draw_planned_shop(rng, is_dated)
    now = 0
    for _ in range(3):
        now = choose_now(rng, plan, now)
        for _ in range(rng.randint(1, 3)):
            disturb_tables(rng, tables, plan.schedule, now)
        shop = read_shop(tables, is_dated)
        options = {"freeze": rng.choice([0, 3, 12]), "still_listed": rng.choice(["finished", "open"])}
        try:
            result = paretoshop.replan(shop, store_schedule(shop, plan), now, evaluations=300, workers=1, **options)
        except paretoshop.InputError as error:
            assert "nothing to plan" in str(error)
            return
        assert_plans_are_valid(shop, result)
        plan = rng.choice(result.plans)


@pytest.mark.parametrize("seed", range(12))
def test_without_a_disturbance_started_frozen_and_pinned_steps_stay(seed):
    rng = random.Random(seed)
    is_dated = seed % 2 == 1
    tables, plan = draw_planned_shop(rng, is_dated, "progress")  # the same progress at a later time is a delay
    shop = read_shop(tables, is_dated)
    now = 0
    for _ in range(2):
        now = choose_now(rng, plan, now)
        freeze = rng.choice([0, 3, 12])
        before = index_steps(plan.schedule)
        pinned_job, pinned_step = rng.choice(sorted(before))
        options = {"freeze": freeze, "pins": [f"{pinned_job}:{pinned_step:g}"], "still_listed": "finished"}
        result = paretoshop.replan(shop, store_schedule(shop, plan), now, evaluations=300, workers=1, **options)
        assert_plans_are_valid(shop, result)
        plan = rng.choice(result.plans)
        after = index_steps(plan.schedule)
        for key, earlier in before.items():
            if earlier.start < now + freeze - TOLERANCE or key == (pinned_job, pinned_step):
                assert (after[key].machine, after[key].start) == (earlier.machine, pytest.approx(earlier.start))


@pytest.mark.parametrize("seed", range(6))
def test_retiming_after_a_longer_step_keeps_machines_and_order(seed):
    rng = random.Random(seed)
    tables, plan = draw_planned_shop(rng, is_dated=False)
    for row in rng.sample(tables["operations"], 2):
        row["time"] += 1
    shop = read_tables(tables)
    retimed = paretoshop.retime(shop, plan.schedule)
    assert paretoshop.check(shop, retimed).violations == []
    before = index_steps(plan.schedule)
    after = index_steps(retimed)
    assert all(after[key].start >= earlier.start - TOLERANCE for key, earlier in before.items())
    for first, second in itertools.pairwise(before):
        if before[first].machine == before[second].machine:
            assert (after[first].machine, after[first].start < after[second].start) == (before[first].machine, True)
