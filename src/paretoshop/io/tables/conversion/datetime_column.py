"""A column of points in time: plain numbers, or dates that are converted once the time axis is known."""

import dataclasses
import datetime as dt
import itertools
import math
from collections.abc import Collection
from typing import Any

import numpy as np

from paretoshop.io.formats.cells import DateAndTime
from paretoshop.io.parsers.date_columns import DateTexts
from paretoshop.io.parsers.dates import (
    AMBIGUOUS_ORDER,
    DOTTED_ORDER,
    AmbiguousOrderError,
    ParsedDate,
    detect_date_orders,
    parse_date,
)
from paretoshop.io.parsers.durations import parse_time_of_day
from paretoshop.io.parsers.zones import parse_zone
from paretoshop.io.tables.schema import SCHEDULE, TARIFF
from paretoshop.io.tables.schema_types import fold_name
from paretoshop.io.tables.table import Table
from paretoshop.model.time_axis import DAY, TimeAxis
from paretoshop.runtime.arrays import Floats

_MIN_DATE_LENGTH = len("1/2/27")
_HEADER_ORDERS = {"ddmm": "dmy", "mmdd": "mdy"}


def _get_date_texts(table: Table, name: str) -> set[str]:
    cells = (cell.date if isinstance(cell, DateAndTime) else cell for cell in table.get_cells(name))
    return {cell for cell in cells if isinstance(cell, str) and len(cell) >= _MIN_DATE_LENGTH}


def _detect_column_orders(table: Table, name: str) -> set[str]:
    return detect_date_orders(_get_date_texts(table, name))


