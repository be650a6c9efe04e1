"""Segment moves for problems with sequence-dependent setups.

Almost every such move adds setup time, so several are drawn and estimated before one is evaluated.
"""

import math
from typing import NamedTuple

from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.candidate_lists import (
    CandidateLists,
    draw_nearby_position,
    draw_target_machine,
)
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import (
    MachineSequences,
    Segment,
    draw_job_position,
    draw_position,
    find_next_job,
    find_position,
    find_segment_end,
    get_prefix_state,
)
from paretoshop.planning.solvers.parallel_machines.search.moves import (
    UNCHANGED,
    Change,
    Move,
    create_cross_exchange,
    create_empty_change,
    create_empty_move,
    create_or_opt,
    create_swap,
)
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import ObjectiveWeights
from paretoshop.planning.solvers.parallel_machines.side_constraints import get_family
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY, POWER_OFF
from paretoshop.planning.solvers.parallel_machines.time_totals import (
    TimeTotals,
    add_to_totals,
    compute_shifted_totals,
    load_totals,
)
from paretoshop.runtime.jit import inline, unsigned
from paretoshop.runtime.rng import RngState, draw_integer, draw_uniform
from paretoshop.timing.setup_times import get_setup_time

_MAX_ESTIMATES = 12  # for one intra-machine move
_RANDOM_CUTS_PERIOD = 3  # one estimate in so many has cuts that ignore the setup times
_THRESHOLD_TEMPERATURE_RATIO = 2
_MAX_CUT_DISTANCE = 60  # positions on either side of the first cut
_MAX_SECOND_CUT_SAMPLES = 24
_MAX_INSERTION_SAMPLES = 6  # positions on the target machine
_MAX_EXACT_SEGMENT = 3  # jobs; the tardiness of a longer segment is estimated by its tangent
_MAX_OR_OPT_JOBS = 8
_MAX_RELOCATED_JOBS = 4  # unless they are a family batch

# One integer draw selects random cuts. Odd values choose a nearby position.
_CUT_DRAWS = 8
_SWAP_BELOW = 2
_SINGLE_JOB_BELOW = 5

type Cuts = tuple[int, int, int, int]  # ascending positions a, b, c, d, for swapping the segments [a, b) and [c, d)


class _PartialEstimate(NamedTuple):
    open_time: float
    family: int
    added_tardiness: float
    totals: TimeTotals | None


@inline
def _append_segment(
    problem: Problem, sequences: MachineSequences, machine_index: int, first: int, end: int, estimate: _PartialEstimate
) -> _PartialEstimate:
    if first == end:
        return estimate
    open_time, family, added_tardiness, totals = estimate
    states = sequences.prefix_states[machine_index]
    before = states[unsigned(first)]
    after = states[unsigned(end)]
    job_index = sequences.items[machine_index, unsigned(first)].job
    if job_index < 0:
        maintenance_shift = open_time - before.cumulative_open_time
        totals = add_to_totals(
            totals, compute_shifted_totals(load_totals(before), load_totals(after), maintenance_shift)
        )
        return _PartialEstimate(
            open_time + after.cumulative_open_time - before.cumulative_open_time, after.family, added_tardiness, totals
        )
    after_first_job = states[unsigned(first + 1)]
    setup_time = get_setup_time(problem.setups, machine_index, family, after_first_job.family)
    busy_time = setup_time + problem.modes[unsigned(job_index), machine_index].duration
    shift = open_time + busy_time - after_first_job.cumulative_open_time
    totals = add_to_totals(totals, compute_shifted_totals(load_totals(before), load_totals(after), shift))
    old_tardiness = after.job_tardiness - before.job_tardiness
    if end - first > _MAX_EXACT_SEGMENT:
        added_tardiness += max(-old_tardiness, shift * max(0.0, before.late_weight - after.late_weight))
        return _PartialEstimate(after.cumulative_open_time + shift, after.family, added_tardiness, totals)
    for position in range(first, end):
        job_index = sequences.items[machine_index, unsigned(position)].job
        if job_index >= 0:
            job = problem.jobs[unsigned(job_index)]
            added_tardiness += job.weight * max(0.0, states[unsigned(position + 1)].time + shift - job.due)
    return _PartialEstimate(after.cumulative_open_time + shift, after.family, added_tardiness - old_tardiness, totals)


