"""Lower bounds on the objectives of one machine with a given set of jobs.

A bound set is an array of points, one of which weakly dominates each completion of a sequence. It has a point for each
number of maintenances: fewer of them take less energy, but must be late.
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.pareto.archive import Point
from paretoshop.planning.solvers.parallel_machines.evaluator import power_on_machine
from paretoshop.planning.solvers.parallel_machines.exact.tardiness_table import (
    ALLOWANCE_COUNT,
    NO_ROW,
    TardinessTable,
    compute_row,
    get_maintenance_cycle,
    interpolate_tardiness,
    reset_table,
)
from paretoshop.planning.solvers.parallel_machines.machine_state import MachineState
from paretoshop.planning.solvers.parallel_machines.measures import (
    ENERGY,
    JOB_TARDINESS,
    MAKESPAN,
    MAX_OBJECTIVES,
    SERVICE_DEVIATION,
    BasicMeasures,
    compute_objective,
)
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.jit import inline, kernel, subroutine
from paretoshop.runtime.tolerances import MIN_DIVISOR, ROUNDING_TOLERANCE

MAX_BOUND_POINTS = 8
_DELAY_SHARE_STEPS = 256  # a power of 2, so that interpolating between integers is exact


class RemainingWork(NamedTuple):
    """The sequence-independent totals of the remaining jobs."""

    processing_time: float
    energy: float
    last_release: float
    late_jobs: float  # that are late even if processed next without delay


@inline
def compute_remaining_work(problem: Problem, table: TardinessTable, row: int) -> RemainingWork:
    header = table.header[0]
    processing_time = energy = last_release = late_jobs = 0.0
    for bit in range(header.job_count):
        if not table.rows[row].subset >> bit & 1:
            job = problem.jobs[table.jobs[bit].index]
            mode = problem.modes[table.jobs[bit].index, header.machine_index]
            processing_time += mode.duration
            energy += mode.energy
            last_release = max(last_release, job.release)
            end = table.rows[row].processing_time + mode.duration
            late_jobs += max(end, job.release + mode.duration) > job.due + ROUNDING_TOLERANCE
    return RemainingWork(processing_time, energy, last_release, late_jobs)


@inline
def is_maintenance_unavoidable(state: MachineState, remaining: RemainingWork) -> bool:
    return state.time + remaining.processing_time > state.window_start + ROUNDING_TOLERANCE


@inline
def _minimize_over_allowances(
    table: TardinessTable, row: int, delay_share: float, deadline: float, weight: float, min_lateness: float
) -> float:
    """Return the minimum of job tardiness plus `weight` times a maintenance lateness of at least `min_lateness`."""
    total = math.inf
    lateness = min_lateness
    for column in range(ALLOWANCE_COUNT):
        allowance = table.first_deadlines[column] - deadline
        if allowance >= min_lateness or column == ALLOWANCE_COUNT - 1:
            total = min(total, interpolate_tardiness(table, row, column, delay_share) + weight * lateness)
            lateness = allowance + 1  # the minimum for the next column; with maintenance, times are integers
    return total


@subroutine
def fill_bound_set(
    problem: Problem, table: TardinessTable, row: int, state: MachineState, remaining: RemainingWork, points: Floats
) -> int:
    """Write a bound set for `state` to `points`, and return its size. At least one job must remain after `row`."""
    machine = problem.machines[table.header[0].machine_index]
    matrix = problem.objective_matrix
    completed_time = table.rows[row].processing_time
    lost_time = max(0.0, state.time - completed_time)
    cycle = get_maintenance_cycle(machine)
    deadline = slack = math.inf
    if machine.interval < math.inf:
        # The table's columns account for lost time in full maintenances. The rest is a delay.
        past_count = math.floor(lost_time / machine.duration)
        lost_time -= past_count * machine.duration
        slack = state.window_start + machine.window - machine.duration - state.time
        deadline = completed_time + slack - past_count * cycle
    # With k further maintenances, their total lateness is at least `excess - (k - 1) * cycle`.
    excess = remaining.processing_time - slack - machine.interval
    min_count = max_count = 0
    if is_maintenance_unavoidable(state, remaining):
        min_count = max_count = 1
        if machine.power * (matrix[0, ENERGY] + matrix[1, ENERGY] + matrix[2, ENERGY]) > 0:
            max_count += max(0, math.ceil(excess / cycle))
    point_count = min(len(points), max_count - min_count + 1)
    delay_share = min(1.0, lost_time / max(table.header[0].max_delay, MIN_DIVISOR))
    delay_share = math.floor(delay_share * _DELAY_SHARE_STEPS) / _DELAY_SHARE_STEPS
    min_job_tardiness = interpolate_tardiness(table, row, ALLOWANCE_COUNT - 1, delay_share)
    for index in range(point_count):
        # The first point also covers all higher counts, and the last one all lower counts.
        count = max_count - index
        min_lateness = max(0.0, -slack, excess - (count - 1) * cycle if index else 0.0)
        maintenance_energy = machine.power * machine.duration * (count if index < point_count - 1 else min_count)
        min_deviation = machine.weight * min_lateness
        min_sum = min_job_tardiness
        if machine.interval < math.inf:
            min_sum = _minimize_over_allowances(table, row, delay_share, deadline, machine.weight, min_lateness)
        measures = BasicMeasures(
            state.job_tardiness,
            state.service_deviation,
            state.energy + remaining.energy + maintenance_energy,
            state.late_jobs + remaining.late_jobs,
            max(state.time + remaining.processing_time, remaining.last_release),
        )
        for objective in range(MAX_OBJECTIVES):
            has_tardiness, has_deviation = matrix[objective, JOB_TARDINESS], matrix[objective, SERVICE_DEVIATION]
            separate_sum = has_tardiness * min_job_tardiness + has_deviation * min_deviation
            future = min_sum if has_tardiness and has_deviation else separate_sum
            if problem.has_integral_costs:
                future = np.ceil(future)
            points[index, objective] = compute_objective(matrix, objective, measures) + future
    return point_count


@subroutine
def fill_machine_bound_set(
    problem: Problem, table: TardinessTable, machine_index: int, assignment: Ints, points: Floats
) -> int:
    """Like `fill_bound_set`, for all the jobs of a machine. Return 0 if `table` overflows."""
    reset_table(problem, table, machine_index, assignment)
    if table.header[0].job_count == 0:
        points[0, 0] = points[0, 1] = points[0, 2] = 0.0
        return 1
    row = compute_row(problem, table, 0)
    if row == NO_ROW:
        return 0
    state = power_on_machine(problem, machine_index, NO_DELAY)
    return fill_bound_set(problem, table, row, state, compute_remaining_work(problem, table, row), points)


@kernel
def fill_bound_sets(problem: Problem, table: TardinessTable, assignment: Ints, points: Floats, counts: Ints) -> None:
    """Set `points` and `counts` for each machine, as `fill_machine_bound_set` does."""
    for machine_index in range(len(problem.machines)):
        counts[machine_index] = fill_machine_bound_set(problem, table, machine_index, assignment, points[machine_index])


@inline
def combine_points(problem: Problem, first: Point, second: Point) -> Point:
    """Return the objectives of two disjoint sets of machines together: the maximum makespan, and otherwise sums."""
    matrix = problem.objective_matrix
    return (
        max(first[0], second[0]) if matrix[0, MAKESPAN] else first[0] + second[0],
        max(first[1], second[1]) if matrix[1, MAKESPAN] else first[1] + second[1],
        max(first[2], second[2]) if matrix[2, MAKESPAN] else first[2] + second[2],
    )


@inline
def get_point(points: Floats, index: int) -> Point:
    return points[index, 0], points[index, 1], points[index, 2]
