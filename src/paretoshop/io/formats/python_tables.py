"""Converts Python objects to sheets. Data frames are duck-typed, so that no data frame library is imported."""

import dataclasses
import datetime as dt
import decimal
import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.io.formats.sheets import Sheet, check_cell_count

_TABLE_FORMS = "a list of rows, a dict of columns or a data frame"
_PANDAS_MISSING_TYPES = ("NAType", "NaTType")

type _Columns = list[tuple[Any, list[Any]]]  # the header and the cells of each column


def convert_to_sheets(source: object, source_number: int) -> list[Sheet]:
    """Return a sheet for each table of the mapping `source`, or one that its headers identify for a single table."""
    if not isinstance(source, Mapping):
        return [convert_table("", f"source {source_number}", source)]
    if not source:
        raise InputError(f'source {source_number}: expected tables by name, like {{"machines": [...], "jobs": [...]}}')
    return [convert_table(str(name), f"table {name}", table) for name, table in source.items()]


def convert_table(name: str, label: str, table: Any) -> Sheet:
    if name == "settings" and isinstance(table, Mapping) and not any(map(_is_collection, table.values())):
        table = {"setting": list(table), "value": list(table.values())}
    columns = _extract_columns(label, table)
    for header, cells in columns:
        if len(cells) != len(columns[0][1]):
            raise InputError(
                f"{label}: column {quote_value(header)} has {len(cells):,} values, "
                f"but column {quote_value(columns[0][0])} has {len(columns[0][1]):,}"
            )
    headers = [str(_convert_cell(header)) for header, _ in columns]
    return Sheet(name, label, [headers, *zip(*(_convert_cells(cells) for _, cells in columns), strict=True)], "json")


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _is_ordered_collection(value: object) -> bool:
    return _is_collection(value) and not isinstance(value, Mapping | Set) and getattr(value, "ndim", 1) > 0


def _extract_columns(label: str, table: Any) -> _Columns:
    if isinstance(table, Mapping):
        return [(header, _list_cells(label, header, column)) for header, column in table.items()]
    if hasattr(type(table), "get_columns"):  # polars
        return [(column.name, column.to_list()) for column in table.get_columns()]
    if hasattr(type(table), "reset_index") and table.ndim == 2:  # pandas
        return _extract_index_columns(table) + [(header, column.tolist()) for header, column in table.items()]
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [(header, list(table[header])) for header in table.dtype.names]
    if _is_ordered_collection(table):
        return _transpose_rows(label, list(table))
    raise InputError(f"{label}: expected {_TABLE_FORMS}, not {type(table).__name__}")


def _extract_index_columns(frame: Any) -> _Columns:
    """Return the index levels that hold data, as after `set_index("job")`, or the row labels of a matrix."""
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    return [
        (level.name, level.tolist())
        for level in levels
        if level.name not in frame.columns and (level.name is not None or level.dtype.kind not in "iu")
    ]


def _list_cells(label: str, header: object, column: Any) -> list[Any]:
    if not _is_ordered_collection(column):
        raise InputError(f"{label}: column {quote_value(header)} must be a list of values, not {type(column).__name__}")
    return list(column)


def _transpose_rows(label: str, rows: list[Any]) -> _Columns:
    """Each row names its own fields, or else the first row is a sequence of headers."""
    if rows and _get_fields(rows[0]) is None and _is_ordered_collection(rows[0]):
        headers, *value_rows = rows
        for number, row in enumerate(value_rows, 1):
            if not isinstance(row, Sequence | np.ndarray) or not _is_collection(row) or len(row) != len(headers):
                raise InputError(f"{label}, entry {number}: expected {len(headers)} values, one for each header")
        return [(header, [row[index] for row in value_rows]) for index, header in enumerate(headers)]
    records = []
    for number, row in enumerate(rows, 1):
        if (record := _get_fields(row)) is None:
            raise InputError(
                f"{label}, entry {number}: expected a row, such as a dict, not {quote_value(row)}; "
                f"a source is a path, or a dict that maps each table name to {_TABLE_FORMS}"
            )
        records.append(record)
    headers = list({header: None for record in records for header in record})
    check_cell_count(label, len(headers) * len(records))
    return [(header, [record.get(header) for record in records]) for header in headers]


def _get_fields(row: Any) -> Mapping[Any, Any] | None:
    if type(row) is dict or isinstance(row, Mapping):
        return row
    if dataclasses.is_dataclass(row):
        return {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}
    return row._asdict() if hasattr(row, "_asdict") else None


def _convert_cells(cells: list[Any]) -> list[Any]:
    return cells if set(map(type, cells)) <= {str, int} else list(map(_convert_cell, cells))


def _convert_cell(cell: Any) -> Any:
    """Return `cell` as a type that a JSON file or a workbook yields. None, NaN, NA and NaT become a blank cell."""
    if type(cell) is float:
        return cell if cell == cell else ""
    if type(cell) in (str, int, bool):
        return cell
    if cell is None or type(cell).__name__ in _PANDAS_MISSING_TYPES:
        return ""
    try:
        return _convert_object(cell)
    except OverflowError, ValueError:  # out of the target type's range; the table readers report the text by cell
        return str(cell)


def _convert_object(cell: Any) -> Any:
    if isinstance(cell, np.ndarray) and cell.ndim == 0:
        return _convert_cell(cell[()])
    if isinstance(cell, np.datetime64 | np.timedelta64) and isinstance(cell.item(), int):  # as with nanoseconds
        return cell.astype(f"{cell.dtype.kind}8[us]").item()
    if isinstance(cell, np.datetime64 | np.timedelta64 | np.bool_):
        return _convert_cell(cell.item())
    if isinstance(cell, numbers.Integral):
        return int(cell)
    if isinstance(cell, numbers.Real | decimal.Decimal):
        return _convert_cell(float(cell))
    if isinstance(cell, dt.datetime):  # workbook cells have no time zone, so an aware value is passed as text
        return cell.isoformat() if cell.tzinfo else dt.datetime.combine(cell.date(), cell.time())
    if isinstance(cell, dt.time) and cell.tzinfo:
        return cell.isoformat()
    if isinstance(cell, dt.timedelta):
        return dt.timedelta(seconds=cell.total_seconds())
    if isinstance(cell, dt.date | dt.time | dict):
        return cell
    return list(cell) if _is_collection(cell) else str(cell)  # the table readers report a list by cell
