"""Determines a shop's time axis from all its tables, and converts their dates and durations to that axis."""

import datetime as dt
import math
from typing import NamedTuple

import numpy as np

from paretoshop.io.parsers.dates import DATE_ORDERS
from paretoshop.io.tables.conversion.clock_changes import resolve_ends, resolve_starts
from paretoshop.io.tables.conversion.datetime_column import DatetimeColumn
from paretoshop.io.tables.conversion.units import DurationColumn, convert_powers, determine_time_unit
from paretoshop.io.tables.diagnostics import Diagnostics
from paretoshop.io.tables.log_schema import LOG_TIME_COLUMNS
from paretoshop.io.tables.normalization.numeric_dates import MIN_UNIX_TIMESTAMP
from paretoshop.io.tables.normalization.periods import find_dated_rows
from paretoshop.io.tables.readers.settings import Settings
from paretoshop.io.tables.schema import DOWNTIME, JOBS, LOG, SHIFT_TABLES, TARIFF
from paretoshop.io.tables.table import Table
from paretoshop.model.time_axis import DAY, EPOCH, MAX_DATE_SERIAL, MIN_DATE_SERIAL, TimeAxis
from paretoshop.runtime.arrays import Floats

_MIN_COMPACT_DATE = 20_000_101  # a date written as yyyymmdd
_MAX_COMPACT_DATE = 20_991_231
_HOURS_PER_DAY = 24


class TimeConversion(NamedTuple):
    time_axis: TimeAxis
    horizon: float
    power_limit: float
    description: str  # one line that tells the user how times were interpreted


def _find_datetime_rows(table: Table, name: str) -> list[int] | None:
    """Return None for all rows. In shifts and tariff, the others hold times of day."""
    if table.schema not in (*SHIFT_TABLES, TARIFF) or name not in ("start", "end"):
        return None
    return np.flatnonzero(find_dated_rows(table)).tolist()


def convert_times(tables: list[Table], settings: Settings, diagnostics: Diagnostics) -> TimeConversion:
    """Determine the time axis, and store all times, durations and powers in `tables` in the shop's units."""
    table_columns = _parse_table_columns(tables, settings)
    setting_columns = _parse_setting_columns(settings)
    columns = [*table_columns, *setting_columns.values()]
    start = setting_columns.get("start")
    if start and _is_after_log_start(start, table_columns):
        diagnostics.warnings.append("did not use the setting start, because the log begins before it")
        start = None
    horizon = setting_columns.get("horizon")
    durations = [
        DurationColumn(table, name, unit=settings.unit)
        for table in tables
        for name in table.get_columns_of_kind("duration")
    ]

    time_axis = _determine_time_axis(columns, durations, start, settings, diagnostics)
    for duration in durations:
        duration.table.set_parsed_values(duration.name, duration.convert_values(time_axis))
    for column in table_columns:
        column.table.set_parsed_values(column.name, _convert_column(column, table_columns, horizon, time_axis))
    power_limit = settings.power_limit * convert_powers(tables, time_axis.is_dated, settings.power_limit_unit)

    horizon_time = math.inf
    if horizon:
        horizon_time = _find_earliest(_convert_column(horizon, table_columns, horizon, time_axis))
    if horizon_time <= 0 and (start or not time_axis.is_dated):  # an inferred time 0 may still move
        _add_setting_error(settings, "horizon", "is not after the start")
    return TimeConversion(time_axis, horizon_time, power_limit, _describe_times(time_axis, columns, start is not None))


def _is_logged_time(column: DatetimeColumn) -> bool:
    return column.table.schema is LOG and column.name in LOG_TIME_COLUMNS


def _list_origin_columns(columns: list[DatetimeColumn]) -> list[DatetimeColumn]:
    """Return the columns whose earliest date is time 0, unless the setting start gives it."""
    return [column for column in columns if column.name == "release" or _is_logged_time(column)]


def _is_after_log_start(start: DatetimeColumn, columns: list[DatetimeColumn]) -> bool:
    """A plant's start is usually the present, which would release all logged jobs at once."""
    if not any(map(_is_logged_time, columns)) or not start.is_date.any():
        return False
    earliest = min(_find_earliest(column.wall_time) for column in _list_origin_columns(columns))
    return earliest < _find_earliest(start.wall_time)


def _parse_table_columns(tables: list[Table], settings: Settings) -> list[DatetimeColumn]:
    return [
        DatetimeColumn(table, name, settings.date_order, _find_datetime_rows(table, name))
        for table in tables
        for name in table.get_columns_of_kind("datetime")
    ]


