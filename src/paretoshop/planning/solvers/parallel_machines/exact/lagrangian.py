"""A Lagrangian bound on a weighted sum of the objectives, which covers unassigned jobs.

The constraint that a machine does one thing at a time is relaxed, at a price for each unit of machine time. Each job
then chooses its cheapest machine and end on its own. Each machine earns the price of its time outside maintenance, and
chooses its maintenance to maximise that revenue less the cost. The jobs' costs less the machines' profits are a lower
bound for any prices, so the quality of the subgradient ascent affects only the speed of a proof.

A machine's price is a non-negative, non-increasing step function of time, and 0 after the last knot. The multipliers
are its decrements at the knots. Idle energy, early maintenance, the firm rule and makespan are relaxed to no cost.
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.parallel_machines.measures import ENERGY, JOB_TARDINESS, LATE_JOBS, SERVICE_DEVIATION
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.jit import Record, inline, subroutine
from paretoshop.runtime.tolerances import RELATIVE_SUM_TOLERANCE, ROUNDING_TOLERANCE

UNASSIGNED = -1
KNOT_COUNT = 33  # equally spaced, from time 0
_LAST_KNOT = KNOT_COUNT - 1
_MAX_TICKS_PER_KNOT = 32
_RELATIVE_MARGIN = 1e-11  # of the bound's terms; exceeds their rounding error

_MOMENTUM = 0.7
_GAIN_GROWTH = 1.3  # of the expected gain of a step, after an improvement
_GAIN_DECAY = 0.85


class Relaxation(NamedTuple):
    """The time grid, and one worker's scratch space."""

    tick_length: float  # maintenance times are rounded to ticks, in the direction that lowers the bound
    ticks_per_knot: int
    multipliers: Floats  # by machine and knot
    cumulative_prices: Floats  # by machine and knot; with one more knot, for interpolation
    subgradient: Floats  # the same shape
    direction: Floats  # by machine and knot
    reduced_costs: Floats  # by job and machine
    tick_prices: Floats  # by tick: the cumulative price
    maintenance_costs: Floats  # by tick: the minimum net cost of a machine, if a maintenance starts then


def create_relaxation(problem: Problem, horizon: float) -> Relaxation:
    """Prices are 0 after about `horizon`. Any positive `horizon` gives valid bounds."""
    tick_length = horizon / (_LAST_KNOT * _MAX_TICKS_PER_KNOT)
    if problem.has_maintenance:  # then times are integers
        tick_length = float(math.ceil(tick_length))
    ticks_per_knot = math.ceil(horizon / (_LAST_KNOT * tick_length))
    machine_count = len(problem.machines)
    return Relaxation(
        tick_length,
        ticks_per_knot,
        np.zeros((machine_count, KNOT_COUNT)),
        np.zeros((machine_count, KNOT_COUNT + 1)),
        np.zeros((machine_count, KNOT_COUNT + 1)),
        np.zeros((machine_count, KNOT_COUNT)),
        np.zeros(problem.modes.shape),
        np.zeros(_LAST_KNOT * ticks_per_knot + 1),
        np.zeros(_LAST_KNOT * ticks_per_knot + 1),
    )


@inline
def _get_knot_spacing(relaxation: Relaxation) -> float:
    return relaxation.tick_length * relaxation.ticks_per_knot


@inline
def _split_position(position: float) -> tuple[int, float]:
    """Return the knot before `position`, which is a time in units of the knot spacing, and the remainder."""
    position = min(max(position, 0.0), float(_LAST_KNOT))
    return int(position), position - int(position)


@inline
def _interpolate_price(cumulative_prices: Floats, position: float) -> float:
    knot, fraction = _split_position(position)
    return float(cumulative_prices[knot] + fraction * (cumulative_prices[knot + 1] - cumulative_prices[knot]))


@inline
def _add_usage(subgradient: Floats, start: float, end: float) -> None:
    """Add the derivative of the price from position `start` to `end`, with respect to the cumulative prices."""
    for position, sign in ((start, -1.0), (end, 1.0)):
        knot, fraction = _split_position(position)
        subgradient[knot] += sign * (1 - fraction)
        subgradient[knot + 1] += sign * fraction


