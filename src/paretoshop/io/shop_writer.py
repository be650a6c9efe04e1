"""Writes shops and the template workbook to files."""

import datetime as dt
import re
from pathlib import Path
from typing import Any

from paretoshop.errors import InputError
from paretoshop.io.formats.job_shop_text import CLASSIC_SUFFIXES, FLEXIBLE_SUFFIXES
from paretoshop.io.formats.sheets import open_sheets
from paretoshop.io.formats.text_writer import Rows, build_template_sheets, convert_to_grid, format_csv, format_json
from paretoshop.io.formats.workbook_writer import MAX_SHEET_ROWS, build_workbook
from paretoshop.io.output_directory import lock_new_directory, require_absent, write_atomic, write_new_file


def write_tables(tables: dict[str, Rows], path: Path) -> None:
    """Write `tables` as JSON, xlsx or a directory of CSV files, depending on the suffix of `path`."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        write_new_file(path, format_json(tables))
    elif suffix == ".xlsx":
        require_absent(path)
        if max(map(len, tables.values())) >= MAX_SHEET_ROWS:
            raise InputError(f"{path}: a sheet holds {MAX_SHEET_ROWS:,} rows at most; write .json or a folder instead")
        write_new_file(path, build_workbook({name: convert_to_grid(rows) for name, rows in tables.items()}))
    elif suffix in (".csv", ".xls", ".ods", ".toml", ".txt", *FLEXIBLE_SUFFIXES, *CLASSIC_SUFFIXES):
        raise InputError(f"{path}: a shop is written as .xlsx, as .json, or as a folder of CSV files")
    else:
        with lock_new_directory(path, "shop") as directory:
            for name, rows in tables.items():
                write_atomic(directory.path / f"{name}.csv", format_csv(convert_to_grid(rows)))


def _convert_example_cell(value: Any) -> Any:
    """Convert the ISO text in which the examples store dates to a date or datetime."""
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d(T.*)?", value):
        return (dt.datetime if "T" in value else dt.date).fromisoformat(value)
    return value


def write_template_workbook(path: Path, example: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path}: the template is a workbook, so its name must end in .xlsx")
    sheets = open_sheets(example)
    tables = {
        sheet.name: [dict(zip(sheet.rows[0], map(_convert_example_cell, row), strict=True)) for row in sheet.rows[1:]]
        for sheet in sheets
    }
    write_new_file(path, build_workbook(build_template_sheets(tables), comments=True))
