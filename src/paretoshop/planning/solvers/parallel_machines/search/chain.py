"""The state of an annealing chain, and the start of each of its cooling cycles.

A cycle may start with perturbations: inter-machine moves accepted at a high temperature. The rest of that cycle
draws its moves only from the perturbed machines, so that a reassigned job quickly gets a good sequence.
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.pareto.archive import Archive, Point, insert_point, is_full, is_weakly_dominated
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import (
    MachineSequences,
    draw_job_position,
    draw_machine,
    get_final_state,
    load_solution,
    update_prefix_states,
)
from paretoshop.planning.solvers.parallel_machines.search.maintenance_moves import reinsert_maintenance
from paretoshop.planning.solvers.parallel_machines.search.move_evaluation import TrialMove
from paretoshop.planning.solvers.parallel_machines.search.moves import NO_INDEX, Edit, apply_edit, write_edited_solution
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import (
    ObjectiveWeights,
    compute_weighted_sum,
)
from paretoshop.planning.solvers.parallel_machines.solution import Solution
from paretoshop.runtime.arrays import Floats, Ints, Records, define_record_type
from paretoshop.runtime.jit import inline, subroutine
from paretoshop.runtime.rng import RngState, draw_integer, draw_uniform

MAX_PERTURBATIONS = 3  # in one cycle
_MIN_PERTURBATION_TEMPERATURE_RATIO = 0.1
_MAX_LATE_JOB_SAMPLES = 12
_MIN_LATE_WEIGHT_FACTOR = 1.5
_LATE_WEIGHT_FACTOR_SPREAD = 8  # the largest factor over the smallest
_PUNCTUAL_WEIGHT_FACTOR = 0.1
_ARCHIVE_PAUSE_DIVISOR = 50_000  # an insertion suspends the archive for (solution length)² / this many evaluations

CHAIN_STATE = define_record_type(
    evaluations="i8",
    cycle_end="i8",  # in evaluations, like the other ends
    archive_pause_end="i8",
    temperature="f8",
    perturbation_temperature="f8",
    perturbations_left="i8",
    focus_count="i8",  # used entries of `Chain.focus_machines`
    used_slot_count="i8",  # in the local archive
    reweighting_end="i8",
    incumbent_length="i8",  # used items of `Chain.incumbent`; 0 before the first cycle has ended
    incumbent_value="f8",  # its weighted sum, with penalties
    first_objective="f8",  # of the current solution
    second_objective="f8",
    third_objective="f8",
)


class AnnealingParameters(NamedTuple):
    """Temperatures are in units of the typical cost of one job."""

    cycle_length: int  # in evaluations
    initial_temperature: float
    final_temperature: float  # a quench at the end of each cycle falls below this
    intra_machine_temperature_ratio: float = 1.0
    archive_threshold: float = np.inf  # in temperatures; neighbours up to so much worse are offered to the archive
    max_perturbation_temperature: float = 0.0  # with 0 there are no perturbations, and all machines take part
    maintenance_reinsertion_rate: float = 0.0  # among cycles
    weight_perturbation_rate: float = 0.0  # among cycles
    reweighted_job_count: int = 1  # in such a cycle
    inter_machine_move_rate: float = 0.55  # among moves from candidate lists
    # If positive, a cycle starts from the incumbent, which each result replaces by the Metropolis criterion.
    incumbent_temperature: float = 0.0
    uses_estimates: bool = True


class LocalArchive(NamedTuple):
    """The non-dominated solutions that one chain has found."""

    points: Archive
    solutions: Records  # by slot of `points`
    lengths: Ints


class Chain(NamedTuple):
    state: Records  # one CHAIN_STATE
    parameters: AnnealingParameters
    weights: ObjectiveWeights
    rng: RngState
    initial_solutions: Solution  # concatenated
    initial_offsets: Ints
    focus_machines: Ints
    incumbent: Solution  # a buffer; see `AnnealingParameters.incumbent_temperature`
    job_weights: Floats  # without perturbations


@inline
def _compute_max_length(sequences: MachineSequences) -> int:
    """Return the most items that the solution can have after one move."""
    length = 2 + len(sequences.end_positions)
    for end_position in sequences.end_positions:
        length += end_position
    return length


@inline
def offer_to_archive(
    sequences: MachineSequences, chain: Chain, archive: LocalArchive, trial: TrialMove, point: Point
) -> None:
    if is_weakly_dominated(archive.points, point):
        return
    state = chain.state[0]
    length = _compute_max_length(sequences)
    if length <= archive.solutions.shape[1] and not is_full(archive.points):
        slot = insert_point(archive.points, point)
        archive.lengths[slot] = write_edited_solution(
            sequences, trial.first_edit, trial.second_edit, archive.solutions[slot]
        )
        state.used_slot_count = max(state.used_slot_count, slot + 1)
        # Most accepted moves improve a large solution, and copying it each time would dominate the run time.
        state.archive_pause_end = state.evaluations + length * length // _ARCHIVE_PAUSE_DIVISOR


@inline
def add_focus_machine(chain: Chain, machine_index: int) -> None:
    state = chain.state[0]
    chain.focus_machines[state.focus_count] = machine_index
    state.focus_count += 1


@inline
def _count_as_perturbation(chain: Chain, machine_index: int) -> None:
    if chain.state[0].perturbations_left:
        add_focus_machine(chain, machine_index)
        chain.state[0].perturbations_left -= 1


@inline
def _update_incumbent(sequences: MachineSequences, chain: Chain, penalty: float) -> None:
    state = chain.state[0]
    value = penalty
    for machine_index in range(len(sequences.end_positions)):
        value += compute_weighted_sum(chain.weights, get_final_state(sequences, machine_index))
    max_value = state.incumbent_value - chain.parameters.incumbent_temperature * math.log(1 - draw_uniform(chain.rng))
    if (value <= max_value or not state.incumbent_length) and _compute_max_length(sequences) <= len(chain.incumbent):
        no_edit = Edit(NO_INDEX, 0, 0, 0, 0)
        state.incumbent_length = write_edited_solution(sequences, no_edit, no_edit, chain.incumbent)
        state.incumbent_value = value


@subroutine
def start_cooling_cycle(
    problem: Problem, sequences: MachineSequences, chain: Chain, archive: LocalArchive, penalty: float
) -> None:
    """Load a solution, reheat it, and draw the cycle's perturbations. `penalty` is that of the current solution."""
    state = chain.state[0]
    rng = chain.rng
    parameters = chain.parameters
    if parameters.incumbent_temperature > 0 and state.evaluations:
        _update_incumbent(sequences, chain, penalty)
    if state.incumbent_length:
        solution = chain.incumbent[: state.incumbent_length]
    elif state.used_slot_count and draw_integer(rng, 2):
        slot = draw_integer(rng, state.used_slot_count)
        solution = archive.solutions[slot, : archive.lengths[slot]]
    else:
        index = draw_integer(rng, len(chain.initial_offsets) - 1)
        solution = chain.initial_solutions[chain.initial_offsets[index] : chain.initial_offsets[index + 1]]
    load_solution(problem, sequences, solution)
    state.temperature = parameters.initial_temperature
    state.cycle_end = state.evaluations + parameters.cycle_length
    state.focus_count = 0
    state.perturbations_left = 0
    if parameters.max_perturbation_temperature > 0:
        state.perturbations_left = 1 + int(MAX_PERTURBATIONS * draw_uniform(rng) ** 2)
        ratio = _MIN_PERTURBATION_TEMPERATURE_RATIO ** draw_uniform(rng)
        state.perturbation_temperature = parameters.max_perturbation_temperature * ratio
    machine_index = draw_machine(sequences, rng)
    if (
        draw_uniform(rng) < parameters.maintenance_reinsertion_rate
        and problem.machines[machine_index].interval < np.inf
    ):
        apply_edit(problem, sequences, reinsert_maintenance(problem, sequences, rng, machine_index))
        _count_as_perturbation(chain, machine_index)
    if draw_uniform(rng) < parameters.weight_perturbation_rate:  # for the first half of the cycle
        for _ in range(int(parameters.reweighted_job_count)):
            _perturb_job_weight(problem, sequences, chain)
        state.reweighting_end = state.archive_pause_end = state.evaluations + (parameters.cycle_length + 1) // 2
        _update_all_machines(problem, sequences)


