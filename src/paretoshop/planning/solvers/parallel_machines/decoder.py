"""Conversions between solutions and timed activities."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.model.schedule import Schedule, group_by_machine
from paretoshop.model.shop import Shop
from paretoshop.planning.activity_rows import ACTIVITY_ROW, MAINTENANCE
from paretoshop.planning.bounds import Bounds, satisfies_bounds
from paretoshop.planning.solvers.parallel_machines.evaluator import append_item, power_on_machine
from paretoshop.planning.solvers.parallel_machines.measures import (
    MEASURE_NAMES,
    ZERO_MEASURES,
    Measures,
    add_machine_measures,
    compute_objective_values,
    is_admissible,
)
from paretoshop.planning.solvers.parallel_machines.problem import ActivityLog, Problem
from paretoshop.planning.solvers.parallel_machines.side_constraints import get_initial_machine_state
from paretoshop.planning.solvers.parallel_machines.solution import ITEM, NO_DELAY, POWER_OFF, POWER_ON, Solution
from paretoshop.planning.solvers.parallel_machines.stored_maintenance import reconcile_maintenance
from paretoshop.runtime.arrays import Floats, Ints, Records, create_records
from paretoshop.runtime.jit import kernel, unsigned
from paretoshop.timing.maintenance_windows import RUNNING, compute_next_window


def decode_solution(problem: Problem, solution: Solution) -> tuple[Records, Measures]:
    """Return the activity rows, sorted by machine and time, and the measures."""
    totals = np.empty(len(MEASURE_NAMES))
    capacity = 2 * len(solution)
    while True:
        log = ActivityLog(np.empty(capacity, ACTIVITY_ROW), np.zeros(1, np.int64))
        _evaluate_solution(problem._replace(log=log), solution, totals)
        if log.row_count[0] <= capacity:
            return log.rows[: log.row_count[0]].copy(), Measures._make(totals.tolist())
        capacity = log.row_count[0]


def compute_measures(problem: Problem, solution: Solution) -> Measures:
    return decode_solution(problem, solution)[1]


def compute_objectives(problem: Problem, solution: Solution, bounds: Bounds | None = None) -> Floats:
    """Return the objective vector. It is infinite if the solution is not admissible or exceeds `bounds`."""
    measures = compute_measures(problem, solution)
    point = problem.objective_matrix[: problem.objective_count] @ np.array(measures)
    is_within_bounds = not bounds or satisfies_bounds(compute_objective_values(measures), bounds)
    if is_within_bounds and is_admissible(problem.side_constraints, problem.objective_matrix, measures):
        return point
    return point + math.inf


class _StoredItem(NamedTuple):
    job: int
    earliest_start: float = NO_DELAY
    stored_start: float = 0.0


def encode_schedule(
    shop: Shop,
    problem: Problem,
    free_jobs: Ints,
    schedule: Schedule,
    keep_idle_time: bool,
    keep_final_maintenance: bool = False,
) -> Solution:
    """With `keep_idle_time` no job starts earlier than in `schedule`; otherwise jobs start as early as possible.

    A free job that is missing, or whose machine is not eligible, is appended to the machine that completes it first.
    """
    unassigned = {shop.jobs.names[job_index]: row for row, job_index in enumerate(free_jobs.tolist())}
    activities = group_by_machine(schedule)
    duration = problem.modes["duration"]
    side_constraints = problem.side_constraints
    sequences = []
    end_times = []
    for machine_index, (machine, record) in enumerate(zip(shop.machines, problem.machines, strict=True)):
        items = [_StoredItem(POWER_ON)]
        time = 0.0
        window_start = get_initial_machine_state(side_constraints, machine_index, record).window_start
        for activity in activities.get(machine.name, ()):
            is_delayed = activity.start > time or side_constraints is not None
            if activity.kind == "service" and machine.maintenance:
                # A window on running time moves with every pause, so an offset from it is meaningless.
                offset = activity.start - window_start if is_delayed and record.basis != RUNNING else NO_DELAY
                items.append(_StoredItem(MAINTENANCE, offset, activity.start))
                window_start = compute_next_window(record.basis, window_start, activity.end, record.interval)
            elif (
                activity.kind == "job"
                and activity.job in unassigned
                and duration[unassigned[activity.job], machine_index] < math.inf
            ):
                earliest_start = activity.start if is_delayed and keep_idle_time else NO_DELAY
                items.append(_StoredItem(unassigned.pop(activity.job), earliest_start, activity.start))
            time = activity.end
        while items[-1].job == MAINTENANCE and not keep_final_maintenance:  # the evaluator adds those that are due
            items.pop()
        sequences.append(items)
        end_times.append(time)
    for job_index in unassigned.values():
        machine_index = int((end_times + duration[job_index]).argmin())
        sequences[machine_index].append(_StoredItem(job_index))
        end_times[machine_index] += duration[job_index, machine_index]
    all_items = [item for items in sequences for item in (*items, _StoredItem(POWER_OFF))]
    jobs, earliest_starts, stored_starts = zip(*all_items, strict=True)
    solution = create_records(ITEM, len(jobs), job=jobs, earliest_start=earliest_starts)
    if MAINTENANCE in jobs:
        return solution[: reconcile_maintenance(problem, solution, np.array(stored_starts, float))]
    return solution


@kernel
def _evaluate_solution(problem: Problem, solution: Solution, totals: Floats) -> None:
    machine_index = -1
    measures = ZERO_MEASURES
    state = power_on_machine(problem, unsigned(0), NO_DELAY)
    for item in solution:
        machine_index += item.job == POWER_ON
        state = append_item(problem, unsigned(machine_index), state, item)
        if item.job == POWER_OFF:
            measures = add_machine_measures(measures, state)
    for column in range(len(measures)):
        totals[column] = measures[column]
