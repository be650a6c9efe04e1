"""Formats, formulas, visibility and sparse sheets in xlsx, xls and ods files.

The files in `workbooks` are the output of `write_sample_workbook`, converted by `soffice --convert-to`.
"""

import datetime as dt
import random
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
import xlwt

from paretoshop import InputError
from paretoshop.io.formats.cells import InvalidCell
from paretoshop.io.formats.sheets import open_sheets

WORKBOOKS = Path(__file__).parent / "workbooks"
SAMPLE_NAMES = [f"libreoffice-{year}.{suffix}" for year in (1900, 1904) for suffix in ("xlsx", "xls", "ods")]
FORMATTED_VALUES = [  # stored value, format code, expected value
    (42, "000000", "000042"),
    (7, '"WO-"0000', "WO-0007"),
    (1234, "00\\-000", "01-234"),
    (0.125, "0%", "12.5%"),
    (1.5, '0.0" h"', "1.5 h"),
    (1234.5, "#,##0.00;[Red]-#,##0.00", 1234.5),
    (dt.datetime(2027, 3, 2), "dd/mm/yyyy hh:mm", dt.datetime(2027, 3, 2)),
    (dt.datetime(2027, 3, 2), "dd/mm/yyyy", dt.date(2027, 3, 2)),
    (dt.datetime(2027, 3, 2, 14, 30), "dd/mm/yyyy", dt.datetime(2027, 3, 2, 14, 30)),
    (dt.datetime(2027, 3, 2, 6), "hh:mm", dt.datetime(2027, 3, 2, 6)),
    (0, "hh:mm", dt.timedelta()),
    (1, "hh:mm", dt.timedelta(hours=24)),
    (26.25 / 24, "[h]:mm", dt.timedelta(hours=26.25)),
    ("a  b\nc", "@", "a  b\nc"),
]


def write_sample_workbook(path, is_1904):
    workbook = openpyxl.Workbook()
    if is_1904:
        workbook.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for row_number, (value, format_code, _) in enumerate(FORMATTED_VALUES, 1):
        workbook.active.cell(row_number, 1, value).number_format = format_code
    workbook.active.row_dimensions[2].hidden = True
    sheet = workbook.create_sheet("formulas")
    sheet.append(["=10*60", '=""', "=NA()", "=1-1", '="a"&"b"'])
    sheet.sheet_state = "hidden"
    workbook.save(path)


def write_ods(path, table_xml):
    names = ("office", "table", "text")
    namespaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "content.xml",
            f'<office:document-content {namespaces}><table:table table:name="a">{table_xml}</table:table>'
            "</office:document-content>",
        )
    return path


def format_ods_row(cell_xml, row_count=1, column_count=1):
    return (
        f'<table:table-row table:number-rows-repeated="{row_count}">'
        f'<table:table-cell table:number-columns-repeated="{column_count}">{cell_xml}</table:table-cell>'
        "</table:table-row>"
    )


def rewrite_archive(source, target, transform):
    with zipfile.ZipFile(source) as old_archive, zipfile.ZipFile(target, "w") as new_archive:
        for name in old_archive.namelist():
            new_archive.writestr(*transform(name, old_archive.read(name)))
    return target


@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_values_follow_their_number_formats(name):
    values = [row[0] for row in open_sheets(WORKBOOKS / name)[0].rows]
    expected = [value for *_, value in FORMATTED_VALUES]
    assert values == expected
    assert all(map(isinstance, values, map(type, expected), strict=True))


@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_hidden_sheets_and_rows_are_marked(name):
    sheets = open_sheets(WORKBOOKS / name)
    assert [(sheet.is_hidden, sheet.hidden_rows) for sheet in sheets] == [(False, {1}), (True, set())]


@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_stored_formula_results_are_read(name):
    assert open_sheets(WORKBOOKS / name)[1].rows == [[600, "", InvalidCell.from_error("#N/A"), 0, "ab"]]


def test_xlsx_formula_without_a_result_is_invalid(tmp_path):
    write_sample_workbook(tmp_path / "a.xlsx", is_1904=False)
    cell = open_sheets(tmp_path / "a.xlsx")[1].rows[0][0]
    assert str(cell) == "=10*60"
    assert "no stored result" in cell.reason


def test_placeholder_zero_is_invalid_but_a_supplied_result_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["=10*60", 0])
        sheet.write_formula(0, 2, "=2+3", None, 5)
    assert open_sheets(tmp_path / "a.xlsx")[0].rows == [[InvalidCell.from_formula("10*60"), 0, 5]]


def test_xls_formula_without_a_result_is_invalid(tmp_path):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("a")
    sheet.write(0, 0, "")
    sheet.write(0, 1, xlwt.Formula("10*60"))
    workbook.save(tmp_path / "a.xls")
    assert open_sheets(tmp_path / "a.xls")[0].rows == [["", InvalidCell.from_formula(None)]]


