"""The annealing stage of `auto`, which alternates rounds of two kinds.

Diversification runs reheat a solution to a high temperature, at several points of the front. Intensification runs
start from members of the front, improve them and fill the gaps between them. Their lengths and temperatures are
drawn from wide ranges, because the best values differ between instances.

Diversification rarely improves a front after its first rounds. Where tardiness is traded against other objectives,
reweighting rounds therefore take over most of its budget.
"""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from paretoshop.planning.solvers.parallel_machines.methods.construction_stage import build_extreme_weights
from paretoshop.planning.solvers.parallel_machines.methods.front_sampling import (
    MIN_NEIGHBOURS,
    draw_local_weights,
    draw_members,
    find_nearest_members,
)
from paretoshop.planning.solvers.parallel_machines.methods.punctual_range import (
    draw_punctual_weights,
    find_tardiness_column,
)
from paretoshop.planning.solvers.parallel_machines.methods.reweighting_round import run_reweighting_round
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.annealing_rounds import AnnealingRun, run_annealing_round
from paretoshop.planning.solvers.parallel_machines.search.chain import AnnealingParameters
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.runtime.arrays import Floats

_MIN_RUNS_PER_ROUND = 12
_MIN_RUN_LENGTH = 50_000  # evaluations, if the budget allows
_CALIBRATION_LENGTH_PER_JOB = 200
_CALIBRATION_BUDGET_DIVISOR = 20
_MAX_RUGGEDNESS = 25.0

# In successive iterations, as ratios to the full length of a diversification run. The last pair repeats.
_DIVERSIFICATION_AND_REWEIGHTING_RATIOS = ((1.0, 0.0), (0.5, 1.0), (0.25, 1.5))
_REWEIGHTING_BUDGET_DIVISOR = 3  # a reweighting round takes at most 1 / this of the remaining budget


@dataclass(frozen=True)
class _DiversificationParameters:
    """A `*_slope` is multiplied by the run's time share; see `Scalarizer.compute_time_share`."""

    budget_share: float = 0.5
    small_problem_budget_share: float = 0.2  # also for a single objective
    max_small_problem_jobs: int = 50
    length_per_job_pair: int = 25
    max_paired_jobs: int = 200
    min_length_per_job: int = 10
    base_length_weight: float = 0.15  # a run's length is proportional to this plus its time share
    full_reheating_length_per_job: int = 1000  # shorter runs have proportionally lower temperatures
    base_initial_temperature: float = 0.4
    initial_temperature_slope: float = 0.7
    base_final_temperature: float = 0.02
    weight_noise: float = 0.25
    # The sequence also affects idle energy, so with a negligible time share, some runs still vary it.
    negligible_time_share: float = 0.02
    resequencing_rate: float = 0.5
    resequencing_temperature_ratio: float = 0.3


@dataclass(frozen=True)
class _IntensificationParameters:
    """Values with a `min_*` and a `*_spread` are log-uniform from the minimum to the spread times the minimum."""

    length_per_job: int = 100
    min_length: int = 2000
    min_remaining_rounds: int = 8
    min_cycle_length_per_job: int = 7
    cycle_length_spread: int = 9
    min_job_count: int = 20  # smaller problems get the cycle length for so many jobs
    min_initial_temperature: float = 0.03
    initial_temperature_spread: int = 6
    max_full_temperature_jobs: int = 500  # larger problems get lower temperatures
    final_temperature: float = 0.01
    archive_threshold: float = 5.0
    maintenance_reinsertion_rate: float = 0.35
    weight_noise: float = 0.5
    # The probabilities of the strategies. A single objective has no gaps to fill, so it needs more escapes.
    strategy_probabilities: tuple[float, ...] = (0.35, 0.55, 0.1)
    single_objective_strategy_probabilities: tuple[float, ...] = (0.1, 0.15, 0.75)
    # For _PERTURB_ASSIGNMENT:
    min_jobs_per_machine: int = 10
    perturbed_archive_threshold: float = 3.0
    max_perturbation_temperature: float = 1.5
    perturbed_inter_machine_move_rate: float = 0.15
    # For _PERTURB_WEIGHT:
    reweighted_length_ratio: int = 8
    reweighted_temperature_ratio: float = 0.4


_DIVERSIFICATION = _DiversificationParameters()
_INTENSIFICATION = _IntensificationParameters()
_REHEAT, _PERTURB_ASSIGNMENT, _PERTURB_WEIGHT = _STRATEGIES = range(3)


