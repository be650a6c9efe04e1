"""Divides the time that each operation of a plan loses among its causes.

Time is lost from an operation's arrival at its machine to its end, while it makes no progress. Only time within the
machine's shifts counts, because no plan could use the rest.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paretoshop.model.calendar import Calendar, complement_intervals
from paretoshop.model.shop import Shop
from paretoshop.model.step_function import StepFunction
from paretoshop.model.time_axis import TimeAxis
from paretoshop.planning.job_timeline import NO_INDEX, JobTimeline, get_operation_mask
from paretoshop.runtime.arrays import Floats, Records, create_records, define_record_type, expand_ranges

LOSS_KINDS = ("predecessor", "queue", "idle", "downtime", "pause")

# By activity row; 0 for setups and maintenance.
TIME_LOSS = define_record_type(
    predecessor="f8",  # before its arrival, while a job in `after` is not complete
    queue="f8",  # while the machine has other activities, including the operation's setup
    idle="f8",  # while the machine is open and has no activity
    downtime="f8",
    pause="f8",  # after its start, outside the working hours of its resources
    waiting_start="f8",
    # The end of the machine's last idle or downtime interval before the row's start or end; -inf if there is none.
    last_idle_end="f8",
    last_downtime_end="f8",
)


class _CalendarIntervals(NamedTuple):
    closed: Floats
    downtime: Floats  # within shifts
    open: Floats


def _measure_overlaps(intervals: Floats, *times: Floats) -> Floats:
    """Return, for each consecutive pair of `times`, how much of the time between them is in the sorted `intervals`."""
    indicator = StepFunction(intervals.ravel(), np.tile([1.0, 0.0], len(intervals)))
    integrals = indicator.compute_integrals(np.concatenate(times)).reshape(len(times), -1)
    return np.maximum(0.0, integrals[1:] - integrals[:-1])


def _find_last_ends(intervals: Floats, times: Floats) -> Floats:
    """Return the end of the last of `intervals` that starts before each of `times`."""
    return np.append(-np.inf, intervals[:, 1])[np.searchsorted(intervals[:, 0], times)]


def _list_calendar_intervals(calendar: Calendar, clock: TimeAxis, extent: float) -> _CalendarIntervals:
    closed = calendar.list_closed_intervals(clock, 0.0, extent)
    off_shift = replace(calendar, downtime=()).list_closed_intervals(clock, 0.0, extent)
    open_intervals = complement_intervals(closed, 0.0, extent)
    downtime = complement_intervals(np.concatenate([off_shift, open_intervals]), 0.0, extent)
    return _CalendarIntervals(closed, downtime, open_intervals)


def compute_time_losses(shop: Shop, rows: Records, timeline: JobTimeline, now: float, tolerance: float) -> Records:
    """Return a TIME_LOSS for each of `rows`. Time before `now`, and idle gaps up to `tolerance`, do not count."""
    losses = create_records(TIME_LOSS, len(rows))
    is_operation = get_operation_mask(rows)
    start = np.maximum(rows["start"], now)
    waiting_start = np.where(is_operation, timeline.ready_time[rows["operation"]].clip(now, start), start)
    losses["waiting_start"] = waiting_start
    has_predecessor = (
        is_operation
        & (rows["operation"] == shop.routes.first_operation[rows["job"]])
        & (timeline.critical_predecessor[rows["job"]] != NO_INDEX)
    )
    entry_time = shop.jobs.release[rows["job"]] + shop.plant.transport[-1, rows["machine"]]
    unblocked_time = np.where(has_predecessor, np.maximum(entry_time, now), waiting_start)
    has_working_hours = np.array([*(resource.has_working_hours for resource in shop.plant.resources), False])
    can_pause = is_operation & (rows["start"] >= now) & has_working_hours[rows["resources"]].any(axis=1)
    extent = float(rows["end"].max())
    row_offsets = np.searchsorted(rows["machine"], np.arange(len(shop.machines) + 1))
    machines_by_calendar: dict[Calendar, list[int]] = {}
    for machine_index in np.flatnonzero(np.diff(row_offsets)).tolist():
        machines_by_calendar.setdefault(shop.machines[machine_index].calendar, []).append(machine_index)
    intervals = np.column_stack([rows["start"], rows["end"]])
    for calendar, machine_indices in machines_by_calendar.items():
        closed, downtime, open_intervals = _list_calendar_intervals(calendar, shop.clock, extent)
        for machine_index in machine_indices:
            span = slice(row_offsets[machine_index], row_offsets[machine_index + 1])
            idle = complement_intervals(np.concatenate([closed, intervals[span]]), 0.0, extent)
            idle = idle[idle[:, 1] - idle[:, 0] > tolerance]
            (losses["idle"][span],) = _measure_overlaps(idle, waiting_start[span], start[span])
            losses["last_idle_end"][span] = _find_last_ends(idle, start[span])

        indices = expand_ranges(row_offsets[machine_indices], row_offsets[1:][machine_indices])[0]
        end = rows["end"][indices]
        blocked_time, waiting_time, open_time = _measure_overlaps(
            open_intervals, unblocked_time[indices], waiting_start[indices], start[indices], end
        )
        losses["predecessor"][indices] = blocked_time
        losses["queue"][indices] = waiting_time - losses["idle"][indices]
        excess_time = open_time - shop.routes.remaining[rows["mode"][indices]]
        losses["pause"][indices] = np.where(can_pause[indices], np.maximum(excess_time, 0.0), 0.0)
        (losses["downtime"][indices],) = _measure_overlaps(downtime, waiting_start[indices], end)
        losses["last_downtime_end"][indices] = _find_last_ends(downtime, end)
    return losses
