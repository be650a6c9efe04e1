"""Merged ranges, in every workbook format."""

import openpyxl
import pytest
import xlwt
from odf import opendocument, table, text

from paretoshop.io.formats.sheets import open_sheets


def write_xlsx(path, rows, ranges):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for reference in ranges:
        workbook.active.merged_cells.add(reference)  # unlike merge_cells, this keeps the covered contents
    workbook.save(path)


def write_xls(path, rows, ranges):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("a")
    for row_index, row in enumerate(rows):
        for column_index, value in enumerate(row):
            sheet.write(row_index, column_index, value)
    for left, top, right, bottom in map(openpyxl.utils.range_boundaries, ranges):
        sheet.merged_ranges.append((top - 1, min(bottom, 2**16) - 1, left - 1, min(right, 2**8) - 1))
    workbook.save(path)


def write_ods(path, rows, ranges):
    spans = {
        (top - 1, left - 1): {"numberrowsspanned": bottom - top + 1, "numbercolumnsspanned": right - left + 1}
        for left, top, right, bottom in map(openpyxl.utils.range_boundaries, ranges)
    }
    workbook = opendocument.OpenDocumentSpreadsheet()
    workbook.spreadsheet.addElement(sheet := table.Table(name="a"))
    for row_index, row in enumerate(rows):
        sheet.addElement(row_element := table.TableRow())
        for column_index, value in enumerate(row):
            attributes = {"valuetype": "string"} if isinstance(value, str) else {"valuetype": "float", "value": value}
            row_element.addElement(cell := table.TableCell(**attributes, **spans.get((row_index, column_index), {})))
            cell.addElement(text.P(text=str(value)))
    workbook.save(str(path))


@pytest.fixture(params=[write_xlsx, write_xls, write_ods])
def read_merged(request, tmp_path):
    def write_and_read(rows, *ranges):
        path = tmp_path / f"a.{request.param.__name__.removeprefix('write_')}"
        request.param(path, rows, ranges)
        return open_sheets(path)[0].rows

    return write_and_read


HEADER = ["job", "A", "B"]


def test_value_merged_down_fills_its_rows(read_merged):
    assert read_merged([HEADER, ["a", 1, 5], ["b", 2], ["c", 3]], "C2:C3")[2:] == [["b", 2, 5], ["c", 3]]


@pytest.mark.parametrize("value", [5, "90 min"])
def test_value_merged_across_fills_its_columns(value, read_merged):
    assert read_merged([HEADER, ["a", value]], "B2:C2")[1] == ["a", value, value]


def test_value_merged_both_ways_fills_the_block(read_merged):
    assert read_merged([HEADER, ["a", "1 h"], ["b"]], "B2:C3")[1:] == [["a", "1 h", "1 h"], ["b", "1 h", "1 h"]]


def test_text_merged_across_a_matrix_with_a_blank_corner_fills_its_columns(read_merged):
    assert read_merged([["", "A", "B"], ["C", "1 h"]], "B2:C2")[1] == ["C", "1 h", "1 h"]


def test_titles_are_not_repeated(read_merged):
    rows = [["Orders"], [], HEADER, ["Week 2"], ["a", 1, 2]]
    assert read_merged(rows, "A1:C2", "A4:C4") == rows


def test_header_merged_across_is_one_header(read_merged):
    rows = [["Printed", "today"], ["job", "", "time"], ["a", "", 5]]
    assert read_merged(rows, "A2:B2", "A3:B3")[1:] == rows[1:]


def test_column_without_a_header_is_not_filled(read_merged):
    rows = [["job", "time", "", "due"], ["a", 5, "", 9]]
    assert read_merged(rows, "B1:C1", "B2:C2") == rows


def test_double_height_record_is_one_record(read_merged):
    rows = [["job", "time"], ["a", 1], [], ["b", 2]]
    assert read_merged(rows, "A2:A3", "B2:B3") == rows


def test_covered_contents_are_replaced(read_merged):
    assert read_merged([HEADER, ["a", 1, 99], ["b", 98, 97]], "B2:C3")[1:] == [["a", 1, 1], ["b", 1, 1]]


def test_range_to_the_end_of_the_sheet_adds_no_rows_or_columns(read_merged):
    assert read_merged([HEADER, ["a", 1], ["b"]], "B2:XFD1048576") == [HEADER, ["a", 1, 1], ["b", 1, 1]]
