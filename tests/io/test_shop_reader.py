"""One shop reads the same from every file format and notation, and invalid input is reported in full."""

import csv
import json
import zipfile

import openpyxl
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from odf import opendocument, table, text
from shops import read_tables

import paretoshop
from paretoshop.io.formats import sheets
from paretoshop.io.tables.schema import SHOP_TABLES

MACHINES = [["machine", "group", "speed", "power"], ["Presse à vis", "Presses", 1.5, 12], ["B", "Presses", 1, 20.25]]
JOBS = [["job", "due", "time", "machine"], ["001", 1500.5, 30, "Presses"], ["1E3", 20, 2.5, "B"], ["=A1", "", 7, ""]]
TABLES = {"machines": MACHINES, "jobs": JOBS}


def write_json(path, tables=TABLES):
    path.write_text(
        json.dumps({name: [dict(zip(rows[0], row, strict=True)) for row in rows[1:]] for name, rows in tables.items()})
    )


def write_xlsx(path, tables=TABLES):
    workbook = openpyxl.Workbook()
    for name, rows in tables.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    workbook.save(path)


def write_xls(path):
    workbook = xlwt.Workbook()
    for name, rows in TABLES.items():
        sheet = workbook.add_sheet(name)
        for row_index, row in enumerate(rows):
            for column_index, cell in enumerate(row):
                sheet.write(row_index, column_index, cell)
    workbook.save(path)


def write_ods(path):
    workbook = opendocument.OpenDocumentSpreadsheet()
    for name, rows in TABLES.items():
        workbook.spreadsheet.addElement(sheet := table.Table(name=name))
        for row in rows:
            sheet.addElement(row_element := table.TableRow())
            for value in row:
                attributes = (
                    {"valuetype": "string"} if isinstance(value, str) else {"valuetype": "float", "value": value}
                )
                row_element.addElement(cell := table.TableCell(**attributes))
                cell.addElement(text.P(text=str(value)))
    workbook.save(str(path))