@inline
def _estimate_swap_delta(
    problem: Problem, sequences: MachineSequences, weights: ObjectiveWeights, machine_index: int, cuts: Cuts
) -> float:
    a, b, c, d = cuts
    end_position = sequences.end_positions[machine_index]
    before = sequences.prefix_states[machine_index, unsigned(a)]
    estimate = _PartialEstimate(before.cumulative_open_time, before.family, 0.0, load_totals(before))
    for first, end in ((c, d), (b, c), (a, b), (d, end_position)):
        estimate = _append_segment(problem, sequences, machine_index, first, end, estimate)
    old_end = sequences.prefix_states[machine_index, unsigned(end_position)]
    added_time = estimate.open_time - old_end.cumulative_open_time
    time_weight = weights.energy * problem.machines[machine_index].idle_power + weights.setup_time
    time_weight += weights.makespan * (old_end.time > weights.target_makespan)
    added_flowtime = compute_shifted_totals(load_totals(old_end), estimate.totals, 0.0).flowtime
    return (
        weights.job_tardiness * estimate.added_tardiness + weights.flowtime * added_flowtime + time_weight * added_time
    )


@inline
def _get_arc_setup_time(
    problem: Problem, sequences: MachineSequences, machine_index: int, cut: int, position: int
) -> float:
    """Return the setup time if the job at `position` followed the job before `cut`."""
    states = sequences.prefix_states[machine_index]
    if sequences.items[machine_index, unsigned(position)].job < 0:
        return 0.0
    return get_setup_time(
        problem.setups, machine_index, states[unsigned(cut)].family, states[unsigned(position + 1)].family
    )


@inline
def _draw_low_setup_cuts(problem: Problem, sequences: MachineSequences, rng: RngState, machine_index: int) -> Cuts:
    """Swapping two adjacent segments creates three arcs. Sample a short one, then the best two to complete it."""
    end_position = sequences.end_positions[machine_index]
    first = second = third = 1 + draw_integer(rng, end_position)
    low = max(1, first - _MAX_CUT_DISTANCE)
    high = min(end_position, first + _MAX_CUT_DISTANCE)
    size = high - low + 1
    min_setup_time = math.inf
    for _ in range(1 + draw_integer(rng, _MAX_SECOND_CUT_SAMPLES)):
        cut = low + draw_integer(rng, size)
        if first != cut < end_position:
            setup_time = _get_arc_setup_time(problem, sequences, machine_index, first, cut)
            if setup_time < min_setup_time:
                second = cut
                min_setup_time = setup_time
    # In cyclic order, the third cut must lie between the second and the first.
    cut_count = first - second - 1 + size * (first <= second)
    skipped = draw_integer(rng, cut_count + 1) * draw_integer(rng, 2)
    min_added_time = math.inf
    for step in range(1 + skipped, 1 + min(cut_count, skipped + 2 + draw_integer(rng, 2 * cut_count + 1))):
        cut = second + step - size * (second + step > high)
        added_time = _get_arc_setup_time(problem, sequences, machine_index, second, cut)
        added_time += _get_arc_setup_time(problem, sequences, machine_index, cut, first)
        added_time -= _get_arc_setup_time(problem, sequences, machine_index, cut, cut)
        if added_time < min_added_time:
            third = cut
            min_added_time = added_time
    low = min(first, min(second, third))
    high = max(first, max(second, third))
    middle = first + second + third - low - high
    return low, middle, middle, high


@inline
def _draw_random_cuts(sequences: MachineSequences, rng: RngState, machine_index: int) -> Cuts:
    """Draw the cuts of a swap of two jobs, or of an or-opt move."""
    end_position = sequences.end_positions[machine_index]
    position = draw_position(sequences, rng, machine_index)
    draw = draw_integer(rng, _CUT_DRAWS)
    length = 1 if draw < _SINGLE_JOB_BELOW else 1 + int(_MAX_OR_OPT_JOBS * draw_uniform(rng) ** 2)
    target = draw_nearby_position(rng, position, end_position) if draw & 1 else 1 + draw_integer(rng, end_position)
    low = min(position, target)
    high = max(position, target)
    middle = low + length if target > position else high - length
    return (low, low + 1, high, high + 1) if draw < _SWAP_BELOW else (low, middle, middle, high)


