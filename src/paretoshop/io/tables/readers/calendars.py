"""Reads the calendars of machines and secondary resources."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from paretoshop.io.parsers.durations import require_time_of_day
from paretoshop.io.parsers.weekdays import parse_days
from paretoshop.io.tables.cell_text import is_blank
from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.normalization.periods import find_dated_rows
from paretoshop.io.tables.normalization.row_filters import read_active_flags, read_flags
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.readers.resources import ResourceNames
from paretoshop.io.tables.schema import DOWNTIME, MACHINES, SECONDARY_RESOURCES, SHIFTS, WEEKDAY_COLUMNS
from paretoshop.io.tables.table import Table
from paretoshop.model.calendar import Calendar, Shift, complement_intervals, merge_intervals
from paretoshop.model.resources import Capacity, Resource
from paretoshop.model.time_axis import DAY, TimeAxis
from paretoshop.runtime.arrays import Floats

_YEAR = 365.25 * DAY
_MAX_TIME_SECONDS = 100 * _YEAR
_MAX_VALIDITY_SECONDS = 10 * _YEAR  # a shift that is valid for longer, as until 9999-12-31, has no end
_MAX_HISTORY_SECONDS = 2 * _YEAR  # before time 0, for which a range of dates is expanded

type _Intervals = tuple[tuple[float, float], ...]


@dataclass
class _CalendarEntries:
    weekly: set[tuple[Shift, float]] = field(default_factory=set)  # shifts without valid_to, with their valid_from
    dated: list[Floats] = field(default_factory=list)
    downtime: list[tuple[float, float]] = field(default_factory=list)


def read_weekdays(table: Table, rows: list[int]) -> list[tuple[int, ...]]:
    """Return the days of these rows, from a `days` cell or from a flag column for each weekday."""
    flags = [read_flags(table, name, default=False) for name in WEEKDAY_COLUMNS if table.has_column(name)]
    flag_days = [day for day, name in enumerate(WEEKDAY_COLUMNS) if table.has_column(name)]
    texts = table.read_texts("days")
    days = []
    for row in rows:
        try:
            flagged_days = tuple(day for day, column in zip(flag_days, flags, strict=True) if column[row])
            days.append(flagged_days if flags and not texts[row] else parse_days(texts[row]))
        except ValueError as error:
            table.add_error(row, "days", str(error))
            days.append(())
    return days


def read_times_of_day(table: Table, name: str, rows: list[int], required: bool = True) -> list[float]:
    """Return seconds after midnight; NaN for a blank or invalid cell."""
    cells = table.get_cells(name)
    seconds = []
    for row in rows:
        try:
            seconds.append(math.nan if is_blank(cells[row]) and not required else require_time_of_day(cells[row]))
        except ValueError as error:
            table.add_error(row, name, str(error))
            seconds.append(math.nan)
    return seconds


def make_shift(days: tuple[int, ...], start: float, end: float) -> Shift:
    """An end that is not after the start lies in the next day."""
    if math.isnan(start + end):
        return Shift((), 0.0, DAY)
    return Shift(days, start, end + DAY if end <= start else end)


def _add_shifts(
    table: Table,
    row_entries: Sequence[Sequence[_CalendarEntries]],
    time_axis: TimeAxis,
    has_hours: np.ndarray | bool = True,
) -> None:
    """Add the shift of each row in the mask `has_hours` to that row's `row_entries`."""
    is_dated = np.array(find_dated_rows(table), bool)
    weekly_rows = np.flatnonzero(~is_dated & has_hours).tolist()
    require_time_unit(table, weekly_rows, time_axis)
    days = read_weekdays(table, weekly_rows)
    columns = [read_times_of_day(table, name, weekly_rows) for name in ("start", "end")]
    shifts = map(make_shift, days, *columns, strict=True)
    valid_from = table.read_numbers("valid_from", -math.inf, minimum=-math.inf)
    valid_to = table.read_numbers("valid_to", math.inf, minimum=-math.inf)
    table.add_errors_where(valid_to < valid_from, "valid_to", "is before valid_from")
    for row, shift in zip(weekly_rows, shifts, strict=True):
        has_end = valid_to[row] * time_axis.seconds_per_unit < _MAX_VALIDITY_SECONDS
        occurrences = _expand_shift(shift, time_axis, valid_from[row], valid_to[row]) if has_end else None
        for entries in row_entries[row]:
            if occurrences is None:
                entries.weekly.add((shift, float(np.nan_to_num(valid_from[row], neginf=-math.inf))))
            else:
                entries.dated.append(occurrences)
    start, end = (table.read_numbers(name, math.nan, minimum=-math.inf) for name in ("start", "end"))
    table.add_errors_where(is_dated & ~table.get_filled_mask("end"), "end", "is missing")
    table.add_errors_where(is_dated & (end < start), "end", "is before the start")
    for row in np.flatnonzero(is_dated).tolist():
        for entries in row_entries[row]:
            entries.dated.append(np.array([[start[row], end[row]]]))


