"""Parses a whole column of dates in the common numeric notations, with the results of `dates.parse_date`."""

import datetime as dt
import itertools
import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.io.parsers.dates import ISO_DATETIME, detect_date_orders, parse_date
from paretoshop.io.parsers.durations import parse_time_of_day
from paretoshop.io.parsers.numbers import parse_plain_number
from paretoshop.model.categorical import Categorical, categorize, factorize
from paretoshop.runtime.arrays import Floats

_NUMERIC_DAY = re.compile(r"(?=.{6})[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{1,4}")
_OPTIONAL_TIME = re.compile(r"([0-9]{1,2}:[0-5][0-9](:[0-5][0-9])?( ?[AaPp][Mm])?)?")
_DIGITS_TO_ZERO = str.maketrans("123456789", "000000000")
_MICROSECONDS_PER_SECOND = 1e6


class ParsedDates(NamedTuple):
    """The fields of `ParsedDate` by row. `wall_time` is NaN for a text that is left to `parse_date`."""

    wall_time: Floats
    utc_offset: Floats
    is_date_only: np.ndarray


def _parse_distinct(texts: Sequence[str], pattern: re.Pattern[str], parse: Callable[[str], float | None]) -> Floats:
    """Return NaN for a text that does not match `pattern`, or that `parse` rejects."""
    values = np.full(len(texts), math.nan)
    for index, text in enumerate(texts):
        if pattern.fullmatch(text):
            try:
                values[index] = math.nan if (value := parse(text)) is None else value
            except ValueError:
                continue
    return values


def _categorize_layouts(texts: list[str]) -> Categorical[str]:
    """Return each text with 0 for every digit. A column has few such layouts, and each is matched only once."""
    layouts = "\n".join(texts).translate(_DIGITS_TO_ZERO).split("\n")
    if len(layouts) != len(texts):  # a text has a line break
        layouts = [text.translate(_DIGITS_TO_ZERO) for text in texts]
    return categorize(layouts)


def _parse_iso_datetimes(texts: list[str], layouts: Categorical[str]) -> tuple[Floats, Floats]:
    """Return the wall times and UTC offsets; NaN for a text in another notation, and for all if a date is invalid."""
    wall_times, offsets = np.full((2, len(texts)), math.nan)
    cells = np.fromiter(texts, object, len(texts))
    try:
        for layout, rows in layouts.group_rows():
            if match := ISO_DATETIME.fullmatch(layout):
                wall_times[rows], offsets[rows] = _parse_iso_layout(cells[rows].tolist(), match)
    except ValueError:
        wall_times[:] = offsets[:] = math.nan
    return wall_times, offsets


def _parse_iso_layout(texts: list[str], layout: re.Match[str]) -> tuple[Floats, Floats | float]:
    offsets: Floats | float = math.nan
    if layout["offset"]:
        length = layout.end("local")
        offsets = categorize([text[length:] for text in texts]).map_to_array(_parse_utc_offset, float)
        texts = [text[:length] for text in texts]
    dates = np.array(texts, "datetime64[us]")
    if dates.min() < np.datetime64(dt.datetime.min):
        raise ValueError("the year 0 does not exist")
    return dates.astype(np.int64) / _MICROSECONDS_PER_SECOND, offsets


def _parse_utc_offset(text: str) -> float:
    return (dt.time.fromisoformat(f"00:00{text}").utcoffset() or dt.timedelta()).total_seconds()


class DateTexts:
    """Texts split into a day and a time of day. Each has few distinct values, even if every text is unique."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        if _NUMERIC_DAY.fullmatch(next(filter(None, texts), "").partition(" ")[0]):
            self._distinct_days, self._day_codes = factorize([text.partition(" ")[0] for text in texts])
            self._distinct_times, self._time_codes = factorize([text.partition(" ")[2] for text in texts])
        else:  # splitting would only cost time in a column of numbers or ISO datetimes
            self._distinct_days = self._distinct_times = [""]
            self._day_codes = self._time_codes = np.zeros(len(texts), np.int64)
        is_numeric_day = np.array([bool(_NUMERIC_DAY.fullmatch(day)) for day in self._distinct_days], bool)
        seconds = _parse_distinct(self._distinct_times, _OPTIONAL_TIME, lambda time: parse_time_of_day(time or "0:00"))
        self._seconds = np.where(is_numeric_day[self._day_codes], seconds[self._time_codes], math.nan)
        is_unsplit = np.isnan(self._seconds)
        self._iso_times, self._iso_offsets = np.full((2, len(texts)), math.nan)
        unsplit_texts = list(itertools.compress(texts, is_unsplit.tolist()))
        layouts = _categorize_layouts(unsplit_texts)
        self._iso_times[is_unsplit], self._iso_offsets[is_unsplit] = _parse_iso_datetimes(unsplit_texts, layouts)
        self._may_imply_order = is_unsplit & np.isnan(self._iso_times)
        self._may_imply_order[is_unsplit] &= np.isnan(layouts.map_to_array(parse_plain_number, float))

    def detect_orders(self, min_length: int) -> set[str]:
        """Return `detect_date_orders` of the texts that have at least `min_length` characters."""
        is_unsplit = np.isnan(self._seconds)
        day_codes = np.flatnonzero(np.bincount(self._day_codes[~is_unsplit])).tolist()
        days = [self._distinct_days[code] for code in day_codes]
        candidates = itertools.compress(self._texts, self._may_imply_order.tolist())
        other_texts = {text for text in candidates if len(text) >= min_length}
        return detect_date_orders([*days, *other_texts])

    def parse_dates(self, order: str | None) -> ParsedDates:
        def parse_day(day: str) -> float | None:
            return date.wall_time if (date := parse_date(day, order)) else None

        wall_time = _parse_distinct(self._distinct_days, _NUMERIC_DAY, parse_day)[self._day_codes] + self._seconds
        has_no_time = np.array([not time for time in self._distinct_times], bool)
        is_unparsed = np.isnan(wall_time)
        wall_time = np.where(is_unparsed, self._iso_times, wall_time)
        return ParsedDates(wall_time, self._iso_offsets.copy(), has_no_time[self._time_codes] & ~is_unparsed)
