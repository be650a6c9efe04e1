"""Recognises machine logs: sheets that say when each operation ran, instead of how long it takes."""

from collections.abc import Sequence

from paretoshop.io.formats.sheets import Sheet
from paretoshop.io.tables.detection.column_content import Content, classify_cells
from paretoshop.io.tables.diagnostics import Diagnostics
from paretoshop.io.tables.headers import find_header, split_header, split_words
from paretoshop.io.tables.schema import JOBS, LOG, MACHINES, OPERATIONS
from paretoshop.io.tables.schema_types import Schema, fold_name
from paretoshop.io.tables.table import Table

_DURATION_COLUMNS = {"time", "unit_time", "output_rate"}
_ACTUAL_WORDS = {"actual", "act", "logged", "ist"}
_MIN_ENDED_ROW_SHARE = 0.9  # with fewer ends, the sheet may be an order book that reports its progress


def has_intervals(columns: set[str]) -> bool:
    return {"start", "end"} <= columns


def is_machine_log(sheet: Sheet, named_schema: Schema | None) -> bool:
    """`named_schema` is the table that the sheet's name or the mapping denotes, if any."""
    if named_schema not in (None, JOBS, OPERATIONS):
        return False
    columns = find_header(sheet, LOG)[1]
    if not {"job", "machine"} <= columns:
        return False
    states_durations = bool(find_header(sheet, OPERATIONS)[1] & _DURATION_COLUMNS)
    if not has_intervals(columns):
        has_events = "timestamp" in columns and bool(columns & {"event", "status"})
        return has_events and (not states_durations or _has_dated_events(Table(sheet, LOG, Diagnostics())))
    if not states_durations:
        return True
    has_log_name = not set(LOG.hints).isdisjoint(split_words(sheet.name))
    return named_schema is None and (has_log_name or _has_actual_ends(Table(sheet, LOG, Diagnostics())))


def _has_repeated_names(table: Table) -> bool:
    return len(set(table.read_texts("job"))) < len(table)


def _has_dated_events(table: Table) -> bool:
    """A bare `Time` is a duration in other tables, so the cells decide."""
    content = classify_cells(table.get_cells("timestamp"))
    has_date_column = table.has_column("date") and table.has_column("event")
    return _has_repeated_names(table) and (
        content is Content.DATES or (content is Content.TIMES_OF_DAY and has_date_column)
    )


def _has_actual_ends(table: Table) -> bool:
    return (
        not _ACTUAL_WORDS.isdisjoint(split_words(table.get_header("end")))
        and _has_repeated_names(table)
        and table.get_filled_mask("end").mean() >= _MIN_ENDED_ROW_SHARE
    )


def has_stated_work(sheets: Sequence[tuple[Sheet, Schema | None]]) -> bool:
    """Return whether any sheet gives work a duration. Each sheet comes with the table that its name denotes."""
    machine_names = {
        fold_name(name)
        for sheet, schema in sheets
        if schema is MACHINES
        for name in Table(sheet, MACHINES, Diagnostics()).read_texts("machine")
    }
    for sheet, schema in sheets:
        if schema not in (None, JOBS, OPERATIONS, MACHINES):
            continue
        header_row, columns = find_header(sheet, schema or OPERATIONS)
        if "output_rate" in columns:
            return True
        if columns & {"job", "product"} and len(sheet.rows) > header_row + 1:
            header_names = {split_header(cell)[0] for cell in sheet.rows[header_row]}
            if columns & _DURATION_COLUMNS or header_names & machine_names:
                return True
    return False
