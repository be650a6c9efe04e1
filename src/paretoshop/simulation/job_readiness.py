"""Defers the routing of a job until its wait has elapsed, or until its predecessors are complete.

A deferred job resumes by an event in `state.arrivals`, whose id is its index plus `len(instance.jobs)`. Until then,
its `arrival_time` is the earliest time to resume, and its `machine` is its location. `constraints` is a separate
argument, so that Numba prunes these branches when it is None.
"""

from paretoshop.runtime.jit import inline, signed, unsigned
from paretoshop.simulation import event_queue
from paretoshop.simulation.instance import Instance
from paretoshop.simulation.route_constraints import RouteConstraints
from paretoshop.simulation.state import SimulationState


@inline
def _schedule_resumption(instance: Instance, state: SimulationState, time: float, job: int) -> None:
    event_queue.push_event(state.arrivals, time, len(instance.jobs) + signed(job))


@inline
def reset_precedence(constraints: RouteConstraints | None, state: SimulationState) -> None:
    if constraints is not None:
        for job in range(len(state.job_states)):
            state.job_states[job].completed_predecessor_count = 0
            state.job_states[job].arrival_time = constraints.jobs[job].ready_time


@inline
def defer_release(
    constraints: RouteConstraints | None, instance: Instance, state: SimulationState, now: float, job: int
) -> bool:
    """Return whether the released `job` waits at `now`, for a predecessor or after a finished operation."""
    if constraints is None:
        return False
    job_state = state.job_states[job]
    job_state.machine = len(state.machines)
    if job_state.completed_predecessor_count < constraints.jobs[job].predecessor_count:
        return True
    if job_state.arrival_time > now:
        _schedule_resumption(instance, state, job_state.arrival_time, job)
    return job_state.arrival_time > now


@inline
def defer_next_operation(
    constraints: RouteConstraints | None, instance: Instance, state: SimulationState, now: float, job: int
) -> bool:
    """Return whether the operation that `job` has just finished has a wait."""
    if constraints is None:
        return False
    job_state = state.job_states[job]
    wait = constraints.modes[job_state.mode].wait
    if wait > 0:
        job_state.arrival_time = now + wait
        _schedule_resumption(instance, state, job_state.arrival_time, job)
    return wait > 0


@inline
def complete_job(
    constraints: RouteConstraints | None, instance: Instance, state: SimulationState, now: float, job: int
) -> None:
    """Set the end of `job`, whose last operation finishes at `now`, and notify its successors."""
    job_state = state.job_states[job]
    exit_time = instance.transport_times[job_state.machine, unsigned(len(state.machines))]
    if constraints is None:
        job_state.end = now + exit_time
        return
    job_state.end = now + constraints.modes[job_state.mode].wait + exit_time
    first = signed(constraints.jobs[job].first_successor)
    for index in range(first, first + signed(constraints.jobs[job].successor_count)):
        successor = constraints.successors[index]
        successor_state = state.job_states[successor]
        successor_state.completed_predecessor_count += 1
        successor_state.arrival_time = max(successor_state.arrival_time, job_state.end)
        if (
            successor < signed(state.counters[0].released_count)
            and successor_state.completed_predecessor_count == constraints.jobs[successor].predecessor_count
        ):
            _schedule_resumption(instance, state, successor_state.arrival_time, successor)