def require_time_unit(table: Table, repeating_rows: list[int], time_axis: TimeAxis) -> None:
    if repeating_rows and not time_axis.unit:
        table.diagnostics.errors.append(f"{table.sheet.label}: times of day need the setting time_unit")


def _expand_shift(shift: Shift, time_axis: TimeAxis, valid_from: float, valid_to: float) -> Floats:
    """Return the occurrences of `shift` that start in [`valid_from`, `valid_to`)."""
    valid_from = max(valid_from, -_MAX_HISTORY_SECONDS / time_axis.seconds_per_unit)
    if not valid_from < valid_to:
        return np.zeros((0, 2))
    intervals = shift.list_intervals(time_axis, valid_from, valid_to)
    return intervals[(intervals[:, 0] >= valid_from) & (intervals[:, 0] < valid_to)]


def _read_downtime(table: Table, time_axis: TimeAxis) -> list[tuple[float, float]]:
    start = table.read_numbers("start", None, minimum=-math.inf)
    end = table.read_numbers("end", math.nan, minimum=-math.inf)
    has_end = table.get_filled_mask("end") | table.get_filled_mask("duration")
    end = np.where(table.get_filled_mask("end"), end, start + table.read_numbers("duration", math.nan))
    if time_axis.is_dated:  # a date alone is a whole day
        wall_time = time_axis.convert_to_wall(np.nan_to_num(start))[0]
        is_holiday = ~has_end & (wall_time % DAY == 0) & (not table.has_column("end"))
        end = np.where(is_holiday, time_axis.convert_utc_to_times(time_axis.convert_wall_to_utc(wall_time + DAY)), end)
        has_end |= is_holiday
    if table.has_column("end") or not time_axis.is_dated:
        table.add_errors_where(~has_end, "end", "is missing")
    else:
        table.add_errors_where(~has_end, "start", "has a time of day, so the table needs an end column")
    table.add_errors_where(end < start, "end", "is before the start")
    return list(zip(start.tolist(), end.tolist(), strict=True))


def get_max_time(time_axis: TimeAxis) -> float:
    """Return the time at which a permanent closure ends. It begins at the negative of that time."""
    return _MAX_TIME_SECONDS / time_axis.seconds_per_unit if time_axis.unit else math.inf


def read_calendars(
    tables: Tables, machine_names: MachineNames, resource_names: ResourceNames, time_axis: TimeAxis
) -> tuple[list[Calendar], tuple[Resource, ...]]:
    """Return each machine's calendar, and the resources. An always-open calendar equals the default calendar."""
    machine_entries = [_CalendarEntries() for _ in machine_names.all_indices]
    resource_downtime: list[list[tuple[float, float]]] = [[] for _ in resource_names.names]
    for table in tables[SHIFTS]:
        row_machines = machine_names.resolve_column(table, "machine")
        _add_shifts(table, [[machine_entries[index] for index in indices] for indices in row_machines], time_axis)
    for table in tables[DOWNTIME]:
        targets = _resolve_downtime_targets(table, machine_names, resource_names)
        for (machine_indices, resource_indices), period in zip(targets, _read_downtime(table, time_axis), strict=True):
            for machine_index in machine_indices:
                machine_entries[machine_index].downtime.append(period)
            for resource_index in resource_indices:
                resource_downtime[resource_index].append(period)
    max_time = get_max_time(time_axis)
    for table in (table for table in tables[MACHINES] if table.has_column("active")):
        for machine_indices, is_active in zip(
            machine_names.resolve_column(table, "machine"), read_active_flags(table), strict=True
        ):
            if not is_active:
                for machine_index in machine_indices:
                    machine_entries[machine_index].downtime.append((-max_time, max_time))
    resources = _read_resources(tables[SECONDARY_RESOURCES], resource_names, resource_downtime, time_axis, max_time)
    return [_make_calendar(entries, time_axis, max_time) for entries in machine_entries], resources


