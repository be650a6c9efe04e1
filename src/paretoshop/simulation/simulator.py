"""Runs rule pairs on one shop. Thread-safe: each thread has a separate `SimulationState`."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.model.calendar_extent import BoundedCalendar, extend_calendar, get_max_calendar_time
from paretoshop.model.kernel_data import build_setup_times
from paretoshop.model.shop import Plant, Shop
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats, Ints, Records
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.simulation import engine
from paretoshop.simulation.breakdowns import draw_breakdowns
from paretoshop.simulation.bytecode import Bytecode, Program, assemble_rule, load_program
from paretoshop.simulation.instance import (
    Instance,
    create_instance,
    has_strict_maintenance,
    needs_calendar,
)
from paretoshop.simulation.missed_windows import MISSED_WINDOWS_COLUMN, MissedWindows, find_missed_windows
from paretoshop.simulation.objectives import cost
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.scope import remove_closed_modes, remove_oversized_modes
from paretoshop.simulation.state import SimulationState, create_simulation_state
from paretoshop.simulation.strict_maintenance import MAX_CONSECUTIVE_MAINTENANCE
from paretoshop.timing.calendar_index import compute_open_time

NO_LIMIT = 2**32
LOOKAHEAD_FACTOR = 2  # terminals look ahead, so calendars must be valid for this multiple of the time reached

_EXPECTED_DELAY_FACTOR = 1.25  # a run's length over the sum of the last release and the mean work of a machine
_MAX_LOOKAHEAD_SHARE = 1 / 8  # of the maximum calendar time
_LOG_ENTRIES_PER_OPERATION = 3  # arrival, processing and finish; a longer log takes a second run
_TRACE_WORK_FACTOR = 50  # a traced run stops after scoring this multiple of `max_candidates`


class DecisionTrace(NamedTuple):
    """For each candidate that a rule scored: the index of its decision, and the value of every terminal."""

    decision_index: np.ndarray
    values: dict[str, Floats]


class Batch(NamedTuple):
    instance: Instance
    bytecodes: Sequence[tuple[Bytecode, Bytecode]]
    queue_limit: int
    initial_totals: Floats


class BatchResult(NamedTuple):
    """The final status, totals and machine records, with a row for each simulation of a `Batch`."""

    statuses: Ints
    totals: Floats
    machines: Records
    timelines: Records


class Accelerator(Protocol):
    def run(self, batch: Batch, should_stop: Callable[[], bool] = bool) -> BatchResult | None: ...


def get_result_columns(definitions: Definitions, plant: Plant | None) -> tuple[str, ...]:
    """Return the column names for `Simulator.summarize`. The last column is never NaN after a finished run."""
    if has_strict_maintenance(plant):
        return *definitions.objectives, MISSED_WINDOWS_COLUMN, "utilisation"
    return *definitions.objectives, "utilisation"


def compute_lookahead_time(plant: Plant) -> float:
    """Return how far past the current time `strict_maintenance` may read the calendars."""
    if not {"shifts", "downtime"} & set(plant.list_features()):
        return 0.0
    policies = [
        machine.maintenance
        for machine in plant.machines
        if machine.maintenance and machine.maintenance.rule == "strict"
    ]
    cycle = max((policy.interval + policy.window for policy in policies), default=0.0)
    return min((MAX_CONSECUTIVE_MAINTENANCE + 2) * cycle, get_max_calendar_time(plant) * _MAX_LOOKAHEAD_SHARE)


class Simulator:
    def __init__(self, shop: Shop, warmup: int, definitions: Definitions | None = None) -> None:
        self.shop = remove_oversized_modes(remove_closed_modes(shop))
        self.definitions = definitions or Definitions()
        self._instance = create_instance(self.shop, warmup)
        # The instance and its calendar's extent are replaced as one tuple, so that threads see a consistent pair.
        self._bounded_instance = (self._instance, math.inf)
        self._closure_times = [machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines]
        if needs_calendar(shop):
            total_work = self._instance.operations["remaining"][self._instance.jobs["first_operation"]].sum()
            work = total_work / len(shop.machines)
            self._calendar: BoundedCalendar | None = None
            self._extend_calendars(
                _EXPECTED_DELAY_FACTOR * (shop.jobs.release.max() + work) + compute_lookahead_time(shop.plant)
            )
        self._is_cost = [entry.function is cost for entry in self.definitions.objectives.values()]
        self._terminals = tuple(self.definitions.terminals)
        aggregations = np.array([entry.aggregation for entry in self.definitions.objectives.values()])
        self._initial_totals = np.where(aggregations == "max", -math.inf, 0.0)
        self._divisors = np.where(aggregations == "mean", len(self._instance.jobs) - warmup, 1.0)
        self._thread_local = threading.local()

    def assemble_pair(self, pair: RulePair) -> tuple[Bytecode, Bytecode]:
        return assemble_rule(pair.routing, self._terminals), assemble_rule(pair.sequencing, self._terminals)

    def run(self, pair: RulePair, queue_limit: int = NO_LIMIT, should_stop: Callable[[], bool] = bool) -> Floats | None:
        """Return the objectives in registry order: infinite if a queue exceeds `queue_limit`, None if stopped."""
        if not hasattr(self._thread_local, "state"):
            self._thread_local.state = create_simulation_state(self._instance)
        routing, sequencing = self.assemble_pair(pair)
        return self._run_programs(
            self._thread_local.state, load_program(routing), load_program(sequencing), queue_limit, should_stop
        )

    def summarize_run(self, values: Floats) -> tuple[list[float], list[MissedWindows]]:
        """Call `summarize` for this thread's latest run."""
        return self.summarize(values, self._thread_local.state.machines, self._thread_local.state.timelines)

    def summarize(
        self, values: Floats, machines: Records, timelines: Records
    ) -> tuple[list[float], list[MissedWindows]]:
        """Return a run's values for `get_result_columns`, and the strict windows that it missed."""
        row = values.tolist()
        missed = list[MissedWindows]()
        if self._instance.protects_windows:
            missed = find_missed_windows(self.shop, timelines)
            row.append(sum(entry.window_count for entry in missed))
        return [*row, self._compute_utilisation(machines, timelines)], missed

    def _compute_utilisation(self, machines: Records, timelines: Records) -> float:
        """Return processing time as a share of open time, from the first release to the last completion."""
        calendar = self._bounded_instance[0].calendar
        first = self._instance.jobs[0].release
        last = (machines["ready"] if calendar is None else timelines["operation_end"]).max()
        open_time = np.mean(
            [compute_open_time(calendar, machine, first, last) for machine in range(len(machines) if calendar else 1)]
        )
        return float(machines["processing_time"].mean() / open_time) if open_time > 0 else 0.0

    def run_batch(
        self,
        backend: Accelerator,
        codes: Sequence[tuple[Bytecode, Bytecode]],
        queue_limit: int,
        should_stop: Callable[[], bool],
    ) -> tuple[Floats, BatchResult] | None:
        """Run a batch on `backend`. Return a row of objectives for each pair, as `run` does, and the raw result."""
        while True:
            instance, valid_until = self._bounded_instance
            if (result := backend.run(Batch(instance, codes, queue_limit, self._initial_totals), should_stop)) is None:
                return None
            if self._check_calendar_extent(valid_until, result.timelines["operation_end"]):
                return self._compute_objectives(
                    result.statuses, result.totals, result.timelines["operation_end"]
                ), result

    def record_log(self, pair: RulePair, should_stop: Callable[[], bool] = bool) -> Records:
        """Run `pair` and return its activities and events in processing order. Empty if stopped."""
        entry_count = _LOG_ENTRIES_PER_OPERATION * len(self._instance.operations) + len(self._instance.jobs)
        state = None
        routing, sequencing = self.assemble_pair(pair)
        while state is None or entry_count > len(state.log):
            state = create_simulation_state(self._instance, entry_count)
            if (
                self._run_programs(state, load_program(routing), load_program(sequencing), NO_LIMIT, should_stop)
                is None
            ):
                return state.log[:0]
            entry_count = state.counters[0].log_length
        return state.log[:entry_count]

    def trace_decisions(self, pair: RulePair, max_candidates: int) -> tuple[DecisionTrace, DecisionTrace]:
        """Trace the routing and the sequencing decisions with several candidates, up to `max_candidates` each."""
        traces = [np.zeros((1 + max_candidates, 1 + len(self._terminals))) for _ in pair]
        codes = (assemble_rule(rule, self._terminals, is_traced=True) for rule in pair)
        routing, sequencing = map(load_program, codes, traces, strict=True)
        state = create_simulation_state(self._instance)
        self._run_programs(
            state,
            routing,
            sequencing,
            NO_LIMIT,
            lambda: state.counters[0].scored_count > _TRACE_WORK_FACTOR * max_candidates,
        )
        return self._read_trace(traces[0]), self._read_trace(traces[1])

    def _read_trace(self, trace: Floats) -> DecisionTrace:
        rows = trace[1 : 1 + int(trace[0, 0])]
        if len(rows) == len(trace) - 1:  # the last decision may be truncated
            rows = rows[rows[:, 0] != rows[-1, 0]]
        columns = np.ascontiguousarray(rows[:, 1:].T)
        return DecisionTrace(
            np.unique(rows[:, 0], return_inverse=True)[1], dict(zip(self._terminals, columns, strict=True))
        )

    def _run_programs(
        self,
        state: SimulationState,
        routing: Program,
        sequencing: Program,
        queue_limit: int,
        should_stop: Callable[[], bool],
    ) -> Floats | None:
        while True:
            instance, valid_until = self._bounded_instance
            totals = self._initial_totals.copy()
            state.counters[0].released_count = 0
            arguments = (
                self.definitions,
                instance,
                state,
                routing,
                sequencing,
                queue_limit,
                engine.DEFAULT_WORK_LIMIT,
                totals,
            )
            while (status := engine.advance_simulation(*arguments)) == engine.PAUSED:
                if should_stop():
                    return None
            end_times = state.timelines["operation_end"]
            if instance.calendar is not None and (end_times > self._closure_times).any():
                self._thread_local.closed_machine = int((end_times > self._closure_times).argmax())
            if self._check_calendar_extent(valid_until, end_times[None]):
                return self._compute_objectives(np.array([status]), totals[None], end_times[None])[0]
            routing.trace[:1] = 0.0
            sequencing.trace[:1] = 0.0

    def _check_calendar_extent(self, valid_until: float, end_times: Floats) -> bool:
        """Return whether the calendars covered runs with these `end_times`. If not, extend them for a rerun."""
        if valid_until == math.inf:
            return True
        last = end_times[(end_times <= self._closure_times).all(axis=1)].max(initial=0.0)
        required_time = LOOKAHEAD_FACTOR * last
        if required_time > valid_until:
            self._extend_calendars(required_time)
        return bool(required_time <= valid_until)

    def _compute_objectives(self, statuses: Ints, totals: Floats, end_times: Floats) -> Floats:
        values = totals / self._divisors
        if self.shop.plant.tariff:
            values[np.ix_(end_times.max(axis=1) > self.shop.plant.tariff.end + TIME_TOLERANCE, self._is_cost)] = (
                math.nan
            )
        else:
            values[:, self._is_cost] = math.nan
        values[(statuses != engine.DONE) | (end_times > self._closure_times).any(axis=1)] = math.inf
        return values

    def _extend_calendars(self, required_time: float) -> None:
        """Extend the calendars on demand, because the length of a run depends on the rules."""
        plant = self.shop.plant
        machine_indices = range(len(self.shop.machines))
        calendar = extend_calendar(
            plant,
            self._calendar,
            required_time,
            get_breakdowns=lambda until: [draw_breakdowns(self.shop, index, until) for index in machine_indices],
        )
        self._calendar = calendar
        instance = self._instance._replace(calendar=calendar.calendar_index, setups=build_setup_times(plant))
        self._bounded_instance = instance, calendar.valid_until

    def require_finished(self, name: str, values: Floats) -> None:
        """Raise if this thread's latest run, which had no queue limit, left work on a permanently closed machine."""
        if (machine := getattr(self._thread_local, "closed_machine", None)) is not None and np.isinf(values).all():
            raise InputError(
                f"rule pair {quote_value(name)} leaves work on machine {quote_value(self.shop.machines[machine].name)} "
                f"when it closes for good at {self.shop.clock.format_time(self._closure_times[machine])}"
            )
