"""Parses times and durations that are passed as arguments, with the same syntax as table cells."""

import datetime as dt
from typing import Any

from paretoshop.errors import InputError, quote_value, require_range
from paretoshop.io.parsers.dates import parse_date
from paretoshop.io.parsers.durations import parse_duration
from paretoshop.io.parsers.numbers import parse_number
from paretoshop.model.schedule import convert_dates
from paretoshop.model.time_axis import DAY, EPOCH, TimeAxis

_MAX_WALL_TIME = (dt.datetime(9999, 12, 31) - EPOCH).total_seconds()


def _parse_plain_number(value: Any) -> float:
    return parse_number(value, "", is_point_default=True)


def parse_time_argument(name: str, value: Any, time_axis: TimeAxis, use_end_of_day: bool = False) -> float:
    """Convert a date or a number to a time on `time_axis`.

    If `use_end_of_day` is true, a date without a time means the end of that day. `name` labels the argument in errors.
    """
    try:
        if (date := parse_date(value, time_axis.date_order)) is None:
            return _parse_plain_number(value)
    except ValueError as error:
        raise InputError(f"{name} {quote_value(value)} {error}") from None
    zone = None if date.utc_offset is None else dt.timezone(dt.timedelta(seconds=date.utc_offset))
    wall_time = date.wall_time
    if use_end_of_day and date.is_date_only:
        wall_time += DAY
    wall_time = min(wall_time, _MAX_WALL_TIME)
    return convert_dates([(EPOCH + dt.timedelta(seconds=wall_time)).replace(tzinfo=zone)], time_axis)[0]


def parse_duration_argument(name: str, value: Any, time_axis: TimeAxis) -> float:
    """Convert text like `90 min`, or a number, to the unit of `time_axis`. On a dated axis, text needs a unit."""
    try:
        seconds = parse_duration(value, "", _parse_plain_number)
        if seconds is not None and not time_axis.unit:
            raise ValueError("has a unit, but the shop's times have none")
        duration = _parse_plain_number(value) if seconds is None else seconds / time_axis.seconds_per_unit
        if seconds is None and duration and time_axis.is_dated and isinstance(value, str):
            raise ValueError(f"needs a unit, like '{value} h' or '{value} min'")
    except ValueError as error:
        raise InputError(f"{name} {quote_value(value)} {error}") from None
    require_range(name, duration, 0)
    return duration
