"""Sequences on a grid of integer times, each with the minimum cost over all timings of its jobs.

For each position, a sequence stores the minimum cost of its prefix by end time, and of its suffix by earliest start.
One pass over the sequence's slack then evaluates a change, with all other jobs retimed optimally.
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY, POWER_OFF, POWER_ON, Solution
from paretoshop.runtime import simd
from paretoshop.runtime.arrays import Floats, Ints, Records, create_records, define_record_type
from paretoshop.runtime.jit import inline, kernel, subroutine, unsigned
from paretoshop.runtime.simd import WIDTH
from paretoshop.timing.calendar_index import (
    CalendarIndex,
    compute_cumulative_open_times,
    find_next_open_time,
    subtract_working_time,
)

NO_JOB = -1
_MARGIN_SLACK_DIVISOR = 4  # a sequence may exceed its target by margin / this, at a penalty
_GRID_MODE = define_record_type(duration="i8", release="i8", power="f8")  # in cells; the duration is -1 if ineligible
_HEADER = define_record_type(job_count="i8", target_end="i8", max_end="i8", cost="f8")

type JobPair = tuple[int, int]  # consecutive jobs, padded with NO_JOB


class TimeGrid(NamedTuple):
    """A cell is one unit of a machine's open time."""

    modes: Records  # by job and machine; the last row, for NO_JOB, is zero
    cumulative_price: Floats  # by machine and cell
    cell_starts: Floats  # by machine and cell
    cell_counts: Ints  # by machine and integer time: the cells before it
    margin: int  # the maximum duration that one change removes from a sequence
    overrun_penalty: float  # for each cell past a sequence's target


class TimedSequences(NamedTuple):
    headers: Records  # by machine
    jobs: Ints  # by machine and position
    prefix_durations: Ints  # by machine and position
    # By machine, position and cell. Cells are counted from the prefix duration minus the margin.
    prefix_costs: Floats
    suffix_costs: Floats


def build_time_grid(problem: Problem, horizon: int) -> TimeGrid:
    assert problem.calendar
    machine_indices = range(len(problem.machines))
    duration = np.where(problem.modes["duration"] < math.inf, problem.modes["duration"], -1).astype(np.int64)
    release = np.column_stack(
        [compute_cumulative_open_times(problem.calendar, index, problem.jobs["release"]) for index in machine_indices]
    )
    power = problem.modes["energy"] / duration.clip(1)
    modes = create_records(_GRID_MODE, (len(duration) + 1, len(machine_indices)))
    modes[:-1] = create_records(_GRID_MODE, duration.shape, duration=duration, release=release, power=power)
    margin = 2 * max(1, int(duration.max()))
    cumulative_price, cell_starts = np.empty((2, len(machine_indices), horizon + 3 * margin + 2 * WIDTH))
    _fill_cells(problem.calendar, cumulative_price, cell_starts)
    times = np.arange(horizon + 1.0)
    cell_counts = np.array(
        [compute_cumulative_open_times(problem.calendar, index, times) for index in machine_indices], np.int64
    )
    overrun_penalty = 2 * float(modes["power"].max() * abs(np.diff(cumulative_price)).max()) or 1.0
    return TimeGrid(modes, cumulative_price, cell_starts, cell_counts, margin, overrun_penalty)


@kernel
def _fill_cells(calendar: CalendarIndex, cumulative_price: Floats, cell_starts: Floats) -> None:
    for machine_index in range(len(cumulative_price)):
        origin = find_next_open_time(calendar, machine_index, 0.0)
        for cell in range(cumulative_price.shape[1]):
            position = subtract_working_time(calendar, machine_index, origin, -float(cell))
            cell_starts[machine_index, cell] = position.time
            cumulative_price[machine_index, cell] = position.cumulative_price


