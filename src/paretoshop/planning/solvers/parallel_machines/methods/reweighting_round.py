"""Iterated local search on the tardy-job set, for the part of a front where tardiness has much weight.

There the local optima differ in which jobs are late, and reheating rarely changes that. So each cycle perturbs the
weights of a few jobs, and its result replaces the chain's incumbent even if it is slightly worse.
"""

from dataclasses import dataclass

import numpy as np

from paretoshop.planning.solvers.parallel_machines.methods.front_sampling import draw_local_weights, draw_members
from paretoshop.planning.solvers.parallel_machines.methods.punctual_range import draw_punctual_weights
from paretoshop.planning.solvers.parallel_machines.search.annealing_rounds import AnnealingRun, run_annealing_round
from paretoshop.planning.solvers.parallel_machines.search.chain import AnnealingParameters
from paretoshop.planning.solvers.parallel_machines.search.search import Search


@dataclass(frozen=True)
class _ReweightingParameters:
    """Values with a `min_*` and a `*_spread` are log-uniform from the minimum to the spread times the minimum."""

    punctual_run_divisor: int = 4  # 1 / this of the runs are at the punctual end
    weight_noise: float = 0.5
    cycle_length_per_job: int = 80
    min_initial_temperature: float = 0.05
    initial_temperature_spread: float = 2.5
    final_temperature: float = 0.01
    min_incumbent_temperature: float = 0.2
    incumbent_temperature_spread: float = 4.0
    reweighted_job_counts: tuple[int, ...] = (2, 3, 4)
    archive_threshold: float = 3.0
    maintenance_reinsertion_rate: float = 0.35


_REWEIGHTING = _ReweightingParameters()


def run_reweighting_round(
    search: Search, rng: np.random.Generator, tardiness_column: int, run_count: int, length: int
) -> None:
    """Execute `run_count` runs of at most `length` evaluations each."""
    tuning = _REWEIGHTING
    points = search.scalarizer.normalize_front()
    punctual_count = run_count // tuning.punctual_run_divisor
    weight_vectors = [draw_punctual_weights(search, tardiness_column, rng) for _ in range(punctual_count)]
    local_weights = [
        draw_local_weights(points, member_index, rng, tuning.weight_noise)
        for member_index in draw_members(search, points, rng, run_count)
    ]
    weight_vectors += sorted(local_weights, key=search.scalarizer.compute_time_share)[punctual_count:]
    cycle_length = min(length, tuning.cycle_length_per_job * len(search.problem.jobs))
    runs = []
    for weights in weight_vectors:
        parameters = AnnealingParameters(
            cycle_length=cycle_length,
            initial_temperature=tuning.min_initial_temperature * tuning.initial_temperature_spread ** rng.random(),
            final_temperature=tuning.final_temperature,
            intra_machine_temperature_ratio=search.scalarizer.compute_time_share(weights),
            archive_threshold=tuning.archive_threshold,
            maintenance_reinsertion_rate=tuning.maintenance_reinsertion_rate,
            weight_perturbation_rate=1.0,
            reweighted_job_count=int(rng.choice(tuning.reweighted_job_counts)),
            incumbent_temperature=tuning.min_incumbent_temperature
            * tuning.incumbent_temperature_spread ** rng.random(),
        )
        best_solution = search.front.members[int((points @ weights).argmin())]
        runs.append(AnnealingRun([best_solution], weights, parameters, length // cycle_length))
    run_annealing_round(search, runs)
