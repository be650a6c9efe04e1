"""The events that a dispatcher has answered, and the detection of repeated requests."""

from typing import NamedTuple

from paretoshop.dispatching.events import Answer, Breakdown, Event, JobEvent, MachineEvent
from paretoshop.errors import InputError, quote_value


class AnsweredEvent(NamedTuple):
    number: int
    event: Event
    answer: Answer


class _EventKey(NamedTuple):
    kind: str
    subject: str  # the name of the job or machine
    time: float
    step: int | None


def _create_key(event: Event, now: float) -> _EventKey:
    subject = event.machine if isinstance(event, Breakdown | MachineEvent) else event.job
    return _EventKey(event.event, subject, now, event.step if isinstance(event, JobEvent) else None)


def _get_details(event: Event) -> dict[str, object]:
    """Return the event's fields except `time`, normalised as they are after a round trip through the journal."""
    return event.model_dump(mode="json", exclude={"time"})


class EventHistory:
    def __init__(self) -> None:
        self.entries: list[AnsweredEvent] = []
        self._entries_by_key: dict[_EventKey, list[AnsweredEvent]] = {}
        self._repeated_number: int | None = None  # of the event that the latest request repeated

    def add_entry(self, entry: AnsweredEvent, now: float) -> None:
        self.entries.append(entry)
        self._entries_by_key.setdefault(_create_key(entry.event, now), []).append(entry)
        self._repeated_number = None

    def match_repetition(self, event: Event, now: float, can_recur: bool) -> Answer | None:
        """Return the earlier answer if `event` is a repeated request, or None if it is a new event.

        `can_recur` says that the current state admits another event with this key. Such an event is new, unless it
        continues a sequence of repeated requests.
        """
        key = _create_key(event, now)
        if not (matches := self._entries_by_key.get(key)):
            return None
        repeated_number = self._repeated_number or self.entries[-1].number
        original = next((entry for entry in matches if entry.number > repeated_number), None)
        if original is None and can_recur:
            return None
        details = _get_details(event)
        candidates = [original, *matches] if original else reversed(matches)
        original = next((entry for entry in candidates if _get_details(entry.event) == details), None)
        if original is None:
            raise InputError(f"this {key.kind} of {quote_value(key.subject)} was told before, with other details")
        self._repeated_number = original.number
        return original.answer
