"""Removes rows that must not be planned: hidden, inactive, cancelled or on hold."""

import enum
import re

from paretoshop.errors import quote_value
from paretoshop.io.tables.detection.column_content import FALSE_WORDS, TRUE_WORDS
from paretoshop.io.tables.detection.table_detection import Tables, iterate_tables
from paretoshop.io.tables.diagnostics import MAX_NAMES_LISTED, format_name_list
from paretoshop.io.tables.headers import format_mapping
from paretoshop.io.tables.readers.precedence import find_successors
from paretoshop.io.tables.schema import DOWNTIME, JOBS, LOG, MACHINES, OPERATIONS, SECONDARY_RESOURCES, SETTINGS
from paretoshop.io.tables.schema_types import fold_name
from paretoshop.io.tables.table import Table, normalize_name


class Status(enum.Enum):
    OPEN = "open"
    NOT_STARTED = "not started"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    ON_HOLD = "on hold"


_STATUS_WORDS = {
    Status.OPEN: (
        "open, new, released, planned, firm, firmed, firm planned, confirmed, approved, scheduled, unscheduled, "
        "created, entered, submitted, pending, waiting, queued, ready, active, started, running, in progress, "
        "in process, in production, in work, progress, wip, to do, late, overdue, delayed, on time, backorder, "
        "to deliver, to deliver and bill, proposed, rush, urgent, setup, paused, crtd, rel, pcnf, pdlv, "
        "offen, neu, freigegeben, geplant, in arbeit, in bearbeitung"
    ),
    Status.NOT_STARTED: "not started, not yet started, unstarted, nicht begonnen",
    Status.FINISHED: (
        "finished, complete, completed, done, closed, shipped, delivered, invoiced, fulfilled, produced, ended, "
        "reported as finished, technically completed, to close, teco, clsd, dlv, cnf, "
        "fertig, erledigt, abgeschlossen, geliefert, beendet"
    ),
    Status.CANCELLED: "cancelled, canceled, cancel, void, voided, deleted, rejected, obsolete, dlfl, storniert",
    Status.ON_HOLD: "on hold, hold, held, blocked, suspended, stopped, credit hold, lkd, gesperrt",
}
_STATUS_BY_WORD = {fold_name(word): status for status, words in _STATUS_WORDS.items() for word in words.split(", ")}
_PARTIAL = re.compile(r"(partial|partly|part |teil)", re.IGNORECASE)
_CODE_LIST = re.compile(r"[A-Z]{3,4}( +[A-Z]{2,4})+")  # SAP lists every status that applies


def parse_status(text: str) -> Status | None:
    if (status := _STATUS_BY_WORD.get(fold_name(text).lstrip("0123456789"))) is not None:
        return status
    if not text or _PARTIAL.match(text):
        return Status.OPEN
    if _CODE_LIST.fullmatch(text) and "NOT" not in text.split():
        codes = {_STATUS_BY_WORD.get(fold_name(code)) for code in text.split()}
        by_precedence = (Status.CANCELLED, Status.FINISHED, Status.ON_HOLD, Status.OPEN)
        return next((status for status in by_precedence if status in codes), None)
    return None


def read_statuses(table: Table) -> list[Status]:
    """Return each row's status. A mapping such as `Draft=open` defines an additional status word."""
    texts = table.read_texts("status")
    statuses = {text: parse_status(table.sheet.aliases.get(fold_name(text)) or text) for text in dict.fromkeys(texts)}
    for text in [text for text, status in statuses.items() if status is None][:MAX_NAMES_LISTED]:
        options = ", ".join(format_mapping(text, meaning) for meaning in ("open", "finished", "cancelled"))
        table.diagnostics.add_root_cause(
            f"{table.format_address(texts.index(text), 'status')}: the status {quote_value(text)} is unknown; "
            f"pass one of {options}, or {format_mapping(table.get_header('status'), 'nothing')} to use every row"
        )
    return [statuses[text] or Status.OPEN for text in texts]