@inline
def _solve_job(job: Record, duration: float, weights: Floats, prices: Floats, spacing: float) -> tuple[float, float]:
    """Return the minimum of a job's lateness cost plus the price of its time, and the position of that end.

    The price does not rise with time, so an end before the due date is no better than one at it. Later, the cost is
    linear between the ends at which the job starts or ends at a knot.
    """
    length = duration / spacing
    due = (job.due + abs(job.due) * RELATIVE_SUM_TOLERANCE + 2 * ROUNDING_TOLERANCE) / spacing
    slope = weights[JOB_TARDINESS] * job.weight * spacing
    first_end = max(max(job.release, 0.0) / spacing + length, min(due, _LAST_KNOT + length))
    best_end = first_end
    best_cost = _interpolate_price(prices, first_end) - _interpolate_price(prices, first_end - length)
    if first_end > due:
        best_cost += weights[LATE_JOBS] + slope * (first_end - due)
    for offset in (0.0, length):
        for knot in range(int(min(max(first_end - offset, 0.0), float(KNOT_COUNT))), KNOT_COUNT):
            end = knot + offset
            if end > first_end:
                cost = weights[LATE_JOBS] + slope * (end - due) if end > due else 0.0
                if cost >= best_cost:
                    break
                cost += _interpolate_price(prices, end) - _interpolate_price(prices, end - length)
                if cost < best_cost:
                    best_cost, best_end = cost, end
    return best_cost, best_end


@subroutine
def _solve_machine(relaxation: Relaxation, machine: Record, machine_index: int, weights: Floats) -> float:
    """Return the minimum of maintenance cost less revenue, and add its derivative to the subgradient.

    The price does not rise with time, so each maintenance starts as late as it can, and all lateness goes to the first.
    """
    prices = relaxation.cumulative_prices[machine_index]
    subgradient = relaxation.subgradient[machine_index]
    tick_length, ticks_per_knot = relaxation.tick_length, relaxation.ticks_per_knot
    window_start = machine.last_end + machine.interval
    stop_position = window_start / _get_knot_spacing(relaxation)  # no maintenance is due if the jobs end by then
    best_cost = -_interpolate_price(prices, stop_position)
    if machine.interval < math.inf:
        tick_prices, costs = relaxation.tick_prices, relaxation.maintenance_costs
        last_tick = len(costs) - 1
        for knot in range(_LAST_KNOT):
            tick_price = (prices[knot + 1] - prices[knot]) / ticks_per_knot
            for tick in range(ticks_per_knot):
                tick_prices[knot * ticks_per_knot + tick] = prices[knot] + tick * tick_price
        tick_prices[last_tick] = prices[_LAST_KNOT]
        duration = math.floor(machine.duration / tick_length)
        period = math.ceil((machine.interval + machine.window) / tick_length)
        stop_delay = math.ceil((machine.duration + machine.interval) / tick_length)
        energy_cost = weights[ENERGY] * machine.power * machine.duration
        lateness_cost = weights[SERVICE_DEVIATION] * machine.weight
        # A start that rounds up to a tick is at most `tick_length - 1` before it.
        deadline = window_start + machine.window - machine.duration + tick_length - 1
        best_tick = -1
        for tick in range(last_tick, -1, -1):
            cost = -tick_prices[min(tick + stop_delay, last_tick)]
            if tick + period < last_tick:
                cost = min(cost, costs[tick + period])
            else:
                cost = min(cost, energy_cost - tick_prices[last_tick])
            costs[tick] = cost + energy_cost + tick_prices[min(tick + duration, last_tick)] - tick_prices[tick]
            cost = costs[tick] + lateness_cost * max(0.0, tick * tick_length - deadline)
            if cost < best_cost:
                best_cost, best_tick = cost, tick
            if tick * tick_length <= deadline:
                break
        while best_tick >= 0:
            _add_usage(subgradient, best_tick / ticks_per_knot, (best_tick + duration) / ticks_per_knot)
            stop_position = (best_tick + stop_delay) / ticks_per_knot
            next_tick = min(best_tick + period, last_tick)
            best_tick = next_tick if costs[next_tick] < -tick_prices[min(best_tick + stop_delay, last_tick)] else -1
    _add_usage(subgradient, stop_position, 0.0)
    return best_cost


