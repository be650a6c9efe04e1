"""Opens workbooks, CSV files, JSON files and job shop benchmarks as grids of cells."""

import codecs
import contextlib
import csv
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from xml.etree.ElementTree import ParseError

from paretoshop.errors import InputError, quote_value
from paretoshop.io.formats.cell_grid import CellBudget, WorksheetGrid
from paretoshop.io.formats.cells import format_column_letters
from paretoshop.io.formats.delimiters import detect_delimiter, split_delimiter_declaration
from paretoshop.io.formats.job_shop_text import parse_job_shop
from paretoshop.io.formats.ods_reader import read_ods
from paretoshop.io.formats.xlsx_reader import SheetSelector, read_xlsx

MAX_FILE_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 5_000_000
MAX_CELLS = 50_000_000
_DELIMITED_SUFFIXES = (".csv", ".tsv")
TEXT_SUFFIXES = (*_DELIMITED_SUFFIXES, ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

# A workbook's cell limit grows with its file size, so that a small file cannot take much memory.
_BASE_CELL_COUNT = 5_000_000
_CELLS_PER_FILE_BYTE = 20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_PRINTABLE_ASCII = b"\t\n\r" + bytes(range(ord(" "), ord("~") + 1))
_MISDECODED_BOM = codecs.BOM_UTF8.decode("cp1252")  # starts a file that mixes the two encodings
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # exporters write ="0042" so that Excel keeps the leading zeros


@dataclass(frozen=True)
class Sheet:
    """A named grid. Empty cells hold "", and rows may differ in length. A JSON list has its keys as the first row."""

    name: str
    label: str  # identifies the sheet in messages
    rows: Sequence[Sequence[Any]]
    file_type: Literal["workbook", "csv", "json"]
    delimiter: str = ""
    aliases: Mapping[str, str] = field(default_factory=dict)  # the user's mapping, by folded header
    is_hidden: bool = False
    hidden_rows: frozenset[int] = frozenset()  # indices into `rows` of hidden or filtered rows

    def format_address(self, row: int, column: int | None = None) -> str:
        if self.file_type == "json":
            return f"{self.label}, entry {row}" if row else self.label
        if column is None:
            return f"{self.label}, row {row + 1}"
        return f"{self.label}, cell {format_column_letters(column)}{row + 1}"


type SheetSource = Path | list[Sheet]  # a file or directory, or tables that are already in memory


def open_sheets(path: Path, select_sheets: SheetSelector = list) -> list[Sheet]:
    """Return the sheets of the file `path`, or one sheet for each CSV file in the directory `path`.

    The sheets of an xlsx file that `select_sheets` omits are not parsed. Other formats ignore it.
    """
    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if file.suffix.lower() in _DELIMITED_SUFFIXES]
        if not files:
            raise InputError(f"{path}: this folder holds no CSV files")
        return [_parse_csv_sheet(file, read_text(file)) for file in files if not file.name.startswith(".")]
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        return _read_workbook_sheets(path, select_sheets)
    if suffix == ".json":
        return _read_json_sheets(path)
    if suffix in _DELIMITED_SUFFIXES or not path.exists():
        return [_parse_csv_sheet(path, read_text(path))]
    return _read_text_sheets(path)


def _read_text_sheets(path: Path) -> list[Sheet]:
    """Read a job shop benchmark, which may have any suffix or none, or else a CSV file with a text suffix."""
    suffix = path.suffix.lower()
    is_csv_allowed = suffix in TEXT_SUFFIXES
    text = read_text(path) if is_csv_allowed else _read_bytes(path).decode("utf-8-sig", errors="replace")
    if tables := parse_job_shop(text, str(path), suffix):
        return [Sheet(name, f"{path}, table {name}", rows, "json") for name, rows in tables.items()]
    if is_csv_allowed:
        return [_parse_csv_sheet(path, text)]
    raise InputError(f"{path}: this kind of file cannot be read; use xlsx, xls, ods, csv, json or a job shop format")


