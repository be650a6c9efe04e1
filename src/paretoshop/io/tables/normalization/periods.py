"""Normalizes the layouts of a date with a time, and of a period, to one start cell and one end cell."""

import re
from typing import Any

import numpy as np

from paretoshop.io.formats.cells import DateAndTime
from paretoshop.io.parsers.dates import is_date_like
from paretoshop.io.parsers.durations import parse_time_of_day, require_time_of_day
from paretoshop.io.tables.cell_text import format_cell, is_blank
from paretoshop.io.tables.detection.column_content import Content, classify_cells, sample_cells
from paretoshop.io.tables.headers import split_words
from paretoshop.io.tables.schema import (
    CALENDAR_TABLES,
    DOWNTIME,
    SECONDARY_RESOURCES,
    SHIFT_TABLES,
    TARIFF,
    WEEKDAY_COLUMNS,
)
from paretoshop.io.tables.table import SECOND_COLUMN, Table
from paretoshop.model.time_axis import DAY

_HOUR = 3600.0
_MAX_INTERVAL_LENGTH = 100  # characters
_SEPARATORS = tuple(map(re.compile, (r"\s+(?:-|to|bis)\s+|\s*[–—]\s*", r"(?<=\d)-(?=\d)", r"(?<=[\dZ])/(?=\d{4}-)")))
_CLOCK_CHANGE_HOURS = (1 * _HOUR, 4 * _HOUR)  # a period that ends before it starts in these may be a repeated hour


def normalize_periods(table: Table) -> None:
    """Afterwards, `start` and `end` hold dates in the dated rows of a calendar, and times of day in the others."""
    join_second_columns(table)
    if table.schema not in CALENDAR_TABLES or not len(table):
        return
    if table.has_column("days") and not table.has_column("date"):
        _move_dates_out_of_days(table)
    if not table.has_column("start") and table.has_column("date"):
        table.set_cells("start", table.get_cells("date"), source="date")
        table.unassign_column("date")
    if table.has_column("start") and not table.has_column("end"):
        _split_intervals(table)
    if table.has_column("date"):
        _join_date_column(table)
    if table.schema is DOWNTIME and not table.has_column("start"):
        table.report_missing_column("start", "start")
        table.keep_rows([])
    elif table.schema in SHIFT_TABLES and table.get_filled_mask("start").any() and not table.has_column("end"):
        table.report_missing_column("end", "end")
        table.keep_rows([])
    elif table.schema is SECONDARY_RESOURCES:
        _fill_whole_days(table)


def _fill_whole_days(table: Table) -> None:
    """A row with weekdays or a range of dates, but without times, holds for the whole of those days."""
    has_days = np.any(
        [table.get_filled_mask(name) for name in ("days", "valid_from", "valid_to", *WEEKDAY_COLUMNS)], axis=0
    )
    is_whole_day = has_days & ~table.get_filled_mask("start") & ~table.get_filled_mask("end")
    for name in ("start", "end") if is_whole_day.any() else ():
        cells = [
            "00:00" if is_whole else cell for cell, is_whole in zip(table.get_cells(name), is_whole_day, strict=True)
        ]
        table.set_cells(name, cells, source="resource")


def find_dated_rows(table: Table) -> list[bool]:
    """Return for each row of shifts or tariff whether it is one period, rather than one that repeats."""
    cells = table.get_cells("start")
    is_date = list(map(is_date_like, cells))
    if table.schema in SHIFT_TABLES or any(_is_time_of_day(cell) for cell in sample_cells(cells)):
        return is_date
    return (table.get_filled_mask("start") | table.get_filled_mask("end")).tolist()  # numbers count from time 0


def _is_time_of_day(cell: object) -> bool:
    try:
        return parse_time_of_day(cell) is not None
    except ValueError:
        return True


def join_cells(table: Table, row: int, name: str, date: Any, time: Any) -> Any:
    if is_blank(time) or is_blank(date):
        return time if is_blank(date) else date
    if isinstance(date, list | dict):  # a JSON container is reported when its column is parsed
        return date
    try:
        return DateAndTime(date, require_time_of_day(time))
    except ValueError as error:
        table.add_error(row, name, str(error))
        return date


def join_second_columns(table: Table) -> None:
    for name in table.get_columns_of_kind("datetime"):
        if table.has_column(SECOND_COLUMN.format(name)):
            _join_second_column(table, name)


