"""Reads a shop from its tables, and reports all input errors together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from paretoshop.io.formats.sheets import SheetSource
from paretoshop.io.tables import schema
from paretoshop.io.tables.changes import open_changed_tables
from paretoshop.io.tables.conversion.times import convert_times
from paretoshop.io.tables.detection.column_inference import infer_columns, infer_group_columns
from paretoshop.io.tables.detection.mapping import report_unknown_meanings
from paretoshop.io.tables.detection.table_detection import Tables, is_derived_from_log, iterate_tables, open_tables
from paretoshop.io.tables.diagnostics import Diagnostics, format_name_list
from paretoshop.io.tables.normalization.finished_steps import filter_finished_steps
from paretoshop.io.tables.normalization.log_rows import normalize_logs
from paretoshop.io.tables.normalization.operation_rows import complete_job_names, split_operation_rows
from paretoshop.io.tables.normalization.outside_steps import merge_outside_steps
from paretoshop.io.tables.normalization.periods import normalize_periods
from paretoshop.io.tables.normalization.row_filters import filter_by_status, filter_hidden_rows
from paretoshop.io.tables.normalization.totals_rows import filter_totals_rows
from paretoshop.io.tables.normalization.work_times import normalize_durations
from paretoshop.io.tables.readers.calendars import read_calendars
from paretoshop.io.tables.readers.feasibility import report_infeasible_work
from paretoshop.io.tables.readers.jobs import read_jobs
from paretoshop.io.tables.readers.logs.history import convert_logs
from paretoshop.io.tables.readers.machines import (
    MachineNames,
    expand_machine_counts,
    read_machine_names,
    read_machines,
    read_transport,
)
from paretoshop.io.tables.readers.mode_constraints import has_resource_conflicts
from paretoshop.io.tables.readers.modes import assign_machine_columns
from paretoshop.io.tables.readers.operation_details import read_operation_details
from paretoshop.io.tables.readers.precedence import select_pending_links
from paretoshop.io.tables.readers.requirements import RequirementReader
from paretoshop.io.tables.readers.resources import ResourceNames, read_resource_names
from paretoshop.io.tables.readers.routes import read_routes
from paretoshop.io.tables.readers.settings import read_settings
from paretoshop.io.tables.readers.setups import list_attribute_keys, read_setups
from paretoshop.io.tables.readers.tariffs import defer_row_errors, read_tariff
from paretoshop.io.tables.readers.work_rows import WorkRows
from paretoshop.io.tables.schema_types import Schema
from paretoshop.io.tables.summary import describe_constraints
from paretoshop.io.tables.table import Table
from paretoshop.io.tables.unused_columns.rule import report_unused_columns
from paretoshop.model.calendar import Calendar
from paretoshop.model.shop import Machine, Plant, Shop
from paretoshop.runtime.arrays import Ints


class SheetDescription(NamedTuple):
    """How one sheet is interpreted.

    Attributes
    ----------
    sheet
        The sheet's name.
    table
        The name of the table that it is read as; "" if it is not used.
    headers
        For each header, the column that it is read as; "" if it is not read.
    rows
        The number of data rows.
    """

    sheet: str
    table: str
    headers: dict[str, str]
    rows: int


def read_shop(
    sources: Sequence[SheetSource],
    columns: Mapping[str, str],
    with_jobs: bool = True,
    changes: Sequence[SheetSource] = (),
) -> Shop:
    """Read the shop in `sources` with the header mapping `columns`. A scenario's plant takes `with_jobs=False`."""
    diagnostics = Diagnostics()
    if changes:
        tables, change_summary = open_changed_tables(sources, changes, columns, diagnostics)
    else:
        tables, change_summary = open_tables(sources, columns, diagnostics)[0], ""
    if not with_jobs:
        tables[schema.JOBS] = []
        tables[schema.OPERATIONS] = []
        tables[schema.LOG] = []
    settings = read_settings(tables[schema.SETTINGS])
    filter_hidden_rows(tables, settings.hidden_rows)
    filter_totals_rows(tables)
    normalize_logs(tables)
    machine_names, resource_names = _identify_columns(tables)
    _normalize_rows(tables, machine_names)
    _require_rows(tables, schema.MACHINES, sources, diagnostics)
    if with_jobs:
        _require_rows(tables, schema.JOBS, sources, diagnostics)
    _report_headers(tables, machine_names)
    split_operation_rows(tables)
    time_axis, horizon, power_limit, time_description = convert_times(
        list(iterate_tables(tables)), settings, diagnostics
    )
    has_stated_start = not time_axis.is_dated or "start" in settings.locations
    if not with_jobs and not has_stated_start:
        diagnostics.errors.append("with dates, a scenario's plant needs the setting start")

    requirements = RequirementReader(resource_names)
    machines = read_machines(tables[schema.MACHINES], machine_names, requirements)
    transport = read_transport(tables[schema.TRANSPORT], machine_names)
    tariff = read_tariff(tables[schema.TARIFF], time_axis)
    history = None
    if tables[schema.LOG]:
        # Logged durations exclude closed hours.
        calendars = read_calendars(tables, machine_names, resource_names, time_axis)[0]
        history = convert_logs(tables, _assign_calendars(machines, calendars), machine_names, time_axis, settings)
        settings.skip_missing_predecessors = True  # unfinished jobs are left out
    jobs = replace(read_jobs(tables, settings), logged_flow_time=history.flow_times if history else None)
    merge_outside_steps(tables, jobs, machine_names)
    routes, rows = read_routes(tables, jobs, machines, machine_names, requirements)
    setup_table, families = read_setups(tables, rows, machine_names, settings.use_longest_setup)
    # Downtime may name a tool that only jobs or operations define.
    calendars, resources = read_calendars(tables, machine_names, resource_names, time_axis)
    for machine_index, shifts in history.inferred_shifts.items() if history else ():
        calendars[machine_index] = replace(calendars[machine_index], shifts=shifts)
    machines = _assign_calendars(machines, calendars)
    diagnostics.raise_errors()
    shop = Shop(
        Plant(tuple(machines), transport, time_axis, tariff, setup_table, resources, power_limit, machine_names.groups),
        replace(jobs, precedence=select_pending_links(jobs.precedence, routes)),
        routes,
        settings.on_from_start,
        horizon=horizon,
        has_stated_start=has_stated_start,
    )
    if rows is not None:
        shop = replace(shop, routes=replace(routes, details=read_operation_details(rows)))
        shop = _assign_families(shop, rows, families)
        if not resource_names.declared_count:
            shop = _remove_unshared_tools(shop, rows, diagnostics)
        report_infeasible_work(shop, rows, tables[schema.MACHINES], settings)
        diagnostics.raise_errors()
    attributes = [key or "family" for key in list_attribute_keys(tables, rows)]
    description = describe_constraints(shop, resource_names.declared_count, attributes, settings.use_longest_setup)
    input_summary = time_description + (history.description if history else "") + description + change_summary
    return replace(shop, notes=tuple(diagnostics.warnings), input_summary=input_summary)


