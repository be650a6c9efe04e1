"""A sheet interpreted with a schema: header lookup, typed column access and error reporting."""

import copy
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.io.formats.cells import InvalidCell
from paretoshop.io.formats.sheets import Sheet
from paretoshop.io.parsers.numbers import MAX_MAGNITUDE, detect_decimal_marks, parse_number, parse_plain_number
from paretoshop.io.tables.cell_text import find_filled_cells, format_cell, format_names, is_blank, is_blank_row
from paretoshop.io.tables.diagnostics import Diagnostics
from paretoshop.io.tables.headers import (
    find_header,
    format_mapping,
    get_alias,
    get_mapped_header,
    match_columns,
    split_header,
)
from paretoshop.io.tables.schema import AMOUNT_PREFIX, ATTRIBUTE_PREFIX, SHOP_TABLES, TOOL_PREFIX
from paretoshop.io.tables.schema_types import ColumnKind, Schema
from paretoshop.model.categorical import categorize, factorize
from paretoshop.runtime.arrays import Floats

TOTALS_LABELS = {"total", "totals", "subtotal", "grand total", "sum"}
_MAX_HEADERS_LISTED = 12
_MAX_EMPTY_ROW_COUNT = 100  # a lone cell below more empty rows than this is not part of the table
_DERIVED_PREFIXES = (TOOL_PREFIX, AMOUNT_PREFIX, ATTRIBUTE_PREFIX)
SECOND_COLUMN = "second {}"  # the temporary name of a time column until it is joined to its date column


