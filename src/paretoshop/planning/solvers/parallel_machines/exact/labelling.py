"""The non-dominated timed sequences of a set of jobs on one machine: a labelling algorithm over subsets.

A label is a partial sequence that completes a subset. It is discarded if another label can reproduce each of its
extensions at no greater cost, or if a known solution weakly dominates its lower bound.
"""

from typing import NamedTuple

import numpy as np

from paretoshop.pareto.archive import Archive, Point, is_weakly_dominated
from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.evaluator import (
    append_job,
    append_maintenance,
    compute_job_start,
    is_firm_maintenance_overdue,
    power_off_machine,
    power_on_machine,
)
from paretoshop.planning.solvers.parallel_machines.exact.lower_bounds import (
    MAX_BOUND_POINTS,
    RemainingWork,
    combine_points,
    compute_remaining_work,
    fill_bound_set,
    get_point,
    is_maintenance_unavoidable,
)
from paretoshop.planning.solvers.parallel_machines.exact.tardiness_table import (
    NO_ROW,
    TardinessTable,
    compute_row,
    get_full_set,
    reset_table,
)
from paretoshop.planning.solvers.parallel_machines.machine_state import (
    STATE_FIELDS,
    MachineState,
    load_state,
    store_state,
)
from paretoshop.planning.solvers.parallel_machines.measures import (
    ENERGY,
    MAX_OBJECTIVES,
    SERVICE_DEVIATION,
    BasicMeasures,
    compute_point,
)
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.solution import ITEM, NO_DELAY, POWER_OFF, POWER_ON, Solution
from paretoshop.runtime.arrays import Floats, Ints, Records, allocate_padded, create_records, define_record_type
from paretoshop.runtime.jit import Record, inline, kernel, subroutine

LABELLING_PAUSED, LABELLING_DONE, LABELLING_OUT_OF_MEMORY = range(3)
MAX_LABELS = 2_000_000  # 240 MB
_NO_LABEL = -1

_LABEL = define_record_type(
    **STATE_FIELDS,
    first_objective="f8",
    second_objective="f8",
    third_objective="f8",
    earliest_start="f8",  # with `job`, the last item
    job="i4",
    parent="i4",
    next="i4",  # in the linked list of its subset
    is_expanded="?",
)
_CURSOR = define_record_type(
    machine_index="i8", queue_start="i8", queue_end="i8", complete_row="i8", label_count="i8", step_count="i8"
)


class LabelPool(NamedTuple):
    labels: Records
    list_heads: Ints  # by row of the tardiness table, which identifies a subset
    queue: Ints  # the rows that have labels, in the order of their first; so smaller subsets precede larger ones
    bound_set: Floats  # scratch space
    cursor: Records


class _LabellingContext(NamedTuple):
    problem: Problem
    table: TardinessTable
    pool: LabelPool
    incumbents: Archive
    other_machines_bounds: Floats  # a bound set


def allocate_label_pool(table: TardinessTable) -> LabelPool:
    return LabelPool(
        np.empty(MAX_LABELS, _LABEL),
        np.full(len(table.rows), _NO_LABEL, np.int32),
        np.empty(len(table.rows), np.int32),
        np.zeros((MAX_BOUND_POINTS, MAX_OBJECTIVES)),
        allocate_padded(1, _CURSOR),
    )


def reset_label_pool(pool: LabelPool, machine_index: int) -> None:
    pool.list_heads[pool.queue[: pool.cursor[0].queue_end]] = _NO_LABEL
    pool.cursor[:] = create_records(_CURSOR, 1, machine_index=machine_index, complete_row=NO_ROW)


def extract_sequences(pool: LabelPool) -> list[tuple[Point, Solution]]:
    """After LABELLING_DONE, return the complete sequences that may be part of a new point."""
    sequences = []
    label_index = pool.list_heads[pool.cursor[0].complete_row]
    while label_index != _NO_LABEL:
        label = pool.labels[label_index]
        items = [(POWER_OFF, NO_DELAY)]
        while label_index != _NO_LABEL:
            ancestor = pool.labels[label_index]
            items.append((ancestor.job, ancestor.earliest_start))
            label_index = ancestor.parent
        jobs, earliest_starts = zip(*reversed(items), strict=True)
        point = (label.first_objective, label.second_objective, label.third_objective)
        sequences.append((point, create_records(ITEM, len(jobs), job=jobs, earliest_start=earliest_starts)))
        label_index = label.next
    return sequences


