"""Turns the bookings of machine logs into the operations and releases of an order history."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.diagnostics import Diagnostics, format_name_list
from paretoshop.io.tables.name_index import NameIndex
from paretoshop.io.tables.readers.logs.bookings import Booking, find_open_rows, read_bookings
from paretoshop.io.tables.readers.logs.closures import MachineShifts, infer_shifts
from paretoshop.io.tables.readers.logs.overlaps import SIMULTANEOUS_SHARE, report_overbooked_machines
from paretoshop.io.tables.readers.logs.working_times import compute_working_times
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.readers.settings import Settings
from paretoshop.io.tables.schema import JOBS, LOG, MACHINES, OPERATIONS, SHIFTS
from paretoshop.io.tables.table import Table
from paretoshop.model.calendar import Calendar, merge_intervals
from paretoshop.model.shop import Machine
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats

_DURATION_DECIMALS = 9
_MIN_SPLIT_OVERLAP_SHARE = 0.5  # of the shorter part; with less, the lot moved to another machine
# Columns of a jobs table that the log supersedes, besides those of durations.
_SUPERSEDED_COLUMNS = ("machine", "status", "done", "remaining", "pinned", "pinned_machine", "pinned_start")


class LoggedHistory(NamedTuple):
    flow_times: Floats  # by job
    description: str  # a sentence for `Shop.input_summary`, after a space
    inferred_shifts: MachineShifts


@dataclass
class _Operation:
    bookings: list[Booking]  # the first is the earliest on the operation's machine
    end: float
    duration: float = 0.0
    number: float = 0.0


def convert_logs(
    tables: Tables, machines: Sequence[Machine], machine_names: MachineNames, clock: TimeAxis, settings: Settings
) -> LoggedHistory:
    """Replace the operations tables by the logged work, keep only the finished jobs, and give each a release."""
    diagnostics = tables[LOG][0].diagnostics
    job_names = [name for table in tables[JOBS] for name in table.read_texts("job")]
    bookings_by_job: list[list[Booking]] = [[] for _ in job_names]
    job_indices = NameIndex({name: index for index, name in reversed(list(enumerate(job_names)))})
    for booking in read_bookings(tables[LOG], job_indices, machine_names):
        bookings_by_job[booking.job_index].append(booking)
    diagnostics.raise_errors()
    bookings_by_job = _select_finished_jobs(tables, job_names, bookings_by_job, diagnostics)
    diagnostics.raise_errors()

    unjoined_routes = list(map(_merge_bookings, bookings_by_job))
    routes = list(map(_join_split_lots, unjoined_routes))
    if split_count := sum(map(len, unjoined_routes)) - sum(map(len, routes)):
        diagnostics.warnings.append(
            "a step that the log has on several machines at once takes its elapsed working time, and occupies only "
            f"the machine that worked longest; parts on other machines: {split_count:,}"
        )
    operations = list(itertools.chain.from_iterable(routes))
    _compute_durations(operations, machines, clock)
    for route in routes:
        _number_operations(route)
    diagnostics.warnings += [
        f"{table.sheet.label}: the log replaces its steps" for table in tables[OPERATIONS] if table
    ]
    tables[OPERATIONS] = [
        _build_operation_table(log, operations, machines, machine_names, settings.use_group_alternatives)
        for log in tables[LOG]
    ]
    releases, inferred_count = _complete_releases(tables[JOBS], [bookings[0].start for bookings in bookings_by_job])
    all_bookings = list(itertools.chain.from_iterable(bookings_by_job))
    report_overbooked_machines(all_bookings, machines, tables[MACHINES], diagnostics)
    lacks_shifts = clock.is_dated and not any(tables[SHIFTS])
    inferred_shifts = infer_shifts(all_bookings, machines, clock, diagnostics) if lacks_shifts else {}

    alternatives = "any machine of its group" if settings.use_group_alternatives else "the logged machine"
    description = f" From the log, each step takes its working time between start and end, on {alternatives}"
    if inferred_count:
        description += f"; {inferred_count:,} of {len(routes):,} jobs are released at their first start"
    completions = np.array([max(operation.end for operation in route) for route in routes])
    return LoggedHistory(completions - releases, f"{description}.", inferred_shifts)


def _select_finished_jobs(
    tables: Tables, job_names: list[str], bookings_by_job: list[list[Booking]], diagnostics: Diagnostics
) -> list[list[Booking]]:
    """Drop the other jobs from the jobs tables. Return the bookings of each remaining job, in order of start."""
    is_open = [flag for table in tables[JOBS] for flag in find_open_rows(table)]
    finished_jobs: dict[int, list[Booking]] = {}
    names_by_reason: dict[str, list[str]] = {}
    for job_index, bookings in enumerate(bookings_by_job):
        if not is_open[job_index] and (complete_bookings := _sort_complete_bookings(bookings)):
            finished_jobs[job_index] = complete_bookings
        else:
            reason = "unfinished, or a row lacks its start or end" if bookings else "not in the log"
            names_by_reason.setdefault(reason, []).append(job_names[job_index])
    label = tables[LOG][0].sheet.label
    for reason, names in names_by_reason.items():
        diagnostics.warnings.append(
            f"{label}: left out {len(names):,} of {len(job_names):,} jobs ({reason}): {format_name_list(names)}"
        )
    if not finished_jobs:
        diagnostics.add_root_cause(f"{label}: no job is finished, with a start and an end in each of its rows")
    offset = 0
    for index, table in enumerate(tables[JOBS]):
        tables[JOBS][index] = table.select_rows([row for row in range(len(table)) if offset + row in finished_jobs])
        offset += len(table)
    return list(finished_jobs.values())


def _sort_complete_bookings(bookings: list[Booking]) -> list[Booking]:
    """Return the bookings of one job in order of start, or none if the log lacks some of its work."""
    complete_bookings = [booking for booking in bookings if booking.start <= booking.end]
    # Overlapping exports list a booking once while it runs, and again when it has ended.
    known_starts = {(booking.start, booking.machine_indices) for booking in complete_bookings}
    if any((booking.start, booking.machine_indices) not in known_starts for booking in bookings):
        return []
    complete_bookings.sort(key=lambda booking: (booking.start, _parse_step_number(booking.step), booking.end))
    last_end = max((booking.end for booking in complete_bookings), default=0.0)
    is_open = all(booking.is_open for booking in complete_bookings if booking.end == last_end)
    return [] if is_open else complete_bookings


def _parse_step_number(step: str) -> float:
    """Return 0 for a step that has a name instead."""
    return float(step) if step.isdecimal() else 0.0


def _merge_bookings(bookings: list[Booking]) -> list[_Operation]:
    """Join the bookings of one step on one machine, unless another step ran between them, which makes it rework."""
    operations: list[_Operation] = []
    latest_operations: dict[tuple[str, tuple[int, ...]], _Operation] = {}
    for index, booking in enumerate(bookings):
        key = booking.step, booking.machine_indices
        operation = latest_operations.get(key)
        if operation and _is_continuation(operation, bookings, index):
            operation.bookings.append(booking)
            operation.end = max(operation.end, booking.end)
        else:
            latest_operations[key] = _Operation([booking], booking.end)
            operations.append(latest_operations[key])
    return operations


def _is_continuation(operation: _Operation, bookings: list[Booking], index: int) -> bool:
    booking = bookings[index]
    if booking.start < operation.end:
        return True
    later_indices = itertools.takewhile(lambda other: bookings[other].start >= operation.end, range(index - 1, -1, -1))
    others = (bookings[other] for other in later_indices)
    if not booking.step:
        return all(other.machine_indices == booking.machine_indices for other in others)
    return not any(other.step != booking.step and other.end <= booking.start for other in others)


def _join_split_lots(route: list[_Operation]) -> list[_Operation]:
    """Join the operations of one step that ran on several machines at once, on the machine that worked longest."""
    lots: list[list[_Operation]] = []
    latest_lots: dict[str, list[_Operation]] = {}
    for operation in route:
        step = operation.bookings[0].step
        if step in latest_lots and _is_parallel_part(operation, latest_lots[step]):
            latest_lots[step].append(operation)
        else:
            latest_lots[step] = [operation]
            lots.append(latest_lots[step])
    return [parts[0] if len(parts) == 1 else _join_parts(parts) for parts in lots]


def _measure_booked_time(*operations: _Operation) -> float:
    intervals = np.array([booking[:2] for operation in operations for booking in operation.bookings])
    return float(np.diff(merge_intervals(intervals)).sum())


def _is_parallel_part(operation: _Operation, parts: list[_Operation]) -> bool:
    if operation.bookings[0].start >= max(part.end for part in parts):
        return False
    shorter_time, longer_time = sorted((_measure_booked_time(operation), _measure_booked_time(*parts)))
    overlap = shorter_time + longer_time - _measure_booked_time(operation, *parts)
    if operation.bookings[0].step:
        return overlap >= _MIN_SPLIT_OVERLAP_SHARE * shorter_time
    return overlap >= SIMULTANEOUS_SHARE * longer_time  # with less, they may be two overlapping steps


def _join_parts(parts: list[_Operation]) -> _Operation:
    parts = sorted(parts, key=_measure_booked_time, reverse=True)
    return _Operation([booking for part in parts for booking in part.bookings], max(part.end for part in parts))


def _compute_durations(operations: list[_Operation], machines: Sequence[Machine], clock: TimeAxis) -> None:
    """Set each `duration` to the working time in the union of its bookings."""
    indices_by_machine: dict[int, list[int]] = {}
    intervals: list[Sequence[float]] = []
    owners = []
    for operation_index, operation in enumerate(operations):
        parts = [booking[:2] for booking in operation.bookings]
        for interval in parts if len(parts) == 1 else merge_intervals(np.array(parts)).tolist():
            indices_by_machine.setdefault(operation.bookings[0].machine_indices[0], []).append(len(intervals))
            intervals.append(interval)
            owners.append(operation_index)
    indices_by_calendar: dict[Calendar, list[int]] = {}
    for machine_index, indices in indices_by_machine.items():
        indices_by_calendar.setdefault(machines[machine_index].calendar, []).extend(indices)
    interval_array = np.array(intervals)
    working_times = np.zeros(len(intervals))
    for calendar, indices in indices_by_calendar.items():
        working_times[indices] = compute_working_times(interval_array[indices], calendar, clock)
    durations = np.bincount(np.array(owners, int), working_times, len(operations)).round(_DURATION_DECIMALS)
    for operation, duration in zip(operations, durations.tolist(), strict=True):
        operation.duration = duration


def _number_operations(route: list[_Operation]) -> None:
    """Keep the logged step numbers if they increase with time, and otherwise count from 1."""
    numbers = [_parse_step_number(operation.bookings[0].step) for operation in route]
    is_increasing = all(left < right for left, right in itertools.pairwise([0.0, *numbers]))
    for index, operation in enumerate(route):
        operation.number = numbers[index] if is_increasing else index + 1.0


def _build_operation_table(
    log: Table, operations: list[_Operation], machines: Sequence[Machine], machine_names: MachineNames, use_groups: bool
) -> Table:
    """Return a row for each operation that begins in `log`, with the cell addresses of its first booking."""
    operations = [operation for operation in operations if operation.bookings[0].table is log]
    bookings = [operation.bookings[0] for operation in operations]
    table = log.select_columns(OPERATIONS, ("job", "machine", "family"))
    table.keep_rows([booking.row for booking in bookings])
    table.set_cells("step", [operation.number for operation in operations], source="job")
    # A table's time is for speed 1, but the logged duration includes the machine's speed.
    speeds = [machines[booking.machine_indices[0]].speed for booking in bookings]
    times = [operation.duration * speed for operation, speed in zip(operations, speeds, strict=True)]
    table.set_cells("time", times, source="job")
    if use_groups:
        groups: dict[int, str] = {}
        for name, indices in machine_names.groups.items():
            groups = dict.fromkeys(indices, name) | groups
        cells = zip(table.read_texts("machine"), bookings, strict=True)
        table.set_cells("machine", [f"{name}|{groups.get(booking.machine_indices[0], '')}" for name, booking in cells])
    return table


def _complete_releases(job_tables: list[Table], first_starts: list[float]) -> tuple[Floats, int]:
    """Release each job at its first start at the latest. Return the releases, and how many are first starts."""
    stated_releases = np.concatenate([table.read_numbers("release", math.inf) for table in job_tables])
    releases = np.minimum(stated_releases, first_starts)
    offset = 0
    for table in job_tables:
        for name in filter(table.has_column, (*_SUPERSEDED_COLUMNS, *table.get_columns_of_kind("duration"))):
            if name != "wait":
                table.unassign_column(name)
        table_releases = releases[offset : offset + len(table)]
        table.set_cells("release", table_releases.tolist(), source="job")
        table.set_parsed_values("release", table_releases)
        offset += len(table)
    return releases, int((releases < stated_releases).sum())
