"""Reads OpenDocument spreadsheets in one streaming pass, without expanding repeated empty rows or columns."""

import bisect
import datetime as dt
from typing import Any
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from paretoshop.io.formats.cell_grid import CellBudget, CellRange, WorksheetGrid, set_cell
from paretoshop.io.formats.cells import InvalidCell
from paretoshop.io.formats.number_formats import EPOCH_1900, NumberConverter, convert_iso_value, create_converter
from paretoshop.io.formats.xml_parts import iterate_elements

_OFFICE, _TABLE, _TEXT, _STYLE, _NUMBER = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "datastyle")
)
# Names that are looked up for every cell.
_COLUMNS_REPEATED = _TABLE + "number-columns-repeated"
_ROWS_SPANNED = _TABLE + "number-rows-spanned"
_COLUMNS_SPANNED = _TABLE + "number-columns-spanned"
_STYLE_NAME = _TABLE + "style-name"
_VALUE_TYPE = _OFFICE + "value-type"
_VALUE = _OFFICE + "value"
_PARAGRAPH = _TEXT + "p"
_FORMULA = _TABLE + "formula"
_STRING_VALUE = _OFFICE + "string-value"
_EXTENDED_VALUE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"

_STYLE_CONTAINER_TAGS = {_OFFICE + "styles", _OFFICE + "automatic-styles"}
_CONTENT_TAGS = _STYLE_CONTAINER_TAGS | {_TABLE + name for name in ("null-date", "table-column", "table-row")}
_FORMAT_SYMBOLS = {"year": "y", "month": "m", "day": "d", "hours": "h", "minutes": "m", "seconds": "s"}
_MAX_ROW_REPEAT_COUNT = 10_000  # for a row with values
_MAX_SPACE_COUNT = 100  # longer runs of spaces are padding, and are shortened
_MAX_INTEGER_DIGITS = 50
_PERCENT_CONVERTER = create_converter("0%", EPOCH_1900)


def read_ods(archive: ZipFile, budget: CellBudget) -> list[WorksheetGrid]:
    return _OdsReader(budget).read_grids(archive)


def _get_count(element: Element, attribute: str) -> int:
    text = element.get(attribute)
    return max(1, int(text)) if text else 1


def _build_format_code(data_style: Element) -> str:
    """Translate a data style to an Excel format code, as far as it affects the value."""
    if data_style.get(_NUMBER + "truncate-on-overflow") == "false":
        return "[h]"
    format_code = ""
    for part in data_style:
        name = part.tag.removeprefix(_NUMBER)
        if name == "text":
            format_code += '"' + (part.text or "").replace('"', "") + '"'
        elif name == "number":
            digits = ["0"] * min(_get_count(part, _NUMBER + "min-integer-digits"), _MAX_INTEGER_DIGITS)
            for embedded_text in part:  # its position counts digits from the right
                if (position := int(embedded_text.get(_NUMBER + "position", 0))) in range(len(digits)):
                    digits[-1 - position] += f'"{embedded_text.text or ""}"'
            is_plain = part.get(_NUMBER + "grouping") != "true" and part.get(_NUMBER + "decimal-places", "0") == "0"
            format_code += "".join(digits) if is_plain else "0.0"
        else:
            format_code += _FORMAT_SYMBOLS.get(name, "")
    return format_code


def _read_text(element: Element) -> str:
    text = element.text or ""
    for child in element:
        if child.tag == _TEXT + "s":
            text += " " * min(_get_count(child, _TEXT + "c"), _MAX_SPACE_COUNT)
        elif child.tag == _TEXT + "tab":
            text += "\t"
        elif child.tag == _TEXT + "line-break":
            text += "\n"
        elif child.tag.startswith(_TEXT):
            text += _read_text(child)
        text += child.tail or ""
    return text


