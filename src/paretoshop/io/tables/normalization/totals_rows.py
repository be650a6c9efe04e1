"""Removes the rows of totals and subtotals that reports add to a table."""

import functools
import math
import re
from typing import Any

import numpy as np

from paretoshop.io.parsers.numbers import detect_decimal_marks, parse_number
from paretoshop.io.tables.cell_text import format_cell, is_blank
from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.schema import JOBS, MACHINES, OPERATIONS, SECONDARY_RESOURCES
from paretoshop.io.tables.table import TOTALS_LABELS, Table
from paretoshop.runtime.arrays import Floats

_KEY_COLUMNS = {JOBS: "job", OPERATIONS: "job", MACHINES: "machine", SECONDARY_RESOURCES: "resource"}
_LABELS = sorted({*TOTALS_LABELS, "summe", "gesamt", "gesamtsumme", "zwischensumme"})
_LABEL = re.compile(rf"\b(?:{'|'.join(_LABELS)})\b")
_COLUMNS_WITHOUT_SUM = ("step", "machine", "due", "release")
_RELATIVE_TOLERANCE = 1e-3  # a report may sum values that it displays rounded


def filter_totals_rows(tables: Tables) -> None:
    """Drop each row that has a label like `Total` and a sum of the rows above. The label alone could be a name."""
    for schema, key in _KEY_COLUMNS.items():
        for table in tables[schema]:
            if rows := _select_rows_with_sums(table, _find_labelled_rows(table, key)):
                table.diagnostics.warnings.append(
                    f"{table.format_address(rows[0])}: left out this row of totals"
                    + (f", and {len(rows) - 1:,} more" if len(rows) > 1 else "")
                )
                table.drop_rows(np.isin(np.arange(len(table)), rows))


def _has_label(cell: Any) -> bool:
    return isinstance(cell, str) and _LABEL.search(cell.casefold()) is not None


def _find_labelled_rows(table: Table, key: str) -> list[int]:
    """The label is in the column `key`, or in any column if `key` is blank."""
    keys = table.get_cells(key)
    key_text = "\n".join(map(str, keys)).casefold()
    rows = set()
    if any(label in key_text for label in _LABELS):  # much faster than a search in each cell
        rows = {row for row, cell in enumerate(keys) if _has_label(cell) and _is_totals_key(keys, row)}
    unnamed_rows = table.select_rows(blank_rows := np.flatnonzero(~table.get_filled_mask(key)).tolist())
    for index, _, _ in table.list_headers():
        rows.update(
            row for row, cell in zip(blank_rows, unnamed_rows.get_cells_at(index), strict=True) if _has_label(cell)
        )
    columns = [table.get_cells(name) for name in _COLUMNS_WITHOUT_SUM if name != key] if rows else []
    return sorted(row for row in rows if all(is_blank(cells[row]) or _is_only_label(cells[row]) for cells in columns))


def _is_totals_key(keys: list[Any], row: int) -> bool:
    """Accept `Total`, `WO-1 total` after WO-1, and `Report total` in the last row, but not a job `Total Energy 7`."""
    previous_key = format_cell(keys[row - 1]) if row else ""
    is_subtotal = bool(previous_key) and re.search(rf"\b{re.escape(previous_key)}\b", keys[row]) is not None
    return _is_only_label(keys[row]) or is_subtotal or 1 < row == len(keys) - 1


def _is_only_label(cell: Any) -> bool:
    return format_cell(cell).casefold().rstrip(":") in _LABELS


def _select_rows_with_sums(table: Table, rows: list[int]) -> list[int]:
    """A sum covers all rows above, or those since the previous row in `rows`."""
    if not rows:
        return []
    has_sum = np.zeros(len(rows), bool)
    for index, _, _ in table.list_headers():
        values = _parse_numbers(table.get_cells_at(index))
        stated_sums = values[rows]
        values[rows] = 0.0
        totals = np.nancumsum(values)[rows]
        for sums in (totals, np.diff(totals, prepend=0.0)):
            has_sum |= (sums > 0) & np.isclose(stated_sums, sums, rtol=_RELATIVE_TOLERANCE)
        if has_sum.all():
            break
    return np.array(rows)[has_sum].tolist()


def _parse_numbers(cells: list[Any]) -> Floats:
    """Return NaN for a cell that is not a number."""
    marks = detect_decimal_marks({cell for cell in cells if isinstance(cell, str) and cell[:1].isdecimal()})

    @functools.cache
    def parse_cell(cell: str | float) -> float:
        try:
            return parse_number(cell, marks, is_point_default=True)
        except ValueError:
            return math.nan

    return np.array([parse_cell(cell) if isinstance(cell, str | int | float) else math.nan for cell in cells], float)