def test_ods_formula_without_a_result_is_invalid(tmp_path):
    row_xml = '<table:table-row><table:table-cell table:formula="of:=10*60"/></table:table-row>'
    assert open_sheets(write_ods(tmp_path / "a.ods", row_xml))[0].rows == [[InvalidCell.from_formula("10*60")]]


def test_booleans_are_not_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        workbook.add_worksheet().write(0, 0, False)
    workbook = xlwt.Workbook()
    workbook.add_sheet("a").write(0, 0, False)
    workbook.save(tmp_path / "a.xls")
    cell_xml = '<table:table-cell office:value-type="boolean" office:boolean-value="false"/>'
    write_ods(tmp_path / "a.ods", f"<table:table-row>{cell_xml}</table:table-row>")
    for name in ("a.xlsx", "a.xls", "a.ods"):
        assert open_sheets(tmp_path / name)[0].rows[0][0] is False


def test_ods_comment_is_not_cell_text(tmp_path):
    row_xml = format_ods_row("<office:annotation><text:p>note</text:p></office:annotation><text:p>a</text:p>")
    assert open_sheets(write_ods(tmp_path / "a.ods", row_xml))[0].rows == [["a"]]


@pytest.mark.parametrize("constant_memory", [False, True], ids=["shared strings", "inline strings"])
def test_xlsx_rich_and_escaped_text_is_decoded(constant_memory, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"constant_memory": constant_memory}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_rich_string(0, 0, "Press ", workbook.add_format({"bold": True}), "1")
        sheet.write_row(0, 1, ["a\rb", "_x0041_", "<&>"])
    assert open_sheets(tmp_path / "a.xlsx")[0].rows == [["Press 1", "a\rb", "_x0041_", "<&>"]]


@pytest.mark.parametrize(
    "transform",
    [
        lambda name, data: (name.upper().replace("/", "\\"), data),
        lambda name, data: (name, data.replace(b' r="', b' unused="')),
        lambda name, data: (
            name,
            data.replace(b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"),
        ),
    ],
    ids=["part names", "no cell references", "strict namespace"],
)
def test_xlsx_variants_read_the_same(transform, tmp_path):
    source = WORKBOOKS / "libreoffice-1900.xlsx"
    assert open_sheets(rewrite_archive(source, tmp_path / "a.xlsm", transform))[0].rows == open_sheets(source)[0].rows


def test_rows_are_complete_across_parser_chunks(tmp_path):
    expected = [[f"job {index}", index] for index in range(2000)]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row_index, row in enumerate(expected):
            sheet.write_row(row_index, 0, row)
    assert open_sheets(tmp_path / "a.xlsx")[0].rows == expected
    rows_xml = "".join(format_ods_row(f"<text:p>{name}</text:p>") for name, _ in expected)
    path = write_ods(tmp_path / "a.ods", f"<table:table-row-group>{rows_xml}</table:table-row-group>")
    assert open_sheets(path)[0].rows == [[name] for name, _ in expected]


def test_distant_cell_is_read_in_little_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "job")
        sheet.write("XFD1048576", "x")
    tracemalloc.start()
    rows = open_sheets(tmp_path / "a.xlsx")[0].rows
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (rows[0], rows[1], rows[1048575][16383]) == (["job"], [], "x")
    assert peak_bytes < 40_000_000


def test_distant_formatted_cell_adds_no_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "job")
        sheet.write_blank("XFD1048576", None, workbook.add_format({"bold": True}))
    assert open_sheets(tmp_path / "a.xlsx")[0].rows == [["job"]]


def test_ods_repeated_empty_rows_are_not_expanded(tmp_path):
    table_xml = format_ods_row("<text:p>a</text:p>", 2, 2) + format_ods_row("", 1_048_574, 16_384)
    assert open_sheets(write_ods(tmp_path / "a.ods", table_xml))[0].rows == [["a", "a"], ["a", "a"]]


@pytest.mark.parametrize(
    ("row_count", "column_count", "message"),
    [(1_048_576, 1, "repeated 1,048,576 times"), (10_000, 16_384, "cell XFD.*delete"), (1, 10**9, "out of range")],
)
def test_ods_repeated_values_beyond_the_limit_are_refused(row_count, column_count, message, tmp_path):
    path = write_ods(tmp_path / "a.ods", format_ods_row("<text:p>a</text:p>", row_count, column_count))
    with pytest.raises(InputError, match=message):
        open_sheets(path)


@pytest.mark.parametrize("name", SAMPLE_NAMES[:3])
def test_truncated_workbook_is_refused(name, tmp_path):
    data = (WORKBOOKS / name).read_bytes()
    for length in (0, *random.Random(0).sample(range(len(data) // 2), 10)):
        (tmp_path / name).write_bytes(data[:length])
        with pytest.raises(InputError, match="cannot be opened"):
            open_sheets(tmp_path / name)