def read_text(path: Path) -> str:
    data = _read_bytes(path)
    if data.isascii() and not data.translate(None, delete=_PRINTABLE_ASCII):  # no encoding needs to be detected
        return data.decode("ascii")
    import chardet

    # By default only a prefix is examined, and the first non-ASCII byte may come after it.
    detection = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    with contextlib.suppress(UnicodeDecodeError):
        if detection["encoding"]:
            text = data.decode(detection["encoding"])
            if "\0" not in text and not text.startswith(_MISDECODED_BOM):
                return text
    raise InputError(f"{path}: this is not a text file in UTF-8, UTF-16 or Windows-1252")


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            file_size = path.stat().st_size  # 0 for a pipe
            data = b"" if file_size > MAX_FILE_BYTES else file.read(file_size or MAX_FILE_BYTES)
            if file.read(1):
                raise InputError(f"{path}: files may be {MAX_FILE_BYTES // 10**6} MB at most")
        if path.suffix.lower() in (*TEXT_SUFFIXES, ".json"):  # check before parsing allocates the rows
            row_markers = (b"{",) if path.suffix.lower() == ".json" else (b"\n", b"\r")
            _check_limit(str(path), "rows", max(map(data.count, row_markers)) - 1, MAX_ROWS)
        return data
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _check_limit(label: str, item_name: str, count: int, max_count: int) -> None:
    if count > max_count:
        raise InputError(f"{label}: spans {count:,} {item_name}, and the limit is {max_count:,}")


def check_cell_count(label: str, cell_count: int) -> None:
    _check_limit(label, "cells", cell_count, MAX_CELLS)


def _parse_csv_sheet(path: Path, text: str) -> Sheet:
    declared_delimiter, text = split_delimiter_declaration(text.removesuffix("\x1a"))  # DOS end-of-file mark
    delimiter = declared_delimiter or detect_delimiter(text)
    check_cell_count(str(path), text.count(delimiter))
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # StringIO takes 4 bytes a character
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = list(map(tuple, reader))  # the garbage collector stops tracking a tuple of strings, but not a list
    except csv.Error as error:
        line_number = reader.line_num + (1 if declared_delimiter else 0)
        raise InputError(f"{path}, line {line_number}: {error}; look for a stray quotation mark") from None
    check_cell_count(str(path), len(rows) * max(map(len, rows), default=0))
    if '="' in text:
        rows = [tuple(match[1] if (match := _TEXT_FORMULA.fullmatch(cell)) else cell for cell in row) for row in rows]
    return Sheet(path.stem, str(path), rows, "csv", delimiter)


def _read_grids(path: Path, select_sheets: SheetSelector) -> list[WorksheetGrid]:
    """The content selects the reader, because exporters often use the wrong suffix."""
    data = _read_bytes(path)
    budget = CellBudget(str(path), min(MAX_CELLS, _BASE_CELL_COUNT + _CELLS_PER_FILE_BYTE * len(data)))
    if not data.startswith(b"PK"):  # zipfile.is_zipfile also accepts an xls file that embeds a zipped theme
        from paretoshop.io.formats.xls_reader import read_xls

        return read_xls(data, budget)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: workbooks may unpack to {MAX_UNPACKED_BYTES // 10**6:,} MB at most")
        if "content.xml" in archive.namelist():
            return read_ods(archive, budget)
        return read_xlsx(archive, budget, select_sheets)


def _read_workbook_sheets(path: Path, select_sheets: SheetSelector) -> list[Sheet]:
    try:
        grids = _read_grids(path, select_sheets)
        for grid in grids:
            grid.resolve_merged_ranges()
    except InputError:
        raise
    except (ValueError, LookupError, RuntimeError, EOFError, ParseError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path}: this workbook cannot be opened ({error}); "
            "open it in a spreadsheet program and save it as xlsx, without a password"
        ) from None
    return [
        Sheet(
            grid.name,
            f"{path}, sheet {grid.name}",
            grid.rows,
            "workbook",
            is_hidden=grid.is_hidden,
            hidden_rows=frozenset(grid.hidden_rows),
        )
        for grid in grids
    ]


def _build_json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """By default the last of two equal keys wins, which would silently drop a table or a cell."""
    if len(json_object := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {quote_value(key)} more than once")
    return json_object


def _read_json_sheets(path: Path) -> list[Sheet]:
    text = read_text(path)
    try:
        tables = json.loads(text, object_pairs_hook=_build_json_object)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid JSON ({error})") from None
    if isinstance(tables, list):
        tables = {path.stem: tables}
    if not isinstance(tables, dict):
        raise InputError(f'{path}: expected an object of tables, like {{"machines": [...], "jobs": [...]}}')
    sheets = []
    for name, entries in tables.items():
        label = f"{path}, table {name}"
        if not isinstance(entries, list) or not all(type(entry) is dict for entry in entries):
            raise InputError(f"{label}: expected a list of objects, one for each row")
        header = list({key: None for entry in entries for key in entry})
        check_cell_count(label, len(header) * len(entries))
        columns = [["" if (cell := entry.get(key)) is None else cell for entry in entries] for key in header]
        sheets.append(Sheet(name, label, [header, *zip(*columns, strict=True)], "json"))
    return sheets
