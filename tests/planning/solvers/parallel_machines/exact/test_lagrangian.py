import math
import random

import numpy as np
import pytest
from plan_oracles import enumerate_front
from shops import draw_order_book, read_tables

from paretoshop.planning.solvers.parallel_machines.exact.lagrangian import (
    KNOT_COUNT,
    UNASSIGNED,
    ascend_dual,
    create_relaxation,
)
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem

OBJECTIVE_PAIRS = [("tardiness", "energy"), ("job_tardiness", "service_deviation"), ("late_jobs", "energy")]
TIME_COLUMNS = {"time", "release", "due", "service_every", "service_window", "service_duration", "last_service"}


def maximize_bound(tables, objectives, weights, horizon, expected_gain=2.0):
    """Return the bound with every job unassigned, and the reduced costs. The helpers run as plain Python."""
    problem = create_problem(read_tables(tables), objectives)
    reduced_costs = np.zeros(problem.modes.shape)
    bound, _ = ascend_dual(
        problem,
        create_relaxation(problem, horizon),
        np.array(weights) @ problem.objective_matrix[: len(objectives)],
        np.full(len(problem.jobs), UNASSIGNED),
        np.zeros((len(problem.machines), KNOT_COUNT)),
        reduced_costs,
        -math.inf,
        math.inf,
        expected_gain,
        30,
    )
    return bound, reduced_costs


def enumerate_minimum(tables, objectives, weights):
    return min(np.array(enumerate_front(tables, objectives, horizon=24)) @ weights)


def scale_times(tables, factor):
    return {
        name: [{key: value * factor if key in TIME_COLUMNS else value for key, value in row.items()} for row in rows]
        for name, rows in tables.items()
    }


@pytest.mark.parametrize("seed", range(12))
def test_the_bound_plus_a_reduced_cost_is_at_most_the_minimum_with_that_assignment(seed):
    rng = random.Random(seed)
    objectives = OBJECTIVE_PAIRS[seed % len(OBJECTIVE_PAIRS)]
    weights = (1.0, rng.choice([0.0, 0.3, 2.0]))
    tables = draw_order_book(rng, 3, rng.randint(1, 2), max_duration=5)
    bound, reduced_costs = maximize_bound(tables, objectives, weights, horizon=rng.choice([5, 20]))
    first_row, *other_rows = tables["operations"]
    tables["operations"] = [first_row, *(row for row in other_rows if row["job"] != first_row["job"])]
    machine_index = [row["machine"] for row in tables["machines"]].index(first_row["machine"])
    assert bound + reduced_costs[0, machine_index] <= enumerate_minimum(tables, objectives, weights)


@pytest.mark.parametrize("seed", range(4))
def test_the_bound_holds_where_a_tick_is_longer_than_a_time_unit(seed):
    factor = 1001
    objectives, weights = ("tardiness", "energy"), (1.0, 0.3)
    tables = draw_order_book(random.Random(seed), 3, 1, max_duration=5)
    bound, _ = maximize_bound(scale_times(tables, factor), objectives, weights, 15 * factor, expected_gain=2 * factor)
    assert bound <= factor * enumerate_minimum(tables, objectives, weights)


def test_the_bound_counts_the_queueing_of_unassigned_jobs():
    jobs = [{"job": name, "time": 4, "due": 4} for name in "ABCD"]
    bound, _ = maximize_bound({"machines": [{"machine": "M"}, {"machine": "N"}], "jobs": jobs}, ("tardiness",), [1], 16)
    assert 6 < bound <= 8  # the second job on each machine is 4 late
