import numpy as np
import pytest

import paretoshop
from paretoshop.planning.solvers.parallel_machines.decoder import compute_objectives
from paretoshop.planning.solvers.parallel_machines.methods.reweighting_round import run_reweighting_round
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.search.construction import build_edd_solution
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.runtime.execution_context import ExecutionContext

pytestmark = pytest.mark.kernel

SHOP = paretoshop.random_order_book(12, 2)


def run_round(max_evaluations):
    problem = create_problem(SHOP, ("tardiness", "energy"))
    with ExecutionContext(1) as context:
        search = Search(problem, context, 1, max_evaluations)
        search.archive.add_solutions([build_edd_solution(problem)])
        run_reweighting_round(search, np.random.default_rng(1), 0, run_count=4, length=50_000)
    return search


def test_one_round_reaches_the_minimum_tardiness_of_a_small_shop():
    assert run_round(200_000).front.points[0, 0] == paretoshop.plan(SHOP, method="exact").points[0, 0]


@pytest.mark.parametrize("max_evaluations", [1, 1200, 200_000])
def test_archived_points_use_the_unperturbed_weights(max_evaluations):
    search = run_round(max_evaluations)
    expected = [compute_objectives(search.problem, solution).tolist() for solution in search.front.members]
    assert search.front.points.tolist() == expected
