"""Upper bounds on objectives. They restrict the archive, and a chain pays a penalty for exceeding them."""

from typing import NamedTuple

from paretoshop.planning.solvers.parallel_machines.measures import Measures, compute_objective
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.jit import inline


class BoundPenalties(NamedTuple):
    coefficients: Floats  # one row for each bound; see `build_objective_matrix`
    limits: Floats
    weights: Floats  # positive; the penalty for one unit over each limit


@inline
def compute_penalty(penalties: BoundPenalties, measures: Measures) -> float:
    """Return 0 exactly if `measures` satisfies every bound."""
    penalty = 0.0
    for row in range(len(penalties.limits)):
        value = compute_objective(penalties.coefficients, row, measures)
        penalty += penalties.weights[row] * max(0.0, value - penalties.limits[row])
    return penalty
