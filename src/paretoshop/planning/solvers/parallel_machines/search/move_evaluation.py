"""Incremental evaluation of a move: it is expanded, then estimated or evaluated exactly, before it may be applied."""

from collections.abc import Callable
from typing import NamedTuple

from paretoshop.planning.solvers.parallel_machines.evaluator import append_item
from paretoshop.planning.solvers.parallel_machines.machine_state import MachineState, append_suffix, is_equivalent
from paretoshop.planning.solvers.parallel_machines.measures import ZERO_MEASURES, Measures, add_machine_measures
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.estimates import estimate_final_state
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import (
    MachineSequences,
    get_final_state,
    get_prefix_state,
)
from paretoshop.planning.solvers.parallel_machines.search.maintenance_moves import reinsert_maintenance
from paretoshop.planning.solvers.parallel_machines.search.moves import (
    NO_INDEX,
    REINSERT_MAINTENANCE,
    Edit,
    Move,
    expand_change,
    is_applicable,
)
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import (
    ObjectiveWeights,
    compute_weighted_sum,
)
from paretoshop.planning.solvers.parallel_machines.side_constraints import SideConstraints
from paretoshop.runtime.jit import inline, unsigned
from paretoshop.runtime.rng import RngState

type _StateUpdate = Callable[[Problem, MachineSequences, Edit, MachineState], tuple[MachineState, int]]


class TrialMove(NamedTuple):
    """The edits of a move, with the state that each edited machine has been evaluated to."""

    first_edit: Edit
    second_edit: Edit
    first_state: MachineState
    second_state: MachineState


@inline
def create_empty_trial(sequences: MachineSequences) -> TrialMove:
    edit = Edit(NO_INDEX, 0, 0, 0, 0)
    state = get_final_state(sequences, 0)
    return TrialMove(edit, edit, state, state)


@inline
def _update_states(
    update_state: _StateUpdate,
    side_constraints: SideConstraints | None,
    problem: Problem,
    sequences: MachineSequences,
    trial: TrialMove,
) -> tuple[TrialMove, int]:
    """Apply `update_state` to each edit of `trial`, and sum the item counts that it returns."""
    first_edit, second_edit, first_state, second_state = trial
    has_second_edit = second_edit.machine_index != NO_INDEX
    total_count = 0
    if side_constraints is not None:  # a loop, because a second copy of this evaluator takes seconds to compile
        for index in range(2 if has_second_edit else 1):
            edit, state = (second_edit, second_state) if index else (first_edit, first_state)
            state, item_count = update_state(problem, sequences, edit, state)
            first_state, second_state = (first_state, state) if index else (state, second_state)
            total_count += item_count
    else:
        first_state, total_count = update_state(problem, sequences, first_edit, first_state)
        if has_second_edit:
            second_state, item_count = update_state(problem, sequences, second_edit, second_state)
            total_count += item_count
    return TrialMove(first_edit, second_edit, first_state, second_state), total_count


@inline
def _evaluate_inserted_items(
    problem: Problem, sequences: MachineSequences, edit: Edit, _state: MachineState
) -> tuple[MachineState, int]:
    state = get_prefix_state(sequences, edit.machine_index, edit.first)
    for position in range(edit.item_count):
        item = sequences.scratch[unsigned(edit.scratch_row), position]
        state = append_item(problem, unsigned(edit.machine_index), state, item)
    return state, edit.item_count


@inline
def _estimate_suffix(
    problem: Problem, sequences: MachineSequences, edit: Edit, state: MachineState
) -> tuple[MachineState, int]:
    return estimate_final_state(problem, sequences, edit, state), 0


@inline
def _evaluate_suffix(
    problem: Problem, sequences: MachineSequences, edit: Edit, state: MachineState
) -> tuple[MachineState, int]:
    """Return the final state from `state` at `edit.end`, and the number of items that the edit had to evaluate."""
    machine_index = unsigned(edit.machine_index)
    position = edit.end
    while position <= sequences.end_positions[machine_index]:
        old_state = get_prefix_state(sequences, machine_index, position)
        if is_equivalent(state, old_state):
            state = append_suffix(state, old_state, get_final_state(sequences, machine_index))
            break
        state = append_item(problem, machine_index, state, sequences.items[machine_index, unsigned(position)])
        position += 1
    return state, edit.item_count + position - edit.end


@inline
def create_trial(problem: Problem, sequences: MachineSequences, rng: RngState, move: Move) -> TrialMove:
    """Return the trial, evaluated up to the end of its edits; or an empty trial if `move` is not applicable."""
    first_change, second_change = move
    is_inter_machine = second_change.machine_index != NO_INDEX
    if first_change.machine_index == NO_INDEX or not is_applicable(problem, sequences, first_change):
        return create_empty_trial(sequences)
    if is_inter_machine and not is_applicable(problem, sequences, second_change):
        return create_empty_trial(sequences)
    if first_change.kind == REINSERT_MAINTENANCE:
        first_edit = reinsert_maintenance(problem, sequences, rng, first_change.machine_index)
    else:
        first_edit = expand_change(problem, sequences, first_change, 0)
    second_edit = Edit(NO_INDEX, 0, 0, 0, 0)
    if is_inter_machine:
        second_edit = expand_change(problem, sequences, second_change, 1)
    state = get_final_state(sequences, 0)  # a placeholder
    trial = TrialMove(first_edit, second_edit, state, state)
    return _update_states(_evaluate_inserted_items, problem.side_constraints, problem, sequences, trial)[0]


@inline
def estimate_trial(problem: Problem, sequences: MachineSequences, trial: TrialMove) -> TrialMove:
    """Return the trial with estimated final states."""
    return _update_states(_estimate_suffix, problem.side_constraints, problem, sequences, trial)[0]


@inline
def evaluate_trial(problem: Problem, sequences: MachineSequences, trial: TrialMove) -> tuple[TrialMove, int]:
    """Return the trial with exact final states, and the number of evaluated items."""
    return _update_states(_evaluate_suffix, problem.side_constraints, problem, sequences, trial)


@inline
def compute_delta(sequences: MachineSequences, weights: ObjectiveWeights, trial: TrialMove) -> float:
    """Return the change of the weighted sum."""
    old_state = get_final_state(sequences, trial.first_edit.machine_index)
    delta = compute_weighted_sum(weights, trial.first_state) - compute_weighted_sum(weights, old_state)
    if trial.second_edit.machine_index != NO_INDEX:
        old_state = get_final_state(sequences, trial.second_edit.machine_index)
        delta += compute_weighted_sum(weights, trial.second_state) - compute_weighted_sum(weights, old_state)
    return delta


@inline
def compute_trial_measures(sequences: MachineSequences, trial: TrialMove) -> Measures:
    measures = ZERO_MEASURES
    for machine_index in range(len(sequences.end_positions)):
        state = get_final_state(sequences, machine_index)
        if machine_index == trial.first_edit.machine_index:
            state = trial.first_state
        elif machine_index == trial.second_edit.machine_index:
            state = trial.second_state
        measures = add_machine_measures(measures, state)
    return measures


@inline
def compute_current_measures(sequences: MachineSequences) -> Measures:
    measures = ZERO_MEASURES
    for machine_index in range(len(sequences.end_positions)):
        measures = add_machine_measures(measures, get_final_state(sequences, machine_index))
    return measures
