"""Routing (the mode of an operation) and sequencing (a machine's next job). The lowest score wins; NaN is infinity."""

import math

from paretoshop.runtime.jit import inline, macro, signed, subroutine, unsigned
from paretoshop.runtime.simd import HALF_WIDTH, WIDTH, find_first_lane, reduce_min
from paretoshop.runtime.warp import get_batch_width, is_leader
from paretoshop.simulation.bytecode import Program, evaluate_full_width, evaluate_half_width
from paretoshop.simulation.candidate_filter import count_equal_modes, get_candidate_count, is_mode_excluded
from paretoshop.simulation.instance import Instance
from paretoshop.simulation.registry import Definitions, fill_terminals
from paretoshop.simulation.route_constraints import get_transport_time
from paretoshop.simulation.state import Candidate, SimulationState, create_candidate


@macro
def create_routing_candidate(
    instance: Instance, state: SimulationState, now: float, job: int, source: int, mode: int
) -> Candidate:
    mode_index = unsigned(mode)
    return create_candidate(
        instance,
        state,
        now,
        True,
        job,
        mode_index,
        get_transport_time(
            instance.constraints, instance.transport_times, job, source, instance.modes[mode_index].machine
        ),
        0.0,
    )


@macro
def create_sequencing_candidate(instance: Instance, state: SimulationState, now: float, queue_index: int) -> Candidate:
    job = state.queues[unsigned(queue_index)]
    job_state = state.job_states[job]
    return create_candidate(
        instance, state, now, False, job, job_state.mode, job_state.transport_time, now - job_state.arrival_time
    )


@inline
def score_modes(
    definitions: Definitions,
    instance: Instance,
    state: SimulationState,
    program: Program,
    now: float,
    job: int,
    source: int,
    first: int,
    count: int,
) -> tuple[float, int]:
    """Score `count` modes from index `first`. Return the minimum score and a bit mask of the lanes that attain it.

    Unused lanes repeat the last mode, which is cheaper than a branch.
    """
    lane = 0
    last = signed(first + count) - 1
    while lane < count:
        candidates = (
            create_routing_candidate(instance, state, now, job, source, first + lane),
            create_routing_candidate(instance, state, now, job, source, min(first + lane + 1, last)),
            create_routing_candidate(instance, state, now, job, source, min(first + lane + 2, last)),
            create_routing_candidate(instance, state, now, job, source, min(first + lane + 3, last)),
        )
        fill_terminals(definitions, program.terminal_mask, program.registers, lane, candidates)
        lane += HALF_WIDTH
    return reduce_min(evaluate_full_width(program), count)


@inline
def score_queue_entries(
    definitions: Definitions,
    instance: Instance,
    state: SimulationState,
    program: Program,
    now: float,
    first: int,
    count: int,
) -> tuple[float, int]:
    """Like `score_modes`, for `count` entries of `state.queues` from index `first`."""
    last = signed(first + count) - 1
    candidates = (
        create_sequencing_candidate(instance, state, now, first),
        create_sequencing_candidate(instance, state, now, min(first + 1, last)),
        create_sequencing_candidate(instance, state, now, min(first + 2, last)),
        create_sequencing_candidate(instance, state, now, min(first + 3, last)),
    )
    fill_terminals(definitions, program.terminal_mask, program.registers, 0, candidates)
    return reduce_min(evaluate_half_width(program), count)


@inline
def select_mode(
    definitions: Definitions,
    instance: Instance,
    state: SimulationState,
    program: Program,
    now: float,
    job: int,
    source: int,
) -> int:
    """Return the mode index for the job's current operation. Ties go to the lowest index."""
    operation = instance.operations[state.job_states[job].operation]
    first = operation.first_option
    remaining_count = operation.options if operation.options > 1 else unsigned(0)
    best = first
    min_score = math.inf
    while remaining_count:
        count = count_equal_modes(
            instance.calendar, instance, state, first, min(unsigned(get_batch_width(program, WIDTH)), remaining_count)
        )
        if is_mode_excluded(instance.calendar, instance, state, first):
            if best == first and count < remaining_count:  # `best` is the fallback for scores that are all infinite
                best = unsigned(first + count)
        else:
            score, best_lanes = score_modes(definitions, instance, state, program, now, job, source, first, count)
            best = unsigned(first + find_first_lane(best_lanes)) if score < min_score else best
            min_score = min(score, min_score)
            if len(program.trace):
                write_trace(program, state.counters[0].scored_count, count)
        first = unsigned(first + count)
        remaining_count = unsigned(remaining_count - count)
    if is_leader():
        state.counters[0].scored_count += operation.options
    return best


@inline
def select_queue_entry(
    definitions: Definitions, instance: Instance, state: SimulationState, program: Program, now: float, machine: int
) -> int:
    """Return the index in `state.queues` of the machine's next job. Ties go to the job released first."""
    first = unsigned(instance.queue_offsets[machine])
    candidate_count = get_candidate_count(instance.calendar, state, machine)
    best = first
    min_score = math.inf
    remaining_count = candidate_count if candidate_count > 1 else unsigned(0)
    while remaining_count:
        # Most queues are short, so half the SIMD width is faster.
        count = min(unsigned(get_batch_width(program, HALF_WIDTH)), remaining_count)
        score, best_lanes = score_queue_entries(definitions, instance, state, program, now, first, count)
        if score < min_score:
            best = unsigned(first + find_first_lane(best_lanes))
            min_score = score
            best_lanes = best_lanes & (best_lanes - 1)
        while best_lanes and score == min_score:
            tied = unsigned(first + find_first_lane(best_lanes))
            best_lanes = best_lanes & (best_lanes - 1)
            best = tied if state.queues[tied] < state.queues[best] else best
        if len(program.trace):
            write_trace(program, state.counters[0].scored_count, count)
        first = unsigned(first + count)
        remaining_count = unsigned(remaining_count - count)
    if is_leader():
        state.counters[0].scored_count += candidate_count
    return best


@subroutine
def write_trace(program: Program, decision: int, count: int) -> None:
    """Append a row for each lane: `decision`, then the terminal values. `trace[0, 0]` counts the rows written."""
    trace = program.trace
    for lane in range(count):
        row = int(trace[0, 0]) + 1
        if row < len(trace):
            trace[0, 0] = row
            trace[row, 0] = decision
            for terminal in range(trace.shape[1] - 1):
                trace[row, 1 + terminal] = program.registers[terminal * WIDTH + lane]
