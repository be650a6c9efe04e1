"""Converts the durations and powers in the tables to the shop's units."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from paretoshop.io.parsers.durations import SECONDS_BY_UNIT, get_unit_name, parse_duration
from paretoshop.io.parsers.zones import parse_zone
from paretoshop.io.tables.headers import get_numerator
from paretoshop.io.tables.table import Table
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats

_RELATIVE_ROUNDING_ERROR = 5e-6
_MAX_ROUNDING_ERROR_SECONDS = 0.005
_KILOWATTS_BY_UNIT = {"w": 1e-3, "kw": 1.0, "mw": 1e3}
_CLOCK_FORMATS = ("hhmm", "hmm", "hhmmss", "hmmss", "mmss")
_NON_UNITS = ("", *_CLOCK_FORMATS)


class DurationColumn:
    """A column of durations. `seconds` is NaN unless a cell includes its unit; `plain_numbers` has the others."""

    def __init__(self, table: Table, name: str, numbers: Floats | None = None, unit: str | None = None) -> None:
        """`numbers` are the cell values, if they are already parsed. `unit` is the setting time_unit."""
        self.table = table
        self.name = name
        self.seconds = np.full(len(table), math.nan)
        self.header_unit = get_numerator(table.get_unit(name))
        if parse_zone(table.get_unit(name)) or self.header_unit == "local":
            self.header_unit = ""
        self._unit = unit
        self._cache: dict[Any, float | None] = {}
        if numbers is None:
            values, is_blank_cell = table.parse_column(name, self._parse_cell)
            numbers = np.where(is_blank_cell, math.nan, values)
        self.plain_numbers = numbers

    def _parse_cell(self, row: int, cell: Any) -> float:
        key = cell if isinstance(cell, str) else repr(cell)
        if key not in self._cache:
            self._cache[key] = parse_duration(cell, self.header_unit or self._unit or "", self.table.parse_number)
        if (seconds := self._cache[key]) is None:
            return self.table.parse_number(cell)
        self.seconds[row] = seconds
        return math.nan

    @property
    def header_seconds(self) -> float | None:
        return SECONDS_BY_UNIT.get(self.header_unit)

    @property
    def is_unitless(self) -> np.ndarray:
        """A mask of the nonzero numbers that have no unit in their cell or header."""
        return (np.nan_to_num(self.plain_numbers) != 0) & (self.header_seconds is None)

    def convert_values(self, time_axis: TimeAxis) -> Floats:
        """Return the durations in the unit of `time_axis`."""
        unit_seconds = self.header_seconds or time_axis.seconds_per_unit
        numbers = (
            self.plain_numbers
            if unit_seconds == time_axis.seconds_per_unit
            else self.plain_numbers * unit_seconds / time_axis.seconds_per_unit
        )
        values = np.where(np.isnan(self.seconds), numbers, self.seconds / time_axis.seconds_per_unit)
        if time_axis.unit:  # round 0.3333333 hours to 20 minutes, so that three of them fill an hour
            rounded_seconds = np.round(values * time_axis.seconds_per_unit)
            tolerance = np.minimum(_RELATIVE_ROUNDING_ERROR * abs(rounded_seconds), _MAX_ROUNDING_ERROR_SECONDS)
            is_rounded = abs(values * time_axis.seconds_per_unit - rounded_seconds) <= tolerance
            values = np.where(is_rounded & time_axis.is_dated, rounded_seconds / time_axis.seconds_per_unit, values)
        return values


def determine_time_unit(columns: list[DurationColumn], setting: str | None, is_dated: bool, default: str) -> str | None:
    """Return the shop's time unit: `setting`, else the only unit in the headers, else `default`; None if unitless."""
    _report_invalid_units(columns, has_setting=bool(setting))
    return setting or _infer_time_unit(columns, is_dated, default)


def _report_invalid_units(columns: list[DurationColumn], has_setting: bool) -> None:
    for column in columns:
        if column.header_unit in _CLOCK_FORMATS and column.is_unitless.any():
            header_unit = column.table.get_unit(column.name)
            reason = f"is a plain number under a header in {header_unit}; type it like 1:30"
            column.table.add_errors_where(column.is_unitless, column.name, reason)
        is_unknown = column.header_unit not in _NON_UNITS and not column.header_seconds and column.is_unitless.any()
        if is_unknown and (has_setting or any(map(str.isdigit, column.header_unit))):
            reason = "the unit is unknown; use s, min, h, days or weeks, for the whole or for one piece"
            column.table.diagnostics.errors.append(f"{column.table.describe_header(column.name)}: {reason}")


def _infer_time_unit(columns: list[DurationColumn], is_dated: bool, default: str) -> str | None:
    columns_by_unit = {
        column.header_seconds or column.header_unit: column
        for column in columns
        if column.header_unit not in _NON_UNITS and column.plain_numbers.any()
    }
    has_cell_units = any(not np.isnan(column.seconds).all() for column in columns)
    if not (is_dated or has_cell_units or len(columns_by_unit) > 1):  # a single unit needs no conversion
        return next((get_unit_name(column.header_seconds or 0.0) for column in columns_by_unit.values()), None)
    cause = "the shop has dates" if is_dated else "other times have units that differ"
    for column in columns:
        if column.is_unitless.any():
            reason = f"has no unit, and {cause}. Add the setting time_unit, or a unit like (min) to the header"
            column.table.add_error(int(column.is_unitless.argmax()), column.name, reason)
    if len(columns_by_unit) == 1:
        [column] = columns_by_unit.values()
        return get_unit_name(column.header_seconds or 0.0) or default
    return default


def convert_powers(tables: Iterable[Table], is_dated: bool, limit_unit: str) -> float:
    """Convert powers to kW if the shop has dates or the headers name different units.

    Return the factor from `limit_unit`, the unit of the setting power_limit, to the shop's unit.
    """
    units = {
        (table, name): get_numerator(table.get_unit(name))
        for table in tables
        for name in table.get_columns_of_kind("power")
    }
    header_units = set(units.values()) - {""}
    if is_dated or len(header_units) > 1:
        header_units = set()
        for (table, name), unit in units.items():
            if unit and unit not in _KILOWATTS_BY_UNIT:
                table.diagnostics.errors.append(f"{table.describe_header(name)}: give power in W, kW or MW")
            table.set_parsed_values(name, table.parse_column(name)[0] * _KILOWATTS_BY_UNIT.get(unit, 1.0))
    shop_unit = next(iter(header_units), "kw")
    return _KILOWATTS_BY_UNIT[limit_unit] / _KILOWATTS_BY_UNIT.get(shop_unit, 1.0) if limit_unit else 1.0
