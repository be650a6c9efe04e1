"""Reads the jobs tables, except for the columns that define work, which `routes` reads."""

import math
from collections.abc import Callable

import numpy as np

from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.readers.job_status import read_details
from paretoshop.io.tables.readers.precedence import read_precedence
from paretoshop.io.tables.readers.priorities import read_weights
from paretoshop.io.tables.readers.settings import Settings
from paretoshop.io.tables.schema import JOBS
from paretoshop.io.tables.table import Table
from paretoshop.model.shop import Jobs


def read_jobs(tables: Tables, settings: Settings) -> Jobs:
    job_tables = tables[JOBS]
    names = [name for table in job_tables for name in table.read_row_names("job")]
    _report_duplicate_names(job_tables, names)

    def concatenate_columns(read_column: Callable[[Table], np.ndarray], dtype: type = float) -> np.ndarray:
        return np.concatenate([np.zeros(0, dtype), *map(read_column, job_tables)])

    return Jobs(
        tuple(names),
        release=concatenate_columns(lambda table: table.read_numbers("release", 0.0)),
        due=concatenate_columns(lambda table: table.read_numbers("due", math.inf, minimum=-math.inf)),
        weight=concatenate_columns(lambda table: read_weights(table, settings.priority_order)),
        details=read_details(job_tables),
        has_release=concatenate_columns(lambda table: table.get_filled_mask("release"), bool),
        precedence=read_precedence(job_tables, names, settings.skip_missing_predecessors),
    )


def _report_duplicate_names(tables: list[Table], names: list[str]) -> None:
    if len(set(names)) == len(names):
        return
    locations = [(table, row) for table in tables for row in range(len(table))]
    first_indices: dict[str, int] = {}
    for job_index, name in enumerate(names):
        if name and first_indices.setdefault(name, job_index) != job_index:
            table, row = locations[job_index]
            first_table, first_row = locations[first_indices[name]]
            table.add_error(row, "job", f"is listed twice; see {first_table.format_address(first_row, 'job')}")
