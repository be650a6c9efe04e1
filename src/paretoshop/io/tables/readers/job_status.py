"""Reads the quantities, progress and pins in jobs and operations, and the informational columns of jobs."""

import datetime as dt
import math
from typing import Any

import numpy as np

from paretoshop.io.parsers.durations import SECONDS_BY_UNIT
from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.detection.column_content import FALSE_WORDS, TRUE_WORDS
from paretoshop.io.tables.normalization.row_filters import Status, read_flags, read_statuses
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.table import Table
from paretoshop.model.shop import OPERATION_STATUS
from paretoshop.runtime.arrays import Floats, Records, create_records

_MIN_DIVISOR = 1e-300  # avoids a division by zero
_DETAIL_COLUMNS = ("priority", "status", "remaining", "batch_size")
_DETAIL_TYPES = (str, int, float, dt.date)
_QUANTITY_MULTIPLIERS = {"k": 1e3, "000": 1e3, "'000": 1e3, "000s": 1e3, "1000": 1e3, "1000s": 1e3, "x1000": 1e3}
_QUANTITY_MULTIPLIERS |= {"thousand": 1e3, "thousands": 1e3, "dozen": 12.0}


def _read_counts(table: Table, name: str, default: float) -> Floats:
    multiplier = _QUANTITY_MULTIPLIERS.get(
        table.get_unit(name).removeprefix("in ").replace(" ", "").removesuffix("pcs"), 1
    )
    return table.read_numbers(name, default / multiplier) * multiplier


def read_quantities(table: Table) -> Floats:
    """Return each row's quantity, which defaults to its remaining quantity, and then to 1."""
    return np.where(
        table.get_filled_mask("quantity"), _read_counts(table, "quantity", 1.0), _read_counts(table, "remaining", 1.0)
    )


def _parse_done(table: Table, quantity: Floats, has_quantity: np.ndarray) -> Floats:
    """Return the column `done` as fractions. A number is a quantity, unless the header indicates a percentage."""
    if not table.has_column("done"):
        return np.full(len(table), math.nan)
    header = table.get_header("done").casefold()
    in_percent = any(sign in header for sign in ("%", "percent", "pct", "progress"))
    fractions = np.full(len(table), math.nan)

    def parse_cell(row: int, cell: Any) -> float:
        word = format_cell(cell).casefold()
        if not word.endswith("%") and (word.isdecimal() or word not in (*TRUE_WORDS, *FALSE_WORDS)):
            return table.parse_number(cell)
        fractions[row] = table.parse_number(word[:-1]) / 100 if word.endswith("%") else word in TRUE_WORDS
        return math.nan

    table.set_parsed_values("done", table.parse_column("done", parse_cell)[0])
    numbers = _read_counts(table, "done", math.nan)
    totals = 100.0 if in_percent else quantity
    if table.get_unit("done") in SECONDS_BY_UNIT:
        table.diagnostics.errors.append(
            f"{table.describe_header('done')}: done is a quantity or a percentage, not a time"
        )
    if np.fmax.reduce(numbers, initial=0) <= 1 and (in_percent or ((numbers > 0) & (numbers < 1)).any()):
        may_be_fraction = (numbers > 0) & (totals > 1)
        table.add_errors_where(may_be_fraction, "done", "could be a share or a number; type it like 50%")
    table.add_errors_where(
        (numbers > totals) & ~has_quantity & ~table.get_filled_mask("remaining"),
        "done",
        "is more than all; is the quantity missing?",
    )
    table.add_errors_where(fractions < 0, "done", "must not be negative")
    counted_fractions = np.where(numbers >= totals, 1.0, numbers / np.maximum(totals, _MIN_DIVISOR))
    return np.where(np.isnan(fractions), counted_fractions, fractions.clip(0, 1))


def read_done_fractions(table: Table, quantity: Floats, has_quantity: np.ndarray) -> Floats:
    """Return each row's completed fraction: from a finished status, else `done`, else the remaining quantity.

    `quantity` is that of each row's job, and `has_quantity` marks where the job's `quantity` cell states it.
    """
    fractions = _parse_done(table, quantity, has_quantity)
    remaining = _read_counts(table, "remaining", math.nan)
    # Where the remaining quantity is the only quantity, completed units are already deducted.
    is_count = np.array([cell != "" and format_cell(cell)[-1:].isdecimal() for cell in table.get_cells("done")], bool)
    is_deducted = ~has_quantity & ~np.isnan(remaining) & (fractions > 0) & (is_count | (fractions < 1))
    fractions = np.where(is_deducted, math.nan, fractions)
    remaining_fractions = np.where(remaining == 0, 1.0, 1 - remaining / np.maximum(quantity, _MIN_DIVISOR)).clip(0, 1)
    fractions = np.where(
        np.isnan(fractions) & (has_quantity | (remaining == 0) | (remaining < quantity)), remaining_fractions, fractions
    )
    if table.has_column("status"):
        statuses = np.array(read_statuses(table), object)
        fractions[(statuses == Status.NOT_STARTED) & np.isnan(fractions)] = 0.0
        fractions[statuses == Status.FINISHED] = 1.0
    return fractions


def read_status_records(table: Table, machine_names: MachineNames, done: Floats) -> Records:
    is_pinned_to_machine = table.get_filled_mask("pinned_machine")
    machine_indices = machine_names.resolve_column(table, "pinned_machine")
    table.add_errors_where(
        is_pinned_to_machine & (np.fromiter(map(len, machine_indices), int) > 1),
        "pinned_machine",
        "must name one machine",
    )
    return create_records(
        OPERATION_STATUS,
        len(table),
        done=done,
        pinned=read_flags(table, "pinned", default=False),
        pinned_machine=[
            indices[0] if is_named and indices else -1
            for indices, is_named in zip(machine_indices, is_pinned_to_machine, strict=True)
        ],
        pinned_start=table.read_numbers("pinned_start", math.nan, minimum=-math.inf),
    )


def read_details(tables: list[Table]) -> dict[str, list[Any]]:
    """Return the product, family, quantity and all unread columns by header, with a cell for each job."""
    details: dict[str, list[Any]] = {}
    offset = 0
    job_count = sum(map(len, tables))
    for table in tables:
        columns = [
            (name, table.read_texts(name)) for name in ("product", "family") if table.get_filled_mask(name).any()
        ]
        if table.get_filled_mask("quantity").any():
            columns.append(("quantity", read_quantities(table).tolist()))
        columns += [
            (table.get_header(name), table.get_cells(name)) for name in _DETAIL_COLUMNS if table.has_column(name)
        ]
        columns += [
            (table.get_header(name), table.get_cells(name)) for name in ("after", "before") if table.has_column(name)
        ]
        columns += table.get_derived_columns()
        used_headers: set[str] = set()
        for header, cells in (*columns, *table.get_unused_columns()):
            while header in used_headers:
                header += "'"
            used_headers.add(header)
            values = [cell if isinstance(cell, _DETAIL_TYPES) else format_cell(cell) for cell in cells]
            details.setdefault(header, [""] * job_count)[offset : offset + len(table)] = values
        offset += len(table)
    return details
