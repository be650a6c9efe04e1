"""Classifies a column by the content of its cells, regardless of its header."""

import enum
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from paretoshop.io.parsers.dates import is_date_like
from paretoshop.io.parsers.durations import SECONDS_BY_UNIT, parse_duration, parse_time_of_day
from paretoshop.io.parsers.numbers import parse_number
from paretoshop.io.parsers.weekdays import parse_days
from paretoshop.io.tables.cell_text import format_cell, is_blank

TRUE_WORDS = ("yes", "y", "x", "true", "1", "ja", "j", "wahr", "oui", "vrai", "si", "✓", "✔")
FALSE_WORDS = ("no", "n", "false", "0", "nein", "nee", "falsch", "non", "faux", "-")

_SAMPLE_SIZE = 200  # distinct cells
_MIN_MATCH_FRACTION = 0.8  # of the sample; a stray "tbd" does not change what a column holds


class Content(enum.Enum):
    """The values are the words that messages use."""

    EMPTY = "nothing"
    FLAGS = "yes/no flags"
    NUMBERS = "numbers"
    PERCENTAGES = "percentages"
    DATES = "dates"
    TIMES_OF_DAY = "times"
    DURATIONS = "durations"
    TIME_UNITS = "units of time"
    WEEKDAYS = "days of the week"
    TEXT = "text"


def sample_cells(cells: Iterable[Any]) -> list[Any]:
    """Return the first distinct cells that are not blank."""
    sample: dict[Any, None] = {}
    for cell in cells:
        if not isinstance(cell, (list, dict)) and cell not in sample and not is_blank(cell):
            sample[cell] = None
            if len(sample) == _SAMPLE_SIZE:
                break
    return list(sample)


def _parse_any_number(cell: Any) -> float:
    return parse_number(cell, ".", is_point_default=True)


def _parse_time_unit(cell: Any) -> float | None:
    word = re.split(r"[/ .]", format_cell(cell).casefold())[0]
    return None if word in ("m", "w") else SECONDS_BY_UNIT.get(word)  # more likely metres or watts


_CONTENT_PARSERS: dict[Content, Callable[[Any], object]] = {
    Content.NUMBERS: _parse_any_number,
    Content.PERCENTAGES: lambda cell: _parse_any_number(cell[:-1]) if str(cell).endswith("%") else None,
    Content.DATES: lambda cell: is_date_like(cell) or None,
    Content.TIMES_OF_DAY: parse_time_of_day,
    Content.DURATIONS: lambda cell: parse_duration(cell, "", _parse_any_number),
    Content.TIME_UNITS: _parse_time_unit,
    Content.WEEKDAYS: lambda cell: parse_days(format_cell(cell)),
}


def _is_parsable(parser: Callable[[Any], object], cell: Any) -> bool:
    try:
        return parser(cell) is not None
    except ValueError:
        return False


def classify_cells(cells: Sequence[Any]) -> Content:
    sample = [cell for cell in sample_cells(cells) if cell != "-"]
    if not sample:
        return Content.EMPTY
    words = {format_cell(cell).casefold() for cell in sample}
    if words <= {*TRUE_WORDS, *FALSE_WORDS} and words not in ({"0"}, {"1"}):
        return Content.FLAGS
    for content, parser in _CONTENT_PARSERS.items():
        if sum(_is_parsable(parser, cell) for cell in sample) >= _MIN_MATCH_FRACTION * len(sample):
            return content
    return Content.TEXT