def _parse_setting_columns(settings: Settings) -> dict[str, DatetimeColumn]:
    """Return the settings start and horizon, each as a column in which only its row is parsed."""
    return {
        name: DatetimeColumn(table, "value", settings.date_order, [row])
        for name, (table, row) in settings.locations.items()
        if name in ("start", "horizon")
    }


def _add_setting_error(settings: Settings, name: str, reason: str) -> None:
    table, row = settings.locations[name]
    table.add_error(row, "value", reason)


def _find_earliest(times: Floats) -> float:
    """Return the minimum, ignoring NaN; infinity if there is none."""
    return float(np.fmin.reduce(times, initial=math.inf))


def _get_offsets(column: DatetimeColumn) -> DurationColumn:
    """Return the plain numbers in `column`, which are durations from time 0."""
    return DurationColumn(column.table, column.name, column.plain_numbers)


def _determine_time_axis(
    columns: list[DatetimeColumn],
    durations: list[DurationColumn],
    start: DatetimeColumn | None,
    settings: Settings,
    diagnostics: Diagnostics,
) -> TimeAxis:
    is_dated = any(column.is_date.any() for column in columns)
    offsets = [_get_offsets(column) for column in columns if not np.isnan(column.plain_numbers).all()]
    logged_columns = list(filter(_is_logged_time, columns))
    unit = determine_time_unit(
        [*durations, *offsets], settings.unit, is_dated, "minutes" if logged_columns else "hours"
    )
    for column in logged_columns:
        _report_unusable_log_times(column)
    if not is_dated:
        if start and np.nansum(start.plain_numbers):
            _add_setting_error(settings, "start", "must be a date, or 0")
        return TimeAxis(unit)
    zone = settings.zone or _infer_zone(columns, diagnostics)
    origin = _find_origin(columns, start, TimeAxis(unit, 0.0, zone))
    for column in columns:
        _report_numbers_among_dates(column, has_start=start is not None)
    orders = {column.date_order for column in columns if column.date_order and column.table.schema is not TARIFF}
    return TimeAxis(unit, origin, zone, orders.pop() if len(orders) == 1 else None)


def _report_unusable_log_times(column: DatetimeColumn) -> None:
    """Report dates without times, and numbers that `convert_numeric_dates` left although they resemble dates."""
    table = column.table
    if column.is_date.any() and column.is_date_only[column.is_date].all():
        reason = "has no time of day, so the duration is unknown; export the log with times"
        table.diagnostics.add_root_cause(table.describe_error(int(column.is_date.argmax()), column.name, reason))
    rows = np.flatnonzero(~np.isnan(column.plain_numbers))
    numbers = column.plain_numbers[rows]
    is_serial = (numbers >= MIN_DATE_SERIAL) & (numbers <= MAX_DATE_SERIAL)
    if len(rows) and not table.get_unit(column.name) and (is_serial.all() or numbers.min() >= MIN_UNIX_TIMESTAMP):
        reason = "looks like a date that is stored as a number; format the column as dates, or put a unit in its header"
        table.diagnostics.add_root_cause(table.describe_error(int(rows[0]), column.name, reason))


def _convert_column(
    column: DatetimeColumn, table_columns: list[DatetimeColumn], horizon: DatetimeColumn | None, time_axis: TimeAxis
) -> Floats:
    times = time_axis.convert_utc_to_times(_compute_timestamps(column, table_columns, horizon, time_axis))
    if column.name == "release":  # an earlier release means that the job is available at time 0
        times = np.maximum(times, 0.0)
    return np.where(column.is_date, times, _get_offsets(column).convert_values(time_axis))


def _find_origin(columns: list[DatetimeColumn], start: DatetimeColumn | None, time_axis: TimeAxis) -> float:
    """Return the timestamp of time 0: the setting start, else the earliest release, else the current minute."""
    sources = [start] if start else _list_origin_columns(columns)
    origin = min((_find_earliest(column.compute_timestamps(time_axis)) for column in sources), default=math.inf)
    if origin < math.inf:
        return origin
    now = dt.datetime.now(time_axis.zone).replace(second=0, microsecond=0)
    return now.timestamp() if time_axis.zone else (now - EPOCH).total_seconds()


def _report_numbers_among_dates(column: DatetimeColumn, has_start: bool) -> None:
    """A number counts from the setting start, unless its column has dates or it looks like an unformatted date."""
    numbers = column.plain_numbers
    if column.is_date.any() or not has_start:
        is_invalid = np.nan_to_num(numbers) != 0
    else:
        is_invalid = (numbers >= MIN_DATE_SERIAL) & (numbers <= MAX_DATE_SERIAL)
        is_invalid |= (numbers >= _MIN_COMPACT_DATE) & (numbers <= _MAX_COMPACT_DATE)
        if column.table.schema is TARIFF and np.fmax.reduce(numbers, initial=0) == _HOURS_PER_DAY:
            is_invalid |= numbers == _HOURS_PER_DAY
    column.table.add_errors_where(
        is_invalid, column.name, "is a plain number among dates; type it as a date or a time of day"
    )


