"""Reads xlsx and xlsm workbooks in one streaming pass, with their formats, formulas, visibility and merged ranges."""

import functools
import posixpath
import re
import string
from collections.abc import Callable, Container, Iterator
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from paretoshop.io.formats.cell_grid import CellBudget, CellRange, WorksheetGrid, set_cell
from paretoshop.io.formats.cells import InvalidCell
from paretoshop.io.formats.number_formats import (
    BUILTIN_FORMAT_CODES,
    EPOCH_1900,
    EPOCH_1904,
    NumberConverter,
    convert_iso_value,
    create_converter,
)
from paretoshop.io.formats.xml_parts import iterate_elements

_NAMESPACES = (  # transitional and strict
    "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}",
    "{http://purl.oclc.org/ooxml/spreadsheetml/main}",
)
_RELATIONSHIP_TAG = "{http://schemas.openxmlformats.org/package/2006/relationships}Relationship"
_TRUE_VALUES = ("1", "true")
_CHARACTER_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")


type SheetSelector = Callable[[list[str]], Container[str]]  # from the names of all sheets to those that are needed


def read_xlsx(archive: ZipFile, budget: CellBudget, select_sheets: SheetSelector = list) -> list[WorksheetGrid]:
    return _XlsxReader(archive).read_grids(budget, select_sheets)


def _qualify_tags(*local_names: str) -> set[str]:
    return {namespace + name for namespace in _NAMESPACES for name in local_names}


