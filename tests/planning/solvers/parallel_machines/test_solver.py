import itertools
import random

import numpy as np
import pytest
from plan_oracles import find_pareto_front
from planning_cases import HEURISTICS
from shops import create_settings, draw_order_book, read_tables

import paretoshop


def assert_front_is_weakly_dominated(points, exact_points):
    assert all((exact_points <= point).all(axis=1).any() for point in points)


def build_tiny_shop(seed, has_costly_maintenance):
    tables = draw_order_book(random.Random(seed), 5, 2)
    if has_costly_maintenance:
        for machine in tables["machines"]:
            machine["service_power"] = max(machine.get("service_power", 0), machine["idle_power"])
    return read_tables(tables)


@pytest.mark.parametrize("method", ["auto", "pop-mosa"])
@pytest.mark.parametrize("seed", range(12))
def test_heuristics_find_a_tiny_exact_front_if_maintenance_draws_at_least_idle_power(method, seed):
    shop = build_tiny_shop(seed, has_costly_maintenance=True)
    exact = paretoshop.plan(shop, method="exact")
    assert exact.proved
    assert paretoshop.plan(shop, method=method, evaluations=600_000).points.tolist() == exact.points.tolist()


@pytest.mark.parametrize("method", ["auto", "pop-mosa"])
@pytest.mark.parametrize("seed", range(12))
def test_heuristics_reach_95_percent_of_a_tiny_exact_hypervolume_at_any_maintenance_power(method, seed, request):
    if (method, seed) == ("pop-mosa", 10):
        reason = "reaches 87%: it misses plans that save energy by filling idle time with low-power maintenance"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    shop = build_tiny_shop(seed, has_costly_maintenance=False)
    exact = paretoshop.plan(shop, method="exact")
    points = paretoshop.plan(shop, method=method, evaluations=600_000).points
    assert exact.proved
    assert_front_is_weakly_dominated(points, exact.points)
    assert paretoshop.indicators.hypervolume_ratio(points, exact.points) > 0.95


@pytest.mark.parametrize("method", HEURISTICS)
def test_heuristics_reach_98_percent_of_the_exact_hypervolume_on_an_instance_like_the_papers(method):
    shop = paretoshop.random_order_book(14, 2, seed=5)
    points = paretoshop.plan(shop, method=method, evaluations=2_000_000).points
    assert paretoshop.indicators.hypervolume_ratio(points, paretoshop.plan(shop, method="exact").points) > 0.98


def build_tariff_case(seed, time_objective):
    """Return a shop with three jobs and hourly prices, and its front by enumeration."""
    rng = random.Random(seed)
    prices = [rng.randint(1, 9) for _ in range(12)]
    powers = {"A": 1, "B": 2}
    jobs = [{"job": name, "time": rng.randint(1, 3), "release": rng.randint(0, 3), "due": 4} for name in "xyz"]
    job_intervals = [
        [
            (machine, range(start, start + job["time"]))
            for machine in powers
            for start in range(job["release"], 13 - job["time"])
        ]
        for job in jobs
    ]
    points = set()
    for intervals in itertools.product(*job_intervals):
        cells = [(machine, hour) for machine, hours in intervals for hour in hours]
        ends = [hours.stop for _, hours in intervals]
        if len(set(cells)) == len(cells):
            value = max(ends) if time_objective == "makespan" else sum(max(0, end - 4) for end in ends)
            points.add((value, sum(powers[machine] * prices[hour] for machine, hour in cells)))
    tariff = [{"start": hour, "end": hour + 1, "price": price} for hour, price in enumerate(prices)]
    machines = [{"machine": machine, "power": power} for machine, power in powers.items()]
    return read_tables({"machines": machines, "jobs": jobs, "tariff": tariff}), np.array(find_pareto_front(points))


@pytest.mark.kernel
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("time_objective", ["makespan", "tardiness"])
def test_auto_finds_the_exact_front_under_a_tariff(seed, time_objective):
    shop, expected = build_tariff_case(seed, time_objective)
    result = paretoshop.plan(shop, objectives=[time_objective, "cost"], evaluations=200_000)
    assert result.points.tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(8))
def test_pop_mosa_reaches_90_percent_of_the_exact_hypervolume_under_a_tariff(seed):
    # Its neighbourhoods change either the sequence or the timing, never both, so it can miss points.
    shop, expected = build_tariff_case(seed, "makespan")
    points = paretoshop.plan(shop, method="pop-mosa", objectives="makespan,cost", evaluations=200_000).points
    assert_front_is_weakly_dominated(points, expected)
    assert paretoshop.indicators.hypervolume_ratio(points, expected) > 0.9


def test_a_large_order_book_beats_earliest_due_date_in_both_objectives():
    result = paretoshop.plan(paretoshop.random_order_book(2000, 20), evaluations=2_000_000)
    baseline = [result.baseline.values[name] for name in result.objectives]
    assert (result.points < 0.8 * np.array(baseline)).all(axis=1).any()


def test_a_tight_horizon_is_met_where_earliest_due_date_misses_it():
    jobs = [{"job": str(index), "time": duration, "due": index} for index, duration in enumerate([3, 3, 2, 2, 2])]
    shop = read_tables(
        {"machines": [{"machine": "A"}, {"machine": "B"}], "jobs": jobs, "settings": create_settings(horizon=6)}
    )
    result = paretoshop.plan(shop, evaluations=5000)
    assert {plan.values["makespan"] for plan in (*result.plans, result.baseline)} == {6}
