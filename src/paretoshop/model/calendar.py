"""Shifts, downtime and tariffs, and their expansion into time intervals."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from paretoshop.model.time_axis import DAY, TimeAxis
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

WEEK = 7 * DAY
EVERY_DAY = tuple(range(7))
_MAX_TEMPORARY_CLOSURE = 366 * DAY  # a longer closure counts as permanent
_MAX_PAST_TIME = 3660 * DAY  # before time 0, for which shifts are expanded

_EPOCH_WEEKDAY = 3


class Shift(NamedTuple):
    """`start` and `end` are seconds after midnight on each of `days` (Monday is 0). `end` may exceed one day."""

    days: tuple[int, ...]
    start: float
    end: float

    def list_intervals(self, clock: TimeAxis, since: float, until: float) -> Floats:
        """Return a row of start and end for each occurrence, from before `since` to after `until`."""
        first, last = clock.convert_to_wall(np.array([since, until]))[0] // DAY
        days = np.arange(first - 2, last + 2)
        midnights = days[np.isin((days + _EPOCH_WEEKDAY) % 7, self.days)] * DAY
        return np.column_stack(
            [clock.convert_utc_to_times(clock.convert_wall_to_utc(midnights + time)) for time in (self.start, self.end)]
        )

    def list_weekly_intervals(self) -> list[tuple[float, float]]:
        """Return its intervals in seconds from Monday 00:00. Time after the end of Sunday wraps around to Monday."""
        intervals = [
            (day * DAY + self.start - offset, day * DAY + self.end - offset)
            for day in self.days
            for offset in (0, WEEK)
        ]
        return [(max(start, 0.0), min(end, WEEK)) for start, end in intervals if end > 0]


def merge_intervals(intervals: Floats) -> Floats:
    """Return the union of `intervals` as sorted rows of start and end that neither overlap nor touch."""
    intervals = intervals.reshape(-1, 2)
    intervals = intervals[intervals[:, 1] > intervals[:, 0]]
    if not len(intervals):
        return intervals
    start, end = intervals[np.argsort(intervals[:, 0])].T
    max_end = np.maximum.accumulate(end)
    follows_gap = np.append(True, start[1:] > max_end[:-1])
    return np.column_stack([start[follows_gap], max_end[np.append(follows_gap[1:], True)]])


def complement_intervals(intervals: Floats, since: float, until: float) -> Floats:
    """Return the parts of [since, until] that `intervals` do not cover."""
    edges = np.clip(np.concatenate([[since], merge_intervals(intervals).ravel(), [until]]), since, until).reshape(-1, 2)
    return edges[edges[:, 1] > edges[:, 0]]


def _get_max_temporary_closure(clock: TimeAxis) -> float:
    return _MAX_TEMPORARY_CLOSURE / clock.seconds_per_unit if clock.unit else math.inf


@dataclass(frozen=True)
class Calendar:
    """The open time of a machine. If `shifts` is None, it is always open except during `downtime`."""

    shifts: tuple[Shift, ...] | None = None
    downtime: tuple[tuple[float, float], ...] = ()
    extra_shifts: tuple[tuple[float, float], ...] = ()  # dated, in addition to `shifts`

    def list_closed_intervals(self, clock: TimeAxis, since: float, until: float) -> Floats:
        """Return the gaps between shifts from `since` to `until`, merged with all downtime."""
        intervals = [np.array(self.downtime).reshape(-1, 2)]
        if self.shifts is not None:
            open_intervals = [shift.list_intervals(clock, since, until) for shift in self.shifts]
            open_intervals.append(np.array(self.extra_shifts).reshape(-1, 2))
            intervals.append(complement_intervals(np.concatenate(open_intervals), since, until))
        return merge_intervals(np.concatenate(intervals))

    def list_past_open_intervals(self, clock: TimeAxis, since: float) -> Floats:
        """Return the intervals from `since` to time 0 in which the machine may have been open.

        Permanent closures are ignored: one precedes the first dated shift, where the tables give no working hours.
        """
        max_closure = _get_max_temporary_closure(clock)
        downtime = tuple((start, end) for start, end in self.downtime if end - start < max_closure)
        first_shift_time = max(since, -_MAX_PAST_TIME / clock.seconds_per_unit)
        closed_intervals = replace(self, downtime=downtime).list_closed_intervals(clock, first_shift_time, 0.0)
        return complement_intervals(closed_intervals, since, 0.0)

    def find_permanent_closure(self, clock: TimeAxis) -> float:
        """Return the start of the first permanent closure, or inf if there is none."""
        max_closure = _get_max_temporary_closure(clock)
        closures = np.maximum(merge_intervals(np.array(self.downtime)), 0.0)
        return float(closures[closures[:, 1] - closures[:, 0] > max_closure, 0].min(initial=math.inf))

    @property
    def open_share(self) -> float:
        """The fraction of a week that the weekly shifts cover."""
        if self.shifts is None:
            return 1.0
        intervals = [interval for shift in self.shifts for interval in shift.list_weekly_intervals()]
        return float(np.diff(merge_intervals(np.array(intervals))).sum() / WEEK)


ALWAYS_OPEN = Calendar()


@dataclass(frozen=True)
class Tariff:
    """Dated `periods` (start, end, price) in order, and prices that repeat `weekly` before and after them.

    `defects` (start, end, message) are the intervals among the periods that have no usable price.
    """

    periods: tuple[tuple[float, float, float], ...] = ()
    weekly: tuple[tuple[Shift, float], ...] = ()
    defects: tuple[tuple[float, float, str], ...] = field(default=(), repr=False)

    def find_end(self, since: float) -> tuple[float, str]:
        """Return the end of the priced time from `since`, and the message of the defect there, or an empty string."""
        if self.periods and not self.weekly and since < self.periods[0][0] - ROUNDING_TOLERANCE:
            return since, ""
        for start, end, message in self.defects:
            if end > since + ROUNDING_TOLERANCE or start == end > since - ROUNDING_TOLERANCE:
                return max(start, since), message
        return (math.inf if self.weekly else max(self.periods[-1][1], since)), ""

    @property
    def end(self) -> float:
        return self.find_end(0.0)[0]

    def shift_times(self, offset: float) -> Tariff:
        """Return the tariff with `offset` added to every dated time."""
        return replace(
            self,
            periods=tuple((start + offset, end + offset, price) for start, end, price in self.periods),
            defects=tuple((start + offset, end + offset, message) for start, end, message in self.defects),
        )

    def list_price_changes(self, clock: TimeAxis, since: float, until: float) -> tuple[Floats, Floats]:
        """Return the sorted times at which the price changes, and the new prices. The last price has no end."""
        start, end, price = np.array(self.periods).reshape(-1, 3).T
        if self.weekly:
            weekly_start, weekly_price = self._list_weekly_prices(clock, since, until)
            first = start.min(initial=math.inf)
            last = end.max(initial=-math.inf)
            is_before = weekly_start < first
            # The weekly price in effect when the dated periods end restarts at that time.
            is_after = np.append(weekly_start[1:] > last, True) & (-math.inf < last < math.inf)
            start = np.concatenate([weekly_start[is_before], start, np.maximum(weekly_start[is_after], last)])
            price = np.concatenate([weekly_price[is_before], price, weekly_price[is_after]])
        is_change = np.append(True, np.diff(price) != 0)
        return start[is_change], price[is_change]

    def _list_weekly_prices(self, clock: TimeAxis, since: float, until: float) -> tuple[Floats, Floats]:
        occurrences = [shift.list_intervals(clock, since, until) for shift, _ in self.weekly]
        start, end = np.concatenate(occurrences).T
        price = np.repeat([price for _, price in self.weekly], list(map(len, occurrences)))
        order = np.flatnonzero(end > start)[np.argsort(start[end > start], kind="stable")]
        return start[order], price[order]
