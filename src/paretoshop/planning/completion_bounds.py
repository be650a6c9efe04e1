"""When the jobs of a plan could be complete if their open operations had the shop to themselves."""

import functools
import graphlib
import math

import numpy as np

from paretoshop.model.calendar_extent import BoundedCalendar, build_calendar
from paretoshop.model.shop import Shop
from paretoshop.planning.earliest_completion import compute_earliest_completions
from paretoshop.planning.job_timeline import NO_INDEX, JobTimeline
from paretoshop.runtime.arrays import Floats, Ints

_EXTENT_BASE = 4.0  # calendar extents are rounded up to a power of this, so that the plans of a front share one


@functools.lru_cache(maxsize=1)
def _get_calendar(shop: Shop, extent: float) -> BoundedCalendar:
    return build_calendar(shop.plant, 0.0, extent)


def list_predecessors(shop: Shop) -> dict[int, list[int]]:
    """Return the predecessors of each job that has any. The keys are in topological order."""
    predecessors: dict[int, list[int]] = {}
    for predecessor, successor in [] if shop.jobs.precedence is None else shop.jobs.precedence.tolist():
        predecessors.setdefault(successor, []).append(predecessor)
    order = graphlib.TopologicalSorter(predecessors).static_order()
    return {job_index: predecessors[job_index] for job_index in order if job_index in predecessors}


class CompletionBounds:
    """An operation is open if it has not started by `now`."""

    def __init__(self, shop: Shop, timeline: JobTimeline, now: float) -> None:
        self._shop = shop
        self._timeline = timeline
        self._now = float(now)
        routes = shop.routes
        has_begun = (timeline.row == NO_INDEX) | (timeline.start < now)
        begun_operations = np.where(has_begun, np.arange(len(has_begun)), NO_INDEX)
        last_begun = np.maximum.reduceat(begun_operations, routes.first_operation[:-1])
        first_open = np.maximum(last_begun + 1, routes.first_operation[:-1])
        self._operation_ranges = np.column_stack([first_open, routes.first_operation[1:]])
        self.is_open = first_open < routes.first_operation[1:]  # by job
        self.all_modes = np.column_stack([routes.first_mode[:-1], routes.first_mode[1:]]).astype(np.int64)
        extent = _EXTENT_BASE ** math.ceil(math.log(2 * np.nanmax(timeline.completion) + 2, _EXTENT_BASE))
        self._shop_arguments = (
            _get_calendar(shop, extent).calendar_index,
            # The added last row, at NO_INDEX, is for an unknown machine.
            np.vstack([shop.plant.transport, np.zeros(len(shop.machines) + 1)]),
            routes.machine.astype(np.int64),
            routes.remaining.astype(float),
            routes.waits.astype(float),
        )
        self._departure = np.empty(len(routes.machine))

    def compute_completions(self, job_indices: Ints, mode_ranges: Ints, release: Floats) -> tuple[Floats, Ints]:
        """Return the earliest completion of each of the open `job_indices`, and the machine of its last operation.

        `mode_ranges` has the allowed modes of each operation, and `release` is by job.
        """
        timeline = self._timeline
        operation_ranges = self._operation_ranges[job_indices]
        has_begun = operation_ranges[:, 0] > self._shop.routes.first_operation[job_indices]
        previous = operation_ranges[:, 0] - 1
        origin = np.where(has_begun, timeline.machine[previous], len(self._shop.machines))
        origin_time = np.where(has_begun, timeline.end[previous] + timeline.wait[previous], release[job_indices])
        completion = np.empty(len(job_indices))
        last_machine = np.empty(len(job_indices), np.int64)
        compute_earliest_completions(
            *self._shop_arguments,
            mode_ranges,
            operation_ranges,
            origin,
            np.nan_to_num(origin_time),
            self._now,
            self._departure,
            completion,
            last_machine,
        )
        return completion, last_machine

    def compute_completions_with_precedence(self) -> Floats:
        """Return the earliest completion of every job on its best machines, after that of its predecessors."""
        completion = self._timeline.completion.copy()
        release = self._shop.jobs.release.copy()

        def update_completions(job_indices: Ints) -> None:
            completion[job_indices] = self.compute_completions(job_indices, self.all_modes, release)[0]

        update_completions(np.flatnonzero(self.is_open))
        for job_index, predecessors in list_predecessors(self._shop).items():
            if self.is_open[job_index]:
                release[job_index] = np.fmax.reduce(completion[predecessors], initial=release[job_index])
                update_completions(np.array([job_index]))
        return completion
