"""Builds each job's route from its own rows, its product's rows in operations, or the machines' output rates."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.io.tables.detection.column_content import Content, classify_cells
from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.headers import format_mapping
from paretoshop.io.tables.name_index import NameIndex
from paretoshop.io.tables.normalization.operation_rows import read_operation_numbers
from paretoshop.io.tables.normalization.work_times import WorkTimes, read_work_times
from paretoshop.io.tables.readers.job_status import read_done_fractions, read_quantities
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.readers.mode_constraints import add_mode_constraints
from paretoshop.io.tables.readers.modes import (
    NO_ROUTING,
    Modes,
    check_mode_count,
    get_machine_columns,
    read_listed_modes,
    read_machine_column_modes,
)
from paretoshop.io.tables.readers.operation_status import read_progress
from paretoshop.io.tables.readers.requirements import RequirementReader
from paretoshop.io.tables.readers.work_rows import WorkRows
from paretoshop.io.tables.schema import JOBS, MACHINES, OPERATIONS
from paretoshop.io.tables.table import Table, normalize_name
from paretoshop.model.shop import Jobs, Machine, Routes
from paretoshop.runtime.arrays import Floats, Ints, compute_offsets

_MAX_REPORTED_DUPLICATES = 1000
_BATCH_COUNT_DECIMALS = 9  # rounding errors below this do not add a batch
_DURATION_DECIMALS = 10


class _StatedWork(NamedTuple):
    """The modes whose times the tables state."""

    mode_groups: list[Modes]
    has_work: np.ndarray  # by job
    product_routings: dict[str, int]  # by normalized product name
    times: list[WorkTimes]  # by work table
    row_done: list[Floats]  # by work table: the completed fraction that each row reports


def read_routes(
    tables: Tables,
    jobs: Jobs,
    machines: Sequence[Machine],
    machine_names: MachineNames,
    requirements: RequirementReader,
) -> tuple[Routes, WorkRows | None]:
    """Return the routes and the rows that define them; no rows if there is no jobs or operations table."""
    work_tables = [*tables[JOBS], *tables[OPERATIONS]]
    if not work_tables:
        return Routes(*[np.zeros(0)] * 6), None  # type: ignore[arg-type]
    quantities = np.concatenate([np.zeros(0), *map(read_quantities, tables[JOBS])])
    stated_work = _read_stated_work(work_tables, jobs, quantities, machine_names)
    job_routings, has_work = _assign_routings(tables[JOBS], stated_work)
    job_done = np.concatenate(stated_work.row_done)[: len(jobs)]
    mode_groups = stated_work.mode_groups + _read_rate_modes(
        tables, job_done, has_work, stated_work.times, machine_names
    )
    modes = Modes(*map(np.concatenate, zip(*mode_groups, strict=True)))
    modes = modes.select_rows(np.lexsort((modes.operation_number, modes.routing)))
    row_requirements = np.concatenate(list(map(requirements.read_row_indices, work_tables)))
    _report_duplicate_modes(modes, row_requirements[modes.get_work_rows(work_tables)], work_tables, machines)

    modes, mode_jobs = _expand_routings(modes, job_routings)
    speed = np.array([machine.speed if machine.speed > 0 else math.nan for machine in machines])[modes.machine_index]
    routes = _build_routes(modes, mode_jobs, quantities, speed, machines)
    rows = WorkRows(work_tables, modes.get_work_rows(work_tables), routes)
    if progress := read_progress(routes, rows, stated_work.row_done, jobs, machine_names):
        completed_work = _compute_completed_work(
            modes, quantities[mode_jobs], progress.completed_fractions[rows.mode_operations]
        )
        remaining_duration = (routes.duration - completed_work / speed).round(_DURATION_DECIMALS).clip(0)
        fixed_duration = np.where(modes.unit_time > 0, modes.time / speed, 0.0).round(_DURATION_DECIMALS)
        routes = replace(
            routes,
            status=progress.status,
            remaining_duration=remaining_duration if completed_work.any() else None,
            fixed_duration=fixed_duration if fixed_duration.any() else None,
        )
    return add_mode_constraints(routes, rows, row_requirements, requirements), rows


def _read_stated_work(
    work_tables: list[Table], jobs: Jobs, quantities: Floats, machine_names: MachineNames
) -> _StatedWork:
    """`work_tables` must start with the jobs tables, in the order of `jobs`."""
    referenced_names = jobs.names if any(table.schema is OPERATIONS for table in work_tables) else ()
    job_indices = NameIndex({name: job_index for job_index, name in enumerate(referenced_names)})
    row_offsets = compute_offsets(list(map(len, work_tables)))
    # The last element is for rows without a job.
    quantities = np.append(quantities, 1.0)
    has_quantity = np.concatenate(
        [*(table.get_filled_mask("quantity") for table in work_tables if table.schema is JOBS), [True]]
    )
    work = _StatedWork([], np.zeros(len(jobs), bool), {}, [], [])
    for table_index, table in enumerate(work_tables):
        times = read_work_times(table)
        machine_columns = get_machine_columns(table, machine_names)
        has_time = np.any([times.is_timed, *map(table.get_filled_mask, machine_columns)], axis=0)
        if table.schema is JOBS:
            routings = row_offsets[table_index] + np.arange(len(table))
        else:
            routings = _read_routing_indices(table, job_indices, work.product_routings, len(jobs))
        row_jobs = np.where(routings < len(jobs), routings, NO_ROUTING)
        done = read_done_fractions(table, quantities[row_jobs], has_quantity[row_jobs])
        if table.schema is OPERATIONS:
            _report_product_progress(table, routings >= len(jobs), done)
            done[row_jobs == NO_ROUTING] = math.nan
            is_untimed_history = ~has_time & (done == 1)  # exports omit the times of finished steps
            times = times._replace(is_timed=times.is_timed | is_untimed_history)
            _report_missing_times(table, ~has_time & ~is_untimed_history)
        work.has_work[row_jobs[(row_jobs != NO_ROUTING) & (has_time | (table.schema is OPERATIONS))]] = True
        work.times.append(times)
        work.row_done.append(done)
        numbers = read_operation_numbers(table)
        timed_routings = np.where(times.is_timed, routings, NO_ROUTING)
        work.mode_groups.append(read_listed_modes(table, table_index, timed_routings, numbers, times, machine_names))
        work.mode_groups.extend(read_machine_column_modes(table, table_index, routings, numbers, machine_columns))
    return work


def _report_product_progress(table: Table, is_product_row: np.ndarray, done: Floats) -> None:
    reason = "would apply to every job of this product; give the job its own rows in operations"
    table.add_errors_where(is_product_row & table.get_filled_mask("done") & (done > 0), "done", reason)
    table.add_errors_where(is_product_row & table.get_filled_mask("pinned_start"), "pinned_start", reason)


def _read_routing_indices(
    table: Table, job_indices: NameIndex, product_routings: dict[str, int], job_count: int
) -> Ints:
    """Return the routing of each row of an operations table, and add new products to `product_routings`."""
    routings = []
    for row, (job, product) in enumerate(zip(table.read_texts("job"), table.read_texts("product"), strict=True)):
        if product and not job:
            routing = product_routings.setdefault(normalize_name(product), job_count + len(product_routings))
        else:
            routing = job_indices.get(job)
        if routing is None and (job_count or not job):
            table.add_error(row, "job", "is not in the jobs table" if job else "or product is needed")
        routings.append(NO_ROUTING if routing is None else routing)
    return np.array(routings, np.int64)


def _assign_routings(job_tables: list[Table], work: _StatedWork) -> tuple[Ints, np.ndarray]:
    """Return each job's routing, which is its product's if it has no work itself, and a mask of jobs with work."""
    has_work = work.has_work.copy()
    routings = np.arange(len(has_work))
    for job_index, product in enumerate(product for table in job_tables for product in table.read_texts("product")):
        if not has_work[job_index] and normalize_name(product) in work.product_routings:
            routings[job_index] = work.product_routings[normalize_name(product)]
            has_work[job_index] = True
    return routings, has_work


def _read_rate_modes(
    tables: Tables, done: Floats, has_work: np.ndarray, table_times: list[WorkTimes], machine_names: MachineNames
) -> list[Modes]:
    """Return the modes of the jobs without stated work, timed by the machines' output rates."""
    machine_unit_times = _read_machine_unit_times(tables[MACHINES], machine_names, is_needed=not has_work.all())
    row_offsets = compute_offsets(list(map(len, tables[JOBS])))
    mode_groups = []
    for table_index, table in enumerate(tables[JOBS]):
        job_indices = row_offsets[table_index] + np.arange(len(table))
        has_no_work = ~has_work[job_indices]
        times = table_times[table_index]
        has_unused_machine = table.get_filled_mask("machine") & ~times.is_timed & ~has_no_work
        table.add_errors_where(has_unused_machine, "machine", "needs a time or a unit_time beside it")
        if not has_no_work.any():
            continue
        routings = np.where(has_no_work, job_indices, NO_ROUTING)
        modes = read_listed_modes(table, table_index, routings, np.ones(len(table)), times, machine_names)
        unit_time = machine_unit_times[modes.machine_index]
        # Exports omit the times of finished jobs, so those need no rate.
        unit_time = np.where(done[modes.routing] == 1, np.nan_to_num(unit_time), unit_time)
        modes = modes._replace(unit_time=unit_time).select_rows(~np.isnan(unit_time))
        mode_groups.append(modes)
        _report_jobs_without_work(table, has_no_work & ~np.isin(job_indices, modes.routing), bool(tables[OPERATIONS]))
    return mode_groups


