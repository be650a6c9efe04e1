"""The event loop: a state machine over caller-owned arrays, which can pause and resume at any event."""

import math
from typing import NamedTuple

from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.jit import Record, inline, kernel, signed, unsigned
from paretoshop.runtime.prefetch import prefetch
from paretoshop.runtime.warp import broadcast_from_leader, is_leader, sync_warp
from paretoshop.simulation import event_queue, job_readiness, machine_timing, reservations
from paretoshop.simulation.bytecode import Program
from paretoshop.simulation.candidate_filter import filter_modes, filter_queue
from paretoshop.simulation.decisions import select_mode, select_queue_entry
from paretoshop.simulation.instance import Instance, has_route_constraints, has_side_constraints
from paretoshop.simulation.registry import PAPER_TERMINAL_COUNT, Definitions, accumulate_objectives
from paretoshop.simulation.route_constraints import get_transport_time
from paretoshop.simulation.state import (
    ARRIVAL,
    FINISH,
    JOB,
    READY,
    RELEASE,
    RESUME,
    SimulationState,
    create_finished_job,
    log_event,
)
from paretoshop.simulation.terminals import URGENCY_TERMINAL_MASK
from paretoshop.timing.calendar_index import CalendarIndex, compute_end_time, compute_open_time

PAUSED, DONE, OVERFLOWED, _DECIDING = range(4)
DEFAULT_WORK_LIMIT = 1_000_000  # events and scored candidates between two checks for cancellation
_NO_JOB = -1
_PREFETCHED_MODE_PAIRS = 6  # two mode records fill a cache line
_MAX_FORECAST_MODES = 3  # an operation with more modes will probably find an idle machine


@kernel
def advance_simulation(
    definitions: Definitions,
    instance: Instance,
    state: SimulationState,
    routing: Program,
    sequencing: Program,
    queue_limit: int,
    work_limit: int,
    totals: Floats,
) -> int:
    """Process events until all jobs are done, a queue exceeds `queue_limit`, or about `work_limit` is used.

    Each event and each scored candidate is one unit of work, so `work_limit=1` processes exactly one event.
    A `state` with no released job is reset first. Returns DONE, OVERFLOWED or PAUSED. On DONE, `totals` has
    accumulated the objectives of every job after the warm-up.
    """
    if is_leader() and state.counters[0].released_count == 0:
        _reset_state(instance, state)
    sync_warp()
    pause_at = state.counters[0].scored_count + work_limit
    needs_forecast = (routing.terminal_mask | sequencing.terminal_mask) >> PAPER_TERMINAL_COUNT != 0
    needs_reservations = (routing.terminal_mask | sequencing.terminal_mask) & URGENCY_TERMINAL_MASK != 0
    while True:
        decision = _create_stop_point(PAUSED)
        if is_leader():
            decision, pause_at = _find_next_decision(instance, state, queue_limit, pause_at)
        sync_warp()
        status = broadcast_from_leader(decision.status)
        now = broadcast_from_leader(decision.now)
        job = broadcast_from_leader(decision.job)
        if status != _DECIDING:
            break
        source = unsigned(broadcast_from_leader(decision.source))
        picked_job = _NO_JOB
        mode = unsigned(0)
        if broadcast_from_leader(decision.needs_sequencing):
            queue_index = select_queue_entry(definitions, instance, state, sequencing, now, source)
            if is_leader():
                picked_job = _remove_from_queue(instance, state, source, queue_index)
        if job != _NO_JOB:
            if is_leader():
                _refresh_availability(instance.calendar, instance, state, now)
                filter_modes(instance.calendar, instance, state, now, signed(job), signed(picked_job))
                if needs_reservations:
                    reservations.prepare_routing(instance, state, now, unsigned(job), source, signed(picked_job))
            sync_warp()
            mode = select_mode(definitions, instance, state, routing, now, unsigned(job), source)
        if is_leader():
            if picked_job != _NO_JOB:  # routing must see the machine before this operation starts
                _start_operation(instance, state, now, unsigned(picked_job))
            if job != _NO_JOB:
                _send_job(instance, state, now, unsigned(job), source, mode)
                if needs_forecast:
                    _update_forecast(instance, state, unsigned(job))
                if needs_reservations:
                    reservations.add_reservations(instance, state, now, unsigned(job), signed(picked_job))
    if is_leader() and status == DONE:
        for job_index in range(instance.warmup, len(instance.jobs)):
            accumulate_objectives(
                definitions, create_finished_job(instance.jobs[job_index], state.job_states[job_index]), totals
            )
    return status


