"""The columns of a machine log, as manufacturing execution systems (MES) head them."""

from collections.abc import Mapping
from dataclasses import replace

from paretoshop.io.tables.schema_types import Column, Schema, define_datetime, define_text

# These columns describe a job, and not one of its bookings.
LOG_JOB_COLUMNS = ("release", "due", "weight", "priority", "product", "family", "after")
LOG_TIME_COLUMNS = ("start", "end", "timestamp")

_HEADER_PREFIXES = ("", "actual ", "act ", "logged ", "operation ", "op ", "job ", "production ", "ist ")
_HEADER_SUFFIXES = ("", " time", " date", " at", " on", " datetime", " timestamp", " ts", " dt", "zeit", "datum")
_EXTRA_FALLBACKS = {
    "job": "case, case id, lot, lot id, lot no, lot number, batch, batch id, batch no, auftrag, auftragsnummer",
    "machine": "equipment, equipment id, asset, asset id, station, line, maschine, arbeitsplatz",
}


def _list_spellings(words: str, other_spellings: str) -> str:
    """All are synonyms, not fallbacks, so that a date column and a time column are both matched and then joined."""
    combinations = (
        f"{prefix}{word}{suffix}"
        for prefix in _HEADER_PREFIXES
        for word in words.split()
        for suffix in _HEADER_SUFFIXES
    )
    inversions = (f"{noun} {word}" for noun in ("time", "date") for word in words.split())
    return ", ".join((*combinations, *inversions, other_spellings))


def define_log_schema(job_columns: Mapping[str, Column]) -> Schema:
    """`job_columns` are the columns of the jobs table by name, whose spellings a log shares."""
    job, machine = (
        replace(job_columns[name], fallbacks=(*job_columns[name].fallbacks, *fallbacks.split(", ")), required=True)
        for name, fallbacks in _EXTRA_FALLBACKS.items()
    )
    step_fallbacks = "operation, op, operation id, sequence, seq, vorgang, operation name, activity, task, process"
    return Schema(
        "log",
        (
            # In a log, a bare ID or Name identifies the row or the operator.
            replace(job, fallbacks=tuple(word for word in job.fallbacks if word not in ("id", "name"))),
            job_columns["job_line"],
            define_text("step", fallbacks=", ".join((*job_columns["step"].fallbacks, step_fallbacks))),
            machine,
            define_text("group", fallbacks="machine group, work center, work centre"),
            define_datetime(
                "start",
                synonyms=_list_spellings("start started begin beginn", "from, von, clock in, time in, track in"),
            ),
            define_datetime(
                "end",
                synonyms=_list_spellings(
                    "end ended finish stop ende", "to, until, bis, clock out, time out, track out"
                ),
                fallbacks=_list_spellings("finished stopped complete completed completion", "done at"),
            ),
            define_datetime("date", fallbacks="datum, day, work date, production date, booking date, event date"),
            define_datetime("timestamp", fallbacks="event time, event timestamp, time timestamp, datetime, time"),
            define_text(
                "event",
                fallbacks="event type, lifecycle, lifecycle transition, transition, action, kind, activity type, "
                "booking type, record type, time type, type",
            ),
            define_text("status", fallbacks="operation status, state, order status, job status"),
            *(job_columns[name] for name in LOG_JOB_COLUMNS),
        ),
        hints=("log", "logs", "eventlog", "history", "mes", "actuals", "bookings", "confirmations", "bde", "mde"),
    )
