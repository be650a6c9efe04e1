"""The time in which work proceeds: while its machine and each chosen resource with working hours are open."""

import bisect
import math
from collections.abc import Sequence

import numpy as np

from paretoshop.model.calendar import Calendar, complement_intervals
from paretoshop.model.calendar_extent import estimate_extent, get_max_calendar_time
from paretoshop.model.categorical import Categorical
from paretoshop.model.resources import Resource
from paretoshop.model.shop import Plant
from paretoshop.model.step_function import list_capacity_segments
from paretoshop.runtime.arrays import Floats, Ints, expand_ranges
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

_MAX_UNITLESS_TIME = 1e15  # the extent of calendars in a shop without a time unit
_RELATIVE_TOLERANCE = 1e-13


def _add_tolerance[Time: (float, Floats)](time: Time) -> Time:
    return time + ROUNDING_TOLERANCE + _RELATIVE_TOLERANCE * abs(time)


class WorkCalendar:
    """The intersection of a machine's `calendar` with the working hours of `resources`, extended on demand.

    It counts as open after `max_time`, so a result beyond that means that the work never ends. It serves Python code,
    for which `bisect` is several times faster than the look-ups of `timing.calendar_index`.
    """

    def __init__(self, plant: Plant, calendar: Calendar, resources: Sequence[Resource] = ()) -> None:
        self._plant = plant
        self._calendar = calendar
        self._resources = resources
        self.max_time = min(get_max_calendar_time(plant), _MAX_UNITLESS_TIME)
        calendars = [calendar, *(capacity.calendar for resource in resources for capacity in resource.capacities)]
        self._repeats = any(calendar.shifts for calendar in calendars)
        self._build_periods(0.0, 0.0)

    def _build_periods(self, since: float, until: float) -> None:
        clock = self._plant.clock
        until = estimate_extent(self._plant, 0.0, 2 * until) if self._repeats else self.max_time
        closed_intervals = [self._calendar.list_closed_intervals(clock, since, until)]
        for resource in self._resources:
            segments = list_capacity_segments(resource, clock, since, until)
            closed_intervals.append(complement_intervals(segments[:, :2], since, until))
        self._periods = complement_intervals(np.concatenate(closed_intervals).clip(max=self.max_time), since, math.inf)
        starts, ends = self._periods.T
        self._starts = starts.copy().data
        self._ends = ends.copy().data
        self._open_times = np.append(0.0, (ends - starts).cumsum()).data  # cumulative, at the start of each period
        self._valid_from = since
        self._valid_until = until if until < self.max_time else math.inf

    def _extend(self, since: float, until: float) -> bool:
        """Make the periods valid from `since` to `until`, and return whether they were rebuilt."""
        if until < self._valid_until and (self._valid_from <= since or self._valid_from <= -self.max_time):
            return False
        # Like the end, the start moves by a multiple, so that a series of ever earlier times causes few rebuilds.
        since = max(2 * since, -self.max_time) if since < self._valid_from else self._valid_from
        self._build_periods(since, max(until, self._valid_until / 2))
        return True

    def _find_period(self, time: float) -> int:
        """Return the index of the open period that contains `time`, or else of the next one."""
        return bisect.bisect_right(self._ends, _add_tolerance(time))

    def _get_cumulative_open_time(self, time: float) -> float:
        period = bisect.bisect_right(self._ends, time)
        return self._open_times[period] + max(0.0, time - self._starts[period])

    def find_next_open_time(self, time: float) -> float:
        """Return the first time at or after `time` at which work proceeds."""
        while True:
            open_time = max(time, self._starts[self._find_period(time)])
            if not self._extend(time, open_time):
                return open_time

    def find_period_end(self, time: float) -> float:
        """Return the end of the open period that contains `time`, or else of the next one."""
        time = self.find_next_open_time(time)
        while True:
            end = self._ends[self._find_period(time)]
            if end == math.inf or not self._extend(time, end):
                return end

    def compute_work_end(self, start: float, duration: float) -> float:
        """Return when `duration` of open time has passed since `start`."""
        start = self.find_next_open_time(start)
        while True:
            end = start + duration
            if end > self._ends[self._find_period(start)]:
                open_time = self._get_cumulative_open_time(start) + duration
                search_time = open_time - ROUNDING_TOLERANCE - _RELATIVE_TOLERANCE * open_time
                period = bisect.bisect_left(self._open_times, search_time, lo=1) - 1
                end = min(self._starts[period] + (open_time - self._open_times[period]), self._ends[period])
            if not self._extend(start, end):
                return end

    def compute_open_time(self, start: float, end: float) -> float:
        """Return the open time from `start` to `end`; 0 if `end` comes first."""
        if end <= start:
            return 0.0
        self._extend(start, end)
        period = bisect.bisect_right(self._ends, start)
        if self._starts[period] <= start and end <= self._ends[period]:
            return end - start
        return self._get_cumulative_open_time(end) - self._get_cumulative_open_time(start)

    def find_next_open_times(self, times: Floats) -> Floats:
        """Return `find_next_open_time` of each of `times`."""
        self._extend(times.min(initial=0.0), self.find_next_open_time(times.max(initial=0.0)))
        periods = np.searchsorted(self._ends, _add_tolerance(times), side="right")
        return np.maximum(times, np.take(self._starts, periods))

    def compute_open_times(self, start: Floats, end: Floats) -> Floats:
        """Return `compute_open_time` of each `start` and `end`. It is 0 where either is NaN."""
        is_positive = end > start
        times = np.where(is_positive, [start, end], 0.0)
        self._extend(times.min(initial=0.0), times.max(initial=0.0))
        periods = np.searchsorted(self._ends, times, side="right")
        offsets = times - np.take(self._starts, periods)
        cumulative = np.take(self._open_times, periods) + offsets.clip(0.0)
        is_uninterrupted = (offsets[0] >= 0) & (times[1] <= np.take(self._ends, periods[0]))
        return np.where(is_uninterrupted, times[1] - times[0], cumulative[1] - cumulative[0])

    def clip_intervals(self, intervals: Floats) -> tuple[Floats, Ints]:
        """Return the open parts of `intervals`, as rows of start and end, and the index of each part's interval."""
        start, end = intervals.T
        self._extend(start.min(initial=0.0), end.max(initial=0.0))
        first = np.searchsorted(self._ends, start, side="right")
        periods, owners = expand_ranges(first, np.where(end > start, np.searchsorted(self._starts, end), first))
        return self._periods[periods].clip(start[owners, None], end[owners, None]), owners


def measure_open_times(start: Floats, end: Floats, calendars: Categorical[WorkCalendar]) -> Floats:
    """Like `WorkCalendar.compute_open_times`, with one of `calendars` for each interval."""
    open_times = np.empty(len(start))
    for calendar, rows in calendars.group_rows():
        open_times[rows] = calendar.compute_open_times(start[rows], end[rows])
    return open_times


def clip_to_calendars(intervals: Floats, calendars: Categorical[WorkCalendar]) -> tuple[Floats, Ints]:
    """Like `WorkCalendar.clip_intervals`, with one of `calendars` for each interval."""
    all_parts = [np.empty((0, 2))]
    all_owners: list[Ints] = [np.empty(0, np.int64)]
    for calendar, rows in calendars.group_rows():
        parts, owners = calendar.clip_intervals(intervals[rows])
        all_parts.append(parts)
        all_owners.append(rows[owners])
    return np.concatenate(all_parts), np.concatenate(all_owners)
