import functools
import random

import numpy as np
import pytest
from plan_oracles import enumerate_front, solve_front_with_cp_sat
from planning_cases import MAINTAINED_MACHINE, TWO_JOBS
from shops import draw_order_book, read_dated_shop, read_tables

import paretoshop
from paretoshop.pareto.archive import create_archive
from paretoshop.pareto.front import find_nondominated
from paretoshop.planning.solvers.parallel_machines.exact import labelling, tardiness_table
from paretoshop.planning.solvers.parallel_machines.exact.branch_and_bound import BranchAndBound
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.search.construction import build_edd_solution
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.runtime.execution_context import ExecutionContext

OBJECTIVE_SETS = [
    ("tardiness", "energy"),
    ("tardiness", "energy"),
    ("job_tardiness", "service_deviation", "energy"),
    ("makespan", "energy"),
    ("late_jobs", "tardiness", "makespan"),
    ("energy",),
]
CUT_OBJECTIVE_SETS = [
    ("energy", "tardiness"),
    ("job_tardiness", "service_deviation"),
    ("late_jobs", "energy"),
    ("makespan", "tardiness"),
    ("tardiness",),
]


def prove_without_annealing(shop, objectives):
    problem = create_problem(shop, objectives)
    search = Search(problem, ExecutionContext(1), 1, None)
    search.archive.add_solutions([build_edd_solution(problem)])
    assert BranchAndBound(search).prove_front() == ""
    return [tuple(point) for point in search.front.points.tolist()]


@functools.cache
def enumerate_case(seed):
    """Return a shop, objectives and their front. Seeds from 60 use CUT_OBJECTIVE_SETS."""
    rng = random.Random(seed)
    objective_sets = OBJECTIVE_SETS if seed < 60 else CUT_OBJECTIVE_SETS
    objectives = objective_sets[seed % len(objective_sets)]
    tables = draw_order_book(rng, rng.randint(2, 3 if len(objectives) == 3 else 4), rng.randint(1, 3), max_duration=5)
    expected = enumerate_front(tables, objectives, horizon=28 if len(objectives) == 3 else 34)
    return read_tables(tables), objectives, expected


@pytest.mark.kernel
@pytest.mark.parametrize("seed", range(70))
def test_the_proved_front_equals_the_enumerated_one(seed):
    shop, objectives, expected = enumerate_case(seed)
    assert prove_without_annealing(shop, objectives) == expected


@pytest.mark.kernel
@pytest.mark.parametrize("seed", range(70))
def test_incumbents_that_are_worse_by_one_prune_no_enumerated_point(seed, monkeypatch):
    """These are the tightest incumbents that dominate no point, so a bound that is too high by one loses a point."""
    shop, objectives, expected = enumerate_case(seed)
    points = np.concatenate([np.array(expected) + unit for unit in np.eye(len(objectives))])
    incumbents = create_archive(points[find_nondominated(points)], 0, exact=True)
    monkeypatch.setattr(BranchAndBound, "_build_incumbents", lambda _: incumbents)
    assert prove_without_annealing(shop, objectives) == expected


