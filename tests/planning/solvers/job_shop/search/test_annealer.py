import math
import random

import numpy as np
import pytest
from job_shop_instances import create_instance
from routed_shops import draw_features, draw_routed_tables

import paretoshop
from paretoshop.planning.solvers.job_shop.measures import MEASURE_NAMES
from paretoshop.planning.solvers.job_shop.search.goal import Goal
from paretoshop.planning.solvers.job_shop.search.worker import Scalarization, Slice, Worker
from paretoshop.runtime.execution_context import ExecutionContext

pytestmark = pytest.mark.kernel

OBJECTIVES = ("tardiness", "energy", "makespan")


def run_chain(seed, get_range, objectives=OBJECTIVES):
    """Return the instance, its goal and first solution, the worker, and the solutions that the worker found."""
    rng = random.Random(seed)
    features = draw_features(rng, probability=rng.choice([0.1, 0.5]))
    instance, solution = create_instance(paretoshop.read(draw_routed_tables(rng, features, job_count=14)), objectives)
    goal = Goal(instance, objectives, {})
    worker = Worker(instance, goal.scales, np.random.default_rng(seed))
    worker.load_solution(solution)
    worker.configure(Scalarization(goal.objective_matrix.sum(axis=0), goal.create_criteria()))
    part = Slice(0.5, 0.999, 1.0, 2000, math.inf, *get_range(instance.problem.operation_count))
    return instance, goal, solution, worker, worker.run_slice(part, np.zeros((0, 3)), ExecutionContext(1))


@pytest.mark.parametrize(
    ("seed", "last_objective"), [(seed, "peak_power" if seed % 5 == 0 else "makespan") for seed in range(100)]
)
def test_incremental_totals_equal_an_evaluation_from_scratch(seed, last_objective):
    instance, goal, _, worker, front = run_chain(seed, lambda count: (0, count), (*OBJECTIVES[:2], last_objective))
    totals = np.zeros(len(MEASURE_NAMES))
    instance.evaluate_solution(instance.create_graph(), worker.save_solution(), totals)
    is_tracked = [name not in ("makespan", "peak_power") or name == last_objective for name in MEASURE_NAMES]
    assert worker.totals[is_tracked] == pytest.approx(totals[is_tracked], abs=1e-6)
    for point, solution in zip(front.points, front.members, strict=True):
        instance.evaluate_solution(instance.create_graph(), solution, totals)
        assert point == pytest.approx(goal.compute_point(totals), abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_moves_change_only_their_range_of_the_order(seed):
    _, _, solution, worker, _ = run_chain(seed, lambda count: (3, count - 3))
    count = len(solution.genes) - 3  # without the machine ends
    before, after = (genes[["node", "mode"]].tolist() for genes in (solution.genes, worker.save_solution().genes))
    assert (after[:3], after[count - 3 :]) == (before[:3], before[count - 3 :])
    assert after != before
