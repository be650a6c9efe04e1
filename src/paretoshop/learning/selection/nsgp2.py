"""NSGP-II: the ranking of NSGA-II (Deb et al., 2002)."""

import moocore
import numpy as np

from paretoshop.pareto.front import normalize_points
from paretoshop.runtime.arrays import Floats


def compute_nsga_keys(fitness: Floats) -> tuple[np.ndarray, Floats]:
    """Return each row's sort keys: its non-domination rank, then its negated crowding distance."""
    if fitness.shape[1] == 1:
        return fitness[:, 0], np.zeros(len(fitness))
    ranks = moocore.pareto_rank(fitness)
    crowding_distance = np.zeros(len(fitness))
    for column in normalize_points(fitness).T:
        order = np.lexsort((column, ranks))
        values = column[order]
        is_rank_boundary = np.diff(ranks[order], prepend=-1, append=-1) != 0
        gaps = np.roll(values, -1) - np.roll(values, 1)
        crowding_distance[order] += np.where(is_rank_boundary[:-1] | is_rank_boundary[1:], np.inf, gaps)
    return ranks, -crowding_distance
