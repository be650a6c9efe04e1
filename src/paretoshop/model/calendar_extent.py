"""Builds a plant's calendar index for a finite extent of time, and extends it on demand.

Shifts, repeating prices and breakdowns are unbounded, but an index is not. Past its extent a kernel finds the machines
open, so no result that reaches that far may be used. Callers either forbid such results, as the solvers do, or pass the
latest time that they used to `extend_calendar` and compute again.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.errors import InputError
from paretoshop.model.calendar import WEEK, Calendar, complement_intervals
from paretoshop.model.shop import Plant
from paretoshop.model.time_axis import DAY
from paretoshop.runtime.arrays import Floats
from paretoshop.timing.calendar_index import CalendarIndex, create_calendar_index

MAX_YEARS = 100
MAX_SEGMENTS = 10_000_000

_GROWTH_FACTOR = 2
_MARGIN_SECONDS = 2 * WEEK

type BreakdownSource = Callable[[float], Sequence[Floats]]  # until a time: each machine's rows of start and end


class BoundedCalendar(NamedTuple):
    """With breakdowns, machine `m` has a second calendar that includes them, at `m` plus the number of machines."""

    calendar_index: CalendarIndex
    valid_from: float
    valid_until: float  # infinite if nothing repeats


def get_max_calendar_time(plant: Plant) -> float:
    return MAX_YEARS * 365.25 * DAY / plant.clock.seconds_per_unit if plant.clock.unit else math.inf


def estimate_extent(plant: Plant, start: float, duration: float) -> float:
    """Return an extent for work that needs about `duration` of elapsed time from `start`, with a margin for waiting."""
    margin = _MARGIN_SECONDS / plant.clock.seconds_per_unit if plant.clock.unit else 1.0
    return min(float(np.ceil(start + duration + margin)), get_max_calendar_time(plant))


def extend_calendar(
    plant: Plant,
    calendar: BoundedCalendar | None,
    required_time: float,
    since: float = 0.0,
    get_breakdowns: BreakdownSource | None = None,
) -> BoundedCalendar:
    """Return `calendar` itself if it is valid from `since` to `required_time`, and otherwise one that is.

    Raises
    ------
    InputError
        If `required_time` is more than `MAX_YEARS` ahead in a plant whose calendars repeat.
    """
    if calendar and calendar.valid_from <= since and required_time <= calendar.valid_until:
        return calendar
    since = min(since, calendar.valid_from) if calendar else since
    extended = build_calendar(plant, since, estimate_extent(plant, 0.0, _GROWTH_FACTOR * required_time), get_breakdowns)
    if required_time > extended.valid_until:
        raise InputError(f"calendars are needed for more than {MAX_YEARS} years; check the dates and the units of time")
    return extended


def build_calendar(
    plant: Plant, since: float, until: float, get_breakdowns: BreakdownSource | None = None
) -> BoundedCalendar:
    """Return the calendar from `since` to `until`, or to `MAX_YEARS` ahead if that is earlier."""
    max_time = get_max_calendar_time(plant)
    # Maintenance that is overdue at time 0 is late by the open time since its window closed.
    policies = [machine.maintenance for machine in plant.machines if machine.maintenance]
    first_time = max(min([since, *(policy.last_end + policy.interval for policy in policies)]), -max_time)
    until = min(until, max_time)
    breakdowns = get_breakdowns(until) if get_breakdowns else ()
    has_shifts = any(machine.calendar.shifts for machine in plant.machines)
    has_breakdowns = any(map(len, breakdowns)) or (
        get_breakdowns is not None and any(machine.breakdowns for machine in plant.machines)
    )
    repeats = has_shifts or has_breakdowns or bool(plant.tariff and plant.tariff.weekly)
    calendar_index = _build_index(plant, first_time, until, breakdowns)
    return BoundedCalendar(calendar_index, min(since, first_time), until if repeats else math.inf)


def _build_index(plant: Plant, since: float, until: float, breakdowns: Sequence[Floats]) -> CalendarIndex:
    price_times, prices = np.zeros(1), np.zeros(1)
    if plant.tariff:
        price_times, prices = plant.tariff.list_price_changes(plant.clock, since, until)
    segment_lists: list[tuple[Floats, Floats, Floats]] = []

    def add_calendar(closed_intervals: Floats) -> int:
        """Split the open intervals at each change of price, and return the index of that list of segments."""
        open_starts, open_ends = complement_intervals(closed_intervals, since, math.inf).T
        interval = np.searchsorted(open_starts, price_times, side="right") - 1
        starts = np.union1d(open_starts, price_times[(interval >= 0) & (price_times < open_ends[interval])])
        interval_ends = open_ends[np.searchsorted(open_starts, starts, side="right") - 1]
        ends = np.minimum(np.append(starts[1:], math.inf), interval_ends)
        price_index = np.maximum(np.searchsorted(price_times, starts, side="right") - 1, 0)
        segment_lists.append((starts, ends, prices[price_index]))
        if sum(len(segments[0]) for segments in segment_lists) > MAX_SEGMENTS:
            raise InputError(f"shifts, prices and breakdowns split time into more than {MAX_SEGMENTS:,} segments")
        return len(segment_lists) - 1

    by_calendar: dict[Calendar, tuple[int, Floats]] = {}
    for calendar in dict.fromkeys(machine.calendar for machine in plant.machines):
        closed_intervals = calendar.list_closed_intervals(plant.clock, since, until)
        by_calendar[calendar] = add_calendar(closed_intervals), closed_intervals
    planned = [by_calendar[machine.calendar] for machine in plant.machines]
    actual = [
        add_calendar(np.concatenate([closed_intervals, failures])) if len(failures) else list_index
        for (list_index, closed_intervals), failures in zip(planned, breakdowns, strict=False)
    ]
    return create_calendar_index(segment_lists, [*(list_index for list_index, _ in planned), *actual])
