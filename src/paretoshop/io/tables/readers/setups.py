"""Builds the sequence-dependent setup matrices from the setups tables."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.readers.composite_setups import BLANK_VALUE, VALUE_SEPARATOR, AttributeSetups, combine_setups
from paretoshop.io.tables.readers.families import Families, read_families, read_family_cells
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.readers.work_rows import NO_ROW, WorkRows
from paretoshop.io.tables.schema import ATTRIBUTE_PREFIX, INITIAL_PREFIX, MACHINES, SETUPS
from paretoshop.io.tables.table import Table, normalize_name
from paretoshop.model.shop import MAX_MODES, FamilyValues, SetupTable
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.timing.setup_times import NO_FAMILY

_ANY_FAMILY = -1


class _SetupRule(NamedTuple):
    """A table row, applied to one pair of families."""

    from_family: int
    to_family: int
    time: float
    machine_count: int  # that the row names; 0 for a blank cell
    pattern_count: int  # among its `from` and `to` cells
    table: Table
    row: int


type _RulesByMachines = dict[tuple[int, ...], list[_SetupRule]]
type _AttributeColumn = tuple[list[str], Ints]  # values, and each operation's index into them


def list_attribute_keys(tables: Tables, rows: WorkRows | None) -> list[str]:
    """Return the attributes on which the setups depend, with "" for the family."""
    used_keys = {key for table in tables[SETUPS] for key in table.read_texts("attribute_key")}
    # The family comes first, and then the attributes in the order of their columns.
    columns = [
        name for table in (rows.tables if rows else ()) for name in table.get_columns_with_prefix(ATTRIBUTE_PREFIX)
    ]
    ordered_keys = ("", *(name.removeprefix(ATTRIBUTE_PREFIX) for name in columns), *sorted(used_keys))
    return [key for key in dict.fromkeys(ordered_keys) if key in used_keys]


def read_setups(
    tables: Tables, rows: WorkRows | None, machine_names: MachineNames, use_maximum: bool
) -> tuple[SetupTable | None, Ints | None]:
    """Return the setup table and each operation's family index, or None for both if there are no setups.

    `rows` is None for a scenario's plant. `use_maximum` selects how the setups of several attributes combine.
    """
    keys = list_attribute_keys(tables, rows)
    if not keys:
        return None, None
    label = tables[SETUPS][0].sheet.label
    if len(keys) > 1 and rows is None:
        raise InputError(f"{label}: a scenario's setups may depend on one attribute only")
    for table in tables[MACHINES] if any(keys) else ():
        _split_initial_families(table, keys)
    columns = [([], np.zeros(0, np.int64)) if rows is None else _read_operation_names(rows, key) for key in keys]
    spellings = {
        key: {normalize_name(name): name for name in reversed(names)}
        for key, (names, _) in zip(keys, columns, strict=True)
    }
    builder = _SetupBuilder(tables[SETUPS], tables[MACHINES], machine_names, spellings, use_maximum)
    if rows is None:
        return builder.build_table(columns, None)
    setup_table, families = builder.build_table(columns, rows.tables[0])
    return replace(setup_table, rebuild=builder.rebuild_table), families


def _get_initial_column(key: str) -> str:
    return INITIAL_PREFIX + key if key else "initial_family"


def _split_initial_families(table: Table, keys: list[str]) -> None:
    """Distribute an `initial_family` like `T1 / Red` over the attributes `keys`."""
    if not table.has_column("initial_family"):
        return
    row_values = [text.split(VALUE_SEPARATOR) if text else [] for text in table.read_texts("initial_family")]
    is_composite = [len(values) == len(keys) for values in row_values]
    if "" not in keys:
        is_invalid = [len(values) not in (0, len(keys)) for values in row_values]
        table.add_errors_where(is_invalid, "initial_family", f"must be like {VALUE_SEPARATOR.join(keys)}")
    for index, column in enumerate(map(_get_initial_column, keys)):
        cells = [
            ("" if values[index] == BLANK_VALUE else values[index]) if has_values else cell
            for cell, values, has_values in zip(table.get_cells(column), row_values, is_composite, strict=True)
        ]
        table.set_cells(column, cells, source="initial_family")


@dataclass(frozen=True)
class _SetupBuilder:
    """The setups rows. A shop keeps them for the families of an earlier plan that its own jobs lack."""

    setup_tables: list[Table]
    machine_tables: list[Table]
    machine_names: MachineNames
    spellings: dict[str, dict[str, str]]  # of the operations' values, by attribute key and normalized name
    use_maximum: bool

    def build_table(self, columns: Sequence[_AttributeColumn], job_table: Table | None) -> tuple[SetupTable, Ints]:
        """`columns` has one element for each key of `spellings`."""
        keys = tuple(self.spellings)
        attributes = [self._read_attribute(key, column, job_table) for key, column in zip(keys, columns, strict=True)]
        if len(attributes) == 1:
            table, families = attributes[0].table, attributes[0].operation_families
        else:
            table, families = combine_setups(attributes, self.use_maximum, self.setup_tables[0].sheet.label)
        return replace(table, attributes=keys), families

    def rebuild_table(self, operations: Sequence[FamilyValues]) -> tuple[SetupTable, Ints]:
        columns = [
            ([spellings.get(normalize_name(value), value) for value in values], np.arange(len(values)))
            for spellings, values in zip(self.spellings.values(), zip(*operations, strict=True), strict=True)
        ]
        table, families = self.build_table(columns, None)
        return replace(table, rebuild=self.rebuild_table), families

    def _read_attribute(self, key: str, column: _AttributeColumn, job_table: Table | None) -> AttributeSetups:
        """Read the setups rows of the attribute `key`, which is "" for the family."""
        tables = [
            table.select_rows(key_rows)
            for table in self.setup_tables
            if (key_rows := [row for row, row_key in enumerate(table.read_texts("attribute_key")) if row_key == key])
        ]
        names, name_indices = column
        initial_columns = [(table, _get_initial_column(key)) for table in self.machine_tables]
        families = read_families(tables, initial_columns, job_table, names, self.machine_names)
        rules = _read_rules(tables, families, self.machine_names)
        matrices, matrix_indices = _build_matrices(rules, families, self.machine_names, tables[0].sheet.label)
        table = SetupTable(families.names, matrices, matrix_indices, families.initial_families, families.other_names)
        return AttributeSetups(table, families.job_families[name_indices], self.spellings[key])


def _read_operation_names(rows: WorkRows, key: str) -> _AttributeColumn:
    """Return the distinct values of the attribute `key`, and each operation's index into them."""
    column = ATTRIBUTE_PREFIX + key if key else "family"
    row_names = [name for table in rows.tables for name in table.read_texts(column)]
    if not key:
        products = (name for table in rows.tables for name in table.read_texts("product"))
        row_names = [name or product for name, product in zip(row_names, products, strict=True)]
    normalized_names = {name: normalize_name(name) for name in set(row_names)}
    operation_rows = rows.find_operation_rows(column, np.array([normalized_names[name] for name in row_names], object))
    indices: dict[str, int] = {}
    source_rows = np.where(operation_rows == NO_ROW, rows.operation_jobs, operation_rows).tolist()
    name_indices = np.array([indices.setdefault(row_names[row], len(indices)) for row in source_rows], np.int64)
    return list(indices), name_indices


