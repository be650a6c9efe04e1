"""Sort keys from the additive epsilon and R2 indicators. Both rank a point before any point that it dominates."""

import numpy as np

from paretoshop.learning.selection.mogpd import create_subproblems
from paretoshop.pareto.front import compute_ranges
from paretoshop.runtime.arrays import Floats

_EPSILON_SCALING_FACTOR = 0.05  # IBEA's kappa
_R2_WEIGHT_VECTOR_COUNT = 50


def compute_epsilon_keys(fitness: Floats) -> tuple[np.ndarray, ...]:
    """Return the logarithm of each row's negated IBEA fitness (Zitzler and Künzli, 2004), and a tie-breaker."""
    points, point_indices = _normalize_distinct_points(fitness)
    penalties = np.empty(len(points))
    for row, point in enumerate(points):
        # By how much each other point could worsen and still weakly dominate `point`.
        margins = (point - points).min(axis=1)
        margins[row] = -np.inf
        penalties[row] = np.logaddexp.reduce(margins / _EPSILON_SCALING_FACTOR)
    return penalties[point_indices], points.sum(axis=1)[point_indices]


def compute_r2_keys(fitness: Floats) -> tuple[np.ndarray, ...]:
    """Return each row's best rank under any weighted Chebyshev utility, as in MOMBI, and a tie-breaker."""
    points, point_indices = _normalize_distinct_points(fitness)
    weights, _ = create_subproblems(_R2_WEIGHT_VECTOR_COUNT, points.shape[1])
    utilities = (weights[:, None] * points).max(axis=2)
    # `points` is in lexicographic order, so of two equal utilities a stable sort puts the dominating point first.
    best_ranks = utilities.argsort(axis=1, kind="stable").argsort(axis=1).min(axis=0)
    return best_ranks[point_indices], points.sum(axis=1)[point_indices]


def _normalize_distinct_points(fitness: Floats) -> tuple[Floats, np.ndarray]:
    """Return the distinct rows, scaled so that each minimum is 0 and each median 1, and every row's index in them.

    Scaling by the maximum would let one very poor rule pair compress all the others into a corner.
    """
    points, point_indices = np.unique(fitness, axis=0, return_inverse=True)
    minimum, span = compute_ranges(points)
    median_span = np.median(points, axis=0) - minimum
    return (points - minimum) / np.where(median_span > 0, median_span, span), point_indices.ravel()
