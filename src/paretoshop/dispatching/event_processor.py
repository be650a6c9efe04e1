"""Validates the events of a running shop, and applies them to its state."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paretoshop.dispatching.event_history import AnsweredEvent, EventHistory
from paretoshop.dispatching.event_resolver import EventResolver
from paretoshop.dispatching.events import Answer, Breakdown, Event, JobEvent, MachineEvent, Release
from paretoshop.dispatching.journal import Journal
from paretoshop.dispatching.live_state import JobData, LiveState
from paretoshop.dispatching.precedence_tracker import PrecedenceTracker
from paretoshop.dispatching.window_monitor import WindowMonitor
from paretoshop.errors import InputError, quote_value
from paretoshop.io.parsers.arguments import parse_time_argument
from paretoshop.model.calendar_extent import get_max_calendar_time
from paretoshop.model.shop import EXIT, Shop
from paretoshop.model.time_axis import DAY
from paretoshop.rules.tree import RulePair
from paretoshop.simulation import event_queue
from paretoshop.simulation.simulator import LOOKAHEAD_FACTOR

_MAX_EVENT_GAP_DAYS = 300  # a mistyped year would make every later event out of order
_REQUIRED_JOB_STATE = {"arrive": "on its way", "finish": "running", "resume": "waiting"}


@dataclass
class _Job:
    name: str
    index: int
    step_count: int
    step: int = 1
    machine: int = -1
    state: str = "on its way"  # or waiting, queued, running, done


class EventProcessor:
    """The state of the jobs and machines after a sequence of events. It is not thread-safe.

    `live_shop` is `shop`, or for an old journal `shop` without its progress.
    """

    def __init__(
        self, shop: Shop, live_shop: Shop, has_table_jobs: bool, pair: RulePair, protects_windows: bool
    ) -> None:
        self.shop = shop
        self.history = EventHistory()
        self._now = 0.0
        self._jobs: dict[str, _Job] = {}
        self._jobs_by_index: list[_Job] = []
        self._ready_times: dict[float, float] = {}
        self._window_monitor = WindowMonitor(shop)
        self._resolver = EventResolver(live_shop, has_table_jobs)
        self._precedence = PrecedenceTracker(live_shop)
        self._live_state = LiveState(live_shop, pair, protects_windows)

    def find_repeated_answer(self, event: Event) -> Answer | None:
        """Return the earlier answer if `event` is a repeated request."""
        now = self._resolve_time(event)
        return self.history.match_repetition(event, now, self._can_recur(event, now))

    def apply_event(self, event: Event, number: int, journal: Journal | None = None) -> Answer:
        """Validate `event`, append it to `journal`, and then change the state."""
        now = self._resolve_time(event)
        handler = self._prepare_handler(event, now)
        if journal:
            journal.append(event.model_dump_json(exclude_none=True))
        answer = self._window_monitor.annotate_answer(handler(), self._live_state.state.timelines, now)
        self._now = now
        self.history.add_entry(AnsweredEvent(number, event, answer), now)
        return answer

    def describe_state(self) -> dict[str, Any]:
        """See `Dispatcher.state`."""
        machines: dict[str, dict[str, Any]] = {
            machine.name: {"down": self._live_state.is_down(index), "running": [], "queued": [], "on its way": []}
            for index, machine in enumerate(self.shop.machines)
        }
        for job in self._jobs_by_index:
            if job.state not in ("done", "waiting"):
                machines[self.shop.machines[job.machine].name][job.state].append(job.name)
        waiting = [job.name for job in self._jobs_by_index if job.state == "waiting"]
        return {"time": self._now, "events": len(self.history.entries), "waiting": waiting, "machines": machines}

    def _resolve_time(self, event: Event) -> float:
        if isinstance(event.time, float):
            return event.time
        return self._snap_to_ready_time(parse_time_argument("time", event.time, self.shop.clock))

    def _can_recur(self, event: Event, now: float) -> bool:
        """Return whether the state admits `event` a second time at `now`. It never does right after the first."""
        if now != self._now or isinstance(event, Release) or event.event == "ready":
            return False
        if not isinstance(event, JobEvent):
            machine = self._resolver.get_machine_index(event.machine)
            return self._live_state.is_down(machine) == (event.event == "repair")
        job = self._jobs.get(event.job)
        if job is None or event.step is not None or job.state != _REQUIRED_JOB_STATE[event.event]:
            return False
        # A step that takes time cannot finish at the same instant as the step before it.
        return event.event != "finish" or self._live_state.get_duration(job.index) == 0

    def _prepare_handler(self, event: Event, now: float) -> Callable[[], Answer]:
        """Validate `event`, and return a handler that applies it and cannot fail."""
        format_time = self.shop.clock.format_time
        if now < self._now:
            raise InputError(
                f"the time {format_time(now)} is before that of the latest event, {format_time(self._now)}"
            )
        if now > get_max_calendar_time(self.shop.plant) / (2 * LOOKAHEAD_FACTOR):
            raise InputError(f"the time {format_time(now)} is too long after the shop's start, {format_time(0.0)}")
        if (
            self.history.entries
            and self.shop.clock.is_dated
            and (now - self._now) * self.shop.clock.seconds_per_unit > _MAX_EVENT_GAP_DAYS * DAY
        ):
            raise InputError(
                f"the time {format_time(now)} is over {_MAX_EVENT_GAP_DAYS} days "
                f"after the latest event, {format_time(self._now)}"
            )
        if isinstance(event, Release):
            if event.job in self._jobs:
                raise InputError(f"job {quote_value(event.job)} has been released already")
            return functools.partial(self._handle_release, event.job, now, self._resolver.build_job_data(event, now))
        if isinstance(event, JobEvent):
            if not (job := self._jobs.get(event.job)):
                raise InputError(f"job {quote_value(event.job)} has not been released")
            if job.state != _REQUIRED_JOB_STATE[event.event] or event.step not in (None, job.step):
                raise InputError(
                    f"job {quote_value(job.name)} cannot {event.event}: its step {job.step} is {job.state}"
                )
            if event.event == "resume":
                return functools.partial(self._handle_resumption, job, now)
            if event.event == "finish" and self._live_state.is_down(job.machine):
                raise InputError(f"job {quote_value(job.name)} cannot finish: its machine is down")
            return functools.partial(self._handle_arrival if event.event == "arrive" else self._handle_finish, job, now)
        machine = self._resolver.get_machine_index(event.machine)
        if event.event != "ready" and self._live_state.is_down(machine) != (event.event == "repair"):
            raise InputError(
                f"machine {quote_value(event.machine)} is {'not down' if event.event == 'repair' else 'down already'}"
            )
        return functools.partial(self._handle_machine_event, event, machine, now)

    def _snap_to_ready_time(self, now: float) -> float:
        """Return the exact time in an earlier answer that `now` equals to a date's precision of 1 ms; or `now`."""
        return self._ready_times.get(round(now * self.shop.clock.seconds_per_unit, 3), now)

    def _register_ready_time(self, time: float) -> float:
        self._ready_times[round(time * self.shop.clock.seconds_per_unit, 3)] = time
        return time

    def _handle_release(self, name: str, now: float, job_data: JobData) -> Answer:
        job = _Job(
            name, self._live_state.job_count, job_data.done_count + len(job_data.operations), job_data.done_count + 1
        )
        self._jobs[name] = job
        self._jobs_by_index.append(job)
        ready_time = self._precedence.get_ready_time(name)
        self._live_state.release_job(now, job_data, is_deferred=ready_time > now)
        if ready_time <= now:
            return Answer(self._record_routing(job))
        job.state = "waiting"
        return self._add_resume_times(Answer(), {name: ready_time} if ready_time < math.inf else {})

    def _add_resume_times(self, answer: Answer, times: dict[str, float]) -> Answer:
        """Set `resume_at` to those of `times` whose jobs are waiting."""
        waiting_names = [name for name in times if name in self._jobs and self._jobs[name].state == "waiting"]
        resume_at = {name: self._register_ready_time(times[name]) for name in waiting_names}
        return answer._replace(resume_at=resume_at) if resume_at else answer

    def _handle_resumption(self, job: _Job, now: float) -> Answer:
        self._live_state.resume_job(now, job.index)
        return Answer(self._record_routing(job))

    def _record_routing(self, job: _Job) -> str:
        job.machine = self._live_state.state.job_states["machine"].item(job.index)
        job.state = "on its way"
        return self.shop.machines[job.machine].name

    def _handle_arrival(self, job: _Job, now: float) -> Answer:
        job.state = "queued"
        self._live_state.record_arrival(now, job.index, job.machine)
        return self._build_answer(job.machine, now)

    def _handle_finish(self, job: _Job, now: float) -> Answer:
        machine = job.machine
        wait = self._live_state.get_wait(job.index)
        self._live_state.record_finish(now, job.index, machine)
        if job.step == job.step_count:
            job.state = "done"
            end = self._live_state.state.job_states["end"].item(job.index)
            return self._add_resume_times(
                self._build_answer(machine, now, EXIT), self._precedence.record_completion(job.name, end)
            )
        job.step += 1
        if wait > 0:
            job.state = "waiting"
            return self._add_resume_times(self._build_answer(machine, now), {job.name: now + wait})
        return self._build_answer(machine, now, self._record_routing(job))

    def _handle_machine_event(self, event: Breakdown | MachineEvent, machine: int, now: float) -> Answer:
        live_state = self._live_state
        if isinstance(event, Breakdown):
            live_state.record_breakdown(now, machine, event.expected)
        elif event.event == "repair":
            live_state.record_repair(now, machine)
        if (
            isinstance(event, Breakdown)
            or live_state.state.timelines["is_processing"].item(machine)
            or not live_state.job_count
        ):
            return Answer(machine=event.machine)
        live_state.wake_machine(now, machine)
        return self._build_answer(machine, now)

    def _build_answer(self, machine: int, now: float, send_to: str | None = None) -> Answer:
        """Build the answer from the event that the kernel has just scheduled for `machine`."""
        live_state = self._live_state
        name = self.shop.machines[machine].name
        time, index = event_queue.peek_event(live_state.state.finishes)
        service_at = live_state.get_next_maintenance_start(machine, now)
        if time < math.inf and index < live_state.job_count:
            self._jobs_by_index[index].state = "running"
            return Answer(send_to, name, self._jobs_by_index[index].name, service_at)
        if time == math.inf or live_state.is_down(machine):
            return Answer(send_to, name, None, service_at)
        return Answer(send_to, name, None, service_at, self._register_ready_time(time))
