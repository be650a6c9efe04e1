"""Parses dates in common notations. The caller determines the day and month order for a whole column."""

import datetime as dt
import functools
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from paretoshop.io.formats.cells import DateAndTime
from paretoshop.io.parsers.durations import TIME_OF_DAY_PATTERN, convert_time_groups, get_stored_seconds
from paretoshop.io.parsers.zones import ZONE_PATTERN, find_utc_offset
from paretoshop.model.time_axis import DAY, EPOCH

DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
AMBIGUOUS_ORDER = "?"
DOTTED_ORDER = "dotted"  # ambiguous, but conventionally day first
ISO_DATETIME = re.compile(
    r"(?P<local>\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,9})?)?)(?P<offset>Z|[+-]\d\d:\d\d)?"
)

_MAX_TEXT_LENGTH = 60
_DATE_WITH_TIME = re.compile(rf"(.{{6,}}?)(?:t|,? (?:at )?){TIME_OF_DAY_PATTERN}(?: ?\(?({ZONE_PATTERN})\)?)?")
_NUMERIC_DATE = re.compile(r"(?:[^\W\d]{2,10}\.?,? )?(\d{1,4})([-./]) ?(\d{1,2})\2 ?(\d{4}|\d{1,2})\.?")
_DATE_WITH_MONTH_NAME = re.compile(r"(\D*)(\d{1,4})(\D+)(\d{1,4})\W*")
_MONTHS = "january february march april may june july august september october november december"
_LANGUAGES = ["en", "de", "fr", "nl", "es", "it", "pt"]


class AmbiguousOrderError(ValueError):
    """A date could have the day or the month first."""


class ParsedDate(NamedTuple):
    wall_time: float  # seconds since 1970 in local time
    utc_offset: float | None = None  # in seconds, if the cell states one
    is_date_only: bool = False


def _convert_datetime(date: dt.datetime) -> ParsedDate:
    offset = date.utcoffset()
    return ParsedDate(
        (date.replace(tzinfo=None) - EPOCH).total_seconds(), None if offset is None else offset.total_seconds()
    )


def _split_date_and_time(text: str) -> tuple[str, re.Match[str] | None]:
    """Return the date part of `text`, and the match of the time that follows it, if any."""
    text = " ".join(text.casefold().split())[:_MAX_TEXT_LENGTH]
    time_match = _DATE_WITH_TIME.fullmatch(text)
    return time_match[1] if time_match else text, time_match


def detect_date_orders(texts: Iterable[str]) -> set[str]:
    """Return the date orders that `texts` imply.

    A text that is valid in both orders adds `DOTTED_ORDER` if its separator is a point, and otherwise
    `AMBIGUOUS_ORDER`.
    """
    orders = set()
    for day in {_split_date_and_time(text)[0] for text in texts if text[4:5] != "-" or not text[:4].isdigit()}:
        if (numeric_match := _NUMERIC_DATE.fullmatch(day)) and len(numeric_match[1]) < 3:
            first = int(numeric_match[1])
            second = int(numeric_match[3])
            if first > 12 >= second or second > 12 >= first:
                orders.add("dmy" if first > 12 else "mdy")
            elif first != second:
                orders.add(DOTTED_ORDER if numeric_match[2] == "." else AMBIGUOUS_ORDER)
    return orders


def parse_date(cell: Any, order: str | None) -> ParsedDate | None:
    """Return None if `cell` does not look like a date. Raise ValueError if it does but is invalid in `order`."""
    if isinstance(cell, DateAndTime):
        date = parse_date(cell.date, order)
        return date and ParsedDate(date.wall_time // DAY * DAY + cell.seconds)
    if isinstance(cell, dt.date) and get_stored_seconds(cell) is None:
        if isinstance(cell, dt.datetime):
            return _convert_datetime(cell)
        return ParsedDate((cell - EPOCH.date()).total_seconds(), is_date_only=True)
    if not isinstance(cell, str):
        return None
    if ISO_DATETIME.fullmatch(cell):
        try:
            return _convert_datetime(dt.datetime.fromisoformat(cell))
        except ValueError:
            raise ValueError("is not a date that exists") from None
    day, time_match = _split_date_and_time(cell)
    if (midnight := _parse_midnight(day, order)) is None:
        return None
    if not time_match:
        return ParsedDate(midnight, is_date_only=True)
    wall_time = midnight + convert_time_groups(*time_match.group(2, 3, 4, 5))
    return ParsedDate(
        wall_time, find_utc_offset(time_match[6], EPOCH + dt.timedelta(seconds=wall_time)) if time_match[6] else None
    )


def is_date_like(cell: Any) -> bool:
    """Return whether the cell is meant as a date, even one that does not exist."""
    try:
        return parse_date(cell, "dmy") is not None
    except ValueError:
        return True


def _infer_order(first: int, second: int, separator: str) -> str | None:
    if second > 12 >= first:
        return "mdy"
    if first == second or first > 12 or separator == ".":
        return "dmy"
    return None


@functools.lru_cache(maxsize=50_000)
def _parse_midnight(day: str, order: str | None) -> float | None:
    """Return the wall time at which the date `day` starts, or None if the text is not a date."""
    if numeric_match := _NUMERIC_DATE.fullmatch(day):
        first, second, third = map(int, numeric_match.group(1, 3, 4))
        if numeric_match[2] == "." and len(numeric_match[4]) == 1:
            return None  # probably a version number
        order = "ymd" if len(numeric_match[1]) == 4 else order or _infer_order(first, second, numeric_match[2])
        if order is None:
            raise AmbiguousOrderError(
                "could have the day or the month first; add the setting date_order with dmy or mdy, "
                "or write dates like 2027-11-07"
            )
        parts = dict(zip(order, (first, second, third), strict=True))
        return _compute_midnight(parts["y"], parts["m"], parts["d"], order)
    if not (match := _DATE_WITH_MONTH_NAME.fullmatch(day)):
        return None
    before, first_number, between, second_number = match.groups()
    # The month is the last name, since the Spanish "mar" before it is Tuesday.
    words = re.findall(r"[^\W\d]{3,}", f"{before} {between}")
    if not (months := [_get_month_numbers()[word] for word in words if word in _get_month_numbers()]):
        return None
    if len(first_number) == 4 or (order == "ymd" and len(second_number) < 4 and not before):
        return _compute_midnight(int(first_number), months[-1], int(second_number), "ymd")
    if len(second_number) not in (2, 4):
        return None
    return _compute_midnight(int(second_number), months[-1], int(first_number), "dmy")


def _compute_midnight(year: int, month: int, day: int, order: str) -> float:
    try:
        return (dt.datetime(year + 2000 if year < 100 else year, month, day) - EPOCH).total_seconds()
    except ValueError:
        raise ValueError(f"is not a date that exists, with the {DATE_ORDERS[order]}") from None


@functools.cache
def _get_month_numbers() -> dict[str, int]:
    from dateparser.languages.loader import default_loader

    return {
        name: month_number
        for locale in default_loader.get_locales(_LANGUAGES)
        for month_number, month in enumerate(_MONTHS.split(), 1)
        for name in locale.info[month]
    }