@inline
def _is_dominating(
    problem: Problem, machine: Record, remaining: RemainingWork, label: Record, other: Record, is_complete: bool
) -> bool:
    """Whether `label` can reproduce every extension of `other` at no greater total cost."""
    deviation = energy = 0.0
    if not is_complete:
        if label.time > other.time or not (label.is_used & other.is_used):
            return False
        # With no release ahead, `label` runs every extension earlier. Otherwise it idles until `other.time`.
        lead_time = other.time - label.time if label.time >= remaining.last_release else 0.0
        energy = machine.idle_power * (other.time - label.time - lead_time)
        if machine.interval < np.inf:
            window_shift = label.window_start + lead_time - other.window_start
            deviation = machine.weight * abs(window_shift)  # only the next maintenance is affected
            if window_shift < 0:
                if machine.firm:
                    return False
                if not is_maintenance_unavoidable(load_state(other), remaining):
                    energy += machine.power * machine.duration
    matrix = problem.objective_matrix
    return (
        label.first_objective + matrix[0, SERVICE_DEVIATION] * deviation + matrix[0, ENERGY] * energy
        <= other.first_objective
        and label.second_objective + matrix[1, SERVICE_DEVIATION] * deviation + matrix[1, ENERGY] * energy
        <= other.second_objective
        and label.third_objective + matrix[2, SERVICE_DEVIATION] * deviation + matrix[2, ENERGY] * energy
        <= other.third_objective
    )


@inline
def _are_bounds_dominated(context: _LabellingContext, point_count: int, saved_deviation: float) -> bool:
    """Whether the pool's bound set, less `saved_deviation`, is weakly dominated with each of the other machines'."""
    savings = compute_point(context.problem.objective_matrix, BasicMeasures(0.0, saved_deviation, 0.0, 0.0, 0.0))
    for index in range(point_count):
        first, second, third = get_point(context.pool.bound_set, index)
        bound = (first - savings[0], second - savings[1], third - savings[2])
        for other_index in range(len(context.other_machines_bounds)):
            total = combine_points(context.problem, bound, get_point(context.other_machines_bounds, other_index))
            if not is_weakly_dominated(context.incumbents, total):
                return False
    return True


@subroutine
def _insert_label(
    context: _LabellingContext,
    row: int,
    remaining: RemainingWork,
    state: MachineState,
    parent: int,
    job: int,
    earliest_start: float,
) -> int:
    """Insert a label unless it is dominated, and unlink those that it dominates.

    If incumbents dominate its bound set, return the size of that set, and otherwise 0.
    """
    problem, table, pool, _, _ = context
    cursor = pool.cursor[0]
    labels = pool.labels
    machine = problem.machines[cursor.machine_index]
    is_complete = row == cursor.complete_row
    cursor.step_count += 1
    makespan = 0.0
    if is_complete:
        state = power_off_machine(problem, cursor.machine_index, state)
        makespan = state.time
    measures = BasicMeasures(state.job_tardiness, state.service_deviation, state.energy, state.late_jobs, makespan)
    point = compute_point(problem.objective_matrix, measures)
    pool.bound_set[0, 0], pool.bound_set[0, 1], pool.bound_set[0, 2] = point
    point_count = 1 if is_complete else fill_bound_set(problem, table, row, state, remaining, pool.bound_set)
    if _are_bounds_dominated(context, point_count, 0.0):
        return point_count
    if cursor.label_count == len(labels):
        return 0
    if pool.list_heads[row] == _NO_LABEL and not is_complete:
        pool.queue[cursor.queue_end] = row
        cursor.queue_end += 1
    label = labels[cursor.label_count]
    store_state(label, state)
    label.first_objective, label.second_objective, label.third_objective = point
    previous_index = _NO_LABEL
    index = pool.list_heads[row]
    while index != _NO_LABEL and state.is_used:  # POWER_ON labels are incomparable
        other = labels[index]
        cursor.step_count += 1
        if _is_dominating(problem, machine, remaining, other, label, is_complete):
            return 0
        if not _is_dominating(problem, machine, remaining, label, other, is_complete):
            previous_index = index
        elif previous_index == _NO_LABEL:
            pool.list_heads[row] = other.next
        else:
            labels[previous_index].next = other.next
        index = other.next
    label.job = job
    label.earliest_start = earliest_start
    label.parent = parent
    label.next = pool.list_heads[row]
    label.is_expanded = False
    pool.list_heads[row] = cursor.label_count
    cursor.label_count += 1
    return 0


