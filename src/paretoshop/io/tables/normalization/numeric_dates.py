"""Converts the spreadsheet serials or Unix timestamps of a machine log to dates, where they can be nothing else."""

import datetime as dt
import math
import re
from collections.abc import Callable

import numpy as np

from paretoshop.io.parsers.durations import SECONDS_BY_UNIT
from paretoshop.io.parsers.numbers import MAX_MAGNITUDE
from paretoshop.io.tables.cell_text import format_cell, is_blank
from paretoshop.io.tables.log_schema import LOG_TIME_COLUMNS
from paretoshop.io.tables.table import Table
from paretoshop.model.categorical import factorize
from paretoshop.model.time_axis import DAY, EPOCH, MAX_DATE_SERIAL, MIN_DATE_SERIAL, SERIAL_EPOCH
from paretoshop.runtime.arrays import Floats

_NUMBER = re.compile(r"\d{5,13}(?:[.,]\d+)?")
_EPOCH_SERIAL = (EPOCH - SERIAL_EPOCH).days
MIN_UNIX_TIMESTAMP = (MIN_DATE_SERIAL - _EPOCH_SERIAL) * DAY
_MAX_UNIX_TIMESTAMP = (MAX_DATE_SERIAL - _EPOCH_SERIAL) * DAY
_TICKS_PER_SECOND = (1, 1000)


def convert_numeric_dates(log: Table) -> None:
    """A unit of time in a header states that the numbers count from time 0."""
    columns = {
        name: numbers
        for name in filter(log.has_column, (*LOG_TIME_COLUMNS, "release", "due"))
        if log.get_unit(name) not in SECONDS_BY_UNIT and (numbers := _parse_numbers(log, name)) is not None
    }
    time_names = list(filter(log.has_column, LOG_TIME_COLUMNS))
    if not time_names or not columns.keys() >= set(time_names):
        return
    times = np.concatenate([columns[name] for name in time_names])
    if _is_in_range(times, MIN_DATE_SERIAL, MAX_DATE_SERIAL) and _has_fractional_intervals(log, times):
        _convert_columns(log, columns, MIN_DATE_SERIAL, MAX_DATE_SERIAL, _format_serial, "spreadsheet dates")
    for ticks in _TICKS_PER_SECOND:
        bounds = MIN_UNIX_TIMESTAMP, _MAX_UNIX_TIMESTAMP
        if _is_in_range(times / ticks, *bounds):
            seconds = {name: numbers / ticks for name, numbers in columns.items()}
            _convert_columns(log, seconds, *bounds, _format_unix_timestamp, "Unix timestamps")


def _parse_numbers(log: Table, name: str) -> Floats | None:
    """Return NaN for a blank cell, or None if any cell is not a number of five or more digits."""
    numbers = []
    for cell in log.get_cells(name):
        if is_blank(cell):
            numbers.append(math.nan)
        elif isinstance(cell, int | float) and abs(cell) <= MAX_MAGNITUDE:
            numbers.append(cell)
        elif _NUMBER.fullmatch(text := format_cell(cell)):
            numbers.append(float(text.replace(",", ".")))
        else:
            return None
    return np.array(numbers, float)


def _is_in_range(numbers: Floats, minimum: float, maximum: float) -> bool:
    filled = numbers[~np.isnan(numbers)]
    return bool(len(filled) > 0 and minimum <= filled.min() and filled.max() <= maximum)


def _has_fractional_intervals(log: Table, times: Floats) -> bool:
    """Return whether most successive times of a job differ by less than 1, which is implausible for minutes."""
    job_codes = np.resize(factorize(log.read_texts("job"))[1], len(times))
    order = np.lexsort((times, job_codes))
    intervals = np.diff(times[order])[np.diff(job_codes[order]) == 0]
    return bool((intervals > 0).any() and np.median(intervals[intervals > 0]) < 1)


def _format_serial(serial: float, name: str) -> str:
    date = SERIAL_EPOCH + dt.timedelta(seconds=round(serial * DAY))
    return date.date().isoformat() if name == "due" and serial.is_integer() else date.isoformat()


def _format_unix_timestamp(seconds: float, _: str) -> str:
    return dt.datetime.fromtimestamp(seconds, dt.UTC).isoformat()


def _convert_columns(
    log: Table,
    columns: dict[str, Floats],
    minimum: float,
    maximum: float,
    format_date: Callable[[float, str], str],
    description: str,
) -> None:
    names = [name for name, numbers in columns.items() if _is_in_range(numbers, minimum, maximum)]
    for name in names:
        log.set_cells(
            name, ["" if math.isnan(number) else format_date(number, name) for number in columns[name].tolist()]
        )
    headers = ", ".join(map(log.get_header, names))
    log.diagnostics.warnings.append(f"{log.sheet.label}: read the numbers in {headers} as {description}")
