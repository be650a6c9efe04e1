"""Reads modes, the alternative machines and times of an operation, from a jobs or operations table."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from paretoshop.errors import InputError
from paretoshop.io.tables.headers import get_denominator, get_mapped_header, split_header
from paretoshop.io.tables.name_index import NameIndex
from paretoshop.io.tables.normalization.work_times import WorkTimes
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.schema_types import fold_name
from paretoshop.io.tables.table import Table
from paretoshop.model.shop import MAX_MODES
from paretoshop.runtime.arrays import Floats, Ints, compute_offsets

NO_ROUTING = -1


class Modes(NamedTuple):
    """Parallel arrays with one element for each mode."""

    routing: Ints  # a job index, or the job count plus a product index
    operation_number: Floats
    machine_index: Ints
    time: Floats
    unit_time: Floats
    batch_size: Floats
    power: Floats  # NaN for the machine's default
    table_index: Ints  # with `row`, the source of the mode, for error messages
    row: Ints

    def select_rows(self, selection: np.ndarray) -> Modes:
        return Modes(*(column[selection] for column in self))

    def get_work_rows(self, tables: list[Table]) -> Ints:
        """Return the index of each mode's source among the concatenated rows of `tables`."""
        return compute_offsets(list(map(len, tables)))[self.table_index] + self.row


def check_mode_count(mode_count: int) -> None:
    if mode_count > MAX_MODES:
        raise InputError(f"the steps name {mode_count:,} machines in all, and the limit is {MAX_MODES:,}")


def read_listed_modes(
    table: Table,
    table_index: int,
    routings: Ints,
    operation_numbers: Floats,
    times: WorkTimes,
    machine_names: MachineNames,
) -> Modes:
    """Return a mode for each machine in the `machine` cell of each row whose routing is not `NO_ROUTING`."""
    eligible_machines = machine_names.resolve_column(table, "machine")
    has_routing = routings != NO_ROUTING
    mode_counts = np.where(has_routing, np.fromiter(map(len, eligible_machines), np.int64, len(table)), 0)
    check_mode_count(mode_counts.sum())
    rows = np.repeat(np.arange(len(table)), mode_counts)
    machine_indices = itertools.chain.from_iterable(itertools.compress(eligible_machines, has_routing))
    return Modes(
        routing=routings[rows],
        operation_number=operation_numbers[rows],
        machine_index=np.fromiter(machine_indices, np.int64),
        time=times.time[rows],
        unit_time=times.unit_time[rows],
        batch_size=times.batch_size[rows],
        power=table.read_numbers("power", math.nan)[rows],
        table_index=np.full(len(rows), table_index),
        row=rows,
    )


def assign_machine_columns(table: Table, machine_names: MachineNames) -> None:
    """Read each column that is headed by a machine's name as the time on that machine."""
    columns = {name: f"time on {name}" for name in machine_names.names}
    columns_by_name = NameIndex(columns)
    columns_by_spelling = {fold_name(name): column for name, column in columns.items()}
    for index, header in list(table.unused_headers.items()):
        name = get_mapped_header(table.sheet, header)
        if column := name and (columns_by_name.get(name) or columns_by_spelling.get(split_header(name)[0])):
            table.assign_column(index, column)
    if any(map(table.has_column, columns.values())):
        table.known_spellings = table.known_spellings | columns_by_spelling


def get_machine_columns(table: Table, machine_names: MachineNames) -> dict[str, int]:
    """Return the machine index of each column that `assign_machine_columns` has assigned."""
    columns = {f"time on {name}": machine_index for machine_index, name in enumerate(machine_names.names)}
    return {name: columns[name] for name in table.get_columns_of_kind("duration") if name in columns}


def read_machine_column_modes(
    table: Table, table_index: int, routings: Ints, operation_numbers: Floats, machine_columns: dict[str, int]
) -> list[Modes]:
    """Return the modes in each of `machine_columns`. A blank cell means that the machine is not eligible."""
    power = table.read_numbers("power", math.nan)
    setup_time = table.read_numbers("setup_time", 0.0)
    mode_groups = []
    for name, machine_index in machine_columns.items():
        rows = np.flatnonzero(table.get_filled_mask(name) & (routings != NO_ROUTING))
        time = table.read_numbers(name, 0.0)[rows]
        is_per_unit = bool(get_denominator(table.get_unit(name)))
        mode_groups.append(
            Modes(
                routing=routings[rows],
                operation_number=operation_numbers[rows],
                machine_index=np.full(len(rows), machine_index),
                time=setup_time[rows] + (0.0 if is_per_unit else time),
                unit_time=time if is_per_unit else np.zeros(len(rows)),
                batch_size=np.ones(len(rows)),
                power=power[rows],
                table_index=np.full(len(rows), table_index),
                row=rows,
            )
        )
    return mode_groups
