"""Keeps a machine that is always open in the base from being closed by the shifts that a variant adds."""

from collections.abc import Sequence

from paretoshop.io.tables.diagnostics import Diagnostics, format_name_list
from paretoshop.io.tables.readers.machines import MachineNames, expand_machine_counts, read_machine_names
from paretoshop.io.tables.table import Table


class AlwaysOpenMachines:
    """The machines of the base that none of its shifts names, not even through a group that the variant gives them."""

    def __init__(self, base_machines: Sequence[Table], base_shifts: Sequence[Table], machines: Sequence[Table]) -> None:
        base_names = _read_names(base_machines)
        self._machine_names = _read_names(machines)
        scheduled_names = {
            names.names[index]
            for names in (base_names, self._machine_names)
            for table in map(_copy_table, base_shifts)
            for indices in names.resolve_column(table, "machine")
            for index in indices
        }
        self._open_names = set(base_names.names) - scheduled_names

    def exclude_from_cell(self, text: str) -> str:
        """Return the `machine` cell of an added shift without these machines. Raise ValueError if none is left."""
        indices = self._machine_names.resolve_text(text) if text else self._machine_names.all_indices
        names = [self._machine_names.names[index] for index in indices]
        if self._open_names.isdisjoint(names):
            return text
        if self._open_names.issuperset(names):
            raise ValueError(f"this shift adds no hours to {format_name_list(names)}, always open in the base")
        return "|".join(name for name in names if name not in self._open_names)


def _copy_table(table: Table) -> Table:
    """The reader modifies the original later, and reports its errors."""
    return Table(table.sheet, table.schema, Diagnostics())


def _read_names(machine_tables: Sequence[Table]) -> MachineNames:
    copies = list(map(_copy_table, machine_tables))
    for table in copies:
        expand_machine_counts(table)
    return read_machine_names(copies)
