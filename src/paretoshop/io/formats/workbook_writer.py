"""Writes tables as an xlsx file. Text is always written as a string, never as a formula."""

import datetime as dt
import io
import itertools
import math
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from paretoshop.io.formats.sheet_xml import insert_rows, needs_two_decimals
from paretoshop.io.formats.text_writer import CellGrid, simplify_number
from paretoshop.io.tables.schema import SHOP_TABLES

MAX_SHEET_ROWS = 1_048_576
# in UTF-16 code units
_MAX_SHEET_NAME_LENGTH = 31
_MAX_CELL_LENGTH = 32_767
_MAX_COLUMN_WIDTH = 90  # in characters
_COLUMN_PADDING = 3
_FLOAT_WIDTH = 9
_WIDTH_SAMPLE_ROWS = 200
_MAX_DIRECTLY_WRITTEN_ROWS = 1000  # the rows of a larger workbook go through `insert_rows`

_COLUMN_HELP = {(schema.name, column.name): column.help for schema in SHOP_TABLES for column in schema.columns}
_DATETIME_FORMAT = "ddd yyyy-mm-dd hh:mm"
_DATE_FORMAT = "yyyy-mm-dd"


def _truncate_utf16(text: str, max_length: int) -> str:
    """Excel measures text in UTF-16 code units. A surrogate pair is never split."""
    return text.encode("utf-16-le", "ignore")[: 2 * max_length].decode("utf-16-le", "ignore")


def _fit_cell_text(text: str) -> str:
    if len(text) <= _MAX_CELL_LENGTH // 2 or _truncate_utf16(text, _MAX_CELL_LENGTH) == text:
        return text
    return _truncate_utf16(text, _MAX_CELL_LENGTH - 1) + "…"


def make_unique_sheet_names(requested_names: Iterable[str], reserved_names: Collection[str]) -> list[str]:
    """Return names that Excel allows, unique among themselves and `reserved_names` when case is ignored."""
    names = []
    used_names = {"history", *(name.casefold() for name in reserved_names)}
    for requested_name in requested_names:
        valid_name = re.sub(r"[\[\]:*?/\\\x00-\x1f]", "-", requested_name)
        for copy_number in itertools.count(1):
            suffix = f" ({copy_number})" if copy_number > 1 else ""
            name = (_truncate_utf16(valid_name, _MAX_SHEET_NAME_LENGTH - len(suffix)).strip("' ") or "-") + suffix
            if name.casefold() not in used_names:
                break
        names.append(name)
        used_names.add(name.casefold())
    return names


def _estimate_width(cell: Any) -> int:
    if isinstance(cell, str):
        return len(cell)
    if isinstance(cell, dt.datetime):
        return len(_DATETIME_FORMAT)
    if isinstance(cell, float):
        return _FLOAT_WIDTH
    return len(str(simplify_number(cell) or ""))


class _CellFormats(NamedTuple):
    header: Any
    datetime: Any
    date: Any
    two_decimals: Any


def build_workbook(sheets: dict[str, CellGrid], comments: bool = False, locked: Collection[str] = ()) -> bytes:
    """Return an xlsx file of `sheets`, whose first rows are headers.

    If `comments` is true, the headers of shop tables get their help text. The sheets named in `locked` are read-only.
    """
    import xlsxwriter

    data = io.BytesIO()
    is_large = sum(map(len, sheets.values())) > _MAX_DIRECTLY_WRITTEN_ROWS
    with xlsxwriter.Workbook(data, {"in_memory": True}) as workbook:
        formats = _CellFormats(
            header=workbook.add_format({"bold": True, "bottom": 1, "bg_color": "#E8EEF4"}),
            datetime=workbook.add_format({"num_format": _DATETIME_FORMAT, "align": "left"}),
            date=workbook.add_format({"num_format": _DATE_FORMAT, "align": "left"}),
            two_decimals=workbook.add_format({"num_format": "#,##0.00"}),
        )
        for name, rows in sheets.items():
            worksheet = _add_worksheet(workbook, name, is_locked=name in locked)
            for column_index, (header, width) in enumerate(zip(rows[0], _compute_column_widths(rows), strict=True)):
                worksheet.set_column(column_index, column_index, width)
                worksheet.write_string(0, column_index, _fit_cell_text(header), formats.header)
                if comments and (name, header) in _COLUMN_HELP:
                    worksheet.write_comment(0, column_index, _COLUMN_HELP[name, header], {"x_scale": 2})
            if is_large:
                for column_index, cell_format in enumerate((formats.datetime, formats.date, formats.two_decimals)):
                    worksheet.write_blank(1, column_index, None, cell_format)
            else:
                for row_index, row in enumerate(rows[1:], 1):
                    _write_row(worksheet, row_index, row, formats)
    return insert_rows(data.getvalue(), list(sheets.values()), _fit_cell_text) if is_large else data.getvalue()


def _add_worksheet(workbook: Any, name: str, is_locked: bool) -> Any:
    worksheet = workbook.add_worksheet(name)
    worksheet.freeze_panes(1, 0)
    worksheet.set_landscape()
    worksheet.fit_to_pages(1, 0)
    worksheet.repeat_rows(0)
    worksheet.set_header("&C&A")  # the sheet name, centred
    if is_locked:
        worksheet.protect("", {"format_columns": True, "format_rows": True})
    return worksheet


def _compute_column_widths(rows: CellGrid) -> list[int]:
    """Rows that differ in length from the header, such as a single cell of prose, do not count."""
    columns = zip(*(row for row in rows[:_WIDTH_SAMPLE_ROWS] if len(row) == len(rows[0])), strict=True)
    return [min(_MAX_COLUMN_WIDTH, max(map(_estimate_width, set(cells))) + _COLUMN_PADDING) for cells in columns]


def _write_row(worksheet: Any, row_index: int, row: Sequence[Any], formats: _CellFormats) -> None:
    for column_index, cell in enumerate(row):
        if isinstance(cell, str):
            if cell:
                worksheet.write_string(row_index, column_index, _fit_cell_text(cell))
        elif isinstance(cell, dt.date):
            date_format = formats.datetime if isinstance(cell, dt.datetime) else formats.date
            worksheet.write_datetime(row_index, column_index, cell, date_format)
        elif isinstance(cell, bool):
            worksheet.write_boolean(row_index, column_index, cell)
        elif cell is not None and math.isfinite(cell):
            worksheet.write_number(
                row_index, column_index, cell, formats.two_decimals if needs_two_decimals(cell) else None
            )