def _find_order_of_series(table: Table) -> str | None:
    """Return the one order in which the prices of successive hours fall on successive days."""
    texts = _get_date_texts(table, "start") | _get_date_texts(table, "end")
    orders = []
    for order in _HEADER_ORDERS.values():
        try:
            dates = [date for text in texts if (date := parse_date(text, order))]
        except ValueError:
            continue
        days = np.unique([date.wall_time // DAY for date in dates])
        if len(dates) > len(days) > 1 and (np.diff(days) == 1).all():
            orders.append(order)
    return orders[0] if len(orders) == 1 else None


def _detect_tariff_order(table: Table) -> str | None:
    orders = _detect_column_orders(table, "start") | _detect_column_orders(table, "end")
    if len(definite_orders := orders & {"dmy", "mdy"}) == 1:
        return definite_orders.pop()
    if AMBIGUOUS_ORDER in orders and (order := _find_order_of_series(table)):
        return order
    return "dmy" if orders == {DOTTED_ORDER} else None


class DatetimeColumn:
    """The parsed cells of column `name`, limited to `rows` if that is given.

    `plain_numbers` is NaN where a cell is blank, invalid or a date. `wall_time` is NaN where it is not a date.
    """

    def __init__(self, table: Table, name: str, order: str | None, rows: Collection[int] | None = None) -> None:
        self.table = table
        self.name = name
        self.wall_time, self.utc_offset = np.full((2, len(table)), math.nan)
        self.is_date_only = np.zeros(len(table), bool)
        self.date_order: str | None = None  # None unless some date needs one
        if table.has_column(name):
            self._parse_common_notations(order, is_whole_column=rows is None or len(rows) == len(table))
        self.zone = self._find_header_zone()
        self._cache: dict[Any, ParsedDate | None] = {}
        self._rows = None if rows is None else set(rows)
        values, is_blank_cell = table.parse_column(name, self._parse_cell, is_skipped=self.is_date)
        self.plain_numbers = np.where(is_blank_cell, math.nan, values)
        if rows is not None:
            self.plain_numbers[np.setdiff1d(np.arange(len(table)), list(rows))] = math.nan

    @property
    def is_date(self) -> np.ndarray:
        return ~np.isnan(self.wall_time)

    @property
    def is_local(self) -> np.ndarray:
        """A mask of the dates in the plant's time zone: neither the cell nor the header names a zone."""
        return self.is_date & np.isnan(self.utc_offset) & (self.zone is None)

    def _find_header_zone(self) -> dt.tzinfo | None:
        """The start and the end of a period are in one zone, even if only one header names it."""
        names = (self.name, "start", "end", "date") if self.name in ("start", "end") else (self.name,)
        return next(filter(None, (parse_zone(self.table.get_unit(name)) for name in names)), None)

    def _parse_common_notations(self, order_setting: str | None, is_whole_column: bool) -> None:
        """Determine the date order, and parse a column of text at once. `_parse_cell` gets the remaining cells."""
        cells = self.table.get_cells(self.name)
        if not is_whole_column or set(map(type, cells)) != {str}:
            self.date_order = self._determine_order(_detect_column_orders(self.table, self.name), order_setting)
            return
        texts = DateTexts(cells)
        column_orders = texts.detect_orders(_MIN_DATE_LENGTH)
        self.date_order = self._determine_order(column_orders, order_setting)
        if self.date_order or not column_orders:  # otherwise the first ambiguous cell changes the order
            self.wall_time, self.utc_offset, self.is_date_only = texts.parse_dates(self.date_order)

    def _determine_order(self, column_orders: set[str], order_setting: str | None) -> str | None:
        """Return the date order from the header, the setting date_order or the cells; None if it is ambiguous."""
        table = self.table
        name = self.name
        if not column_orders:
            return order_setting
        if header_order := _HEADER_ORDERS.get(fold_name(table.get_unit(name))[:4]):
            return header_order
        # A price file comes from a third party, so it need not follow the setting.
        if table.schema is TARIFF and (order := _detect_tariff_order(table)):
            return order
        if order_setting:
            return order_setting
        if {"dmy", "mdy"} <= column_orders:
            table.diagnostics.errors.append(
                f"{table.describe_header(name)}: some dates have the day first, and some the month"
            )
        cells = itertools.compress(table.get_cells(name), table.find_instances(name, dt.date).tolist())
        stored_dates = [cell for cell in cells if cell.day != cell.month]
        if stored_dates and all(date.day <= 12 for date in stored_dates) and column_orders <= {"dmy", "mdy"}:
            table.diagnostics.errors.append(
                f"{table.describe_header(name)}: the spreadsheet has left some dates as text, and may have swapped "
                "day and month in the others. Retype them, or if they are right, add the setting date_order"
            )
        if len(definite_orders := column_orders & {"dmy", "mdy"}) == 1:
            return definite_orders.pop()
        table_orders = set().union(
            *(_detect_column_orders(table, other) for other in table.get_columns_of_kind("datetime"))
        )
        if len(definite_orders := table_orders & {"dmy", "mdy"}) == 1:
            return definite_orders.pop()
        return "dmy" if column_orders == {DOTTED_ORDER} else None

    def _parse_cell(self, row: int, cell: Any) -> float:
        if self._rows is not None and row not in self._rows:
            return math.nan
        if isinstance(cell, str | dt.date | DateAndTime):
            if cell not in self._cache:
                self._cache[cell] = self._parse_date(row, cell)
            if date := self._cache[cell]:
                self.wall_time[row] = date.wall_time
                self.is_date_only[row] = date.is_date_only
                self.utc_offset[row] = math.nan if date.utc_offset is None else date.utc_offset
                return math.nan
        if parse_time_of_day(cell) is not None:
            raise ValueError("is a time of day, and needs a date")
        try:
            return self.table.parse_number(cell)
        except ValueError as error:
            if str(error) == "is not a number":
                raise ValueError("is not a number or a date") from None
            raise

    def _parse_date(self, row: int, cell: Any) -> ParsedDate | None:
        try:
            return parse_date(cell, self.date_order)
        except AmbiguousOrderError as error:
            reason = str(error)
            if self.table.schema is SCHEDULE:  # a schedule is read without the shop's settings
                reason = "could have the day or the month first; write dates like 2027-11-07"
            self.table.diagnostics.add_root_cause(self.table.describe_error(row, self.name, reason))
            self.date_order = "dmy"  # report the ambiguity only once for the column
            return ParsedDate(0.0)

    def compute_timestamp_range(
        self, time_axis: TimeAxis, use_end_of_day: np.ndarray | bool = False
    ) -> tuple[Floats, Floats]:
        """Return the dates as seconds in UTC, by the offset before a clock change and by the offset after it.

        The two differ only in an hour that the change skips or repeats. Where `to_day_end` holds, a date alone
        means the midnight that ends it.
        """
        wall_time = self.wall_time + DAY * (self.is_date_only & use_end_of_day)
        time_axis = dataclasses.replace(time_axis, zone=self.zone or time_axis.zone)
        has_no_offset = self.is_date & np.isnan(self.utc_offset)
        before = wall_time - self.utc_offset
        after = wall_time - self.utc_offset
        before[has_no_offset] = time_axis.convert_wall_to_utc(wall_time[has_no_offset])
        after[has_no_offset] = time_axis.convert_wall_to_utc(wall_time[has_no_offset], fold=1)
        return before, after

    def compute_timestamps(self, time_axis: TimeAxis, use_end_of_day: np.ndarray | bool = False) -> Floats:
        """Return the dates as UTC timestamps, and report those that a daylight saving change makes ambiguous."""
        before, after = self.compute_timestamp_range(time_axis, use_end_of_day)
        reason = "is skipped or repeated when the clocks change; add its offset from UTC, as in 2027-10-31T02:30+02:00"
        self.table.add_errors_where(self.is_date & (before != after) & ~self.is_date_only, self.name, reason)
        return before
