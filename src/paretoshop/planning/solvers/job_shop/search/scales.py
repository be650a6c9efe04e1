"""The typical change of each measure in one move, which makes weights and temperatures comparable."""

import numpy as np

from paretoshop.planning.solvers.job_shop.measures import JOB_TARDINESS, MEASURE_NAMES
from paretoshop.planning.solvers.job_shop.problem import Problem
from paretoshop.runtime.arrays import Floats

# A delay passes on to many jobs, while these measures change only locally, so they need lower temperatures.
_ENERGY_FACTOR = 0.22
_SETUP_FACTOR = 0.15
_MAKESPAN_FACTOR = 0.02
_COUNT_FACTOR = 0.15

_FULL_LOAD = 0.3  # tardiness for each operation, relative to its scale
_MIN_LOAD_FACTOR = 0.1


def compute_load_factor(problem: Problem, scales: Floats, tardiness: float) -> float:
    """Return a factor of up to 1 for the scale of tardiness. Where few jobs are late, a delay costs less."""
    load = max(0.0, tardiness) / (_FULL_LOAD * scales[JOB_TARDINESS] * problem.operation_count)
    return float(np.clip(np.sqrt(load), _MIN_LOAD_FACTOR, 1.0))


def compute_mean_weight(problem: Problem) -> float:
    """The geometric mean, so that one job of enormous weight does not set the scale."""
    weights = problem.operations["weight"]
    return float(np.exp(np.log(weights[weights > 0]).mean())) if weights.any() else 1.0


def compute_measure_scales(problem: Problem) -> Floats:
    """A measure that only matters together with another one has the scale 0."""
    time = problem.time_scale
    modes = problem.modes
    first_modes = problem.operations["first_mode"][: problem.operation_count]
    idle_powers = problem.machines["idle_power"][modes["machine"]]
    energies = modes["duration"] * (modes["extra_power"] + idle_powers)
    spreads = np.maximum.reduceat(energies, first_modes) - np.minimum.reduceat(energies, first_modes)
    energy = spreads.mean() / 2 + time * idle_powers.mean()
    prices = problem.calendar.segments["price"] if problem.calendar else np.zeros(1)
    setup_times = problem.setups.times[problem.setups.times > 0]
    scales = {
        "job_tardiness": time * compute_mean_weight(problem),
        "late_jobs": _COUNT_FACTOR,
        "flowtime": time * compute_mean_weight(problem),
        "energy": _ENERGY_FACTOR * energy,
        "setup_time": _SETUP_FACTOR * setup_times.mean() if len(setup_times) else 0.0,
        "cost": _ENERGY_FACTOR * (energy * problem.mean_price + energies.mean() * prices.std() / 2),
        "moved": _COUNT_FACTOR,
        "makespan": _MAKESPAN_FACTOR * time,
    }
    return np.array([scales.get(name, 0.0) for name in MEASURE_NAMES])
