"""Converts each outside step, which has a `wait` but no machine of the shop, into a wait after the previous step."""

import itertools

import numpy as np

from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.diagnostics import format_name_list
from paretoshop.io.tables.name_index import NameIndex
from paretoshop.io.tables.normalization.operation_rows import read_operation_numbers
from paretoshop.io.tables.normalization.work_times import read_work_times
from paretoshop.io.tables.readers.job_status import read_done_fractions, read_quantities
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.readers.modes import get_machine_columns
from paretoshop.io.tables.schema import JOBS, OPERATIONS, TOOL_PREFIX
from paretoshop.io.tables.table import Table, normalize_name
from paretoshop.model.shop import Jobs

_IN_HOUSE_COLUMNS = ("requires", "pinned_machine", "pinned_start")


def merge_outside_steps(tables: Tables, jobs: Jobs, machine_names: MachineNames) -> None:
    """The durations in `tables` must be in the shop's unit already."""
    for table_index, table in enumerate(tables[OPERATIONS]):
        if not table.has_column("wait") or not (is_outside := _find_outside_rows(table, machine_names)).any():
            continue
        is_finished = _find_finished_rows(table, tables[JOBS], jobs)
        # Exports also omit the machine and the time of a finished in-house step.
        is_outside &= ~is_finished | table.get_filled_mask("machine") | read_work_times(table).is_timed
        tables[OPERATIONS][table_index] = _merge_rows(table, is_outside, is_finished)


def _find_outside_rows(table: Table, machine_names: MachineNames) -> np.ndarray:
    machines = table.read_texts("machine")
    unknown_machines = {text for text in set(machines) if not machine_names.is_known(text)}
    is_outside = np.array([text in unknown_machines for text in machines], bool) & (table.read_numbers("wait", 0.0) > 0)
    for name in ("time", "unit_time", "setup_time"):
        is_outside &= table.read_numbers(name, 0.0) == 0
    tool_columns = table.get_columns_with_prefix(TOOL_PREFIX)
    for name in (*_IN_HOUSE_COLUMNS, *tool_columns, *get_machine_columns(table, machine_names)):
        is_outside &= ~table.get_filled_mask(name)
    return is_outside


def _find_finished_rows(table: Table, job_tables: list[Table], jobs: Jobs) -> np.ndarray:
    # The last element is for rows without a job.
    quantities = np.concatenate([*map(read_quantities, job_tables), [1.0]])
    has_quantity = np.concatenate([*(job_table.get_filled_mask("quantity") for job_table in job_tables), [True]])
    job_indices = NameIndex({name: job_index for job_index, name in enumerate(jobs.names)})
    row_jobs = [-1 if (index := job_indices.get(name)) is None else index for name in table.read_texts("job")]
    return read_done_fractions(table, quantities[row_jobs], has_quantity[row_jobs]) == 1


def _group_rows_by_step(table: Table) -> list[list[list[int]]]:
    """Return for each routing its steps in order, each as a list of rows."""
    numbers = read_operation_numbers(table).tolist()
    routings: dict[tuple[str, str], list[int]] = {}
    for row, (job, product) in enumerate(zip(table.read_texts("job"), table.read_texts("product"), strict=True)):
        routings.setdefault((normalize_name(job), "" if job else normalize_name(product)), []).append(row)
    return [
        [list(step) for _, step in itertools.groupby(sorted(rows, key=numbers.__getitem__), numbers.__getitem__)]
        for rows in routings.values()
    ]


def _merge_rows(table: Table, is_outside: np.ndarray, is_finished: np.ndarray) -> Table:
    """A finished outside step has returned, so no wait is left before the next step."""
    waits = table.read_numbers("wait", 0.0)
    wait_cells = list(table.get_cells("wait"))
    done_cells = list(table.get_cells("done"))
    machines = table.read_texts("machine")
    is_merged = np.zeros(len(table), bool)
    for steps in _group_rows_by_step(table):
        previous_rows: list[int] = []
        for rows in steps:
            row = rows[0]
            if len(rows) > 1 or not is_outside[row]:
                previous_rows = rows
            elif previous_rows or (is_finished[row] and rows is not steps[-1]):
                is_merged[row] = True
                for previous_row in previous_rows:
                    waits[previous_row] = 0.0 if is_finished[row] else waits[previous_row] + waits[row]
                    wait_cells[previous_row] = wait_cells[row]
                    done_cells[previous_row] = "yes" if is_finished[row] else done_cells[previous_row]
            elif machines[row]:
                reason = "is an outside step with no step before it; replace the row with a release date for the job"
                table.add_error(row, "machine", f"{reason}, or add that name to the table machines")
    if not is_merged.any():
        return table
    table.set_cells("wait", wait_cells)
    table.set_parsed_values("wait", waits)
    if table.has_column("done"):
        table.set_cells("done", done_cells)
    names = {normalize_name(name): name for name in itertools.compress(machines, is_merged)}
    table.diagnostics.warnings.append(
        f"{table.sheet.label}: read {is_merged.sum():,} outside steps as waits after the previous step: "
        f"{format_name_list([name or '(no machine)' for name in names.values()])}"
    )
    return table.select_rows(np.flatnonzero(~is_merged).tolist())
