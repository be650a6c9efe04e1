"""Numbers the families that setups, jobs and machines name, and reports names that match nothing."""

import fnmatch
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.errors import find_close_match, quote_value
from paretoshop.io.tables.detection.mapping import format_sheet_mapping
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.schema_types import fold_name
from paretoshop.io.tables.table import Table, normalize_name
from paretoshop.runtime.arrays import Ints
from paretoshop.timing.setup_times import NO_FAMILY

_WILDCARDS = ("*", "any", "all", "any other")
_PATTERN_CHARACTERS = re.compile(r"[*?|]")
_MAX_FAMILIES_LISTED = 5
_MAX_COMPARED_NAMES = 200
_MIN_NAME_SIMILARITY = 0.85


class Families(NamedTuple):
    """Families that a setup row or a machine names come first. The others share one row of the setup matrix."""

    names: tuple[str, ...]  # of the named families, as first spelt
    indices: dict[str, int]  # of the named families, by normalized name
    other_names: tuple[str, ...]  # normalized; only jobs have these
    matches: dict[str, list[str]]  # the families that each `from` or `to` cell denotes
    job_families: Ints  # for each of the `job_names` given to `read_families`
    initial_families: Ints  # by machine
    is_used: np.ndarray  # by row of the setup matrix: whether a job can have that family


def read_family_cells(table: Table, column: str) -> list[str]:
    """Return the cells of `from` or `to`, with "" for a wildcard."""
    return ["" if name.casefold() in _WILDCARDS else name for name in table.read_texts(column)]


def _list_family_cells(tables: list[Table]) -> list[str]:
    return [cell for table in tables for column in ("from", "to") for cell in read_family_cells(table, column) if cell]


def get_named_families(tables: list[Table]) -> set[str]:
    """Return the normalized family names in the setups tables, without the values of other attributes."""
    family_tables = [
        table.select_rows(np.flatnonzero(~table.get_filled_mask("attribute_key")).tolist()) for table in tables
    ]
    return set(map(normalize_name, _list_family_cells(family_tables)))


def read_families(
    setup_tables: list[Table],
    initial_columns: list[tuple[Table, str]],
    job_table: Table | None,
    job_names: list[str],
    machine_names: MachineNames,
) -> Families:
    """`job_names` are the families that operations have. Without a `job_table`, every family counts as used."""
    initial_names = _read_initial_names(initial_columns)
    cells = _list_family_cells(setup_tables)
    matches = _match_cells(cells, [*initial_names.values(), *dict.fromkeys(job_names)])
    setup_names = [name for cell in cells for name in matches[cell]]
    spellings = {normalize_name(name): name for name in reversed([*setup_names, *filter(None, initial_names.values())])}
    indices = {name: index for index, name in enumerate(sorted(spellings))}

    job_names = list(map(normalize_name, job_names))
    other_names = tuple(sorted(set(job_names) - set(indices)))
    all_indices = {name: index for index, name in enumerate([*indices, *other_names])}
    job_families = np.array([all_indices[name] for name in job_names], np.int64)
    is_used = np.full(len(indices) + 1, job_table is None)
    is_used[np.minimum(job_families, len(indices))] = True
    initial_families = [indices.get(normalize_name(initial_names[name]), NO_FAMILY) for name in machine_names.names]
    families = Families(
        names=tuple(spellings[name] for name in indices),
        indices=indices,
        other_names=other_names,
        matches=matches,
        job_families=job_families,
        initial_families=np.array(initial_families, np.int64),
        is_used=is_used,
    )

    normalized_setup_names = set(map(normalize_name, setup_names))
    if job_table is not None and job_names:
        _report_unmatched_table(setup_tables, job_table, set(job_names), normalized_setup_names)
    _report_unused_families(families, setup_tables, initial_columns, normalized_setup_names, set(job_names))
    return families


def _read_initial_names(columns: list[tuple[Table, str]]) -> dict[str, str]:
    return {
        machine: family
        for table, column in columns
        for machine, family in zip(table.read_texts("machine"), table.read_texts(column), strict=True)
    }


