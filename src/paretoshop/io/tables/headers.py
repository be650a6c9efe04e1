"""Parses headers into a name and a unit, and matches them to the columns of a schema."""

import functools
import itertools
import re
import shlex
from typing import NamedTuple

from paretoshop.io.formats.sheets import Sheet
from paretoshop.io.tables.cell_text import is_blank
from paretoshop.io.tables.schema_types import Schema, fold_name

MAX_HEADER_SEARCH_ROWS = 50  # non-empty rows

_MAX_HEADER_LENGTH = 100
_MAX_HEADER_COUNT = 2000
_ROWS_CHECKED_FOR_CONTENT = 50

_BRACKETS = re.compile(r"[(\[]([^()\[\]]{0,40})[)\]]")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_TIME_UNIT = r"(?:seconds?|secs?|s|minutes?|mins?|hours?|hrs?|h|days|weeks)"
_PER = r"(?: ?/ ?| per )"
_UNIT = "|".join(
    (
        rf"{_TIME_UNIT}(?:{_PER}(?:\d+ ?)?[a-z]+)?",
        rf"(?:pcs?|pieces|parts|units|items|qty){_PER}{_TIME_UNIT}",
        rf"(?:(?!price)[a-zøö]{{1,5}}|[€$£¢])?(?:{_PER}| )?[kmg]wh",
        r"[km]?w|%|pct|percent",
        r"utc|gmt|cet|cest|cet[ /]cest|local",
    )
)
_TRAILING_UNIT = re.compile(rf"(?:^|[ ,]+|(?=%))(?:in )?({_UNIT})$")
_TRAILING_ZONE = re.compile(r" (utc|gmt|cet|cest) *$")
_INNER_UNIT = re.compile(r"%|\b(?:seconds|minutes|hours|days|secs|mins|hrs|sekunden|minuten|stunden|kw)\b")
_PER_UNIT = re.compile(r"/|\bper\b|\beach\b")
_PER_ORDER = re.compile(r"(?:/|\bper) ?(?:order|job|setup|changeover)$")
_PER_HOUR = re.compile(rf"{_PER}{_TIME_UNIT}$")
# Matches "From colour" and "Down until".
_FROM_OR_TO = re.compile(r"(from|to)[ _][^\W\d_]+|[^\W\d_]+[ _](from|to|until)", re.IGNORECASE)
_MASSES = ("kg", "g", "t", "lb", "lbs", "tons", "tonnes", "oz", "gram", "grams", "gr")


def _normalize_header(header: object) -> str:
    text = _CAMEL_CASE_BOUNDARY.sub(" ", str(header)[:_MAX_HEADER_LENGTH])
    return " ".join(text.replace("_", " ").casefold().split())


@functools.lru_cache(maxsize=10_000)
def _separate_unit(text: str) -> tuple[str, str]:
    if _BRACKETS.search(text):
        name = _BRACKETS.sub(" ", text)
        unit = " ".join(_BRACKETS.findall(text)).strip()
        zone = _TRAILING_ZONE.search(name)  # "Start UTC (ISO)"
        return (name[: zone.start()], zone[1]) if zone else (name, unit)
    if trailing := _TRAILING_UNIT.search(text):
        return text[: trailing.start()] or text, trailing[1].strip()
    inner = _INNER_UNIT.search(text)
    return text, inner[0] if inner else ""


def split_header(header: object) -> tuple[str, str]:
    """Return the folded name and the unit: the text in brackets, or words like those in `price_eur_per_mwh`."""
    name, unit = _separate_unit(_normalize_header(header))
    return fold_name(name), unit


def split_words(header: object) -> list[str]:
    """Return the words of the header, without its unit."""
    return re.findall(r"[^\W_]+", _separate_unit(_normalize_header(header))[0])


def matches_pattern(header: object, pattern: str) -> bool:
    """Return whether a `Column.pattern` matches the header."""
    return re.search(pattern, f"{' '.join(split_words(header))} [{split_header(header)[1]}]") is not None


def get_numerator(unit: str) -> str:
    """Return the folded numerator of `unit`: `min` for `min/piece`."""
    return fold_name(_PER_UNIT.split(unit)[0].removeprefix("in "))


def get_denominator(unit: str) -> str:
    """Return the `100 pcs` of `min/100 pcs`, or "" if the unit is no quotient."""
    return "".join(_PER_UNIT.split(unit, maxsplit=1)[1:]).strip()


def format_mapping(header: str, meaning: str) -> str:
    """Return the command-line option that maps `header`, quoted for a shell."""
    return f"--map {shlex.quote(f'{" ".join(header.split())[:_MAX_HEADER_LENGTH]}={meaning}')}"


def get_alias(sheet: Sheet, header: object) -> str | None:
    """Return what the user has mapped `header` to, or None. The mapping may omit the header's unit."""
    return sheet.aliases.get(fold_name(header), sheet.aliases.get(split_header(header)[0])) if sheet.aliases else None


def get_mapped_header(sheet: Sheet, header: object) -> str:
    """Return `header` after the user's mapping. It keeps its unit unless the mapping gives one."""
    mapped_name = get_alias(sheet, header)
    if mapped_name is None:
        return str(header)
    return (
        f"{mapped_name} ({unit})"
        if mapped_name and (unit := split_header(header)[1]) and not split_header(mapped_name)[1]
        else mapped_name
    )


