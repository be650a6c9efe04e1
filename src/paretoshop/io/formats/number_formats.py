"""Converts a stored number to the value that its number format displays: a date, a duration, a percentage or a code."""

import datetime as dt
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from paretoshop.io.formats.cells import HoursAndMinutes, InvalidCell
from paretoshop.model.time_axis import SERIAL_EPOCH

type NumberConverter = Callable[[float], Any]

EPOCH_1900 = SERIAL_EPOCH
EPOCH_1904 = dt.datetime(1904, 1, 1)

_MILLISECOND = dt.timedelta(milliseconds=1)
_MILLISECONDS_PER_DAY = 86_400_000
_MIN_DATE_SERIAL = 61  # 1 March 1900; a smaller serial is a duration under a date format
_MAX_CLOCK_SERIAL = 366  # a larger serial under a clock format is a date-time whose date is not displayed
_SIGNIFICANT_DIGITS = 15  # the precision of spreadsheet programs
_TIME_UNIT = re.compile(r"s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|std|d|days?", re.IGNORECASE)
_ISO_DURATION = re.compile(
    r"-?P(?:(?P<days>\d+)D)?(?:T(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?(?:(?P<seconds>[\d.]+)S)?)?"
)
_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|(?P<plain>[-+ :()$])|\[(?P<elapsed>h+|m+|s+)\]'
    r"|\[[^\]]*\]|[_*].|am/pm|a/p|(?P<symbol>general|.)",
    re.IGNORECASE,
)

# The built-in formats that affect a value (ECMA-376 part 1, 18.8.30). Their exact codes depend on the locale.
BUILTIN_FORMAT_CODES = {
    **dict.fromkeys((9, 10), "0%"),
    **dict.fromkeys((14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58), "yyyy-mm-dd"),
    **dict.fromkeys((18, 20, 32), "h:mm"),
    **dict.fromkeys((19, 21, 33, 45, 47), "h:mm:ss"),
    22: "yyyy-mm-dd h:mm",
    46: "[h]:mm:ss",
}


def create_converter(format_code: str, epoch: dt.datetime) -> NumberConverter | None:
    """Return the converter for an Excel format code, or None if it displays a plain number.

    `epoch` is the date of serial 0 in the workbook's date system.
    """
    symbols, literals, is_elapsed = _parse_format_code(format_code)
    shows_time = "h" in symbols or "s" in symbols
    shows_date = "y" in symbols or "d" in symbols or ("m" in symbols and not shows_time)
    if is_elapsed or shows_date or shows_time:
        min_date_serial = float("inf") if is_elapsed else _MIN_DATE_SERIAL if shows_date else _MAX_CLOCK_SERIAL
        duration_type = HoursAndMinutes if "m" in symbols and "s" not in symbols else dt.timedelta
        return partial(_convert_serial, epoch, min_date_serial, shows_time, duration_type)
    suffix = literals[-1].strip()
    if "%" in symbols:
        return lambda value: _format_decimal(value * 100) + "%"
    if symbols and suffix == "%":  # a literal percent sign does not scale the value
        return lambda value: _format_decimal(value) + "%"
    if symbols and _TIME_UNIT.fullmatch(suffix):
        return lambda value: f"{_format_decimal(value)} {suffix}"
    has_unit_label = bool(suffix) and literals[-1].startswith(" ")
    if len(symbols) > 1 and set(symbols) == {"0"} and not has_unit_label:
        return partial(_format_zero_padded, literals)
    return None


def convert_iso_value(text: str, converter: NumberConverter | None, epoch: dt.datetime) -> Any:
    """Convert a date, time or duration stored in ISO 8601. Text that is none of these is returned unchanged."""
    try:
        if match := _ISO_DURATION.fullmatch(text):
            parts = {unit: float(amount) for unit, amount in match.groupdict("0").items()}
            duration = dt.timedelta(**parts) * (-1 if text.startswith("-") else 1)
            value: dt.date | dt.timedelta = duration
        elif "-" not in text:
            value = duration = dt.datetime.combine(epoch, dt.time.fromisoformat(text), tzinfo=None) - epoch
        else:
            timestamp = dt.datetime.fromisoformat(text.removesuffix("Z"))  # JavaScript writers append Z to local times
            if timestamp.tzinfo:
                return timestamp
            duration = timestamp - epoch
            value = timestamp if "T" in text else timestamp.date()
    except OverflowError, ValueError:
        return text
    return converter(duration / dt.timedelta(days=1)) if converter else value


def _parse_format_code(format_code: str) -> tuple[list[str], list[str], bool]:
    """Return the first section's symbols, the literal text before, between and after them, and whether it has [h]."""
    symbols = list[str]()
    literals = [""]
    is_elapsed = False
    for token in _TOKEN.finditer(format_code):
        if token["symbol"] == ";":
            break
        if token["symbol"]:
            symbols.append(token["symbol"].lower())
            literals.append("")
        elif token["elapsed"]:
            is_elapsed = True
        else:
            literals[-1] += token["quoted"] or token["escaped"] or token["plain"] or ""
    return symbols, literals, is_elapsed


def _convert_serial(
    epoch: dt.datetime, min_date_serial: float, shows_time: bool, duration_type: type[dt.timedelta], serial: float
) -> Any:
    try:
        duration = _MILLISECOND * round(serial * _MILLISECONDS_PER_DAY)
        if serial < min_date_serial:
            return duration_type(duration.days, duration.seconds, duration.microseconds)
        timestamp = epoch + duration
    except OverflowError, ValueError:
        return InvalidCell(f"{serial:.15g}", "is out of range for its date or time format")
    return timestamp if shows_time or duration.seconds or duration.microseconds else timestamp.date()


def _format_decimal(value: float) -> str:
    return format(Decimal(f"{value:.{_SIGNIFICANT_DIGITS}g}"), "f")


def _format_zero_padded(literals: list[str], value: float) -> str | float:
    """A negative or fractional value is a quantity, not a code, and stays a number."""
    if value < 0 or not value.is_integer():
        return value
    prefix, *separators = literals
    digits = str(int(value)).zfill(len(separators))
    excess_count = len(digits) - len(separators)
    pairs = zip(digits[excess_count:], separators, strict=True)
    return (prefix + digits[:excess_count] + "".join(digit + separator for digit, separator in pairs)).strip()