def _resolve_downtime_targets(
    table: Table, machine_names: MachineNames, resource_names: ResourceNames
) -> list[tuple[Sequence[int], Sequence[int]]]:
    """Return each row's machine and resource indices. Either column may name either kind, but prefers its own."""
    targets: list[tuple[Sequence[int], Sequence[int]]] = []
    for row, (machine, resource) in enumerate(zip(*map(table.read_texts, ("machine", "resource")), strict=True)):
        resource_indices = resource_names.resolve_text(resource)
        # Where `resource` names a machine, `machine` is its work centre.
        column, text = ("resource", resource) if resource and not resource_indices else ("machine", machine)
        machine_indices = machine_names.resolve_text(text) if machine or resource else machine_names.all_indices
        if text and not machine_indices:
            if other_indices := resource_names.resolve_text(text):
                resource_indices += other_indices
            elif machine_names.all_indices:
                suffix = ", nor a secondary resource" if resource_names.names else ""
                table.add_error(row, column, machine_names.describe_unknown_names(text)[0] + suffix)
        targets.append((machine_indices, resource_indices))
    return targets


def _read_resources(
    tables: list[Table],
    resource_names: ResourceNames,
    downtime: list[list[tuple[float, float]]],
    time_axis: TimeAxis,
    max_time: float,
) -> tuple[Resource, ...]:
    """A resource without a row in `tables` has a capacity of 1 at all times."""
    capacities: list[list[Capacity]] = [[] for _ in resource_names.names]
    has_working_hours = [True] * len(capacities)
    for table in tables:
        indices = list(map(resource_names.add_resource, table.read_texts("resource")))
        has_hours = table.get_filled_mask("start") | table.get_filled_mask("end")
        row_entries = [_CalendarEntries(downtime=list(downtime[index])) for index in indices]
        _add_shifts(table, [[entries] for entries in row_entries], time_axis, has_hours)
        amounts = table.read_numbers("capacity", 1.0).tolist()
        for row, is_active in enumerate(read_active_flags(table)):
            if not is_active:
                row_entries[row].downtime.append((-max_time, max_time))
            has_working_hours[indices[row]] &= bool(has_hours[row])
            capacities[indices[row]].append(
                Capacity(amounts[row], _make_calendar(row_entries[row], time_axis, max_time))
            )
    resources = []
    for index, (name, rows) in enumerate(zip(resource_names.names, capacities, strict=True)):
        default = Capacity(0.0 if rows else 1.0, Calendar(None, _merge_to_tuples(np.array(downtime[index]))))
        # A row without capacity must not extend the working hours.
        positive_rows = tuple(capacity for capacity in rows if capacity.amount > 0)
        has_hours_only = bool(positive_rows) and has_working_hours[index]
        resources.append(
            Resource(name, positive_rows or (default,), has_hours_only, "|".join(resource_names.groups[index]))
        )
    return tuple(resources)


def _merge_to_tuples(intervals: Floats) -> _Intervals:
    return tuple((start, end) for start, end in merge_intervals(intervals).tolist())


def _make_calendar(entries: _CalendarEntries, time_axis: TimeAxis, max_time: float) -> Calendar:
    """The model has one weekly pattern, so every deviation from it becomes an extra shift or downtime."""
    pattern = tuple(sorted({shift for shift, _ in entries.weekly}))
    downtime = np.array(entries.downtime).reshape(-1, 2)
    extra_shifts = np.concatenate([np.zeros((0, 2)), *entries.dated])
    if entries.dated and not pattern:
        return Calendar(
            None, _merge_to_tuples(np.concatenate([downtime, complement_intervals(extra_shifts, -max_time, max_time)]))
        )
    # Until the last weekly shift takes effect, the pattern does not hold yet.
    last_change = max((valid_from for _, valid_from in entries.weekly), default=0.0)
    last_change = min(last_change, _MAX_VALIDITY_SECONDS / time_axis.seconds_per_unit)
    if last_change > 0:
        open_intervals = [
            extra_shifts,
            *(_expand_shift(shift, time_axis, valid_from, last_change) for shift, valid_from in entries.weekly),
        ]
        downtime = np.concatenate(
            [downtime, complement_intervals(np.concatenate(open_intervals), -max_time, last_change)]
        )
    if not pattern or Calendar(pattern).open_share == 1:
        return Calendar(None, _merge_to_tuples(downtime))
    return Calendar(pattern, _merge_to_tuples(downtime), _merge_to_tuples(extra_shifts))
