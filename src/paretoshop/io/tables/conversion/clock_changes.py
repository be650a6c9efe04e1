"""Resolves the hour that a daylight saving change repeats or skips, in a series of periods without UTC offsets."""

import math

import numpy as np

from paretoshop.io.tables.conversion.datetime_column import DatetimeColumn
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats

_HOUR = 3600.0


def resolve_starts(start: DatetimeColumn, time_axis: TimeAxis) -> Floats:
    """Return UTC timestamps. Of two rows with the same repeated time, the earlier in the series precedes the change."""
    before, after = start.compute_timestamp_range(time_axis)
    wall_times = start.wall_time[start.is_date]
    rows = np.flatnonzero(before < after).tolist()
    if len(wall_times) and wall_times[0] > wall_times[-1]:  # the latest row comes first
        rows.reverse()
    timestamps = before.copy()
    seen_wall_times = set[float]()
    for row in rows:
        if start.wall_time[row] in seen_wall_times:
            timestamps[row] = after[row]
        seen_wall_times.add(start.wall_time[row])
    timestamps[(before > after) & ~start.is_date_only] = math.nan  # a placeholder for the skipped hour
    return timestamps


def resolve_ends(
    start: DatetimeColumn, end: DatetimeColumn, time_axis: TimeAxis, use_end_of_day: np.ndarray | bool
) -> Floats:
    """Return UTC timestamps. A repeated time resolves to its first occurrence after the period's start."""
    starts = resolve_starts(start, time_axis)
    before, after = end.compute_timestamp_range(time_axis, use_end_of_day)
    ends = np.where((before < after) & (before <= starts), after, before)
    # "02:00 - 03:00" is typed twice, and the first ends when the clocks go back.
    first_occurrence, second_occurrence = start.compute_timestamp_range(time_axis)
    is_repeated = (starts < second_occurrence) & np.isin(second_occurrence, starts) & (starts == first_occurrence)
    length = end.wall_time - start.wall_time
    return np.where(is_repeated & (length > 0) & (length <= _HOUR), starts + length, ends)
