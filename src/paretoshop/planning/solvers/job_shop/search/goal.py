"""What a search minimises and must satisfy, in terms of the measures of the free operations."""

import math
from collections.abc import Mapping

import numpy as np

from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.pareto.front import Front, truncate_front
from paretoshop.planning.bounds import add_tolerance
from paretoshop.planning.solvers.job_shop import measures
from paretoshop.planning.solvers.job_shop.instance import Instance
from paretoshop.planning.solvers.job_shop.measures import build_measure_matrix
from paretoshop.planning.solvers.job_shop.search.annealer import MAX_OBJECTIVES, Criteria
from paretoshop.planning.solvers.job_shop.search.scales import compute_measure_scales
from paretoshop.planning.solvers.job_shop.solution import Solution
from paretoshop.runtime.arrays import Floats

MAX_VIOLATION = 1e-8  # in a feasible solution

# Measures that are flat for most moves get a gradient from another one, with this share of their scale.
_GUIDES = {measures.LATE_JOBS: (measures.JOB_TARDINESS, 0.1)}
_MIN_FLOW_SHARE = 1e-4


class Goal:
    """The limited quantities are `violation`, followed by the bounds."""

    def __init__(self, instance: Instance, objectives: tuple[str, ...], bounds: Mapping[str, float]) -> None:
        self.objectives = objectives
        self.bound_names = ("violation", *bounds)
        self.scales = compute_measure_scales(instance.problem)
        self.objective_matrix = build_measure_matrix(objectives)
        self.bound_matrix = build_measure_matrix(self.bound_names)
        # From the totals of a chain to the values that users see.
        self._offsets = instance.constant_totals.copy()
        self._offsets[measures.MAKESPAN] = 0.0
        self._units = np.ones(len(self._offsets))
        self._units[measures.PEAK_POWER] = instance.shop.clock.energy_factor
        values = np.array([MAX_VIOLATION, *map(add_tolerance, bounds.values())])
        self.limits = values * (self.bound_matrix * self._units).max(axis=1) - self.bound_matrix @ self._offsets
        has_power_bound = "peak_power" in bounds
        self.power_cap = float(self.limits[self.bound_names.index("peak_power")]) if has_power_bound else math.inf
        is_punctuality = [name in PLAN_OBJECTIVES and PLAN_OBJECTIVES[name].needs_due_dates for name in objectives]
        is_weighable = [name != "peak_power" for name in objectives]
        self.primary_index = int(np.argmax(2 * np.array(is_punctuality) + is_weighable))
        self.peak_index = objectives.index("peak_power") if "peak_power" in objectives else None

    def compute_point(self, totals: Floats) -> Floats:
        return self.objective_matrix @ totals

    def convert_to_values(self, points: Floats) -> Floats:
        return points / (self.objective_matrix * self._units).max(axis=1) + self.objective_matrix @ self._offsets

    def compute_excesses(self, totals: Floats) -> Floats:
        return np.maximum(0.0, self.bound_matrix @ totals - self.limits)

    def compute_scales(self, matrix: Floats) -> Floats:
        """Return the scale of each row. One without a scale of its own gets that of tardiness."""
        scales = matrix @ self.scales
        return np.where(scales > 0, scales, self.scales[measures.JOB_TARDINESS])

    def convert_to_measure_weights(self, matrix: Floats, weights: Floats) -> Floats:
        """Return weights by measure that give the temperature a positive unit."""
        result = weights @ matrix
        result[[measures.PEAK_POWER, measures.VIOLATION]] = 0.0
        for measure, (guide, share) in _GUIDES.items():
            result[guide] += share * result[measure] * self.scales[measure] / self.scales[guide]
        unit = weights @ self.compute_scales(matrix)
        if (missing_share := 1 - result @ self.scales / unit) > 0.5:
            # Nothing else would keep the plan compact, or make the temperature meaningful.
            result[measures.FLOWTIME] += missing_share * unit / self.scales[measures.FLOWTIME] * _MIN_FLOW_SHARE
        return result

    def truncate_front(self, front: Front[Solution], max_size: int) -> Front[Solution]:
        """The primary objective counts logarithmically, so that most plans lie near its minimum."""
        if len(front) <= max_size:
            return front
        points = front.points.copy()
        primary = points[:, self.primary_index]
        scale = self.compute_scales(self.objective_matrix)[self.primary_index]
        primary[:] = np.log(primary - primary.min() + max(abs(primary.min()), scale))
        return front.take(truncate_front(points, max_size))

    def create_criteria(self, objective_limits: Floats | None = None) -> Criteria:
        padding = np.zeros((MAX_OBJECTIVES - len(self.objectives), len(self.scales)))
        rows = [self.objective_matrix, padding, self.bound_matrix]
        limits = [np.full(MAX_OBJECTIVES, math.inf), self.limits]
        if objective_limits is not None:
            rows.append(self.objective_matrix)
            limits.append(objective_limits)
        return Criteria(np.concatenate(rows), np.concatenate(limits))
