"""Cleans the rows of machine logs before their times are parsed, and derives the tables that a log implies."""

import contextlib
import re
import unicodedata
from typing import Any

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.io.formats.cells import DateAndTime
from paretoshop.io.parsers.dates import is_date_like, parse_date
from paretoshop.io.parsers.durations import parse_time_of_day
from paretoshop.io.tables.cell_text import format_cell, is_blank
from paretoshop.io.tables.detection.machine_logs import has_intervals
from paretoshop.io.tables.detection.table_detection import Tables
from paretoshop.io.tables.headers import format_mapping, split_words
from paretoshop.io.tables.log_schema import LOG_JOB_COLUMNS, LOG_TIME_COLUMNS
from paretoshop.io.tables.normalization.numeric_dates import convert_numeric_dates
from paretoshop.io.tables.normalization.operation_rows import complete_job_names, merge_rows_of_jobs
from paretoshop.io.tables.normalization.periods import join_cells, join_second_columns
from paretoshop.io.tables.normalization.row_filters import Status, drop_with_warning, parse_status
from paretoshop.io.tables.schema import JOBS, LOG, MACHINES, SETUPS
from paretoshop.io.tables.schema_types import Schema, fold_name
from paretoshop.io.tables.table import SECOND_COLUMN, Table, normalize_name
from paretoshop.model.time_axis import DAY

INTERRUPTION_WORDS = frozenset(
    {"idle", "down", "downtime", "breakdown", "failure", "repair", "maintenance", "service", "pause", "break"}
    | {"wait", "waiting", "störung", "stillstand", "wartung"}
)
_SETUP_WORDS = frozenset({"setup", "changeover", "rüsten", "rüstzeit"})
_NULL_WORDS = frozenset({"null", "none", "nan", "nat", "n/a", "na", "-", "--", "\\n", "running", "open", "in progress"})
# Databases write these years in place of a missing date.
_NULL_DATE = re.compile(r"(0000|0001|1753|1899|1900|9999)[-./]\d\d?[-./]\d|\d\d?[-./]\d\d?[-./](0000|1899|1900|9999)")


def normalize_logs(tables: Tables) -> None:
    """Afterwards, each log has only rows of work, and the shop has a machines and a jobs table."""
    for log in tables[LOG]:
        _normalize_times(log)
    if not tables[MACHINES]:
        tables[MACHINES] = _derive_machine_tables(tables[LOG])
    for log in tables[LOG]:
        complete_job_names(log)
        _drop_rows_without_work(tables, log)
    if tables[JOBS]:
        for log in tables[LOG]:
            _ignore_job_columns(log, tables[JOBS])
    else:
        tables[JOBS] = _derive_job_tables(tables[LOG])


def _is_null(cell: Any) -> bool:
    text = format_cell(cell).casefold()
    # A workbook may store a time of day with a date in 1899.
    return text in _NULL_WORDS or (_NULL_DATE.match(text) is not None and not _is_time_of_day(cell))


def _is_time_of_day(cell: Any) -> bool:
    try:
        return parse_time_of_day(cell) is not None
    except ValueError:  # reported when the column is parsed
        return False


def _normalize_times(log: Table) -> None:
    """Give each row either `start` and `end`, or `timestamp`, as one cell each that is blank if the time is unknown."""
    is_interval_log = has_intervals(set(log.column_names))
    if not is_interval_log and not log.has_column("timestamp"):
        missing_name = "end" if log.has_column("start") else "start"
        log.report_missing_column(missing_name, missing_name)
        log.keep_rows([])
    elif not is_interval_log and not (log.has_column("event") or log.has_column("status")):
        log.report_missing_column("event", "event")
        log.keep_rows([])
    for name in filter(log.has_column, ("timestamp",) if is_interval_log else ("start", "end")):
        log.restore_header(name)
    for name in filter(log.has_column, (*LOG_TIME_COLUMNS, "release", "due")):
        _clear_null_cells(log, name)
    join_second_columns(log)
    if log.has_column("date"):
        for name in filter(log.has_column, ("start", "timestamp")):
            pairs = enumerate(zip(log.get_cells("date"), log.get_cells(name), strict=True))
            cells = [
                join_cells(log, row, name, date, time) if _is_time_of_day(time) else time for row, (date, time) in pairs
            ]
            log.set_cells(name, cells)
        log.set_cells("date", [""] * len(log))
    convert_numeric_dates(log)
    if is_interval_log:
        log.set_cells("end", list(map(_add_date_to_end, log.get_cells("start"), log.get_cells("end"), strict=True)))


def _clear_null_cells(log: Table, name: str) -> None:
    names = list(filter(log.has_column, (name, SECOND_COLUMN.format(name))))
    columns = [["" if _is_null(cell) else cell for cell in log.get_cells(column)] for column in names]
    # Beside a missing date, the time column may still hold 00:00:00.
    has_date = [len(names) == 1 or any(map(is_date_like, cells)) for cells in zip(*columns, strict=True)]
    for column, cells in zip(names, columns, strict=True):
        log.set_cells(
            column,
            [
                cell if is_dated or not _is_time_of_day(cell) else ""
                for cell, is_dated in zip(cells, has_date, strict=True)
            ],
        )


