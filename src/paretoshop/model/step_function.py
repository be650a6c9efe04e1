"""Piecewise constant functions of time, such as power, and the load and capacity of a resource."""

from typing import NamedTuple

import numpy as np

from paretoshop.model.calendar import complement_intervals
from paretoshop.model.resources import Resource
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats

_LEVEL_DECIMALS = 9  # removes the rounding error of a running sum


class StepFunction(NamedTuple):
    """`levels[i]` holds from `times[i]` to `times[i + 1]`. The last level is 0, as is that before `times[0]`."""

    times: Floats
    levels: Floats

    def get_levels(self, times: Floats) -> Floats:
        return np.append(0.0, self.levels)[np.searchsorted(self.times, times, side="right")]

    def compute_integrals(self, times: Floats) -> Floats:
        """Return the area under the function up to each of `times`."""
        if not len(self.times):
            return np.zeros(len(times))
        return np.interp(times, self.times, np.append(0.0, (self.levels[:-1] * np.diff(self.times)).cumsum()))

    def find_peak(self, min_duration: float = 0.0) -> float:
        """Return the highest level that holds for longer than `min_duration`, or 0."""
        return float(self.levels[:-1][np.diff(self.times) > min_duration].max(initial=0.0))


def sum_segments(segments: Floats) -> StepFunction:
    """Return the sum of `segments`, which are rows of start, end and level."""
    start, end, level = segments[segments[:, 1] > segments[:, 0]].T
    times, indices = np.unique(np.concatenate([start, end]), return_inverse=True)
    changes = np.bincount(indices, np.concatenate([level, -level]), len(times))
    levels = changes.cumsum(dtype=float).round(_LEVEL_DECIMALS) + 0.0  # adding 0 turns -0 into 0
    levels[-1:] = 0.0
    is_change = np.diff(levels, prepend=0.0) != 0
    return StepFunction(times[is_change], levels[is_change])


def attach_levels(intervals: Floats, level: float | Floats) -> Floats:
    """Return rows of start and end as segments with `level`."""
    return np.column_stack([intervals, np.broadcast_to(level, len(intervals))])


def list_capacity_segments(resource: Resource, clock: TimeAxis, since: float, until: float) -> Floats:
    """Return rows of start, end and amount whose sum is the capacity of `resource` from `since` to `until`."""
    segments = [
        attach_levels(complement_intervals(calendar.list_closed_intervals(clock, since, until), since, until), amount)
        for amount, calendar in resource.capacities
    ]
    return np.concatenate([np.empty((0, 3)), *segments])


def compute_capacity(resource: Resource, clock: TimeAxis, since: float, until: float) -> StepFunction:
    """Return the capacity of `resource` from `since` to `until`. The function is 0 outside that interval."""
    return sum_segments(list_capacity_segments(resource, clock, since, until))