def _match_cells(cells: list[str], other_names: list[str]) -> dict[str, list[str]]:
    """Return the families that each cell denotes, among the literal cells and `other_names`."""
    literal_names = [cell for cell in cells if not _PATTERN_CHARACTERS.search(cell)]
    candidates = {normalize_name(name): name for name in (*literal_names, *other_names) if name}
    return {cell: _match_families(cell, candidates) for cell in dict.fromkeys(cells)}


def _match_families(cell: str, candidates: dict[str, str]) -> list[str]:
    """Return the families that a cell names: itself, or those that a pattern like `black*|grey` matches."""
    if normalize_name(cell) in candidates:
        return [cell]
    names = []
    for part in filter(None, map(normalize_name, cell.split("|"))):
        pattern = part.replace(".*", "*").replace("[", "[[]")
        is_pattern = _PATTERN_CHARACTERS.search(part)
        names += (
            [name for key, name in candidates.items() if fnmatch.fnmatchcase(key, pattern)] if is_pattern else [part]
        )
    return list(dict.fromkeys(names))


def _simplify_name(name: str) -> str:
    """Without punctuation and leading zeros, `RAL-09` equals `RAL 9`."""
    return fold_name(re.sub(r"(?<![\d.,])0+(?=\d)", "", name))


def _has_default_row(setup_tables: list[Table]) -> bool:
    """Return whether a row holds for any change of family, and so for those that no row names."""
    return any((~table.get_filled_mask("from") & ~table.get_filled_mask("to")).any() for table in setup_tables)


def _report_unmatched_table(
    setup_tables: list[Table], job_table: Table, job_names: set[str], setup_names: set[str]
) -> None:
    """If no setup can ever apply, the family names or the jobs' family column were probably not recognised."""
    if job_names == {""}:
        job_table.report_missing_column("family, which the table setups needs", "family")
    elif setup_names and len(job_names) > 1 and not setup_names & job_names and not _has_default_row(setup_tables):
        table = setup_tables[0]
        examples = ", ".join(map(quote_value, sorted(job_names)[:_MAX_FAMILIES_LISTED]))
        table.diagnostics.add_root_cause(
            f"{table.sheet.label}: no job has one of these families; the jobs have {examples}. "
            f"Map the jobs' column that holds them to family, or pass {format_sheet_mapping(table.sheet, None)}"
        )


def _report_unused_families(
    families: Families,
    setup_tables: list[Table],
    initial_columns: list[tuple[Table, str]],
    setup_names: set[str],
    job_names: set[str],
) -> None:
    unused_names = {name for name, index in families.indices.items() if not families.is_used[index]}
    setup_columns = [(table, column) for table in setup_tables for column in ("from", "to")]
    _report_misspelt_families(setup_columns, unused_names, families.other_names)
    _report_misspelt_families(initial_columns, unused_names - setup_names, sorted(setup_names | job_names))


def _report_misspelt_families(
    columns: list[tuple[Table, str]], unused_names: set[str], candidates: Sequence[str]
) -> None:
    """Report `unused_names` that resemble one of `candidates`, since a misspelling silently removes a setup."""
    # Numbered names are similar by design, so only alphabetic ones are compared approximately.
    words = [name for name in candidates[:_MAX_COMPARED_NAMES] if name.replace(" ", "").isalpha()]
    simplified = {_simplify_name(name): name for name in candidates if name}
    for table, column in columns:
        names = list(map(normalize_name, table.read_texts(column)))
        for name in sorted(unused_names.intersection(names))[:_MAX_COMPARED_NAMES]:
            if match := simplified.get(_simplify_name(name)) or find_close_match(
                name, words, cutoff=_MIN_NAME_SIMILARITY
            ):
                table.add_error(
                    names.index(name),
                    column,
                    f"is no job's family. Did you mean {quote_value(match)}? If not, give that one a row in setups too",
                )
