"""Reads operation numbers, and splits jobs tables that have a row for each operation."""

import math
import re
from typing import Any

import numpy as np

from paretoshop.io.tables.cell_text import format_cell, is_blank
from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.headers import format_mapping
from paretoshop.io.tables.normalization.row_filters import Status, read_statuses
from paretoshop.io.tables.readers.requirements import list_demand_columns
from paretoshop.io.tables.schema import ATTRIBUTE_PREFIX, JOBS, OPERATIONS
from paretoshop.io.tables.table import Table
from paretoshop.runtime.arrays import Floats

_OPERATION_CODE = re.compile(r"(?:op|oper|operation|step|s)[ .#_-]*(\d{1,9})", re.IGNORECASE)
_OPERATION_COLUMNS = [column.name for column in OPERATIONS.columns if column.name not in ("job", "product")]


def is_operation_code(cell: Any) -> bool:
    return _OPERATION_CODE.fullmatch(format_cell(cell)) is not None


def has_repeated_jobs(table: Table) -> bool:
    names = table.read_texts("job")
    return len(set(names)) < len(names) or "" in names


def read_operation_numbers(table: Table) -> Floats:
    """Return the operation numbers. If the user has mapped a column of names to `step`, they are numbered in order."""
    if not table.has_column("step"):
        return np.ones(len(table))
    routing_keys = list(zip(table.read_texts("job"), table.read_texts("product"), strict=True))
    numbers_by_routing: dict[tuple[str, str], dict[str, int]] = {}

    def parse_operation_number(row: int, cell: Any) -> float:
        if code := _OPERATION_CODE.fullmatch(text := format_cell(cell)):
            return float(code[1])
        if not any(map(str.isalpha, text)):
            return table.parse_number(cell)
        if not table.is_mapped("step"):
            mapping = format_mapping(table.get_header("step"), "step")
            raise ValueError(f"is not a number; pass {mapping} to run named steps in the order they are listed")
        numbers = numbers_by_routing.setdefault(routing_keys[row], {})
        return numbers.setdefault(text.casefold(), len(numbers) + 1)

    table.set_parsed_values("step", table.parse_column("step", parse_operation_number)[0])
    return table.read_numbers("step", 1.0)


def complete_job_names(table: Table) -> None:
    """Append `job_line` to each job name, and fill a name down where only a job's first operation has it."""
    if not table.has_column("job"):
        return
    if table.has_column("job_line"):
        rows = zip(table.read_texts("job"), table.read_texts("job_line"), strict=True)
        table.set_cells("job", [f"{job}/{line}" if job and line else job for job, line in rows])
    if table.has_column("step") and not (table.schema is OPERATIONS and table.has_column("product")):
        names = list(table.get_cells("job"))
        has_operation_number = table.get_filled_mask("step")
        for row in range(1, len(names)):
            if is_blank(names[row]) and has_operation_number[row]:
                names[row] = names[row - 1]
        table.set_cells("job", names)


def split_operation_rows(tables: Tables) -> None:
    """Split each jobs table with a row for each operation into a row for each job and an operations table."""
    for table in tables[JOBS]:
        if not table.has_column("step"):
            continue
        if not has_repeated_jobs(table):
            table.restore_header("step")
            continue
        operation_columns = [
            *_OPERATION_COLUMNS,
            *table.get_columns_of_kind("duration"),
            *list_demand_columns(table),
        ]
        attribute_columns = table.get_columns_with_prefix(ATTRIBUTE_PREFIX)
        operations = table.select_columns(OPERATIONS, ["job", *operation_columns, *attribute_columns])
        operations.unused_headers = {index: table.unused_headers.pop(index) for index in _find_step_columns(table)}
        tables[OPERATIONS].append(operations)
        for name in dict.fromkeys(filter(table.has_column, operation_columns)):
            if name not in ("status", "remaining", "family"):
                table.unassign_column(name)
        merge_rows_of_jobs(table, ["family", *attribute_columns])


def _find_step_columns(table: Table) -> list[int]:
    """Return the indices of the unread columns whose cells differ among the rows of one job."""
    names = table.read_texts("job")

    def is_varying(index: int) -> bool:
        pairs = {pair for pair in zip(names, map(format_cell, table.get_cells_at(index)), strict=True) if pair[1]}
        return len(pairs) > len(dict(pairs))

    return list(filter(is_varying, table.unused_headers))


def merge_rows_of_jobs(table: Table, default_columns: list[str]) -> None:
    """The cells of `default_columns` may differ within a job, which then has no value of its own."""
    first_rows: dict[str, int] = {}
    first_row_by_row = [first_rows.setdefault(name, row) for row, name in enumerate(table.read_texts("job"))]
    for name in table.column_names:
        if name in ("after", "before"):
            _join_cells(table, name, first_row_by_row)
        elif name not in ("status", "remaining"):
            _merge_cells(table, name, first_row_by_row, may_differ=name in default_columns)
    if table.has_column("status"):  # that of the first unfinished step
        is_open = np.array([status is not Status.FINISHED for status in read_statuses(table)], float)
        _select_cells(table, "status", first_row_by_row, is_open)
    if table.has_column("remaining"):  # the largest one substitutes for a missing quantity
        _select_cells(table, "remaining", first_row_by_row, table.read_numbers("remaining", -math.inf))
        cells = zip(table.get_cells("remaining"), table.get_filled_mask("quantity"), strict=True)
        table.set_cells("remaining", ["" if has_quantity else cell for cell, has_quantity in cells])
    table.keep_rows(list(first_rows.values()))


def _merge_cells(table: Table, name: str, first_row_by_row: list[int], may_differ: bool) -> None:
    cells = list(table.get_cells(name))
    conflicting_rows = []
    for row, first_row in enumerate(first_row_by_row):
        if cells[row] == cells[first_row]:
            continue
        if is_blank(cells[first_row]):
            cells[first_row] = cells[row]
        elif not is_blank(cells[row]) and format_cell(cells[row]) != format_cell(cells[first_row]):
            conflicting_rows.append((row, first_row))
    for row, first_row in conflicting_rows:
        if may_differ:
            cells[first_row] = ""
        else:
            table.add_error(row, name, f"differs from {table.format_address(first_row, name)}; a job has one {name}")
    table.set_cells(name, cells)


def _join_cells(table: Table, name: str, first_row_by_row: list[int]) -> None:
    """Give each job's first row the names in all of its rows."""
    texts: list[dict[str, None]] = [{} for _ in first_row_by_row]
    for first_row, text in zip(first_row_by_row, table.read_texts(name), strict=True):
        texts[first_row][text] = None
    table.set_cells(name, ["|".join(filter(None, row_texts)) for row_texts in texts])


def _select_cells(table: Table, name: str, first_row_by_row: list[int], scores: Floats) -> None:
    """Give each job's first row the cell of its first row with the highest score."""
    best_rows = list(range(len(table)))
    for row, first_row in enumerate(first_row_by_row):
        if scores[row] > scores[best_rows[first_row]]:
            best_rows[first_row] = row
    cells = table.get_cells(name)
    table.set_cells(name, [cells[row] for row in best_rows])
