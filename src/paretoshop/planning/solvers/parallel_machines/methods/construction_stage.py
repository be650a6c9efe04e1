"""The first stage of `auto`: greedy solutions for the extremes of the front, and for blends of them."""

import itertools

import numpy as np

from paretoshop.planning.solvers.parallel_machines.measures import FLOWTIME, VIOLATION
from paretoshop.planning.solvers.parallel_machines.search.construction import (
    build_greedy_solution,
    compute_priority_order,
)
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import create_objective_weights
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.solution import Solution
from paretoshop.runtime.arrays import Floats, Ints

_SECONDARY_WEIGHT = 1e-3  # of the other objectives, at an extreme of the front
_BLEND_RATIOS = (0.2, 1, 5)
_WSPT_SHARES = (0.0, 0.5)
_DELAYED_JOB_SHARE = 0.25  # of a machine's jobs, which an assignment is assumed to delay
_VIOLATION_WEIGHT = 1e6  # unless violation is the objective


def build_extreme_weights(objective_count: int) -> Floats:
    return np.eye(objective_count) + _SECONDARY_WEIGHT


def run_construction_stage(search: Search) -> None:
    problem = search.problem
    duration = np.where(problem.modes["duration"] < np.inf, problem.modes["duration"], 0.0)
    orders = [compute_priority_order(problem, share) for share in _WSPT_SHARES]
    if problem.objective_matrix[:, FLOWTIME].any():
        orders.append(compute_priority_order(problem, 1.0))
    delayed_job_counts = (1.0, len(problem.jobs) / len(problem.machines) * _DELAYED_JOB_SHARE)

    def build_solution(task: tuple[Floats, Ints, float]) -> Solution | None:
        objective_weights, order, delayed_job_count = task
        if search.budget.is_stopped:
            return None
        measure_weights = search.scalarizer.compute_measure_weights(objective_weights)
        # Processing time delays the jobs that are assigned later, so it is charged in advance.
        assignment_costs = delayed_job_count * search.scalarizer.compute_time_weight(measure_weights) * duration
        measure_weights[VIOLATION] = measure_weights[VIOLATION] or _VIOLATION_WEIGHT
        return build_greedy_solution(problem, order, create_objective_weights(measure_weights), assignment_costs)

    extremes = list(build_extreme_weights(problem.objective_count))
    blends = [
        first + ratio * second for first, second in itertools.combinations(extremes, 2) for ratio in _BLEND_RATIOS
    ]
    for weight_vectors in (extremes, blends):  # the extremes set the normalisation for the blends
        if weight_vectors and search.estimate_remaining_evaluations():
            results = search.context.map(build_solution, itertools.product(weight_vectors, orders, delayed_job_counts))
            if solutions := [solution for solution in results if solution is not None]:
                search.archive.add_solutions(solutions)