def write_csv(directory, tables=TABLES, encoding="utf-8", decimal=".", **dialect):
    directory.mkdir(exist_ok=True)
    for name, rows in tables.items():
        with open(directory / f"{name}.csv", "w", newline="", encoding=encoding) as file:
            formatted_rows = [
                [str(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in row] for row in rows
            ]
            csv.writer(file, **dialect).writerows(formatted_rows)
    return directory


@pytest.fixture
def reference_shop(tmp_path):
    write_json(tmp_path / "reference.json")
    return paretoshop.read(tmp_path / "reference.json")


def test_reference_shop_has_the_values_of_its_tables(reference_shop):
    assert reference_shop.jobs.names == ("001", "1E3", "=A1")
    assert reference_shop.jobs.due.tolist() == [1500.5, 20, float("inf")]
    assert reference_shop.routes.duration.tolist() == [20, 30, 2.5, 7 / 1.5, 7]
    assert reference_shop.routes.power.tolist() == [12, 20.25, 20.25, 12, 20.25]


@pytest.mark.parametrize(
    ("write_file", "name"), [(write_xlsx, "a.XLSX"), (write_xls, "a.xls"), (write_ods, "a.ods"), (write_csv, "a")]
)
def test_every_format_gives_the_reference_shop(write_file, name, reference_shop, tmp_path):
    write_file(tmp_path / name)
    assert paretoshop.read(tmp_path / name).digest() == reference_shop.digest()


@pytest.mark.parametrize(
    "dialect",
    [
        {"delimiter": ";", "decimal": ",", "encoding": "cp1252"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"decimal": ",", "encoding": "utf-8-sig"},
        {"quoting": csv.QUOTE_ALL, "lineterminator": "\n"},
    ],
)
def test_csv_dialects_give_the_reference_shop(dialect, reference_shop, tmp_path):
    assert paretoshop.read(write_csv(tmp_path / "a", **dialect)).digest() == reference_shop.digest()


@pytest.mark.parametrize(("write_file", "name"), [(write_xlsx, "a.xlsx"), (write_csv, "a")])
def test_untidy_layout_gives_the_reference_shop_with_notes(write_file, name, reference_shop, tmp_path):
    header = ["", " ORDER ", "Due Date", "Duration (min)", "Resource", "Customer"]
    rows = [["", job, due, time, machine.lower(), "ACME"] for job, due, time, machine in JOBS[1:]]
    orders = [["Open orders, week 2"], [], header, rows[0], ["", "", " "], header, *rows[1:], []]
    write_file(tmp_path / name, {"MACHINES": MACHINES, "Export 2027": orders, "Read me": [["Ask the office"]]})
    shop = paretoshop.read(tmp_path / name)
    assert shop.digest() == reference_shop.digest()
    assert any("Customer" in note for note in shop.notes)
    assert any("Read me" in note for note in shop.notes)


def test_merged_cell_applies_to_all_its_rows(tmp_path):
    jobs = [["job", "due", "time"], ["a", 5, 1], ["b", None, 2], ["c", None, 3]]
    write_xlsx(tmp_path / "a.xlsx", {"machines": MACHINES, "jobs": jobs})
    workbook = openpyxl.load_workbook(tmp_path / "a.xlsx")
    workbook["jobs"].merge_cells("B2:B3")
    workbook.save(tmp_path / "a.xlsx")
    assert paretoshop.read(tmp_path / "a.xlsx").jobs.due.tolist() == [5, 5, float("inf")]


def test_copy_of_a_named_sheet_is_ignored(tmp_path):
    write_xlsx(
        tmp_path / "a.xlsx", {"machines": MACHINES, "jobs": [["job", "time"], ["a", 1]], "jobs (last week)": JOBS}
    )
    assert paretoshop.read(tmp_path / "a.xlsx").jobs.names == ("a",)


def test_machine_columns_determine_the_decimal_mark(tmp_path):
    machines = [["machine"], ["Press 1"], ["Saw"]]
    jobs = [["job", "due", "Press 1 (min)", "Saw (min)"], ["a", "1.250", "2,5", "3"]]
    shop = paretoshop.read(write_csv(tmp_path, {"machines": machines, "jobs": jobs}, delimiter="\t"))
    assert (shop.jobs.due.tolist(), shop.routes.duration.tolist()) == ([1250], [2.5, 3])


def test_misspelt_machine_column_is_refused(tmp_path):
    tables = {"machines": [["machine"], ["Press 1"], ["Saw"]], "jobs": [["job", "Pres 1", "Saw"], ["a", 1, 2]]}
    with pytest.raises(paretoshop.InputError, match="Did you mean time on Press 1"):
        paretoshop.read(write_csv(tmp_path, tables))


def test_several_sources_are_merged(reference_shop, tmp_path):
    write_xlsx(tmp_path / "plant.xlsx", {"machines": MACHINES})
    write_csv(tmp_path, {"monday": JOBS[:2], "tuesday": [JOBS[0], *JOBS[2:]]})
    assert (
        paretoshop.read(*(tmp_path / name for name in ("plant.xlsx", "monday.csv", "tuesday.csv"))).digest()
        == reference_shop.digest()
    )


def read_times(directory, cells, delimiter):
    tables = {"machines": [["machine"], ["A"]], "jobs": [["job", "time"], *zip("xy", cells, strict=True)]}
    return paretoshop.read(write_csv(directory, tables, delimiter=delimiter)).routes.duration.tolist()


@pytest.mark.parametrize(
    ("delimiter", "cells", "expected"),
    [
        (",", ["1.234", "5"], [1.234, 5]),
        (",", ["1,234", "0.5"], [1234, 0.5]),
        (";", ["1.234", "0,5"], [1234, 0.5]),
        (";", ["1,234", "0,5"], [1.234, 0.5]),
        (";", ["1 234,5", "0.333"], [1234.5, 0.333]),
        (",", ["1,234.5", "1e2"], [1234.5, 100]),
    ],
)
def test_decimal_mark_is_inferred_from_the_table(delimiter, cells, expected, tmp_path):
    assert read_times(tmp_path, cells, delimiter) == expected


@pytest.mark.parametrize(("delimiter", "cells"), [(",", ["1,234", "5"]), (";", ["1.234", "5"])])
def test_ambiguous_decimal_mark_is_refused(delimiter, cells, tmp_path):
    with pytest.raises(paretoshop.InputError, match=r"cell B2: time '1.234' could mean 1.234 or 1234"):
        read_times(tmp_path, cells, delimiter)


def test_all_errors_are_reported_together_with_cell_and_value(tmp_path):
    jobs = [
        ["job", "release", "weight", "time", "machine", "due dat"],
        ["a", "soon", -1, 3, "Lathe", 5],
        ["b", "2027-02-30", "#DIV/0!", True, "", 5],
        ["a", 0, 1, "", "", 5],
    ]
    write_xlsx(tmp_path / "shop.xlsx", {"machines": MACHINES, "jobs": [[], *jobs], "tariff": [["start"], [1]]})
    with pytest.raises(paretoshop.InputError) as raised:
        paretoshop.read(tmp_path / "shop.xlsx")
    expected = [
        "sheet jobs, cell B3: release 'soon' is not a number",
        "sheet jobs, cell C3: weight '-1' must not be negative",
        "sheet jobs, cell E3: machine 'Lathe' is not a machine or a group",
        "sheet jobs, cell B4: release '2027-02-30' is not a date that exists",
        "sheet jobs, cell C4: weight '#DIV/0!' is a spreadsheet error",
        "sheet jobs, cell D4: time 'True' is not a number",
        "sheet jobs, cell A5: job 'a' is listed twice",
        "sheet jobs, cell A5: job 'a' has no work",
        "sheet jobs, cell F2: the column 'due dat' is unknown. Did you mean due?",
        "sheet tariff: found no column named price",
    ]
    assert [part for part in expected if part not in str(raised.value)] == []
    assert len(raised.value.problems) == len(expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", b"not a workbook", "cannot be opened"),
        ("a.json", b"{", "not valid JSON"),
        ("a.json", b"[" * 100_000, "not valid JSON"),
        ("a.json", b'{"jobs": 3}', "list of objects"),
        ("a.csv", b"a,b\n1,2\n", "no row names the columns"),
        ("jobs.csv", b'job,time\n"a,1\nb,2\n', "quotation mark"),
        ("jobs.csv", b"job,time\na,1,5\nb,2\nc,3\n", "has 3 cells, but the header has 2"),
        ("jobs.csv", b"job,time (h),due (min),release\na,1,5,2\n", "release '2' has no unit"),
        ("jobs.csv", b"job,time (h),due (shifts)\na,1,5\n", "due '5' has no unit"),
        ("machines.csv", b"machine,power (hp),idle_power (kW)\na,1,5\n", "give power in W, kW or MW"),
        ("Calendar.csv", b"machine,start,end\na,1,5\n", "name it shifts, downtime"),
        ("Changeover times.csv", b"from,to\na,b\n", "no column named time"),
        ("jobs.csv", b"job,time\na,1\nb,2\nTotal,4\n", "cell A4: job 'Total' looks like a line of totals"),
        ("jobs.csv", b"job,time\na\x00b,1\nc,2\n", "not a text file"),
        ("jobs.csv", b"", "no jobs are listed"),
        ("a.pdf", b"%PDF", "cannot be read"),
    ],
    ids=range(16),
)
def test_broken_files_name_the_cause(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.read(tmp_path / name)


@pytest.mark.parametrize(
    ("limit_name", "limit", "message"),
    [("MAX_CELLS", 5, "cells"), ("MAX_UNPACKED_BYTES", 10**5, "unpack"), ("MAX_FILE_BYTES", 100, "files may be")],
)
def test_input_past_a_limit_is_refused(limit_name, limit, message, tmp_path, monkeypatch):
    write_xlsx(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(1_000_000))
    monkeypatch.setattr(sheets, limit_name, limit)
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.read(tmp_path / "a.xlsx")


CELL_VALUES = st.sampled_from(
    [
        "",
        "A",
        "B|A",
        "IN",
        "x",
        0,
        1,
        -1,
        2.5,
        "1,5",
        "nan",
        1e300,
        10**400,
        None,
        True,
        [],
        "soft",
        "2027-01-05",
        "9999-12-31 23:00",
        "1/2/27",
        "6:00",
        "2 h",
        "Mon-Fri",
        "start",
        "horizon",
        "time_unit",
        "h",
    ]
)
COLUMN_NAMES = [column_index.name for schema in SHOP_TABLES for column_index in schema.columns] + [
    "A",
    "machine",
    "job",
    "time",
] * 8


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.fixed_dictionaries(
        {
            name: st.lists(st.dictionaries(st.sampled_from(COLUMN_NAMES), CELL_VALUES), max_size=3)
            for name in ("machines", "jobs")
        },
        optional={
            name: st.lists(st.dictionaries(st.sampled_from(COLUMN_NAMES), CELL_VALUES), max_size=3)
            for name in ("operations", "transport", "settings", "setups", "shifts", "downtime", "tariff")
        },
    )
)
def test_arbitrary_tables_give_a_valid_shop_or_an_input_error(tmp_path_factory, tables):
    (path := tmp_path_factory.getbasetemp() / "any.json").write_text(json.dumps(tables))
    try:
        shop = paretoshop.read(path)
    except paretoshop.InputError as error:
        assert all(str(path) in problem or "the setting" in problem for problem in error.problems)
    else:
        assert len(shop.routes.operation_number) >= len(shop.jobs) > 0
        assert (shop.routes.duration >= 0).all()


