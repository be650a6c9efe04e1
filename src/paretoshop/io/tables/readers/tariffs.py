"""Reads the tariff tables: dated prices, as day-ahead markets export them, and weekly prices.

An error in a dated row is stored with the interval that it leaves unpriced, and fails only a run that needs that
interval.
"""

import calendar
import itertools
import math
import re
from typing import Any, NamedTuple

import numpy as np

from paretoshop.io.parsers.weekdays import DAY_NAMES
from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.headers import format_mapping, split_words
from paretoshop.io.tables.normalization.periods import find_dated_rows
from paretoshop.io.tables.readers.calendars import make_shift, read_times_of_day, read_weekdays, require_time_unit
from paretoshop.io.tables.table import Table
from paretoshop.model.calendar import WEEK, Shift, Tariff
from paretoshop.model.time_axis import DAY, TimeAxis
from paretoshop.runtime.arrays import Floats

_MINUTE = 60.0
_HOUR = 3600.0
_QUARTER_HOUR = 15 * _MINUTE
_GAP_LENGTH_RATIO = 1.5  # to the median period length, above which a row is taken to be missing
_CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)
_MISSING_PRICE_MARKERS = {"", "-", "–", "--", "n/a", "n/e", "na", "nan", "null", "none", "tbd", "#n/a"}
_CURRENCY_SIGNS = re.compile(r"[€$£]|\b(?:eur|usd|gbp|chf)\b", re.IGNORECASE)
_KWH_BY_UNIT = {"wh": 1e-3, "kwh": 1.0, "mwh": 1e3, "gwh": 1e6}
_ENERGY_UNIT = re.compile(r"[kmg]wh|\bwh\b")
_PER_ENERGY_UNIT = re.compile(r"(/|per) ?[kmg]wh", re.IGNORECASE)
_MINOR_UNITS = ("c", "ct", "cts", "cent", "cents", "p", "pence", "¢", "rp", "öre", "øre", "ore")
_CURRENCY_CODES = {"€": "eur", "euro": "eur", "$": "usd", "£": "gbp"}
_MARKET_WORDS = {"spot", "spotprice", "ahead", "dayahead", "market", "lmp"}


class _Period(NamedTuple):
    start: float
    end: float
    price: float  # NaN if the row has none
    table: Table
    row: int


def defer_row_errors(table: Table) -> None:
    table.deferred_errors = {}


def read_tariff(tables: list[Table], time_axis: TimeAxis) -> Tariff | None:
    tables = [table for table in tables if len(table)]
    if not tables:
        return None
    diagnostics = tables[0].diagnostics
    weekly: list[tuple[Shift, float]] = []
    weekly_periods = list[_Period]()
    dated_periods = list[_Period]()
    for table, prices in zip(tables, _read_prices(tables), strict=True):
        is_dated = np.array(find_dated_rows(table), bool)
        if not table.has_column("start") and not table.has_column("days") and len(table) > 1:
            table.report_missing_column("start", "start")
            continue
        repeating_rows = np.flatnonzero(~is_dated).tolist()
        for row, shift in zip(repeating_rows, _read_repeating_rows(table, repeating_rows, time_axis), strict=True):
            if math.isnan(prices[row]):
                table.add_error(row, "price", "is missing")
            weekly.append((shift, float(prices[row])))
            weekly_periods += [_Period(*part, prices[row], table, row) for part in shift.list_weekly_intervals()]
        periods = _read_dated_rows(table, is_dated, prices, time_axis)
        dated_periods += periods
        # Without dates, time 0 is fixed and every row is in the plan's period.
        is_deferred = time_axis.is_dated and any(not math.isnan(period.price) for period in periods)
        errors = table.deferred_errors or {}
        diagnostics.errors += [message for row, message in errors.items() if not (is_deferred and is_dated[row])]
    if diagnostics.errors:
        return None
    diagnostics.errors += _find_weekly_errors(weekly_periods)
    priced_periods, defects = _merge_periods(dated_periods, time_axis)
    if not time_axis.is_dated:
        diagnostics.errors += [message for *_, message in defects]
    if not priced_periods and not weekly:
        diagnostics.errors.append(f"{tables[0].sheet.label}: no row has a price and a period that ends after its start")
    return Tariff(tuple(priced_periods), tuple(sorted(weekly)), tuple(defects))


def _parse_currency(unit: str) -> str:
    word = re.split(r"[/ ]|(?=[kmg]wh)", unit.removeprefix("in "))[0]
    return _CURRENCY_CODES.get(word, word)


