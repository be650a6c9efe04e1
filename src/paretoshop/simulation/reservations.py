"""The operations that each machine expects, and the delay that routing one more to it would cause.

A routed job has a *committed* reservation until its operation starts, and a *tentative* one for its next operation,
on the machine of its shortest path. A machine has a circular doubly linked list of each type, newest first.
Reservations exist only while a rule reads an urgency terminal. Their code is marked cold, because its register
pressure would otherwise slow all other rules by a tenth.
"""

import math

from paretoshop.runtime.arrays import Records
from paretoshop.runtime.branch_hints import mark_cold
from paretoshop.runtime.jit import Record, inline, signed, subroutine, unsigned
from paretoshop.simulation import urgency
from paretoshop.simulation.instance import Instance
from paretoshop.simulation.route_constraints import get_transport_time, get_wait
from paretoshop.simulation.state import SimulationState

_COMMITTED, _TENTATIVE = range(2)
_MAX_VISITED_RESERVATIONS = 32  # in each list; bounds the time of a decision when queues are long
_TENTATIVE_PROBABILITY = 0.25  # that a conflict with a tentative reservation occurs; that job can still be rerouted
_CAPACITY_PRICE = 0.15  # the indirect delay to each expected job, as a share of the duration added to its machine


@inline
def _get_head_index(machine: int, list_type: int) -> int:
    return unsigned(2 * signed(machine) + list_type)


@inline
def _get_reservation_index(state: SimulationState, job: int, list_type: int) -> int:
    return unsigned(2 * (len(state.machines) + signed(job)) + list_type)


@inline
def reset_reservations(state: SimulationState) -> None:
    urgency.reset_averages(state.counters[0])
    for index in range(2 * len(state.machines)):
        state.reservations[index].next = index
        state.reservations[index].previous = index


@inline
def remove_committed_reservation(state: SimulationState, job: int) -> None:
    mark_cold()
    _unlink_reservation(state.reservations, _get_reservation_index(state, job, _COMMITTED))


@inline
def prepare_routing(instance: Instance, state: SimulationState, now: float, job: int, source: int, picked: int) -> None:
    """Set the context of the decision. `picked` is the job that `source` is about to start, or negative."""
    mark_cold()
    context = state.counters[0]
    operation_index = state.job_states[job].operation
    operation = instance.operations[operation_index]
    if operation_index != instance.jobs[job].first_operation:
        _unlink_reservation(state.reservations, _get_reservation_index(state, job, _TENTATIVE))
    context.source = source
    context.source_free_time = now
    if picked >= 0:
        remove_committed_reservation(state, picked)
        context.source_free_time += instance.modes[state.job_states[unsigned(picked)].mode].duration
    min_time = math.inf
    for mode_index in range(operation.first_option, operation.first_option + operation.options):
        mode = instance.modes[mode_index]
        trip = get_transport_time(instance.constraints, instance.transport_times, job, source, mode.machine)
        min_time = min(min_time, trip + mode.duration + mode.path)
    context.min_remaining_time = min_time


@inline
def add_reservations(instance: Instance, state: SimulationState, now: float, job: int, picked: int) -> None:
    """Reserve the machine that `job` was just routed to, and the likely machine of its next operation.

    `picked` is the job that the source machine has just started, or negative.
    """
    mark_cold()
    averages = state.counters[0]
    job_record = instance.jobs[job]
    job_state = state.job_states[job]
    operation = instance.operations[job_state.operation]
    mode = instance.modes[job_state.mode]
    free_time = state.machines[mode.machine].ready
    if picked >= 0 and mode.machine == averages.source:  # its `ready` would reveal a future breakdown
        free_time = averages.source_free_time
    end = max(job_state.arrival_time, free_time) + mode.duration
    remaining_time = urgency.estimate_remaining_time(operation, end - now + mode.path)
    urgency.update_averages(averages, job_record, now, remaining_time)
    committed_index = _get_reservation_index(state, job, _COMMITTED)
    _set_urgencies(state.reservations[committed_index], averages, job_record, now, remaining_time)
    _link_reservation(state.reservations, committed_index, mode, _COMMITTED, job_state.arrival_time)
    if operation.left:
        next_mode = instance.modes[_find_next_mode(instance, job_state.operation, mode.machine)]
        departure_time = end + get_wait(instance.constraints, job_state.mode)
        arrival_time = departure_time + instance.transport_times[mode.machine, next_mode.machine]
        tentative_index = _get_reservation_index(state, job, _TENTATIVE)
        state.reservations[tentative_index] = state.reservations[committed_index]
        _link_reservation(state.reservations, tentative_index, next_mode, _TENTATIVE, arrival_time)