class DecisionPoint(NamedTuple):
    """The decisions that an event requires."""

    status: int  # _DECIDING, or the status that `advance_simulation` returns
    now: float
    job: int  # the job to route, or _NO_JOB
    source: int  # the machine of the event, or the entry index for a release
    needs_sequencing: bool  # whether `source` must select a job from its queue


@inline
def _create_stop_point(status: int) -> DecisionPoint:
    return DecisionPoint(signed(status), 0.0, signed(_NO_JOB), signed(0), False)


@inline
def _find_next_decision(
    instance: Instance, state: SimulationState, queue_limit: int, pause_at: int
) -> tuple[DecisionPoint, int]:
    """Process events up to one that may require a decision. Also return `pause_at`, less one for each event."""
    counters = state.counters[0]
    while counters.scored_count < pause_at:
        pause_at -= 1
        release = (
            instance.jobs[counters.released_count].release if counters.released_count < len(instance.jobs) else math.inf
        )
        arrival = event_queue.get_next_time(state.arrivals)
        finish = event_queue.get_next_time(state.finishes)
        now = min(arrival, finish)
        if release < now:  # at equal times: arrivals, then finishes, then releases
            return _handle_release(instance, state, release), pause_at
        if now == math.inf:
            return _create_stop_point(DONE), pause_at
        if finish < arrival:
            return _handle_finish(instance, state, now, event_queue.pop_event(state.finishes)), pause_at
        job = event_queue.pop_event(state.arrivals)
        if has_route_constraints(instance) and job >= len(instance.jobs):  # see `job_readiness`
            return _handle_resumption(state, now, signed(job) - len(instance.jobs)), pause_at
        if _handle_arrival(instance, state, now, job) > queue_limit:
            return _create_stop_point(OVERFLOWED), pause_at
    return _create_stop_point(PAUSED), pause_at


@inline
def _handle_release(instance: Instance, state: SimulationState, now: float) -> DecisionPoint:
    job = state.counters[0].released_count
    entry_index = len(state.machines)
    last_job = len(instance.jobs) - 1
    state.counters[0].released_count += 1
    job_state = state.job_states[job]
    job_state.operation = instance.jobs[job].first_operation
    job_state.energy = 0.0
    job_state.cost = 0.0
    log_event(state, entry_index, RELEASE, job_state.operation, now, now)
    _prefetch_modes(instance, instance.jobs[min(job + 1, last_job)].first_operation)
    prefetch(instance.operations, instance.jobs[min(job + 2, last_job)].first_operation)
    is_deferred = job_readiness.defer_release(instance.constraints, instance, state, now, job)
    return DecisionPoint(signed(_DECIDING), now, signed(_NO_JOB) if is_deferred else signed(job), entry_index, False)


@inline
def _handle_resumption(state: SimulationState, now: float, job: int) -> DecisionPoint:
    job_state = state.job_states[job]
    log_event(state, job_state.machine, RESUME, job_state.operation, now, now)
    return DecisionPoint(signed(_DECIDING), now, job, signed(job_state.machine), False)


