"""Infers the nights and weekends of a plant that has no table `shifts` from the times in its log."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.io.tables.diagnostics import Diagnostics, format_name_list
from paretoshop.io.tables.readers.logs.bookings import Booking
from paretoshop.model.calendar import Shift
from paretoshop.model.shop import Machine
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats, Ints

type MachineShifts = dict[int, tuple[Shift, ...]]  # by machine index

_HOUR = 3600.0
_DAY_HOURS = 24
_WEEK_HOURS = 7 * _DAY_HOURS
_FIRST_MONDAY_HOUR = 4 * _DAY_HOURS  # since 1970
_DAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

_MIN_START_COUNT = 30  # of distinct starts
_MIN_DAY_COUNT = 3  # of days with a start, to infer nights
_MIN_NIGHT_HOURS = 5
_MIN_EXPECTED_START_COUNT = 14  # in a closure; a Poisson count with this mean is 0 with a probability below 1e-6
_MAX_OVERTIME_RATE = 0.1  # of events in a closure, relative to the mean rate
_MAX_MACHINE_OVERTIME_RATE = 0.25  # above it, a machine works during the plant's closure
_MIN_OUTLIER_FACTOR = 3  # of a duration over the median
_MIN_REFERENCE_COUNT = 10  # of bookings on other machines, for a machine without a reference of its own


class _Closure(NamedTuple):
    """Recurring closed hours. All times in this module are wall-clock hours since a Monday 00:00."""

    start: int
    length: int
    period: int

    def contains_hours(self, hours: Ints) -> np.ndarray:
        return (hours - self.start) % self.period < self.length

    def find_covering(self, intervals: Floats) -> np.ndarray:
        """Return a mask of the intervals that contain a whole occurrence."""
        starts, ends = intervals.T
        return starts + (self.start - starts) % self.period + self.length <= ends

    def find_spanning(self, intervals: Floats) -> np.ndarray:
        """Return a mask of the intervals that are not overtime: they cross the middle, and last half of the length."""
        cycles = (intervals - self.start - self.length / 2) // self.period
        return (np.diff(cycles) > 0).ravel() & (np.diff(intervals) > self.length / 2).ravel()

    def describe_period(self) -> str:
        start, end = (
            f"{_DAY_NAMES[hour // _DAY_HOURS % 7] if self.period == _WEEK_HOURS else ''} {hour % _DAY_HOURS:02}:00"
            for hour in (self.start, self.start + self.length)
        )
        return f"between {start.strip()} and {end.strip()}"


# These are closed in most plants that close at all: 22:00 to 05:00, and Sunday from 06:00 to 18:00.
_USUAL_CLOSURES = (_Closure(22, 7, _DAY_HOURS), _Closure(6 * _DAY_HOURS + 6, 12, _WEEK_HOURS))


def infer_shifts(
    bookings: list[Booking], machines: Sequence[Machine], clock: TimeAxis, diagnostics: Diagnostics
) -> MachineShifts:
    """Return the shifts of the machines that the log shows to close.

    A booking that spans a closure is an error, because the work may have paused or run unattended.
    """
    wall_times = clock.convert_to_wall(np.array([booking[:2] for booking in bookings]).ravel())[0]
    intervals = wall_times.reshape(-1, 2) / _HOUR - _FIRST_MONDAY_HOUR
    # An end on the hour belongs to the preceding hour.
    start_hours = np.floor(intervals[:, 0])
    event_hours = np.column_stack([start_hours, np.maximum(np.ceil(intervals[:, 1]) - 1, start_hours)]).astype(int)
    machine_indices = np.array([booking.machine_indices[0] for booking in bookings])
    pools = {booking.machine_indices for booking in bookings}

    is_open = np.ones((len(machines), _WEEK_HOURS), bool)
    closures = _find_closures(intervals, event_hours)
    descriptions = []
    for closure in closures:
        is_closed = _find_closed_machines(closure, event_hours, machine_indices, len(machines))
        for pool in pools:
            is_closed[list(pool)] &= is_closed[pool[0]]
        is_spanning = closure.find_spanning(intervals) & is_closed[machine_indices]
        if is_spanning.any():
            _report_spanning_booking(bookings[is_spanning.argmax()], closures, diagnostics)
            return {}
        is_open[np.ix_(is_closed, closure.contains_hours(np.arange(_WEEK_HOURS)))] = False
        open_names = [machines[index].name for index in np.flatnonzero(~is_closed).tolist()]
        descriptions.append(
            closure.describe_period() + (f" (except {format_name_list(open_names)})" if open_names else "")
        )
    for closure in _USUAL_CLOSURES:
        if not closure.contains_hours(event_hours).any():
            is_outlier = _find_outliers(closure, intervals, machine_indices)
            if is_outlier.any():
                _report_spanning_booking(bookings[is_outlier.argmax()], [closure], diagnostics)
                return {}
    if descriptions:
        diagnostics.warnings.append(
            f"the log shows no regular work {', or '.join(descriptions)}, so the machines are closed then; "
            "a table shifts overrides this"
        )
    return {index: _convert_to_shifts(mask) for index, mask in enumerate(is_open) if not mask.all()}


def _report_spanning_booking(booking: Booking, closures: list[_Closure], diagnostics: Diagnostics) -> None:
    diagnostics.add_root_cause(
        f"{booking.table.format_address(booking.row)}: the log shows no regular starts or ends "
        f"{', or '.join(closure.describe_period() for closure in closures)}, so rows that span those hours, "
        "like this one, may have paused. Add a table shifts with days, start and end; give it 00:00 to 24:00 if work "
        "does not pause"
    )


def _find_closures(intervals: Floats, event_hours: Ints) -> list[_Closure]:
    """Return the night and the weekend, if they have too few events for chance."""
    start_count = len(np.unique(intervals[:, 0]))
    if start_count < _MIN_START_COUNT:
        return []
    night = None
    if len(np.unique(event_hours[:, 0] // _DAY_HOURS)) >= _MIN_DAY_COUNT:
        night = _find_closure(event_hours, start_count, _DAY_HOURS, _MIN_NIGHT_HOURS)
    weekend = _find_closure(event_hours, start_count, _WEEK_HOURS, _DAY_HOURS + (night.length if night else 0))
    return [closure for closure in (night, weekend) if closure]


def _find_closure(event_hours: Ints, start_count: int, period: int, min_length: int) -> _Closure | None:
    """Find the cyclic range of hours whose event count is furthest below `_MAX_OVERTIME_RATE` of the expected one."""
    hours = np.arange(period)
    occurrence_counts = (event_hours.max() - hours) // period - (event_hours.min() - 1 - hours) // period
    expected_shares = occurrence_counts / occurrence_counts.sum()
    shares = np.bincount(event_hours.ravel() % period, minlength=period) / event_hours.size
    # An hour that the log does not cover gets a score that no range can make up for.
    scores = np.where(occurrence_counts > 0, _MAX_OVERTIME_RATE * expected_shares - shares, -1.0)
    range_scores = scores[(hours[:, None] + hours) % period].cumsum(axis=1)  # by start and length
    start, last_offset = divmod(int(range_scores.argmax()), period)
    closure = _Closure(start, last_offset + 1, period)
    expected_start_count = start_count * expected_shares[closure.contains_hours(hours)].sum()
    return closure if closure.length >= min_length and expected_start_count >= _MIN_EXPECTED_START_COUNT else None


def _find_closed_machines(
    closure: _Closure, event_hours: Ints, machine_indices: Ints, machine_count: int
) -> np.ndarray:
    closed_counts = np.bincount(machine_indices, closure.contains_hours(event_hours).mean(axis=1), machine_count)
    expected_counts = np.bincount(machine_indices, minlength=machine_count) * closure.length / closure.period
    return closed_counts <= _MAX_MACHINE_OVERTIME_RATE * expected_counts


def _find_outliers(closure: _Closure, intervals: Floats, machine_indices: Ints) -> np.ndarray:
    """Return a mask of the intervals that cover `closure`, and are far longer than the others of their machine."""
    durations = np.diff(intervals).ravel()
    is_covering = closure.find_covering(intervals)
    medians = np.full(machine_indices.max() + 1, np.inf)
    for machine_index in np.unique(machine_indices[is_covering]):
        references = durations[~is_covering & (machine_indices == machine_index)]
        if not len(references) and np.count_nonzero(~is_covering) >= _MIN_REFERENCE_COUNT:
            references = durations[~is_covering]
        if len(references):
            medians[machine_index] = np.median(references)
    return is_covering & (durations > _MIN_OUTLIER_FACTOR * medians[machine_indices])


def _convert_to_shifts(is_open: np.ndarray) -> tuple[Shift, ...]:
    """`is_open` is a mask of the hours of a week."""
    days_by_hours: dict[tuple[int, int], list[int]] = {}
    for day, day_mask in enumerate(is_open.reshape(-1, _DAY_HOURS)):
        for start, end in np.flatnonzero(np.diff(day_mask, prepend=False, append=False)).reshape(-1, 2).tolist():
            days_by_hours.setdefault((start, end), []).append(day)
    return tuple(sorted(Shift(tuple(days), start * _HOUR, end * _HOUR) for (start, end), days in days_by_hours.items()))
