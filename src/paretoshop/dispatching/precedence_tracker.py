"""Tracks when the predecessors of a live job are complete. The kernel cannot, since it indexes jobs on release."""

import math
from collections import defaultdict

from paretoshop.model.shop import Shop
from paretoshop.model.unknown_waits import compute_job_waits


class PrecedenceTracker:
    def __init__(self, shop: Shop) -> None:
        self._successors = defaultdict[str, list[str]](list)
        self._pending_counts = defaultdict[str, int](int)
        self._ready_times = defaultdict[str, float](float)
        names = shop.jobs.names
        for name, wait in zip(names, compute_job_waits(shop).tolist(), strict=True):
            if wait:
                self._ready_times[name] = wait
        if shop.jobs.precedence is None:
            return
        is_open = shop.routes.is_open
        first_operation = shop.routes.first_operation
        for predecessor, successor in shop.jobs.precedence.tolist():
            if is_open[first_operation[predecessor + 1] - 1] and is_open[first_operation[successor]]:
                self._successors[names[predecessor]].append(names[successor])
                self._pending_counts[names[successor]] += 1

    def get_ready_time(self, job: str) -> float:
        """Return when the predecessors of `job` and the wait after its finished step end; inf while that is unknown."""
        return math.inf if self._pending_counts.get(job) else self._ready_times.get(job, 0.0)

    def record_completion(self, job: str, time: float) -> dict[str, float]:
        """Return the ready time of each successor that has no other incomplete predecessor."""
        successors = self._successors.pop(job, [])
        for successor in successors:
            self._pending_counts[successor] -= 1
            self._ready_times[successor] = max(self._ready_times[successor], time)
        return {name: self._ready_times[name] for name in successors if not self._pending_counts[name]}
