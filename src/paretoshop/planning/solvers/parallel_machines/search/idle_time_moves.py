"""Moves that change both sequence and timing, for problems in which inserted idle time can be useful.

Consecutive jobs without idle time form a block, and only its head has an `earliest_start`. When a segment of a block
is replaced by one of another duration, either end of the block may stay fixed, or the block may split.
"""

import math

from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.candidate_lists import CandidateLists, draw_target_machine
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import (
    MachineSequences,
    Segment,
    draw_machine,
    draw_position,
    find_next_job,
    find_position,
    find_segment_end,
    get_start_time,
)
from paretoshop.planning.solvers.parallel_machines.search.moves import (
    UNCHANGED,
    Change,
    Move,
    NeighbourTiming,
    create_empty_change,
    create_or_opt,
    create_timed_exchange,
)
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import ObjectiveWeights
from paretoshop.planning.solvers.parallel_machines.search.timing_moves import draw_start_shift
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY
from paretoshop.runtime.jit import inline, unsigned
from paretoshop.runtime.rng import RngState, draw_integer, draw_uniform
from paretoshop.timing.calendar_index import CalendarIndex, find_segment

_MAX_HEAD_DISTANCE = 16  # positions from a replaced segment back to the head that shifts for it
_MAX_SEGMENT_JOBS = 3
_TIME_RANGE_FACTOR = 1.1  # times the machine's end
_EXCEPTION_PERIOD = 4  # one draw in so many takes the less likely alternative

# One integer draw selects the move. The lowest values shift a start.
_MOVE_DRAWS = 16
_OR_OPT_FROM = 3
_EXCHANGE_FROM = 5  # odd values draw any machine, even values one from the candidate list
_RANDOM_TIME_FROM = 7

# One integer draw selects the timing of an exchange. The lowest values fix both the start and the successor.
_TIMING_DRAWS = 8
_FIX_START_ONLY_FROM = 3
_FIX_END_FROM = 5
_SPLIT_BLOCK_FROM = 7  # if the new segment is not longer
_NO_DELAY_INSERTION = 3  # into an empty segment; lower values insert at the drawn time


@inline
def _find_segment_start(calendar: CalendarIndex | None, machine_index: int, time: float) -> float:
    if calendar is None:
        return time
    return calendar.segments[find_segment(calendar, machine_index, time)].start


@inline
def _compute_processing_time(
    problem: Problem, sequences: MachineSequences, segment: Segment, machine_index: int
) -> float:
    """Return the total duration of the jobs of `segment` on machine `machine_index`."""
    total = 0.0
    for position in range(segment.first, segment.end):
        total += problem.modes[sequences.items[segment.machine_index, position].job, machine_index].duration
    return total


@inline
def _draw_time(
    problem: Problem,
    sequences: MachineSequences,
    weights: ObjectiveWeights,
    rng: RngState,
    machine_index: int,
    current_start: float,
) -> float:
    states = sequences.prefix_states[machine_index]
    earliest = states[1].time
    latest = max(current_start, states[sequences.end_positions[machine_index]].time) * _TIME_RANGE_FACTOR
    share = draw_uniform(rng)
    if weights.makespan > 0 and draw_integer(rng, _EXCEPTION_PERIOD):
        latest = weights.target_makespan
    time = earliest + share * (max(earliest, latest) - earliest)
    if draw_integer(rng, 2):
        return _find_segment_start(problem.calendar, machine_index, time)
    return math.floor(time) if problem.has_integral_times else time


@inline
def _draw_segment_length(rng: RngState) -> int:
    return 1 + int(_MAX_SEGMENT_JOBS * draw_uniform(rng) ** 3)


