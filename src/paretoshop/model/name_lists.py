"""Splits text that joins names with separators, where a name may itself contain a separator."""

import re
from collections.abc import Callable
from typing import NamedTuple

_MAX_SEPARATORS_IN_NAME = 8


class Term(NamedTuple):
    """One of `names`, in the quantity `amount`. `amount` is unparsed, and None if it is not stated."""

    names: list[str]
    amount: str | None


def split_names(text: str, separators: str, is_known: Callable[[str], bool]) -> list[tuple[str, str]]:
    """Return each name in `text` with the separator before it. The longest known name takes precedence."""
    tokens = ["", *re.split(f"([{re.escape(separators)}])", text)]
    names = []
    start = 1
    while start < len(tokens):
        ends = range(min(len(tokens), start + 2 * _MAX_SEPARATORS_IN_NAME + 1), start + 1, -2)
        end = next((end for end in ends if is_known("".join(tokens[start:end]).strip())), start + 1)
        names.append((tokens[start - 1], "".join(tokens[start:end]).strip()))
        start = end + 1
    return names


def parse_terms(text: str, is_known: Callable[[str], bool]) -> list[Term]:
    """Parse the notation of `requires` and `uses`, such as `Operators*0.5 + Mould 7|Mould 8`. Raises ValueError."""
    terms: list[Term] = []
    for separator, name in split_names(text, "+|*", is_known) if text else ():
        if not name:
            raise ValueError("has an empty term; write it like Operators*0.5 + Mould 7|Mould 8")
        if separator in ("", "+"):
            terms.append(Term([name], None))
        elif terms[-1].amount is not None:
            raise ValueError("has text after an amount; a term ends with its amount, like Ann|Bob*0.5")
        elif separator == "|":
            terms[-1].names.append(name)
        else:
            terms[-1] = Term(terms[-1].names, name)
    return terms
