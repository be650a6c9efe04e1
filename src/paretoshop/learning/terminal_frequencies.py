"""Learned terminal frequencies: reads them from a table, and draws the first trees' leaves in proportion to them."""

import math
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from paretoshop.errors import InputError, quote_value
from paretoshop.io.schedule_reader import open_table
from paretoshop.io.tables.schema_types import Column, Schema
from paretoshop.learning.variation import RULE_KINDS
from paretoshop.rules.tree import RulePair, is_operator
from paretoshop.simulation.registry import TERMINALS

type TerminalFrequencies = Mapping[str, float]  # by column of history.csv, such as "routing PT"


def read_frequencies(path: Path, case_name: str | None = None) -> dict[str, float]:
    """Read the last generation of a run's history.csv, or the row for `case_name` of a study's frequencies.csv.

    A table of one row applies to every case.
    """
    names = [f"{kind} {terminal}" for kind in RULE_KINDS for terminal in TERMINALS]
    columns = (Column("case"), Column("generation"), *(Column(name, kind="number") for name in names))
    table = open_table(path, Schema("frequencies", columns))
    values = {name: table.read_numbers(name, 0.0, minimum=0).tolist() for name in names if table.has_column(name)}
    case_names = table.read_texts("case")
    table.diagnostics.raise_errors()
    if not values or not len(table):
        raise InputError(f"{path}: expected a row of frequencies, in columns such as 'routing PT' and 'sequencing PT'")
    rows = list(range(len(table)))
    if len(rows) > 1 and case_name is not None and table.has_column("case"):
        rows = [row for row in rows if case_names[row] == case_name]
        if not rows:
            raise InputError(f"{path}: there are no frequencies for the case {quote_value(case_name)}")
    if len(rows) > 1 and not table.has_column("generation"):
        raise InputError(f"{path}: {len(rows):,} rows of frequencies apply; keep only the row to use")
    return {name: column[rows[-1]] for name, column in values.items()}


def select_frequencies(frequencies: TerminalFrequencies, terminals: Sequence[str]) -> dict[str, float]:
    """Return the frequencies of `terminals`. Raise `InputError` if one is missing, or if a kind of rule has only 0."""
    selected: dict[str, float] = {}
    for kind in RULE_KINDS:
        names = [f"{kind} {terminal}" for terminal in terminals]
        if missing_names := [name for name in names if name not in frequencies]:
            raise InputError(
                f"frequencies has no column {quote_value(missing_names[0])}; add it, or remove that terminal"
            )
        total = sum(frequencies[name] for name in names)
        if not 0 < total < math.inf:
            raise InputError(f"the frequencies of the {kind} terminals must have a positive, finite sum, not {total:g}")
        selected |= {name: frequencies[name] for name in names}
    return selected


def redraw_leaves(
    pair: RulePair, terminals: Sequence[str], frequencies: TerminalFrequencies, rng: random.Random
) -> RulePair:
    """Return trees with the operators of `pair`, and leaves that are drawn in proportion to `frequencies`."""
    trees = []
    for kind, rule in zip(RULE_KINDS, pair, strict=True):
        weights = [frequencies[f"{kind} {terminal}"] for terminal in terminals]
        trees.append(tuple(token if is_operator(token) else rng.choices(terminals, weights)[0] for token in rule))
    return RulePair(*trees)
