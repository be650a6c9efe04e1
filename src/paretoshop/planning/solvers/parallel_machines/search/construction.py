"""List scheduling: jobs are taken in a given order, and each is appended to the machine where it costs least."""

import math

import numpy as np

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.evaluator import (
    append_job_item,
    append_maintenance,
    compute_job_start,
    compute_maintenance_start,
    get_basis,
    has_strict_maintenance,
    power_on_machine,
)
from paretoshop.planning.solvers.parallel_machines.machine_state import MachineState, load_state, store_state
from paretoshop.planning.solvers.parallel_machines.measures import ZERO_MEASURES, build_objective_matrix
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import allocate_prefix_states
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import (
    ObjectiveWeights,
    compute_weighted_sum,
    create_objective_weights,
)
from paretoshop.planning.solvers.parallel_machines.search.pinning import reinsert_pinned_jobs
from paretoshop.planning.solvers.parallel_machines.solution import ITEM, NO_DELAY, POWER_OFF, POWER_ON, Solution
from paretoshop.runtime.arrays import Floats, Ints, Records, compute_offsets, create_records
from paretoshop.runtime.jit import inline, kernel, unsigned
from paretoshop.timing.calendar_index import add_working_time, compute_end_time
from paretoshop.timing.maintenance_windows import compute_deviation, needs_more_processing

_MIN_WEIGHT = 1e-12  # as a divisor
_EARLY_MAINTENANCE = -1  # as a maintenance count: one, which does not wait for its window


def build_edd_solution(problem: Problem) -> Solution:
    """Earliest due date first, each job on the machine that would complete it first."""
    weights = create_objective_weights(build_objective_matrix(["makespan"])[0])
    order = np.lexsort((problem.jobs["release"], problem.jobs["due"]))
    return build_greedy_solution(problem, order, weights, np.zeros(problem.modes.shape), load_weight=1.0)


def build_random_solution(problem: Problem, rng: np.random.Generator) -> Solution:
    weights = create_objective_weights(np.array(ZERO_MEASURES))
    return build_greedy_solution(problem, rng.permutation(len(problem.jobs)), weights, rng.random(problem.modes.shape))


def compute_priority_order(problem: Problem, wspt_share: float) -> Ints:
    """Blend the EDD order (`wspt_share` 0) with the WSPT order (1). No job is ranked ahead of its release."""
    jobs = problem.jobs
    min_duration = problem.modes["duration"].min(axis=1)
    wspt_order = np.argsort(min_duration / np.maximum(jobs["weight"], _MIN_WEIGHT), kind="stable")
    wspt_end = np.empty(len(jobs))
    wspt_end[wspt_order] = min_duration[wspt_order].cumsum() / len(problem.machines)
    due = np.minimum(jobs["due"], 2 * (jobs["release"].max() + wspt_end.max()))
    return np.argsort(np.maximum((1 - wspt_share) * due + wspt_share * wspt_end, jobs["release"]), kind="stable")


def build_greedy_solution(
    problem: Problem, order: Ints, weights: ObjectiveWeights, assignment_costs: Floats, load_weight: float = 0.0
) -> Solution:
    """A job's cost on a machine is its delta, plus `assignment_costs`, plus `load_weight` times the machine's sum."""
    machine_count = len(problem.machines)
    machine_indices, maintenance_counts = np.empty((2, len(order)), np.int64)
    states = allocate_prefix_states(problem, machine_count)
    _assign_jobs(problem, order, weights, assignment_costs, load_weight, states, machine_indices, maintenance_counts)
    by_machine = np.argsort(machine_indices, kind="stable")
    waits_for_window = maintenance_counts[by_machine] > 0
    item_counts = np.abs(maintenance_counts[by_machine]) + 1
    solution = create_records(ITEM, item_counts.sum() + 2 * machine_count, job=MAINTENANCE, earliest_start=NO_DELAY)
    # An item is preceded by POWER_ON and POWER_OFF of each earlier machine, and by POWER_ON of its own.
    positions = np.arange(item_counts.sum()) + np.repeat(2 * machine_indices[by_machine] + 1, item_counts)
    solution["earliest_start"][positions[np.repeat(waits_for_window, item_counts)]] = 0.0
    solution[positions[item_counts.cumsum() - 1]] = create_records(
        ITEM, len(order), job=order[by_machine], earliest_start=NO_DELAY
    )
    offsets = compute_offsets(np.bincount(machine_indices[by_machine], item_counts, machine_count).astype(np.int64) + 2)
    solution["job"][offsets[:-1]] = POWER_ON
    solution["job"][offsets[1:] - 1] = POWER_OFF
    return reinsert_pinned_jobs(problem, solution)


@inline
def _append_with_maintenance(
    problem: Problem, machine_index: int, state: MachineState, job_index: int
) -> tuple[MachineState, int]:
    """Return the state after the job, and the count of maintenance items before it."""
    machine = problem.machines[machine_index]
    basis = get_basis(problem, machine)
    maintenance_count = 0
    start = compute_job_start(problem, machine_index, state, job_index, NO_DELAY)
    while state.window_start <= start.time and not needs_more_processing(basis, state.window_start, state.time):
        state = append_maintenance(
            problem, machine_index, state, compute_maintenance_start(problem, machine, state, 0.0)
        )
        start = compute_job_start(problem, machine_index, state, job_index, NO_DELAY)
        maintenance_count += 1
    end = add_working_time(
        problem.calendar, machine_index, start, problem.modes[job_index, machine_index].duration
    ).time
    if maintenance_count == 0 and end > state.window_start and not has_strict_maintenance(problem, machine):
        early_start = compute_maintenance_start(problem, machine, state, NO_DELAY)
        earliness = _compute_deviation_at(problem, machine_index, state, early_start)
        if earliness < _compute_deviation_at(problem, machine_index, state, end):
            state = append_maintenance(problem, machine_index, state, early_start)
            maintenance_count = _EARLY_MAINTENANCE
    return append_job_item(problem, machine_index, state, job_index, NO_DELAY), maintenance_count


@inline
def _compute_deviation_at(problem: Problem, machine_index: int, state: MachineState, start: float) -> float:
    machine = problem.machines[machine_index]
    basis = get_basis(problem, machine)
    end = compute_end_time(problem.calendar, machine_index, start, machine.duration)
    return compute_deviation(
        problem.calendar, machine_index, basis, state.window_start, machine.window, start, start, end
    )


@kernel
def _assign_jobs(
    problem: Problem,
    order: Ints,
    weights: ObjectiveWeights,
    assignment_costs: Floats,
    load_weight: float,
    states: Records,
    machine_indices: Ints,
    maintenance_counts: Ints,
) -> None:
    """Fill `machine_indices` and `maintenance_counts`, by rank in `order`."""
    for machine_index in range(len(states)):
        store_state(states[machine_index], power_on_machine(problem, unsigned(machine_index), NO_DELAY))
    for rank in range(len(order)):
        job_index = order[rank]
        min_cost = math.inf
        best_state = load_state(states[0])
        for machine_index in range(len(states)):
            if problem.modes[job_index, machine_index].duration < math.inf:
                before = load_state(states[machine_index])
                after, maintenance_count = _append_with_maintenance(problem, unsigned(machine_index), before, job_index)
                cost = compute_weighted_sum(weights, after) - (1 - load_weight) * compute_weighted_sum(weights, before)
                cost += assignment_costs[job_index, machine_index]
                if cost < min_cost:
                    min_cost = cost
                    best_state = after
                    machine_indices[rank] = machine_index
                    maintenance_counts[rank] = maintenance_count
        store_state(states[machine_indices[rank]], best_state)
