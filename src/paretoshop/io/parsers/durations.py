"""Parses durations and times of day, from text and from spreadsheet time cells."""

import datetime as dt
import re
from collections.abc import Callable
from typing import Any

from paretoshop.io.formats.cells import ExactDuration, HoursAndMinutes
from paretoshop.model.time_axis import DAY, SECONDS_PER_UNIT

_UNIT_WORDS = {
    1.0: "s sec secs second seconds sek sekunden secondes",
    60.0: "m mn min mins minute minutes minuten minutos",
    3600.0: "h hr hrs hour hours std stunden heures uur horas",
    DAY: "d day days tage jours dagen",
    7 * DAY: "w wk wks week weeks wochen",
}
SECONDS_BY_UNIT = {word: seconds for seconds, words in _UNIT_WORDS.items() for word in words.split()}

_MAX_TEXT_LENGTH = 60
_COLON_DURATION = re.compile(r"(?:(\d{1,5}) ?(?:days?|d)?,? )?(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:[.,]\d{1,9})?))?")
_AMOUNT = r"([-+]?[\d.,][\d.,' \u00a0\u202f]{0,24}?) ?([a-z]{1,7})\.?"
_AMOUNTS = re.compile(rf"({_AMOUNT},? ?){{1,4}}")
TIME_OF_DAY_PATTERN = r"(\d{1,2})(?:[:.h]([0-5]\d)(?::([0-5]\d(?:[.,]\d{1,9})?))?|(?= ?[ap]))(?: ?([ap])\.?m\.?)?"
_TIME_CELL_EPOCH = dt.datetime(1899, 12, 31)


def get_unit_name(seconds: float) -> str | None:
    """Return the name of the time unit that is `seconds` long, if there is one."""
    return next((name for name, length in SECONDS_PER_UNIT.items() if length == seconds), None)


def get_stored_seconds(cell: Any) -> float | None:
    """Return the seconds in a time cell, or None. From 24 hours up, such a cell can be a date early in 1900."""
    if isinstance(cell, ExactDuration):
        return cell.seconds
    if isinstance(cell, dt.timedelta):
        return cell.total_seconds()
    if isinstance(cell, dt.time):
        return (dt.datetime.combine(_TIME_CELL_EPOCH, cell) - _TIME_CELL_EPOCH).total_seconds()
    if isinstance(cell, dt.date) and (cell.year, cell.month) < (1900, 3):
        timestamp = cell if isinstance(cell, dt.datetime) else dt.datetime.combine(cell, dt.time())
        return (timestamp - _TIME_CELL_EPOCH).total_seconds()
    return None


def parse_duration(cell: Any, header_unit: str, parse_amount: Callable[[str], float]) -> float | None:
    """Return the seconds in a duration that includes its unit, like `1:30` or `90 min`; otherwise None."""
    if isinstance(cell, HoursAndMinutes) and not cell.total_seconds() % 60 and cell.days >= 0:
        cell = str(cell)
    if not isinstance(cell, str):
        return get_stored_seconds(cell)
    text = " ".join(cell.casefold().split())
    if len(text) > _MAX_TEXT_LENGTH:
        return None
    if colon_match := _COLON_DURATION.fullmatch(text):
        days, first, second, third = (float((part or "0").replace(",", ".")) for part in colon_match.groups())
        if colon_match[4] is None and header_unit == "mmss":
            return 60 * first + second
        if (
            colon_match[4] is None
            and SECONDS_BY_UNIT.get(header_unit, DAY) < SECONDS_PER_UNIT["hours"]
            and first + second
        ):
            raise ValueError(
                f"could be hours and minutes, or minutes and seconds; write it as {text}:00 or 0:{text}, "
                "or end the header in (h:mm) or (mm:ss)"
            )
        return DAY * days + 3600 * first + 60 * second + third
    text = re.sub(r"^(\d+ ?h) ?([0-5]\d)$", r"\1 \2 min", text)
    if _AMOUNTS.fullmatch(text) and all(word in SECONDS_BY_UNIT for _, word in re.findall(_AMOUNT, text)):
        return sum(parse_amount(amount) * SECONDS_BY_UNIT[word] for amount, word in re.findall(_AMOUNT, text))
    return None


def convert_time_groups(hour: str, minute: str | None, second: str | None, meridiem: str | None) -> float:
    """Convert the match groups of `TIME_OF_DAY_PATTERN` to seconds after midnight."""
    hours = int(hour)
    if meridiem:
        hours = hours % 12 + (12 if meridiem == "p" else 0)
    seconds = 3600 * hours + 60 * int(minute or 0) + float((second or "0").replace(",", "."))
    if seconds > DAY or (meridiem and not 1 <= int(hour) <= 12):
        raise ValueError("is not a time of day")
    return seconds


def parse_time_of_day(cell: Any) -> float | None:
    """Return seconds after midnight for a cell like `6:00` or `2 pm`; otherwise None, also for a number."""
    if not isinstance(cell, str):
        return seconds if (seconds := get_stored_seconds(cell)) is not None and 0 <= seconds <= DAY else None
    match = re.fullmatch(TIME_OF_DAY_PATTERN, cell.strip().casefold()[:30])
    return convert_time_groups(*match.groups()) if match and (match[4] or "." not in cell[:3]) else None


def require_time_of_day(cell: Any) -> float:
    """Return seconds after midnight, for a time of day or a whole hour. Raises ValueError."""
    if (seconds := parse_time_of_day(cell)) is not None:
        return seconds
    if hour := re.fullmatch(r"([01]?\d|2[0-4])(\.0)?", text := str(cell).strip()):
        return 3600.0 * int(hour[1])
    raise ValueError("is not a time of day, like 06:30" if text else "is missing")
