"""Reads the secondary_resources table, and resolves the names of resources and their groups."""

import re
from dataclasses import dataclass, field

from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.name_index import NameIndex
from paretoshop.io.tables.table import Table, normalize_name
from paretoshop.model.name_lists import split_names


@dataclass
class ResourceNames:
    """The names of all resources by index, and the resource indices that a name or a group denotes."""

    declared_count: int = 0  # the resources in secondary_resources come first
    names: list[str] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)  # by resource
    _indices_by_name: dict[str, list[int]] = field(default_factory=dict)  # by normalized name

    def get_indices(self, name: str) -> list[int]:
        """Return an empty list if `name` is unknown."""
        return self._indices_by_name.get(normalize_name(name), [])

    def is_known(self, name: str) -> bool:
        return bool(self.get_indices(name))

    def is_declared(self, name: str) -> bool:
        """Return whether the table secondary_resources has the resource or group `name`."""
        return min(self.get_indices(name), default=self.declared_count) < self.declared_count

    def is_mentioned(self, text: str) -> bool:
        """Return whether a cell in the notation of `requires` has any declared name."""
        return any(
            separator != "*" and self.is_declared(name)
            for separator, name in split_names(text, "+|*", self.is_declared)
        )

    def add_resource(self, name: str) -> int:
        """Return the index of the resource `name`, which is added unless it exists."""
        if not self.is_known(name):
            self._indices_by_name[normalize_name(name)] = [len(self.names)]
            self.names.append(name)
            self.groups.append([])
        return self.get_indices(name)[0]

    def add_to_group(self, index: int, group: str) -> None:
        if index not in (members := self._indices_by_name.setdefault(normalize_name(group), [])):
            members.append(index)
            self.groups[index].append(group)

    def resolve_text(self, text: str) -> list[int]:
        """Return the indices of the names that `text` joins with `|`; an empty list if any name is unknown."""
        matches = [self.get_indices(name) for _, name in split_names(text, "|", self.is_known)]
        return [index for indices in matches for index in indices] if all(matches) else []


def split_groups(text: str) -> list[str]:
    """Return the names in a `group` cell, such as `Turning, Milling`."""
    return [name for part in re.split("[|,;]", text) if (name := part.strip())]


def read_resource_names(tables: list[Table]) -> ResourceNames:
    resource_names = ResourceNames()
    row_indices = [[resource_names.add_resource(name) for name in table.read_row_names("resource")] for table in tables]
    resource_names.declared_count = len(resource_names.names)
    resources = NameIndex(dict.fromkeys(resource_names.names, True))
    for table, indices in zip(tables, row_indices, strict=True):
        _report_repeated_rows(table, indices)
        for row, (index, text) in enumerate(zip(indices, table.read_texts("group"), strict=True)):
            for group in split_groups(text):
                if not resources.get(group):
                    resource_names.add_to_group(index, group)
                elif resource_names.get_indices(group) != [index]:
                    table.add_error(row, "group", "is also the name of a resource")
    return resource_names


def _report_repeated_rows(table: Table, resource_indices: list[int]) -> None:
    """Rows add up, so a row for each skill of one person would multiply that person's capacity."""
    period_columns = [name for name in table.column_names if name not in ("resource", "group", "capacity")]
    keys = zip(resource_indices, *(map(format_cell, table.get_cells(name)) for name in period_columns), strict=True)
    groups = list(map(normalize_name, table.read_texts("group")))
    first_rows: dict[tuple[object, ...], int] = {}
    for row, key in enumerate(keys):
        first_row = first_rows.setdefault(key, row)
        if groups[row] and groups[first_row] not in ("", groups[row]):
            reason = f"repeats the resource of {table.format_address(first_row, 'group')}, which would add capacity"
            table.add_error(row, "group", f"{reason}; join its groups with | in one row")