def _read_rules(tables: list[Table], families: Families, machine_names: MachineNames) -> _RulesByMachines:
    rules: _RulesByMachines = {}
    for table in tables:
        columns = (
            machine_names.resolve_column(table, "machine"),
            table.get_filled_mask("machine"),
            read_family_cells(table, "from"),
            read_family_cells(table, "to"),
            table.read_numbers("time", None).tolist(),
        )
        for row, (machine_indices, has_machine, from_cell, to_cell, time) in enumerate(zip(*columns, strict=True)):
            machine_count = len(machine_indices) if has_machine else 0
            pattern_count = sum(bool(cell) and families.matches[cell] != [cell] for cell in (from_cell, to_cell))
            from_families = _resolve_cell(table, row, "from", from_cell, families)
            to_families = _resolve_cell(table, row, "to", to_cell, families)
            rules.setdefault(machine_indices, []).extend(
                _SetupRule(from_family, to_family, time, machine_count, pattern_count, table, row)
                for from_family, to_family in itertools.product(from_families, to_families)
                if from_family != to_family or not pattern_count
            )
    return rules


def _resolve_cell(table: Table, row: int, column: str, cell: str, families: Families) -> list[int]:
    if not cell:
        return [_ANY_FAMILY]
    if not families.matches[cell]:
        table.add_error(row, column, "matches no family; a pattern may hold * and ?, and | between names")
    return [families.indices[normalize_name(name)] for name in families.matches[cell]]


