"""Applies a rule pair to the events of a running shop."""

import functools
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from paretoshop.dispatching.event_processor import EventProcessor
from paretoshop.dispatching.events import Answer, Event, parse_event
from paretoshop.dispatching.journal import Journal, JournalEntry
from paretoshop.dispatching.live_state import clear_progress
from paretoshop.errors import InputError
from paretoshop.model.origin import require_fixed_origin
from paretoshop.model.scenario import Scenario
from paretoshop.model.shop import Shop
from paretoshop.rules.printer import format_infix
from paretoshop.rules.tree import RulePair
from paretoshop.simulation.language import Rules, resolve_rule_pairs, select_rule_pair
from paretoshop.simulation.runner import get_instance


class Dispatcher:
    """Takes a shop's events in order of time, and answers each with the decisions that the simulator would make.

    A repeated event gets its first `Answer` again. An impossible event raises `InputError` and changes nothing.
    All methods are thread-safe. Use it as a context manager, or call `close`.

    Parameters
    ----------
    shop
        A shop, or a scenario with a `plant`. A scenario without one is accepted only if `journal` exists; it then has
        the machines of its first instance.
    rules
        A routing and a sequencing rule as a pair of texts, a mapping from id to such pairs, or the path of a table.
    id
        The id of the rule pair to use, if `rules` has several.
    journal
        The path of a file to which each event is synced before it is answered. An existing file is replayed.

    Raises
    ------
    InputError
        If the shop or the rules are invalid, or if `journal` is in use, damaged, or for another shop or rule pair.
    OSError
        If `journal` cannot be read or created.
    """

    def __init__(
        self,
        shop: Shop | Scenario,
        rules: Rules,
        *,
        id: str | None = None,
        journal: str | os.PathLike[str] | None = None,
    ) -> None:
        if isinstance(shop, Scenario) and shop.plant is None and not (journal and Path(journal).exists()):
            raise InputError(
                "this scenario has no plant, so each instance has different random machines; give the dispatcher "
                "a shop's tables, a scenario with the key `plant`, or one instance from `scenario.draw(seed)`"
            )
        self.shop = get_instance(shop, 1)
        pair = select_rule_pair(resolve_rule_pairs(rules), id)
        self._lock = threading.Lock()
        self._event_count = 0  # including withdrawn events
        self._journal = None
        self._is_closed = False
        if journal is None:
            self._initialize_processor(self.shop, isinstance(shop, Shop), pair, protects_windows=True)
            return
        require_fixed_origin(self.shop, "a journal")
        opened_journal = Journal(
            Path(journal), {"shop": shop.digest(), "rule pair": " ; ".join(map(format_infix, pair))}
        )
        try:
            header = opened_journal.header
            live_shop = self.shop if header.uses_progress else clear_progress(self.shop)
            self._initialize_processor(live_shop, isinstance(shop, Shop), pair, header.protects_windows)
            self._replay_events(Path(journal), opened_journal.entries)
        except BaseException:
            opened_journal.close()
            raise
        self._journal = opened_journal
        self._event_count = opened_journal.event_count
        opened_journal.entries = {}

    def _initialize_processor(
        self, live_shop: Shop, has_table_jobs: bool, pair: RulePair, protects_windows: bool
    ) -> None:
        self._create_processor = functools.partial(
            EventProcessor, self.shop, live_shop, has_table_jobs, pair, protects_windows
        )
        self._processor = self._create_processor()

    def _require_open(self) -> None:
        if self._is_closed:
            raise InputError("this dispatcher is closed")

    def _replay_events(self, path: Path, entries: Mapping[int, JournalEntry]) -> None:
        for number, (line_number, event) in entries.items():
            try:
                self._processor.apply_event(event, number)
            except InputError as error:
                raise InputError(f"{path}: line {line_number} cannot be replayed: {error}") from None

    def release(self, job: str, time: Any, **details: Any) -> Answer:
        """Report that a job enters the shop. The answer's `send_to` is its first machine, unless it waits.

        Parameters
        ----------
        job
            The job's name.
        time
            A number in the shop's time unit, or a date.
        **details
            `due`, `weight`, `family`, and `steps`: each step's duration by machine, as in
            `[{"Saw": 5}, {"Mill 1": 20, "Mill 2": 25}]`. Omitted values come from the shop's tables.

        Raises
        ------
        InputError
            If the job was released before, or has no steps that can run; see also `tell`.
        """
        return self.tell({"event": "release", "job": job, "time": time, **details})

    def arrive(self, job: str, time: Any, step: int | None = None) -> Answer:
        """Report that a job has reached the machine that it was sent to.

        Parameters
        ----------
        job
            The job's name.
        time
            A number in the shop's time unit, or a date.
        step
            The position of the step in the job, from 1. It distinguishes two steps at the same `time`.

        Raises
        ------
        InputError
            If the job is not on its way; see also `tell`.
        """
        return self.tell({"event": "arrive", "job": job, "time": time, "step": step})

    def finish(self, job: str, time: Any, step: int | None = None) -> Answer:
        """Report that a job's current step is done.

        Parameters
        ----------
        job
            The job's name.
        time
            A number in the shop's time unit, or a date.
        step
            The position of the step in the job, from 1. It distinguishes two steps at the same `time`.

        Raises
        ------
        InputError
            If the job is not running, or its machine is down; see also `tell`.
        """
        return self.tell({"event": "finish", "job": job, "time": time, "step": step})

    def resume(self, job: str, time: Any, step: int | None = None) -> Answer:
        """Report that a waiting job is ready, usually at its `resume_at` time. The answer's `send_to` routes it.

        Parameters
        ----------
        job
            The job's name.
        time
            A number in the shop's time unit, or a date.
        step
            The position in the job of the step to route, from 1. It distinguishes two steps at the same `time`.

        Raises
        ------
        InputError
            If the job is not waiting; see also `tell`.
        """
        return self.tell({"event": "resume", "job": job, "time": time, "step": step})

    def breakdown(self, machine: str, time: Any, expected: float | None = None) -> Answer:
        """Report that a machine has failed.

        Parameters
        ----------
        machine
            The machine's name.
        time
            A number in the shop's time unit, or a date.
        expected
            The expected repair time, in the shop's time unit. Default: its `breakdown_duration`, or else 10⁹.

        Raises
        ------
        InputError
            If the machine is unknown or already down; see also `tell`.
        """
        return self.tell({"event": "breakdown", "machine": machine, "time": time, "expected": expected})

    def repair(self, machine: str, time: Any) -> Answer:
        """Report that a machine works again.

        Parameters
        ----------
        machine
            The machine's name.
        time
            A number in the shop's time unit, or a date.

        Raises
        ------
        InputError
            If the machine is unknown or not down; see also `tell`.
        """
        return self.tell({"event": "repair", "machine": machine, "time": time})

    def ready(self, machine: str, time: Any) -> Answer:
        """Report that the `ready_at` time of an earlier answer is reached.

        Parameters
        ----------
        machine
            The machine's name.
        time
            A number in the shop's time unit, or a date.

        Raises
        ------
        InputError
            If the machine is unknown; see also `tell`.
        """
        return self.tell({"event": "ready", "machine": machine, "time": time})

    def tell(self, event: Mapping[str, Any] | Event) -> Answer:
        """Process an event of any kind, and return its answer.

        Parameters
        ----------
        event
            A mapping whose key `event` is "release", "arrive", "finish", "resume", "breakdown", "repair" or "ready".
            The other keys are the parameters of the method with that name.

        Raises
        ------
        InputError
            If the event is malformed or impossible, precedes the latest event, follows it by over 300 days in a dated
            shop, or repeats an event with other details; or if the dispatcher is closed.
        OSError
            If the journal cannot be written. The event then has no effect.
        """
        parsed_event = parse_event(event)
        with self._lock:
            answer = self._processor.find_repeated_answer(parsed_event)
            if answer is None:
                self._require_open()
                answer = self._processor.apply_event(parsed_event, self._event_count + 1, self._journal)
                self._event_count += 1
            return answer

    def list_events(self) -> list[tuple[int, dict[str, Any], Answer]]:
        """Return the events in effect, oldest first: each one's number, its fields as in `tell`, and its answer."""
        with self._lock:
            entries = list(self._processor.history.entries)
        return [(number, event.model_dump(exclude_none=True), answer) for number, event, answer in entries]

    def withdraw(self, number: int) -> None:
        """Withdraw a mistaken event. The state becomes what it would be without it.

        Parameters
        ----------
        number
            The event's number in `list_events`. Numbers are never reused.

        Raises
        ------
        InputError
            If no event in effect has that number, a later event would become impossible or get another answer, or the
            dispatcher is closed. Nothing changes then.
        OSError
            If the journal cannot be written. Nothing changes then.
        """
        with self._lock:
            self._require_open()
            remaining = [entry for entry in self._processor.history.entries if entry.number != number]
            if len(remaining) == len(self._processor.history.entries):
                raise InputError(f"there is no event {number}, or it has been withdrawn already")
            replica = self._create_processor()
            for entry in remaining:
                try:
                    is_unchanged = replica.apply_event(entry.event, entry.number) == entry.answer
                except InputError:
                    is_unchanged = False
                if not is_unchanged:  # the floor has acted on the recorded answer
                    raise InputError(f"event {entry.number} depends on event {number}, so withdraw it first")
            if self._journal:
                self._journal.append_withdrawal(number)
            self._processor = replica

    def state(self) -> dict[str, Any]:
        """Return the latest event's `time`, the count of `events`, the `waiting` jobs, and the `machines` by name.

        Each machine has `down`, and the names of the jobs that are `running`, `queued` and `on its way`.
        """
        with self._lock:
            return self._processor.describe_state()

    def close(self) -> None:
        """Close the journal and release its lock. New events then raise `InputError`."""
        with self._lock:
            if self._journal and not self._is_closed:
                self._journal.close()
            self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
