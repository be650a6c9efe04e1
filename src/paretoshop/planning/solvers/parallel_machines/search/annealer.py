"""Simulated annealing on a weighted sum, which offers the solutions that it visits to a Pareto archive."""

import numpy as np

from paretoshop.pareto.archive import Point, is_full
from paretoshop.planning.solvers.parallel_machines.measures import Measures, compute_point, is_admissible
from paretoshop.planning.solvers.parallel_machines.problem import Problem, has_side_constraints
from paretoshop.planning.solvers.parallel_machines.search.bound_penalties import BoundPenalties, compute_penalty
from paretoshop.planning.solvers.parallel_machines.search.candidate_lists import CandidateLists
from paretoshop.planning.solvers.parallel_machines.search.chain import (
    AnnealingParameters,
    Chain,
    LocalArchive,
    add_focus_machine,
    offer_to_archive,
    restore_job_weights,
    start_cooling_cycle,
)
from paretoshop.planning.solvers.parallel_machines.search.estimates import estimate_delta
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import MachineSequences
from paretoshop.planning.solvers.parallel_machines.search.move_evaluation import (
    TrialMove,
    compute_current_measures,
    compute_delta,
    compute_trial_measures,
    create_empty_trial,
    create_trial,
    estimate_trial,
    evaluate_trial,
)
from paretoshop.planning.solvers.parallel_machines.search.move_selection import draw_candidate_move
from paretoshop.planning.solvers.parallel_machines.search.moves import (
    NO_INDEX,
    RELOCATE,
    TIMED_EXCHANGE,
    Move,
    apply_edit,
    create_empty_move,
)
from paretoshop.planning.solvers.parallel_machines.search.neighbourhoods import draw_neighbour
from paretoshop.planning.solvers.parallel_machines.search.q_learning import (
    QAgent,
    compute_agent_state,
    draw_action,
    update_q_values,
)
from paretoshop.planning.solvers.parallel_machines.side_constraints import exceeds_max_moves
from paretoshop.runtime.jit import inline, kernel, subroutine, unsigned
from paretoshop.runtime.rng import draw_integer

_QUENCH_DIVISOR = 8  # the quench is the last cycle_length / this many evaluations of a cycle
_QUENCH_RATIO = 0.1  # the temperature at its end over `final_temperature`
_PERTURBATION_DEADLINE = 0.8  # perturbations are cancelled when only this share of the cycle remains
_UNFILTERED_MOVE_MASK = 15  # estimates can be wrong, so one move in 16 bypasses them

# Quantiles of -log(u). A move is accepted if its delta is at most the temperature times a random one.
_THRESHOLD_COUNT = 2048
_ACCEPTANCE_THRESHOLDS = -np.log((np.arange(_THRESHOLD_COUNT) + 0.5) / _THRESHOLD_COUNT)


@inline
def _compute_cooling_factors(parameters: AnnealingParameters) -> tuple[float, float]:
    """Return the temperature's factor for each evaluation before the quench, and during it."""
    quench_length = parameters.cycle_length // _QUENCH_DIVISOR
    ratio = parameters.final_temperature / parameters.initial_temperature
    return ratio ** (1 / (parameters.cycle_length - quench_length)), _QUENCH_RATIO ** (1 / max(quench_length, 1))


@inline
def _compute_current_penalty(penalties: BoundPenalties | None, sequences: MachineSequences) -> float:
    if penalties is None:
        return 0.0
    return compute_penalty(penalties, compute_current_measures(sequences))


@inline
def _create_filtered_trial(
    problem: Problem, sequences: MachineSequences, chain: Chain, move: Move, may_filter: bool, max_delta: float
) -> tuple[TrialMove, bool]:
    """Return the trial, and whether it is applicable and has no estimated delta above `max_delta`."""
    if has_side_constraints(problem):
        may_filter &= chain.parameters.uses_estimates and move[0].kind != TIMED_EXCHANGE
    elif may_filter and move[1].machine_index != NO_INDEX and move[0].kind == RELOCATE:
        delta = estimate_delta(problem, sequences, chain.weights, move[0])
        delta += estimate_delta(problem, sequences, chain.weights, move[1])
        move = create_empty_move() if delta > max_delta else move
    trial = create_trial(problem, sequences, chain.rng, move)
    is_promising = trial.first_edit.machine_index != NO_INDEX
    if may_filter and is_promising:
        is_promising = compute_delta(sequences, chain.weights, estimate_trial(problem, sequences, trial)) <= max_delta
    return trial, is_promising


@inline
def _adds_excess_moves(problem: Problem, sequences: MachineSequences, measures: Measures) -> bool:
    return (
        exceeds_max_moves(problem.side_constraints, measures.moved)
        and measures.moved > compute_current_measures(sequences).moved
    )


