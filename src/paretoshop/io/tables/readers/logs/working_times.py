"""The working time in logged intervals, which may span closed hours or reach into them."""

import numpy as np

from paretoshop.model.calendar import WEEK, Calendar
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats


def compute_working_times(intervals: Floats, calendar: Calendar, clock: TimeAxis) -> Floats:
    """Return the open time in each row of start and end, plus its overtime.

    Overtime is the time from the start of a closure to an end in its first half, or from a start in its second half
    to the end of the closure. An interval that lies inside one closure is all overtime.
    """
    start, end = intervals.T
    margin = WEEK / clock.seconds_per_unit  # so that the first and the last closure have their full length
    closures = calendar.list_closed_intervals(clock, start.min() - margin, end.max() + margin)
    if not len(closures):
        return end - start
    edges = closures.ravel()
    cumulative_closed_times = np.append(0.0, np.diff(closures).cumsum()).repeat(2)[1:-1]
    closed_times = np.diff(np.interp(intervals, edges, cumulative_closed_times)).ravel()

    # An odd index lies inside a closure.
    start_index = np.searchsorted(edges, start, side="right")
    end_index = np.searchsorted(edges, end, side="left")
    start_closures, end_closures = (
        closures[np.minimum(index // 2, len(closures) - 1)] for index in (start_index, end_index)
    )
    starts_early = (start_index % 2 == 1) & (start > start_closures.mean(axis=1))
    ends_late = (end_index % 2 == 1) & (end < end_closures.mean(axis=1))
    overtime = np.where(starts_early, start_closures[:, 1] - start, 0.0) + np.where(
        ends_late, end - end_closures[:, 0], 0.0
    )
    is_inside_closure = (start_index % 2 == 1) & (end < start_closures[:, 1])
    return np.where(is_inside_closure, end - start, (end - start - closed_times + overtime).clip(0, end - start))
