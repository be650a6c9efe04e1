"""Reads the machines and transport tables."""

import math

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.io.tables.name_index import NameIndex
from paretoshop.io.tables.normalization.work_times import MIN_POSITIVE, read_factors
from paretoshop.io.tables.readers.requirements import RequirementReader
from paretoshop.io.tables.table import Table, normalize_name
from paretoshop.model.calendar import ALWAYS_OPEN
from paretoshop.model.shop import ENTRY, EXIT, MAX_MACHINES, Breakdowns, Machine, Maintenance
from paretoshop.timing.maintenance_windows import MAINTENANCE_BASES

MACHINE_REQUIREMENT_COLUMNS = ("requires", "setup_requires", "service_requires")


class MachineNames:
    """Resolves a cell that lists machines and groups to machine indices, in the order listed."""

    def __init__(self, machines: dict[str, int], groups: dict[str, list[int]]) -> None:
        self.names = tuple(machines)
        self.all_indices = tuple(machines.values())
        self.groups = {name: tuple(indices) for name, indices in groups.items()}
        self._indices_by_name = NameIndex({name: [index] for name, index in machines.items()} | groups)

    def resolve_column(self, table: Table, column: str, endpoint: str | None = None) -> list[tuple[int, ...]]:
        """Return each row's machine indices; all of them for a blank cell.

        `endpoint` is the name of the entry or the exit, if one is allowed. Its index is the machine count.
        """
        texts = table.read_texts(column)
        resolved = {text: self._resolve_text(text, endpoint) for text in set(texts)}
        if self.all_indices and any(unknown_names for _, unknown_names in resolved.values()):
            for row, text in enumerate(texts):
                for reason in self.describe_unknown_names(text, endpoint) if resolved[text][1] else ():
                    table.add_error(row, column, reason)
        return [resolved[text][0] for text in texts]

    def describe_unknown_names(self, text: str, endpoint: str | None = None) -> list[str]:
        """Return an error reason for each unknown name in `text`."""
        suffix = f", nor {endpoint}" if endpoint else ""
        return [
            f"{'is' if name == text else f'names {quote_value(name)}, which is'} not a machine or a group{suffix}"
            for name in self._resolve_text(text, endpoint)[1]
        ]

    def is_known(self, text: str) -> bool:
        """Return whether a cell names only machines and groups."""
        return bool(text) and not self._resolve_text(text, None)[1]

    def resolve_text(self, text: str) -> tuple[int, ...]:
        """Return the machine indices of a cell; an empty tuple unless `is_known(text)`."""
        return self._resolve_text(text, None)[0] if self.is_known(text) else ()

    def is_one_machine(self, text: str) -> bool:
        return len(self._resolve_text(text, None)[0]) == 1

    def _resolve_text(self, text: str, endpoint: str | None) -> tuple[tuple[int, ...], list[str]]:
        """Return the machine indices that `text` denotes, and the names in it that are unknown."""
        names = [name for part in text.split("|") if (name := part.strip())]
        indices_by_name = {
            name: [len(self.all_indices)] if name.upper() == endpoint else self._indices_by_name.get(name)
            for name in names
        }
        indices = dict.fromkeys(index for indices in indices_by_name.values() for index in indices or ())
        return tuple(indices) if names else self.all_indices, [name for name in names if indices_by_name[name] is None]


def expand_machine_counts(table: Table) -> None:
    """Expand a row `Press` with a count of 2 into `Press 1` and `Press 2`, in a group named `Press`."""
    counts = np.nan_to_num(table.read_numbers("count", 1.0, minimum=1.0), nan=1.0)
    table.add_errors_where(counts != np.floor(counts), "count", "must be a whole number")
    if counts.sum() > MAX_MACHINES:
        raise InputError(f"{table.sheet.label}: a shop may have {MAX_MACHINES:,} machines at most")
    if not (counts >= 2).any():
        return
    rows = [(row, copy + 1) for row, count in enumerate(counts.clip(1).tolist()) for copy in range(int(count))]
    names = table.read_texts("machine")
    table.keep_rows([row for row, _ in rows])
    table.set_cells("pool", [names[row] if counts[row] >= 2 else "" for row, _ in rows], source="count")
    table.set_cells("machine", [f"{names[row]} {copy}" if counts[row] >= 2 else names[row] for row, copy in rows])


def read_machine_names(machine_tables: list[Table]) -> MachineNames:
    if sum(map(len, machine_tables)) > MAX_MACHINES:
        raise InputError(f"{machine_tables[0].sheet.label}: a shop may have {MAX_MACHINES:,} machines at most")
    indices: dict[str, int] = {}
    groups: dict[str, list[int]] = {}
    spellings: dict[str, str] = {}  # the first spelling of each normalized group name
    for table in machine_tables:
        rows = zip(table.read_row_names("machine"), table.read_texts("group"), table.read_texts("pool"), strict=True)
        for row, (name, *group_names) in enumerate(rows):
            if name in indices:
                table.add_error(row, "machine", "is listed twice")
            elif name:
                indices[name] = len(indices)
                for group in dict.fromkeys(
                    spellings.setdefault(normalize_name(text), text) for text in group_names if text
                ):
                    groups.setdefault(group, []).append(indices[name])
    for table in machine_tables:
        _report_name_conflicts(table, NameIndex(indices))
    return MachineNames(indices, groups)


