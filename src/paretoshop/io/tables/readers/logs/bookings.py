"""Reads the bookings of a machine log: the intervals in which a machine worked on a job."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.io.tables.diagnostics import MAX_NAMES_LISTED
from paretoshop.io.tables.headers import format_mapping, split_words
from paretoshop.io.tables.name_index import NameIndex
from paretoshop.io.tables.normalization.log_rows import INTERRUPTION_WORDS
from paretoshop.io.tables.normalization.row_filters import Status, parse_status
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.schema_types import fold_name
from paretoshop.io.tables.table import Table, normalize_name

type _Transition = Literal["start", "pause", "end", "nothing"]

_START_WORDS = {"start", "started", "begin", "beginn", "resume", "resumed", "restart", "running", "in", "login", "on"}
_END_WORDS = {"end", "ended", "ende", "stop", "stopped", "finish", "finished", "complete", "completed", "done"}
_END_WORDS |= {"out", "logout", "off"}
_PAUSE_WORDS = INTERRUPTION_WORDS | {"paused", "suspend", "suspended", "interrupt", "interrupted", "hold"}
_NEUTRAL_WORDS = {"schedule", "scheduled", "assign", "assigned", "queue", "queued", "created", "released"}


class Booking(NamedTuple):
    """`start` or `end` is NaN where the log does not give it."""

    start: float
    end: float
    job_index: int
    step: str  # normalized; "" if the log has none
    machine_indices: tuple[int, ...]
    is_open: bool  # whether the log says that more work on this step follows
    table: Table
    row: int


def read_bookings(logs: list[Table], job_indices: NameIndex, machine_names: MachineNames) -> list[Booking]:
    bookings: list[Booking] = []
    events: list[tuple[Booking, _Transition]] = []
    for log in logs:
        if log.has_column("timestamp"):
            rows = _read_rows(log, "timestamp", "timestamp", job_indices, machine_names)
            transitions = _read_transitions(log)
            events += [(booking, transitions[booking.row]) for booking in rows if not math.isnan(booking.start)]
        else:
            bookings += _read_rows(log, "start", "end", job_indices, machine_names)
    return bookings + _pair_events(events)


def find_open_rows(table: Table) -> list[bool]:
    """Return where `status` says that work remains. A column that calls no row finished is not kept up to date."""
    texts = table.read_texts("status")
    statuses = {text: parse_status(table.sheet.aliases.get(fold_name(text)) or text) for text in set(texts) - {""}}
    is_maintained = Status.FINISHED in statuses.values()
    return [is_maintained and statuses.get(text) in (Status.OPEN, Status.NOT_STARTED, Status.ON_HOLD) for text in texts]


def _read_rows(
    log: Table, start_name: str, end_name: str, job_indices: NameIndex, machine_names: MachineNames
) -> Iterator[Booking]:
    starts = log.read_numbers(start_name, math.nan)
    ends = log.read_numbers(end_name, math.nan)
    log.add_errors_where(ends < starts, end_name, "is before the start")
    has_no_machine = (ends >= starts) & ~log.get_filled_mask("machine")
    if start_name != end_name:
        log.add_errors_where(has_no_machine, "machine", "is missing; name the machine, or remove the row")
    # Exports write one step as 10 or 0010.
    steps = [normalize_name(text).lstrip("0") or text[:1] for text in log.read_texts("step")]
    is_open = find_open_rows(log)
    machines = machine_names.resolve_column(log, "machine")
    for row, (job, start, end) in enumerate(zip(log.read_texts("job"), starts.tolist(), ends.tolist(), strict=True)):
        if (job_index := job_indices.get(job)) is None:
            log.add_error(row, "job", "is not in the jobs table")
        else:
            yield Booking(start, end, job_index, steps[row], machines[row], is_open[row], log, row)


def _parse_transition(text: str) -> _Transition | None:
    words = set(split_words(text))
    if not words or words & _NEUTRAL_WORDS:
        return "nothing"
    if words & _PAUSE_WORDS:  # work resumes at the end of a pause
        return "start" if words & _END_WORDS else "pause"
    if words & _END_WORDS:
        return "end"
    return "start" if words & _START_WORDS else None


def _read_transitions(log: Table) -> list[_Transition]:
    """A mapping such as `Anfang=start` defines an additional event word."""
    name = "event" if log.has_column("event") else "status"
    texts = log.read_texts(name, required=True)
    transitions = {
        text: _parse_transition(log.sheet.aliases.get(fold_name(text), text)) for text in dict.fromkeys(texts)
    }
    for text in [text for text, transition in transitions.items() if transition is None][:MAX_NAMES_LISTED]:
        options = ", ".join(format_mapping(text, meaning) for meaning in ("start", "pause", "end", "nothing"))
        log.diagnostics.add_root_cause(
            f"{log.format_address(texts.index(text), name)}: the event {quote_value(text)} is unknown; "
            f"pass one of {options}"
        )
    row_transitions = [transitions[text] or "nothing" for text in texts]
    is_used = np.array([transition != "nothing" for transition in row_transitions], bool)
    for column in ("machine", "timestamp"):
        log.add_errors_where(is_used & ~log.get_filled_mask(column), column, "is missing")
    return row_transitions


def _pair_events(events: list[tuple[Booking, _Transition]]) -> list[Booking]:
    """Join each start to the next pause or end of the same job, step and machine."""
    events_by_key: dict[tuple[int, str, tuple[int, ...]], dict[float, dict[_Transition, Booking]]] = {}
    for event, transition in sorted(events, key=lambda entry: entry[0].start):
        if transition != "nothing":
            events_by_time = events_by_key.setdefault((event.job_index, event.step, event.machine_indices), {})
            events_by_time.setdefault(event.start, {})[transition] = event
    return [booking for events_by_time in events_by_key.values() for booking in _pair_step_events(events_by_time)]


def _pair_step_events(events_by_time: dict[float, dict[_Transition, Booking]]) -> list[Booking]:
    bookings: list[Booking] = []
    start_event = None
    for time, events in events_by_time.items():
        # At one instant, running work stops before it starts again, and other work starts before it stops.
        order: tuple[_Transition, ...] = ("pause", "end", "start") if start_event else ("start", "pause", "end")
        for transition in filter(events.__contains__, order):
            is_open = transition == "pause"
            if transition == "start":
                start_event = start_event or events[transition]
            elif start_event:
                bookings.append(start_event._replace(end=time, is_open=is_open))
                start_event = None
            elif not bookings:  # the work began before the log
                bookings.append(events[transition]._replace(start=math.nan))
            elif not is_open:
                bookings[-1] = bookings[-1]._replace(is_open=False)
    return [*bookings, start_event._replace(end=math.nan)] if start_event else bookings
