"""Quality indicators of a front, relative to reference points.

Dominated, duplicate and non-finite points of the scored front are ignored. An empty front gets the worst score.
"""

import math
from typing import Any

import moocore
import numpy as np
from numpy.typing import ArrayLike

from paretoshop.errors import InputError
from paretoshop.pareto.front import HYPERVOLUME_REFERENCE, find_nondominated, normalize_points
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE


def _normalize_fronts(
    points: ArrayLike, reference: ArrayLike, scale_by: ArrayLike | None = None
) -> tuple[Floats, Floats]:
    reference_front = np.array(reference, float, ndmin=2)
    if not reference_front.size or not np.isfinite(reference_front).all():
        raise InputError("the reference front must hold at least one point, and finite numbers only")
    front = np.array(points, float, ndmin=2) if np.size(points) else reference_front[:0]
    if front.shape[1] != reference_front.shape[1]:
        raise InputError(
            f"the points have {front.shape[1]} objectives, but the reference has {reference_front.shape[1]}"
        )
    front = front[find_nondominated(front)]
    reference_front = reference_front[find_nondominated(reference_front)]
    scale_points = reference_front if scale_by is None else np.array(scale_by, float, ndmin=2)
    return normalize_points(front, scale_points), normalize_points(reference_front, scale_points)


def _compute_volume(front: Floats) -> float:
    inside = front[(front < HYPERVOLUME_REFERENCE).all(axis=1)]
    if not len(inside):
        return 0.0
    return float(
        HYPERVOLUME_REFERENCE - inside.min()
        if front.shape[1] == 1
        else moocore.hypervolume(inside, ref=HYPERVOLUME_REFERENCE)
    )


def _compute_distance(front: Floats, reference_front: Floats, metric: Any = moocore.igd) -> float:
    if not len(front):
        return math.inf
    return float(abs(front - reference_front).min() if front.shape[1] == 1 else metric(front, ref=reference_front))


def hypervolume(points: ArrayLike, pooled: ArrayLike) -> float:
    """Return the fraction of the box from 0 to 1.1 that `points` dominate, after scaling.

    Parameters
    ----------
    points
        The points to score: a row for each point, and a column for each minimised objective.
    pooled
        The points of all compared fronts together, with the same columns. Their extremes are scaled to 0 and 1.

    Returns
    -------
    float
        Higher is better; 0 for an empty front.

    Raises
    ------
    InputError
        If `pooled` is empty or not finite, or if the numbers of columns differ.
    """
    front, _ = _normalize_fronts(points, pooled, scale_by=pooled)
    return _compute_volume(front) / HYPERVOLUME_REFERENCE ** front.shape[1]


def igd(points: ArrayLike, pooled: ArrayLike) -> float:
    """Return the inverted generational distance.

    This is the mean Euclidean distance from each non-dominated point of `pooled` to the nearest of `points`.

    Parameters
    ----------
    points
        The points to score: a row for each point, and a column for each minimised objective.
    pooled
        The points of all compared fronts together, with the same columns. Their extremes are scaled to 0 and 1.

    Returns
    -------
    float
        In scaled units. Lower is better; infinite for an empty front.

    Raises
    ------
    InputError
        If `pooled` is empty or not finite, or if the numbers of columns differ.
    """
    return _compute_distance(*_normalize_fronts(points, pooled, scale_by=pooled))


def igd_plus(points: ArrayLike, pooled: ArrayLike) -> float:
    """Return IGD+: like `igd`, but a distance counts only the objectives in which the scored point is worse.

    Parameters
    ----------
    points
        The points to score: a row for each point, and a column for each minimised objective.
    pooled
        The points of all compared fronts together, with the same columns. Their extremes are scaled to 0 and 1.

    Returns
    -------
    float
        In scaled units. Lower is better; infinite for an empty front.

    Raises
    ------
    InputError
        If `pooled` is empty or not finite, or if the numbers of columns differ.
    """
    return _compute_distance(*_normalize_fronts(points, pooled, scale_by=pooled), moocore.igd_plus)


