"""Reads Excel 97-2003 workbooks."""

import io
from typing import Any

import xlrd

from paretoshop.io.formats.cell_grid import CellBudget, CellRange, WorksheetGrid, set_cell
from paretoshop.io.formats.cells import InvalidCell
from paretoshop.io.formats.number_formats import BUILTIN_FORMAT_CODES, EPOCH_1900, EPOCH_1904, create_converter

# xlwt cannot calculate, and stores an empty string as each formula's result. Only its author record identifies it.
_XLWT_AUTHOR_RECORD = b"\x5c\x00\x70\x00" + b"None".ljust(0x70)


def read_xls(data: bytes, budget: CellBudget) -> list[WorksheetGrid]:
    try:
        workbook = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # the check rejects the valid output of some exporters
            logfile=io.StringIO(),
        )
    except Exception as error:  # xlrd reports damaged files with many exception types, including AssertionError
        raise ValueError(str(error)) from error
    epoch = EPOCH_1904 if workbook.datemode else EPOCH_1900
    has_placeholder_results = _XLWT_AUTHOR_RECORD in data
    format_codes = BUILTIN_FORMAT_CODES | {
        key: number_format.format_str for key, number_format in workbook.format_map.items() if number_format.format_str
    }
    converters = [create_converter(format_codes.get(style.format_key, ""), epoch) for style in workbook.xf_list]

    def read_cell(cell: Any) -> Any:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            converter = converters[cell.xf_index]
            return converter(cell.value) if converter else cell.value
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return InvalidCell.from_error(xlrd.error_text_from_code.get(cell.value, "#N/A"))
        if cell.ctype == xlrd.XL_CELL_TEXT and not cell.value and has_placeholder_results:
            return InvalidCell.from_formula(None)
        return cell.value

    grids = []
    for sheet in workbook.sheets():
        grid = WorksheetGrid(sheet.name, bool(sheet.visibility), budget)
        for row_index in range(sheet.nrows):
            cells: list[Any] = []
            for column_index, cell_type in enumerate(sheet.row_types(row_index)):
                if cell_type != xlrd.XL_CELL_EMPTY and (value := read_cell(sheet.cell(row_index, column_index))) != "":
                    set_cell(cells, column_index, value)
            row_info = sheet.rowinfo_map.get(row_index)
            grid.set_row(row_index, cells, bool(row_info and row_info.hidden))
        grid.merged_ranges = [
            CellRange(top, left, row_end - 1, column_end - 1) for top, row_end, left, column_end in sheet.merged_cells
        ]
        grids.append(grid)
    return grids
