"""The weighted sum that a chain minimises."""

from typing import NamedTuple

from paretoshop.planning.solvers.parallel_machines.machine_state import MachineState
from paretoshop.planning.solvers.parallel_machines.time_totals import TimeTotals
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.jit import inline


class ObjectiveWeights(NamedTuple):
    """One weight for each of the `Measures`, applied to each machine separately."""

    job_tardiness: float
    service_deviation: float
    energy: float
    late_jobs: float
    makespan: float
    flowtime: float
    setup_time: float
    cost: float
    moved: float
    violation: float
    # The makespan depends on one machine only, so instead every machine is charged for its time past this target.
    target_makespan: float


def create_objective_weights(measure_weights: Floats, target_makespan: float = 0.0) -> ObjectiveWeights:
    return ObjectiveWeights(*map(float, (*measure_weights, target_makespan)))


@inline
def _weigh_totals(weights: ObjectiveWeights, totals: TimeTotals | None) -> float:
    if totals is None:
        return -0.0  # unlike 0.0, the compiler omits adding it
    return weights.flowtime * totals.flowtime + weights.setup_time * totals.setup_time


@inline
def compute_weighted_sum(weights: ObjectiveWeights, state: MachineState) -> float:
    extended = state.extended
    return (
        weights.job_tardiness * state.job_tardiness
        + weights.service_deviation * state.service_deviation
        + weights.energy * state.energy
        + weights.late_jobs * state.late_jobs
        + weights.makespan * max(0.0, state.time - weights.target_makespan)
        + (weights.cost * extended.cost + weights.moved * extended.moved + weights.violation * extended.violation)
        + _weigh_totals(weights, state.totals)
    )
