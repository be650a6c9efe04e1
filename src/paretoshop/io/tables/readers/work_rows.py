"""Links the modes and operations of the routes to the table rows that define them."""

import bisect
from collections.abc import Callable

import numpy as np

from paretoshop.io.tables.table import Table
from paretoshop.model.shop import Routes
from paretoshop.runtime.arrays import Ints, compute_offsets

NO_ROW = -1


class WorkRows:
    """The concatenated rows of the jobs tables and then the operations tables. Job j is row j."""

    def __init__(self, tables: list[Table], mode_rows: Ints, routes: Routes) -> None:
        self.tables = tables
        self.mode_rows = mode_rows
        self.mode_operations = routes.get_mode_operations()
        self.operation_jobs = routes.get_operation_jobs()
        self.mode_jobs = self.operation_jobs[self.mode_operations]
        self._offsets = compute_offsets(list(map(len, tables))).tolist()

    def concatenate_columns(self, read_column: Callable[[Table], np.ndarray]) -> np.ndarray:
        return np.concatenate(list(map(read_column, self.tables)))

    def get_filled_mask(self, name: str) -> np.ndarray:
        return self.concatenate_columns(lambda table: table.get_filled_mask(name))

    def locate_row(self, row: int) -> tuple[Table, int]:
        """Return the table of `row`, and its index in that table."""
        table_index = bisect.bisect_right(self._offsets, row) - 1
        return self.tables[table_index], int(row - self._offsets[table_index])

    def add_error(self, row: int, name: str | None, reason: str) -> None:
        table, table_row = self.locate_row(row)
        table.add_error(table_row, name, reason)

    def find_operation_rows(self, name: str, values: np.ndarray) -> Ints:
        """Return for each operation a row of operations that fills the column `name`, or `NO_ROW`.

        `values` is the parsed column, by row. It is an error if the rows of one operation disagree.
        """
        modes = np.flatnonzero(self.get_filled_mask(name)[self.mode_rows] & (self.mode_rows != self.mode_jobs))
        rows, operations = self.mode_rows[modes], self.mode_operations[modes]
        filled_operations, first_indices = np.unique(operations, return_index=True)
        operation_rows = np.full(len(self.operation_jobs), NO_ROW)
        operation_rows[filled_operations] = rows[first_indices]
        first_rows = operation_rows[operations]
        is_conflict = (rows != first_rows) & (values[rows] != values[first_rows])
        for row, first_row in dict(zip(rows[is_conflict].tolist(), first_rows[is_conflict], strict=True)).items():
            table, table_row = self.locate_row(first_row)
            self.add_error(row, name, f"differs from {table.format_address(table_row, name)}; a step has one {name}")
        return operation_rows