def read_machines(tables: list[Table], machine_names: MachineNames, requirements: RequirementReader) -> list[Machine]:
    machines_by_name = {
        machine.name: machine for table in tables for machine in _read_machine_rows(table, requirements)
    }
    return [machines_by_name[name] for name in machine_names.names]


def _report_name_conflicts(table: Table, machines: NameIndex) -> None:
    for column in ("machine", "group"):
        for row, name in enumerate(table.read_texts(column)):
            if name.upper() in (ENTRY, EXIT):
                table.add_error(row, column, f"clashes with {ENTRY} and {EXIT}, the entry and the exit")
            elif "|" in name:
                table.add_error(row, column, "holds a |, which separates machines in other tables")
            elif column == "group" and machines.get(name) is not None:
                table.add_error(row, column, "is also the name of a machine")


def _read_machine_rows(table: Table, requirements: RequirementReader) -> list[Machine]:
    idle_power = table.read_numbers("idle_power", 0.0)
    columns = (
        table.read_texts("machine"),
        (read_factors(table, "speed") * read_factors(table, "efficiency")).tolist(),
        table.read_numbers("power", 0.0).tolist(),
        idle_power.tolist(),
        _read_maintenance(table, idle_power),
        [ALWAYS_OPEN] * len(table),
        _read_breakdowns(table),
        *(requirements.read_column(table, name) for name in MACHINE_REQUIREMENT_COLUMNS),
    )
    return [Machine(*values) for values in zip(*columns, strict=True)]


def _read_breakdowns(table: Table) -> list[Breakdowns | None]:
    names = ("breakdown_every", "breakdown_duration")
    for name, other in (names, names[::-1]):
        table.add_errors_where(
            table.get_filled_mask(other) & ~table.get_filled_mask(name), name, f"is needed, since {other} is given"
        )
    intervals, durations = (table.read_numbers(name, math.nan, minimum=MIN_POSITIVE).tolist() for name in names)
    return [
        None if math.isnan(interval) else Breakdowns(interval, duration)
        for interval, duration in zip(intervals, durations, strict=True)
    ]


def _read_maintenance(table: Table, idle_power: np.ndarray) -> list[Maintenance | None]:
    is_maintained = table.get_filled_mask("service_every")
    for column in ("service_window", "service_duration"):
        table.add_errors_where(
            is_maintained & ~table.get_filled_mask(column), column, "is needed, since service_every is given"
        )
    window = table.read_numbers("service_window", math.nan)
    duration = table.read_numbers("service_duration", math.nan)
    table.add_errors_where(
        ~is_maintained & (duration > 0), "service_every", "is needed, since service_duration is given"
    )
    table.add_errors_where(is_maintained & (duration == 0), "service_duration", "must be above 0")
    table.add_errors_where(is_maintained & (window < duration), "service_window", "is shorter than service_duration")
    interval = table.read_numbers("service_every", math.nan, minimum=MIN_POSITIVE)
    bases = table.read_keywords("service_basis", MAINTENANCE_BASES)
    has_no_working_time = (np.array(bases, str) == "fixed") & (interval <= duration)
    table.add_errors_where(
        has_no_working_time, "service_every", "must be longer than service_duration on the fixed basis"
    )
    columns = (
        interval.tolist(),
        window.tolist(),
        duration.tolist(),
        table.read_numbers("service_power", idle_power).tolist(),
        table.read_numbers("service_weight", 1.0).tolist(),
        table.read_keywords("service_rule", ["firm", "soft", "strict"]),
        table.read_numbers("last_service", 0.0, minimum=-math.inf).tolist(),
        bases,
        table.get_filled_mask("last_service").tolist(),
    )
    return [
        Maintenance(*values) if has_maintenance else None
        for has_maintenance, *values in zip(is_maintained, *columns, strict=True)
    ]


def read_transport(tables: list[Table], machine_names: MachineNames) -> np.ndarray:
    """Return the matrix of transport times. A row that covers fewer machine pairs takes precedence."""
    size = len(machine_names.all_indices) + 1
    times = np.zeros((size, size))
    pair_counts = np.full((size, size), math.inf, np.float32)
    for table in tables:
        for column in ("from", "to"):
            table.read_texts(column, required=True)
        ends = machine_names.resolve_column(table, "from", ENTRY), machine_names.resolve_column(table, "to", EXIT)
        for row, (sources, targets, time) in enumerate(zip(*ends, table.read_numbers("time", None), strict=True)):
            pairs = np.ix_(sources, targets)
            pair_count = len(sources) * len(targets)
            # A row for a group does not apply from a machine to itself.
            is_covered = (pair_count == 1) | (pairs[0] != pairs[1]) | (pairs[0] == size - 1)
            if (is_covered & (pair_counts[pairs] == pair_count) & (times[pairs] != time)).any():
                table.add_error(row, "time", "contradicts an earlier row for the same trip")
            is_more_specific = is_covered & (pair_count < pair_counts[pairs])
            times[pairs] = np.where(is_more_specific, time, times[pairs])
            pair_counts[pairs] = np.where(is_more_specific, pair_count, pair_counts[pairs])
    return times
