"""Iterated local search for one machine with setups and weighted tardiness (1 | s_ij | Σ w_j T_j).

Without idle time or calendar pauses, a segment of jobs shifts rigidly. A move then has a constant-time lower bound,
and a scan of a full neighbourhood is about a hundred times faster than the annealer's sampling of it.
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.runtime.arrays import Floats, Ints, Records, allocate_padded, create_records, define_record_type
from paretoshop.runtime.jit import inline, kernel, subroutine, unsigned
from paretoshop.runtime.rng import RngState, draw_integer, draw_uniform
from paretoshop.timing.setup_times import NO_FAMILY

MIN_ILS_JOBS = 3
MAX_ITERATIONS_WITHOUT_IMPROVEMENT = 50  # for each job, before a restart
_MAX_MOVE_SPAN = 64  # positions
_PERTURBATION_LENGTH_DIVISOR = 12  # a perturbed segment covers at most 1 / this of the span
_JOBS_PER_RESTART_PERTURBATION = 3
_MAX_ADDED_SETUP_RATIO = 0.7  # of the mean setup time; moves that add more are skipped
_TEMPERATURE_RATIO = 0.1  # of the cost of delaying all late jobs by the mean setup time
_MIN_IMPROVEMENT = 1e-7

_ILS_STATE = define_record_type(
    scan_count="i8", stalled_iterations="i8", current_tardiness="f8", best_tardiness="f8", max_added_time="f8"
)


class IlsWorkspace(NamedTuple):
    """Jobs are indexed from 1. Index 0 is a dummy job at both ends of each sequence."""

    arc_times: Floats  # by predecessor and job: the setup time plus the job's duration
    due: Floats
    weight: Floats
    trial: Ints
    current: Ints
    best: Ints
    # Cumulative, by position in `trial`, including that position:
    end_times: Floats
    tardiness: Floats
    late_weight: Floats
    state: Records
    mean_setup_time: float


def create_ils_workspace(problem: Problem, machine_index: int, jobs: Ints) -> IlsWorkspace:
    side_constraints = problem.side_constraints
    assert problem.setups and side_constraints
    families = np.append(side_constraints.initial_states[machine_index].family, side_constraints.jobs["family"][jobs])
    table = problem.setups.times[problem.setups.table_index[machine_index]]
    default_family = problem.setups.times.shape[2] - 1  # stands for every family that the table does not list
    indices = families.clip(0, default_family)
    setup_times = table[np.ix_(indices, indices)]
    is_same_unlisted_family = (families[:, None] == families) & (families >= default_family)
    setup_times[(families[:, None] == NO_FAMILY) | is_same_unlisted_family] = 0.0
    arc_times = setup_times + np.append(0.0, problem.modes["duration"][jobs, machine_index])
    arc_times[:, 0] = 0.0
    sequence = np.append(np.arange(len(families)), 0).astype(np.uint32)
    state = allocate_padded(1, _ILS_STATE)
    state[:] = create_records(_ILS_STATE, 1, current_tardiness=math.inf, best_tardiness=math.inf)
    trial, current, best = np.tile(sequence, (3, 1))
    end_times, tardiness, late_weight = np.zeros((3, len(sequence)))
    due, weight = (np.append(0.0, problem.jobs[name][jobs]) for name in ("due", "weight"))
    return IlsWorkspace(
        arc_times,
        due,
        weight,
        trial,
        current,
        best,
        end_times,
        tardiness,
        late_weight,
        state,
        float(setup_times.mean()),
    )


@inline
def _copy_sequence(source: Ints, target: Ints) -> None:
    for position in range(len(source)):
        target[position] = source[position]


@subroutine
def _update_prefix_sums(ils: IlsWorkspace, first: int) -> None:
    for position in range(first, len(ils.trial) - 1):
        job_index = ils.trial[position]
        ils.end_times[position] = ils.end_times[position - 1] + ils.arc_times[ils.trial[position - 1], job_index]
        lateness = ils.end_times[position] - ils.due[job_index]
        ils.tardiness[position] = ils.tardiness[position - 1] + ils.weight[job_index] * max(0.0, lateness)
        ils.late_weight[position] = ils.late_weight[position - 1] + ils.weight[job_index] * (lateness > 0)


@inline
def _bound_shift_delta(ils: IlsWorkspace, first: int, end: int, shift: float) -> float:
    """A lower bound on `_compute_shift_delta`: tardiness is convex in the shift, so it is at least its tangent."""
    before = unsigned(first - 1)
    last = unsigned(end - 1)
    return max(ils.tardiness[before] - ils.tardiness[last], shift * (ils.late_weight[last] - ils.late_weight[before]))


@inline
def _compute_shift_delta(ils: IlsWorkspace, first: int, end: int, shift: float) -> float:
    delta = ils.tardiness[unsigned(first - 1)] - ils.tardiness[unsigned(end - 1)]
    for position in range(first, end):
        job_index = ils.trial[unsigned(position)]
        delta += ils.weight[job_index] * max(0.0, ils.end_times[unsigned(position)] + shift - ils.due[job_index])
    return delta


@inline
def _is_improving_swap(ils: IlsWorkspace, a: int, b: int, c: int, d: int, added_time: float) -> bool:
    """Whether swapping the segments [a, b) and [c, d), which delays the suffix by `added_time`, reduces tardiness."""
    sequence = ils.trial
    end_times = ils.end_times
    end = len(sequence) - 1
    before = unsigned(a - 1)
    second_shift = end_times[before] + ils.arc_times[sequence[before], sequence[unsigned(c)]] - end_times[unsigned(c)]
    time = end_times[unsigned(d - 1)] + second_shift
    previous = sequence[unsigned(d - 1)]
    middle_shift = 0.0
    if b < c:
        middle_shift = time + ils.arc_times[previous, sequence[unsigned(b)]] - end_times[unsigned(b)]
        time = end_times[unsigned(c - 1)] + middle_shift
        previous = sequence[unsigned(c - 1)]
    first_shift = time + ils.arc_times[previous, sequence[unsigned(a)]] - end_times[unsigned(a)]
    second_bound = _bound_shift_delta(ils, c, d, second_shift)
    other_bound = _bound_shift_delta(ils, d, end, added_time) + _bound_shift_delta(ils, b, c, middle_shift)
    if second_bound + other_bound + _bound_shift_delta(ils, a, b, first_shift) >= -_MIN_IMPROVEMENT:
        return False
    delta = _compute_shift_delta(ils, a, b, first_shift)
    if delta + second_bound + other_bound >= -_MIN_IMPROVEMENT:
        return False
    delta += _compute_shift_delta(ils, c, d, second_shift)
    if delta + other_bound >= -_MIN_IMPROVEMENT:
        return False
    delta += _compute_shift_delta(ils, d, end, added_time)
    return delta + _compute_shift_delta(ils, b, c, middle_shift) < -_MIN_IMPROVEMENT


@inline
def _reverse_segment(sequence: Ints, first: int, end: int) -> None:
    for step in range((end - first) // 2):
        sequence[first + step], sequence[end - 1 - step] = sequence[end - 1 - step], sequence[first + step]


@subroutine
def _swap_segments(ils: IlsWorkspace, a: int, b: int, c: int, d: int) -> None:
    for first, end in ((a, b), (b, c), (c, d), (a, d)):
        _reverse_segment(ils.trial, first, end)
    _update_prefix_sums(ils, a)


@inline
def _apply_first_improvement(ils: IlsWorkspace, a: int) -> bool:
    """Scan the swaps and or-opt moves whose first changed position is `a`. Return whether one was applied."""
    sequence = ils.trial
    arcs = ils.arc_times
    max_added_time = ils.state[0].max_added_time
    predecessor = sequence[unsigned(a - 1)]
    head = sequence[unsigned(a)]
    end = min(len(sequence) - 1, a + _MAX_MOVE_SPAN)
    for b in range(a + 1, end):
        tail = sequence[unsigned(b - 1)]
        job = sequence[unsigned(b)]
        removal_delta = arcs[predecessor, job] - arcs[predecessor, head] - arcs[tail, job]
        if b > a + 1:
            second = sequence[unsigned(a + 1)]
            successor = sequence[unsigned(b + 1)]
            added_time = removal_delta + arcs[job, second] + arcs[tail, head] + arcs[head, successor]
            added_time -= arcs[head, second] + arcs[job, successor]
            if added_time <= max_added_time and _is_improving_swap(ils, a, a + 1, b, b + 1, added_time):
                _swap_segments(ils, a, a + 1, b, b + 1)
                return True
        for d in range(b + 1, end + 1):
            last = sequence[unsigned(d - 1)]
            successor = sequence[unsigned(d)]
            added_time = removal_delta + arcs[last, head] + arcs[tail, successor] - arcs[last, successor]
            if added_time <= max_added_time and _is_improving_swap(ils, a, b, b, d, added_time):
                _swap_segments(ils, a, b, b, d)
                return True
    return False


@inline
def _perturb_sequence(ils: IlsWorkspace, rng: RngState) -> None:
    """A double-bridge move, which no single move of the local search reverses."""
    end = len(ils.trial) - 1
    max_length = max(1, min(end, _MAX_MOVE_SPAN) // _PERTURBATION_LENGTH_DIVISOR)
    first_length = 1 + draw_integer(rng, max_length)
    second_length = 1 + draw_integer(rng, max_length)
    gap = draw_integer(rng, min(end - 1, _MAX_MOVE_SPAN) - first_length - second_length + 1)
    a = 1 + draw_integer(rng, end - first_length - gap - second_length)
    c = a + first_length + gap
    _swap_segments(ils, a, a + first_length, c, c + second_length)


@kernel
def run_ils(ils: IlsWorkspace, rng: RngState, max_scan_count: int) -> None:
    """Continue until `max_scan_count` positions have been scanned in total. Requires MIN_ILS_JOBS jobs."""
    state = ils.state[0]
    job_count = len(ils.trial) - 2
    while state.scan_count < max_scan_count:
        state.max_added_time = _MAX_ADDED_SETUP_RATIO * ils.mean_setup_time * draw_uniform(rng)
        _copy_sequence(ils.current, ils.trial)
        _update_prefix_sums(ils, 1)
        perturbation_count = 1 if state.current_tardiness < math.inf else 0
        if state.stalled_iterations > MAX_ITERATIONS_WITHOUT_IMPROVEMENT * job_count:
            perturbation_count = job_count // _JOBS_PER_RESTART_PERTURBATION
            state.current_tardiness = math.inf
            state.stalled_iterations = 0
        for _ in range(perturbation_count):
            _perturb_sequence(ils, rng)
        position = draw_integer(rng, job_count)
        unimproved_count = 0
        while unimproved_count < job_count:
            state.scan_count += 1
            if _apply_first_improvement(ils, 1 + position):
                unimproved_count = 0
            else:
                unimproved_count += 1
            position = (position + 1) % job_count
        tardiness = ils.tardiness[job_count]
        state.stalled_iterations = 0 if tardiness < state.current_tardiness else state.stalled_iterations + 1
        temperature = _TEMPERATURE_RATIO * ils.mean_setup_time * ils.late_weight[job_count]
        if tardiness <= state.current_tardiness - temperature * math.log(1 - draw_uniform(rng)):
            state.current_tardiness = tardiness
            _copy_sequence(ils.trial, ils.current)
        if tardiness < state.best_tardiness:
            state.best_tardiness = tardiness
            _copy_sequence(ils.trial, ils.best)