def _assign_calendars(machines: Sequence[Machine], calendars: Sequence[Calendar]) -> list[Machine]:
    return [replace(machine, calendar=calendar) for machine, calendar in zip(machines, calendars, strict=True)]


def _assign_families(shop: Shop, rows: WorkRows, operation_families: Ints | None) -> Shop:
    """A job has the family of its first operation."""
    if operation_families is None:
        return shop
    job_families = operation_families[shop.routes.first_operation[:-1]]
    is_uniform = (operation_families == job_families[rows.operation_jobs]).all()
    routes = replace(shop.routes, family=None if is_uniform else operation_families)
    return replace(shop, jobs=replace(shop.jobs, family=job_families), routes=routes)


def _remove_unshared_tools(shop: Shop, rows: WorkRows, diagnostics: Diagnostics) -> Shop:
    """Remove undeclared resources if none can constrain a plan, so that every method and `simulate` still apply."""
    resources = shop.plant.resources
    if (
        not resources
        or any(calendar.downtime for resource in resources for _, calendar in resource.capacities)
        or any(machine.operation_requirement for machine in shop.machines)
        or has_resource_conflicts(shop.routes, rows)
    ):
        return shop
    names = format_name_list([resource.name for resource in resources])
    diagnostics.warnings.append(f"only carried along {names}, since no two machines can need one of them at once")
    routes = replace(shop.routes, requirement_index=None, requirements=((),))
    return replace(shop, plant=replace(shop.plant, resources=()), routes=routes)


def _require_rows(
    tables: Tables, table_schema: Schema, sources: Sequence[SheetSource], diagnostics: Diagnostics
) -> None:
    """Report an empty table, unless a missing column already explains it."""
    candidates = tables[table_schema]
    if any(candidates) or not all(table.has_required_columns for table in candidates):
        return
    source_names = (str(source) if isinstance(source, Path) else "the given tables" for source in sources)
    label = candidates[0].sheet.label if candidates else ", ".join(dict.fromkeys(source_names))
    reason = "are left to plan" if any(table.data_row_count for table in candidates) else "are listed"
    diagnostics.errors.append(f"{label}: no {table_schema.name} {reason}")


def _report_headers(tables: Tables, machine_names: MachineNames) -> None:
    report_unused_columns(tables, machine_names)
    for table in iterate_tables(tables):
        if is_derived_from_log(table, tables):
            continue
        report_unknown_meanings(table)
        table.warn_about_headers("only carried along" if table.schema is schema.JOBS else "did not use")


def _identify_columns(tables: Tables) -> tuple[MachineNames, ResourceNames]:
    """Assign the columns that are identified by other tables or by their content."""
    for table in tables[schema.MACHINES]:
        expand_machine_counts(table)
    infer_group_columns(tables)
    machine_names = read_machine_names(tables[schema.MACHINES])
    for table in tables[schema.JOBS]:
        assign_machine_columns(table, machine_names)
    resource_names = read_resource_names(tables[schema.SECONDARY_RESOURCES])
    infer_columns(tables, resource_names)
    return machine_names, resource_names


def _normalize_rows(tables: Tables, machine_names: MachineNames) -> None:
    """Rewrite every supported layout so that each cell can be parsed independently."""
    for table in (*tables[schema.JOBS], *tables[schema.OPERATIONS]):
        complete_job_names(table)
    filter_by_status(tables)
    filter_finished_steps(tables, machine_names)
    for table in tables[schema.TARIFF]:
        defer_row_errors(table)
    for table in iterate_tables(tables):
        if table.schema is not schema.LOG:
            normalize_periods(table)
        normalize_durations(table)


def describe_sheets(sources: Sequence[SheetSource], columns: Mapping[str, str]) -> list[SheetDescription]:
    tables, unused_sheets = open_tables(sources, columns, Diagnostics())
    filter_hidden_rows(tables, read_settings(tables[schema.SETTINGS]).hidden_rows)
    _identify_columns(tables)
    tables[schema.SETTINGS].pop()  # the last settings table is built from the mapping, not from a sheet
    descriptions = [
        SheetDescription(table.sheet.name, table.schema.name, table.get_header_mapping(), table.data_row_count)
        for table in iterate_tables(tables)
    ]
    return descriptions + [
        SheetDescription(sheet.name, "", Table(sheet, schema.JOBS, Diagnostics()).get_header_mapping(), 0)
        for sheet in unused_sheets
    ]
