"""Constant-time estimates, which reject most poor moves before their exact evaluation."""

from paretoshop.planning.solvers.parallel_machines.evaluator import append_item, get_calendar_position
from paretoshop.planning.solvers.parallel_machines.machine_state import ExtendedState, MachineState, load_state
from paretoshop.planning.solvers.parallel_machines.problem import Problem, has_side_constraints
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import MachineSequences
from paretoshop.planning.solvers.parallel_machines.search.moves import NO_INDEX, Change, Edit
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import ObjectiveWeights
from paretoshop.planning.solvers.parallel_machines.time_totals import add_to_totals, compute_shifted_totals
from paretoshop.runtime.jit import inline, unsigned
from paretoshop.runtime.tolerances import MIN_DIVISOR
from paretoshop.timing.calendar_index import CalendarPosition, add_working_time


@inline
def _estimate_shifted_segment(
    problem: Problem, sequences: MachineSequences, machine_index: int, state: MachineState, first: int, end: int
) -> MachineState:
    """Estimate the state at `end`, assuming that the items from `first` on only shift in time.

    Tardiness is convex in the shift, so its tangent is optimistic.
    """
    before = sequences.prefix_states[machine_index, unsigned(first)]
    after = sequences.prefix_states[machine_index, unsigned(end)]
    old_start = load_state(before)
    old_end = load_state(after)
    shift = (
        get_calendar_position(problem, state).cumulative_open_time
        - get_calendar_position(problem, old_start).cumulative_open_time
    )
    idle_time = after.idle_time - before.idle_time
    end_shift = max(0.0, shift - idle_time) if idle_time > 0 else shift
    late_weight = before.late_weight if idle_time > 0 else before.late_weight - after.late_weight
    new_end = CalendarPosition(after.time + end_shift, 0.0, 0.0, 0)
    min_job_shift = end_shift
    extended = state.extended
    window_start = state.window_start
    if has_side_constraints(problem):
        new_end = add_working_time(problem.calendar, machine_index, get_calendar_position(problem, old_end), end_shift)
        if shift < 0:
            open_time = old_end.extended.cumulative_open_time - old_start.extended.cumulative_open_time
            elapsed_per_open_time = (after.time - before.time) / max(open_time, MIN_DIVISOR)
            late_weight *= elapsed_per_open_time
            min_job_shift = shift * elapsed_per_open_time
        extended = ExtendedState(
            new_end.cumulative_open_time,
            new_end.cumulative_price,
            new_end.segment,
            0.0,
            new_end.time,
            old_end.extended.family,
            extended.cost + old_end.extended.cost - old_start.extended.cost,
            extended.moved + old_end.extended.moved - old_start.extended.moved,
            extended.violation,
        )
        if after.window_start != before.window_start:  # their difference is NaN if both are infinite
            window_start += after.window_start - before.window_start
    idle_power = problem.machines[machine_index].idle_power
    return MachineState(
        new_end.time,
        window_start,
        state.is_used,
        state.job_tardiness + max(0.0, after.job_tardiness - before.job_tardiness + shift * late_weight),
        state.service_deviation + (after.service_deviation - before.service_deviation),
        state.energy + (after.energy - before.energy) - idle_power * (shift - end_shift),
        state.late_jobs + (after.late_jobs - before.late_jobs if shift >= 0 else 0.0),
        extended,
        add_to_totals(state.totals, compute_shifted_totals(old_start.totals, old_end.totals, min_job_shift)),
    )


@inline
def estimate_final_state(
    problem: Problem, sequences: MachineSequences, edit: Edit, state: MachineState
) -> MachineState:
    """Estimate the machine's final state from `state` at `edit.end`.

    Only the next maintenance is evaluated exactly. Later windows shift with it, so their deviations are unchanged.
    """
    machine_index = unsigned(edit.machine_index)
    position = edit.end
    end_position = sequences.end_positions[machine_index]
    if has_side_constraints(problem) and position < end_position:  # this item's setup may have changed
        state = append_item(problem, machine_index, state, sequences.items[machine_index, unsigned(position)])
        position += 1
    if state.is_used & sequences.prefix_states[machine_index, unsigned(position)].is_used:
        next_maintenance = sequences.prefix_states[machine_index, unsigned(position)].next_maintenance
        if next_maintenance > position or not has_side_constraints(problem):
            state = _estimate_shifted_segment(problem, sequences, machine_index, state, position, next_maintenance)
            position = next_maintenance
    state = append_item(problem, machine_index, state, sequences.items[machine_index, unsigned(position)])
    if position == end_position:
        return state
    return _estimate_shifted_segment(problem, sequences, machine_index, state, position + 1, end_position + 1)


@inline
def estimate_delta(problem: Problem, sequences: MachineSequences, weights: ObjectiveWeights, change: Change) -> float:
    """Return an optimistic change of the weighted sum for a RELOCATE change of a job, without expanding it."""
    machine_index = unsigned(change.machine_index)
    states = sequences.prefix_states[machine_index]
    tardiness = energy = other_savings = 0.0
    if change.insert_position != NO_INDEX:
        mode = problem.modes[unsigned(change.job), machine_index]
        tardiness = mode.duration * states[unsigned(change.insert_position)].late_weight
        energy = mode.energy
    if change.remove_position != NO_INDEX:
        before = states[unsigned(change.remove_position)]
        after = states[unsigned(change.remove_position + 1)]
        freed_time = after.time - before.time
        tardiness -= freed_time * before.late_weight + after.job_tardiness - before.job_tardiness
        energy -= after.energy - before.energy
        other_savings = weights.late_jobs + (weights.makespan + weights.service_deviation / 2) * freed_time
    return weights.job_tardiness * tardiness + weights.energy * energy - other_savings
