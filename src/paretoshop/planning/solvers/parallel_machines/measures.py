"""The quantities that the evaluator computes. Each objective is a sum of some of them."""

import functools
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.pareto.archive import Point
from paretoshop.planning.solvers.parallel_machines.machine_state import MachineState
from paretoshop.planning.solvers.parallel_machines.side_constraints import SideConstraints, exceeds_max_moves
from paretoshop.planning.solvers.parallel_machines.time_totals import get_totals_or_zero
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.jit import inline

MAX_OBJECTIVES = 3  # the length of a `Point`
MAX_VIOLATION = 1e-8  # in a feasible solution


class Measures(NamedTuple):
    """All fields but `violation` are named as in PLAN_OBJECTIVES."""

    job_tardiness: float
    service_deviation: float
    energy: float
    late_jobs: float
    makespan: float
    flowtime: float  # this and the next are 0 without `TimeTotals`
    setup_time: float
    cost: float
    moved: float
    violation: float  # the time by which the horizon, pins and strict windows are missed


class BasicMeasures(NamedTuple):
    """The leading fields of `Measures`. Without side constraints the others are 0."""

    job_tardiness: float
    service_deviation: float
    energy: float
    late_jobs: float
    makespan: float


MEASURE_NAMES = Measures._fields
ZERO_MEASURES = Measures._make([0.0] * len(MEASURE_NAMES))

# Indices into arrays that have one entry for each measure.
JOB_TARDINESS = MEASURE_NAMES.index("job_tardiness")
SERVICE_DEVIATION = MEASURE_NAMES.index("service_deviation")
ENERGY = MEASURE_NAMES.index("energy")
LATE_JOBS = MEASURE_NAMES.index("late_jobs")
MAKESPAN = MEASURE_NAMES.index("makespan")
FLOWTIME = MEASURE_NAMES.index("flowtime")
SETUP_TIME = MEASURE_NAMES.index("setup_time")
COST = MEASURE_NAMES.index("cost")
MOVED = MEASURE_NAMES.index("moved")
VIOLATION = MEASURE_NAMES.index("violation")


def _get_components(name: str) -> tuple[str, ...]:
    if name in PLAN_OBJECTIVES and PLAN_OBJECTIVES[name].components:
        return PLAN_OBJECTIVES[name].components
    return (name,)


def build_objective_matrix(names: Sequence[str]) -> Floats:
    """Return one row of measure coefficients for each objective or measure, padded with 0 to MAX_OBJECTIVES rows."""
    matrix = np.zeros((max(MAX_OBJECTIVES, len(names)), len(MEASURE_NAMES)))
    for row, name in enumerate(names):
        matrix[row, [MEASURE_NAMES.index(component) for component in _get_components(name)]] = 1.0
    return matrix


def compute_objective_values(measures: Measures) -> dict[str, float]:
    """Return the measures, and the objectives that are sums of them, by name."""
    values = measures._asdict()
    for name, objective in PLAN_OBJECTIVES.items():
        if objective.components:
            values[name] = functools.reduce(operator.add, (values[component] for component in objective.components))
    return values


@inline
def add_machine_measures(measures: Measures, final_state: MachineState) -> Measures:
    totals = get_totals_or_zero(final_state.totals)
    return Measures(
        measures.job_tardiness + final_state.job_tardiness,
        measures.service_deviation + final_state.service_deviation,
        measures.energy + final_state.energy,
        measures.late_jobs + final_state.late_jobs,
        max(measures.makespan, final_state.time),
        measures.flowtime + totals.flowtime,
        measures.setup_time + totals.setup_time,
        measures.cost + final_state.extended.cost,
        measures.moved + final_state.extended.moved,
        measures.violation + final_state.extended.violation,
    )


@inline
def compute_objective(matrix: Floats, row: int, measures: Measures | BasicMeasures) -> float:
    total = 0.0
    for column in range(len(measures)):
        total += matrix[row, column] * measures[column]
    return total


@inline
def compute_point(objective_matrix: Floats, measures: Measures | BasicMeasures) -> Point:
    return (
        compute_objective(objective_matrix, 0, measures),
        compute_objective(objective_matrix, 1, measures),
        compute_objective(objective_matrix, 2, measures),
    )


@inline
def is_admissible(side_constraints: SideConstraints | None, objective_matrix: Floats, measures: Measures) -> bool:
    """Whether a solution may enter the archive. Any violation is admissible while it is the objective."""
    if side_constraints is None:
        return True
    is_feasible = measures.violation < MAX_VIOLATION or objective_matrix[0, VIOLATION] > 0
    return is_feasible and not exceeds_max_moves(side_constraints, measures.moved)