def _read_prices(tables: list[Table]) -> list[Floats]:
    """Return each table's prices for one kWh. They stay in cents only if all are in cents."""
    units = [_read_price_units(table) for table in tables]
    currencies = {_parse_currency(unit) for unit in set(itertools.chain.from_iterable(units))}
    major_currencies = {currency for currency in currencies if len(currency) == 3} - {*_MINOR_UNITS, "per"}
    if len(major_currencies) > 1:
        tables[0].diagnostics.add_root_cause(
            f"{tables[-1].sheet.label}: prices are in {' and '.join(sorted(major_currencies)).upper()}"
        )
    stays_in_cents = currencies <= set(_MINOR_UNITS)
    if stays_in_cents:
        tables[0].diagnostics.warnings.append(
            f"{tables[0].sheet.label}: prices are in {min(currencies)}, as is every cost"
        )

    def compute_divisor(unit: str) -> float:
        energy_unit = _ENERGY_UNIT.search(unit)
        is_minor = _parse_currency(unit) in _MINOR_UNITS
        return _KWH_BY_UNIT[energy_unit[0] if energy_unit else "kwh"] * (100 if is_minor and not stays_in_cents else 1)

    return [
        _parse_prices(table) / np.array([compute_divisor(unit) for unit in table_units])
        for table, table_units in zip(tables, units, strict=True)
    ]


def _extract_price_unit(text: str) -> str:
    """Return `eur/mwh` for text like `Price per MWh (EUR)`, or "" if it names no unit of energy."""
    text = text.casefold().replace("_", " ")
    if not (energy_unit := _ENERGY_UNIT.search(text)):
        return ""
    words = re.findall(r"[^\W\d]+|[€$£¢]", text)
    currencies = [word for word in words if word in _MINOR_UNITS] or _CURRENCY_SIGNS.findall(text) or [""]
    return f"{currencies[0]}/{energy_unit[0]}"


def _read_price_units(table: Table) -> list[str]:
    """Return text like `eur/mwh` for each row, from its unit cell, its currency cell and the header."""
    header_unit = table.get_unit("price")
    header = table.get_header("price")
    if not _ENERGY_UNIT.search(header_unit):
        titles = (title for title in table.get_titles() if _PER_ENERGY_UNIT.search(title))
        header_unit = next(filter(None, map(_extract_price_unit, (header, *titles))), header_unit)
    cells = zip(table.read_texts("price_unit"), table.read_texts("currency"), strict=True)
    units = [f"{currency} {unit or header_unit}".strip().casefold() for unit, currency in cells]
    has_energy_unit = np.array([bool(_ENERGY_UNIT.search(unit)) for unit in units], bool)
    if table.get_filled_mask("price_unit").any():
        table.add_errors_where(~has_energy_unit, "price_unit", "is unknown; use one like EUR/kWh or EUR/MWh")
    elif not has_energy_unit.any() and _MARKET_WORDS.intersection(split_words(header)) and not table.is_mapped("price"):
        options = " or ".join(format_mapping(header, f"price (per {unit})") for unit in ("MWh", "kWh"))
        table.diagnostics.add_root_cause(
            f"{table.describe_header('price')}: a market price needs its unit; pass {options}"
        )
    return units


def _parse_prices(table: Table) -> Floats:
    def parse_price(_: int, cell: Any) -> float:
        if format_cell(cell).casefold() in _MISSING_PRICE_MARKERS:
            return math.nan
        return table.parse_number(_CURRENCY_SIGNS.sub("", cell) if isinstance(cell, str) else cell)

    values, is_blank_cell = table.parse_column("price", parse_price)
    return np.where(is_blank_cell, math.nan, values)


def _read_repeating_rows(table: Table, rows: list[int], time_axis: TimeAxis) -> list[Shift]:
    """A blank start is midnight. A blank end is the next start on the same days."""
    require_time_unit(table, rows, time_axis)
    days = read_weekdays(table, rows)
    starts, ends = (read_times_of_day(table, name, rows, required=False) for name in ("start", "end"))
    starts = np.nan_to_num(starts).tolist()
    starts_by_days: dict[tuple[int, ...], list[float]] = {}
    for row_days, start in zip(days, starts, strict=True):
        starts_by_days.setdefault(row_days, []).append(start)
    shifts = []
    for row_days, start, end in zip(days, starts, ends, strict=True):
        sibling_starts = starts_by_days[row_days]
        if math.isnan(end):
            end = min((other for other in sibling_starts if other > start), default=min(sibling_starts))
        elif end % _HOUR >= _HOUR - _MINUTE and end not in starts:  # 23:59 or 23:59:59
            end = math.ceil(end / _HOUR) * _HOUR
        shifts.append(make_shift(row_days, start, end))
    return shifts