def read_flags(table: Table, name: str, default: bool) -> list[bool]:
    true_words = (*TRUE_WORDS, "active")
    false_words = (*FALSE_WORDS, "inactive")
    words = [text.casefold() for text in table.read_texts(name)]
    is_unknown = [bool(word) and word not in true_words and word not in false_words for word in words]
    table.add_errors_where(is_unknown, name, "is unknown; use yes or no")
    return [word in true_words if word else default for word in words]


def read_active_flags(table: Table) -> list[bool]:
    """Return each row's `active` flag. A blank cell is true, unless all other cells are check marks."""
    has_ticks_only = {text.casefold() for text in table.read_texts("active")} - {""} in ({"x"}, {"✓"}, {"✔"})
    return read_flags(table, "active", default=not has_ticks_only)


def filter_hidden_rows(tables: Tables, policy: str | None) -> None:
    """Apply the setting hidden_rows. Without it, hidden rows are an error: they may be obsolete or just filtered."""
    for table in iterate_tables(tables):
        if table.schema is SETTINGS or not any(is_hidden := table.find_hidden_rows()):
            continue
        if policy is None:
            address = table.format_address(is_hidden.index(True))
            table.diagnostics.add_root_cause(
                f"{address}: {sum(is_hidden):,} of {len(table):,} rows are hidden or "
                "filtered out; pass --map hidden_rows=skip to leave them out, or --map hidden_rows=include to use them"
            )
        elif policy == "skip":
            table.diagnostics.warnings.append(f"{table.sheet.label}: left out {sum(is_hidden):,} hidden rows")
            _drop_rows(tables, table, is_hidden)


def filter_by_status(tables: Tables) -> None:
    """Drop the rows that are inactive, cancelled or on hold. Finished orders stay, since they are history."""
    for table in iterate_tables(tables):
        # Other tables name machines and resources, so inactive ones stay.
        if table.has_column("active") and table.schema not in (MACHINES, SECONDARY_RESOURCES):
            drop_with_warning(tables, table, [not is_active for is_active in read_active_flags(table)], "inactive")
        if not table.has_column("status") or table.schema is LOG:
            continue
        if table.schema is DOWNTIME:
            statuses = map(parse_status, table.read_texts("status"))
            drop_with_warning(tables, table, [status is Status.CANCELLED for status in statuses], "cancelled")
            continue
        drop_with_warning(tables, table, [status is Status.CANCELLED for status in read_statuses(table)], "cancelled")
        rows = zip(table.read_texts("job"), read_statuses(table), strict=True)
        held_jobs = {job for job, status in rows if job and status is Status.ON_HOLD}  # one operation holds its job
        if held_jobs:
            _drop_held_jobs(tables, held_jobs)


def _drop_held_jobs(tables: Tables, held_jobs: set[str]) -> None:
    """A job that comes after one on hold cannot start either."""
    successors = find_successors(tables[JOBS], held_jobs)
    for jobs, reason in ((held_jobs, "on hold"), (successors, "after a job on hold")):
        for table in tables[JOBS]:
            drop_with_warning(tables, table, [job in jobs for job in table.read_texts("job")], reason)


def drop_with_warning(tables: Tables, table: Table, is_dropped: list[bool], reason: str) -> None:
    if not any(is_dropped):
        return
    names = list(
        dict.fromkeys(job for job, dropped in zip(table.read_texts("job"), is_dropped, strict=True) if dropped)
    )
    warning = f"{table.sheet.label}: left out {sum(is_dropped):,} of {len(table):,} rows ({reason})"
    table.diagnostics.warnings.append(f"{warning}: {format_name_list(names)}" if any(names) else warning)
    _drop_rows(tables, table, is_dropped)


def _drop_rows(tables: Tables, table: Table, is_dropped: list[bool]) -> None:
    """Drop rows of `table`. A job that loses its last row in jobs also loses its rows in operations."""
    original_jobs = set(map(normalize_name, table.read_texts("job")))
    table.drop_rows(is_dropped)
    if table.schema is JOBS:
        removed_jobs = original_jobs - {
            "",
            *(normalize_name(job) for other in tables[JOBS] for job in other.read_texts("job")),
        }
        for operations in (*tables[OPERATIONS], *tables[LOG]):
            operations.drop_rows([normalize_name(job) in removed_jobs for job in operations.read_texts("job")])
