"""Reads each job's weight from its weight or priority column."""

import math
import re

import numpy as np

from paretoshop.io.tables.headers import format_mapping
from paretoshop.io.tables.schema_types import fold_name
from paretoshop.io.tables.table import Table
from paretoshop.runtime.arrays import Floats

_PRIORITY_WORDS = {
    0.25: "lowest, very low",
    0.5: "low, minor, c, niedrig",
    1.0: "normal, medium, med, mid, standard, regular, routine, not urgent, none, b, mittel",
    3.0: "high, important, major, a, hoch",
    10.0: "urgent, rush, critical, hot, expedite, express, asap, very high, highest, top, dringend, eilig",
    30.0: "very urgent, emergency",
}
_WEIGHT_BY_WORD = {fold_name(word): weight for weight, words in _PRIORITY_WORDS.items() for word in words.split(", ")}
_NUMERIC_PRIORITY = re.compile(r"(?:p|prio)? ?(\d{1,9})", re.IGNORECASE)
_HIGH = r"(?:high|highest|urgent|most urgent|top|first)"
_LOW = r"(?:low|lowest|least urgent|last)"
_ORDER_PATTERNS = {
    "ascending": rf"ascending|\b[01] ?(?:=|is|:)? ?{_HIGH}",
    "descending": rf"descending|\b[01] ?(?:=|is|:)? ?{_LOW}|\b(?:[2-9]|10+) ?(?:=|is|:)? ?{_HIGH}",
}


def read_weights(table: Table, priority_order: str | None) -> Floats:
    weights = table.read_numbers("weight", 1.0)
    texts = table.read_texts("priority")
    if len(set(texts)) < 2 or not table.get_filled_mask("due").any():
        return weights
    if table.get_filled_mask("weight").any():
        if not table.is_mapped("weight"):
            table.diagnostics.add_root_cause(
                f"{table.describe_header('weight')}: beside a priority, this could be the weight of lateness "
                f"or of the part; pass {format_mapping(table.get_header('weight'), 'nothing')} "
                f"to use the priority, or {format_mapping(table.get_header('priority'), 'nothing')}"
            )
        return weights
    if all(_NUMERIC_PRIORITY.fullmatch(text) for text in texts if text):
        return _convert_numbers(table, texts, priority_order)
    weight_by_text = {text: _find_weight(table, text) for text in dict.fromkeys(texts)}
    for text in [text for text, weight in weight_by_text.items() if weight is None]:
        table.add_error(
            texts.index(text),
            "priority",
            f"is unknown; use low, normal, high or urgent, or say which it is, as in {format_mapping(text, 'high')}",
        )
    return np.array([weight_by_text[text] or 1.0 for text in texts])


def _find_weight(table: Table, text: str) -> float | None:
    word = fold_name(table.sheet.aliases.get(fold_name(text)) or text).strip("0123456789")  # "1 - High"
    return _WEIGHT_BY_WORD.get(word.removesuffix("priority")) if text else 1.0


def _convert_numbers(table: Table, texts: list[str], order: str | None) -> Floats:
    """The weight follows from the number itself, not from its rank, so that it stays the same from day to day."""
    header_orders = [
        name for name, pattern in _ORDER_PATTERNS.items() if re.search(pattern, table.get_unit("priority"))
    ]
    if not (order := header_orders[0] if header_orders else order):
        header = table.get_header("priority")
        table.diagnostics.add_root_cause(
            f"{table.describe_header('priority')}: these numbers could rise or fall with urgency; pass "
            "--map priority_order=ascending if the lowest is the most urgent, --map priority_order=descending if the "
            f"highest is, or {format_mapping(header, 'nothing')}"
        )
    numbers = np.array(
        [float(match[1]) if (match := _NUMERIC_PRIORITY.fullmatch(text)) else math.nan for text in texts]
    )
    if np.nanmin(numbers) == 0:
        numbers += 1
    weights = 1 / numbers if order == "ascending" else numbers
    return np.where(np.isnan(weights), np.nanmin(weights), weights)