@inline
def _handle_finish(instance: Instance, state: SimulationState, now: float, job: int) -> DecisionPoint:
    # An index past the last job denotes a machine that is available again; see `machine_timing.can_start`.
    is_wakeup = has_side_constraints(instance) and job >= len(instance.jobs)
    job_state = state.job_states[0 if is_wakeup else job]
    job_to_route = _NO_JOB
    machine = unsigned(job - len(instance.jobs)) if is_wakeup else job_state.machine
    log_event(state, machine, READY if is_wakeup else FINISH, job_state.operation, now, now)
    needs_sequencing = _free_machine(
        instance.calendar, instance, state, now, signed(machine), _NO_JOB if is_wakeup else signed(job)
    )
    if needs_sequencing:
        filter_queue(instance.calendar, instance, state, now, signed(machine))
    if not is_wakeup:
        if instance.operations[job_state.operation].left == 0:
            job_readiness.complete_job(instance.constraints, instance, state, now, job)
        elif not job_readiness.defer_next_operation(instance.constraints, instance, state, now, job):
            job_to_route = signed(job)
        job_state.operation += 1
    return DecisionPoint(signed(_DECIDING), now, job_to_route, signed(machine), needs_sequencing)


@inline
def _reset_state(instance: Instance, state: SimulationState) -> None:
    state.counters[0].scored_count = 0
    state.counters[0].log_length = 0
    machine_timing.reset_timelines(instance, state)
    job_readiness.reset_precedence(instance.constraints, state)
    reservations.reset_reservations(state)
    event_queue.clear_events(state.arrivals)
    event_queue.clear_events(state.finishes)
    for machine in state.machines:
        machine.work = 0.0
        machine.ready = 0.0
        machine.inbound = 0.0
        machine.processing_time = 0.0
        machine.weight = 0.0
        machine.soon = 0.0
        machine.count = 0
        machine.is_busy = False
        machine.is_on = instance.on_from_start


@inline
def _send_job(instance: Instance, state: SimulationState, now: float, job: int, source: int, mode: int) -> None:
    job_state = state.job_states[job]
    chosen_mode = instance.modes[unsigned(mode)]
    job_state.mode = mode
    job_state.machine = chosen_mode.machine
    job_state.transport_time = get_transport_time(
        instance.constraints, instance.transport_times, job, source, chosen_mode.machine
    )
    job_state.arrival_time = now + job_state.transport_time
    state.machines[chosen_mode.machine].inbound += chosen_mode.duration
    state.machines[chosen_mode.machine].weight += instance.jobs[job].weight
    event_queue.push_event(state.arrivals, job_state.arrival_time, job)
    _prefetch_modes(instance, job_state.operation + 1)


@inline
def _update_forecast(instance: Instance, state: SimulationState, job: int) -> None:
    """Update `soon` after routing the job's operation: remove its work, and add that of the next operation."""
    operation_index = state.job_states[job].operation
    operation = instance.operations[operation_index]
    # The first open operation of a started job was never forecast.
    is_first_open = has_route_constraints(instance) and operation_index == instance.jobs[job].first_operation
    if operation.done and not is_first_open:
        _add_forecast_work(instance, state, operation, -1.0)
    if operation.left:
        _add_forecast_work(instance, state, instance.operations[operation_index + 1], 1.0)


@inline
def _add_forecast_work(instance: Instance, state: SimulationState, operation: Record, sign: float) -> None:
    if operation.options <= _MAX_FORECAST_MODES:
        for mode_index in range(operation.first_option, operation.first_option + operation.options):
            mode = instance.modes[mode_index]
            state.machines[mode.machine].soon += sign * mode.duration / (1 << 2 * signed(operation.options - 1))


@inline
def _prefetch_modes(instance: Instance, operation: int) -> None:
    """Prefetch the operation's modes. In a large shop, cache misses on them would take a quarter of the run time."""
    first = instance.operations[unsigned(min(operation, len(instance.operations) - 1))].first_option
    prefetch(instance.operations, operation + 2)
    for pair_index in range(_PREFETCHED_MODE_PAIRS):
        prefetch(instance.modes, first + 2 * pair_index)


