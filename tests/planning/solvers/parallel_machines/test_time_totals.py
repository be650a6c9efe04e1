"""`flowtime` and `setup_time` as objectives and bounds."""

import itertools
import random

import numpy as np
import pytest
from plan_oracles import enumerate_front, find_pareto_front
from planning_cases import HEURISTICS, generate_constrained_case
from shops import draw_order_book, read_tables

import paretoshop
from paretoshop.planning.solvers.parallel_machines.problem import has_time_totals
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem

pytestmark = pytest.mark.kernel

EVALUATIONS = 100_000


def build_setup_case(seed):
    """Return a shop of five jobs on two machines, and the objective values of all its left-shifted plans."""
    rng = random.Random(seed)
    jobs = [
        {"job": name, "family": name, "time": rng.randint(1, 6), "release": rng.randint(0, 6)}
        | {"due": rng.randint(4, 14), "weight": rng.randint(1, 4)}
        for name in "abcde"
    ]
    setup_times = {pair: rng.randint(1, 7) for pair in itertools.permutations("abcde", 2)}
    outcomes = []
    for order, cut in itertools.product(itertools.permutations(jobs), range(len(jobs))):
        values = {"flowtime": 0, "setup_time": 0, "tardiness": 0}
        for sequence in (order[:cut], order[cut:]):
            end, family = 0, None
            for job in sequence:
                setup_time = setup_times.get((family, job["family"]), 0)
                end, family = max(end + setup_time, job["release"]) + job["time"], job["family"]
                values["flowtime"] += job["weight"] * (end - job["release"])
                values["setup_time"] += setup_time
                values["tardiness"] += job["weight"] * max(0, end - job["due"])
        outcomes.append(values)
    setups = [{"from": first, "to": second, "time": time} for (first, second), time in setup_times.items()]
    return read_tables({"machines": [{"machine": "A"}, {"machine": "B"}], "jobs": jobs, "setups": setups}), outcomes


def list_points(result):
    return [tuple(point) for point in result.points.tolist()]


@pytest.mark.parametrize("seed", range(12))
def test_the_flowtime_front_equals_the_enumerated_one(seed):
    rng = random.Random(seed)
    objectives = ("flowtime", ("tardiness", "energy", "makespan")[seed % 3])
    tables = draw_order_book(rng, rng.randint(3, 4), rng.randint(1, 2), max_duration=5)
    for machine in tables["machines"]:  # otherwise extra maintenance saves energy, which heuristics may miss
        machine["service_power"] = max(machine.get("service_power", 0), machine["idle_power"])
    result = paretoshop.plan(read_tables(tables), objectives=objectives, evaluations=EVALUATIONS)
    assert list_points(result) == enumerate_front(tables, objectives, horizon=34)


@pytest.mark.parametrize(("seed", "method"), list(enumerate(2 * HEURISTICS)))
def test_the_front_with_setup_time_equals_the_enumerated_one(seed, method):
    shop, outcomes = build_setup_case(seed)
    objectives = ("setup_time", "flowtime", "tardiness")
    expected = find_pareto_front(tuple(values[name] for name in objectives) for values in outcomes)
    assert list_points(paretoshop.plan(shop, method=method, objectives=objectives, evaluations=EVALUATIONS)) == expected


@pytest.mark.parametrize("bounded", ["flowtime", "setup_time"])
@pytest.mark.parametrize("seed", range(3))
def test_a_bound_gives_the_constrained_optimum(seed, bounded):
    shop, outcomes = build_setup_case(seed)
    bound = min(values[bounded] for values in outcomes) + 2
    expected = min(values["tardiness"] for values in outcomes if values[bounded] <= bound)
    result = paretoshop.plan(shop, objectives="tardiness", at_most={bounded: bound}, evaluations=EVALUATIONS)
    assert list_points(result) == [(expected,)]


@pytest.mark.parametrize("seed", range(12))
def test_the_search_measures_what_the_checker_reports(seed):
    shop = read_tables(generate_constrained_case(seed)[0])
    result = paretoshop.plan(shop, objectives="flowtime,setup_time", evaluations=10_000)
    checked = [paretoshop.check(shop, plan.schedule).objectives for plan in result.plans]
    expected = np.array([[values[name] for name in result.objectives] for values in checked])
    assert result.history[-1][1] == pytest.approx(expected)


def test_the_search_measures_fixed_activities_and_original_releases_in_a_replan():
    shop, _ = build_setup_case(0)
    earlier = paretoshop.plan(shop, objectives="flowtime,setup_time", evaluations=1000).plans[0].schedule
    result = paretoshop.replan(shop, earlier, 4, freeze=4, still_listed="finished", evaluations=10_000)
    assert any(activity.kind == "setup" for activity in result.baseline.initial_state.fixed_activities)
    assert result.history[-1][1] == pytest.approx(result.points)


def test_other_objectives_omit_the_totals():
    assert not has_time_totals(create_problem(build_setup_case(0)[0], ("tardiness", "energy")))