def _add_date_to_end(start: Any, end: Any) -> Any:
    """An `end` that is only a time of day has the date of `start`, or the next one if it is earlier in the day."""
    if not _is_time_of_day(end):
        return end
    parsed_start = None
    for order in ("dmy", "mdy"):  # the time of day is the same in both
        with contextlib.suppress(ValueError):
            parsed_start = parse_date(start, order)
    if parsed_start is None:
        return "" if is_blank(start) else end
    seconds = parse_time_of_day(end) or 0.0
    date = start.date if isinstance(start, DateAndTime) else start
    return DateAndTime(date, seconds + DAY if seconds < parsed_start.wall_time % DAY else seconds)


def _find_rows_with_words(log: Table, words: frozenset[str]) -> list[bool]:
    texts = list(map(" ".join, zip(log.read_texts("event"), log.read_texts("status"), strict=True)))
    is_match = {text: not words.isdisjoint(split_words(text.replace("-", ""))) for text in set(texts)}
    return [is_match[text] for text in texts]


def _drop_rows_without_work(tables: Tables, log: Table) -> None:
    drop_with_warning(tables, log, [not job for job in log.read_texts("job")], "no job")
    statuses = log.read_texts("status")
    cancelled_words = {text for text in set(statuses) if parse_status(text) is Status.CANCELLED}
    drop_with_warning(tables, log, [text in cancelled_words for text in statuses], "cancelled")
    if log.has_column("start"):
        # Without a start, "waiting" is a step that has not begun.
        is_interruption = np.logical_and(_find_rows_with_words(log, INTERRUPTION_WORDS), log.get_filled_mask("start"))
        drop_with_warning(tables, log, is_interruption.tolist(), "machine not working")
    if any(tables[SETUPS]):
        drop_with_warning(tables, log, _find_rows_with_words(log, _SETUP_WORDS), "setups, which the table setups gives")


def _select_columns(log: Table, schema: Schema, names: tuple[str, ...]) -> Table:
    table = log.select_columns(schema, names)
    table.unused_headers = {}
    return table


def _derive_machine_tables(logs: list[Table]) -> list[Table]:
    """Return a row for each machine that the logs name, in order of name."""
    machine_tables = []
    seen_names = {""}
    all_names = {normalize_name(name) for log in logs for name in log.read_texts("machine")}
    for log in logs:
        table = _select_columns(log, MACHINES, ("machine", "group"))
        first_rows: dict[str, int] = {}
        for row, name in enumerate(map(normalize_name, table.read_texts("machine"))):
            if name not in seen_names:
                seen_names.add(name)
                first_rows[name] = row
        table.keep_rows([first_rows[name] for name in sorted(first_rows)])
        if table.has_column("group"):  # a work centre of one machine often has that machine's name
            groups = table.read_texts("group")
            table.set_cells("group", ["" if normalize_name(group) in all_names else group for group in groups])
        machine_tables.append(table)
    _report_similar_machines(machine_tables)
    return machine_tables


def _report_similar_machines(machine_tables: list[Table]) -> None:
    """Two spellings of one machine would double its capacity."""
    spellings: dict[str, str] = {}
    for table in machine_tables:
        for row, name in enumerate(table.read_texts("machine")):
            if (other := spellings.setdefault(fold_name(unicodedata.normalize("NFKC", name)), name)) != name:
                reason = f"nearly equals {quote_value(other)}; use one spelling, or list both in a table machines"
                table.add_error(row, "machine", reason)


def _derive_job_tables(logs: list[Table]) -> list[Table]:
    """Return a row for each job. One that continues in a later log keeps its cells from the first."""
    job_tables = []
    seen_names: set[str] = set()
    for log in logs:
        table = _select_columns(log, JOBS, ("job", *LOG_JOB_COLUMNS))
        table.drop_rows([name in seen_names for name in table.read_texts("job")])
        merge_rows_of_jobs(table, ["family", "product"])
        seen_names.update(table.read_texts("job"))
        job_tables.append(table)
    return job_tables


def _ignore_job_columns(log: Table, job_tables: list[Table]) -> None:
    """The jobs table describes the jobs. A date or weight that only the log has would be lost, so it is an error."""
    for name in LOG_JOB_COLUMNS:
        if name == "family" or not log.has_column(name):
            continue
        is_lost = log.get_filled_mask(name).any() and not any(table.has_column(name) for table in job_tables)
        if is_lost and name != "product":
            log.diagnostics.add_root_cause(
                f"{log.describe_header(name)}: beside a jobs table, {name} belongs there; move the column, leave "
                f"out the jobs table, or pass {format_mapping(log.get_header(name), 'nothing')}"
            )
        log.restore_header(name)