@inline
def _handle_arrival(instance: Instance, state: SimulationState, now: float, job: int) -> int:
    """Start or enqueue the job's operation, and return the queue length."""
    job_state = state.job_states[job]
    machine = state.machines[job_state.machine]
    duration = instance.modes[job_state.mode].duration
    log_event(state, job_state.machine, ARRIVAL, job_state.operation, now, now)
    machine.inbound = max(0.0, machine.inbound - duration)
    if machine.is_busy or not _can_start(instance.calendar, instance, state, now, signed(job_state.machine)):
        state.queues[unsigned(instance.queue_offsets[job_state.machine] + machine.count)] = job
        machine.count += 1
        machine.work += duration
    else:
        _start_operation(instance, state, now, job)
    return machine.count


@inline
def _remove_from_queue(instance: Instance, state: SimulationState, machine_index: int, queue_index: int) -> int:
    machine = state.machines[machine_index]
    job = state.queues[unsigned(queue_index)]
    machine.count -= 1
    state.queues[unsigned(queue_index)] = state.queues[unsigned(instance.queue_offsets[machine_index] + machine.count)]
    remaining_work = machine.work - instance.modes[state.job_states[job].mode].duration
    machine.work = remaining_work if machine.count else 0.0  # discards accumulated rounding error
    return job


@inline
def _start_operation(instance: Instance, state: SimulationState, now: float, job: int) -> None:
    job_state = state.job_states[job]
    machine = state.machines[job_state.machine]
    mode = instance.modes[job_state.mode]
    machine.is_busy = True
    machine.ready = _schedule_operation(instance.calendar, instance, state, now, job)
    machine.processing_time += mode.duration
    machine.weight -= instance.jobs[job].weight
    if state.counters[0].sample_count:  # 0 unless reservations are in use
        reservations.remove_committed_reservation(state, job)
    event_queue.push_event(state.finishes, machine.ready, job)


# `calendar` is a separate argument below so that Numba prunes these branches when it is None.


@inline
def _schedule_operation(
    calendar: CalendarIndex | None, instance: Instance, state: SimulationState, now: float, job: int
) -> float:
    if calendar is not None:
        return machine_timing.schedule_operation(instance, state, now, job)
    job_state = state.job_states[job]
    machine = state.machines[job_state.machine]
    mode = instance.modes[job_state.mode]
    idle_energy = (
        instance.machines[job_state.machine].idle_power * machine.is_on * compute_open_time(None, 0, machine.ready, now)
    )
    job_state.energy += idle_energy + mode.power * mode.duration
    machine.is_on = True
    end = compute_end_time(None, 0, now, mode.duration)
    log_event(state, job_state.machine, JOB, job_state.operation, now, end)
    return end


@inline
def _can_start(
    calendar: CalendarIndex | None, instance: Instance, state: SimulationState, now: float, machine: int
) -> bool:
    if calendar is None:
        return True
    return machine_timing.can_start(instance, state, now, machine)


@inline
def _free_machine(
    calendar: CalendarIndex | None, instance: Instance, state: SimulationState, now: float, machine_index: int, job: int
) -> bool:
    """Free the machine after `job`, or after a pause if that is _NO_JOB. Return whether it can start a queued job."""
    machine = state.machines[unsigned(machine_index)]
    machine.is_busy = False
    if calendar is not None:
        state.timelines[machine_index].is_processing = False
        state.timelines[machine_index].cache_valid_until = 0.0
        machine_timing.run_due_maintenance(instance, state, now, machine_index)
        machine_timing.refresh_availability(instance, state, now)
        if job != _NO_JOB:
            machine_timing.allocate_energy(state, machine_index, job)
    return machine.count > 0 and _can_start(calendar, instance, state, now, machine_index)


@inline
def _refresh_availability(
    calendar: CalendarIndex | None, instance: Instance, state: SimulationState, now: float
) -> None:
    if calendar is not None:
        machine_timing.refresh_availability(instance, state, now)
