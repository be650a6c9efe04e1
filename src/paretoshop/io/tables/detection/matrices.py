"""Converts a from-to matrix of setup or transport times into a list of rows."""

import itertools
from dataclasses import dataclass

from paretoshop.io.formats.sheets import Sheet
from paretoshop.io.tables.cell_text import format_cell, is_blank
from paretoshop.io.tables.headers import MAX_HEADER_SEARCH_ROWS, split_header
from paretoshop.io.tables.table import normalize_name


@dataclass(frozen=True, kw_only=True)
class _UnpivotedSheet(Sheet):
    source_cells: list[tuple[int, int]]  # for each row, the (row, column) of its matrix cell

    def format_address(self, row: int, column: int | None = None) -> str:
        return super().format_address(*self.source_cells[row])


def unpivot_matrix(sheet: Sheet) -> Sheet | None:
    """Return `sheet` as rows of from, to and time; None unless its row labels equal its column labels."""
    non_empty_rows = [index for index, row in enumerate(sheet.rows) if not all(map(is_blank, row))]
    for position, header_row in enumerate(non_empty_rows[:MAX_HEADER_SEARCH_ROWS]):
        header = sheet.rows[header_row]
        data_rows = non_empty_rows[position + 1 :]
        data_columns = [index for index, cell in enumerate(header) if not is_blank(cell)][
            -len(data_rows) or len(header) :
        ]
        if len(data_columns) < max(2, len(data_rows)) or (label_column := data_columns[0] - 1) < 0:
            continue
        names = [
            "" if label_column >= len(sheet.rows[row]) else format_cell(sheet.rows[row][label_column])
            for row in data_rows
        ]
        if sorted(map(normalize_name, names)) != sorted(
            normalize_name(format_cell(header[index])) for index in data_columns
        ):
            continue
        rows = [["from", "to", f"time ({split_header(header[label_column])[1]})"]]
        source_cells = [(header_row, label_column)]
        for (row, name), column in itertools.product(zip(data_rows, names, strict=True), data_columns):
            if column < len(cells := sheet.rows[row]) and format_cell(cells[column]) not in ("", "-", "–"):
                rows.append([name, header[column], cells[column]])
                source_cells.append((row, column))
        return _UnpivotedSheet(
            sheet.name, sheet.label, rows, sheet.file_type, sheet.delimiter, source_cells=source_cells
        )
    return None