def run_calibration_stage(search: Search, rng: np.random.Generator) -> None:
    """Run one short diversification round, which measures the extent of the front and the evaluation rate."""
    run_count = search.budget.choose_task_count(_MIN_RUNS_PER_ROUND)
    max_length = search.estimate_remaining_evaluations() // (_CALIBRATION_BUDGET_DIVISOR * run_count)
    _run_diversification_round(
        search, rng, run_count, min(_CALIBRATION_LENGTH_PER_JOB * len(search.problem.jobs), max_length)
    )


def run_annealing_stage(search: Search, rng: np.random.Generator, end_share: float = math.inf) -> None:
    """Alternate rounds until the search ends, or `end_share` of its budget is used."""
    job_count = len(search.problem.jobs)
    run_count = search.budget.choose_task_count(_MIN_RUNS_PER_ROUND)
    is_large = search.problem.objective_count > 1 and job_count > _DIVERSIFICATION.max_small_problem_jobs
    share = _DIVERSIFICATION.budget_share if is_large else _DIVERSIFICATION.small_problem_budget_share
    job_pairs = job_count * min(job_count, _DIVERSIFICATION.max_paired_jobs)
    max_diversification_length = max(_DIVERSIFICATION.length_per_job_pair * job_pairs, _MIN_RUN_LENGTH)
    max_intensification_length = max(_INTENSIFICATION.length_per_job * job_count, _MIN_RUN_LENGTH)
    tardiness_column = find_tardiness_column(search.problem)
    schedule = _DIVERSIFICATION_AND_REWEIGHTING_RATIOS[: 1 if tardiness_column is None else None]
    ratios = itertools.chain(schedule, itertools.repeat(schedule[-1]))
    while (remaining := search.estimate_remaining_evaluations()) and search.budget.compute_used_share() < end_share:
        diversification_length = min(max_diversification_length, int(share * remaining / run_count))
        if diversification_length >= _DIVERSIFICATION.min_length_per_job * job_count:
            diversification_ratio, reweighting_ratio = next(ratios)
            _run_diversification_round(search, rng, run_count, int(diversification_ratio * diversification_length))
            reweighting_length = min(
                int(reweighting_ratio * diversification_length), remaining // (_REWEIGHTING_BUDGET_DIVISOR * run_count)
            )
            if tardiness_column is not None and reweighting_length and search.estimate_remaining_evaluations():
                run_reweighting_round(search, rng, tardiness_column, run_count, reweighting_length)
        available_length = remaining // (_INTENSIFICATION.min_remaining_rounds * run_count)
        intensification_length = min(max_intensification_length, max(available_length, _INTENSIFICATION.min_length))
        for _ in range(max(1, round(diversification_length * (1 / share - 1) / intensification_length))):
            if search.estimate_remaining_evaluations():
                _run_intensification_round(search, rng, run_count, intensification_length)


def _compute_ruggedness(problem: Problem, time_share: float) -> float:
    """An added setup delays all later jobs on its machine, which multiplies deltas by about this factor."""
    if not (problem.side_constraints and problem.side_constraints.has_setups and problem.setups):
        return 1.0
    setup_ratio = problem.setups.times.mean() / (problem.modes["duration"].min(axis=1).mean() or 1.0)
    return float(np.clip(time_share * setup_ratio * len(problem.jobs) / len(problem.machines), 1.0, _MAX_RUGGEDNESS))


def _run_diversification_round(search: Search, rng: np.random.Generator, run_count: int, mean_length: int) -> None:
    problem = search.problem
    points = search.scalarizer.normalize_front()
    weight_vectors = list(build_extreme_weights(problem.objective_count))
    for member_index in draw_members(search, points, rng, run_count - problem.objective_count):
        weight_vectors.append(draw_local_weights(points, member_index, rng, _DIVERSIFICATION.weight_noise))
    # A larger time share needs a longer run. The longest go first, to balance the workers.
    targets = [(search.scalarizer.compute_time_share(weights), weights) for weights in weight_vectors]
    targets.sort(key=lambda target: -target[0])
    length_unit = mean_length * run_count / sum(_DIVERSIFICATION.base_length_weight + share for share, _ in targets)
    runs = []
    for time_share, weights in targets:
        length = int(length_unit * (_DIVERSIFICATION.base_length_weight + time_share))
        best_solution = search.front.members[int((points @ weights).argmin())]
        runs.append(
            AnnealingRun([best_solution], weights, _draw_diversification_parameters(problem, rng, time_share, length))
        )
    run_annealing_round(search, runs)