@inline
def _perturb_job_weight(problem: Problem, sequences: MachineSequences, chain: Chain) -> None:
    """Raise the weight of a late job, or else lower that of a punctual one. The prefix states become outdated."""
    is_late = False
    for _ in range(_MAX_LATE_JOB_SAMPLES):
        machine_index = draw_machine(sequences, chain.rng)
        position = draw_job_position(sequences, chain.rng, machine_index)
        states = sequences.prefix_states[machine_index]
        is_late = states[position + 1].late_jobs > states[position].late_jobs
        if is_late:
            break
    factor = _PUNCTUAL_WEIGHT_FACTOR
    if is_late:
        factor = _MIN_LATE_WEIGHT_FACTOR * _LATE_WEIGHT_FACTOR_SPREAD ** draw_uniform(chain.rng)
    problem.jobs[sequences.items[machine_index, position].job].weight *= factor
    _count_as_perturbation(chain, machine_index)


@subroutine
def _update_all_machines(problem: Problem, sequences: MachineSequences) -> None:
    for machine_index in range(len(sequences.end_positions)):
        update_prefix_states(problem, sequences, machine_index, 0)


@inline
def restore_job_weights(problem: Problem, sequences: MachineSequences, chain: Chain) -> None:
    for job_index in range(len(problem.jobs)):
        problem.jobs[job_index].weight = chain.job_weights[job_index]
    _update_all_machines(problem, sequences)
