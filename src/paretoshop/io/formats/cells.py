"""Cell values that have no built-in type, and cell addresses."""

import datetime as dt
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class InvalidCell:
    """A cell without a usable value: an error value, or a formula with no stored result."""

    text: str
    reason: str  # a predicate that follows `text` in an error message

    def __str__(self) -> str:
        return self.text

    @classmethod
    def from_error(cls, text: str) -> InvalidCell:
        return cls(text, "is a spreadsheet error")

    @classmethod
    def from_formula(cls, expression: str | None) -> InvalidCell:
        """`expression` is None where the file does not hold the formula's text in this cell."""
        return cls(
            f"={(expression or '...').removeprefix('=')}",
            "is a formula with no stored result; open the workbook in a spreadsheet program, recalculate and save it",
        )


def format_column_letters(column_index: int) -> str:
    return (format_column_letters(column_index // 26 - 1) if column_index >= 26 else "") + chr(
        ord("A") + column_index % 26
    )


@dataclass(frozen=True)
class ExactDuration:
    """A cell whose length follows from another column, such as a unit or a rate."""

    seconds: float
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class DateAndTime:
    """A cell joined from a date column and a time column. `seconds` after midnight may pass the next midnight."""

    date: Any
    seconds: float

    def __str__(self) -> str:
        return f"{self.date} {int(self.seconds // 3600):02}:{int(self.seconds // 60 % 60):02}"


class HoursAndMinutes(dt.timedelta):
    """A stored duration that is displayed like `1:30`, which its author may have meant as minutes and seconds."""

    def __str__(self) -> str:
        hours, minutes = divmod(round(self.total_seconds() / 60), 60)
        return f"{hours}:{minutes:02}"