@subroutine
def evaluate_dual(problem: Problem, relaxation: Relaxation, weights: Floats, assignment: Ints) -> float:
    """Return the bound at `relaxation.multipliers`, and set the subgradient and the reduced costs.

    `weights` has an entry for each measure, and `assignment` a machine index or UNASSIGNED for each job.
    """
    spacing = _get_knot_spacing(relaxation)
    bound = magnitude = 0.0
    for machine_index in range(len(problem.machines)):
        prices = relaxation.cumulative_prices[machine_index]
        price = 0.0
        for knot in range(_LAST_KNOT, 0, -1):
            price += relaxation.multipliers[machine_index, knot]
            prices[knot] = price
        for knot in range(1, KNOT_COUNT):
            prices[knot] += prices[knot - 1]
        for knot in range(KNOT_COUNT + 1):
            relaxation.subgradient[machine_index, knot] = 0.0
        bound += _solve_machine(relaxation, problem.machines[machine_index], machine_index, weights)
        magnitude += prices[_LAST_KNOT]
    for job_index in range(len(problem.jobs)):
        costs = relaxation.reduced_costs[job_index]
        best_cost, best_machine, best_end = math.inf, 0, 0.0
        for machine_index in range(len(problem.machines)):
            mode = problem.modes[job_index, machine_index]
            costs[machine_index] = math.inf
            if mode.duration < math.inf and assignment[job_index] in (UNASSIGNED, machine_index):
                prices = relaxation.cumulative_prices[machine_index]
                cost, end = _solve_job(problem.jobs[job_index], mode.duration, weights, prices, spacing)
                costs[machine_index] = cost + weights[ENERGY] * mode.energy
                if costs[machine_index] < best_cost:
                    best_cost, best_machine, best_end = costs[machine_index], machine_index, end
        for machine_index in range(len(problem.machines)):
            costs[machine_index] = (costs[machine_index] - best_cost) * (1 - _RELATIVE_MARGIN)
        best_start = best_end - problem.modes[job_index, best_machine].duration / spacing
        _add_usage(relaxation.subgradient[best_machine], best_start, best_end)
        bound += best_cost
        magnitude += best_cost
    return bound - _RELATIVE_MARGIN * magnitude


@inline
def _update_direction(relaxation: Relaxation, momentum: float) -> float:
    """Blend the subgradient with respect to the multipliers into `direction`, and return its squared norm."""
    squared_norm = 0.0
    for machine_index in range(len(relaxation.multipliers)):
        subgradient = relaxation.subgradient[machine_index]
        direction = relaxation.direction[machine_index]
        # The transpose of the two running sums in `evaluate_dual`.
        for knot in range(_LAST_KNOT - 1, 0, -1):
            subgradient[knot] += subgradient[knot + 1]
        overload = 0.0
        for knot in range(1, KNOT_COUNT):
            overload += subgradient[knot]
            direction[knot] = momentum * direction[knot] + (1 - momentum) * overload
            if direction[knot] > 0 or relaxation.multipliers[machine_index, knot] > 0:
                squared_norm += direction[knot] ** 2
    return squared_norm


@inline
def copy_matrix(source: Floats, destination: Floats) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            destination[row, column] = source[row, column]


@subroutine
def ascend_dual(
    problem: Problem,
    relaxation: Relaxation,
    weights: Floats,
    assignment: Ints,
    multipliers: Floats,
    reduced_costs: Floats,
    bound: float,
    target: float,
    expected_gain: float,
    max_iterations: int,
) -> tuple[float, int]:
    """Raise `bound` until it exceeds `target`, and return it with the number of iterations.

    `multipliers` and `reduced_costs` belong to `bound`, and are updated in place with it.
    """
    copy_matrix(multipliers, relaxation.multipliers)
    for iteration in range(max_iterations):
        value = evaluate_dual(problem, relaxation, weights, assignment)
        if value > bound:
            bound = value
            copy_matrix(relaxation.multipliers, multipliers)
            copy_matrix(relaxation.reduced_costs, reduced_costs)
            expected_gain *= _GAIN_GROWTH
        else:
            expected_gain *= _GAIN_DECAY
        squared_norm = _update_direction(relaxation, _MOMENTUM if iteration else 0.0)
        if bound > target or squared_norm < ROUNDING_TOLERANCE:
            return bound, iteration + 1
        step = expected_gain / squared_norm
        for machine_index in range(len(multipliers)):
            for knot in range(1, KNOT_COUNT):
                moved = relaxation.multipliers[machine_index, knot] + step * relaxation.direction[machine_index, knot]
                relaxation.multipliers[machine_index, knot] = max(0.0, moved)
    return bound, max_iterations
