import datetime as dt
import io
import math

import openpyxl
import pytest

from paretoshop.io.formats import workbook_writer
from paretoshop.io.formats.sheets import open_sheets
from paretoshop.io.formats.workbook_writer import build_workbook, make_unique_sheet_names


def count_utf16_units(text):
    return len(text.encode("utf-16-le")) // 2


@pytest.mark.parametrize("stem", ["😀" * 30, "a" + "😀" * 30, "x" * 40, "x" * 30 + "'b"])
def test_sheet_names_are_unique_and_within_31_utf16_units(stem):
    names = make_unique_sheet_names([f"{stem}{index}" for index in range(12)], ())
    assert len(set(names)) == 12
    assert max(map(count_utf16_units, names)) <= 31
    assert openpyxl.load_workbook(io.BytesIO(build_workbook({name: [["a"]] for name in names}))).sheetnames == names


def test_sheet_names_avoid_reserved_names_and_forbidden_characters():
    assert make_unique_sheet_names(["History", "FRONT", "a/b", "a:b"], ["front"]) == [
        "History (2)",
        "FRONT (2)",
        "a-b",
        "a-b (2)",
    ]


@pytest.mark.parametrize("text", ["x" * 40_000, "😀" * 20_000], ids=["ascii", "surrogate pairs"])
def test_overlong_cell_text_is_truncated_visibly(text):
    value = openpyxl.load_workbook(io.BytesIO(build_workbook({"a": [["note"], [text]]})))["a"]["A2"].value
    assert count_utf16_units(value) == 32_767
    assert value.endswith("…")


SAMPLE_SHEETS = {
    "values": [
        ["a", "b", "c", "d", "e"],
        [1, True, 1.0, 1234.5678, 1e-20],
        [None, "", math.nan, math.inf, "last"],
        [],
        [dt.datetime(2027, 3, 1, 6, 30), dt.date(2027, 3, 2), "=A1", "001", ' <b> & "Größe"\n😀 '],
    ],
    "header only": [["a", "<si>", "last"]],
    "escapes": [["text"], ["_x0041_"], ["bell\x07"], ["x" * 40_000]],
}


def test_large_workbook_has_the_cells_that_xlsxwriter_would_write(monkeypatch, tmp_path):
    def write_and_read(name):
        (path := tmp_path / name).write_bytes(build_workbook(SAMPLE_SHEETS, locked=["values"]))
        sheet = openpyxl.load_workbook(path)["values"]
        cells = [[(cell.value, cell.data_type, cell.number_format) for cell in row] for row in sheet.rows]
        return cells, sheet.protection.sheet, [list(map(list, sheet.rows)) for sheet in open_sheets(path)]

    expected = write_and_read("direct.xlsx")
    monkeypatch.setattr(workbook_writer, "_MAX_DIRECTLY_WRITTEN_ROWS", 0)
    assert write_and_read("inserted.xlsx") == expected
