"""Simulated annealing of assignments and sequences under optimal timing, for a given makespan."""

import math

from paretoshop.planning.solvers.parallel_machines.time_indexed.optimal_timing import (
    NO_JOB,
    JobPair,
    TimedSequences,
    TimeGrid,
    apply_replacement,
    evaluate_replacement,
    update_cost_tables,
)
from paretoshop.runtime.jit import inline, kernel
from paretoshop.runtime.rng import RngState, draw_integer, draw_uniform

_NEUTRAL_MOVE_RATE = 0.1  # of acceptance with delta 0; applying a move takes far longer than evaluating it

# One integer draw selects the move. Odd values draw the target machine by its job count, even values uniformly.
_MOVE_DRAWS = 32
_ONE_INCOMING_JOB_FROM = 8
_TWO_OUTGOING_JOBS_FROM = 24
_TWO_INCOMING_JOBS_FROM = 30


@inline
def _get_job_pair(sequences: TimedSequences, machine_index: int, first: int, end: int) -> JobPair:
    jobs = sequences.jobs[machine_index]
    return jobs[first] if end > first else NO_JOB, jobs[first + 1] if end > first + 1 else NO_JOB


@inline
def _are_interchangeable(grid: TimeGrid, machine_index: int, job_index: int, other_index: int) -> bool:
    mode = grid.modes[job_index, machine_index]
    other = grid.modes[other_index, machine_index]
    return (mode.duration == other.duration) & (mode.power == other.power) & (mode.release == other.release)


@inline
def _draw_machine(sequences: TimedSequences, rng: RngState, job_count: int) -> int:
    """Draw a machine index in proportion to the machine's number of jobs."""
    draw = draw_integer(rng, job_count)
    machine_index = 0
    while draw >= sequences.headers[machine_index].job_count:
        draw -= sequences.headers[machine_index].job_count
        machine_index += 1
    return machine_index


@kernel
def set_target_makespan(grid: TimeGrid, sequences: TimedSequences, makespan: int) -> None:
    for machine_index in range(len(sequences.headers)):
        sequences.headers[machine_index].target_end = grid.cell_counts[machine_index, makespan]
        update_cost_tables(grid, sequences, machine_index)


@kernel
def anneal_on_grid(
    grid: TimeGrid, sequences: TimedSequences, rng: RngState, move_count: int, temperature: float, cooling_factor: float
) -> None:
    """A move exchanges up to two consecutive jobs between two machines, or swaps adjacent jobs on one."""
    job_count = len(grid.modes) - 1
    for _ in range(move_count):
        temperature *= cooling_factor
        source = _draw_machine(sequences, rng, job_count)
        draw = draw_integer(rng, _MOVE_DRAWS)
        target = _draw_machine(sequences, rng, job_count) if draw & 1 else draw_integer(rng, len(sequences.headers))
        source_header = sequences.headers[source]
        target_header = sequences.headers[target]
        source_first = draw_integer(rng, source_header.job_count)
        max_delta = -temperature * math.log(1 - draw_uniform(rng))
        outgoing_count = 1 + ((draw >= _TWO_OUTGOING_JOBS_FROM) | (target == source))
        source_end = min(source_header.job_count, source_first + outgoing_count)
        outgoing = _get_job_pair(sequences, source, source_first, source_end)
        if target == source:
            if outgoing[1] != NO_JOB and not _are_interchangeable(grid, source, outgoing[0], outgoing[1]):
                swapped = (outgoing[1], outgoing[0])
                if (
                    evaluate_replacement(grid, sequences, source, source_first, source_end, swapped)
                    - source_header.cost
                    <= max_delta
                ):
                    apply_replacement(grid, sequences, source, source_first, source_end, swapped)
            continue
        incoming_count = (draw >= _ONE_INCOMING_JOB_FROM) + (draw >= _TWO_INCOMING_JOBS_FROM)
        may_append = incoming_count == 0 or target_header.job_count == 0
        target_first = draw_integer(rng, target_header.job_count + may_append)
        target_end = min(target_header.job_count, target_first + incoming_count)
        incoming = _get_job_pair(sequences, target, target_first, target_end)
        if (
            outgoing[1] == incoming[1]
            and _are_interchangeable(grid, source, outgoing[0], incoming[0])
            and _are_interchangeable(grid, target, outgoing[0], incoming[0])
        ):
            continue
        delta = evaluate_replacement(grid, sequences, target, target_first, target_end, outgoing) - target_header.cost
        if delta < math.inf:
            delta += (
                evaluate_replacement(grid, sequences, source, source_first, source_end, incoming) - source_header.cost
            )
        if delta <= max_delta and (delta != 0 or draw_uniform(rng) < _NEUTRAL_MOVE_RATE):
            apply_replacement(grid, sequences, target, target_first, target_end, outgoing)
            apply_replacement(grid, sequences, source, source_first, source_end, incoming)
