"""A simulation state with growable arrays, advanced by one reported event at a time."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paretoshop.model.calendar_extent import build_calendar, estimate_extent
from paretoshop.model.kernel_data import build_setup_times
from paretoshop.model.shop import Shop
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats, Records, compute_offsets
from paretoshop.simulation import engine, event_queue, machine_timing
from paretoshop.simulation.bytecode import assemble_rule, load_program
from paretoshop.simulation.instance import FAR_FUTURE, compute_remaining_work, create_instance
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.route_constraints import RouteConstraints, get_wait
from paretoshop.simulation.simulator import LOOKAHEAD_FACTOR, NO_LIMIT, compute_lookahead_time
from paretoshop.simulation.state import count_reservations, create_simulation_state
from paretoshop.simulation.strict_maintenance import find_maintenance_start
from paretoshop.timing.calendar_index import add_working_time, find_next_open_time
from paretoshop.timing.maintenance_windows import RUNNING

_MIN_QUEUE_CAPACITY = 16
_MAX_BACKLOG_OPERATIONS = 100  # of the longest duration, for which calendars are built ahead


class Mode(NamedTuple):
    machine: int
    duration: float
    power: float
    family: int
    wait: float = 0.0
    is_unsplittable: bool = False


class JobData(NamedTuple):
    due: float
    weight: float
    family: int
    operations: Sequence[Sequence[Mode]]  # the unfinished ones
    done_count: int = 0  # of the operations before those


def _grow_array(array: Records, min_length: int) -> Records:
    if min_length <= len(array):
        return array
    return np.concatenate([array, np.zeros(max(min_length, len(array)), array.dtype)], dtype=array.dtype)


def clear_progress(shop: Shop) -> Shop:
    """Return `shop` with all of its work open."""
    routes = shop.routes
    if routes.status is None:
        return shop
    routes = routes.replace_progress([math.nan] * len(routes.operation_number))
    return replace(shop, routes=replace(routes, remaining_duration=None))


class LiveState:
    """Runs the kernel with each event as the only pending one. The events that it then schedules give the answer."""

    def __init__(self, shop: Shop, rules: RulePair, protects_windows: bool) -> None:
        self._shop = shop
        self._definitions = Definitions()
        self._programs = [load_program(assemble_rule(rule, tuple(self._definitions.terminals))) for rule in rules]
        self._totals = np.zeros(len(self._definitions.objectives))
        # Jobs that the tables do not list can arrive even if all listed ones are done.
        is_all_done = not shop.routes.is_open.any()
        template = create_instance(replace(shop, routes=replace(shop.routes, status=None)) if is_all_done else shop, 0)
        constraints = template.constraints
        empty = {name: getattr(template, name)[:0] for name in ("jobs", "operations", "modes")}
        self.instance = template._replace(
            **empty,
            queue_offsets=np.zeros_like(template.queue_offsets),
            constraints=constraints and RouteConstraints(*(array[:0] for array in constraints)),
            setups=build_setup_times(shop.plant),
            protects_windows=protects_windows and template.protects_windows,
        )
        self.state = create_simulation_state(self.instance)
        self._mean_repair_times = template.mean_repair_times.copy()
        self.job_count = 0
        self._operation_count = 0
        self._mode_count = 0
        self._breakdowns: list[list[list[float]]] = [[] for _ in shop.machines]
        self._calendar_extent = 0.0
        self._max_duration = float(shop.routes.duration.max())
        self._rebuild_calendar(0.0)
        self._ensure_capacity(1, 1, 1)
        compute_remaining_work(
            self.instance.operations[:0], self.instance.modes, self.instance.transport_times, np.zeros(0)
        )
        self._advance_kernel(0)  # compile now, not on the first event

    def is_down(self, machine: int) -> bool:
        return bool(self._breakdowns[machine]) and self._breakdowns[machine][-1][1] == math.inf

    def get_next_maintenance_start(self, machine: int, now: float) -> float | None:
        """Return the start of a future maintenance that is scheduled or that the idle machine will get, or None."""
        timelines = self.state.timelines
        if (scheduled_start := timelines["maintenance_start"].item(machine)) >= now:
            return scheduled_start
        window_start = timelines["window_start"].item(machine)
        if (
            window_start == math.inf
            or timelines["is_processing"].item(machine)
            or self.instance.machines["basis"].item(machine) == RUNNING
        ):
            return None
        return float(
            find_maintenance_start(self.instance, machine, window_start, timelines["busy_until"].item(machine))[0]
        )

    def release_job(self, now: float, job: JobData, is_deferred: bool) -> None:
        """With `is_deferred`, the job is not routed until `resume_job`."""
        first_operation = self._operation_count
        operation_count = len(job.operations)
        mode_count = sum(map(len, job.operations))
        self._ensure_capacity(self.job_count + 1, first_operation + operation_count, self._mode_count + mode_count)
        instance = self.instance
        due = job.due if job.due < math.inf else now + FAR_FUTURE
        instance.jobs[self.job_count] = now, due, job.weight, first_operation, job.family
        operations = instance.operations[first_operation : first_operation + operation_count]
        for position, modes in enumerate(job.operations):
            operations[position] = (
                0.0,
                0.0,
                self._mode_count,
                len(modes),
                job.done_count + position,
                operation_count - 1 - position,
            )
            rows = slice(self._mode_count, self._mode_count + len(modes))
            instance.modes[rows] = [(mode.duration, mode.wait, mode.power, mode.machine, mode.family) for mode in modes]
            if instance.constraints:
                instance.constraints.modes[rows] = [(mode.wait, mode.is_unsplittable) for mode in modes]
            self._mode_count += len(modes)
        medians = [statistics.median(mode.duration for mode in modes) for modes in job.operations]
        compute_remaining_work(operations, instance.modes, instance.transport_times, np.array(medians, float))
        if instance.constraints:  # a deferred job has one predecessor, which the kernel never completes
            instance.constraints.jobs[self.job_count] = 0.0, is_deferred, 0, 0, job.done_count > 0
        self.job_count += 1
        self._operation_count += operation_count
        self._handle_event(now)

    def resume_job(self, now: float, job: int) -> None:
        self._handle_event(now, arrival=len(self.instance.jobs) + job)

    def get_wait(self, job: int) -> float:
        """Return the wait after the operation that `job` was last routed for."""
        return float(get_wait(self.instance.constraints, self.state.job_states["mode"].item(job)))

    def get_duration(self, job: int) -> float:
        """Return the duration of the operation that `job` was last routed for."""
        return float(self.instance.modes["duration"][self.state.job_states["mode"].item(job)])

    def record_arrival(self, now: float, job: int, machine: int) -> None:
        queue_offsets = self.instance.queue_offsets
        if self.state.machines["count"].item(machine) >= queue_offsets.item(machine + 1) - queue_offsets.item(machine):
            self._grow_queues()
        self.state.job_states["arrival_time"][job] = now
        self._handle_event(now, arrival=job)

    def record_finish(self, now: float, job: int, machine: int) -> None:
        timelines = self.state.timelines
        if (expected_end := timelines["busy_until"].item(machine)) != now:
            if self.instance.machines["basis"].item(machine) == RUNNING:
                window_start = timelines["window_start"].item(machine)
                timelines["window_start"][machine] = (
                    window_start + now - expected_end if window_start > expected_end else min(window_start, now)
                )
            timelines["busy_until"][machine] = now
        self._handle_event(now, finish=job)

    def wake_machine(self, now: float, machine: int) -> None:
        self._handle_event(now, finish=len(self.instance.jobs) + machine)

    def record_breakdown(self, now: float, machine: int, expected_duration: float | None) -> None:
        self._breakdowns[machine].append([now, math.inf])
        self.instance.mean_repair_times[machine] = expected_duration or self._mean_repair_times[machine] or FAR_FUTURE
        self._rebuild_calendar(now)

    def record_repair(self, now: float, machine: int) -> None:
        self._breakdowns[machine][-1][1] = now
        self._rebuild_calendar(now)

    def _handle_event(self, now: float, arrival: int | None = None, finish: int | None = None) -> None:
        if LOOKAHEAD_FACTOR * now > self._calendar_extent:
            self._rebuild_calendar(now)
        event_queue.replace_events(self.state.arrivals, math.inf if arrival is None else now, arrival or 0)
        event_queue.replace_events(self.state.finishes, math.inf if finish is None else now, finish or 0)
        self._advance_kernel(1)

    def _advance_kernel(self, work_limit: int) -> None:
        routing, sequencing = self._programs
        engine.advance_simulation(
            self._definitions, self.instance, self.state, routing, sequencing, NO_LIMIT, work_limit, self._totals
        )

    def _rebuild_calendar(self, now: float) -> None:
        """Rebuild the calendar with the breakdowns known at `now`. An unrepaired one lasts to the calendar's extent."""
        plant = self._shop.plant
        if LOOKAHEAD_FACTOR * now >= self._calendar_extent:
            backlog = _MAX_BACKLOG_OPERATIONS * self._max_duration + LOOKAHEAD_FACTOR * compute_lookahead_time(plant)
            self._calendar_extent = estimate_extent(plant, 2 * LOOKAHEAD_FACTOR * now, backlog)

        def get_breakdowns(until: float) -> list[Floats]:
            return [np.minimum(np.array(intervals).reshape(-1, 2), until) for intervals in self._breakdowns]

        calendar = build_calendar(plant, 0.0, self._calendar_extent, get_breakdowns).calendar_index
        self.instance = self.instance._replace(calendar=calendar)
        self.state.timelines["cache_valid_until"] = 0.0
        for machine in np.flatnonzero(self.state.timelines["is_processing"]).tolist():
            timeline = self.state.timelines[machine]
            actual_calendar = machine_timing.get_actual_calendar(self.instance, machine)
            start = find_next_open_time(calendar, actual_calendar, timeline.operation_start)
            machine_timing.set_operation_times(
                self.instance,
                self.state,
                machine,
                start,
                add_working_time(calendar, actual_calendar, start, timeline.operation_duration),
            )

    def _ensure_capacity(self, job_count: int, operation_count: int, mode_count: int) -> None:
        instance = self.instance
        if (
            job_count > len(instance.jobs)
            or operation_count > len(instance.operations)
            or mode_count > len(instance.modes)
        ):
            self.instance = instance._replace(
                jobs=_grow_array(instance.jobs, job_count),
                operations=_grow_array(instance.operations, operation_count),
                modes=_grow_array(instance.modes, mode_count),
            )
            if constraints := instance.constraints:
                constraints = constraints._replace(
                    modes=_grow_array(constraints.modes, mode_count), jobs=_grow_array(constraints.jobs, job_count)
                )
                self.instance = self.instance._replace(constraints=constraints)
            self.instance.jobs["release"][self.job_count :] = math.inf
            self.state = self.state._replace(
                job_states=_grow_array(self.state.job_states, len(self.instance.jobs)),
                reservations=_grow_array(self.state.reservations, count_reservations(self.instance)),
            )

    def _grow_queues(self) -> None:
        counts = self.state.machines["count"].astype(np.int64)
        old_offsets = self.instance.queue_offsets
        queue_offsets = compute_offsets(2 * counts + _MIN_QUEUE_CAPACITY)
        queues = np.zeros(queue_offsets[-1], self.state.queues.dtype)
        for machine, count in enumerate(counts.tolist()):
            queues[queue_offsets[machine] :][:count] = self.state.queues[old_offsets[machine] :][:count]
        self.instance = self.instance._replace(queue_offsets=queue_offsets)
        self.state = self.state._replace(queues=queues)
