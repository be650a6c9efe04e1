"""Prunes a node with several Lagrangian bounds, each on another weighted sum of two objectives.

A point that no incumbent weakly dominates is below a corner of their staircase in both objectives. A cut excludes a
corner if the corner's weighted sum is below the cut's bound. A node is pruned once every corner is excluded.
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.pareto.archive import Archive, Point
from paretoshop.pareto.front import Front
from paretoshop.planning.solvers.parallel_machines.decoder import compute_measures
from paretoshop.planning.solvers.parallel_machines.exact.lagrangian import (
    KNOT_COUNT,
    Relaxation,
    ascend_dual,
    copy_matrix,
    create_relaxation,
)
from paretoshop.planning.solvers.parallel_machines.measures import MAKESPAN
from paretoshop.planning.solvers.parallel_machines.problem import Problem, compute_measure_scales
from paretoshop.planning.solvers.parallel_machines.solution import Solution
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.jit import inline, subroutine

_MAX_MACHINES = 16  # the time and memory of each node grow with their number
_HORIZON_FACTOR = 1.15  # times the latest makespan on the front
_SLOPES = 2.0 ** np.arange(-4, 4)  # of the cuts, relative to the slope between the ends of the front
_ROOT_ITERATIONS = 150
_NODE_ITERATIONS = 12
_NODE_GAIN_SHARE = 0.2  # the expected gain of a node's first step, as a share of the root's
_NO_CUT = -1


class Cuts(NamedTuple):
    """One worker's cuts for the nodes from the root to its current one."""

    objective_weights: Floats  # by cut and objective
    measure_weights: Floats  # by cut and measure
    scales: Floats  # by cut: the typical change of its weighted sum when one job is moved
    bounds: Floats  # by depth and cut
    multipliers: Floats  # by depth, cut, machine and knot
    reduced_costs: Floats  # by depth, cut, job and machine: the increase of the bound with that assignment
    relaxation: Relaxation


def _choose_objective_weights(problem: Problem, points: Floats) -> Floats:
    """Return no cuts for three objectives or many machines, and none with a weight on makespan."""
    if problem.objective_count > 2 or len(problem.machines) > _MAX_MACHINES:
        return np.zeros((0, 2))
    weights = np.array([(1.0, 0.0), (0.0, 1.0)][: problem.objective_count])
    if len(points) > 1:
        first_range, second_range = np.ptp(points, axis=0)
        slopes = _SLOPES * first_range / second_range
        weights = np.array([(1.0, 0.0), *((1.0, slope) for slope in slopes), (0.0, slopes[-1])])
    return weights[weights @ problem.objective_matrix[:2, MAKESPAN] == 0]


def create_cuts(problem: Problem, front: Front[Solution]) -> Cuts:
    """`front` sets the slopes and the time grid, which affect only the strength of the bounds."""
    objective_weights = _choose_objective_weights(problem, front.points)
    measure_weights = objective_weights @ problem.objective_matrix[:2]
    makespan = max(compute_measures(problem, solution).makespan for solution in front.members)
    shape = (len(problem.jobs) + 1, len(objective_weights))
    return Cuts(
        objective_weights,
        measure_weights,
        measure_weights @ compute_measure_scales(problem),
        np.full(shape, -math.inf),
        np.zeros((*shape, len(problem.machines), KNOT_COUNT)),
        np.zeros((*shape, *problem.modes.shape)),
        create_relaxation(problem, _HORIZON_FACTOR * makespan or 1.0),
    )


@inline
def _compute_corner_sum(cuts: Cuts, cut: int, first: float, second: float) -> float:
    """An infinite coordinate with a weight of 0 adds nothing."""
    first_weight, second_weight = cuts.objective_weights[cut, 0], cuts.objective_weights[cut, 1]
    return float((first_weight * first if first_weight else 0.0) + (second_weight * second if second_weight else 0.0))


@inline
def _find_hardest_corner(
    problem: Problem, cuts: Cuts, depth: int, incumbents: Archive, ideal_point: Point
) -> tuple[int, float, float]:
    """Return the nearest cut to the corner that is furthest from exclusion, its target bound, and the distance.

    The distance is negative if every corner is excluded, by a cut or by `ideal_point`.
    """
    entry_count = incumbents.header[0].entry_count
    resolution = 1.0 if problem.has_integral_costs else 0.0  # the least improvement on an incumbent
    hardest = (_NO_CUT, math.inf, -1.0)
    for index in range(entry_count + 1):
        first = incumbents.entries[index].first if index < entry_count else math.inf
        second = incumbents.entries[index - 1].second if index > 0 else math.inf
        if ideal_point[0] < first and ideal_point[1] < second:
            nearest = (_NO_CUT, math.inf, math.inf)
            for cut in range(len(cuts.scales)):
                target = _compute_corner_sum(cuts, cut, first - resolution, second - resolution)
                if target - cuts.bounds[depth, cut] < nearest[2]:
                    nearest = (cut, target, target - cuts.bounds[depth, cut])
            if nearest[2] >= 0 and nearest[2] > hardest[2]:
                hardest = nearest
    return hardest


@subroutine
def _ascend_cut(
    problem: Problem, cuts: Cuts, depth: int, cut: int, assignment: Ints, target: float, is_root: bool
) -> int:
    cuts.bounds[depth, cut], iteration_count = ascend_dual(
        problem,
        cuts.relaxation,
        cuts.measure_weights[cut],
        assignment,
        cuts.multipliers[depth, cut],
        cuts.reduced_costs[depth, cut],
        cuts.bounds[depth, cut],
        target,
        cuts.scales[cut] * (1.0 if is_root else _NODE_GAIN_SHARE),
        _ROOT_ITERATIONS if is_root else _NODE_ITERATIONS,
    )
    return iteration_count


@inline
def initialize_root_cuts(problem: Problem, cuts: Cuts, assignment: Ints) -> None:
    """Do nothing after the first call. Every job must be unassigned."""
    for cut in range(len(cuts.scales)):
        if cuts.bounds[0, cut] == -math.inf:
            _ascend_cut(problem, cuts, 0, cut, assignment, math.inf, True)


@subroutine
def prune_by_cuts(
    problem: Problem, cuts: Cuts, depth: int, job_index: int, assignment: Ints, incumbents: Archive, ideal_point: Point
) -> tuple[bool, int]:
    """Derive the cuts at `depth` from those of its parent, in which `job_index` was unassigned.

    Return whether they prune the node, and the number of subgradient iterations.
    """
    if not len(cuts.scales):
        return False, 0
    for cut in range(len(cuts.scales)):
        increase = cuts.reduced_costs[depth - 1, cut, job_index, assignment[job_index]]
        cuts.bounds[depth, cut] = cuts.bounds[depth - 1, cut] + increase
    cut, target, distance = _find_hardest_corner(problem, cuts, depth, incumbents, ideal_point)
    if distance < 0:
        return True, 0
    for index in range(len(cuts.scales)):
        copy_matrix(cuts.multipliers[depth - 1, index], cuts.multipliers[depth, index])
        copy_matrix(cuts.reduced_costs[depth - 1, index], cuts.reduced_costs[depth, index])
    iteration_count = 0
    is_target_reached = True
    while distance >= 0 and cut != _NO_CUT and is_target_reached:
        iteration_count += _ascend_cut(problem, cuts, depth, cut, assignment, target, False)
        is_target_reached = cuts.bounds[depth, cut] > target
        cut, target, distance = _find_hardest_corner(problem, cuts, depth, incumbents, ideal_point)
    return distance < 0, iteration_count
