"""The quantities that evaluation computes. Each objective is a sum of some of them."""

import math
from collections.abc import Sequence

import numpy as np

from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.jit import Record, inline
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.timing.calendar_index import CalendarIndex

# All but the last two are sums over nodes. `violation` is the time by which pins, limits and windows are missed.
MEASURE_NAMES = (
    *("job_tardiness", "late_jobs", "flowtime", "energy", "setup_time"),
    *("service_deviation", "cost", "moved", "violation"),
    *("makespan", "peak_power"),
)
JOB_TARDINESS, LATE_JOBS, FLOWTIME, ENERGY, SETUP_TIME = range(5)
SERVICE_DEVIATION, COST, MOVED, VIOLATION, MAKESPAN, PEAK_POWER = range(5, len(MEASURE_NAMES))


def build_measure_matrix(names: Sequence[str]) -> Floats:
    """Return a row of measure coefficients for each objective or measure."""
    matrix = np.zeros((len(names), len(MEASURE_NAMES)))
    for row, name in enumerate(names):
        components = PLAN_OBJECTIVES[name].components if name in PLAN_OBJECTIVES else ()
        matrix[row, [MEASURE_NAMES.index(component) for component in components or (name,)]] = 1.0
    return matrix


@inline
def get_node_measures(calendar: CalendarIndex | None, operation: Record, timing: Record) -> tuple[float, ...]:
    """Return the node's share of the measures that are sums."""
    tardiness = max(0.0, timing.ready - operation.due)
    basic = (
        operation.weight * tardiness,
        1.0 * (tardiness > ROUNDING_TOLERANCE),
        operation.weight * (timing.ready - operation.job_release),
        timing.energy,
        timing.setup_time,
    )
    if calendar is None:
        return basic + (0.0, 0.0, 0.0, 0.0)  # noqa: RUF005
    return basic + (timing.service_deviation, timing.cost, timing.moved, timing.violation)  # noqa: RUF005


@inline
def count_node_measures(calendar: CalendarIndex | None) -> int:
    """Return how many of them can differ from 0, as a compile-time constant."""
    return SERVICE_DEVIATION if calendar is None else MAKESPAN


@inline
def add_node_measures(
    calendar: CalendarIndex | None, operation: Record, timing: Record, sign: float, totals: Floats
) -> None:
    measures = get_node_measures(calendar, operation, timing)
    for index in range(count_node_measures(calendar)):
        totals[index] += sign * measures[index]


@inline
def compute_soft_maximum_term(excess: float) -> float:
    """A job's share of a smooth makespan, in units of the smoothing width. Its slope is at most 1."""
    return math.exp(excess) if excess < 0 else 1.0 + excess
