"""Look-ahead on one machine that keeps strict maintenance inside its window. Nothing here changes any state.

It reads the planned calendar only, so it cannot anticipate a breakdown.
"""

import math
from typing import NamedTuple

from paretoshop.runtime.jit import inline, signed, subroutine
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.simulation.instance import Instance
from paretoshop.timing import maintenance_windows
from paretoshop.timing.calendar_index import (
    add_working_time,
    compute_end_time,
    compute_open_time,
    find_next_open_time,
    subtract_working_time,
)

MAX_CONSECUTIVE_MAINTENANCE = 4  # that one operation waits for, until an interval is long enough for it
_MAX_DELAY_ATTEMPTS = 4


class OperationTiming(NamedTuple):
    """How to fit one setup and operation around the maintenance windows."""

    maintenance_before_setup: int  # a count
    maintenance_after_setup: bool
    earliest_start: float  # of the operation
    lateness: float  # that the operation still adds to maintenance, in open time


@subroutine
def compute_lateness(instance: Instance, machine: int, window_start: float, start: float) -> float:
    """Open time by which maintenance that begins at `start` overruns its window."""
    spec = instance.machines[machine]
    end = compute_end_time(instance.calendar, machine, start, spec.duration)
    return compute_open_time(instance.calendar, machine, window_start + spec.window, end)


@subroutine
def find_maintenance_start(
    instance: Instance, machine: int, window_start: float, free_time: float
) -> tuple[float, float]:
    """Return the start of maintenance on a machine that is idle from `free_time`, and the lateness of the next one.

    On the elapsed basis, a later start within this window can move the next window out of closed hours.
    """
    spec = instance.machines[machine]
    calendar = instance.calendar
    earliest = max(free_time, window_start)
    if not (instance.protects_windows and spec.strict and spec.basis == maintenance_windows.ELAPSED):
        return earliest, 0.0
    start = earliest
    undelayed_lateness = 0.0
    for _ in range(_MAX_DELAY_ATTEMPTS):
        next_window = compute_end_time(calendar, machine, start, spec.duration) + spec.interval
        lateness = compute_lateness(instance, machine, next_window, next_window)
        if lateness <= TIME_TOLERANCE:
            return start, 0.0
        if start == earliest:
            undelayed_lateness = lateness
        overrun = compute_end_time(calendar, machine, next_window, spec.duration) - (next_window + spec.window)
        start = find_next_open_time(calendar, machine, start).time + overrun
        if compute_lateness(instance, machine, window_start, start) > TIME_TOLERANCE:
            break
    return earliest, undelayed_lateness


@subroutine
def _compute_added_lateness(instance: Instance, machine: int, window_start: float, start: float, work: float) -> float:
    """The lateness that `work` from `start` adds to the next two windows, compared with staying idle."""
    end = compute_end_time(instance.calendar, machine, start, work)
    if not maintenance_windows.is_maintenance_due(end, window_start):
        return 0.0
    lateness = compute_lateness(instance, machine, window_start, end)
    if not instance.protects_windows:
        return lateness
    idle_lateness = compute_lateness(instance, machine, window_start, max(start, window_start))
    next_lateness = find_maintenance_start(instance, machine, window_start, end)[1]
    if next_lateness > 0:
        next_lateness -= find_maintenance_start(instance, machine, window_start, start)[1]
    return max(0.0, lateness - idle_lateness) + max(0.0, next_lateness)


@subroutine
def _project_maintenance(
    instance: Instance, machine: int, window_start: float, free_time: float
) -> tuple[float, float]:
    """Return the start of the following window, and the end of this maintenance."""
    spec = instance.machines[machine]
    start = find_maintenance_start(instance, machine, window_start, free_time)[0]
    end = compute_end_time(instance.calendar, machine, start, spec.duration)
    return maintenance_windows.compute_next_window(spec.basis, window_start, end, spec.interval), end


@inline
def _fit_between_windows(
    instance: Instance, machine: int, window_start: float, free_time: float, setup: float, duration: float
) -> OperationTiming:
    """For the elapsed and fixed bases, where waiting brings the next window."""
    best = OperationTiming(signed(0), False, 0.0, math.inf)
    for count in range(MAX_CONSECUTIVE_MAINTENANCE + 1):
        lateness = _compute_added_lateness(instance, machine, window_start, free_time, setup + duration)
        if lateness <= TIME_TOLERANCE:
            return OperationTiming(signed(count), False, 0.0, 0.0)
        # If the window is missed anyway, a smaller miss is worth waiting for one maintenance but not for more.
        if not instance.protects_windows or (count <= 1 and lateness < best.lateness - TIME_TOLERANCE):
            best = OperationTiming(signed(count), False, 0.0, lateness)
        if (
            instance.protects_windows
            and setup > 0
            and _compute_added_lateness(instance, machine, window_start, free_time, setup) <= TIME_TOLERANCE
        ):
            setup_end = compute_end_time(instance.calendar, machine, free_time, setup)
            next_window, end = _project_maintenance(instance, machine, window_start, setup_end)
            if _compute_added_lateness(instance, machine, next_window, end, duration) <= TIME_TOLERANCE:
                return OperationTiming(signed(count), True, 0.0, 0.0)
        window_start, free_time = _project_maintenance(instance, machine, window_start, free_time)
    return best


@inline
def _fit_running_window(
    instance: Instance, machine: int, remaining: float, free_time: float, duration: float
) -> OperationTiming:
    """For the running basis, where the window opens after `remaining` more processing.

    A later start of the operation can move that window out of closed hours.
    """
    spec = instance.machines[machine]
    calendar = instance.calendar
    if duration < remaining - TIME_TOLERANCE or not instance.protects_windows:
        return OperationTiming(signed(0), False, 0.0, 0.0)
    start = find_next_open_time(calendar, machine, free_time)
    undelayed_lateness = 0.0
    for attempt in range(_MAX_DELAY_ATTEMPTS):
        window_start = add_working_time(calendar, machine, start, remaining).time
        lateness = compute_lateness(
            instance, machine, window_start, add_working_time(calendar, machine, start, duration).time
        )
        if lateness <= TIME_TOLERANCE:
            return OperationTiming(signed(0), False, start.time if attempt else 0.0, 0.0)
        if attempt == 0:
            undelayed_lateness = lateness
        if duration + spec.duration > remaining + spec.window + TIME_TOLERANCE:
            break
        reopening = find_next_open_time(calendar, machine, window_start + spec.window)
        start = subtract_working_time(calendar, machine, reopening, max(0.0, remaining - spec.duration))
    return OperationTiming(signed(0), False, 0.0, undelayed_lateness)


@subroutine
def fit_operation(
    instance: Instance, machine: int, window_start: float, busy_until: float, now: float, setup: float, duration: float
) -> OperationTiming:
    """Return the earliest timing after `now` and `busy_until` that makes no strict maintenance late."""
    free_time = max(now, busy_until)
    if instance.machines[machine].basis != maintenance_windows.RUNNING:
        return _fit_between_windows(instance, machine, window_start, free_time, setup, duration)
    setup_end = compute_end_time(instance.calendar, machine, free_time, setup)
    return _fit_running_window(instance, machine, max(0.0, window_start - busy_until), setup_end, duration)