def _build_matrices(
    rules: _RulesByMachines, families: Families, machine_names: MachineNames, label: str
) -> tuple[Floats, Ints]:
    """Return the distinct matrices and each machine's index into them. Machines with the same rules share one."""
    machine_sets = [frozenset(machine_indices) for machine_indices in rules]
    signatures = [tuple(index in machines for machines in machine_sets) for index in machine_names.all_indices]
    index_by_signature = {signature: index for index, signature in enumerate(dict.fromkeys(signatures))}
    matrix_indices = np.array([index_by_signature[signature] for signature in signatures], np.int64)
    size = len(families.is_used)
    if len(index_by_signature) * size**2 > MAX_MODES:
        raise InputError(f"{label}: families × families × kinds of machine may be {MAX_MODES:,} at most")
    matrices = []
    for signature, matrix_index in index_by_signature.items():
        initial_families = families.initial_families[matrix_indices == matrix_index]
        can_precede = families.is_used.copy()
        can_precede[initial_families[initial_families != NO_FAMILY]] = True
        applicable_rules = list(itertools.chain.from_iterable(itertools.compress(rules.values(), signature)))
        matrices.append(_build_matrix(applicable_rules, np.outer(can_precede, families.is_used), families.names))
    return np.array(matrices).reshape(-1, size, size), matrix_indices


def _compute_specificity(rule: _SetupRule) -> tuple[int, int, float]:
    """Return a sort key that increases with more filled cells, then fewer patterns, then fewer machines."""
    filled_count = (rule.from_family != _ANY_FAMILY) + (rule.to_family != _ANY_FAMILY) + (rule.machine_count > 0)
    return filled_count, -rule.pattern_count, -rule.machine_count or -math.inf


def _build_matrix(rules: list[_SetupRule], can_occur: np.ndarray, family_names: tuple[str, ...]) -> Floats:
    """Apply `rules` from the most specific down. A tie is an error only for a pair where `can_occur` is true."""
    size = len(can_occur)
    specificities = [_compute_specificity(rule) for rule in rules]
    ranks = {specificity: rank for rank, specificity in enumerate(sorted(set(specificities)))}
    times = np.zeros((size, size))
    applied_ranks = np.full((size, size), -1)
    applied_rules = np.zeros((size, size), int)
    is_change = ~np.eye(size, dtype=bool)
    is_change[-1, -1] = True  # between two different unnamed families
    for rule_index in sorted(range(len(rules)), key=specificities.__getitem__, reverse=True):
        rule = rules[rule_index]
        rank = ranks[specificities[rule_index]]
        pair = (rule.from_family, rule.to_family)
        block = tuple(slice(None) if family == _ANY_FAMILY else slice(family, family + 1) for family in pair)
        is_covered = is_change[block] | (_ANY_FAMILY not in pair)
        is_tie = is_covered & (applied_ranks[block] == rank) & (times[block] != rule.time) & can_occur[block]
        if is_tie.any() and not math.isnan(rule.time):
            tied_pair = tuple(np.argwhere(is_tie)[0] + np.maximum(pair, 0))
            _report_tie(rule, rules[applied_rules[tied_pair]], tied_pair, family_names)
        is_unset = is_covered & (applied_ranks[block] < 0)
        times[block][is_unset] = rule.time
        applied_ranks[block][is_unset] = rank
        applied_rules[block][is_unset] = rule_index
    return times


def _report_tie(rule: _SetupRule, other_rule: _SetupRule, pair: tuple[int, ...], family_names: tuple[str, ...]) -> None:
    names = [quote_value(family_names[family]) if family < len(family_names) else "another family" for family in pair]
    address = other_rule.table.format_address(other_rule.row)
    rule.table.add_error(rule.row, "time", f"ties with {address} from {' to '.join(names)}; add a row for that")
