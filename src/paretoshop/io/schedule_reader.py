"""Reads schedules, and other single tables that are not part of a shop."""

import dataclasses
import datetime as dt
import math
from pathlib import Path

import numpy as np

from paretoshop.errors import InputError
from paretoshop.io.formats.python_tables import convert_table
from paretoshop.io.formats.sheets import Sheet, open_sheets
from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.conversion.datetime_column import DatetimeColumn
from paretoshop.io.tables.diagnostics import Diagnostics
from paretoshop.io.tables.headers import find_header, match_columns
from paretoshop.io.tables.schema import SCHEDULE
from paretoshop.io.tables.schema_types import Schema, fold_name
from paretoshop.io.tables.table import Table
from paretoshop.io.tables.unused_columns.misspellings import report_misspelt_headers
from paretoshop.model.categorical import categorize
from paretoshop.model.schedule import ACTIVITY_KINDS
from paretoshop.model.schedule_table import DateCells, ScheduleTable
from paretoshop.model.time_axis import EPOCH, MAX_DATE_SERIAL, MIN_DATE_SERIAL, TimeAxis
from paretoshop.runtime.arrays import Floats

# The id and the sheet name of the plan that users edit in a workbook.
CHOSEN_PLAN_ID = "chosen"
CHOSEN_SHEET_NAME = "chosen plan"
_MAX_WALL_TIME = (dt.datetime.max - EPOCH).total_seconds()  # rounded up to a value that no datetime has


def _select_table(path: Path | str, sheets: list[Sheet], schema: Schema) -> Table:
    """Return the sheet that is named after `schema`, or else the one with the most of its columns."""
    if not sheets:
        raise InputError(f"{path}: this file holds no table")
    best_sheet = max(
        sheets, key=lambda sheet: (fold_name(sheet.name) == schema.name, len(find_header(sheet, schema)[1]))
    )
    table = Table(best_sheet, schema, Diagnostics())
    if not table and table.has_required_columns:
        raise InputError(f"{table.sheet.label}: no {schema.name} are listed")
    return table


def _filter_plan_rows(sheet: Sheet, plan_id: str) -> Sheet:
    """Blank the rows of all plans except `plan_id`, so that the remaining rows keep their addresses."""
    header_row = find_header(sheet, SCHEDULE)[0]
    if not sheet.rows or match_columns(sheet, header_row, SCHEDULE).get(0) != "plan":
        return sheet
    other_plan_ids = {
        cell
        for cell in {row[0] for row in sheet.rows[header_row + 1 :] if row}
        if format_cell(cell) not in ("", plan_id)
    }
    rows = [
        row if index <= header_row or not row or row[0] not in other_plan_ids else ()
        for index, row in enumerate(sheet.rows)
    ]
    return dataclasses.replace(sheet, rows=rows) if any(rows[header_row + 1 :]) else sheet


def _select_schedule_sheets(names: list[str], plan_id: str | None) -> list[str]:
    """Skip the work lists and other sheets of a workbook of results, which hold most of its cells."""
    chosen_names = [name for name in names if fold_name(name) == fold_name(CHOSEN_SHEET_NAME)]
    if chosen_names and plan_id == CHOSEN_PLAN_ID:
        return chosen_names
    return chosen_names + [name for name in names if fold_name(name) == SCHEDULE.name] or names


def read_schedules(path: Path, plan_id: str | None = None) -> dict[str, ScheduleTable]:
    """Return the schedules in a file or results directory by plan id, which is "1" without a `plan` column.

    If `plan_id` is among them, the others may be omitted.
    """
    sheets = open_sheets(
        path / "schedules.csv" if path.is_dir() else path, lambda names: _select_schedule_sheets(names, plan_id)
    )
    sheets = [_filter_plan_rows(sheet, plan_id) if plan_id and sheet.file_type != "json" else sheet for sheet in sheets]
    chosen_sheets = [sheet for sheet in sheets if fold_name(sheet.name) == fold_name(CHOSEN_SHEET_NAME)]
    plans = _parse_schedules(_select_table(path, chosen_sheets, SCHEDULE), CHOSEN_PLAN_ID) if chosen_sheets else {}
    if plan_id not in plans and (not chosen_sheets or any(fold_name(sheet.name) == SCHEDULE.name for sheet in sheets)):
        plans |= _parse_schedules(_select_table(path, sheets, SCHEDULE), "1")
    return plans


def _read_times(table: Table, name: str) -> tuple[Floats, Floats, Floats, np.ndarray]:
    """Return the plain numbers in the column `name`, followed by the fields of `DateCells`."""
    column = DatetimeColumn(table, name, None)
    is_too_late = column.wall_time >= _MAX_WALL_TIME
    table.add_errors_where(is_too_late, name, "is out of the range of dates")
    column.wall_time[is_too_late] = np.nan
    has_number = ~np.isnan(column.plain_numbers)
    if column.is_date.any():
        table.add_errors_where(has_number, name, "is a plain number among dates; type it as a date")
    numbers = column.plain_numbers[has_number]
    is_serial = has_number & ((numbers >= MIN_DATE_SERIAL) & (numbers <= MAX_DATE_SERIAL)).all()
    if column.zone:
        timestamps = column.compute_timestamps(TimeAxis())
        column.utc_offset = column.wall_time - timestamps
    return column.plain_numbers, column.wall_time, column.utc_offset, is_serial


def _parse_schedules(table: Table, default_plan_id: str) -> dict[str, ScheduleTable]:
    report_misspelt_headers(table)
    jobs = categorize(table.read_texts("job"))
    kinds = categorize(table.read_keywords("kind", ACTIVITY_KINDS))
    machines = categorize(table.read_texts("machine"))
    for name, cells, requiring_kinds in (("job", jobs, ("job",)), ("machine", machines, ACTIVITY_KINDS[:-1])):
        is_required = kinds.map_to_array(requiring_kinds.__contains__, bool)
        table.add_errors_where(is_required & cells.find_equal(""), name, "is missing")
    table.add_errors_where(~table.get_filled_mask("start"), "start", "is missing")
    steps = table.read_numbers("step", math.nan)
    times, *dates = map(np.column_stack, zip(_read_times(table, "start"), _read_times(table, "end"), strict=True))
    uses = categorize(table.read_texts("uses") if table.has_column("uses") else [None] * len(table))
    plan_ids = categorize(table.read_texts("plan", required=table.has_column("plan")))
    table.diagnostics.raise_errors()
    all_plans = ScheduleTable(machines, kinds, jobs, uses, steps, times, DateCells(*dates))
    return {plan_id or default_plan_id: all_plans.select_rows(rows) for plan_id, rows in plan_ids.group_rows()}


def open_table(path: Path, schema: Schema) -> Table:
    return _select_table(path, open_sheets(path), schema)


def open_memory_table(table: object, schema: Schema, parameter_name: str) -> Table:
    """Open a list of rows, a dict of columns or a data frame. Errors are located by `parameter_name`."""
    return _select_table(parameter_name, [convert_table(schema.name, parameter_name, table)], schema)


def parse_schedule_table(table: object) -> dict[str, ScheduleTable]:
    """Return the schedules of a table in memory, by plan id."""
    return _parse_schedules(open_memory_table(table, SCHEDULE, "schedule"), "1")
