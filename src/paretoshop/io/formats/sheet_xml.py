"""Inserts the data rows of a large workbook as XML. Each distinct cell is encoded once, which XlsxWriter cannot do.

XlsxWriter supplies the rest of the file, with the header and a placeholder row in each sheet. The placeholder has a
cell for each number format, from which the style indices are read.
"""

import datetime as dt
import io
import itertools
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from xml.sax.saxutils import escape

from paretoshop.io.formats.cells import format_column_letters
from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.model.time_axis import SERIAL_EPOCH

_COMPRESSION_LEVEL = 1  # the default takes three times as long
_DAY = dt.timedelta(days=1)
_ROWS_PER_CHUNK = 2000
_EMPTY_CELL = "<c/>"  # a cell without an address follows the previous one
_PLACEHOLDER_ROW = re.compile(r'<row r="2".*?</row>')
_STYLE_INDEX = re.compile(r'<c r="\w+" s="(\d+)"')
_SHARED_STRINGS_PATH = "xl/sharedStrings.xml"
_STRING_COUNTS = re.compile(r' count="\d+" uniqueCount="\d+"')
_DIMENSION = re.compile(r'(?<=<dimension ref=")[^"]*')
# Characters that XML cannot hold, and an underscore that would be read as the start of such an escape.
_ESCAPED_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def needs_two_decimals(number: float) -> bool:
    return abs(number) > 1 and number % 1 != 0 and number != round(number, 2)


class _SharedStrings:
    """Extends the table in which XlsxWriter has put the headers. The caller adds each text once."""

    def __init__(self, xml: str, fit_text: Callable[[str], str]) -> None:
        self._head = _STRING_COUNTS.sub("", xml, count=1).removesuffix("</sst>")  # the counts are optional
        self._header_count = xml.count("<si>")
        self._fit_text = fit_text
        self._items: list[str] = []

    def add_text(self, text: str) -> int:
        """Return the index of `text`."""
        text = _ESCAPED_CHARACTER.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(self._fit_text(text)))
        space = "" if text == text.strip() else ' xml:space="preserve"'
        self._items.append(f"<si><t{space}>{text}</t></si>")
        return self._header_count + len(self._items) - 1

    def build_xml(self) -> str:
        return "".join([self._head, *self._items, "</sst>"])


def _create_cell_encoder(styles: Sequence[str], shared_strings: _SharedStrings) -> Callable[[Any], str]:
    datetime_style, date_style, decimal_style = styles

    def encode_cell(cell: Any) -> str:
        if cell is None or cell == "":
            return _EMPTY_CELL
        if isinstance(cell, str):
            return f'<c t="s"><v>{shared_strings.add_text(cell)}</v></c>'
        if isinstance(cell, dt.datetime):
            return f'<c s="{datetime_style}"><v>{(cell - SERIAL_EPOCH) / _DAY}</v></c>'
        if isinstance(cell, dt.date):
            return f'<c s="{date_style}"><v>{(cell - SERIAL_EPOCH.date()).days}</v></c>'
        if isinstance(cell, bool):
            return f'<c t="b"><v>{cell:d}</v></c>'
        if not math.isfinite(cell):
            return _EMPTY_CELL
        style = f' s="{decimal_style}"' if needs_two_decimals(cell) else ""
        return f"<c{style}><v>{cell:.16G}</v></c>"

    return encode_cell


class _CellCache(dict[Any, str]):
    """The XML of each cell. A look-up is several times faster than a call of a function with `functools.cache`."""

    def __init__(self, encode_cell: Callable[[Any], str]) -> None:
        self._encode_cell = encode_cell

    def __missing__(self, cell: Any) -> str:
        return self.setdefault(cell, self._encode_cell(cell))

    def select_encoder(self, rows: CellGrid) -> Callable[[Any], str]:
        """Booleans bypass the cache, in which True and 1 are the same key."""
        if bool not in set(map(type, itertools.chain.from_iterable(rows))):
            return self.__getitem__
        return lambda cell: self._encode_cell(cell) if isinstance(cell, bool) else self[cell]


def _generate_sheet_xml(skeleton: str, rows: CellGrid, cell_cache: _CellCache) -> Iterator[str]:
    encode_cell = cell_cache.select_encoder(rows)
    head, tail = _PLACEHOLDER_ROW.split(skeleton)
    yield _DIMENSION.sub(f"A1:{format_column_letters(max(1, *map(len, rows)) - 1)}{len(rows)}", head, count=1)
    for first in range(1, len(rows), _ROWS_PER_CHUNK):
        chunk = enumerate(rows[first : first + _ROWS_PER_CHUNK], first + 1)
        yield "".join(f'<row r="{number}">{"".join(map(encode_cell, row))}</row>' for number, row in chunk)
    yield tail


def insert_rows(skeleton: bytes, sheets: Sequence[CellGrid], fit_text: Callable[[str], str]) -> bytes:
    """Return the xlsx file `skeleton` with the rows of `sheets` after their headers instead of the placeholders.

    A placeholder has the formats of a datetime, a date and a number with two decimals, in that order.
    """
    rows_by_path = {f"xl/worksheets/sheet{number}.xml": rows for number, rows in enumerate(sheets, 1)}
    data = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(skeleton)) as source,
        zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL) as target,
    ):
        (placeholder,) = _PLACEHOLDER_ROW.findall(source.read(next(iter(rows_by_path))).decode())
        shared_strings = _SharedStrings(source.read(_SHARED_STRINGS_PATH).decode(), fit_text)
        cell_cache = _CellCache(_create_cell_encoder(_STYLE_INDEX.findall(placeholder), shared_strings))
        for path in source.namelist():
            if path == _SHARED_STRINGS_PATH:
                continue
            if path not in rows_by_path:
                target.writestr(path, source.read(path))
                continue
            with target.open(path, "w") as file:
                for text in _generate_sheet_xml(source.read(path).decode(), rows_by_path[path], cell_cache):
                    file.write(text.encode())
        target.writestr(_SHARED_STRINGS_PATH, shared_strings.build_xml())
    return data.getvalue()
