"""Fronts from another tool: a table with `case`, `seed` and a column for each objective."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.io.schedule_reader import open_table
from paretoshop.io.tables.schema_types import Column, Schema
from paretoshop.io.tables.unused_columns.misspellings import report_misspelt_headers
from paretoshop.studies.tasks import RunOutcome

_MAX_LISTED_METHODS = 20


def read_fronts(
    path: Path, label: str, objectives_by_case: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, RunOutcome]]:
    """Return the runs by case name and seed.

    The column `case` is optional if the study has one case, and `seed` if there was one run. If the table has several
    methods, only the rows whose `method` is `label` are read.
    """
    objectives = list(dict.fromkeys(name for names in objectives_by_case.values() for name in names))
    numeric_names = (*objectives, "seconds")
    columns = (
        Column("case", required=len(objectives_by_case) > 1),
        Column("seed", synonyms=("run",)),
        Column("method", synonyms=("algorithm",)),
        *(Column(name, required=name != "seconds", kind="number") for name in numeric_names),
    )
    table = open_table(path, Schema("fronts", columns))
    report_misspelt_headers(table)
    values = {name: table.read_numbers(name, np.nan, minimum=-np.inf).tolist() for name in numeric_names}
    is_filled = {name: table.get_filled_mask(name) for name in objectives}
    methods = table.read_texts("method")
    has_several_methods = len(set(methods)) > 1
    if has_several_methods and label not in methods:
        choices = ", ".join(map(quote_value, sorted(set(methods))[:_MAX_LISTED_METHODS]))
        raise InputError(
            f"{path}: the table has several methods, so name must be one of {choices}, not {quote_value(label)}"
        )
    case_names = table.read_texts("case", table.has_column("case"))
    seeds = table.read_texts("seed")
    runs_by_case: dict[str, dict[str, RunOutcome]] = {case_name: {} for case_name in objectives_by_case}
    for row in range(len(case_names)):
        if has_several_methods and methods[row] != label:
            continue
        case_name = case_names[row] or next(iter(objectives_by_case))
        if case_name not in objectives_by_case:
            table.add_error(row, "case", "is not a case of the study")
            continue
        for name in objectives_by_case[case_name]:
            if not is_filled[name][row]:
                table.add_error(row, name, "is missing")
        seed = seeds[row].removesuffix(".0") or "1"
        run = runs_by_case[case_name].setdefault(seed, {"points": [], "seconds": values["seconds"][row]})
        run["points"].append([values[name][row] for name in objectives_by_case[case_name]])
    table.diagnostics.raise_errors()
    for case_name, runs_by_seed in runs_by_case.items():
        if not runs_by_seed:
            raise InputError(f"{path}: there is no front for the case {quote_value(case_name)}")
    return runs_by_case
