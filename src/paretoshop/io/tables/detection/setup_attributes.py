"""Identifies the attributes, such as mould and colour, on which the setups depend, and the columns that hold them."""

from collections.abc import Iterable

from paretoshop.io.tables.detection.header_words import GENERIC_NOUNS
from paretoshop.io.tables.headers import get_alias, get_mapped_header, split_words
from paretoshop.io.tables.readers.families import get_named_families
from paretoshop.io.tables.schema import ATTRIBUTE_PREFIX, INITIAL_PREFIX
from paretoshop.io.tables.table import Table

_INITIAL_WORDS = frozenset({"initial", "current", "mounted", "loaded"})
_IGNORED_WORDS = GENERIC_NOUNS | {"from", "to", "setup", "changeover", "change", "time", "matrix", "family"}
_SPELLINGS = {"color": "colour", "mold": "mould"}
_ATTRIBUTE_COLUMNS = ("", "product", "family")  # the columns that may be an attribute; "" is an unread one


def _normalize_words(text: str) -> frozenset[str]:
    """Return the singular nouns that identify an attribute."""
    words = (word.removesuffix("s") for word in split_words(text))
    return frozenset(_SPELLINGS.get(word, word) for word in words) - _IGNORED_WORDS


def _find_candidate_columns(table: Table) -> dict[frozenset[str], int]:
    """Return the index of each column that could hold an attribute, by its words."""
    return {
        words: index
        for index, header, name in reversed(table.list_headers())
        if name in _ATTRIBUTE_COLUMNS
        and get_alias(table.sheet, header) != ""
        and (words := _normalize_words(get_mapped_header(table.sheet, header)))
    }


def infer_attribute(setups: Table, work_tables: Iterable[Table]) -> str:
    """Return the attribute that the headers, the title or the name of a setups sheet mention; "" if there is none."""
    candidates = {words for table in work_tables for words in _find_candidate_columns(table)}
    headers = [setups.get_header(name) for name in ("from", "to") if setups.has_column(name)]
    for label in (*headers, setups.sheet.name, *setups.get_titles()):
        if (words := _normalize_words(label)) in candidates:
            return " ".join(sorted(words))
    return ""


def assign_attribute_columns(setup_tables: list[Table], work_tables: list[Table], machine_tables: list[Table]) -> None:
    """Give each setups row its `attribute_key`, and read the columns that the keys name.

    Nothing is assigned if all setups depend on the family alone, whose key is "".
    """
    defaults = [infer_attribute(table, work_tables) for table in setup_tables]
    has_attributes = len(set(defaults)) > 1 or any(table.get_filled_mask("attribute").any() for table in setup_tables)
    # A single attribute is the family, whose column is found by its header or by the names in the setups.
    has_family = any(table.has_column("family") for table in work_tables) or get_named_families(setup_tables)
    if not has_attributes and (has_family or not any(defaults)):
        return
    work_columns = list(map(_find_candidate_columns, work_tables))
    candidates = {
        " ".join(sorted(words)): words for columns in work_columns for words in sorted(columns, key=columns.__getitem__)
    }
    used_keys: set[str] = set()
    for table, default in zip(setup_tables, defaults, strict=True):
        keys = [" ".join(sorted(_normalize_words(text))) if text else default for text in table.read_texts("attribute")]
        if work_tables:
            is_unknown = [bool(key) and key not in candidates for key in keys]
            table.add_errors_where(is_unknown, "attribute", "is not the header of a column in jobs or operations")
        if table.has_column("time"):
            table.set_cells("attribute_key", keys, source="attribute" if table.has_column("attribute") else "time")
        used_keys.update(keys)
    for key in filter(used_keys.__contains__, candidates):
        for table, columns in zip(work_tables, work_columns, strict=True):
            if candidates[key] in columns:
                table.assign_column(columns[candidates[key]], ATTRIBUTE_PREFIX + key, "text")
        for table in machine_tables:
            for words, index in _find_candidate_columns(table).items():
                if words & _INITIAL_WORDS and words - _INITIAL_WORDS == candidates[key]:
                    table.assign_column(index, INITIAL_PREFIX + key, "text")
