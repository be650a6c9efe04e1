"""Reads the display-only columns of operations, such as their descriptions, for the work lists."""

import numpy as np

from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.readers.work_rows import WorkRows
from paretoshop.io.tables.schema import OPERATIONS
from paretoshop.runtime.arrays import compute_offsets


def read_operation_details(rows: WorkRows) -> dict[str, np.ndarray]:
    """Return the unread, tool and attribute columns of the operations tables as text, by header and mode."""
    offsets = compute_offsets(list(map(len, rows.tables)))
    columns: dict[str, np.ndarray] = {}
    for table, offset in zip(rows.tables, offsets, strict=False):
        for header, cells in (
            (*table.get_unused_columns(), *table.get_derived_columns()) if table.schema is OPERATIONS else ()
        ):
            column = columns.setdefault(header, np.full(offsets[-1], "", object))
            column[offset : offset + len(table)] = list(map(format_cell, cells))
    return {header: column[rows.mode_rows] for header, column in columns.items()}
