"""Parses numbers with either decimal mark. The mark is determined for a whole table, and never guessed."""

import datetime
import math
import re
import string
from collections.abc import Iterable

MAX_MAGNITUDE = 1e15  # sums of integers stay exact below about 9e15

_MAX_TEXT_LENGTH = 100
# A number that does not have exactly three decimals is unambiguous.
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:[.,](?:[0-9]{1,2}|[0-9]{4,30}))?")
_UNIT_LETTERS = string.ascii_letters + " "
_CHARACTER_REPLACEMENTS = str.maketrans(
    {" ": None, "\u00a0": None, "\u202f": None, "'": None, "\u2019": None, "\u2212": "-"}
)
_PATTERNS_BY_MARK = {
    mark: re.compile(
        rf"[+-]?(([0-9]+|[1-9][0-9]{{0,2}}([{group} \u00a0\u202f'\u2019][0-9]{{3}})+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
        r"([eE][+-]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}


def _parse_with_mark(text: str, mark: str) -> float | None:
    if len(text) > _MAX_TEXT_LENGTH or not _PATTERNS_BY_MARK[mark].fullmatch(text.replace("\u2212", "-")):
        return None
    return float(text.translate(_CHARACTER_REPLACEMENTS).replace("," if mark == "." else ".", "").replace(",", "."))


def parse_plain_number(text: str) -> float:
    """The fast path of `parse_number`: return NaN unless `text` is only digits with an unambiguous decimal mark."""
    return float(text.replace(",", ".")) if _PLAIN_NUMBER.fullmatch(text) else math.nan


def detect_decimal_marks(texts: Iterable[str]) -> str:
    """Return each decimal mark that is the only valid one for at least one of `texts`."""
    marks = set()
    for text in texts:
        valid_marks = [
            mark for mark in _PATTERNS_BY_MARK if _parse_with_mark(text.strip().rstrip(_UNIT_LETTERS), mark) is not None
        ]
        if len(valid_marks) == 1:
            marks.add(valid_marks[0])
    return "".join(sorted(marks))


def parse_number(cell: object, marks: str, is_point_default: bool) -> float:
    """Return the value of a non-blank cell, or raise a ValueError whose message is a predicate for the cell.

    `1,234` and `1.234` are ambiguous. If `marks`, the decimal marks of the table's other cells, has one element, that
    applies. If it is empty, a point is the decimal mark only if `is_point_default` is true.
    """
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        raise ValueError("is a date or a clock time, where a number belongs")
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        value = cell
    else:
        text = str(cell).strip()
        values_by_mark = {
            mark: number for mark in _PATTERNS_BY_MARK if (number := _parse_with_mark(text, mark)) is not None
        }
        if not values_by_mark:
            raise ValueError("is not a number")
        if len(set(values_by_mark.values())) == 1:
            value = next(iter(values_by_mark.values()))
        elif len(marks) == 1 or (is_point_default and not marks and "." in text):
            value = values_by_mark[marks or "."]
        else:
            low, high = sorted(values_by_mark.values(), key=abs)
            raise ValueError(f"could mean {low:g} or {high:g}; write it as {text}0 or as {high:g}")
    if not abs(value) <= MAX_MAGNITUDE:
        raise ValueError(f"is not a number between -{MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}")
    return float(value)