def _join_second_column(table: Table, name: str) -> None:
    """Join two columns that together give one time, such as `Due date` and `Due time`."""
    second_name = SECOND_COLUMN.format(name)
    column_by_content = {classify_cells(table.get_cells(column)): column for column in (name, second_name)}
    dates = column_by_content.get(Content.DATES) or column_by_content.get(Content.EMPTY)
    times = column_by_content.get(Content.TIMES_OF_DAY) or column_by_content.get(Content.EMPTY)
    if not dates or not times or dates == times:
        if set(column_by_content) != {Content.EMPTY}:
            table.report_duplicate_column(table.unassign_column(second_name), name)
        return
    if table.schema in SHIFT_TABLES:  # the range of dates on which a weekly shift holds
        table.set_cells("valid_from" if name == "start" else "valid_to", table.get_cells(dates), source=dates)
        table.set_cells(name, table.get_cells(times))
        return
    pairs = enumerate(zip(table.get_cells(dates), table.get_cells(times), strict=True))
    table.set_cells(name, [join_cells(table, row, times, date, time) for row, (date, time) in pairs])


def _move_dates_out_of_days(table: Table) -> None:
    cells = table.get_cells("days")
    if any(is_date := list(map(is_date_like, cells))):
        table.set_cells(
            "date", [cell if is_dated else "" for cell, is_dated in zip(cells, is_date, strict=True)], "days"
        )
        table.set_cells("days", ["" if is_dated else cell for cell, is_dated in zip(cells, is_date, strict=True)])


def _split_interval(cell: Any) -> tuple[Any, Any]:
    """Return the start and the end of a cell like `01.03.2027 00:00 - 01:00`; the end is blank if it has none."""
    if not isinstance(cell, str) or len(cell) > _MAX_INTERVAL_LENGTH:
        return cell, ""
    for separator in _SEPARATORS:
        if len(parts := separator.split(text := format_cell(cell))) == 2 and not is_date_like(text):
            return parts[0], parts[1]
    return cell, ""


def _split_intervals(table: Table) -> None:
    starts, ends = map(list, zip(*map(_split_interval, table.get_cells("start")), strict=True))
    if not any(ends):
        return
    for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if _is_time_of_day(end) and is_date_like(start):
            date, _, time = start.rpartition(" ")
            starts[row], ends[row] = _join_period(table, row, date, time, end)
    table.set_cells("start", starts)
    table.set_cells("end", ends, source="start")


def _join_period(table: Table, row: int, date: Any, start: Any, end: Any) -> tuple[Any, Any]:
    """An end that is not after the start lies in the next day."""
    start = join_cells(table, row, "start", date, start)
    if is_blank(end) or is_date_like(end):
        return start, end
    end = join_cells(table, row, "end", date, end)
    if isinstance(start, DateAndTime) and isinstance(end, DateAndTime) and end.seconds <= start.seconds:
        earliest, latest = _CLOCK_CHANGE_HOURS
        may_repeat = earliest <= end.seconds and start.seconds < min(latest, end.seconds + _HOUR)
        if not (table.schema is TARIFF and may_repeat):
            end = DateAndTime(end.date, end.seconds + DAY)
    return start, end


def _convert_hour_numbers(table: Table) -> None:
    """Price files number the hours of a day from 0 to 23, or from 1 to 24."""
    hours = [format_cell(cell) for cell in table.get_cells("start")]
    if table.has_column("end") or not all(hour.isdecimal() and len(hour) <= 3 for hour in hours):
        return
    numbers = set(map(int, hours))
    dates = table.read_texts("date")
    irregular_dates = {date for date, hour in zip(dates, hours, strict=True) if int(hour) > 24}
    table.add_errors_where(
        [date in irregular_dates for date in dates],
        "start",
        "numbers a period of a day that has more than 24; type it as a time of day",
    )
    if "ending" in split_words(table.get_header("start")) or (24 in numbers and 0 not in numbers):
        table.set_cells("start", [int(hour) - 1 for hour in hours])
    elif 0 not in numbers and {"hour", "period", "interval"}.intersection(split_words(table.get_header("start"))):
        table.diagnostics.add_root_cause(
            f"{table.describe_header('start')}: hour 1 could begin at 00:00 or at 01:00; type it as a time"
        )


def _join_date_column(table: Table) -> None:
    if table.schema is TARIFF:
        _convert_hour_numbers(table)
    starts = list(table.get_cells("start"))
    ends = list(table.get_cells("end"))
    includes_date = list(map(is_date_like, starts))
    for row, date in enumerate(table.get_cells("date")):
        if is_blank(date) or includes_date[row]:
            continue
        if not is_date_like(date):
            table.add_error(row, "date", "is not a date")
            continue
        is_date_only = is_blank(starts[row]) and is_blank(ends[row])
        starts[row], ends[row] = _join_period(table, row, date, starts[row], ends[row])
        if is_date_only and table.schema is DOWNTIME:
            ends[row] = date
    table.set_cells("start", starts)
    if table.has_column("end"):
        table.set_cells("end", ends)
    table.set_cells("date", [""] * len(table))
