"""Adapts the maintenance of a stored schedule to job sequences that have changed since."""

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.evaluator import append_item, get_basis, power_on_machine
from paretoshop.planning.solvers.parallel_machines.machine_state import MachineState
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY, POWER_ON, Solution
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.jit import inline, kernel, unsigned
from paretoshop.timing.maintenance_windows import RUNNING

_EPSILON = 1e-7


@inline
def _has_inserted_maintenance(basis: int, before: MachineState, after: MachineState) -> bool:
    if basis == RUNNING:  # a pause also moves this window, but only maintenance increases the time left
        return after.window_start - after.time > before.window_start - before.time + _EPSILON
    return after.window_start != before.window_start


@kernel
def reconcile_maintenance(problem: Problem, solution: Solution, stored_starts: Floats) -> int:
    """Compact `solution` in place and return its new length. `stored_starts` has one entry for each item.

    The evaluator inserts maintenance before a job that would otherwise break the rule. The stored item for that
    window is then removed, since it would wait for the next window. No other item waits past its stored start.
    """
    machine_index = -1
    length = 0
    is_superseded = False
    state = power_on_machine(problem, unsigned(0), NO_DELAY)
    for index in range(len(solution)):
        item = solution[index]
        if item.job == POWER_ON:
            machine_index += 1
            is_superseded = False
        machine = problem.machines[machine_index]
        if item.job == MAINTENANCE:
            is_nearer_previous_window = (
                max(state.time, stored_starts[index]) < state.window_start - machine.interval / 2
            )
            if is_superseded and is_nearer_previous_window:
                continue
            is_superseded = False
            if stored_starts[index] - state.window_start < item.earliest_start - _EPSILON:
                item.earliest_start = stored_starts[index] - state.window_start
        previous_state = state
        state = append_item(problem, unsigned(machine_index), state, item)
        if item.job >= 0 and _has_inserted_maintenance(get_basis(problem, machine), previous_state, state):
            is_superseded = True
        solution[length].job = item.job
        solution[length].earliest_start = item.earliest_start
        length += 1
    return length
