"""The text of a cell."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

_INVISIBLE_CHARACTERS = str.maketrans(
    dict.fromkeys("\u00a0\u2007\u2009\u202f", " ") | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
)


def is_blank(cell: object) -> bool:
    return isinstance(cell, str) and not cell.strip()


def is_blank_row(row: Sequence[object]) -> bool:
    for cell in row:  # noqa: SIM110 - `all` with `is_blank` takes three times as long
        if not isinstance(cell, str) or cell.strip():
            return False
    return True


def find_filled_cells(cells: Sequence[object]) -> np.ndarray:
    """Return a mask of the `cells` that are not blank."""
    return np.fromiter([type(cell) is not str or cell.strip() != "" for cell in cells], bool, len(cells))


def format_names(cells: Sequence[Any]) -> list[str] | None:
    """Return `format_cell` of each cell, or None unless every cell is a `str` or an `int`."""
    cell_types = set(map(type, cells))
    if cell_types == {str} and all(map(str.isascii, cells)):
        return list(map(str.strip, cells))
    if not cell_types <= {str, int}:
        return None
    text_by_cell = {cell: format_cell(cell) for cell in set(cells)}
    return list(map(text_by_cell.__getitem__, cells))


def format_cell(cell: object) -> str:
    """Return `cell` as displayed, without surrounding or invisible characters. The float 17.0 becomes "17"."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = str(cell)
    return (text if text.isascii() else unicodedata.normalize("NFC", text.translate(_INVISIBLE_CHARACTERS))).strip()
