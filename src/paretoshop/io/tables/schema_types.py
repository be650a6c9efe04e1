"""The types that define a table and its columns."""

import functools
import re
from dataclasses import dataclass
from typing import Literal, get_args

ColumnKind = Literal["text", "number", "power", "duration", "datetime"]


@dataclass(frozen=True)
class Column:
    name: str
    help: str = ""  # a column without help is left out of the template
    synonyms: tuple[str, ...] = ()
    required: bool = False
    kind: ColumnKind = "text"
    fallbacks: tuple[str, ...] = ()  # used only if no header matches the name or a synonym
    pattern: str = ""  # the last resort: a regex for "words [unit]" that must match exactly one header


@dataclass(frozen=True, eq=False)
class Schema:
    name: str
    columns: tuple[Column, ...]
    synonyms: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()  # substrings of a sheet name that identify this table

    @functools.cached_property
    def spellings(self) -> dict[str, str]:
        """The column name for each accepted folded header."""
        return {fold_name(word): column.name for column in self.columns for word in (column.name, *column.synonyms)}

    @functools.cached_property
    def fallbacks(self) -> dict[str, str]:
        return {fold_name(word): column.name for column in self.columns for word in column.fallbacks}


def fold_name(name: object) -> str:
    """Return `name` case-folded, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name)[:100]).casefold()


def _define_column(
    kind: ColumnKind,
    name: str,
    help: str = "",
    synonyms: str = "",
    fallbacks: str = "",
    required: bool = False,
    pattern: str = "",
) -> Column:
    def split_list(text: str) -> tuple[str, ...]:
        return tuple(text.split(", ")) if text else ()

    return Column(name, help, split_list(synonyms), required, kind, split_list(fallbacks), pattern)


define_text, define_number, define_power, define_duration, define_datetime = (
    functools.partial(_define_column, kind) for kind in get_args(ColumnKind)
)
