"""The events that a dispatcher accepts, and its answer. Field names are keys of the journal and of the HTTP API."""

import datetime as dt
import json
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from paretoshop.errors import InputError

_Name = Annotated[str, Field(min_length=1, max_length=200)]
_Amount = Annotated[float, Field(ge=0, le=1e15, strict=True)]
_Number = Annotated[float, Field(ge=-1e15, le=1e15, strict=True)]
_Time = _Number | Annotated[str, Field(max_length=60)] | Annotated[dt.datetime, Field(strict=True)]


class _Event(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    time: _Time = Field(description="A number in the shop's time, or a date.")


class Release(_Event):
    """A job enters the shop. Omitted fields come from the shop's tables, if they list the job."""

    event: Literal["release"]
    job: _Name
    due: _Time | None = None
    weight: _Amount | None = None
    family: _Name | None = None
    steps: (
        Annotated[list[Annotated[dict[_Name, _Amount], Field(min_length=1)]], Field(min_length=1, max_length=1000)]
        | None
    ) = Field(None, description="For each step, its duration on each machine that can do it.")


class JobEvent(_Event):
    """A job has reached the machine that it was sent to, or its step there is done, or it is ready after waiting."""

    event: Literal["arrive", "finish", "resume"]
    job: _Name
    step: Annotated[int, Field(ge=1, strict=True)] | None = Field(None, description="Counted from 1.")


class Breakdown(_Event):
    event: Literal["breakdown"]
    machine: _Name
    expected: _Amount | None = Field(None, description="How long the repair should take. Default: the machine's mean.")


class MachineEvent(_Event):
    """A machine is repaired, or the `ready_at` time of an earlier answer is reached."""

    event: Literal["repair", "ready"]
    machine: _Name


Event = Annotated[Release | JobEvent | Breakdown | MachineEvent, Field(discriminator="event")]
_EVENT_ADAPTER: TypeAdapter[Event] = TypeAdapter(Event)


class Answer(NamedTuple):
    """A dispatcher's response to one event. A field that does not apply is None.

    Times are numbers in the shop's time unit, counted from its start.

    Attributes
    ----------
    send_to
        The machine for the next step of the event's job, or "OUT" after its last step. None while the job waits.
    machine
        The machine that `start`, `service_at`, `ready_at` and `start_at` refer to.
    start
        The job to set up for and run now.
    service_at
        The start of the next service, if it comes before another step.
    ready_at
        The time at which to send `ready`, if jobs are queued while the machine is closed or being serviced.
    start_at
        The time at which `start` may begin processing, if a strict service or an unsplittable step delays it.
    warning
        Names the strict windows that have been missed, or that `start` is expected to make the machine miss.
    resume_at
        By job name, the time at which to send `resume`: the end of a wait, or the completion of its predecessors.
    """

    send_to: str | None = None
    machine: str | None = None
    start: str | None = None
    service_at: float | None = None
    ready_at: float | None = None
    start_at: float | None = None
    warning: str | None = None
    resume_at: dict[str, float] | None = None


def parse_event(event: Any) -> Event:
    try:
        return _EVENT_ADAPTER.validate_python(event)
    except ValidationError as error:
        raise InputError(
            *(f"{'.'.join(map(str, detail['loc'][1:2])) or 'event'}: {detail['msg']}" for detail in error.errors())
        ) from None


def parse_event_json(text: bytes) -> Event:
    try:
        event = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"invalid JSON: {error}") from None
    return parse_event(event)
