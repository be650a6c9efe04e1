"""Parses, simplifies and exports rule pairs over the registered terminals."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from paretoshop.errors import InputError, quote_value, resolve_name, select_entry
from paretoshop.io.schedule_reader import open_memory_table, open_table
from paretoshop.io.tables.schema import RULES
from paretoshop.io.tables.table import Table
from paretoshop.rules.classic import expand_rule_name
from paretoshop.rules.exports import EXPORTERS
from paretoshop.rules.parser import parse_formula
from paretoshop.rules.simplify import simplify_rule
from paretoshop.rules.tree import Rule, RulePair
from paretoshop.simulation.registry import TERMINALS

RULE_KINDS = ("routing", "sequencing")  # in the order of `RulePair`; also column names and result keys

RuleTexts = Mapping[str, tuple[str, str]]  # by id: the routing rule and the sequencing rule
Rules = str | os.PathLike[str] | tuple[str, str] | RuleTexts | Iterable[Any]  # a file, a pair, pairs by id, a table

# Evaluated before users register terminals, which may be infinite or NaN.
_ALWAYS_FINITE = frozenset(name for name, terminal in TERMINALS.items() if terminal.terminal_sets)


def parse_rule(text: str, kind: str) -> Rule:
    """Parse a formula or the name of a classic rule. `kind` is one of `RULE_KINDS`."""
    is_routing = kind == "routing"
    return parse_formula(expand_rule_name(text.strip(), is_routing), TERMINALS, is_routing)


def read_rule_table(rules: RuleTexts | Path | Table) -> dict[str, RulePair]:
    """Parse rule pairs from texts or from a table file. One `InputError` lists all errors."""
    errors = []
    pairs = {}
    if isinstance(rules, Path | Table):
        table = open_table(rules, RULES) if isinstance(rules, Path) else rules
        ids = [name or str(row + 1) for row, name in enumerate(table.read_texts("id"))]
        rows = list(
            zip(ids, zip(table.read_texts("routing"), table.read_texts("sequencing"), strict=True), strict=True)
        )
        errors = table.diagnostics.errors
    else:
        table = None
        rows = list(rules.items())
        for name, texts in rows:
            if not _is_text_pair(texts):
                raise InputError(f"rules: {quote_value(name)} must map to a routing and a sequencing rule as two texts")
    for row, (name, texts) in enumerate(rows):
        trees = []
        for kind, text in zip(RULE_KINDS, texts, strict=True):
            try:
                trees.append(parse_rule(text, kind))
            except InputError as error:
                location = f"{table.format_address(row, kind)}: " if table else ""
                errors.append(f"{location}{kind} {quote_value(text)}: {error}")
        if table and name in pairs:
            table.add_error(row, "id", "is listed twice")
        if len(trees) == 2:
            pairs[name] = RulePair(*trees)
    if errors or not pairs:
        raise InputError(*errors or ["no rules are given"])
    return pairs


def _is_text_pair(value: object) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2 and all(isinstance(text, str) for text in value)


def resolve_rule_pairs(rules: Any) -> dict[str, RulePair]:
    """Parse any form of `Rules`."""
    if _is_text_pair(rules):
        return read_rule_table({"1": rules})
    if isinstance(rules, str | os.PathLike):
        return read_rule_table(Path(rules))
    if isinstance(rules, Mapping):
        return read_rule_table(rules)
    entries = rules if isinstance(rules, tuple | list) else [rules]
    if all(isinstance(getattr(entry, "pair", None), RulePair) for entry in entries) and entries:  # learned pairs
        return {entry.id: entry.pair for entry in entries}
    return read_rule_table(open_memory_table(rules, RULES, "rules"))


def simplify_rule_pair(pair: RulePair) -> RulePair:
    return RulePair(simplify_rule(pair.routing, _ALWAYS_FINITE), simplify_rule(pair.sequencing, _ALWAYS_FINITE))


def select_rule_pair(pairs: dict[str, RulePair], name: str | None) -> RulePair:
    return select_entry(pairs, name, "pick one rule pair by its id")


def get_terminal_descriptions() -> dict[str, str]:
    return {name: terminal.function.__doc__ or "" for name, terminal in TERMINALS.items()}


def export_rule_pair(pair: RulePair, form: str) -> str:
    return EXPORTERS[resolve_name("form", form, EXPORTERS)](simplify_rule_pair(pair), get_terminal_descriptions())