def compute_sequence_capacity(grid: TimeGrid) -> int:
    """Count the shortest jobs that fit into the grid, plus spare positions for one change."""
    cell_count = grid.cumulative_price.shape[1]
    duration = grid.modes["duration"][:-1]
    min_durations = np.sort(np.where(duration < 0, cell_count, duration).min(axis=1))
    return int(np.searchsorted(min_durations.cumsum(), cell_count)) + 3


def allocate_timed_sequences(grid: TimeGrid) -> TimedSequences:
    machine_count, cell_count = grid.cumulative_price.shape
    capacity = compute_sequence_capacity(grid)
    jobs, prefix_durations = np.zeros((2, machine_count, capacity), np.int64)
    prefix_costs, suffix_costs = np.zeros((2, machine_count, capacity, cell_count + 2 * grid.margin))
    return TimedSequences(create_records(_HEADER, machine_count), jobs, prefix_durations, prefix_costs, suffix_costs)


@kernel
def load_job_sequences(sequences: TimedSequences, solution: Solution) -> None:
    machine_index = -1
    for item in solution:
        if item.job == POWER_ON:
            machine_index += 1
            sequences.headers[machine_index].job_count = 0
        elif item.job >= 0:
            header = sequences.headers[machine_index]
            sequences.jobs[machine_index, header.job_count] = item.job
            header.job_count += 1


