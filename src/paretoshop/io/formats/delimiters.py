"""Detects the delimiter of a CSV file."""

import re
from collections import Counter

_DELIMITERS = "\t;,"  # from the least to the most likely to occur inside a cell
_SAMPLE_LENGTH = 20_000
_DECLARATION = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n|\Z)', re.IGNORECASE)
_ENCLOSED_TEXT = re.compile(r'(?<![^,;\t\r\n ])"(?:[^"]|"")*+"|\([^()\r\n]*\)')  # quoted fields and parentheses


def split_delimiter_declaration(text: str) -> tuple[str | None, str]:
    """Return the delimiter that a first line like `sep=;` declares, or None, and the text after that line."""
    match = _DECLARATION.match(text)
    return (match[1], text[match.end() :]) if match else (None, text)


def detect_delimiter(text: str) -> str:
    """Return the delimiter with the most votes from the first lines of `text`.

    A line with only one candidate, as a header is, votes for it. A line with several follows the last such line, so
    decimal commas and lists inside cells (`A;B`) do not outvote their header. A tie goes to the candidate with the
    later vote, since titles come before the table.
    """
    votes = Counter[str]()
    last_vote_indices: dict[str, int] = {}
    delimiter = None
    sample = _ENCLOSED_TEXT.sub("", text[:_SAMPLE_LENGTH])
    for line_index, line in enumerate(sample.splitlines()):
        candidates = [candidate for candidate in _DELIMITERS if candidate in line]
        if len(candidates) == 1 or (candidates and delimiter is None):
            delimiter = candidates[0]
        if delimiter and delimiter in candidates:
            votes[delimiter] += 1
            last_vote_indices[delimiter] = line_index
    return max(votes, key=lambda candidate: (votes[candidate], last_vote_indices[candidate]), default=",")