@inline
def _accept_trial(
    problem: Problem, sequences: MachineSequences, chain: Chain, trial: TrialMove, is_perturbation: bool
) -> None:
    apply_edit(problem, sequences, trial.first_edit)
    if trial.second_edit.machine_index != NO_INDEX:
        apply_edit(problem, sequences, trial.second_edit)
    if is_perturbation:
        add_focus_machine(chain, trial.first_edit.machine_index)
        add_focus_machine(chain, trial.second_edit.machine_index)
        chain.state[0].perturbations_left -= 1


@subroutine
def _offer_current_solution(
    problem: Problem, sequences: MachineSequences, chain: Chain, archive: LocalArchive, point: Point
) -> None:
    if is_admissible(problem.side_constraints, problem.objective_matrix, compute_current_measures(sequences)):
        offer_to_archive(sequences, chain, archive, create_empty_trial(sequences), point)


@kernel
def anneal_chain(
    problem: Problem,
    sequences: MachineSequences,
    chain: Chain,
    archive: LocalArchive,
    candidates: CandidateLists | None,
    agent: QAgent | None,
    penalties: BoundPenalties | None,
    max_evaluations: int,
) -> None:
    """Continue until the chain has `max_evaluations` evaluations in total, or `archive` is full.

    Exactly one of `candidates` and `agent` must be given. The result does not depend on how a run is split into calls.
    `penalties` is a separate argument so that Numba prunes its branches when it is None.
    """
    state = chain.state[0]
    rng = chain.rng
    parameters = chain.parameters
    quench_length = parameters.cycle_length // _QUENCH_DIVISOR
    cooling_factor, quench_factor = _compute_cooling_factors(parameters)
    point = (state.first_objective, state.second_objective, state.third_objective)
    # Before the first cycle, `sequences` is uninitialised.
    penalty = _compute_current_penalty(penalties, sequences) if state.evaluations else 0.0
    while state.evaluations < max_evaluations and not is_full(archive.points):
        if state.evaluations == state.cycle_end:
            start_cooling_cycle(problem, sequences, chain, archive, penalty)
            point = compute_point(problem.objective_matrix, compute_current_measures(sequences))
            penalty = _compute_current_penalty(penalties, sequences)
        state.evaluations += 1
        if state.evaluations == state.reweighting_end:
            restore_job_weights(problem, sequences, chain)
            point = compute_point(problem.objective_matrix, compute_current_measures(sequences))
            penalty = _compute_current_penalty(penalties, sequences)
        state.temperature *= cooling_factor if state.cycle_end - state.evaluations > quench_length else quench_factor

        if candidates is not None:
            move = draw_candidate_move(problem, sequences, chain, candidates)
        if agent is not None:
            action = draw_action(agent, rng, compute_agent_state(agent, point))
            move = draw_neighbour(problem, sequences, rng, action)

        is_inter_machine = move[1].machine_index != NO_INDEX
        is_perturbation = is_inter_machine & (state.perturbations_left > 0)
        ratio = 1.0 if is_inter_machine else parameters.intra_machine_temperature_ratio
        temperature = state.perturbation_temperature if is_perturbation else state.temperature * ratio
        max_accepted_delta = temperature * _ACCEPTANCE_THRESHOLDS[unsigned(draw_integer(rng, _THRESHOLD_COUNT))]
        max_archived_delta = max(max_accepted_delta, temperature * parameters.archive_threshold)
        if penalties is not None:
            max_archived_delta += penalty  # the most that a move can save by satisfying the bounds

        may_filter = candidates is not None and state.evaluations & _UNFILTERED_MOVE_MASK != 0
        trial, is_promising = _create_filtered_trial(problem, sequences, chain, move, may_filter, max_archived_delta)
        old_point = trial_point = point
        trial_penalty = 0.0
        evaluated_items = 0
        if is_promising:
            trial, evaluated_items = evaluate_trial(problem, sequences, trial)
            delta = compute_delta(sequences, chain.weights, trial)
            if delta <= max_archived_delta:
                measures = compute_trial_measures(sequences, trial)
                trial_point = compute_point(problem.objective_matrix, measures)
                if penalties is not None:
                    trial_penalty = compute_penalty(penalties, measures)
                    delta += trial_penalty - penalty
                may_offer = state.evaluations >= state.archive_pause_end and trial_penalty == 0
                if may_offer and is_admissible(problem.side_constraints, problem.objective_matrix, measures):
                    offer_to_archive(sequences, chain, archive, trial, trial_point)
                if _adds_excess_moves(problem, sequences, measures):
                    delta = np.inf
            if delta <= max_accepted_delta:
                _accept_trial(problem, sequences, chain, trial, is_perturbation)
                point = trial_point
                penalty = trial_penalty

        if (
            state.perturbations_left
            and state.cycle_end - state.evaluations < parameters.cycle_length * _PERTURBATION_DEADLINE
        ):
            state.perturbations_left = 0
        if agent is not None and len(agent.q_values):
            update_q_values(agent, action, old_point, trial_point, point, evaluated_items)
        if state.evaluations == state.cycle_end and penalty == 0:
            _offer_current_solution(problem, sequences, chain, archive, point)
    state.first_objective, state.second_objective, state.third_objective = point