def hypervolume_ratio(points: ArrayLike, reference: ArrayLike) -> float:
    """Return the hypervolume of `points` divided by that of `reference`, both measured up to 1.1 after scaling.

    Parameters
    ----------
    points
        The points to score: a row for each point, and a column for each minimised objective.
    reference
        The reference points, with the same columns. The extremes of their front are scaled to 0 and 1.

    Returns
    -------
    float
        Above 1 if `points` dominate more volume than `reference`; 0 for an empty front.

    Raises
    ------
    InputError
        If `reference` is empty or not finite, or if the numbers of columns differ.
    """
    front, reference_front = _normalize_fronts(points, reference)
    return _compute_volume(front) / _compute_volume(reference_front)


def average_distance(points: ArrayLike, reference: ArrayLike) -> float:
    """Return the mean Euclidean distance from each point of the reference front to the nearest of `points`.

    Parameters
    ----------
    points
        The points to score: a row for each point, and a column for each minimised objective.
    reference
        The reference points, with the same columns. The extremes of their front are scaled to 0 and 1.

    Returns
    -------
    float
        In scaled units. Lower is better; infinite for an empty front.

    Raises
    ------
    InputError
        If `reference` is empty or not finite, or if the numbers of columns differ.
    """
    return _compute_distance(*_normalize_fronts(points, reference))


def _count_shared_points(front: Floats, reference_front: Floats) -> int:
    return sum(bool((abs(reference_front - point).max(axis=1) <= ROUNDING_TOLERANCE).any()) for point in front)


def _compute_dominated_fraction(front: Floats, reference_front: Floats) -> float:
    differences = (point - reference_front for point in front)
    dominated_count = sum(
        bool(((difference.min(axis=1) >= -ROUNDING_TOLERANCE) & (difference.max(axis=1) > ROUNDING_TOLERANCE)).any())
        for difference in differences
    )
    return dominated_count / len(front) if len(front) else 1.0


def points_on_front(points: ArrayLike, reference: ArrayLike) -> int:
    """Return how many distinct `points` equal a point of the reference front, within 1e-9 after scaling.

    Parameters
    ----------
    points
        The points to score: a row for each point, and a column for each minimised objective.
    reference
        The reference points, with the same columns. The extremes of their front are scaled to 0 and 1.

    Returns
    -------
    int
        Higher is better; 0 for an empty front.

    Raises
    ------
    InputError
        If `reference` is empty or not finite, or if the numbers of columns differ.
    """
    return _count_shared_points(*_normalize_fronts(points, reference))


def zitzler(points: ArrayLike, reference: ArrayLike) -> float:
    """Return the fraction of `points` that the reference front dominates. An equal point is not dominated.

    Parameters
    ----------
    points
        The points to score: a row for each point, and a column for each minimised objective.
    reference
        The reference points, with the same columns. The extremes of their front are scaled to 0 and 1.

    Returns
    -------
    float
        From 0 to 1. Lower is better; 1 for an empty front.

    Raises
    ------
    InputError
        If `reference` is empty or not finite, or if the numbers of columns differ.
    """
    return _compute_dominated_fraction(*_normalize_fronts(points, reference))


def compute_all_indicators(points: ArrayLike, reference: ArrayLike, scale_by: ArrayLike) -> dict[str, float]:
    """Return every indicator by column name, all scaled by `scale_by`, so that `igd` equals `distance`."""
    front, reference_front = _normalize_fronts(points, reference, scale_by)
    volume = _compute_volume(front)
    distance = _compute_distance(front, reference_front)
    return {
        "hv": volume / HYPERVOLUME_REFERENCE ** front.shape[1],
        "igd": distance,
        "igd_plus": _compute_distance(front, reference_front, moocore.igd_plus),
        "hv_ratio": volume / _compute_volume(reference_front),
        "distance": distance,
        "zitzler": _compute_dominated_fraction(front, reference_front),
        "on_front": _count_shared_points(front, reference_front),
    }