def _read_machine_unit_times(tables: list[Table], machine_names: MachineNames, is_needed: bool) -> Floats:
    """Return each machine's time for one unit; NaN if it has no output rate."""
    unit_times = np.full(len(machine_names.all_indices), math.nan)
    for table in tables:
        if not table.get_filled_mask("output_rate").any():
            continue
        if not is_needed:
            header = table.get_header("output_rate")
            table.diagnostics.add_root_cause(
                f"{table.describe_header('output_rate')}: every job has its own time, so this rate is unused; "
                f"pass {format_mapping(header, 'speed')} or {format_mapping(header, 'nothing')}"
            )
        row_machines = machine_names.resolve_column(table, "machine")
        for machine_indices, unit_time in zip(row_machines, table.read_numbers("unit_time", math.nan), strict=True):
            unit_times[list(machine_indices)] = unit_time
    return unit_times


def _has_time_column(table: Table) -> bool:
    return any(name != "wait" for name in table.get_columns_of_kind("duration"))


def _report_missing_times(table: Table, is_missing: np.ndarray) -> None:
    if is_missing.any() and not _has_time_column(table):
        table.report_missing_column("time or unit_time", "time", _find_time_candidates(table))
    else:
        table.add_errors_where(is_missing, "time", "is missing")


def _find_time_candidates(table: Table) -> list[str]:
    contents = (Content.NUMBERS, Content.DURATIONS, Content.TIMES_OF_DAY)
    return [header for header, cells in table.get_unused_columns() if classify_cells(cells) in contents]


