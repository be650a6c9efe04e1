"""The wait after a finished step whose end is not recorded. The planner, the checker and the simulator share it."""

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.runtime.arrays import Floats


def compute_unknown_waits(shop: Shop, now: float = 0.0) -> Floats:
    """Return by operation the wait before it if it follows a finished one and has not started, and otherwise 0.

    The finished operation counts with the longest wait of its modes. A release after `now`, or a pinned start, states
    when the wait ends, so none is returned then.
    """
    routes = shop.routes
    if routes.wait is None or routes.status is None:
        return np.zeros(len(routes.operation_number))
    is_open = routes.is_open
    is_next = is_open & ~np.roll(is_open, 1) & ~(routes.done > 0) & np.isnan(routes.status["pinned_start"])
    is_next &= shop.jobs.release[routes.get_operation_jobs()] <= now
    is_next[routes.first_operation[:-1]] = False
    return np.where(is_next, np.roll(np.maximum.reduceat(routes.wait, routes.first_mode[:-1]), 1), 0.0)


def compute_job_waits(shop: Shop) -> Floats:
    """Return by job the wait of `compute_unknown_waits` from time 0."""
    return np.maximum.reduceat(compute_unknown_waits(shop), shop.routes.first_operation[:-1])
