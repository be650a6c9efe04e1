"""Restores the exact times of a schedule whose dates were stored to the millisecond or the second.

An error of half a millisecond can make a job late, overlap a pin, or carry work past the end of a shift.
Activities that follow each other without a gap form a block, whose exact durations leave one unknown: its start.
In a coupled shop, a block can take that from another one that it waits for, or that waits for it.
"""

import itertools
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paretoshop.model.categorical import Categorical
from paretoshop.model.resolved_schedule import ResolvedSchedule
from paretoshop.model.schedule_table import ScheduleTable
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import NO_INDEX, SPREADSHEET_RELATIVE_ERROR
from paretoshop.model.work_calendar import WorkCalendar, measure_open_times
from paretoshop.runtime.arrays import Floats, Ints

_MINUTE = 60.0
_SECOND = 1.0
_MILLISECOND = 1e-3
_FLOAT_ERROR_SECONDS = 1e-5
_MIN_CORRECTION = 1e-11  # in the shop's time unit


class _Activities(NamedTuple):
    """Parallel columns over activities, sorted by machine and start."""

    source_row: Ints
    machine_index: Ints
    times: Floats  # rows of start and end, as stored; NaN for a blank end
    duration: Floats  # the exact open time from the start to the end
    calendar: Categorical[WorkCalendar]

    def select_rows(self, selection: np.ndarray) -> _Activities:
        source_row, machine_index, times, duration = (column[selection] for column in self[:4])
        return _Activities(source_row, machine_index, times, duration, self.calendar.select_rows(selection))


def restore_exact_times(shop: Shop, table: ScheduleTable) -> ScheduleTable:
    """Return the numeric `table` in the same order, with no time changed by more than its stored precision."""
    if not shop.clock.is_dated:
        return table
    times = table.times[np.isfinite(table.times)]
    if _is_multiple(shop, times, _MINUTE).all():
        return table
    precision = _SECOND if _is_multiple(shop, times, _SECOND).all() else _MILLISECOND
    tolerance = (precision - _FLOAT_ERROR_SECONDS) / shop.clock.seconds_per_unit
    schedule = ResolvedSchedule(shop, table)
    activities, blocks, relative_errors = _split_blocks(_list_activities(schedule), tolerance)
    links = _link_times(schedule, tolerance) if schedule.shop_index.is_coupled else None
    rows, fields = np.nonzero(~np.isnan(activities.times))
    times = activities.times[rows, fields]
    errors = _estimate_errors(shop, blocks[rows], times, relative_errors[rows, fields], links, precision)
    is_correctable = _find_correctable(activities.calendar.select_rows(rows), times, errors, tolerance)
    exact_times = table.times.copy()
    exact_times[activities.source_row[rows], fields] = np.where(is_correctable, times - errors, times)
    return replace(table, times=exact_times)


def _is_multiple(shop: Shop, times: np.ndarray, seconds: float) -> np.ndarray:
    timestamps = (shop.clock.start or 0.0) % seconds + times * shop.clock.seconds_per_unit
    return abs(timestamps - np.round(timestamps / seconds) * seconds) < _FLOAT_ERROR_SECONDS


def _measure_open_time(calendars: Categorical[WorkCalendar], start: Floats, end: Floats) -> Floats:
    """Return the open time from each `start` to its `end`; negative if `end` comes first, and NaN if it is NaN."""
    return np.sign(end - start) * measure_open_times(np.fmin(start, end), np.fmax(start, end), calendars)


def _list_activities(schedule: ResolvedSchedule) -> _Activities:
    """Return the activities of `schedule` for which the shop has a duration on their machine."""
    calendars = schedule.planned_calendars
    durations = schedule.duration.copy()
    for row in np.flatnonzero(schedule.has_progress).tolist():  # progress is reported as of now
        durations[row] += calendars[row].compute_open_time(schedule.start[row], schedule.now or 0.0)
    activities = _Activities(schedule.source_rows, schedule.machine, schedule.table.times, durations, calendars)
    return activities.select_rows(~np.isnan(durations))


def _split_blocks(activities: _Activities, tolerance: float) -> tuple[_Activities, Ints, Floats]:
    """Return the activities that are in a block, the ascending id of their block, and the errors of their `times`.

    An error is the stored minus the exact time, in open time, if the start of the block has none. Activities whose
    stored duration differs from the shop's by more than `tolerance` are in no block. A block whose errors differ by
    more than that is dropped.
    """
    excess = _measure_open_time(activities.calendar, *activities.times.T) - activities.duration
    has_exact_duration = ~(abs(excess) > tolerance)
    activities = activities.select_rows(has_exact_duration)
    _, machine_indices, times, durations, calendars = activities
    rows = np.flatnonzero((np.diff(machine_indices) == 0) & (np.diff(calendars.codes) == 0))
    gaps = np.full(len(times), np.inf)  # from the exact end of the previous activity
    gaps[rows + 1] = (
        _measure_open_time(calendars.select_rows(rows), times[rows, 0], times[rows + 1, 0]) - durations[rows]
    )
    is_first = ~(abs(gaps) <= tolerance)
    first_rows = np.flatnonzero(is_first)
    blocks = is_first.cumsum() - 1
    start_errors = np.where(is_first, 0.0, gaps).cumsum()
    start_errors -= start_errors[first_rows][blocks]
    errors = np.column_stack([start_errors, start_errors + excess[has_exact_duration]])
    spreads = np.fmax.reduceat(np.fmax(*errors.T), first_rows) - np.fmin.reduceat(np.fmin(*errors.T), first_rows)
    is_consistent = (spreads <= tolerance)[blocks]
    return activities.select_rows(is_consistent), blocks[is_consistent], errors[is_consistent]


