"""Filtering, normalisation and truncation of non-dominated sets. Points are the rows of a 2-D array."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import moocore
import numpy as np

from paretoshop.runtime.arrays import Floats, Ints

HYPERVOLUME_REFERENCE = 1.1  # each coordinate of the reference point, for objectives scaled to 0..1
_TRUNCATION_BATCH_DIVISOR = 20


def find_nondominated(points: Floats) -> Ints:
    """Return the indices of the non-dominated finite rows in lexicographic order; of duplicates, the first."""
    finite = np.flatnonzero(np.isfinite(points).all(axis=1))
    order = finite[np.lexsort(points[finite].T[::-1])]
    if len(order) < 2 or points.shape[1] == 1:
        return order[:1]
    order = order[np.concatenate(([True], np.diff(points[order], axis=0).any(axis=1)))]
    return order[moocore.is_nondominated(points[order])]


def compute_dominance_matrix(points: Floats) -> np.ndarray:
    """Return a Boolean matrix that is True at `[i, j]` if point i dominates point j."""
    no_worse = np.ones((len(points), len(points)), bool)
    for column in points.T:
        no_worse &= column[:, None] <= column[None, :]
    return no_worse & ~no_worse.T


def compute_ranges(points: Floats) -> tuple[Floats, Floats]:
    """Return each objective's minimum and range. A constant objective has the range 1."""
    span = np.ptp(points, axis=0)
    return points.min(axis=0), np.where(span > 0, span, 1.0)


def normalize_points(points: Floats, scale_by: Floats | None = None) -> Floats:
    """Return `points` scaled so that `scale_by`, by default `points` itself, spans 0..1."""
    minimum, span = compute_ranges(points if scale_by is None else scale_by)
    return (points - minimum) / span


def compute_hypervolume_contributions(front: Floats) -> Floats:
    """Return the exclusive hypervolume of each point of a front without duplicates; inf for the extreme points."""
    if front.shape[1] == 1:
        return np.full(len(front), np.inf)
    contributions = moocore.hv_contributions(normalize_points(front), ref=HYPERVOLUME_REFERENCE)
    contributions[front.argmin(axis=0)] = np.inf
    return contributions


def truncate_front(front: Floats, max_size: int) -> Ints:
    """Return the indices of at most `max_size` rows of a sorted front, dropping the least hypervolume contributors."""
    if len(front) <= max_size:
        return np.arange(len(front))
    if front.shape[1] == 2:
        return _truncate_2d_front(front, max_size)
    kept_rows = np.arange(len(front))
    while len(kept_rows) > max_size:
        # Small batches, because each removal increases the contributions of its neighbours.
        removal_count = min(len(kept_rows) - max_size, len(kept_rows) // _TRUNCATION_BATCH_DIVISOR + 1)
        kept_rows = kept_rows[
            np.sort(np.argsort(compute_hypervolume_contributions(front[kept_rows]), kind="stable")[removal_count:])
        ]
    return kept_rows


def _truncate_2d_front(front: Floats, max_size: int) -> Ints:
    x, y = front.T.tolist()
    last = len(x) - 1
    predecessor = list(range(-1, last))
    successor = list(range(1, last + 2))
    is_kept = np.ones(len(x), bool)

    def compute_contribution(i: int) -> float:
        return (x[successor[i]] - x[i]) * (y[predecessor[i]] - y[i])

    heap = sorted((compute_contribution(i), i) for i in range(1, last))
    while heap and len(heap) + 2 > max_size:
        cached_contribution, i = heapq.heappop(heap)
        if cached_contribution < compute_contribution(i):
            heapq.heappush(heap, (compute_contribution(i), i))
        else:
            is_kept[i] = False
            successor[predecessor[i]] = successor[i]
            predecessor[successor[i]] = predecessor[i]
    return np.flatnonzero(is_kept)[:max_size]


@dataclass(frozen=True)
class Front[Member]:
    """Non-dominated points in lexicographic order, each with its solution in `members`."""

    points: Floats
    members: Sequence[Member]

    @staticmethod
    def from_points(points: Floats, members: Sequence[Member]) -> Front[Member]:
        return Front(points, members).take(find_nondominated(points))

    def __len__(self) -> int:
        return len(self.members)

    def take(self, rows: Ints) -> Front[Member]:
        return Front(self.points[rows], [self.members[row] for row in rows])

    def merge(self, *others: Front[Member]) -> Front[Member]:
        """Return the front of the union. Of equal points, the one from the earlier front is kept."""
        fronts = (self, *others)
        return Front.from_points(
            np.concatenate([f.points for f in fronts]), [member for f in fronts for member in f.members]
        )

    def truncate(self, max_size: int) -> Front[Member]:
        return self if len(self) <= max_size else self.take(truncate_front(self.points, max_size))
