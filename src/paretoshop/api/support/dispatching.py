"""A dispatcher's events and answers as JSON."""

from typing import TYPE_CHECKING, Any

from paretoshop.dispatching.events import Answer, Event

if TYPE_CHECKING:
    from paretoshop.dispatching.dispatcher import Dispatcher

__all__ = ["Event", "list_latest_events", "process_event"]


def process_event(dispatcher: Dispatcher, event: Event) -> dict[str, Any]:
    """Return the dispatcher's answer by field name. For a shop with dates, times are ISO 8601 strings."""
    return _serialize_answer(dispatcher, dispatcher.tell(event))


def list_latest_events(dispatcher: Dispatcher, max_count: int) -> list[dict[str, Any]]:
    """Return the `number`, `event` and `answer` of the events in effect, newest first."""
    return [
        {"number": number, "event": event, "answer": _serialize_answer(dispatcher, answer)}
        for number, event, answer in reversed(dispatcher.list_events()[-max_count:])
    ]


def _serialize_answer(dispatcher: Dispatcher, answer: Answer) -> dict[str, Any]:
    clock = dispatcher.shop.clock

    def serialize_time(time: Any) -> Any:
        return clock.date(time).isoformat() if clock.is_dated and isinstance(time, float) else time

    return {
        "send_to": answer.send_to,
        "machine": answer.machine,
        "start": answer.start,
        "service_at": serialize_time(answer.service_at),
        "ready_at": serialize_time(answer.ready_at),
        "start_at": serialize_time(answer.start_at),
        "warning": answer.warning,
        "resume_at": answer.resume_at and {job: serialize_time(time) for job, time in answer.resume_at.items()},
    }