@inline
def _draw_timed_exchange(
    problem: Problem, sequences: MachineSequences, rng: RngState, target: Segment, source: Segment, time: float
) -> Change:
    """Replace `target` by the jobs of `source`. If `target` is empty, they may start at `time`."""
    machine_index, first, end = target
    items = sequences.items[machine_index]
    draw = draw_integer(rng, _TIMING_DRAWS)
    if first == end and draw <= _NO_DELAY_INSERTION:
        start = time if draw < _NO_DELAY_INSERTION else NO_DELAY
        return create_timed_exchange(target, source, start, NeighbourTiming(UNCHANGED, first, UNCHANGED))
    has_successor = items[end].job >= 0
    successor_start = get_start_time(sequences, machine_index, end) if has_successor else UNCHANGED
    start = get_start_time(sequences, machine_index, first) if items[first].job >= 0 else time
    if draw < _FIX_START_ONLY_FROM:
        return create_timed_exchange(target, source, start, NeighbourTiming(successor_start, first, UNCHANGED))
    if draw < _FIX_END_FROM:
        is_successor_new_head = source.first == source.end and has_successor and items[end].earliest_start == NO_DELAY
        successor_start = start if is_successor_new_head else UNCHANGED
        return create_timed_exchange(target, source, start, NeighbourTiming(successor_start, first, UNCHANGED))
    added_time = _compute_processing_time(problem, sequences, source, machine_index)
    added_time -= _compute_processing_time(problem, sequences, target, machine_index)
    head = first
    if draw < _SPLIT_BLOCK_FROM or added_time > 0:
        while (
            head > max(1, first - _MAX_HEAD_DISTANCE)
            and items[head].earliest_start == NO_DELAY
            and items[head - 1].job >= 0
        ):
            head -= 1
    if head == first:
        return create_timed_exchange(
            target, source, start - added_time, NeighbourTiming(successor_start, first, UNCHANGED)
        )
    head_start = get_start_time(sequences, machine_index, head) - added_time
    return create_timed_exchange(target, source, NO_DELAY, NeighbourTiming(successor_start, head, head_start))


@inline
def draw_idle_time_move(
    problem: Problem,
    sequences: MachineSequences,
    weights: ObjectiveWeights,
    candidates: CandidateLists,
    rng: RngState,
    source: int,
) -> Move:
    draw = draw_integer(rng, _MOVE_DRAWS)
    position = draw_position(sequences, rng, source)
    if draw < _OR_OPT_FROM:
        is_later = draw_integer(rng, 2) == 0
        return draw_start_shift(problem, sequences, rng, source, position, is_later), create_empty_change()
    position = find_next_job(sequences, source, position)
    outgoing = Segment(source, position, find_segment_end(sequences, source, position, _draw_segment_length(rng)))
    target = source
    if draw >= _EXCHANGE_FROM:
        job_index = unsigned(sequences.items[source, position].job)
        target = draw_machine(sequences, rng) if draw & 1 else draw_target_machine(candidates, rng, job_index, source)
    time = get_start_time(sequences, source, position)
    if target == source or draw >= _RANDOM_TIME_FROM:
        time = _draw_time(problem, sequences, weights, rng, target, time)
    target_position = find_position(sequences, target, time)
    if target == source:
        successor_start = UNCHANGED
        if sequences.items[source, outgoing.end].job >= 0 and draw_integer(rng, _EXCEPTION_PERIOD):
            successor_start = get_start_time(sequences, source, outgoing.end)
        if position < target_position <= outgoing.end:
            target_position = position
        start = time if draw_integer(rng, _EXCEPTION_PERIOD) else NO_DELAY
        return create_or_opt(outgoing, target_position, start, successor_start), create_empty_change()
    length = _draw_segment_length(rng) if draw_integer(rng, _EXCEPTION_PERIOD) else 0
    incoming = Segment(target, target_position, find_segment_end(sequences, target, target_position, length))
    return (
        _draw_timed_exchange(problem, sequences, rng, incoming, outgoing, time),
        _draw_timed_exchange(problem, sequences, rng, outgoing, incoming, time),
    )
