"""Combines the setup tables of several attributes into one table, whose families are tuples of attribute values."""

from typing import NamedTuple

import numpy as np

from paretoshop.errors import InputError
from paretoshop.io.tables.table import normalize_name
from paretoshop.model.shop import MAX_MODES, SetupTable
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.timing.setup_times import NO_FAMILY

VALUE_SEPARATOR = " / "
BLANK_VALUE = "-"


class AttributeSetups(NamedTuple):
    table: SetupTable
    operation_families: Ints
    spellings: dict[str, str]  # by normalized name, as the jobs or operations tables write it


def combine_setups(attributes: list[AttributeSetups], use_maximum: bool, label: str) -> tuple[SetupTable, Ints]:
    """Return the combined table and each operation's family. Only combinations that occur become families."""
    operation_values = np.column_stack([attribute.operation_families for attribute in attributes])
    initial_values = np.column_stack([attribute.table.initial_family for attribute in attributes])
    has_initial = (initial_values != NO_FAMILY).any(axis=1)
    values, families = np.unique(
        np.vstack([operation_values, initial_values[has_initial]]), axis=0, return_inverse=True
    )
    table_indices = np.column_stack([attribute.table.table_index for attribute in attributes])
    _, first_machines, table_index = np.unique(table_indices, axis=0, return_index=True, return_inverse=True)
    if len(first_machines) * (len(values) + 1) ** 2 > MAX_MODES:
        raise InputError(
            f"{label}: the attributes have {len(values):,} combinations, and "
            f"combinations × combinations × kinds of machine may be {MAX_MODES:,} at most"
        )

    # Families are sorted by name, and tables by their first machine, as for a single attribute.
    names = _format_names(attributes, values)
    order = sorted(range(len(names)), key=lambda family: normalize_name(names[family]))
    families = np.argsort(order)[families]
    times = np.zeros((len(first_machines), len(values) + 1, len(values) + 1))
    combine = np.maximum if use_maximum else np.add
    for matrix, machine_index in zip(times, np.sort(first_machines).tolist(), strict=True):
        for attribute, attribute_values in zip(attributes, values[order].T, strict=True):
            combine(matrix, _expand_matrix(attribute.table, machine_index, attribute_values), out=matrix)
    initial_families = np.full(len(initial_values), NO_FAMILY)
    initial_families[has_initial] = families[len(operation_values) :]
    table_index = np.argsort(np.argsort(first_machines))[table_index]
    value_names = [(*table.families, *table.other_families, "") for table, _, _ in attributes]  # "" for NO_FAMILY
    combinations = tuple(
        tuple(normalize_name(column[value]) for column, value in zip(value_names, row, strict=True))
        for row in values[order].tolist()
    )
    sorted_names = tuple(names[family] for family in order)
    table = SetupTable(sorted_names, times, table_index, initial_families, combinations=combinations)
    return table, families[: len(operation_values)]


def _expand_matrix(table: SetupTable, machine_index: int, values: Ints) -> Floats:
    """Return one attribute's times between the families with `values`, and last a family with an unnamed value."""
    shared_index = len(table.families)
    values = np.append(values, shared_index + len(table.other_families))
    indices = values.clip(0, shared_index)
    times = table.times[table.table_index[machine_index]][np.ix_(indices, indices)]
    is_same_unnamed_value = (values[:, None] == values) & (values >= shared_index)
    is_same_unnamed_value[-1, -1] = False
    times[is_same_unnamed_value | (values == NO_FAMILY)[:, None]] = 0.0
    return times


def _format_names(attributes: list[AttributeSetups], values: Ints) -> list[str]:
    """Return a distinct name like `T1 / Red` for each row of `values`."""
    value_names = [
        # The last element is for NO_FAMILY.
        [*(spellings.get(normalize_name(name), name) for name in (*table.families, *table.other_families)), ""]
        for table, _, spellings in attributes
    ]
    names: dict[str, str] = {}
    for row in values.tolist():
        name = VALUE_SEPARATOR.join(
            column[value] or BLANK_VALUE for column, value in zip(value_names, row, strict=True)
        )
        while normalize_name(name) in names:
            name += "'"
        names[normalize_name(name)] = name
    return list(names.values())