def find_header(sheet: Sheet, schema: Schema) -> tuple[int, set[str]]:
    """Return the index of the first row that names the most columns of `schema`, and those columns."""
    non_empty_rows = (row_index for row_index, row in enumerate(sheet.rows) if not all(map(is_blank, row)))
    candidates = [
        (row_index, set(match_columns(sheet, row_index, schema).values()))
        for row_index in itertools.islice(non_empty_rows, 1 if sheet.file_type == "json" else MAX_HEADER_SEARCH_ROWS)
    ]
    best = max(candidates, key=lambda candidate: len(candidate[1]), default=(0, set()))
    if candidates and not best[1]:  # no header is recognised, so assume the row with the most cells
        return max(candidates, key=lambda candidate: sum(not is_blank(cell) for cell in sheet.rows[candidate[0]]))
    return best


class _Header(NamedTuple):
    cell: object
    word: str  # the folded name, after mapping
    unit: str
    is_mapped: bool


def match_columns(sheet: Sheet, row: int, schema: Schema) -> dict[int, str]:
    """Return the column names of `schema` that the cells in `row` denote, by cell index.

    The steps run from the strictest to the loosest, and a later step only adds columns that are still absent.
    """
    headers = {
        index: _Header(cell, *split_header(get_mapped_header(sheet, cell)), get_alias(sheet, cell) is not None)
        for index, cell in enumerate(sheet.rows[row][:_MAX_HEADER_COUNT])
        if cell != ""
    }
    exact_names = _match_spellings(headers, schema)
    # A mapped header takes precedence over a recognised one.
    mapped_names = {name for index, name in exact_names.items() if headers[index].is_mapped}
    names = {index: name for index, name in exact_names.items() if headers[index].is_mapped or name not in mapped_names}
    _add_fallback_matches(
        names, {index: header for index, header in headers.items() if index not in exact_names}, schema
    )
    unmapped_cells = {index: header.cell for index, header in headers.items() if not header.is_mapped}
    _add_from_to_matches(names, unmapped_cells, schema)
    _add_pattern_matches(names, unmapped_cells, schema, sheet, row)
    return names


def _match_spellings(headers: dict[int, _Header], schema: Schema) -> dict[int, str]:
    names = {}
    for index, (cell, word, unit, is_mapped) in headers.items():
        # A spelling can include the unit, as "price per kWh" does.
        if not is_mapped and (full_word := fold_name(cell)) in schema.spellings:
            word = full_word
        if name := _find_column(word, unit, schema.spellings, is_mapped):
            names[index] = name
    return names


def _add_fallback_matches(names: dict[int, str], headers: dict[int, _Header], schema: Schema) -> None:
    """Of several fallbacks for one column, the first in the schema applies."""
    ranks = {word: rank for rank, word in enumerate(schema.fallbacks)}
    for _, index in sorted((ranks[header.word], index) for index, header in headers.items() if header.word in ranks):
        header = headers[index]
        name = _find_column(header.word, header.unit, schema.spellings | schema.fallbacks, header.is_mapped)
        if name and name not in names.values():
            names[index] = name


def _add_from_to_matches(names: dict[int, str], cells: dict[int, object], schema: Schema) -> None:
    if "from" not in schema.spellings:
        return
    for index, cell in cells.items():
        if match := _FROM_OR_TO.fullmatch(_BRACKETS.sub("", str(cell)[:_MAX_HEADER_LENGTH]).strip()):
            name = schema.spellings.get((match[1] or match[2]).casefold())
            if name and name not in names.values():
                names.setdefault(index, name)


def _add_pattern_matches(
    names: dict[int, str], cells: dict[int, object], schema: Schema, sheet: Sheet, header_row: int
) -> None:
    """A pattern applies only if it matches exactly one header that has content below it."""
    for column in schema.columns:
        if column.pattern and column.name not in names.values():
            indices = [
                index
                for index, cell in cells.items()
                if index not in names
                and matches_pattern(cell, column.pattern)
                and _has_content(sheet, header_row, index)
            ]
            if len(indices) == 1:
                names[indices[0]] = column.name


def _has_content(sheet: Sheet, header_row: int, index: int) -> bool:
    rows = sheet.rows[header_row + 1 : header_row + 1 + _ROWS_CHECKED_FOR_CONTENT]
    return any(index < len(row) and row[index] not in ("", "-") for row in rows)


def _find_column(word: str, unit: str, spellings: dict[str, str], is_mapped: bool) -> str | None:
    """Return the column for the folded name `word`. The unit can override it, as in a weight in kg."""
    name = spellings.get(word)
    if name == "time" and _PER_UNIT.search(unit) and not _PER_ORDER.search(unit):
        return spellings.get("unittime")
    if is_mapped:
        return name
    if name == "setup_time" and _PER_UNIT.search(unit) and not _PER_ORDER.search(unit):
        return None
    if name in ("speed", "quantity") and _PER_HOUR.search(unit):
        return None
    return None if name == "weight" and unit in _MASSES else name
