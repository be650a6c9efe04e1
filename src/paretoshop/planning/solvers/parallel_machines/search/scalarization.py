"""Converts weights on the normalised objectives to weights on the measures."""

import math

import numpy as np

from paretoshop.pareto.front import Front
from paretoshop.planning.bounds import Bounds, add_tolerance
from paretoshop.planning.solvers.parallel_machines.decoder import compute_measures
from paretoshop.planning.solvers.parallel_machines.measures import (
    ENERGY,
    FLOWTIME,
    JOB_TARDINESS,
    LATE_JOBS,
    MAKESPAN,
    MOVED,
    SERVICE_DEVIATION,
    VIOLATION,
    build_objective_matrix,
)
from paretoshop.planning.solvers.parallel_machines.problem import Problem, compute_mean_price, compute_measure_scales
from paretoshop.planning.solvers.parallel_machines.search.archive import SolutionArchive
from paretoshop.planning.solvers.parallel_machines.search.bound_penalties import BoundPenalties
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import (
    ObjectiveWeights,
    create_objective_weights,
)
from paretoshop.planning.solvers.parallel_machines.side_constraints import is_idle_time_useful
from paretoshop.planning.solvers.parallel_machines.solution import Solution
from paretoshop.runtime.arrays import Floats

_MIN_TIME_SHARE = 1e-4
_TIME_MEASURES = [JOB_TARDINESS, LATE_JOBS, MAKESPAN, FLOWTIME, VIOLATION]

# Each run draws these log-uniformly, in units of the typical cost of one job, since the best value is unknown.
_BOUND_PENALTY_RANGE = (0.3, 100.0)  # for exceeding a bound by its measure's scale
_MULTIPLIER_RANGE = (0.003, 3.0)  # the linear weight of a bounded objective, which also guides the moves
# Likewise, from the minimum to the spread times the minimum:
_MIN_VIOLATION_WEIGHT = 3
_VIOLATION_WEIGHT_SPREAD = 100
_MIN_MOVED_WEIGHT = 0.02
_MOVED_WEIGHT_SPREAD = 50
_MAX_MAKESPAN_REDUCTION = 0.1  # as a share of the makespan; at least one typical duration


class Scalarizer:
    def __init__(self, problem: Problem, archive: SolutionArchive, bounds: Bounds) -> None:
        self._problem = problem
        self._archive = archive
        self._bounds = bounds
        self._objective_matrix = problem.objective_matrix[: problem.objective_count]
        self._bound_matrix = build_objective_matrix(tuple(bounds))[: len(bounds)]
        self._cached_ranges: tuple[Front[Solution], tuple[Floats, Floats]] | None = None
        self.measure_scales = compute_measure_scales(problem)
        self.objective_scales = (self._objective_matrix * self.measure_scales).max(axis=1)
        self.mean_price = compute_mean_price(problem)

    @property
    def has_secondary_bounds(self) -> bool:
        """Whether a bound concerns an objective that is not on the front."""
        return any(row not in self._objective_matrix.tolist() for row in self._bound_matrix.tolist())

    def compute_ranges(self) -> tuple[Floats, Floats]:
        """Return each objective's minimum on the front, and its span, which is at least the objective's scale."""
        front = self._archive.front
        if self._cached_ranges is None or self._cached_ranges[0] is not front:
            spans = np.maximum(np.ptp(front.points, axis=0), self.objective_scales)
            self._cached_ranges = front, (front.points.min(axis=0), spans)
        return self._cached_ranges[1]

    def normalize_front(self) -> Floats:
        minima, spans = self.compute_ranges()
        return (self._archive.front.points - minima) / spans

    def compute_measure_weights(self, objective_weights: Floats) -> Floats:
        """The result is scaled so that the typical cost of one job is 1."""
        _, spans = self.compute_ranges()
        measure_weights = (objective_weights / spans) @ self._objective_matrix
        costs = measure_weights * self.measure_scales
        # A move usually changes only one of the two components of tardiness, so the larger counts.
        tardiness_cost = costs[JOB_TARDINESS]
        if self._problem.has_maintenance:
            tardiness_cost = max(tardiness_cost, costs[SERVICE_DEVIATION])
        return measure_weights / (tardiness_cost + np.delete(costs, [JOB_TARDINESS, SERVICE_DEVIATION]).sum() or 1.0)

    def compute_time_share(self, objective_weights: Floats) -> float:
        """Return the share of a job's typical cost that depends on its position, and not only on its machine."""
        energy_cost = self.compute_measure_weights(objective_weights)[ENERGY] * self.measure_scales[ENERGY]
        return max(_MIN_TIME_SHARE, 1.0 - energy_cost)

    def compute_time_weight(self, measure_weights: Floats) -> float:
        """Return the approximate cost of one more time unit on a machine."""
        return (measure_weights * self.measure_scales)[_TIME_MEASURES].sum() / self.measure_scales[MAKESPAN]

    def draw_bound_penalties(self, measure_weights: Floats, rng: np.random.Generator) -> tuple[BoundPenalties, Floats]:
        """Return one run's penalties, and `measure_weights` with Lagrange multipliers on the bounded objectives."""
        scales = (self._bound_matrix * self.measure_scales).max(axis=1)
        penalty_weights, multipliers = (
            np.exp(rng.uniform(math.log(low), math.log(high), size=len(scales))) / scales
            for low, high in (_BOUND_PENALTY_RANGE, _MULTIPLIER_RANGE)
        )
        multipliers *= rng.integers(2, size=len(scales))  # a slack bound needs runs that it does not bias
        limits = np.array([add_tolerance(bound) for bound in self._bounds.values()])
        return BoundPenalties(
            self._bound_matrix, limits, penalty_weights
        ), measure_weights + multipliers @ self._bound_matrix

    def draw_chain_weights(
        self, measure_weights: Floats, initial_solution: Solution, rng: np.random.Generator
    ) -> ObjectiveWeights:
        """Add random weights for violations and moved jobs, and a target below the makespan of `initial_solution`."""
        problem = self._problem
        weights = measure_weights.copy()
        if problem.side_constraints and not weights[VIOLATION]:
            weights[VIOLATION] = (
                _MIN_VIOLATION_WEIGHT * _VIOLATION_WEIGHT_SPREAD ** rng.random() / self.measure_scales[VIOLATION]
            )
        if problem.side_constraints and not weights[MOVED]:
            weights[MOVED] = _MIN_MOVED_WEIGHT * _MOVED_WEIGHT_SPREAD ** rng.random()
        if not weights[MAKESPAN]:
            return create_objective_weights(weights)
        makespan = compute_measures(problem, initial_solution).makespan
        reduction = max(_MAX_MAKESPAN_REDUCTION * makespan, self.measure_scales[MAKESPAN]) * rng.random() ** 3
        if problem.has_integral_times:
            reduction = math.ceil(reduction)
        if is_idle_time_useful(problem.side_constraints):  # then a longer makespan can reduce the cost
            reduction *= rng.choice((1, 0, -1))
        return create_objective_weights(weights, min(makespan - reduction, self._bounds.get("makespan", math.inf)))