@functools.cache
def _parse_column_index(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(f"{letters[:20]!r} is not a column")
    return functools.reduce(lambda total, letter: total * 26 + ord(letter) - ord("A") + 1, letters.upper(), 0) - 1


def _parse_range(reference: str) -> CellRange:
    corners = re.findall(r"([A-Za-z]+)\$?([1-9]\d*)", reference)
    row_indices = [int(digits) - 1 for _, digits in corners]
    column_indices = [_parse_column_index(letters) for letters, _ in corners]
    return CellRange(min(row_indices), min(column_indices), max(row_indices), max(column_indices))


def _unescape_text(text: str) -> str:
    return _CHARACTER_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


class _XlsxReader:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        # Part names are case-insensitive, and some Windows exporters store them with backslashes.
        self._member_names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        workbook_part = next(iter(self._find_parts("", "officeDocument").values()), "xl/workbook.xml")
        self._worksheet_parts = self._find_parts(workbook_part, "worksheet")
        self._sheet_attributes: list[dict[str, str]] = []
        self._epoch = EPOCH_1900
        self._has_placeholder_results = False
        for workbook in self._iterate_part(workbook_part, _qualify_tags("workbook")):
            self._read_workbook(workbook)
        if not self._sheet_attributes:
            raise ValueError(f"{workbook_part} lists no sheets")
        self._shared_strings = [
            self._read_rich_text(item)
            for part in self._find_parts(workbook_part, "sharedStrings").values()
            for item in self._iterate_part(part, _qualify_tags("si"))
        ]
        self._converters: dict[str, NumberConverter | None] = {}  # by a cell's style attribute
        for part in self._find_parts(workbook_part, "styles").values():
            for style_sheet in self._iterate_part(part, _qualify_tags("styleSheet")):
                self._read_styles(style_sheet)

    def _iterate_part(self, part: str, tags: set[str]) -> Iterator[Element]:
        if part.lower() not in self._member_names:
            raise ValueError(f"the part {part} is missing")
        return iterate_elements(self._archive, self._member_names[part.lower()], tags)

    def _find_parts(self, source_part: str, relationship_type: str) -> dict[str, str]:
        """Return the names of the parts of one type that `source_part` refers to, by relationship id."""
        directory, file_name = posixpath.split(source_part)
        relationships = self._iterate_part(posixpath.join(directory, "_rels", f"{file_name}.rels"), {_RELATIONSHIP_TAG})
        parts = {}
        for relationship in relationships:
            if relationship.attrib["Type"].endswith(f"/{relationship_type}"):
                target = unquote(relationship.attrib["Target"]).replace("\\", "/")
                part = posixpath.normpath(posixpath.join(directory, target)).lstrip("/")
                # Exporters leave references to styles and shared strings that they do not write.
                if relationship_type == "worksheet" or part.lower() in self._member_names:
                    parts[relationship.attrib["Id"]] = part
        return parts

    def _read_workbook(self, workbook: Element) -> None:
        self._namespace = namespace = workbook.tag.removesuffix("workbook")
        self._text_tag = namespace + "t"
        self._run_tag = namespace + "r"
        self._value_tag = namespace + "v"
        self._formula_tag = namespace + "f"
        self._inline_string_tag = namespace + "is"
        for sheet in workbook.iterfind(f"{namespace}sheets/{namespace}sheet"):
            self._sheet_attributes.append({key.rpartition("}")[2]: value for key, value in sheet.items()})
        if any(element.get("date1904") in _TRUE_VALUES for element in workbook.iterfind(namespace + "workbookPr")):
            self._epoch = EPOCH_1904
        # Libraries that cannot calculate store 0 for each formula and set this flag. Spreadsheet programs clear it.
        self._has_placeholder_results = any(
            element.get("fullCalcOnLoad") in _TRUE_VALUES for element in workbook.iterfind(namespace + "calcPr")
        )

    def _read_styles(self, style_sheet: Element) -> None:
        format_codes = BUILTIN_FORMAT_CODES | {
            int(number_format.attrib["numFmtId"]): number_format.get("formatCode", "")
            for number_format in style_sheet.iterfind("{*}numFmts/{*}numFmt")
        }
        converters = {format_id: create_converter(code, self._epoch) for format_id, code in format_codes.items()}
        for style_index, style in enumerate(style_sheet.iterfind("{*}cellXfs/{*}xf")):
            self._converters[str(style_index)] = converters.get(int(style.get("numFmtId", 0)))

    def _read_rich_text(self, container: Element) -> str:
        """Concatenate the text runs, without phonetic annotations."""
        text = container.findtext(self._text_tag, "")
        for run in container.findall(self._run_tag):
            text += run.findtext(self._text_tag, "")
        return _unescape_text(text)

    def read_grids(self, budget: CellBudget, select_sheets: SheetSelector) -> list[WorksheetGrid]:
        names = [_unescape_text(attributes["name"]) for attributes in self._sheet_attributes]
        selected_names = select_sheets(names)
        grids = []
        for name, attributes in zip(names, self._sheet_attributes, strict=True):
            if name not in selected_names:
                continue
            grid = WorksheetGrid(name, attributes.get("state", "visible") != "visible", budget)
            if part := self._worksheet_parts.get(attributes["id"]):  # a chart sheet has no cells
                self._read_worksheet(part, grid)
            grids.append(grid)
        return grids

    def _read_worksheet(self, part: str, grid: WorksheetGrid) -> None:
        row_index = -1
        row_tag = self._namespace + "row"
        for element in self._iterate_part(part, _qualify_tags("row", "mergeCell")):
            if element.tag == row_tag:
                row_index = int(element.get("r", row_index + 2)) - 1
                is_hidden = element.get("hidden") in _TRUE_VALUES or float(element.get("ht", 1)) == 0
                grid.set_row(row_index, self._read_row(element), is_hidden)
            else:
                grid.merged_ranges.append(_parse_range(element.attrib["ref"]))

    def _read_row(self, row: Element) -> list[Any]:
        """This loop dominates the reading time, so blanks, constant numbers and plain text bypass `_read_cell`."""
        cells: list[Any] = []
        value_tag, inline_string_tag, text_tag = self._value_tag, self._inline_string_tag, self._text_tag
        shared_strings = self._shared_strings
        converters = self._converters
        column_index = -1
        value: Any
        for cell in row:
            reference = cell.get("r")
            column_index = _parse_column_index(reference.rstrip(string.digits)) if reference else column_index + 1
            if not (child_count := len(cell)):
                continue
            cell_type = cell.get("t", "n")
            child = cell[0]
            tag = child.tag if child_count == 1 else None
            text = child.text if tag == value_tag else None
            if text and cell_type == "s":
                value = shared_strings[int(text)]
            elif text and cell_type == "n":
                converter = converters.get(cell.get("s", "0"))
                value = converter(float(text)) if converter else float(text)
            elif tag == inline_string_tag and len(child) == 1 and child[0].tag == text_tag:
                value = _unescape_text(child[0].text or "")
            else:
                value = self._read_cell(cell, cell_type)
            if value == "":
                continue
            if column_index == len(cells):
                cells.append(value)
            else:
                set_cell(cells, column_index, value)
        return cells

    def _read_cell(self, cell: Element, cell_type: str) -> Any:
        text = cell.findtext(self._value_tag)
        if not text and (inline_string := cell.find(self._inline_string_tag)) is not None:
            return self._read_rich_text(inline_string)
        if not text or (text == "0" and self._has_placeholder_results):
            is_empty_result = cell_type == "str" and text == ""
            if (formula := cell.find(self._formula_tag)) is not None and not is_empty_result:
                return InvalidCell.from_formula(formula.text)
        if not text:
            return ""
        converter = self._converters.get(cell.get("s", "0"))
        match cell_type:
            case "n":
                return converter(float(text)) if converter else float(text)
            case "s":
                return self._shared_strings[int(text)]
            case "b":
                return text in _TRUE_VALUES
            case "e":
                return InvalidCell.from_error(text)
            case "d":
                return convert_iso_value(text, converter, self._epoch)
            case _:
                return _unescape_text(text)
