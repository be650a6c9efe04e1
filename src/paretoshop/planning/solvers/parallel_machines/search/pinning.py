"""Reinserts pinned jobs where they can keep their start, in a solution that was built without regard to pins."""

import math

import numpy as np

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.evaluator import append_item, power_on_machine
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY, POWER_OFF, POWER_ON, Solution
from paretoshop.runtime.arrays import Ints
from paretoshop.runtime.jit import kernel, unsigned


def reinsert_pinned_jobs(problem: Problem, solution: Solution) -> Solution:
    if problem.side_constraints is None or not problem.side_constraints.has_pinned_starts:
        return solution
    jobs = solution["job"]
    pinned_start = np.where(jobs >= 0, problem.side_constraints.jobs["pinned_start"][jobs.clip(0)], math.inf)
    machine_indices = np.cumsum(jobs == POWER_ON) - 1
    pinned = np.flatnonzero(pinned_start < math.inf)
    pinned = pinned[np.lexsort((pinned_start[pinned], machine_indices[pinned]))]
    # The evaluator inserts mandatory maintenance again, and the search the rest.
    unpinned_items = solution[(pinned_start == math.inf) & (jobs != MAINTENANCE)]
    merged = np.empty(len(unpinned_items) + len(pinned), solution.dtype)
    _merge_items(problem, unpinned_items, solution[pinned], machine_indices[pinned], merged)
    return merged


@kernel
def _merge_items(
    problem: Problem, unpinned: Solution, pinned: Solution, pinned_machines: Ints, merged: Solution
) -> None:
    """Insert each pinned job just before the first job that would delay it."""
    machine_index = -1
    unpinned_count = pinned_count = 0
    state = power_on_machine(problem, unsigned(0), NO_DELAY)
    while unpinned_count < len(unpinned):
        item = unpinned[unpinned_count]
        machine_index += item.job == POWER_ON
        is_pin_next = False
        if item.job != POWER_ON and pinned_count < len(pinned) and pinned_machines[pinned_count] == machine_index:
            is_pin_next = item.job == POWER_OFF
            if not is_pin_next:
                trial_state = state
                for step in range(2):  # a loop, so that `append_item` is inlined once
                    trial_state = append_item(
                        problem, unsigned(machine_index), trial_state, pinned[pinned_count] if step else item
                    )
                is_pin_next = trial_state.extended.violation > state.extended.violation
        position = unpinned_count + pinned_count
        merged[position] = pinned[pinned_count] if is_pin_next else item
        state = append_item(problem, unsigned(machine_index), state, merged[position])
        if is_pin_next:
            pinned_count += 1
        else:
            unpinned_count += 1