GROUPED_MACHINES = [
    {"machine": "A", "group": "G", "speed": 2, "power": 3},
    {"machine": "B", "group": "g"},
    {"machine": "C"},
]
MAINTAINED_MACHINE = {"machine": "A", "service_every": 9, "service_window": 3, "service_duration": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"machines": []}, "no machines are listed"),
        ({"machines": [{"machine": "A"}, {"machine": "A"}]}, "listed twice"),
        ({"machines": [{"machine": "out"}]}, "clashes with IN and OUT"),
        ({"machines": [{"machine": "A", "group": "a"}]}, "also the name of a machine"),
        ({"machines": [{"machine": "A", "speed": 0}]}, "must be above 0"),
        ({"machines": [{"machine": "A", "service_every": 9}]}, "service_duration is needed"),
        ({"machines": [{"machine": "A", "service_duration": 9}]}, "service_every is needed"),
        ({"machines": [MAINTAINED_MACHINE | {"service_window": 1}]}, "shorter than service_duration"),
        ({"machines": [MAINTAINED_MACHINE | {"service_rule": "hard"}]}, "use firm or soft or strict"),
        (
            {"machines": [MAINTAINED_MACHINE | {"service_basis": "fixed", "service_every": 2}]},
            "longer than service_duration",
        ),
        ({"operations": [{"job": "z", "time": 1}]}, "'z' is not in the jobs table"),
        ({"operations": [{"job": "x", "machine": "A", "time": 1}]}, "a second time on 'A'"),
        ({"operations": [{"job": "x", "step": 2, "time": ""}]}, "time is missing"),
        (
            {"jobs": [{"job": "x", "product": "pan"}], "operations": [{"product": "pot", "time": 1}]},
            "'pan' has no rows in operations",
        ),
        ({"jobs": [{"job": "x", "time": 1, "duration": 2}]}, "a second column for time"),
        ({"transport": [{"from": "OUT", "to": "A", "time": 1}]}, "not a machine or a group, nor IN"),
        ({"transport": [{"from": "A", "to": "B", "time": time} for time in (1, 2)]}, "contradicts"),
        ({"settings": [{"setting": "horizont", "value": 5}]}, "'horizont' is unknown"),
        ({"settings": [{"setting": "power_on", "value": "always"}]}, "use first or start"),
    ],
)
def test_inconsistent_tables_are_refused(change, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_tables({"machines": GROUPED_MACHINES, "jobs": [{"job": "x", "time": 1}]} | change)
