"""Replays activities on all machines, with the jobs and resources that couple them."""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from paretoshop.model.schedule import Activity, Schedule, group_by_machine
from paretoshop.model.shop_index import Assignment, ShopIndex
from paretoshop.planning.initial_state import InitialState, JobProgress, apply_releases
from paretoshop.planning.load_replay import LoadReplay, Overload
from paretoshop.planning.machine_replay import (
    MachineHistory,
    MachineReplay,
    compute_ready_time,
    index_operations,
    is_history,
)


def merge_sequences(shop_index: ShopIndex, sequences: Iterable[Schedule]) -> Iterator[Activity]:
    """Yield the activities of the machines' `sequences` in order of time, and within an instant in order of step."""
    return heapq.merge(
        *sequences, key=lambda activity: (activity.start, activity.end, shop_index.find_operation(activity) or 0)
    )


class JobReplay:
    """The progress of each job, advanced from that of `state` operation by operation."""

    def __init__(self, shop_index: ShopIndex, state: InitialState) -> None:
        self._shop_index = shop_index
        self._progress = dict(state.job_progress)
        routes = shop_index.shop.routes
        job_count = len(shop_index.shop.jobs)
        free_counts = np.bincount(routes.get_operation_jobs()[state.free_operations], minlength=job_count)
        self._first_free_operations: list[int] = (routes.first_operation[1:] - free_counts).tolist()
        self._predecessors: dict[int, list[int]] = {}
        if (precedence := shop_index.shop.jobs.precedence) is not None:
            for predecessor, successor in precedence.tolist():
                self._predecessors.setdefault(successor, []).append(predecessor)

    def is_free(self, operation: int) -> bool:
        return operation >= self._first_free_operations[self._shop_index.operation_jobs[operation]]

    def is_next(self, operation: int) -> bool:
        """Return whether `operation` is the first free one of its job."""
        return operation == self._first_free_operations[self._shop_index.operation_jobs[operation]]

    def compute_arrival_time(self, operation: int, machine_index: int) -> float:
        """Return when the job reaches the machine for `operation`; inf while an operation before it is free."""
        if not self.is_next(operation):
            return math.inf
        shop = self._shop_index.shop
        job_index = self._shop_index.operation_jobs[operation]
        transport = shop.plant.transport
        if (progress := self._progress.get(job_index)) is not None:
            origin = progress.machine_index
            return progress.ready_time + (0.0 if origin is None else float(transport[origin, machine_index]))
        ready_time = max(map(self._get_completion, self._predecessors.get(job_index, ())), default=-math.inf)
        return ready_time + float(transport[-1, machine_index])

    def compute_entry_time(self, operation: int, machine_index: int) -> float:
        """Return the release plus the transport from the entry; -inf if no such transport precedes `operation`."""
        shop = self._shop_index.shop
        job_index = self._shop_index.operation_jobs[operation]
        transport_time = float(shop.plant.transport[-1, machine_index])
        if job_index in self._progress or not transport_time:
            return -math.inf
        return float(shop.jobs.release[job_index]) + transport_time

    def append_operation(self, assignment: Assignment, end: float) -> None:
        """An operation that is not the next one of its job changes nothing."""
        machine_index, job_index, operation = assignment[:3]
        if job_index is not None and operation is not None and self.is_next(operation):
            self._first_free_operations[job_index] += 1
            ready_time = compute_ready_time(self._shop_index, assignment, end)
            self._progress[job_index] = JobProgress(ready_time, machine_index)

    def update_state(self, state: InitialState) -> InitialState:
        operation_jobs = self._shop_index.shop.routes.get_operation_jobs()
        is_free = np.arange(len(operation_jobs)) >= np.array(self._first_free_operations)[operation_jobs]
        job_progress = apply_releases(self._shop_index.shop, self._progress, is_free)
        return replace(state, free_operations=np.flatnonzero(is_free), job_progress=job_progress)

    def _get_completion(self, job_index: int) -> float:
        if self.is_free(self._shop_index.get_operations(job_index)[-1]):
            return math.inf
        return self._progress[job_index].ready_time


class ShopReplay:
    """The state of the whole shop, advanced from `state` activity by activity. `planned` has the work to come."""

    def __init__(self, shop_index: ShopIndex, state: InitialState, now: float, planned: Schedule) -> None:
        self._shop_index = shop_index
        self._now = now
        self.jobs = JobReplay(shop_index, state)
        self._loads = LoadReplay(shop_index, now)
        self.machines = _replay_machines(shop_index, now, state.history)
        self._last_operations = {
            activity.machine: operation
            for operation, activity in sorted(
                index_operations(shop_index, planned).items(), key=lambda item: item[1].start
            )
            if activity.machine in self.machines and self.jobs.is_free(operation)
        }
        for activity in state.fixed_activities:
            self.append_activity(activity)

    def can_append(self, activity: Activity) -> bool:
        """Return whether `activity` is feasible at its own times, after those so far. History always is."""
        if is_history(activity, self._now):
            return True
        replay = self.machines[activity.machine]
        if not replay.can_append(activity):
            return False
        operation = replay.resolve_activity(activity).operation
        if activity.kind == "job" and operation is not None and activity.start >= self._now:
            arrival_time = self.jobs.compute_arrival_time(operation, replay.machine_index)
            if activity.start < max(
                arrival_time, self.jobs.compute_entry_time(operation, replay.machine_index)
            ) - self._shop_index.get_tolerance(activity.end):
                return False
        return self.find_overload(activity, self._now) is None

    def find_overload(self, activity: Activity, since: float) -> Overload | None:
        """Leave room for the idle power of machines that stay on for their planned operations."""
        waiting_machines = (
            self.machines[name] for name, operation in self._last_operations.items() if self.jobs.is_free(operation)
        )
        loads = self._loads.list_loads(self.machines[activity.machine], activity, waiting_machines)
        return self._loads.find_overload(loads, since)

    def append_activity(self, activity: Activity) -> None:
        replay = self.machines[activity.machine]
        self._loads.add_loads(self._loads.list_loads(replay, activity))
        if activity.kind == "job":
            self.jobs.append_operation(replay.resolve_activity(activity), activity.end)
        replay.append_activity(activity)


def create_machine_histories(shop_index: ShopIndex, now: float, retained: Schedule) -> list[MachineHistory]:
    """Return the state of each machine after `retained`, the history and the fixed activities."""
    return [replay.create_history() for replay in _replay_machines(shop_index, now, retained).values()]


def _replay_machines(shop_index: ShopIndex, now: float, activities: Schedule) -> dict[str, MachineReplay]:
    activities_by_machine = group_by_machine(activities)
    return {
        name: MachineReplay(shop_index, machine_index, now, activities_by_machine.get(name, ()))
        for name, machine_index in shop_index.machine_indices.items()
    }
