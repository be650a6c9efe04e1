"""Replays a plan under breakdowns and other durations. Each operation keeps its machine and its sequence position."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from paretoshop.model.calendar import complement_intervals
from paretoshop.model.calendar_extent import BreakdownSource, get_max_calendar_time
from paretoshop.model.shop import Shop
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.job_timeline import get_operation_mask
from paretoshop.planning.solvers.fixed_sequence.bounds import compute_idle_times
from paretoshop.planning.solvers.fixed_sequence.evaluator import SequenceEvaluator
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.timing.calendar_index import (
    CalendarIndex,
    compute_end_time,
    compute_open_time,
    create_calendar_index,
    find_next_open_time,
)

_EXTENT_GROWTH_FACTOR = 4
_MAX_EXTENSIONS = 4
_BREAKDOWN_HORIZON_FACTOR = 1.5  # breakdowns are drawn for this multiple of the time that a replay is known to reach


class RunSample(NamedTuple):
    """The random inputs of one run, which all plans share."""

    duration_factors: Floats  # by operation of the shop
    get_breakdowns: BreakdownSource
    calendars: dict[tuple[bytes, float], CalendarIndex]  # a cache, by the planned calendars and the breakdown horizon


def _round_up_to_power_of_two(time: float) -> float:
    """Similar plans then have equal extents and breakdown horizons, and can share their calendars."""
    return math.ldexp(1.0, math.frexp(time)[1])


class _FixedOperation(NamedTuple):
    """An operation that is in progress at the rescheduling time, or follows a setup that is."""

    operation: int
    job: int
    machine: int
    start: float  # of the remaining work
    end: float
    remaining_time: float  # in the machine's open time
    lag: float  # from its end to its job's ready time
    source_nodes: Ints  # of the jobs that wait for it
    load_indices: Ints  # into `Resources.fixed_loads`, of the reservations that end with it


def _relax_shop(shop: Shop) -> Shop:
    """Return `shop` without a horizon, prices and enforced maintenance, and with a distinct calendar for each machine.

    The empty downtime interval keeps machines with equal shifts from sharing the calendars of their resources.
    """
    machines = tuple(
        replace(
            machine,
            calendar=replace(machine.calendar, downtime=(*machine.calendar.downtime, (-index, -index))),
            maintenance=machine.maintenance and replace(machine.maintenance, rule="soft"),
        )
        for index, machine in enumerate(shop.machines)
    )
    return replace(shop, plant=replace(shop.plant, machines=machines, tariff=None), horizon=math.inf)


class PlanReplay(SequenceEvaluator):
    """`state` holds the plan. Only an operation that the plan delays on purpose keeps its start."""

    def __init__(self, shop: Shop, state: InitialState) -> None:
        super().__init__(_relax_shop(shop), state)
        self._now = state.now or 0.0
        self._closure_times = np.array([entry.calendar.find_permanent_closure(shop.clock) for entry in shop.machines])
        self._extensions_left = _MAX_EXTENSIONS
        self._prepare_replay()

    def clone(self) -> Self:
        """Return a replay with its own mutable state, for another thread."""
        clone = copy.copy(self)
        clone._instance = copy.copy(self._instance)
        clone._graph = clone._instance.create_graph()
        return clone

    def _estimate_extent(self) -> float:
        max_extent = get_max_calendar_time(self._request.shop.plant)
        return min(_round_up_to_power_of_two(super()._estimate_extent()), max_extent)

    def _prepare_replay(self) -> None:
        instance = self._instance
        self._problem = problem = instance.problem
        self._genes = genes = self.encode_schedule()
        self.evaluate_genes(genes)
        idle_times = np.zeros(len(problem.operations))
        compute_idle_times(problem, self._graph, idle_times)
        genes["earliest_start"][idle_times[genes["node"]] <= self.time_tolerance] = 0.0
        self._planned_timings = self._graph.timings.copy()
        self._mode_operations = instance.shop.routes.get_mode_operations()[instance.shop_modes]
        self._calendar_machines = self._find_calendar_machines()
        assert problem.calendar is not None
        self._open_intervals = [
            np.column_stack([segments["start"], segments["end"]])
            for first, count in problem.calendar.calendars[["first", "count"]].tolist()
            for segments in [problem.calendar.segments[first : first + count]]
        ]
        self._closed_intervals = [complement_intervals(rows, rows[0, 0], math.inf) for rows in self._open_intervals]
        self._calendar_key = b"".join(array.tobytes() for array in (self._calendar_machines, *self._open_intervals))
        # Resources often have their machine's hours. Equal calendars of one machine stay equal under its breakdowns.
        keys = zip(self._calendar_machines.tolist(), (rows.tobytes() for rows in self._open_intervals), strict=True)
        first_indices: dict[tuple[int, bytes], int] = {}
        self._distinct_calendars, self._distinct_calendar_indices = np.unique(
            [first_indices.setdefault(key, index) for index, key in enumerate(keys)], return_inverse=True
        )
        self._max_unsplit_durations = np.maximum(
            problem.modes["duration"], self._compute_longest_periods()[problem.modes["machine"]]
        )
        self._fixed_operations = self._list_fixed_operations()

    def _find_calendar_machines(self) -> Ints:
        """Return the machine of each calendar. Those after the machines' own are intersections with working hours."""
        problem = self._problem
        assert problem.calendar is not None
        machines = np.arange(len(problem.calendar.calendars))
        if problem.resources is not None:
            for calendar_index, intersections in enumerate(problem.resources.work_calendars):
                machines[intersections[intersections > 0]] = machines[calendar_index]
        return machines

    def _compute_longest_periods(self) -> Floats:
        """Return by machine an unbroken open time that each of its calendars has within the extent."""
        periods = np.full(len(self._problem.machines), math.inf)
        lengths = [np.diff(rows.clip(self._now, self._extent)).max() for rows in self._open_intervals]
        np.minimum.at(periods, self._calendar_machines, lengths)
        return periods

    def _list_fixed_operations(self) -> list[_FixedOperation]:
        instance = self._instance
        problem = self._problem
        shop = instance.shop
        state = instance.initial_state
        precedence = np.zeros((0, 2), np.int64) if shop.jobs.precedence is None else shop.jobs.precedence
        fixed_operations = []
        for row in instance.fixed_rows[get_operation_mask(instance.fixed_rows)]:
            job, machine, end = int(row["job"]), int(row["machine"]), float(row["end"])
            start = max(float(row["start"]), self._now)
            waiting_jobs = [job]
            if row["operation"] == shop.routes.first_operation[job + 1] - 1:
                waiting_jobs = precedence[precedence[:, 0] == job, 1].tolist()
            sources = np.flatnonzero(np.isin(instance.operations.sources, waiting_jobs))
            load_indices = np.zeros(0, np.int64)
            if problem.resources is not None:
                loads = problem.resources.fixed_loads
                is_held = np.isin(loads["resource"], row["resources"])
                load_indices = np.flatnonzero(is_held & (abs(loads["end"] - end) <= TIME_TOLERANCE))
            remaining_time = compute_open_time(problem.calendar, machine, start, end)
            lag = state.job_progress[job].ready_time - end
            source_nodes = instance.operations.first_source + sources
            fixed_operations.append(
                _FixedOperation(
                    int(row["operation"]), job, machine, start, end, remaining_time, lag, source_nodes, load_indices
                )
            )
        return fixed_operations

    def compute_completions(self, sample: RunSample) -> Floats:
        """Return the completion by job: NaN if it has no work left, and inf if it is never complete."""
        reached_time = float(self._planned_timings["end"].max())
        while True:
            until = self._now + _round_up_to_power_of_two(_BREAKDOWN_HORIZON_FACTOR * (reached_time - self._now))
            if (key := (self._calendar_key, until)) not in sample.calendars:
                sample.calendars[key] = self._build_calendar(sample.get_breakdowns(until))
            completions = self._replay_plan(sample.duration_factors, sample.calendars[key])
            ends = self._graph.timings["end"]
            is_past_closure = (self.get_times("end") > self._closure_times[self._get_machines()]).any()
            if ends.max() > self._extent and not is_past_closure and self._grow_extent():
                continue
            reached_time = float(ends[ends <= self._extent].max(initial=0.0))
            if reached_time <= until:
                return completions

    def _get_machines(self) -> Ints:
        return self._graph.nodes["machine"][: self.operation_count]

    def _grow_extent(self) -> bool:
        max_extent = get_max_calendar_time(self._instance.shop.plant)
        if not self._extensions_left or self._extent >= max_extent:
            return False
        self._extensions_left -= 1
        self._extent = min(_EXTENT_GROWTH_FACTOR * self._extent, max_extent)
        self._build_instance()
        self._prepare_replay()
        return True

    def _build_calendar(self, breakdowns: Sequence[Floats]) -> CalendarIndex:
        assert self._problem.calendar is not None
        if not any(map(len, breakdowns)):
            return self._problem.calendar
        calendars = []
        for index in self._distinct_calendars.tolist():
            machine = self._calendar_machines[index]
            intervals = self._open_intervals[index]
            if len(breakdowns[machine]):
                closed_intervals = np.concatenate([self._closed_intervals[index], breakdowns[machine]])
                intervals = complement_intervals(closed_intervals, intervals[0, 0], math.inf)
            calendars.append((intervals[:, 0], intervals[:, 1], np.zeros(len(intervals))))
        return create_calendar_index(calendars, self._distinct_calendar_indices.tolist())

    def _replay_plan(self, duration_factors: Floats, calendar: CalendarIndex) -> Floats:
        instance = self._instance
        problem = self._problem
        modes = problem.modes.copy()
        modes["duration"] *= duration_factors[self._mode_operations]
        modes["is_splittable"] |= modes["duration"] > self._max_unsplit_durations
        resources = problem.resources and problem.resources._replace(fixed_loads=problem.resources.fixed_loads.copy())
        instance.problem = problem._replace(modes=modes, calendar=calendar, resources=resources)
        completions = self._evaluate_problem(duration_factors)
        if self._graph.profile is not None and self._graph.profile.state["has_overflowed"][0]:
            self._graph = instance.create_graph()  # with room for the reservations that the breakdowns split
            completions = self._evaluate_problem(duration_factors)
        return completions

    def _evaluate_problem(self, duration_factors: Floats) -> Floats:
        completions = np.full(len(self._instance.shop.jobs), math.nan)
        self._initialize_constant_nodes(duration_factors, completions)
        self.evaluate_genes(self._genes)
        operations = self._problem.operations[: self.operation_count]
        ready_times = np.where(self.get_times("end") > self._extent, math.inf, self.get_times("ready"))
        completions[operations["job"][operations["is_last"]]] = ready_times[operations["is_last"]]
        return completions

    def _initialize_constant_nodes(self, duration_factors: Floats, completions: Floats) -> None:
        """Retime the fixed operations, and locate each machine's start node in the current calendar."""
        problem = self._instance.problem
        timings = self._graph.timings
        machine_count = len(problem.machines)
        first_start_node = self.operation_count + machine_count
        timings[first_start_node:] = self._planned_timings[first_start_node:]
        for fixed in self._fixed_operations:
            duration = fixed.remaining_time * duration_factors[fixed.operation]
            end = compute_end_time(problem.calendar, fixed.machine, fixed.start, duration)
            completions[fixed.job] = end + fixed.lag
            np.maximum.at(timings["end"], first_start_node + fixed.machine, end)
            np.maximum.at(timings["ready"], fixed.source_nodes, end + fixed.lag)
            if problem.resources is not None:
                problem.resources.fixed_loads["end"][fixed.load_indices] = max(end, fixed.end)
        start_timings = timings[first_start_node : first_start_node + machine_count]
        positions = [
            find_next_open_time(problem.calendar, machine, end)[1:]
            for machine, end in enumerate(start_timings["end"].tolist())
        ]
        for name, values in zip(("open_end", "cumulative_price", "segment"), zip(*positions, strict=True), strict=True):
            start_timings[name] = values