def _report_jobs_without_work(table: Table, has_no_work: np.ndarray, has_operations: bool) -> None:
    if has_no_work.any() and not has_operations and not _has_time_column(table):
        description = "time or unit_time" + (", nor a table of operations" if table.has_column("product") else "")
        table.report_missing_column(description, "time", _find_time_candidates(table))
        return
    has_product = table.get_filled_mask("product") & has_operations
    table.add_errors_where(has_no_work & has_product, "product", "has no rows in operations")
    table.add_errors_where(
        has_no_work & ~has_product, "job", "has no work: give it a time, a product, or rows in operations"
    )


def _report_duplicate_modes(
    modes: Modes, requirement_indices: Ints, tables: list[Table], machines: Sequence[Machine]
) -> None:
    order = np.lexsort((requirement_indices, modes.machine_index, modes.operation_number, modes.routing))
    modes = modes.select_rows(order)
    is_same_operation = (np.diff(modes.routing) == 0) & (np.diff(modes.operation_number) == 0)
    equals_next = is_same_operation & (np.diff(modes.machine_index) == 0) & (np.diff(requirement_indices[order]) == 0)
    for index in np.flatnonzero(equals_next)[:_MAX_REPORTED_DUPLICATES]:
        name = quote_value(machines[modes.machine_index[index]].name)
        address = tables[modes.table_index[index]].format_address(modes.row[index])
        reason = f"gives a second time on {name} for the same step; see {address}. Successive steps need step numbers"
        tables[modes.table_index[index + 1]].add_error(modes.row[index + 1], None, reason)


def _count_batches(quantity: Floats, batch_size: Floats) -> Floats:
    """A partial batch counts as a full one. With a `batch_size` of 1, the count may be fractional."""
    return np.where(batch_size == 1, quantity, np.ceil((quantity / batch_size).round(_BATCH_COUNT_DECIMALS)))


def _expand_routings(modes: Modes, job_routings: Ints) -> tuple[Modes, Ints]:
    """Return a copy of its routing's modes for each job, and the job index of each copy."""
    first_modes = np.searchsorted(modes.routing, job_routings)
    mode_counts = np.searchsorted(modes.routing, job_routings, side="right") - first_modes
    check_mode_count(mode_counts.sum())
    mode_jobs = np.repeat(np.arange(len(job_routings)), mode_counts)
    offsets = first_modes - compute_offsets(mode_counts)[:-1]
    return modes.select_rows(np.arange(len(mode_jobs)) + offsets[mode_jobs]), mode_jobs


def _compute_completed_work(modes: Modes, quantity: Floats, done: Floats) -> Floats:
    """Return the time at speed 1 that the completed fraction `done` saves in each mode."""
    batch_count = _count_batches(quantity, modes.batch_size)
    remaining_batches = _count_batches((1 - done) * quantity, modes.batch_size)
    done = np.where(modes.batch_size == 1, done, 1 - remaining_batches / np.maximum(batch_count, 1))
    # With a unit_time, the fixed time remains, as `fixed_duration`. Without one, it is prorated over the units.
    return done * np.where(modes.unit_time > 0, modes.unit_time * batch_count, modes.time)


def _build_routes(
    modes: Modes, mode_jobs: Ints, quantities: Floats, speed: Floats, machines: Sequence[Machine]
) -> Routes:
    starts_operation = (np.diff(mode_jobs, prepend=-1) != 0) | (np.diff(modes.operation_number, prepend=-1) != 0)
    first_modes = np.flatnonzero(starts_operation)
    default_power = np.array([machine.power for machine in machines])[modes.machine_index]
    batch_count = _count_batches(quantities[mode_jobs], modes.batch_size)
    return Routes(
        first_operation=compute_offsets(np.bincount(mode_jobs[first_modes], minlength=len(quantities))),
        operation_number=modes.operation_number[first_modes],
        first_mode=np.append(first_modes, len(mode_jobs)),
        machine=modes.machine_index,
        duration=(modes.time + modes.unit_time * batch_count) / speed,
        power=np.where(np.isnan(modes.power), default_power, modes.power),
    )
