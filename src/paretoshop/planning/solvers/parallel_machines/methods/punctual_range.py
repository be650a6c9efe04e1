"""The part of a front with little tardiness. Planners choose there, so `auto` concentrates on it."""

import numpy as np

from paretoshop.pareto.front import Front, truncate_front
from paretoshop.planning.solvers.parallel_machines.measures import JOB_TARDINESS
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.solution import Solution
from paretoshop.runtime.arrays import Floats

_MAX_EXTRA_TARDINESS_PER_JOB = 0.5  # above the front's minimum, in typical weighted durations
_MIN_SECONDARY_COST_RATIO = 0.01  # at the punctual end: a job's typical cost in another objective, over its tardiness

# Outside the range, a result keeps 1 / this of the count inside it, or the minimum.
_TAIL_DIVISOR = 3
_MIN_TAIL_SIZE = 40


def find_tardiness_column(problem: Problem) -> int | None:
    """Return the index of the first objective with job tardiness, if `problem` trades it against another one."""
    columns = np.flatnonzero(problem.objective_matrix[:, JOB_TARDINESS])
    return int(columns[0]) if len(columns) and problem.objective_count > 1 else None


def get_punctual_mask(search: Search) -> np.ndarray:
    """Return whether each member of the front is in the range. Without a tardiness column, all are."""
    if (column := find_tardiness_column(search.problem)) is None:
        return np.ones(len(search.front), bool)
    tardiness = search.front.points[:, column]
    width = _MAX_EXTRA_TARDINESS_PER_JOB * len(search.problem.jobs) * search.scalarizer.measure_scales[JOB_TARDINESS]
    return tardiness <= tardiness.min() + width


def draw_punctual_weights(search: Search, column: int, rng: np.random.Generator) -> Floats:
    """Return objective weights for the punctual end. They do not depend on how far the front's other end lies."""
    _, spans = search.scalarizer.compute_ranges()
    cost_ratios = _MIN_SECONDARY_COST_RATIO ** rng.random(len(spans))
    cost_ratios[column] = 1.0
    return cost_ratios * spans / search.scalarizer.objective_scales


def truncate_tardy_tail(search: Search) -> Front[Solution]:
    """Return the front with fewer members outside the range. The best member in each objective remains."""
    front = search.front
    is_kept = get_punctual_mask(search)
    tail = np.flatnonzero(~is_kept)
    is_kept[tail[truncate_front(front.points[tail], max(_MIN_TAIL_SIZE, is_kept.sum() // _TAIL_DIVISOR))]] = True
    return front.take(np.flatnonzero(is_kept))
