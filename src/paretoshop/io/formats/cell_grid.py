"""The cells of a worksheet, as every workbook reader collects them, and the resolution of merged ranges."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from paretoshop.errors import InputError
from paretoshop.io.formats.cells import format_column_letters

# The largest sheet of Excel and LibreOffice (with very large spreadsheets enabled).
MAX_ROW_COUNT = 2**24
MAX_COLUMN_COUNT = 2**14


class CellRange(NamedTuple):
    """Zero-based, with inclusive bounds."""

    top: int
    left: int
    bottom: int
    right: int


class CellBudget:
    """Bounds the cells of one workbook, including those that gaps, repetition and merged ranges imply."""

    def __init__(self, label: str, max_cell_count: int) -> None:
        self.label = label
        self.max_cell_count = max_cell_count
        self._cell_count = 0

    def reserve_cells(self, cell_count: int, sheet_name: str, row_index: int, column_index: int) -> None:
        self._cell_count += cell_count
        if self._cell_count > self.max_cell_count:
            address = f"{format_column_letters(column_index)}{row_index + 1}"
            raise InputError(
                f"{self.label}, sheet {sheet_name}, cell {address}: the workbook "
                f"spans more than {self.max_cell_count:,} cells, the limit for a file of its size; delete distant cells"
            )


class WorksheetGrid:
    """A row ends at its last value, so a distant cell allocates one row and not a rectangle."""

    def __init__(self, name: str, is_hidden: bool, budget: CellBudget) -> None:
        self.name = name
        self.is_hidden = is_hidden
        self._budget = budget
        self.rows: list[list[Any]] = []  # adjacent empty rows share one list
        self.hidden_rows: set[int] = set()
        self.merged_ranges: list[CellRange] = []

    def set_row(self, row_index: int, cells: list[Any], is_hidden: bool) -> None:
        """Store `cells`, which must not end in an empty cell. An empty row is not stored."""
        if not cells:
            return
        if not 0 <= row_index < MAX_ROW_COUNT:
            raise ValueError(f"row {row_index + 1} is out of range")
        new_row_count = max(0, row_index + 1 - len(self.rows))
        self._budget.reserve_cells(new_row_count + len(cells), self.name, row_index, len(cells) - 1)
        self.rows += [[]] * new_row_count
        stored_cells = self.rows[row_index]
        self.rows[row_index] = cells
        for column_index, value in enumerate(stored_cells):  # some writers emit a row in several parts
            if value != "":
                set_cell(cells, column_index, value)
        if is_hidden:
            self.hidden_rows.add(row_index)

    def resolve_merged_ranges(self) -> None:
        """Copy each merged value to the data cells that it covers, which would otherwise take their defaults."""
        spans_by_row = defaultdict[int, list[CellRange]](list)
        for merged_range, row_index, value in list(self._clear_merged_ranges()):
            cells = self.rows[row_index]
            # A row with no value of its own is the lower part of a double-height row, not a second record.
            if value != "" and _count_values(cells):
                self._budget.reserve_cells(max(0, merged_range.left - len(cells)), self.name, row_index, 0)
                set_cell(cells, merged_range.left, value)
                if merged_range.right > merged_range.left:
                    spans_by_row[row_index].append(merged_range)
        if spans_by_row:
            self._fill_across(spans_by_row)

    def _clear_merged_ranges(self) -> Iterator[tuple[CellRange, int, Any]]:
        """Clear the covered cells, whose contents are not displayed. Yield each range's rows with its value."""
        for merged_range in self.merged_ranges:
            top, left, bottom, right = merged_range
            value = self.rows[top][left] if top < len(self.rows) and left < len(self.rows[top]) else ""
            row_indices = range(top, min(bottom + 1, len(self.rows)))
            self._budget.reserve_cells(len(row_indices), self.name, top, left)
            for row_index in row_indices:
                if cells := self.rows[row_index]:
                    for column_index in range(left + 1 if row_index == top else left, min(right + 1, len(cells))):
                        cells[column_index] = ""
                    yield merged_range, row_index, value

    def _fill_across(self, spans_by_row: dict[int, list[CellRange]]) -> None:
        """Fill the columns that have a header, taken to be the first of the fullest rows above.

        A value alone in its row is a title. Text in a row that is fuller, or as full and longer, is itself a header.
        """
        header_cells = list[Any]()
        header_value_count = 0
        for row_index, cells in enumerate(self.rows[: max(spans_by_row) + 1]):
            if not cells:
                continue
            value_count = _count_values(cells)
            original_cells = cells.copy()
            is_header = (value_count, len(cells)) > (header_value_count, len(header_cells))
            for _, left, _, right in spans_by_row.get(row_index, ()):
                value = cells[left]
                if value_count == 1 or (is_header and isinstance(value, str)):
                    continue
                column_indices = range(left + 1, min(right + 1, len(header_cells)))
                self._budget.reserve_cells(len(column_indices), self.name, row_index, left)
                for column_index in column_indices:
                    if header_cells[column_index] != "":
                        set_cell(cells, column_index, value)
            if value_count > header_value_count:
                header_cells = original_cells
                header_value_count = value_count


def set_cell(cells: list[Any], column_index: int, value: Any) -> None:
    """Assign to `cells[column_index]`, padding the row with empty cells if it is too short."""
    if column_index >= MAX_COLUMN_COUNT:
        raise ValueError(f"column {column_index + 1} is out of range")
    if column_index == len(cells):
        cells.append(value)
    else:
        cells.extend([""] * (column_index + 1 - len(cells)))
        cells[column_index] = value


def _count_values(cells: list[Any]) -> int:
    return len(cells) - cells.count("")