class Table:
    """The non-empty rows below a sheet's header. Each `row` parameter is a zero-based index into these rows."""

    def __init__(self, sheet: Sheet, schema: Schema, diagnostics: Diagnostics) -> None:
        self.sheet = sheet
        self.schema = schema
        self.diagnostics = diagnostics
        self._header_row, _ = find_header(sheet, schema)
        header = sheet.rows[self._header_row] if sheet.rows else []
        self._sheet_row_indices = [
            row_index
            for row_index, row in enumerate(sheet.rows[self._header_row + 1 :], self._header_row + 1)
            if row != header and not is_blank_row(row)
        ]
        self._rows = [sheet.rows[row_index] for row_index in self._sheet_row_indices]
        self._column_indices: dict[str, int] = {}
        self._cells_by_name: dict[str, list[Any]] = {}
        self._kinds: dict[str, ColumnKind] = {column.name: column.kind for column in schema.columns}
        self._parsed_columns: dict[str, tuple[Floats, np.ndarray]] = {}
        self.known_spellings: dict[str, str] = schema.spellings  # candidates for a misspelt header
        self.deferred_errors: dict[int, str] | None = None  # if set, row errors are stored here, not reported
        self.unused_headers: dict[int, str] = {}
        self._report_stray_cells()
        self._read_header(header)

    def _report_stray_cells(self) -> None:
        """Report isolated cells far below the table, and drop their rows to avoid follow-up errors."""
        is_stray = [False] * len(self._rows)
        for row in (np.flatnonzero(np.diff(self._sheet_row_indices) - 1 > _MAX_EMPTY_ROW_COUNT) + 1).tolist():
            previous_index, row_index = self._sheet_row_indices[row - 1 : row + 1]
            indices = [index for index, cell in enumerate(self._rows[row]) if not is_blank(cell)]
            if len(indices) == 1:
                is_stray[row] = True
                address = self.sheet.format_address(row_index, indices[0])
                self.diagnostics.add_root_cause(
                    f"{address}: {quote_value(self._rows[row][indices[0]])} is a stray cell, "
                    f"{row_index - previous_index:,} rows below the table; delete it or move it up"
                )
        self.drop_rows(is_stray)

    def get_titles(self) -> list[str]:
        """Return the text of the cells above the header."""
        return [format_cell(cell) for row in self.sheet.rows[: self._header_row] for cell in row if not is_blank(cell)]

    def _read_header(self, header: Sequence[Any]) -> None:
        names = match_columns(self.sheet, self._header_row, self.schema) if header else {}
        for index, cell in enumerate(header):
            if name := names.get(index):
                is_joinable = self.has_column(name) and self._kinds[name] == "datetime" and self.schema in SHOP_TABLES
                self.assign_column(index, SECOND_COLUMN.format(name) if is_joinable else name, "text")
            elif not is_blank(cell):
                self.unused_headers[index] = format_cell(cell)
        missing_names = [
            column.name for column in self.schema.columns if column.required and not self.has_column(column.name)
        ]
        self.has_required_columns = not (missing_names and (self._rows or self.unused_headers))
        if not self.has_required_columns:
            self.report_missing_column(" or ".join(missing_names), missing_names[0])
        self.data_row_count = len(self._rows)  # counted before a missing column drops them
        if missing_names:
            self.keep_rows([])
        if self.sheet.file_type == "csv" and max(map(len, self._rows), default=0) > len(header):
            for row, cells in enumerate(self._rows):
                if len(cells) > len(header) and not all(map(is_blank, cells[len(header) :])):
                    self.add_error(row, None, f"has {len(cells)} cells, but the header has {len(header)}")

    def report_missing_column(self, description: str, name: str, candidates: Sequence[str] = ()) -> None:
        """Report that the column `name` is absent, with the mapping that would supply it."""
        message = f"{self.sheet.label}: found no column named {description}"
        if headers := (list(candidates) or list(self.unused_headers.values()))[:_MAX_HEADERS_LISTED]:
            message += f"; if that is one of {', '.join(map(quote_value, headers))}, rename it or map it"
            if self.schema in SHOP_TABLES:
                message += f", as in {format_mapping(headers[0], name)}"
        self.diagnostics.add_root_cause(message)

    def assign_column(self, index: int, name: str, kind: ColumnKind = "duration") -> None:
        """Read the sheet column at `index` as `name`. `kind` applies if the schema has no such column."""
        if name in self._column_indices:
            self.report_duplicate_column(index, name)
        self._column_indices.setdefault(name, index)
        self._kinds.setdefault(name, kind)
        self.unused_headers.pop(index, None)

    def report_duplicate_column(self, index: int, name: str) -> None:
        self.diagnostics.add_root_cause(
            f"{self.describe_header_at(index)}: a second column for {name}; remove or rename one"
        )

    def unassign_column(self, name: str) -> int:
        """Stop reading the column `name`, and return its index."""
        self._cells_by_name.pop(name, None)
        return self._column_indices.pop(name)

    def restore_header(self, name: str) -> None:
        """Treat the column `name` as one that is not read."""
        header = self.get_header(name)
        self.unused_headers[self.unassign_column(name)] = header

    def set_cells(self, name: str, cells: list[Any], source: str | None = None) -> None:
        """Replace a column's cells. A new column takes the header and the addresses of the column `source`."""
        self._column_indices.setdefault(name, self._column_indices[source or name])
        self._kinds.setdefault(name, "duration" if name == "unit_time" else "text")
        self._cells_by_name[name] = cells

    def keep_rows(self, rows: Sequence[int]) -> None:
        """Keep only `rows`, in that order. Cell addresses in messages are unaffected."""
        self._rows = [self._rows[row] for row in rows]
        self._sheet_row_indices = [self._sheet_row_indices[row] for row in rows]
        self._cells_by_name = {name: [cells[row] for row in rows] for name, cells in self._cells_by_name.items()}

    def drop_rows(self, is_dropped: Sequence[bool] | np.ndarray) -> None:
        if any(is_dropped):
            self.keep_rows(np.flatnonzero(~np.asarray(is_dropped)).tolist())

    def select_columns(self, schema: Schema, names: Iterable[str]) -> Table:
        """Return a table of `schema` with the same rows and only the columns `names`."""
        table = copy.copy(self)
        table.schema = schema
        table._column_indices = {name: self._column_indices[name] for name in names if self.has_column(name)}
        table._cells_by_name = {name: cells for name, cells in self._cells_by_name.items() if table.has_column(name)}
        table._parsed_columns = {}
        table.unused_headers = dict(self.unused_headers)
        return table

    def select_rows(self, rows: list[int]) -> Table:
        """Return a table with the same columns and parsed values, and only `rows`."""
        table = self.select_columns(self.schema, self.column_names)
        table.keep_rows(rows)
        table._parsed_columns = {
            name: (values[rows], mask[rows]) for name, (values, mask) in self._parsed_columns.items()
        }
        return table

    def find_hidden_rows(self) -> list[bool]:
        hidden = self.sheet.hidden_rows
        return [row_index in hidden for row_index in self._sheet_row_indices] if hidden else []

    def is_mapped(self, name: str) -> bool:
        """Return whether the user's mapping, rather than its header, made this column `name`."""
        return get_alias(self.sheet, self.get_header(name)) is not None

    @property
    def column_names(self) -> list[str]:
        return list(self._column_indices)

    def format_header_address(self, index: int) -> str:
        return self.sheet.format_address(self._header_row, index)

    def describe_header_at(self, index: int) -> str:
        return f"{self.format_header_address(index)} ({quote_value(self.sheet.rows[self._header_row][index])})"

    def describe_header(self, name: str) -> str:
        """Return the address and text of the header of column `name`, for messages."""
        return self.describe_header_at(self._column_indices[name])

    def get_unit(self, name: str) -> str:
        """Return the unit in the header of column `name`, after mapping; "" if there is none."""
        return split_header(get_mapped_header(self.sheet, self.get_header(name)))[1] if self.has_column(name) else ""

    def get_header(self, name: str) -> str:
        return format_cell(self.sheet.rows[self._header_row][self._column_indices[name]])

    def get_columns_of_kind(self, kind: ColumnKind) -> list[str]:
        return [name for name in self._column_indices if self._kinds[name] == kind]

    def get_header_mapping(self) -> dict[str, str]:
        """Return for each header the column that it is read as, or "" if it is not read."""
        return {header: name for _, header, name in self.list_headers()}

    def list_headers(self) -> list[tuple[int, str, str]]:
        """Return the index and text of each header, and the first column that it is read as; "" if it is not read."""
        names = {index: name for name, index in reversed(self._column_indices.items())}
        header = self.sheet.rows[self._header_row] if self.sheet.rows else []
        return [
            (index, format_cell(cell), names.get(index, "")) for index, cell in enumerate(header) if not is_blank(cell)
        ]

    def get_columns_with_prefix(self, prefix: str | tuple[str, ...]) -> list[str]:
        return [name for name in self._column_indices if name.startswith(prefix)]

    def get_derived_columns(self) -> list[tuple[str, list[Any]]]:
        """Return the header and the original cells of each column of tools, amounts or attribute values."""
        headers = self.list_headers()
        return [
            (header, self.get_cells_at(index)) for index, header, name in headers if name.startswith(_DERIVED_PREFIXES)
        ]

    def get_unused_columns(self) -> list[tuple[str, list[Any]]]:
        return [(header, self.get_cells_at(index)) for index, header in self.unused_headers.items()]

    def warn_about_headers(self, unused_prefix: str = "did not use") -> None:
        """Warn about headers matched by a fallback name, and about unread ones, prefixed by `unused_prefix`."""
        column_names = {column.name for column in self.schema.columns}
        fallback_matches = [
            f"{header} as {name}"
            for header, name in self.get_header_mapping().items()
            if name in column_names
            and self.schema.spellings.get(split_header(get_mapped_header(self.sheet, header))[0]) is None
        ]
        if fallback_matches:
            self.diagnostics.warnings.append(f"{self.sheet.label}: read {', '.join(fallback_matches)}")
        if self.unused_headers:
            self.diagnostics.warnings.append(
                f"{self.sheet.label}: {unused_prefix} {', '.join(self.unused_headers.values())}"
            )

    def __len__(self) -> int:
        return len(self._rows)

    def has_column(self, name: str) -> bool:
        return name in self._column_indices

    def format_address(self, row: int, name: str | None = None) -> str:
        return self.sheet.format_address(self._sheet_row_indices[row], self._column_indices.get(name or ""))

    def describe_error(self, row: int, name: str | None, reason: str) -> str:
        cell = self.get_cells(name)[row] if name and self.has_column(name) else ""
        is_derived = name is not None and name.startswith(_DERIVED_PREFIXES)
        subject = f"{self.get_header(name) if is_derived else name} " if name else ""
        if text := format_cell(cell):
            subject += f"{quote_value(text)} "
        return f"{self.format_address(row, name)}: {subject}{cell.reason if isinstance(cell, InvalidCell) else reason}"

    def add_error(self, row: int, name: str | None, reason: str) -> None:
        """Report an error in the cell of column `name`, or in the whole row if `name` is None."""
        message = self.describe_error(row, name, reason)
        if self.deferred_errors is None:
            self.diagnostics.errors.append(message)
        else:
            self.deferred_errors.setdefault(row, message)

    def add_errors_where(self, is_invalid: Iterable[Any], name: str | None, reason: str) -> None:
        for row in np.flatnonzero(np.asarray(is_invalid)):
            self.add_error(int(row), name, reason)

    def get_cells_at(self, index: int) -> list[Any]:
        try:
            return [cells[index] for cells in self._rows]
        except IndexError:
            return [cells[index] if index < len(cells) else "" for cells in self._rows]

    def get_cells(self, name: str) -> list[Any]:
        if (index := self._column_indices.get(name)) is None:
            return [""] * len(self)
        if name not in self._cells_by_name:
            self._cells_by_name[name] = self.get_cells_at(index)
        return self._cells_by_name[name]

    def get_filled_mask(self, name: str) -> np.ndarray:
        """Return a mask of the rows whose cell in column `name` is not blank."""
        if not self.has_column(name):
            return np.zeros(len(self), bool)
        return find_filled_cells(self.get_cells(name))

    def find_instances(self, name: str, cell_type: type) -> np.ndarray:
        """Return a mask of the rows whose cell in column `name` is an instance of `cell_type`."""
        cells = self.get_cells(name)
        if not any(issubclass(actual_type, cell_type) for actual_type in set(map(type, cells))):
            return np.zeros(len(self), bool)
        return np.array([isinstance(cell, cell_type) for cell in cells], bool)

    def read_texts(self, name: str, required: bool = False) -> list[str]:
        cells = self.get_cells(name)
        texts = format_names(cells) if self.has_column(name) else cells
        if texts is None:
            self.add_errors_where(
                [isinstance(cell, InvalidCell | list | dict) for cell in cells], name, "is not a name"
            )
            texts = [format_cell(cell) for cell in cells]
        if required and not all(texts):
            self.add_errors_where([not text for text in texts], name, "is missing")
        return texts

    def read_row_names(self, name: str) -> list[str]:
        """Return the required identifier column `name`. A totals row is an error, not another job or machine."""
        names = self.read_texts(name, required=True)
        for row, text in enumerate(names):
            if text.casefold().rstrip(":") in TOTALS_LABELS:
                self.add_error(
                    row, name, "looks like a line of totals, but has no sum of a column; remove or rename it"
                )
        return names

    def read_keywords(self, name: str, allowed: Sequence[str]) -> list[str]:
        """Return the case-folded keywords in column `name`. A blank cell defaults to `allowed[0]`."""
        words = categorize(self.read_texts(name)).map_values(lambda text: text.casefold() or allowed[0])
        is_allowed = words.map_to_array(allowed.__contains__, bool)
        self.add_errors_where(~is_allowed, name, f"is unknown; use {' or '.join(allowed)}")
        return words.list_cells()

    def read_numbers(self, name: str, default: float | Floats | None, minimum: float = 0.0) -> Floats:
        """Return the numbers in column `name`, with NaN for an invalid cell.

        A blank cell takes `default`, or is an error if that is None. A value below `minimum` is an error.
        """
        values, is_blank_cell = self._parsed_columns.get(name) or self.parse_column(name)
        self.add_errors_where(
            (values < minimum) & ~is_blank_cell, name, "must be above 0" if minimum else "must not be negative"
        )
        if default is None:
            self.add_errors_where(is_blank_cell, name, "is missing")
        return np.where(is_blank_cell, math.nan if default is None else default, values)

    def set_parsed_values(self, name: str, values: Floats) -> None:
        """Store `values`, which are in the shop's units, as the parsed content of column `name`."""
        self._parsed_columns[name] = values, ~self.get_filled_mask(name)

    def parse_number(self, cell: Any) -> float:
        """Parse `cell` with this table's decimal mark. Raises ValueError."""
        return parse_number(cell, self._decimal_marks, is_point_default=self.sheet.delimiter != ";")

    def parse_column(
        self, name: str, parse_cell: Callable[[int, Any], float] | None = None, is_skipped: np.ndarray | None = None
    ) -> tuple[Floats, np.ndarray]:
        """Return the values of column `name` and a mask of its blank cells.

        `parse_cell` receives the row index and the content of each cell that is not a plain number. The rows
        in the mask `is_skipped`, which the caller has parsed already, are NaN.
        """
        if not self.has_column(name):
            return np.zeros(len(self)), np.ones(len(self), bool)
        cells = self.get_cells(name)
        if set(map(type, cells)) <= {int, float} and all(abs(cell) <= MAX_MAGNITUDE for cell in cells):
            return np.array(cells, float), np.zeros(len(self), bool)
        is_pending = np.ones(len(self), bool) if is_skipped is None else ~is_skipped
        pending_cells = itertools.compress(cells, is_pending.tolist())
        texts, codes = factorize([cell if type(cell) is str else "" for cell in pending_cells])
        values = np.full(len(self), math.nan)
        values[is_pending] = np.array(list(map(parse_plain_number, texts)))[codes]
        is_blank_cell = np.zeros(len(self), bool)
        for row in np.flatnonzero(np.isnan(values) & is_pending).tolist():
            if is_blank(cell := cells[row]):
                is_blank_cell[row] = True
                continue
            try:
                values[row] = parse_cell(row, cell) if parse_cell else self.parse_number(cell)
            except ValueError as error:
                self.add_error(row, name, str(error))
        return values, is_blank_cell

    @functools.cached_property
    def _decimal_marks(self) -> str:
        cells = (cell for name in self._column_indices if self._kinds[name] != "text" for cell in self.get_cells(name))
        return detect_decimal_marks({cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)})


def normalize_name(name: str) -> str:
    return " ".join(name.casefold().split())