@pytest.mark.parametrize("weight", [1, 0.3])
@pytest.mark.parametrize("objective_index", [0, 1])
def test_a_bound_keeps_exactly_the_points_up_to_it(objective_index, weight):
    objectives = ("tardiness", "energy")
    tables = draw_order_book(random.Random(0), 6, 2)
    for job in tables["jobs"]:
        job["weight"] *= weight
    shop = read_tables(tables)
    points = prove_without_annealing(shop, objectives)
    problem = create_problem(shop, objectives)
    bound = points[len(points) // 2][objective_index]
    search = Search(problem, ExecutionContext(1), 1, None)
    search.archive.add_solutions([build_edd_solution(problem)])
    search.bounds = {objectives[objective_index]: bound}  # the archive keeps the initial solution
    assert BranchAndBound(search).prove_front() == ""
    found = {tuple(point) for point in search.front.points.tolist() if point[objective_index] <= bound}
    assert 1 < len(found) < len(points)
    assert found == {point for point in points if point[objective_index] <= bound}


def test_thirty_jobs_on_two_machines_are_proved_within_a_step_budget():
    result = paretoshop.plan(paretoshop.random_order_book(30, 2, seed=2), method="exact", evaluations=5_000_000)
    assert result.proved
    assert all(paretoshop.check(result.shop, plan.schedule).valid for plan in result.plans)


def test_a_machine_may_have_sixty_jobs():
    jobs = [{"job": f"J{time}", "time": time, "due": 0} for time in [2, 1, *range(3, 61)]]
    shortest_first = sum(np.cumsum(range(1, 61)))
    shop = read_tables({"machines": [{"machine": "A"}], "jobs": jobs})
    assert prove_without_annealing(shop, ("tardiness",)) == [(shortest_first,)]


@pytest.mark.kernel
@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_the_proved_front_equals_that_of_cp_sat(seed):
    tables = draw_order_book(random.Random(seed), 5, 2)
    for row in tables["operations"]:
        row["time"] = max(1, row["time"])
    result = paretoshop.plan(read_tables(tables), method="exact")
    assert result.proved
    assert [tuple(point) for point in result.points.tolist()] == solve_front_with_cp_sat(tables, horizon=70)
    assert all(paretoshop.check(result.shop, plan.schedule).valid for plan in result.plans)


def test_an_insufficient_budget_gives_plans_but_no_proof():
    result = paretoshop.plan(paretoshop.random_order_book(20, 2), method="exact", evaluations=2000)
    assert result.plans
    assert not result.proved


@pytest.mark.parametrize(("module", "limit_name"), [(labelling, "MAX_LABELS"), (tardiness_table, "MAX_ROWS")])
def test_running_out_of_memory_gives_plans_but_no_proof(monkeypatch, module, limit_name):
    monkeypatch.setattr(module, limit_name, 3)
    result = paretoshop.plan(paretoshop.random_order_book(12, 2), method="exact", evaluations=300_000)
    assert result.plans
    assert not result.proved
    assert result.why_not_proved == "the proof needs too much memory"


def test_too_many_jobs_give_a_heuristic_front():
    result = paretoshop.plan(paretoshop.random_order_book(200, 2), method="exact", evaluations=2000)
    assert not result.proved
    assert "beyond 60 jobs" in result.why_not_proved


def test_an_enormous_weight_hides_no_point():
    tables = draw_order_book(random.Random(0), 5, 2)
    points = paretoshop.plan(read_tables(tables), method="exact").points
    tables["machines"].append({"machine": "Dedicated"})
    tables["jobs"].append({"job": "Overdue", "time": 1000, "machine": "Dedicated", "due": 0, "weight": 1e11})
    expected = [(tardiness + 1e14, energy) for tardiness, energy in points]
    assert len(expected) > 1
    assert prove_without_annealing(read_tables(tables), ("tardiness", "energy")) == expected


def test_fractional_times_are_rejected_if_delays_are_decisions():
    shop = read_tables({"machines": [MAINTAINED_MACHINE], "jobs": [{"job": "1", "time": 1.5, "due": 1}]})
    with pytest.raises(paretoshop.InputError, match="fractional times"):
        paretoshop.plan(shop, method="exact")


def test_fractional_times_are_supported_if_delays_are_useless():
    shop = read_tables({"machines": [{"machine": "A"}], "jobs": [{"job": "1", "time": 1.5, "due": 1}]})
    assert paretoshop.plan(shop, method="exact").proved


def test_side_constraints_are_rejected_by_name():
    jobs = [job | {"family": job["job"]} for job in TWO_JOBS]
    shop = read_dated_shop(jobs, shifts=[{"start": 8, "end": 16}], setups=[{"time": 1}])
    with pytest.raises(paretoshop.InputError, match="exact does not support shifts, setups"):
        paretoshop.plan(shop, method="exact")