def _infer_zone(columns: list[DatetimeColumn], diagnostics: Diagnostics) -> dt.tzinfo | None:
    """Return the time zone that the tables name. It is an error unless it is unique and no time is local."""
    zones: dict[dt.tzinfo, DatetimeColumn] = {}
    for column in columns:
        if column.zone and column.is_date.any():
            zones.setdefault(column.zone, column)
        for offset in np.unique(column.utc_offset[~np.isnan(column.utc_offset)]).tolist():
            zones.setdefault(dt.timezone(dt.timedelta(seconds=offset)), column)
    if not zones:
        return None
    zone, source = next(iter(zones.items()))
    calendars = [column.table for column in columns if column.table.schema in (*SHIFT_TABLES, TARIFF)]
    has_times_of_day = not all(all(find_dated_rows(table)) for table in calendars)
    if len(zones) > 1 or has_times_of_day or any(column.is_local.any() for column in columns):
        example = getattr(zone, "key", "Europe/Brussels")
        diagnostics.add_root_cause(
            f"{source.table.describe_header(source.name)}: these dates have a time zone or an offset from UTC, "
            f"so the plant needs one; add the setting timezone, as in --map timezone={example}"
        )
    return zone


def _find_start_column(end: DatetimeColumn, table_columns: list[DatetimeColumn]) -> DatetimeColumn:
    return next((other for other in table_columns if other.table is end.table and other.name == "start"), end)


def _compute_timestamps(
    column: DatetimeColumn, table_columns: list[DatetimeColumn], horizon: DatetimeColumn | None, time_axis: TimeAxis
) -> Floats:
    if column.table.schema is TARIFF and column.name == "start":
        return resolve_starts(column, time_axis)
    use_end_of_day = _find_end_of_day_rows(column, table_columns, horizon)
    if column.table.schema is TARIFF and column.name == "end":
        return resolve_ends(_find_start_column(column, table_columns), column, time_axis, use_end_of_day)
    return column.compute_timestamps(time_axis, use_end_of_day)


def _treat_stored_midnights_as_days(column: DatetimeColumn) -> None:
    """Treat stored midnights as plain dates, as exports write them, unless the column has other times."""
    is_stored = column.table.find_instances(column.name, dt.date)
    if not (column.wall_time[column.is_date] % DAY).any():
        column.is_date_only |= is_stored & column.is_date


def _find_end_of_day_rows(
    column: DatetimeColumn, table_columns: list[DatetimeColumn], horizon: DatetimeColumn | None
) -> np.ndarray | bool:
    """Return where a date without a time means the end of that day."""
    table = column.table
    if column.name != "end" or table.schema is LOG:
        is_deadline = column is horizon or column.name in ("due", "valid_to")
        if is_deadline:
            _treat_stored_midnights_as_days(column)
        return is_deadline
    start = _find_start_column(column, table_columns)
    if not (start.wall_time[start.is_date] % DAY).any():
        _treat_stored_midnights_as_days(column)
    if table.schema is not TARIFF:
        return True
    # Periods of a tariff either end where the next one starts, or on the day before.
    return not (np.isin(column.wall_time, start.wall_time) & (column.wall_time > start.wall_time)).any()


def _describe_times(time_axis: TimeAxis, columns: list[DatetimeColumn], has_start: bool) -> str:
    if not time_axis.is_dated:
        return f"Times are in {time_axis.unit}, counted from 0." if time_axis.unit else "Times are plain numbers."
    has_releases = any(column.is_date.any() for column in _list_origin_columns(columns))
    start = time_axis.format_time(0.0)
    if time_axis.zone:
        start += f" {time_axis.zone}"
    if not has_start:
        start += " (the earliest release)" if has_releases else " (now)"
    orders = " and ".join(sorted({DATE_ORDERS[column.date_order] for column in columns if column.date_order}))
    parts = [f"Times are in {time_axis.unit} from {start}", f"dates are {orders or 'year first, or stored as dates'}"]
    for schema, name, description in ((JOBS, "due", "due dates"), (DOWNTIME, "end", "ends of downtime")):
        if date_count := sum(
            int(column.is_date_only.sum()) for column in columns if (column.table.schema, column.name) == (schema, name)
        ):
            parts.append(f"{date_count:,} {description} without a time mean the end of that day")
    if numeric_names := dict.fromkeys(column.name for column in columns if np.nan_to_num(column.plain_numbers).any()):
        parts.append(f"plain numbers in {', '.join(numeric_names)} count from the start")
    return "; ".join(parts) + "."
