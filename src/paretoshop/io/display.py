"""Number formatting, and the base class of results that display as a table."""

import datetime
from abc import ABC, abstractmethod
from html import escape
from typing import Any

from paretoshop.errors import InputError

_MAX_DISPLAYED_ROWS = 30


def format_number(value: Any) -> str:
    """Format `value` for display: a float from 1000 up has no decimals, a smaller one 4 significant digits."""
    if type(value) is datetime.date:
        return f"{value:%a %Y-%m-%d}"
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if value != value:
        return "unknown"
    return f"{value:,.0f}" if abs(value) >= 1000 or value.is_integer() else f"{value:.4g}"


def format_amount(value: float, unit: str) -> str:
    return f"{format_number(value)} {unit}".strip()


class TabularResult(ABC):
    """A result whose main table converts to records, a data frame or HTML."""

    @abstractmethod
    def records(self) -> list[dict[str, Any]]:
        """Return the result's main table.

        Returns
        -------
        list of dict
            One dictionary for each row, keyed by column name.
        """

    def get_summary_records(self) -> list[dict[str, Any]]:
        """Return the rows that summaries show. By default these are all records."""
        return self.records()

    def to_frame(self) -> Any:
        """Return `records` as a data frame.

        Returns
        -------
        pandas.DataFrame
            One row for each record.

        Raises
        ------
        InputError
            If pandas is not installed.
        """
        try:
            import pandas
        except ImportError:
            raise InputError("to_frame needs pandas: pip install pandas. records() works without it") from None
        return pandas.DataFrame(self.records())

    def __str__(self) -> str:
        records = self.get_summary_records()
        rows = [list(record) for record in records[:1]]
        rows += [list(map(format_number, record.values())) for record in records[:_MAX_DISPLAYED_ROWS]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
        lines = ["  ".join(map(str.rjust, row, widths, strict=False)) for row in rows]
        if len(records) > _MAX_DISPLAYED_ROWS:
            lines.append(f"and {len(records) - _MAX_DISPLAYED_ROWS:,} more")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        records = self.get_summary_records()
        header = "".join(f"<th>{escape(name)}</th>" for record in records[:1] for name in record)
        body = ""
        for record in records[:_MAX_DISPLAYED_ROWS]:
            cells = "".join(f"<td>{escape(format_number(value))}</td>" for value in record.values())
            body += f"<tr>{cells}</tr>"
        omitted_count = len(records) - _MAX_DISPLAYED_ROWS
        footer = f"<p>and {omitted_count:,} more</p>" if omitted_count > 0 else ""
        # The class stops MathJax from typesetting the text between two dollar signs.
        return f'<table class="tex2jax_ignore"><tr>{header}</tr>{body}</table>{footer}'