@inline
def _expand_label(context: _LabellingContext, row: int, label_index: int) -> None:
    problem = context.problem
    table = context.table
    machine_index = table.header[0].machine_index
    machine = problem.machines[machine_index]
    subset = table.rows[row].subset
    state = load_state(context.pool.labels[label_index])
    for bit in range(table.header[0].job_count):
        job_index = table.jobs[bit].index
        start = compute_job_start(problem, machine_index, state, job_index, NO_DELAY)
        if not (subset >> bit & 1 or is_firm_maintenance_overdue(problem, machine, state, start.time)):
            next_row = compute_row(problem, table, subset | 1 << bit)
            if next_row == NO_ROW:
                return
            next_state = append_job(problem, machine_index, state, job_index, start)
            remaining = compute_remaining_work(problem, table, next_row)
            _insert_label(context, next_row, remaining, next_state, label_index, job_index, NO_DELAY)
    if machine.interval < np.inf:
        _insert_maintenance_labels(context, row, label_index, state)


@inline
def _insert_maintenance_labels(context: _LabellingContext, row: int, label_index: int, state: MachineState) -> None:
    """Insert one label for each useful start of a maintenance after `state`."""
    problem = context.problem
    machine_index = context.table.header[0].machine_index
    machine = problem.machines[machine_index]
    remaining = compute_remaining_work(problem, context.table, row)
    # After any later start, the suffix could shift one unit earlier at no cost.
    latest_start = max(state.time, state.window_start, remaining.last_release - machine.duration)
    time = state.time
    while time <= latest_start:
        next_state = append_maintenance(problem, machine_index, state, time)
        offset = time - state.window_start if time > state.time else NO_DELAY
        point_count = _insert_label(context, row, remaining, next_state, label_index, MAINTENANCE, offset)
        # A dominated bound set also holds for later starts, apart from the earliness that they save.
        skip_count = 0
        while point_count and time + skip_count < latest_start:
            if not _are_bounds_dominated(context, point_count, machine.weight * (2 * skip_count + 1)):
                break
            skip_count = 2 * skip_count + 1
        time += skip_count + 1


@inline
def _insert_initial_labels(context: _LabellingContext) -> None:
    """Insert one label for each useful power-on time."""
    problem = context.problem
    cursor = context.pool.cursor[0]
    cursor.complete_row = compute_row(problem, context.table, get_full_set(context.table))
    context.pool.list_heads[cursor.complete_row] = _NO_LABEL
    row = compute_row(problem, context.table, 0)
    if row == NO_ROW:
        return
    remaining = compute_remaining_work(problem, context.table, row)
    latest_start = 0.0
    if problem.benefits_from_late_start and problem.machines[cursor.machine_index].idle_power > 0:
        window_start = power_on_machine(problem, cursor.machine_index, NO_DELAY).window_start
        latest_start = max(remaining.last_release, window_start if window_start < np.inf else 0.0)
    for start in range(int(latest_start) + 1):
        state = power_on_machine(problem, cursor.machine_index, float(start))
        _insert_label(context, row, remaining, state, _NO_LABEL, POWER_ON, float(start))


@kernel
def extend_labels(
    problem: Problem,
    table: TardinessTable,
    pool: LabelPool,
    assignment: Ints,
    incumbents: Archive,
    other_machines_bounds: Floats,
    max_steps: int,
) -> int:
    """Continue from `pool.cursor` for about `max_steps`, and return the status. The machine must have a job."""
    context = _LabellingContext(problem, table, pool, incumbents, other_machines_bounds)
    cursor = pool.cursor[0]
    header = table.header[0]
    pause_at = cursor.step_count + max_steps
    if cursor.complete_row == NO_ROW:
        reset_table(problem, table, cursor.machine_index, assignment)
        _insert_initial_labels(context)
    while not (header.is_full or cursor.label_count == len(pool.labels)):
        cursor.step_count += header.step_count
        header.step_count = 0
        if cursor.queue_start == cursor.queue_end:
            return LABELLING_DONE
        row = int(pool.queue[cursor.queue_start])
        label_index = pool.list_heads[row]
        while label_index != _NO_LABEL and pool.labels[label_index].is_expanded:
            label_index = pool.labels[label_index].next
        if label_index == _NO_LABEL:
            cursor.queue_start += 1
        elif cursor.step_count >= pause_at:
            return LABELLING_PAUSED
        else:
            pool.labels[label_index].is_expanded = True
            _expand_label(context, row, label_index)
    return LABELLING_OUT_OF_MEMORY