@subroutine
def update_cost_tables(grid: TimeGrid, sequences: TimedSequences, machine_index: int) -> None:
    header = sequences.headers[machine_index]
    durations = sequences.prefix_durations[machine_index]
    prices = grid.cumulative_price[machine_index]
    prefix_costs = sequences.prefix_costs[machine_index]
    suffix_costs = sequences.suffix_costs[machine_index]
    margin = grid.margin
    earliest_end = 0
    for position in range(header.job_count):
        mode = grid.modes[sequences.jobs[machine_index, position], machine_index]
        durations[position + 1] = durations[position] + mode.duration
        earliest_end = max(earliest_end, mode.release) + mode.duration
    header.max_end = max(header.target_end + margin // _MARGIN_SLACK_DIVISOR, earliest_end)
    slack = header.max_end - durations[header.job_count]
    for cell in range(slack + margin + 1):
        prefix_costs[0, margin + cell] = 0.0
        overrun = max(0, durations[header.job_count] + cell - margin - header.target_end)
        suffix_costs[header.job_count, cell] = grid.overrun_penalty * overrun
    for position in range(header.job_count):
        mode = grid.modes[sequences.jobs[machine_index, position], machine_index]
        first = durations[position]
        previous_row = prefix_costs[position, margin:]
        next_row = prefix_costs[position + 1, margin:]
        min_cost = math.inf
        for cell in range(slack + margin + 1):
            cost = previous_row[cell] + mode.power * (
                prices[unsigned(first + cell + mode.duration)] - prices[unsigned(first + cell)]
            )
            min_cost = cost if (cost < min_cost) & (first + cell >= mode.release) else min_cost
            next_row[cell] = min_cost
    for position in range(header.job_count, -1, -1):
        row = suffix_costs[position]
        simd.store(row, slack + margin + 1, simd.broadcast(math.inf))  # a vector load may read past the last cell
        if position < header.job_count:
            mode = grid.modes[sequences.jobs[machine_index, position], machine_index]
            successor_row = suffix_costs[position + 1]
            min_cost = math.inf
            for step in range(min(slack + margin, slack + durations[position]) + 1):
                column = unsigned(slack + margin - step)
                start = unsigned(durations[position] + slack - step)
                cost = successor_row[column] + mode.power * (prices[unsigned(start + mode.duration)] - prices[start])
                min_cost = cost if (cost < min_cost) & (start >= mode.release) else min_cost
                row[column] = min_cost
    header.cost = suffix_costs[0, margin]


@inline
def evaluate_replacement(
    grid: TimeGrid, sequences: TimedSequences, machine_index: int, first: int, end: int, pair: JobPair
) -> float:
    """Return the sequence's minimum cost if `pair` replaced the positions [first, end), with no idle time inside it."""
    first_mode = grid.modes[pair[0], machine_index]
    second_mode = grid.modes[pair[1], machine_index]
    header = sequences.headers[machine_index]
    durations = sequences.prefix_durations[machine_index]
    if min(first_mode.duration, second_mode.duration) < 0 or header.job_count + 3 > len(durations) + end - first:
        return math.inf
    prices = grid.cumulative_price[machine_index]
    prefix_costs = sequences.prefix_costs[machine_index, first]
    suffix_costs = sequences.suffix_costs[machine_index, end]
    duration = first_mode.duration + second_mode.duration
    earliest_start = max(durations[first], max(first_mode.release, second_mode.release - first_mode.duration))
    latest_start = header.max_end - (durations[header.job_count] - durations[end]) - duration
    first_power = simd.broadcast(first_mode.power)
    second_power = simd.broadcast(second_mode.power)
    min_costs = simd.broadcast(math.inf)
    for start in range(earliest_start, latest_start + 1, WIDTH):
        middle = simd.load(prices, start + first_mode.duration, WIDTH)
        pair_costs = simd.add(
            simd.multiply(first_power, simd.subtract(middle, simd.load(prices, start, WIDTH))),
            simd.multiply(second_power, simd.subtract(simd.load(prices, start + duration, WIDTH), middle)),
        )
        other_costs = simd.add(
            simd.load(prefix_costs, start - durations[first] + grid.margin, WIDTH),
            simd.load(suffix_costs, start + duration - durations[end] + grid.margin, WIDTH),
        )
        min_costs = simd.minimum(min_costs, simd.add(pair_costs, other_costs))
    return simd.reduce_min(min_costs, WIDTH)[0]


@subroutine
def apply_replacement(
    grid: TimeGrid, sequences: TimedSequences, machine_index: int, first: int, end: int, pair: JobPair
) -> None:
    header = sequences.headers[machine_index]
    jobs = sequences.jobs[machine_index]
    shift = (pair[0] != NO_JOB) + (pair[1] != NO_JOB) - (end - first)
    for step in range(header.job_count - end):
        position = header.job_count - 1 - step if shift > 0 else end + step
        jobs[position + shift] = jobs[position]
    if pair[0] != NO_JOB:
        jobs[first] = pair[0]
    if pair[1] != NO_JOB:
        jobs[first + 1] = pair[1]
    header.job_count += shift
    update_cost_tables(grid, sequences, machine_index)


@kernel
def write_timed_solution(grid: TimeGrid, sequences: TimedSequences, solution: Solution) -> None:
    """Write each sequence with its optimal timing; among equal ones, the earliest."""
    length = 0
    for machine_index in range(len(sequences.headers)):
        job_count = sequences.headers[machine_index].job_count
        durations = sequences.prefix_durations[machine_index]
        prices = grid.cumulative_price[machine_index]
        solution[length].job = POWER_ON
        solution[length].earliest_start = NO_DELAY
        solution[length + job_count + 1].job = POWER_OFF
        solution[length + job_count + 1].earliest_start = NO_DELAY
        cell = grid.margin
        for position in range(job_count):
            job_index = sequences.jobs[machine_index, position]
            mode = grid.modes[job_index, machine_index]
            row = sequences.suffix_costs[machine_index, position]
            optimal_cost = row[cell]
            while row[cell + 1] == optimal_cost:
                start = durations[position] + cell - grid.margin
                job_cost = mode.power * (prices[start + mode.duration] - prices[start])
                if (
                    start >= mode.release
                    and sequences.suffix_costs[machine_index, position + 1, cell] + job_cost == optimal_cost
                ):
                    break
                cell += 1
            item = solution[length + 1 + position]
            item.job = job_index
            item.earliest_start = grid.cell_starts[machine_index, durations[position] + cell - grid.margin]
        length += job_count + 2