@inline
def draw_intra_machine_setup_change(
    problem: Problem,
    sequences: MachineSequences,
    weights: ObjectiveWeights,
    rng: RngState,
    source: int,
    temperature: float,
) -> Change:
    machine_index = unsigned(source)
    threshold = -_THRESHOLD_TEMPERATURE_RATIO * temperature * math.log(1 - draw_uniform(rng))
    for attempt in range(_MAX_ESTIMATES):
        if attempt % _RANDOM_CUTS_PERIOD == _RANDOM_CUTS_PERIOD - 1:
            a, b, c, d = _draw_random_cuts(sequences, rng, machine_index)
        else:
            a, b, c, d = _draw_low_setup_cuts(problem, sequences, rng, machine_index)
        if (
            a < b <= c < d <= sequences.end_positions[machine_index]
            and _estimate_swap_delta(problem, sequences, weights, machine_index, (a, b, c, d)) <= threshold
        ):
            if b < c:
                return create_swap(source, a, c)
            first, end, insert_position = (a, b, d) if b - a < d - c else (c, d, a)
            if find_segment_end(sequences, source, first, end - first) == end:
                return create_or_opt(Segment(source, first, end), insert_position, NO_DELAY, UNCHANGED)
    return create_empty_change()


@inline
def _compute_added_setup_time(
    problem: Problem,
    sequences: MachineSequences,
    machine_index: int,
    position: int,
    first_family: int,
    last_family: int,
) -> float:
    """For a segment that starts and ends with the given families, inserted before `position`."""
    previous_family = get_prefix_state(sequences, machine_index, position).extended.family
    successor = sequences.items[machine_index, find_next_job(sequences, machine_index, position)].job
    added_time = 0.0
    if successor != POWER_OFF:
        next_family = get_family(problem.side_constraints, successor)
        added_time = get_setup_time(problem.setups, machine_index, last_family, next_family)
        added_time -= get_setup_time(problem.setups, machine_index, previous_family, next_family)
    return added_time + get_setup_time(problem.setups, machine_index, previous_family, first_family)


@inline
def draw_inter_machine_setup_move(
    problem: Problem, sequences: MachineSequences, candidates: CandidateLists, rng: RngState, source: int
) -> Move:
    """Relocate a few jobs, or a family batch, to a position on another machine that adds little setup time."""
    items = sequences.items[source]
    first = draw_job_position(sequences, rng, source)
    end = find_segment_end(sequences, source, first, 1 + int(_MAX_RELOCATED_JOBS * draw_uniform(rng) ** 3))
    first_family = get_family(problem.side_constraints, items[first].job)
    if draw_integer(rng, 2):
        end = first + 1
        while items[first - 1].job >= 0 and get_family(problem.side_constraints, items[first - 1].job) == first_family:
            first -= 1
        while items[end].job >= 0 and get_family(problem.side_constraints, items[end].job) == first_family:
            end += 1
    last_family = get_family(problem.side_constraints, items[end - 1].job)
    target = draw_target_machine(candidates, rng, unsigned(items[first].job), source)
    if target == source:
        return create_empty_move()
    centre = best_position = find_position(sequences, target, get_prefix_state(sequences, source, first).time)
    min_added_time = _compute_added_setup_time(problem, sequences, target, centre, first_family, last_family)
    for _ in range(draw_integer(rng, _MAX_INSERTION_SAMPLES)):
        position = draw_nearby_position(rng, centre, sequences.end_positions[target])
        added_time = _compute_added_setup_time(problem, sequences, target, position, first_family, last_family)
        if added_time < min_added_time:
            best_position = position
            min_added_time = added_time
    outgoing = Segment(source, first, end)
    incoming = Segment(target, best_position, best_position)
    return create_cross_exchange(incoming, outgoing), create_cross_exchange(outgoing, incoming)