@subroutine
def estimate_delay_cost(
    reservations: Records,
    machine: int,
    kind: int,
    own_urgency: float,
    duration: float,
    free_time: float,
    start: float,
    committed_work: float,
) -> float:
    """Return the urgency-weighted delay that an operation and the reservations of `machine` cause each other.

    The machine ends its current operation at `free_time`, and the new one can begin at `start` or later.
    `committed_work` is the total duration of the committed reservations.
    """
    end = start + duration
    cost = 0.0
    queueing_cost = 0.0  # if the operation joined a queue of all earlier arrivals, served by Smith's rule
    earlier_work = 0.0
    earlier_count = 0
    busy_until = free_time
    head = _get_head_index(machine, _COMMITTED)
    index = reservations[head].next
    for _ in range(_MAX_VISITED_RESERVATIONS):
        if index == head:
            break
        other = reservations[index]
        other_urgency = urgency.get_urgency(other, kind)
        committed_work -= other.duration
        cost += other_urgency * _CAPACITY_PRICE * duration
        if other.arrival_time > start:
            cost += other_urgency * max(0.0, end - other.arrival_time)
        else:
            queueing_cost += min(own_urgency * other.duration, other_urgency * duration)
            earlier_work += other.duration
            earlier_count += 1
            busy_until = max(busy_until, other.arrival_time + other.duration)
        index = other.next
    if index != head:  # the reservations not visited count as queued, with the operation's own urgency
        cost += own_urgency * max(0.0, committed_work)
    if earlier_work > 0:
        backlog = max(0.0, max(busy_until, free_time + earlier_work) - start)
        # An operation that arrives after `free_time` finds another in process, which it cannot preempt.
        blocked_time = min(backlog, earlier_work / earlier_count) if start > free_time else 0.0
        cost += own_urgency * blocked_time + queueing_cost * (backlog - blocked_time) / earlier_work

    head = _get_head_index(machine, _TENTATIVE)
    index = reservations[head].next
    for _ in range(_MAX_VISITED_RESERVATIONS):
        if index == head:
            break
        other = reservations[index]
        other_urgency = urgency.get_urgency(other, kind)
        if other.arrival_time > start:
            conflict_cost = other_urgency * max(0.0, end - other.arrival_time)
        else:
            overlap = max(0.0, max(other.arrival_time, free_time) + other.duration - start)
            conflict_cost = min(own_urgency * overlap, other_urgency * duration)
        cost += other_urgency * _CAPACITY_PRICE * duration + _TENTATIVE_PROBABILITY * conflict_cost
        index = other.next
    return cost


@inline
def _find_next_mode(instance: Instance, operation_index: int, machine: int) -> int:
    """Return the mode of the operation after `operation_index` that is on the shortest path from `machine`."""
    operation = instance.operations[operation_index + 1]
    best = operation.first_option
    min_time = math.inf
    for mode_index in range(operation.first_option, operation.first_option + operation.options):
        mode = instance.modes[mode_index]
        time = instance.transport_times[machine, mode.machine] + mode.duration + mode.path
        best = unsigned(mode_index) if time < min_time else best
        min_time = min(min_time, time)
    return best


@inline
def _set_urgencies(reservation: Record, averages: Record, job: Record, now: float, remaining_time: float) -> None:
    reservation.flowtime_urgency = urgency.compute_urgency(averages, urgency.FLOWTIME, job, now, remaining_time)
    reservation.weighted_flowtime_urgency = urgency.compute_urgency(
        averages, urgency.WEIGHTED_FLOWTIME, job, now, remaining_time
    )
    reservation.tardiness_urgency = urgency.compute_urgency(averages, urgency.TARDINESS, job, now, remaining_time)
    reservation.weighted_tardiness_urgency = urgency.compute_urgency(
        averages, urgency.WEIGHTED_TARDINESS, job, now, remaining_time
    )


@inline
def _link_reservation(reservations: Records, index: int, mode: Record, list_type: int, arrival_time: float) -> None:
    head = _get_head_index(mode.machine, list_type)
    reservation = reservations[index]
    reservation.arrival_time = arrival_time
    reservation.duration = mode.duration
    reservation.previous = head
    reservation.next = reservations[head].next
    reservations[reservation.next].previous = index
    reservations[head].next = index


@inline
def _unlink_reservation(reservations: Records, index: int) -> None:
    """The reservation is linked to itself afterwards, so a second call has no effect."""
    reservation = reservations[index]
    reservations[reservation.previous].next = reservation.next
    reservations[reservation.next].previous = reservation.previous
    reservation.next = index
    reservation.previous = index
