"""Maintenance windows.

`window_start` is the start of a machine's next or current window, and `ready_time` the end of its latest activity. On
the running basis, a future `window_start` assumes uninterrupted processing from `ready_time`, so each pause delays it.
"""

from paretoshop.runtime.jit_helpers import Record, inline
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.timing.calendar_index import CalendarIndex, CalendarPosition, add_working_time, compute_open_time

MAINTENANCE_BASES = ("elapsed", "fixed", "running")
ELAPSED, FIXED, RUNNING = range(len(MAINTENANCE_BASES))


@inline
def compute_next_window(basis: int, window_start: float, maintenance_end: float, interval: float) -> float:
    return (window_start if basis == FIXED else maintenance_end) + interval


@inline
def needs_more_processing(basis: int, window_start: float, ready_time: float) -> bool:
    """Return whether the window opens only after more processing."""
    return (basis == RUNNING) & (window_start > ready_time + ROUNDING_TOLERANCE)


@inline
def compute_window_after_pause(basis: int, window_start: float, ready_time: float, pause_end: float) -> float:
    """Return `window_start` after idle time or a setup from `ready_time` to `pause_end`."""
    is_delayed = needs_more_processing(basis, window_start, ready_time)
    return window_start + (pause_end - ready_time) if is_delayed else window_start


@inline
def compute_window_after_job(
    calendar: CalendarIndex | None,
    machine_index: int,
    basis: int,
    window_start: float,
    ready_time: float,
    start: CalendarPosition,
    end: CalendarPosition,
) -> float:
    """Return `window_start` after processing from `start` to `end`."""
    if not needs_more_processing(basis, window_start, ready_time):
        return window_start
    remaining = window_start - ready_time
    processed = end.cumulative_open_time - start.cumulative_open_time
    if remaining > processed:
        return end.time + (remaining - processed)
    return add_working_time(calendar, machine_index, start, remaining).time


@inline
def compute_deviation(
    calendar: CalendarIndex | None,
    machine_index: int,
    basis: int,
    window_start: float,
    window_length: float,
    ready_time: float,
    start: float,
    end: float,
) -> float:
    """Return the earliness plus tardiness, in open time, of maintenance from `start` to `end`.

    If the window needs more processing, the deviation is that processing time.
    """
    if needs_more_processing(basis, window_start, ready_time):
        return window_start - ready_time
    earliness = compute_open_time(calendar, machine_index, start, window_start)
    tardiness = compute_open_time(calendar, machine_index, window_start + window_length, end)
    return earliness + tardiness


@inline
def is_overdue(basis: int, window_start: float, window_length: float, ready_time: float, time: float) -> bool:
    """Return whether the window has closed by `time`, after which the firm rule lets no job start."""
    is_past_end = time > window_start + window_length + ROUNDING_TOLERANCE
    return is_past_end & (not needs_more_processing(basis, window_start, ready_time))


@inline
def is_maintenance_due(last_job_end: float, window_start: float) -> bool:
    """Return whether the window opened before `last_job_end`, so that the plan must include its maintenance."""
    return window_start < last_job_end - ROUNDING_TOLERANCE


@inline
def must_precede_work(
    calendar: CalendarIndex | None,
    machine_index: int,
    maintenance: Record,
    window_start: float,
    ready_time: float,
    end: CalendarPosition,
) -> bool:
    """Return whether strict maintenance would be late after work that lasts until `end`, and can precede that work."""
    if needs_more_processing(maintenance.basis, window_start, ready_time):
        return False
    if not is_maintenance_due(end.time, window_start):
        return False
    maintenance_end = add_working_time(calendar, machine_index, end, maintenance.duration).time
    tardiness = compute_open_time(calendar, machine_index, window_start + maintenance.window, maintenance_end)
    return tardiness > ROUNDING_TOLERANCE