# From a stored time to others that it determines, each with its error minus that of the first.
type _Links = dict[float, list[tuple[float, float]]]


def _link_times(schedule: ResolvedSchedule, tolerance: float) -> _Links:
    """Link the start of each operation to the end of the step or job that it follows without slack."""
    shop = schedule.shop
    first_operations = shop.routes.first_operation
    job_rows = np.flatnonzero(schedule.is_job & (schedule.mode != NO_INDEX))
    operation_rows = np.full(first_operations[-1], NO_INDEX)
    operation_rows[schedule.operation[job_rows]] = job_rows
    later_steps = np.delete(np.arange(len(operation_rows)), first_operations[:-1])
    pairs = np.column_stack([later_steps - 1, later_steps])
    if (precedence := shop.jobs.precedence) is not None:
        earlier, later = precedence.T
        pairs = np.concatenate([pairs, np.column_stack([first_operations[earlier + 1] - 1, first_operations[later]])])
    before, after = operation_rows[pairs[(operation_rows[pairs] != NO_INDEX).all(axis=1)]].T
    source, target = schedule.machine[before], schedule.machine[after]
    transport = shop.plant.transport
    transport_times = np.where(
        schedule.job[before] == schedule.job[after],
        transport[source, target],
        transport[source, -1] + transport[-1, target],  # through the exit and the entry
    )
    slacks = schedule.start[after] - (schedule.end[before] + schedule.wait[before]) - transport_times
    columns = (schedule.end[before], schedule.start[after], slacks)
    links: _Links = defaultdict(list)
    for end, start, slack in zip(*(column[abs(slacks) <= tolerance].tolist() for column in columns), strict=True):
        links[end].append((start, slack))
        links[start].append((end, -slack))
    return links


def _estimate_errors(
    shop: Shop, blocks: Ints, times: Floats, relative_errors: Floats, links: _Links | None, precision: float
) -> Floats:
    """Return the error of each of the stored `times`. `blocks` and `relative_errors` are those of `_split_blocks`."""
    _, first_indices, blocks = np.unique(blocks, return_index=True, return_inverse=True)
    # Releases, shifts, due dates and prices change at round times, so the roundest time was stored exactly.
    roundness = _is_multiple(shop, times, _MINUTE).astype(int) + _is_multiple(shop, times, _SECOND)
    anchors = np.lexsort([-roundness, blocks])[first_indices]
    if links is None:
        return relative_errors - relative_errors[anchors][blocks]
    is_inexact = roundness[anchors] <= (precision == _SECOND)
    ordered_anchors = anchors[np.lexsort([times[first_indices], is_inexact])].tolist()
    ranges = list(itertools.starmap(range, itertools.pairwise([*first_indices.tolist(), len(times)])))
    time_list, block_list, relative_list = times.tolist(), blocks.tolist(), relative_errors.tolist()
    indices_by_time = defaultdict[float, list[int]](list)  # of blocks that have no exact time
    for index in np.flatnonzero(is_inexact[blocks]).tolist():
        indices_by_time[time_list[index]].append(index)
    errors = [0.0] * len(times)
    visited_blocks = set()
    stack = [(anchor, 0.0) for anchor in reversed(ordered_anchors)]
    while stack:
        anchor, anchor_error = stack.pop()
        if (block := block_list[anchor]) in visited_blocks:
            continue
        visited_blocks.add(block)
        for index in ranges[block]:
            errors[index] = error = relative_list[index] - relative_list[anchor] + anchor_error
            # Equal stored times are linked too.
            for time, difference in [(time_list[index], 0.0), *links.get(time_list[index], ())]:
                if time in indices_by_time:
                    stack += [(linked, error + difference) for linked in indices_by_time.pop(time)]
    return np.array(errors)


def _find_correctable(
    calendars: Categorical[WorkCalendar], times: Floats, errors: Floats, tolerance: float
) -> np.ndarray:
    """A stored time stays if it is already exact, or if it or the exact time lies in closed time."""
    min_corrections = _MIN_CORRECTION + SPREADSHEET_RELATIVE_ERROR * abs(times)
    is_open = abs(_measure_open_time(calendars, times, times - errors)) > abs(errors) / 2
    return (min_corrections < abs(errors)) & (abs(errors) <= tolerance) & is_open