def _read_dated_rows(table: Table, is_dated: np.ndarray, prices: Floats, time_axis: TimeAxis) -> list[_Period]:
    start = table.read_numbers("start", -math.inf, minimum=-math.inf)
    end = table.read_numbers("end", math.inf, minimum=-math.inf)
    table.add_errors_where(is_dated & (end < start), "end", "is before the start")
    rows = np.flatnonzero(is_dated & ~np.isnan(start))
    rows = rows[np.argsort(start[rows], kind="stable")]
    if not len(rows):
        return []
    _report_weekday_limits(table, rows, start, end, time_axis)
    is_open = ~table.get_filled_mask("end")[rows]
    ends = np.where(is_open, _infer_ends(start[rows], bool(is_open.all()), time_axis), end[rows])
    if time_axis.is_dated:
        ends = _close_inclusive_ends(start[rows], ends, time_axis)
    errors = table.deferred_errors or {}
    return [
        _Period(float(start[row]), float(row_end), math.nan if row in errors else float(prices[row]), table, row)
        for row, row_end in zip(rows.tolist(), ends, strict=True)
    ]


def _report_weekday_limits(table: Table, rows: np.ndarray, start: Floats, end: Floats, time_axis: TimeAxis) -> None:
    """Beside an hour's date, a weekday only describes it. Beside a longer period, it would limit the price."""
    if table.has_column("days"):
        is_long = (
            (end[rows] - start[rows]) * time_axis.seconds_per_unit > DAY
            if table.has_column("end")
            else np.zeros(len(rows), bool)
        )
        for row in rows[table.get_filled_mask("days")[rows] & (is_long | (not time_axis.is_dated))].tolist():
            table.add_error(row, "days", "goes with times of day, not with dated periods")


def _infer_ends(starts: Floats, has_starts_only: bool, time_axis: TimeAxis) -> Floats:
    """Each period ends at the next start. The last one is as long as the one before in a series, or has no end."""
    distinct_starts = np.unique(starts)
    lengths = np.append(np.diff(distinct_starts), math.inf)
    median_length = np.median(lengths[:-1]) * time_axis.seconds_per_unit if len(distinct_starts) > 1 else math.inf
    if has_starts_only and time_axis.unit and median_length <= DAY:
        lengths[-1] = lengths[-2]
        if median_length <= _HOUR:  # a missing row is a gap, not a longer period
            is_long = lengths * time_axis.seconds_per_unit > _GAP_LENGTH_RATIO * median_length
            neighbours = np.maximum(np.roll(lengths, 1), np.roll(lengths, -1))
            is_hourly = np.isclose(lengths * time_axis.seconds_per_unit, _HOUR) & np.isclose(neighbours, lengths)
            lengths = np.where(is_long & ~is_hourly, median_length / time_axis.seconds_per_unit, lengths)
    next_starts = np.append(distinct_starts[1:], math.inf)
    ends = next_starts.copy()
    is_shortened = lengths < np.append(np.diff(distinct_starts), math.inf)
    ends[is_shortened] = distinct_starts[is_shortened] + lengths[is_shortened]
    return ends[np.searchsorted(distinct_starts, starts)]


def _close_inclusive_ends(starts: Floats, ends: Floats, time_axis: TimeAxis) -> Floats:
    """An end like 23:59 or 00:14:59 stands for the quarter hour that follows, unless a period starts right there."""
    is_finite = np.isfinite(ends)
    wall_time = time_axis.convert_to_wall(np.where(is_finite, ends, 0.0))[0]
    remainder = -wall_time % _QUARTER_HOUR
    is_inclusive = is_finite & (remainder > 0) & (remainder <= _MINUTE) & ~np.isin(ends, starts)
    return np.where(
        is_inclusive,
        time_axis.convert_utc_to_times(
            np.round((time_axis.start or 0.0) + ends * time_axis.seconds_per_unit + remainder)
        ),
        ends,
    )


