"""The input and the output of a detector."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.detection.column_content import Content, classify_cells, sample_cells
from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.headers import split_header, split_words
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.schema_types import Schema
from paretoshop.io.tables.table import Table, normalize_name


class Evidence(NamedTuple):
    description: str  # completes "the column is not read, but it ..."
    meanings: tuple[str, ...] = ()  # the columns that the header could be mapped to
    advice: str = ""  # another way to supply the data


@dataclass
class UnusedColumn:
    """A column that is not read, with the tables and machines that the detectors compare it to."""

    table: Table
    header: str
    cells: list[Any]
    tables: Tables
    machine_names: MachineNames

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @functools.cached_property
    def words(self) -> set[str]:
        return set(split_words(self.header))

    @property
    def unit(self) -> str:
        return split_header(self.header)[1]

    @functools.cached_property
    def content(self) -> Content:
        return classify_cells(self.cells)

    @functools.cached_property
    def values(self) -> set[str]:
        """A sample of the distinct cells, as normalized text."""
        return {normalize_name(format_cell(cell)) for cell in sample_cells(self.cells)}

    @property
    def is_neutral(self) -> bool:
        """Whether all cells have one value that would have no effect, such as 0, 1 or 100%."""
        return self.values <= {"0", "1", "100", "100%", "-"} and len(self.values) == 1

    def is_missing(self, name: str) -> bool:
        """Return whether no row of this table has the column `name`."""
        return not self.table.get_filled_mask(name).any()