class _OdsReader:
    def __init__(self, budget: CellBudget) -> None:
        self._budget = budget
        self._epoch = EPOCH_1900
        self._format_codes: dict[str, str] = {}  # by data style name
        self._data_style_names: dict[str, str] = {}  # by cell style name
        self._converters: dict[str, NumberConverter | None] = {}  # by cell style name
        self._hidden_table_styles: set[str] = set()
        self._grids: list[WorksheetGrid] = []
        self._start_table()

    def _start_table(self) -> None:
        self._column_ends: list[int] = []  # the exclusive end of each run of columns
        self._column_styles: list[str] = []
        self._row_index = 0
        # The table's attributes arrive with its end tag, so until then messages identify it by position.
        self._grid = WorksheetGrid(f"number {len(self._grids) + 1}", False, self._budget)

    def read_grids(self, archive: ZipFile) -> list[WorksheetGrid]:
        if "styles.xml" in archive.namelist():
            for container in iterate_elements(archive, "styles.xml", _STYLE_CONTAINER_TAGS):
                self._read_styles(container)
        for element in iterate_elements(archive, "content.xml", _CONTENT_TAGS, {_TABLE + "table"}):
            match element.tag.removeprefix(_TABLE):
                case "table-row":
                    self._read_row(element)
                case "table-column":
                    start = self._column_ends[-1] if self._column_ends else 0
                    self._column_ends.append(start + _get_count(element, _COLUMNS_REPEATED))
                    self._column_styles.append(element.get(_TABLE + "default-cell-style-name", ""))
                case "table":
                    self._finish_table(element)
                case "null-date":
                    date_text = element.get(_TABLE + "date-value", EPOCH_1900.isoformat())
                    self._epoch = dt.datetime.fromisoformat(date_text).replace(tzinfo=None)
                case _:
                    self._read_styles(element)
        return self._grids

    def _read_styles(self, container: Element) -> None:
        for style in container:
            name = style.get(_STYLE + "name", "")
            if style.tag.startswith(_NUMBER):
                # A style with conditions is the last section of its format, and maps to the first.
                mapping = style.find(_STYLE + "map")
                first_section = None if mapping is None else mapping.get(_STYLE + "apply-style-name")
                self._format_codes[name] = self._format_codes.get(first_section or "") or _build_format_code(style)
            elif style.get(_STYLE + "family") == "table-cell":
                inherited_name = self._data_style_names.get(style.get(_STYLE + "parent-style-name", ""), "")
                self._data_style_names[name] = style.get(_STYLE + "data-style-name", inherited_name)
            elif style.find(f"{_STYLE}table-properties[@{_TABLE}display='false']") is not None:
                self._hidden_table_styles.add(name)

    def _get_converter(self, style_name: str | None, column_index: int) -> NumberConverter | None:
        if style_name is None:
            run_index = bisect.bisect_right(self._column_ends, column_index)
            style_name = self._column_styles[run_index] if run_index < len(self._column_styles) else ""
        if style_name not in self._converters:
            format_code = self._format_codes.get(self._data_style_names.get(style_name, ""), "")
            self._converters[style_name] = create_converter(format_code, self._epoch)
        return self._converters[style_name]

    def _read_row(self, row: Element) -> None:
        cells: list[Any] = []
        column_index = 0
        row_style = row.get(_TABLE + "default-cell-style-name")
        for cell in row:
            repeat_count = _get_count(cell, _COLUMNS_REPEATED)
            if cell.get(_ROWS_SPANNED) or cell.get(_COLUMNS_SPANNED):
                bottom = self._row_index + _get_count(cell, _ROWS_SPANNED) - 1
                right = column_index + _get_count(cell, _COLUMNS_SPANNED) - 1
                self._grid.merged_ranges.append(CellRange(self._row_index, column_index, bottom, right))
            style_name = cell.get(_STYLE_NAME, row_style)
            for index in range(column_index, column_index + repeat_count):  # each column has its own default style
                if (value := self._read_cell(cell, self._get_converter(style_name, index))) == "":
                    break
                set_cell(cells, index, value)
            column_index += repeat_count
        row_indices = range(self._row_index, self._row_index + _get_count(row, _TABLE + "number-rows-repeated"))
        if cells:
            if len(row_indices) > _MAX_ROW_REPEAT_COUNT:
                raise ValueError(
                    f"row {self._row_index + 1} is repeated {len(row_indices):,} times, "
                    f"and the limit is {_MAX_ROW_REPEAT_COUNT:,}"
                )
            for row_index in row_indices:
                self._grid.set_row(row_index, cells.copy(), row.get(_TABLE + "visibility", "visible") != "visible")
        self._row_index = row_indices.stop

    def _read_cell(self, cell: Element, converter: NumberConverter | None) -> Any:
        value_type = cell.get(_VALUE_TYPE)
        is_error = cell.get(_EXTENDED_VALUE_TYPE) == "error"
        if value_type != "string" and not is_error:
            if number_text := cell.get(_VALUE):
                converter = _PERCENT_CONVERTER if value_type == "percentage" else converter
                return converter(float(number_text)) if converter else float(number_text)
            if iso_text := cell.get(_OFFICE + "date-value") or cell.get(_OFFICE + "time-value"):
                return convert_iso_value(iso_text, converter, self._epoch)
            if boolean_text := cell.get(_OFFICE + "boolean-value"):
                return boolean_text.lower() == "true"
        paragraphs = cell.findall(_PARAGRAPH)
        formula = cell.get(_FORMULA)
        stored_text = cell.get(_STRING_VALUE)
        if formula and not paragraphs and stored_text is None:
            return InvalidCell.from_formula(formula.removeprefix("of:"))
        text = stored_text or "\n".join(map(_read_text, paragraphs))
        return InvalidCell.from_error(text) if is_error else text

    def _finish_table(self, table: Element) -> None:
        self._grid.name = table.get(_TABLE + "name", self._grid.name)
        self._grid.is_hidden = table.get(_STYLE_NAME) in self._hidden_table_styles
        self._grids.append(self._grid)
        self._start_table()
