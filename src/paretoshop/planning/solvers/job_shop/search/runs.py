"""Decides what each annealing run minimises, where it starts, and how long and how hot it is."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.pareto.front import Front, compute_ranges
from paretoshop.planning.bounds import add_tolerance
from paretoshop.planning.solvers.job_shop import measures
from paretoshop.planning.solvers.job_shop.problem import Problem
from paretoshop.planning.solvers.job_shop.search.goal import Goal
from paretoshop.planning.solvers.job_shop.search.scales import compute_load_factor
from paretoshop.planning.solvers.job_shop.search.worker import Scalarization
from paretoshop.planning.solvers.job_shop.solution import Solution
from paretoshop.runtime.arrays import Floats

# Temperatures are relative to the weighted scales of the measures.
MAX_TEMPERATURE = 2.2
_DEEP_TEMPERATURE = 3.0
_SMALL_TEMPERATURE = 1.2  # for the primary objective, below `_SMALL_OPERATION_COUNT`
_END_TEMPERATURE = 0.1
_SHORT_RUN_TEMPERATURES = (0.1, 1.4)  # at the start; log-uniform
_TINY_OPERATION_COUNT = 60  # below this, short runs are proportionally hotter, since they recover from anything

# A run has at most this many moves times the operation count to the power of 1.5. Beyond that, restarts gain more.
_LONG_RUN_FACTOR = 1000
_DEEP_RUN_DIVISOR = 4
_SHORT_RUN_DIVISOR = 20
_SMALL_OPERATION_COUNT = 130
_MIN_MOVES_PER_OPERATION = 500
_FEASIBILITY_MOVES_PER_NODE = 20  # doubles with each attempt

# Shares of the budget, with several objectives. The primary objective has half of the workers while it improves.
# The others minimise each other objective, then a few weighted sums from a high temperature, then many from a low one.
_LIGHT_LOAD_GAIN = 2.5
_MIN_PRIMARY_SHARE = 0.1
_MIN_PRIMARY_MOVES_PER_OPERATION = 1000
_EXTREME_SHARE = 0.05
_DEEP_END = 0.45  # the latest start
_DEEP_SHARE = 0.3
_SHORT_SHARE = 0.01
_MAX_PRIMARY_FAILURES = 6
_MIN_DEEP_RUNS = 8
_DEEP_RUN_RATE = 0.05  # after those, on a shop so small that time is left
_LIMIT_RATE = 0.35
_LIMIT_MARGIN = 1e-6  # below a point of the front, relative to the scale

# Weights, relative to the scales or to the ranges of the front:
_TIE_BREAK_WEIGHT = 1e-3
_SATISFIED_BOUND_WEIGHT = 0.1
_FEASIBILITY_OBJECTIVE_WEIGHT = 0.01
_LIMITED_OBJECTIVE_WEIGHT = 0.1
_LOG_WEIGHT_SPREAD = 1.5
_PRIMARY_LOG_WEIGHTS = (-1.5, 3.5)
_DEEP_PRIMARY_LOG_WEIGHTS = (0.3, 2.6)  # around the knee, where plans are chosen
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
_MAX_POWER_REDUCTION = 0.3
_MIN_POWER_REDUCTION = 1e-6


class Run(NamedTuple):
    scalarization: Scalarization
    solution: Solution
    max_temperature: float
    end_temperature: float
    max_moves: float
    share: float  # of the budget; the run ends at whichever limit comes first
    min_moves: float = 0.0  # `share` is raised to allow this many


class RunPlanner:
    def __init__(self, goal: Goal, problem: Problem, rng: np.random.Generator) -> None:
        self._goal = goal
        self._problem = problem
        self._rng = rng
        self._scales = goal.compute_scales(goal.objective_matrix)
        self._long_moves = _LONG_RUN_FACTOR * problem.operation_count**1.5
        self._extremes = [index for index in range(len(goal.objectives)) if index != goal.primary_index]
        self._primary_value = math.inf
        self._primary_failures = 0
        self._deep_count = 0

    def plan_feasibility_run(self, solution: Solution, excesses: Floats, attempt: int) -> Run:
        """Minimise the quantities that exceed their limits, and the primary objective much less."""
        goal = self._goal
        matrix = np.vstack([goal.bound_matrix, goal.objective_matrix[goal.primary_index]])
        shares = np.append(np.where(excesses > 0, 1.0, _SATISFIED_BOUND_WEIGHT), _FEASIBILITY_OBJECTIVE_WEIGHT)
        weights = goal.convert_to_measure_weights(matrix, shares / goal.compute_scales(matrix))
        if excesses[0] > 0:
            weights[measures.FLOWTIME] += _FEASIBILITY_OBJECTIVE_WEIGHT / goal.scales[measures.FLOWTIME]
        scalarization = Scalarization(weights, goal.create_criteria(), goal.power_cap)
        moves = min(self._long_moves, _FEASIBILITY_MOVES_PER_NODE * len(solution.genes) << attempt)
        return Run(scalarization, solution, MAX_TEMPERATURE, _END_TEMPERATURE, moves, 1.0)

    def plan_run(self, front: Front[Solution], used_share: float, end_share: float, is_primary: bool) -> Run:
        goal = self._goal
        if len(goal.objectives) == 1:
            return self._adapt_to_size(self._plan_extreme_run(front, 0, end_share - used_share))
        value = front.points[:, goal.primary_index].min()
        if is_primary and (share := self._choose_primary_end(value) - used_share) > _MIN_PRIMARY_SHARE:
            self._primary_failures = 0 if value < self._primary_value else self._primary_failures + 1
            self._primary_value = value
            if self._primary_failures < _MAX_PRIMARY_FAILURES and value > 0:
                run = self._adapt_to_size(self._plan_extreme_run(front, goal.primary_index, share))
                return run._replace(min_moves=_MIN_PRIMARY_MOVES_PER_OPERATION * self._problem.operation_count)
        if self._extremes:
            return self._plan_extreme_run(front, self._extremes.pop(), _EXTREME_SHARE)
        return self._plan_front_run(front, used_share)

    def _adapt_to_size(self, run: Run) -> Run:
        """A small shop has deep local optima, which many short runs leave more often than a long one."""
        count = self._problem.operation_count
        if count >= _SMALL_OPERATION_COUNT:
            return run
        ratio = _SMALL_OPERATION_COUNT / count
        moves = max(run.max_moves / ratio**3, _MIN_MOVES_PER_OPERATION * count)
        return run._replace(max_temperature=_SMALL_TEMPERATURE, max_moves=moves)

    def _choose_primary_end(self, value: float) -> float:
        """Where there is hardly any tardiness, its search converges sooner."""
        goal = self._goal
        if not goal.objective_matrix[goal.primary_index, measures.JOB_TARDINESS]:
            return 1.0
        return min(1.0, _LIGHT_LOAD_GAIN * compute_load_factor(self._problem, goal.scales, value))

    def _plan_extreme_run(self, front: Front[Solution], index: int, share: float) -> Run:
        shares = np.full(len(self._scales), _TIE_BREAK_WEIGHT)
        shares[index] = 1.0
        solution = front.members[int(front.points[:, index].argmin())]
        power_cap = math.inf
        if index == self._goal.peak_index:
            power_cap = front.points[:, index].min() * (1 - self._rng.uniform(0.0, _MAX_POWER_REDUCTION))
            shares[self._goal.primary_index] = 1.0
            share = min(share, _SHORT_SHARE)
        scalarization = self._create_scalarization(shares / self._scales, power_cap)
        return Run(scalarization, solution, MAX_TEMPERATURE, _END_TEMPERATURE, self._long_moves, share)

    def _create_scalarization(self, weights: Floats, power_cap: float, limits: Floats | None = None) -> Scalarization:
        goal = self._goal
        if goal.peak_index is not None and len(weights) > 1:
            weights = np.where(np.arange(len(weights)) == goal.peak_index, 0.0, weights)
        measure_weights = goal.convert_to_measure_weights(goal.objective_matrix, weights)
        return Scalarization(measure_weights, goal.create_criteria(limits), min(power_cap, goal.power_cap))

    def _draw_weights(self, front: Front[Solution], is_deep: bool) -> Floats:
        """Weights relative to the front's ranges are log-uniform, with more on the primary objective."""
        _, ranges = compute_ranges(front.points)
        logs = self._rng.uniform(-_LOG_WEIGHT_SPREAD, _LOG_WEIGHT_SPREAD, len(ranges))
        position = self._rng.uniform()
        primary_logs = _DEEP_PRIMARY_LOG_WEIGHTS if is_deep else _PRIMARY_LOG_WEIGHTS
        if is_deep:
            position = (0.5 + self._deep_count * _GOLDEN_RATIO) % 1  # spreads any number of runs evenly
            self._deep_count += 1
            logs -= logs.mean() if len(logs) > 2 else logs
        logs[self._goal.primary_index] += np.interp(position, (0, 1), primary_logs)
        return np.exp(logs) / np.maximum(ranges, self._scales)

    def _plan_front_run(self, front: Front[Solution], used_share: float) -> Run:
        goal = self._goal
        is_deep = used_share < _DEEP_END and (self._deep_count < _MIN_DEEP_RUNS or self._rng.uniform() < _DEEP_RUN_RATE)
        weights = self._draw_weights(front, is_deep)
        values = front.points @ weights
        limits = None
        power_cap = math.inf
        if goal.peak_index is not None:
            peaks = front.points[:, goal.peak_index]
            base = peaks[self._rng.integers(len(peaks))]
            reductions = [0.0, _MIN_POWER_REDUCTION, _MIN_POWER_REDUCTION, self._rng.uniform(0.0, _MAX_POWER_REDUCTION)]
            power_cap = base * (1 - self._rng.choice(reductions))
            values = np.where(peaks <= base, values - weights[goal.peak_index] * peaks, math.inf)
        elif not is_deep and self._rng.uniform() < _LIMIT_RATE:
            # A limit on one objective reaches the points that no weighted sum prefers.
            index = self._rng.integers(len(weights))
            limits = np.full(len(weights), math.inf)
            limit = front.points[self._rng.integers(len(front)), index]
            limits[index] = max(
                limit - _LIMIT_MARGIN * self._scales[index], add_tolerance(front.points[:, index].min())
            )
            values = np.where(front.points[:, index] <= limits[index], values, math.inf)
            weights[index] *= _LIMITED_OBJECTIVE_WEIGHT
        solution = front.members[int(values.argmin())]
        scalarization = self._create_scalarization(weights, power_cap, limits)
        if is_deep:
            return Run(
                scalarization,
                solution,
                _DEEP_TEMPERATURE,
                _END_TEMPERATURE,
                self._long_moves / _DEEP_RUN_DIVISOR,
                _DEEP_SHARE,
            )
        low, high = _SHORT_RUN_TEMPERATURES
        high *= max(1.0, _TINY_OPERATION_COUNT / self._problem.operation_count)
        temperature = low * (high / low) ** self._rng.uniform()
        moves = self._long_moves / _SHORT_RUN_DIVISOR
        return Run(scalarization, solution, temperature, _END_TEMPERATURE / 2, moves, _SHORT_SHARE)
