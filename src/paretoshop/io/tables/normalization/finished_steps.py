"""Removes the finished rows of open jobs that do not say where the job is."""

from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.normalization.row_filters import Status, drop_with_warning, read_statuses
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.schema import JOBS, OPERATIONS
from paretoshop.io.tables.table import Table


def filter_finished_steps(tables: Tables, machine_names: MachineNames) -> None:
    for table in (*tables[JOBS], *tables[OPERATIONS]):
        if table.has_column("status"):
            drop_with_warning(tables, table, _find_redundant_rows(table, machine_names), "finished steps of open jobs")


def _find_redundant_rows(table: Table, machine_names: MachineNames) -> list[bool]:
    """A finished row is redundant if its step is still open, if it repeats a row, or if its machine is unknown."""
    keys = list(zip(*map(table.read_texts, ("job", "step", "machine")), strict=True))
    is_finished = [status is Status.FINISHED for status in read_statuses(table)]
    has_status = table.get_filled_mask("status") | (not table.has_column("step"))
    open_rows = [row for row, finished in enumerate(is_finished) if not finished]
    open_jobs = {keys[row][0] for row in open_rows} - {""}
    open_steps = {keys[row][:2] for row in open_rows if has_status[row]}
    last_rows = {key: row for row, key in enumerate(keys)}
    unknown_machines = {text for text in set(table.read_texts("machine")) if text and not machine_names.is_known(text)}
    return [
        is_finished[row]
        and job in open_jobs
        and ((job, step) in open_steps or last_rows[job, step, machine] != row or machine in unknown_machines)
        for row, (job, step, machine) in enumerate(keys)
    ]
