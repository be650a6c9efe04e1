"""Necessary conditions for a valid plan. They reject most infeasible input before any search."""

import math

import numpy as np

from paretoshop.errors import InfeasibleError, quote_value
from paretoshop.model.shop import Shop
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.limits import describe_closure, find_end_limit
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.timing.calendar_index import compute_end_time, compute_open_time

_MAX_MACHINE_SETS = 50


def require_feasible(shop: Shop, initial_state: InitialState, problem: Problem, objectives: tuple[str, ...]) -> None:
    if problem.side_constraints and len(problem.jobs):
        _require_capacity(shop, initial_state, problem, objectives)
        _require_disjoint_pins(shop, initial_state, problem)


def _require_capacity(shop: Shop, initial_state: InitialState, problem: Problem, objectives: tuple[str, ...]) -> None:
    """The jobs that are confined to a set of machines must fit into the open time of those machines."""
    limit, limit_name, causes = find_end_limit(shop, objectives, initial_state.now)
    end_times = np.minimum([machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines], limit)
    if problem.side_constraints is None or np.isinf(end_times).all():
        return
    start_times = np.maximum(problem.side_constraints.initial_states["time"], problem.jobs["release"].min())
    capacity = np.array(
        [
            compute_open_time(problem.calendar, machine_index, start, end) if end < math.inf else math.inf
            for machine_index, (start, end) in enumerate(zip(start_times.tolist(), end_times.tolist(), strict=True))
        ]
    )
    duration = problem.modes["duration"]
    is_eligible = duration < math.inf
    min_duration = duration.min(axis=1)
    machine_sets, counts = np.unique(is_eligible, axis=0, return_counts=True)
    for machines in (is_eligible.any(axis=0), *machine_sets[np.argsort(-counts)[:_MAX_MACHINE_SETS]]):
        workload = min_duration[~is_eligible[:, ~machines].any(axis=1)].sum()
        available = capacity[machines].sum()
        if workload > available + TIME_TOLERANCE:
            names = ", ".join(shop.machines[index].name for index in np.flatnonzero(machines))
            closed = [shop.machines[index] for index in np.flatnonzero(machines & (end_times < limit))]
            is_limited = len(closed) < machines.sum()
            deadline = f" before {limit_name} at {shop.clock.format_time(limit)}" if is_limited else ""
            raise InfeasibleError(
                *(causes if is_limited else ()),
                *(describe_closure(shop, machine) for machine in closed),
                f"the jobs on {quote_value(names)} need at least {shop.clock.format_duration(workload)}, but only "
                f"{shop.clock.format_duration(available)} are available{deadline}",
            )


def _require_disjoint_pins(shop: Shop, initial_state: InitialState, problem: Problem) -> None:
    duration = problem.modes["duration"]
    pinned_start = initial_state.pinned_start[initial_state.free_operations]
    pinned = np.flatnonzero(~np.isnan(pinned_start) & ((duration < math.inf).sum(axis=1) == 1))
    occupied = {
        machine_index: (history.end_time, history.last_activity)
        for machine_index, history in enumerate(initial_state.machine_histories)
        if history.last_activity
    }
    errors = []
    for job_index in pinned[np.lexsort((duration[pinned].min(axis=1), pinned_start[pinned]))].tolist():
        machine_index = int(duration[job_index].argmin())
        start = float(pinned_start[job_index])
        name = f"job {quote_value(shop.jobs.names[initial_state.free_operations[job_index]])}"
        busy_until, occupant = occupied.get(machine_index, (-math.inf, ""))
        if busy_until > start + shop.clock.resolution + TIME_TOLERANCE:
            errors.append(
                f"{name} is pinned to start at {shop.clock.format_time(start)}, but {occupant} occupies "
                f"{quote_value(shop.machines[machine_index].name)} until {shop.clock.format_time(busy_until)}"
            )
        else:
            end = compute_end_time(problem.calendar, machine_index, start, duration[job_index, machine_index])
            occupied[machine_index] = float(end), name
    if errors:
        raise InfeasibleError(*errors)
