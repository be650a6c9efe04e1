"""`at_most` constrains the search."""

import itertools
import math
import random

import pytest
from shops import read_tables

import paretoshop


def build_jobs(seed):
    rng = random.Random(seed)
    return [
        {"job": f"j{index}", "time": rng.randint(2, 9), "due": rng.randint(4, 24), "weight": rng.randint(1, 3)}
        for index in range(7)
    ]


def build_shop(jobs):
    return read_tables({"machines": [{"machine": "M", "power": 1}], "jobs": jobs})


def enumerate_outcomes(jobs):
    """Yield the number of late jobs and the tardiness of every sequence."""
    for sequence in itertools.permutations(jobs):
        ends = itertools.accumulate(job["time"] for job in sequence)
        costs = [job["weight"] * max(0, end - job["due"]) for job, end in zip(sequence, ends, strict=True)]
        yield sum(cost > 0 for cost in costs), sum(costs)


@pytest.mark.parametrize("method", ["auto", "pop-mosa", "q-mosa"])
@pytest.mark.parametrize("seed", range(4))
def test_a_bound_on_a_secondary_objective_gives_the_constrained_optimum(method, seed):
    jobs = build_jobs(seed)
    late_jobs, tardiness = min(enumerate_outcomes(jobs))
    result = paretoshop.plan(build_shop(jobs), method=method, at_most={"late_jobs": late_jobs}, evaluations=30_000)
    assert [(plan.values["late_jobs"], plan.values["tardiness"]) for plan in result.plans] == [(late_jobs, tardiness)]


@pytest.mark.parametrize("method", ["auto", "exact"])
def test_a_bound_on_a_front_objective_removes_the_points_beyond_it(method):
    shop = paretoshop.random_order_book(7, 2)
    points = paretoshop.plan(shop, method="exact").points
    bound = points[len(points) // 2, 1]
    result = paretoshop.plan(shop, method=method, at_most={"energy": bound}, evaluations=2_000_000)
    assert result.points.tolist() == points[points[:, 1] <= bound].tolist()


@pytest.fixture(scope="module")
def bounded_run():
    shop = paretoshop.random_order_book(20, 3)
    reference = paretoshop.plan(shop, evaluations=50_000).pick("balanced").values
    bounds = {name: reference[name] for name in ("late_jobs", "makespan")}
    return shop, bounds, paretoshop.plan(shop, at_most=bounds, evaluations=100_000)


def test_every_plan_satisfies_all_bounds(bounded_run):
    shop, bounds, result = bounded_run
    for plan in result.plans:
        assert all(paretoshop.check(shop, plan.schedule).objectives[name] <= bound for name, bound in bounds.items())


def test_pick_applies_a_further_bound_to_a_bounded_result(bounded_run):
    *_, result = bounded_run
    max_energy = result.plans[len(result.plans) // 2].values["energy"]
    assert result.pick("most punctual", at_most={"energy": max_energy}).values["energy"] == max_energy


def test_a_starting_schedule_that_exceeds_the_bound_is_excluded_from_the_front():
    shop = build_shop([{"job": f"j{index}", "time": 3, "due": 3 * index + 2} for index in range(5)])
    start = paretoshop.plan(shop, evaluations=2000).plans[0].schedule
    result = paretoshop.plan(shop, start=start, at_most={"late_jobs": 1}, evaluations=2000)
    assert (result.baseline.values["late_jobs"], [plan.values["late_jobs"] for plan in result.plans]) == (5, [1])


def test_a_replan_may_move_as_many_jobs_as_its_bound_needs():
    shop = build_shop([{"job": f"j{index}", "time": 3, "due": 3 * index + 2} for index in range(10)])
    earlier = paretoshop.plan(shop, evaluations=2000).plans[0].schedule
    result = paretoshop.replan(shop, earlier, 0, tolerance=0, at_most={"late_jobs": 1}, evaluations=2000)
    assert result.plans[0].values["late_jobs"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at_most": {"makespan": 1}}, "no plan was found with makespan at most 1; the least makespan found is"),
        ({"at_most": {"energy": 1}, "method": "exact"}, "no plan exists with energy at most 1"),
        ({"at_most": {"late_jobs": 9}, "method": "exact"}, "exact does not support a bound on late_jobs"),
        ({"at_most": {"cost": 1}}, "cost needs a tariff"),
        ({"at_most": {"lateness": 1}}, "unknown objective"),
        ({"at_most": {"energy": math.nan}}, "must be a number"),
    ],
)
def test_an_invalid_or_infeasible_bound_is_rejected(options, message):
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.plan(build_shop(build_jobs(0)), evaluations=500_000, **options)
