"""Formats tables as CSV and JSON text."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from paretoshop.io.parsers.numbers import MAX_MAGNITUDE
from paretoshop.io.tables.schema import LOG, SHOP_TABLES

Rows = list[dict[str, Any]]
CellGrid = Sequence[Sequence[Any]]


def simplify_number(value: Any) -> Any:
    """Convert an integral float to an int, and NaN to None. Other values are returned unchanged."""
    if value != value:
        return None
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < MAX_MAGNITUDE else value


def format_csv(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerows([simplify_number(cell) for cell in row] for row in rows)
    return text.getvalue()


def convert_to_grid(rows: Rows) -> CellGrid:
    header = list({key: None for row in rows for key in row})
    return [header, *([row.get(key) for key in header] for row in rows)]


def format_json(tables: dict[str, Rows]) -> str:
    return json.dumps(
        {
            name: [{key: simplify_number(value) for key, value in row.items()} for row in rows]
            for name, rows in tables.items()
        }
    )


def build_template_sheets(examples: dict[str, Rows]) -> dict[str, CellGrid]:
    """Return a sheet for each shop table, with all documented columns and the rows in `examples`."""
    sheets: dict[str, CellGrid] = {}
    for schema in SHOP_TABLES:
        rows = examples.get(schema.name, [])
        documented_names = [column.name for column in schema.columns if column.help]
        header = list(dict.fromkeys([*documented_names, *convert_to_grid(rows)[0]]))
        if schema is not LOG:  # a log is exported, not typed
            sheets[schema.name] = [header, *([row.get(key) for key in header] for row in rows)]
    return sheets
