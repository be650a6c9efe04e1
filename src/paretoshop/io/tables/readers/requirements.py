"""Reads the demands for secondary resources, from `requires` and from columns like `Mould` or `Operators`."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from paretoshop.errors import find_close_match, quote_value
from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.detection.column_content import FALSE_WORDS, TRUE_WORDS
from paretoshop.io.tables.readers.resources import ResourceNames
from paretoshop.io.tables.schema import AMOUNT_PREFIX, TOOL_PREFIX
from paretoshop.io.tables.table import Table, normalize_name
from paretoshop.model.name_lists import Term, parse_terms, split_names
from paretoshop.model.resources import MAX_DEMANDS, Demand, Requirement
from paretoshop.runtime.arrays import Ints

_MAX_SUGGESTION_COUNT = 20  # since each one compares a name with every resource
_SEPARATORS = "+|*,;"
_DECORATION = re.compile(r"(?<!\d)[ ._-]|[ ._-](?!\d)")  # between two digits, punctuation is significant


def list_demand_columns(table: Table) -> list[str]:
    """Return the columns that state the resources of operations."""
    return [*filter(table.has_column, ["requires"]), *table.get_columns_with_prefix((TOOL_PREFIX, AMOUNT_PREFIX))]


def merge_requirements(first: Requirement, second: Requirement) -> Requirement:
    """A demand that two cells state is one demand."""
    return first + tuple(demand for demand in second if demand not in first)


class RequirementReader:
    """Parses requirements, and numbers the distinct ones. Index 0 is the empty requirement."""

    def __init__(self, resource_names: ResourceNames) -> None:
        self._resource_names = resource_names
        self._indices: dict[Requirement, int] = {(): 0}
        self._unknown_name_count = 0

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return tuple(self._indices)

    def read_row_indices(self, table: Table) -> Ints:
        """Return the index of each row's requirement, in a jobs or operations table."""
        if not list_demand_columns(table):
            return np.zeros(len(table), np.int64)
        requirements = self.read_column(table, "requires")
        return np.array([self._indices.setdefault(demands, len(self._indices)) for demands in requirements], np.int64)

    def read_column(self, table: Table, column: str) -> list[Requirement]:
        """Return each row's requirement. That of `requires` includes the other columns of `list_demand_columns`."""
        requirements = _parse_cells(table, column, functools.partial(self._parse_declared, table))
        for name in table.get_columns_with_prefix((TOOL_PREFIX, AMOUNT_PREFIX)) if column == "requires" else ():
            read = self._read_tools if name.startswith(TOOL_PREFIX) else self._read_amounts
            requirements = list(map(merge_requirements, requirements, read(table, name), strict=True))
        return requirements

    def _parse_declared(self, table: Table, text: str) -> Requirement:
        terms = parse_terms(text, self._resource_names.is_declared)
        for name in (name for term in terms for name in term.names if not self._resource_names.is_declared(name)):
            subject = "is" if name == text else f"names {quote_value(name)}, which is"
            self._unknown_name_count += 1
            declared_names = self._resource_names.names[: self._resource_names.declared_count]
            match = self._unknown_name_count <= _MAX_SUGGESTION_COUNT and find_close_match(name, declared_names)
            suggestion = f". Did you mean {quote_value(match)}?" if match else ""
            raise ValueError(f"{subject} not a resource or a group in the table secondary_resources{suggestion}")
        return tuple(self._build_demand(table, term) for term in terms)

    def _build_demand(self, table: Table, term: Term) -> Demand:
        try:
            amount = 1.0 if term.amount is None else table.parse_number(term.amount)
        except ValueError:
            amount = 0.0
        if not amount > 0:
            raise ValueError(f"has the amount {quote_value(term.amount)}, which must be a number above 0")
        indices = (index for name in term.names for index in self._resource_names.get_indices(name))
        return Demand(tuple(dict.fromkeys(indices)), amount)

    def _read_tools(self, table: Table, column: str) -> list[Requirement]:
        """If the column names any declared resource, all must be declared. Otherwise each name is a new resource."""
        texts = set(table.read_texts(column))
        if any(map(self._resource_names.is_mentioned, texts)):
            return _parse_cells(table, column, functools.partial(self._parse_declared, table))
        _report_similar_names(table, column)
        plain_names = {normalize_name(text) for text in texts if set(text).isdisjoint(_SEPARATORS)}
        return _parse_cells(table, column, functools.partial(self._parse_undeclared, plain_names))

    def _parse_undeclared(self, plain_names: set[str], text: str) -> Requirement:
        """`|` and ` + ` separate names. Other separators are part of a name, such as `M8*1.25` or `Smith, J`."""
        terms = [[name for part in term.split("|") if (name := part.strip())] for term in text.split(" + ")]
        for name in (name for names in terms for name in names):
            parts = split_names(name, "+,;", lambda _: False)
            if len(parts) > 1 and any(normalize_name(part) in plain_names for _, part in parts):
                raise ValueError("could be one name or several; write A + B for both, or A|B for either")
        demands = (
            Demand(tuple(dict.fromkeys(map(self._resource_names.add_resource, names)))) for names in terms if names
        )
        return tuple(dict.fromkeys(demands))

    def _read_amounts(self, table: Table, column: str) -> list[Requirement]:
        def parse_amount(_: int, cell: Any) -> float:
            word = format_cell(cell).casefold()
            return float(word in TRUE_WORDS) if word in (*TRUE_WORDS, *FALSE_WORDS) else table.parse_number(cell)

        table.set_parsed_values(column, table.parse_column(column, parse_amount)[0])
        amounts = np.nan_to_num(table.read_numbers(column, 0.0)).clip(0).tolist()
        alternatives = tuple(self._resource_names.get_indices(column.removeprefix(AMOUNT_PREFIX)))
        requirements = {amount: _distribute_amount(alternatives, amount) for amount in set(amounts)}
        return [requirements[amount] for amount in amounts]


def _report_similar_names(table: Table, column: str) -> None:
    """Two spellings of one undeclared tool would let a plan use it twice at once."""
    texts = table.read_texts(column)
    spellings: dict[str, str] = {}
    for text, row in {text: row for row, text in enumerate(texts)}.items():
        spelling = spellings.setdefault(_DECORATION.sub("", normalize_name(text)), text)
        if normalize_name(spelling) != normalize_name(text):
            reason = f"nearly equals {quote_value(spelling)}; spell them alike, or list both in secondary_resources"
            table.add_error(row, column, reason)


def _distribute_amount(alternatives: tuple[int, ...], amount: float) -> Requirement:
    """An amount of 2 of a group of named people means two of its members."""
    if len(alternatives) == 1:
        return (Demand(alternatives, amount),) if amount else ()
    count = min(math.ceil(amount), MAX_DEMANDS + 1)  # an excess is reported later
    return tuple(Demand(alternatives, min(1.0, amount - index)) for index in range(count))


def _parse_cells(table: Table, column: str, parse_text: Callable[[str], Requirement]) -> list[Requirement]:
    """Parse each distinct cell once. A ValueError becomes an error in each row with that cell."""
    texts = table.read_texts(column)
    requirements: dict[str, Requirement] = {}
    errors: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        try:
            requirements[text] = parse_text(text)
        except ValueError as error:
            errors[text] = str(error)
    for row, text in enumerate(texts if errors else ()):
        if text in errors:
            table.add_error(row, column, errors[text])
    return [requirements.get(text, ()) for text in texts]