def _draw_diversification_parameters(
    problem: Problem, rng: np.random.Generator, time_share: float, length: int
) -> AnnealingParameters:
    tuning = _DIVERSIFICATION
    reheating = min(1.0, max(length, 1) / (tuning.full_reheating_length_per_job * len(problem.jobs)))
    scale = _compute_ruggedness(problem, time_share) ** 0.5
    initial_temperature = (
        (tuning.base_initial_temperature + tuning.initial_temperature_slope * time_share) * reheating * scale
    )
    final_temperature = tuning.base_final_temperature * (1 + time_share) * reheating**0.5 * scale
    intra_machine_ratio = time_share * (1 - time_share / 2)
    if time_share <= tuning.negligible_time_share and rng.random() >= 1 - tuning.resequencing_rate:
        intra_machine_ratio = tuning.resequencing_temperature_ratio
    return AnnealingParameters(
        cycle_length=length,
        initial_temperature=max(initial_temperature, final_temperature),
        final_temperature=final_temperature,
        intra_machine_temperature_ratio=intra_machine_ratio,
        archive_threshold=0.0,
    )


def _run_intensification_round(search: Search, rng: np.random.Generator, run_count: int, length: int) -> None:
    points = search.scalarizer.normalize_front()
    column = find_tardiness_column(search.problem)
    member_indices = draw_members(search, points, rng, run_count - (column is not None))
    # Lazy, because each run draws its weights and then its parameters from `rng`.
    targets: Iterable[tuple[int, Floats]] = (
        (index, draw_local_weights(points, index, rng, _INTENSIFICATION.weight_noise)) for index in member_indices
    )
    if column is not None:
        targets = [(int(points[:, column].argmin()), draw_punctual_weights(search, column, rng)), *targets]
    runs = []
    for member_index, weights in targets:
        parameters = _draw_intensification_parameters(
            search.problem, rng, search.scalarizer.compute_time_share(weights)
        )
        neighbours = [
            search.front.members[index] for index in find_nearest_members(points, member_index, MIN_NEIGHBOURS)
        ]
        cycle_count = max(1, length // parameters.cycle_length)
        parameters = parameters._replace(cycle_length=min(length, parameters.cycle_length))
        runs.append(AnnealingRun(neighbours, weights, parameters, cycle_count))
    run_annealing_round(search, runs)


def _draw_intensification_parameters(
    problem: Problem, rng: np.random.Generator, time_share: float
) -> AnnealingParameters:
    tuning = _INTENSIFICATION
    job_count = len(problem.jobs)
    length_per_job = tuning.min_cycle_length_per_job * tuning.cycle_length_spread ** rng.random()
    temperature = tuning.min_initial_temperature * tuning.initial_temperature_spread ** rng.random()
    temperature *= min(1.0, tuning.max_full_temperature_jobs / job_count) ** 0.5
    temperature *= _compute_ruggedness(problem, time_share) ** rng.random()
    parameters = AnnealingParameters(
        cycle_length=int(length_per_job * max(job_count, tuning.min_job_count)),
        initial_temperature=temperature,
        final_temperature=min(temperature, tuning.final_temperature),
        intra_machine_temperature_ratio=time_share,
        archive_threshold=tuning.archive_threshold,
        maintenance_reinsertion_rate=tuning.maintenance_reinsertion_rate,
    )
    is_single_objective = problem.objective_count == 1
    probabilities = (
        tuning.single_objective_strategy_probabilities if is_single_objective else tuning.strategy_probabilities
    )
    strategy = rng.choice(len(_STRATEGIES), p=probabilities)
    if strategy == _REHEAT:
        return parameters
    if strategy == _PERTURB_ASSIGNMENT:  # re-optimises only the perturbed machines
        return parameters._replace(
            cycle_length=int(length_per_job * max(job_count / len(problem.machines), tuning.min_jobs_per_machine)),
            archive_threshold=tuning.perturbed_archive_threshold,
            max_perturbation_temperature=tuning.max_perturbation_temperature,
            inter_machine_move_rate=tuning.perturbed_inter_machine_move_rate,
        )
    # A perturbed weight moves the chain towards another set of late jobs.
    temperature *= tuning.reweighted_temperature_ratio
    return parameters._replace(
        cycle_length=tuning.reweighted_length_ratio * parameters.cycle_length,
        initial_temperature=temperature,
        final_temperature=min(temperature, tuning.final_temperature),
        archive_threshold=0.0,
        weight_perturbation_rate=1.0,
    )
