"""Moves from candidate lists: short distances within a sequence, and similar times on machines that suit the job."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import (
    MachineSequences,
    Segment,
    draw_job_position,
    draw_position,
    find_next_job,
    find_position,
    get_prefix_state,
)
from paretoshop.planning.solvers.parallel_machines.search.maintenance_moves import (
    draw_maintenance_relocation,
    draw_maintenance_shift,
)
from paretoshop.planning.solvers.parallel_machines.search.moves import (
    NO_INDEX,
    Change,
    Move,
    create_cross_exchange,
    create_empty_change,
    create_empty_move,
    create_maintenance_reinsertion,
    create_relocation,
    create_removal,
    create_swap,
)
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.jit import inline, signed, unsigned
from paretoshop.runtime.rng import RngState, draw_integer, draw_uniform

_MAX_NEARBY_DISTANCE = 24  # positions
_DISTANCE_DRAWS = 64
_UNLIMITED_DISTANCE_BELOW = 2
_ANY_MACHINE_PERIOD = 16  # one draw in so many is among all eligible machines
_MAX_PARTNER_DISTANCE = 8  # positions
_MAX_CROSS_EXCHANGE_RATE = 0.4  # reached on identical machines
_MAX_SHORT_SEGMENT = 4  # items of a cross-exchange
_MAX_LONG_SEGMENT = 4 * _MAX_NEARBY_DISTANCE

# One integer draw selects the intra-machine move. Among job moves, odd values swap and even values relocate.
_INTRA_MACHINE_DRAWS = 16
_SHIFT_MAINTENANCE_BELOW = 2
_ADD_MAINTENANCE = 2
_REMOVE_MAINTENANCE_BELOW = 4  # this and the next apply if the drawn position holds maintenance
_RELOCATE_MAINTENANCE_BELOW = 10

# One integer draw selects the inter-machine move. Odd values randomise the target position.
_INTER_MACHINE_DRAWS = 24
_SWAP_FROM = 8  # lower values relocate
_RANDOMISE_PARTNER_INSERTION_FROM = 14
_RANDOMISE_JOB_INSERTION_FROM = 19
_SUITED_PARTNER_BITS = 0b110  # set in three draws out of four


class CandidateLists(NamedTuple):
    ranked_machines: Ints  # by job: machine indices in ascending order of cost
    candidate_counts: Ints  # by job: how many leading machines most draws use
    eligible_counts: Ints
    is_suited: np.ndarray  # by job and machine: whether the cost is near the job's minimum
    cross_exchange_rate: float  # among inter-machine moves
    idle_time_move_rate: float  # among all moves
    setup_move_rate: float


def build_candidate_lists(costs: Floats, idle_time_move_rate: float, setup_move_rate: float) -> CandidateLists:
    """`costs[job, machine]` ignores the other jobs."""
    eligible_counts = (costs < math.inf).sum(axis=1)
    min_costs = costs.min(axis=1, keepdims=True)
    is_suited = costs <= min_costs + min_costs.mean()
    return CandidateLists(
        ranked_machines=np.argsort(costs, axis=1, kind="stable").astype(np.int16),
        candidate_counts=np.minimum(np.maximum(is_suited.sum(axis=1), 2), eligible_counts),
        eligible_counts=eligible_counts,
        is_suited=is_suited,
        cross_exchange_rate=_MAX_CROSS_EXCHANGE_RATE * float(is_suited.mean()) ** 4,
        idle_time_move_rate=float(idle_time_move_rate),
        setup_move_rate=float(setup_move_rate),
    )


@inline
def draw_nearby_position(rng: RngState, position: int, max_position: int) -> int:
    """Draw another position from 1 to `max_position`. Short distances are more likely."""
    draw = draw_integer(rng, _DISTANCE_DRAWS)
    share = draw_uniform(rng)
    is_unlimited = draw < _UNLIMITED_DISTANCE_BELOW
    distance = 1 + int(
        share * max_position if is_unlimited else share * share * min(max_position, _MAX_NEARBY_DISTANCE)
    )
    target = position + distance if draw & 1 else position - distance
    mirrored = 2 * position - target
    return min(max(target if (target >= 1) & (target <= max_position) else mirrored, 1), max_position)


@inline
def draw_target_machine(candidates: CandidateLists, rng: RngState, job_index: int, source: int) -> int:
    """Draw an eligible machine other than `source`. Return `source` if there is none."""
    count = (
        candidates.candidate_counts[job_index]
        if draw_integer(rng, _ANY_MACHINE_PERIOD)
        else candidates.eligible_counts[job_index]
    )
    target = candidates.ranked_machines[job_index, unsigned(draw_integer(rng, count - 1))]
    return signed(candidates.ranked_machines[job_index, unsigned(count - 1)] if target == source else target)


@inline
def _find_suited_partner(
    sequences: MachineSequences, candidates: CandidateLists, rng: RngState, target: int, first: int, source: int
) -> int:
    """Return the position near `first` on `target` of a job that `source` suits; `first` if there is none."""
    step = 2 * draw_integer(rng, 2) - 1
    position = first
    for _ in range(_MAX_PARTNER_DISTANCE):
        job_index = sequences.items[unsigned(target), unsigned(position)].job
        if job_index < MAINTENANCE:
            break
        if job_index >= 0 and candidates.is_suited[job_index, unsigned(source)]:
            return position
        position += step
    return first


@inline
def draw_intra_machine_change(
    problem: Problem, sequences: MachineSequences, rng: RngState, machine_index: int
) -> Change:
    draw = draw_integer(rng, _INTRA_MACHINE_DRAWS)
    end_position = sequences.end_positions[unsigned(machine_index)]
    if end_position == 1:
        return create_empty_change()
    position = draw_position(sequences, rng, machine_index)
    if draw < _SHIFT_MAINTENANCE_BELOW and problem.has_maintenance | problem.benefits_from_late_start:
        return draw_maintenance_shift(problem, sequences, rng, machine_index, draw == 0)
    if (
        sequences.items[unsigned(machine_index), unsigned(position)].job == MAINTENANCE
        and draw < _RELOCATE_MAINTENANCE_BELOW
    ):
        if draw < _REMOVE_MAINTENANCE_BELOW:
            return create_removal(machine_index, position)
        target_position = draw_nearby_position(rng, position, end_position)
        return draw_maintenance_relocation(problem, sequences, rng, machine_index, position, target_position)
    if draw == _ADD_MAINTENANCE and problem.machines[machine_index].interval < math.inf:
        if draw_integer(rng, 2):
            return draw_maintenance_relocation(problem, sequences, rng, machine_index, NO_INDEX, position)
        return create_maintenance_reinsertion(machine_index)
    position = find_next_job(sequences, machine_index, position)
    target_position = draw_nearby_position(rng, position, end_position - 1)
    if draw & 1:
        return create_swap(machine_index, position, target_position)
    job_index = sequences.items[unsigned(machine_index), unsigned(position)].job
    return create_relocation(
        machine_index, position, target_position + (target_position > position), job_index, NO_DELAY
    )


@inline
def _draw_concurrent_position(
    sequences: MachineSequences, rng: RngState, source: int, position: int, target: int
) -> int:
    """Draw a position that `target` reaches at about the time at which `source` reaches `position`."""
    concurrent = find_position(sequences, target, get_prefix_state(sequences, source, position).time)
    return min(sequences.end_positions[unsigned(target)], concurrent + draw_integer(rng, 2))


@inline
def draw_inter_machine_move(
    sequences: MachineSequences, candidates: CandidateLists, rng: RngState, source: int
) -> Move:
    """Draw a relocation, swap or cross-exchange that keeps the moved jobs near their current start times."""
    position = draw_job_position(sequences, rng, source)
    source_end = sequences.end_positions[unsigned(source)]
    job_index = sequences.items[unsigned(source), unsigned(position)].job
    draw = draw_integer(rng, _INTER_MACHINE_DRAWS)
    target = draw_target_machine(candidates, rng, unsigned(job_index), source)
    if target == source:
        return create_empty_move()
    target_end = sequences.end_positions[unsigned(target)]
    target_position = _draw_concurrent_position(sequences, rng, source, position, target)
    if draw_uniform(rng) < candidates.cross_exchange_rate:
        length = 1 + draw_integer(rng, _MAX_SHORT_SEGMENT) if draw & 1 else _MAX_LONG_SEGMENT
        outgoing = Segment(source, position, min(source_end, position + length))
        incoming_end = max(target_position, _draw_concurrent_position(sequences, rng, source, outgoing.end, target))
        incoming = Segment(target, target_position, target_end if outgoing.end == source_end else incoming_end)
        return create_cross_exchange(incoming, outgoing), create_cross_exchange(outgoing, incoming)
    if draw < _SWAP_FROM or target_end == 1:
        if draw & 1:
            target_position = draw_nearby_position(rng, target_position, target_end)
        return create_relocation(target, NO_INDEX, target_position, job_index, NO_DELAY), create_removal(
            source, position
        )
    if draw & 1:
        target_position = draw_nearby_position(rng, target_position, target_end - 1)
    target_position = find_next_job(sequences, target, min(target_position, target_end - 1))
    if draw & _SUITED_PARTNER_BITS:
        target_position = _find_suited_partner(sequences, candidates, rng, target, target_position, source)
    partner = sequences.items[unsigned(target), unsigned(target_position)].job
    job_insertion = target_position
    if draw >= _RANDOMISE_JOB_INSERTION_FROM:
        job_insertion = draw_nearby_position(rng, target_position, target_end)
    partner_insertion = position
    if draw >= _RANDOMISE_PARTNER_INSERTION_FROM:
        partner_insertion = draw_nearby_position(rng, position, source_end)
    return (
        create_relocation(target, target_position, job_insertion, job_index, NO_DELAY),
        create_relocation(source, position, partner_insertion, partner, NO_DELAY),
    )
