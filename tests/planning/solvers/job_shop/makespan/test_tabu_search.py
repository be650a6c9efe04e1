import random

import numpy as np
import pytest
from job_shop_instances import create_instance
from planning.solvers.job_shop.cp_sat_oracle import solve_routed_front
from routed_shops import draw_features, draw_routed_tables

import paretoshop
from paretoshop.planning.solvers.job_shop.makespan.relaxation import create_relaxation, relax_problem
from paretoshop.planning.solvers.job_shop.makespan.tabu_search import (
    continue_tabu_search,
    create_tabu_search,
    start_tabu_search,
)
from paretoshop.planning.solvers.job_shop.measures import MAKESPAN, MEASURE_NAMES
from paretoshop.planning.solvers.job_shop.solution import Solution, create_genes
from paretoshop.runtime.rng import create_rng_state

pytestmark = pytest.mark.kernel

EXACT_FEATURES = ("alternatives", "transport", "wait", "setups", "step_families")


def run_search(tables, iteration_count):
    instance, solution = create_instance(paretoshop.read(tables))
    problem = relax_problem(instance.problem, instance.open_shares)
    graph = create_relaxation(problem, instance.create_graph())
    search = create_tabu_search(graph, create_rng_state(np.random.default_rng(1)))
    genes = solution.genes[: problem.operation_count]
    start_tabu_search(search, genes["node"].copy(), genes["mode"][np.argsort(genes["node"])])
    continue_tabu_search(search, iteration_count, iteration_count)
    return instance, search


@pytest.mark.parametrize("seed", range(30))
def test_best_makespan_equals_that_of_the_full_evaluation(seed):
    rng = random.Random(seed)
    tables = draw_routed_tables(rng, draw_features(rng, EXACT_FEATURES, 0.6), job_count=10, max_step_count=5)
    instance, search = run_search(tables, 500)
    genes = create_genes(instance.problem, search.best_order, search.best_modes[search.best_order])
    totals = np.zeros(len(MEASURE_NAMES))
    instance.evaluate_solution(instance.create_graph(), Solution(genes), totals)
    assert search.state[0].best_makespan == pytest.approx(totals[MAKESPAN], abs=1e-3)


@pytest.mark.parametrize("seed", range(30))
def test_order_stays_topological(seed):
    rng = random.Random(seed)
    features = {"after"} | draw_features(rng, EXACT_FEATURES, 0.6)
    instance, search = run_search(draw_routed_tables(rng, features, job_count=10, max_step_count=5), 500)
    count = instance.problem.operation_count
    nodes = search.graph.nodes
    assert nodes["position"][search.graph.order].tolist() == list(range(count))
    for name in ("before", "previous"):
        assert (nodes["position"][nodes[name][:count]] < nodes["position"][:count]).all()
    first_operations = instance.shop.routes.first_operation
    for component, assembly in instance.shop.jobs.precedence if instance.shop.jobs.precedence is not None else ():
        assert nodes["position"][first_operations[component + 1] - 1] < nodes["position"][first_operations[assembly]]


@pytest.mark.parametrize("seed", range(4))
def test_tiny_shop_reaches_the_optimum_of_cp_sat(seed):
    tables = draw_routed_tables(random.Random(seed), {"alternatives"}, job_count=5)
    optimum = solve_routed_front(tables, ("makespan", "setup_time"))[0].objectives["makespan"]
    assert run_search(tables, 3000)[1].state[0].best_makespan == optimum