def _find_weekly_errors(periods: list[_Period]) -> list[str]:
    def format_week_time(seconds_in_week: float) -> str:
        day, seconds = divmod(int(seconds_in_week % WEEK), int(DAY))
        return f"{DAY_NAMES[day]} {seconds // 3600:02}:{seconds // 60 % 60:02}"

    sorted_periods = sorted(
        (period for period in periods if period.end > period.start), key=lambda period: (period.start, period.end)
    )
    sorted_periods += [period._replace(start=period.start + WEEK) for period in sorted_periods[:1]]
    errors: dict[str, str] = {}
    for earlier, later in itertools.pairwise(sorted_periods):
        address = later.table.format_address(later.row, "start")
        if later.start > earlier.end:
            errors.setdefault(
                address, f"leaves no price from {format_week_time(earlier.end)} to {format_week_time(later.start)}"
            )
        elif later.start < earlier.end:
            errors.setdefault(
                address, f"overlaps {earlier.table.format_address(earlier.row)} at {format_week_time(later.start)}"
            )
    return [f"{address}: start {error}" for address, error in errors.items()]


def _merge_periods(
    periods: list[_Period], time_axis: TimeAxis
) -> tuple[list[tuple[float, float, float]], list[tuple[float, float, str]]]:
    """Return the priced periods in order, and the intervals between them that lack a price, with the cause."""
    is_valid = [period.end > period.start and not math.isnan(period.price) for period in periods]
    valid_periods = sorted(itertools.compress(periods, is_valid), key=lambda period: (period.start, period.end))
    # A price without an end, such as a contract's, holds wherever another table has none.
    fallback = next((period for period in reversed(valid_periods) if period.end == math.inf), None)
    priced_periods: list[_Period] = []
    defects = []
    for period in valid_periods:
        if period is fallback:
            continue
        if priced_periods and period.start < priced_periods[-1].end:
            previous = priced_periods[-1]
            if period.price == previous.price:  # successive exports repeat rows
                priced_periods[-1] = previous._replace(end=max(previous.end, period.end))
                continue
            message = f"overlaps {previous.table.format_address(previous.row)} at {time_axis.format_time(period.start)}"
            message = (
                f"{period.table.format_address(period.row, 'start')}: start {message}{_suggest_zone(period, time_axis)}"
            )
            defects.append((period.start, min(period.end, previous.end), message))
            if period.end <= previous.end:
                continue
            period = period._replace(start=previous.end)
        priced_periods.append(period)
    if fallback:
        priced_periods = _fill_with_fallback(priced_periods, fallback)
    for earlier, later in itertools.pairwise(priced_periods):
        if later.start > earlier.end:
            defects.append((earlier.end, later.start, _explain_gap(earlier, later, time_axis)))
    if priced_periods and (cause := _find_row_error(priced_periods[-1], len(priced_periods[-1].table))):
        defects.append((priced_periods[-1].end, priced_periods[-1].end, cause))
    return [(period.start, period.end, period.price) for period in priced_periods], sorted(defects)


def _fill_with_fallback(priced_periods: list[_Period], fallback: _Period) -> list[_Period]:
    if not priced_periods:
        return [fallback]
    before = [fallback._replace(end=priced_periods[0].start)] if fallback.start < priced_periods[0].start else []
    return [*before, *priced_periods, fallback._replace(start=max(fallback.start, priced_periods[-1].end))]


def _find_row_error(earlier: _Period, next_row: int) -> str | None:
    """Return the first error in the rows between the period `earlier` and `next_row` of its table."""
    errors = earlier.table.deferred_errors or {}
    rows = range(min(earlier.row, next_row) + 1, max(earlier.row, next_row))
    return next((errors[row] for row in rows if row in errors), None)


def _explain_gap(earlier: _Period, later: _Period, time_axis: TimeAxis) -> str:
    if error := _find_row_error(earlier, later.row if later.table is earlier.table else len(earlier.table)):
        return error
    gap = f"leaves no price from {time_axis.format_time(earlier.end)} to {time_axis.format_time(later.start)}"
    return f"{later.table.format_address(later.row, 'start')}: start {gap}{_suggest_zone(later, time_axis)}"


def _suggest_zone(period: _Period, time_axis: TimeAxis) -> str:
    if not time_axis.is_dated or time_axis.zone:
        return ""
    date = time_axis.date(period.start)
    is_clock_change = date.weekday() == calendar.SUNDAY and date.month in _CLOCK_CHANGE_MONTHS and 1 <= date.hour <= 4
    return "; if the clocks change then, add the setting timezone" if is_clock_change else ""
