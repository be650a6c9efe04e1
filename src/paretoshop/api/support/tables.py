"""The names of the input tables and their columns, and column mappings as files."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from paretoshop.io.formats.sheets import open_sheets, read_text
from paretoshop.io.tables.schema import SHOP_TABLES
from paretoshop.io.tables.schema_types import fold_name

_MAPPING_HEADER = ("sheet", "header", "means")
_SCHEMAS_BY_NAME = {fold_name(name): schema for schema in SHOP_TABLES for name in (schema.name, *schema.synonyms)}


def list_table_columns() -> dict[str, list[str]]:
    return {schema.name: [column.name for column in schema.columns] for schema in SHOP_TABLES}


def get_comparison_key(name: str) -> str:
    """Return a key that is equal for sheet names or headers that the reader does not distinguish."""
    return fold_name(name)


def find_table_name(name: str) -> str | None:
    """Return the name of the table for which `name` is an accepted spelling, if any."""
    schema = _SCHEMAS_BY_NAME.get(fold_name(name))
    return schema.name if schema else None


def is_table_column(table_name: str, column_name: str) -> bool:
    return fold_name(column_name) in _SCHEMAS_BY_NAME[fold_name(table_name)].spellings


def build_mapping_workbook(rows: Iterable[tuple[str, str, str]], settings: Mapping[Any, str]) -> bytes:
    """Return a workbook with the tables `columns` and `settings`. Each row is (sheet, header, means)."""
    from paretoshop.io.formats.workbook_writer import build_workbook

    return build_workbook({"columns": [_MAPPING_HEADER, *rows], "settings": [("setting", "value"), *settings.items()]})


def read_mapping_records(path: Path) -> list[dict[str, str]]:
    """Return the rows of a file from `build_mapping_workbook`, or no rows for any other readable file."""
    return [
        dict(zip(_MAPPING_HEADER, map(str, row), strict=False))
        for sheet in open_sheets(path)
        if sheet.rows and tuple(sheet.rows[0]) == _MAPPING_HEADER
        for row in sheet.rows[1:]
    ]


def list_plant_references(scenario_path: Path) -> list[Any]:
    """Return the unvalidated values of a scenario's `plant` key, without opening the files that they name."""
    try:
        fields = tomllib.loads(read_text(scenario_path))
    except tomllib.TOMLDecodeError, RecursionError:  # `paretoshop.read` reports the syntax error
        return []
    return [value for key, value in fields.items() if key.lower() == "plant"]
