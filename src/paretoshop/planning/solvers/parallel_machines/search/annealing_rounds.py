"""Runs annealing chains in parallel rounds.

All runs of a round start from the same front, have separate random streams, and are merged in order. So under an
evaluation budget, the result does not depend on the number of workers.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paretoshop.pareto.archive import EXTERNAL_SLOT, create_archive, get_entries, is_full
from paretoshop.pareto.front import Front
from paretoshop.planning.solvers.parallel_machines.measures import COST, MAKESPAN
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.annealer import anneal_chain
from paretoshop.planning.solvers.parallel_machines.search.archive import MAX_ARCHIVE_ITEMS
from paretoshop.planning.solvers.parallel_machines.search.bound_penalties import BoundPenalties
from paretoshop.planning.solvers.parallel_machines.search.candidate_lists import CandidateLists, build_candidate_lists
from paretoshop.planning.solvers.parallel_machines.search.chain import (
    CHAIN_STATE,
    MAX_PERTURBATIONS,
    AnnealingParameters,
    Chain,
    LocalArchive,
)
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import allocate_sequences
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import ObjectiveWeights
from paretoshop.planning.solvers.parallel_machines.search.q_learning import QAgent
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.side_constraints import is_idle_time_useful
from paretoshop.planning.solvers.parallel_machines.solution import ITEM, Solution
from paretoshop.runtime.arrays import Floats, allocate_padded, compute_offsets
from paretoshop.runtime.execution_context import SLICE_SECONDS
from paretoshop.runtime.rng import create_rng_state
from paretoshop.runtime.seeds import create_random_stream
from paretoshop.runtime.tolerances import MIN_DIVISOR

_MAX_JOBS_FOR_FULL_ARCHIVING = 12  # up to here every neighbour is offered, which finds unsupported points
_MIN_JOBS_FOR_COST_ESTIMATES = 80  # on each machine; estimates ignore prices, but beyond this are worth their errors
_MIN_IDLE_TIME_MOVE_RATE = 0.1
_IDLE_TIME_MOVE_RATE_RANGE = 0.8  # added in proportion to the weight of cost
_SETUP_MOVE_RATE = 0.9  # among the remaining moves

_MAX_LOCAL_ARCHIVE_ITEMS = MAX_ARCHIVE_ITEMS // 10
_MIN_LOCAL_ARCHIVE_SLOTS = 8
_MAX_LOCAL_ARCHIVE_SLOTS = 500
_SLOT_GROWTH = 1.25  # a slot holds so many times the initial length, plus the spare items
_SPARE_SLOT_ITEMS = 64
_RUN_CAPACITY_DIVISOR = 4  # one run keeps 1 / this of the archive's capacity

# The evaluations in one kernel call adapt towards SLICE_SECONDS.
_INITIAL_BATCH_ITEMS = 2_000_000
_MIN_BATCH_SIZE = 10
_MAX_BATCH_SIZE = 1e7
_MAX_BATCH_GROWTH = 8


@dataclass(frozen=True)
class AnnealingRun:
    initial_solutions: Sequence[Solution]  # each cycle starts at one of these, or at one that the chain has found
    objective_weights: Floats  # on the objectives as normalised to the front
    parameters: AnnealingParameters
    cycle_count: int = 1
    agent: QAgent | None = None  # without one, moves come from candidate lists


def run_annealing_round(search: Search, runs: Sequence[AnnealingRun]) -> None:
    """Execute `runs` as far as the budget allows, and merge their solutions into the archive."""
    budget = search.budget
    start_time = time.perf_counter()
    cumulative_lengths = np.cumsum([run.parameters.cycle_length * run.cycle_count for run in runs])
    lengths = np.diff(np.minimum(cumulative_lengths, budget.max_evaluations - budget.evaluations), prepend=0).astype(
        int
    )
    budget.active_chain_states = [allocate_padded(1, CHAIN_STATE) for _ in runs]
    fronts = search.context.map(
        lambda index: _execute_run(search, index, runs[index], int(lengths[index])), range(len(runs))
    )
    evaluations = budget.count_active_evaluations()
    run_lengths = [state["evaluations"][0] for state in budget.active_chain_states]
    evaluation_counts = (budget.evaluations + np.cumsum(run_lengths)).tolist()
    budget.active_chain_states = []
    budget.evaluations += evaluations
    search.round_count += 1
    search.archive.merge_round(fronts, evaluation_counts)
    budget.evaluation_rate = max(1.0, evaluations) / (time.perf_counter() - start_time)


def adapt_parameters(
    problem: Problem, parameters: AnnealingParameters, measure_weights: Floats, max_evaluations: int
) -> AnnealingParameters:
    """Also fixes the field types, since each combination of types would compile another kernel."""
    job_count = len(problem.jobs)
    adapted = AnnealingParameters._make(map(float, parameters))
    return adapted._replace(
        cycle_length=int(min(max_evaluations, parameters.cycle_length)),
        archive_threshold=math.inf if job_count <= _MAX_JOBS_FOR_FULL_ARCHIVING else adapted.archive_threshold,
        uses_estimates=not measure_weights[COST] or job_count > _MIN_JOBS_FOR_COST_ESTIMATES * len(problem.machines),
    )


def _build_run_candidates(search: Search, weights: ObjectiveWeights, measure_weights: Floats) -> CandidateLists:
    problem = search.problem
    scalarizer = search.scalarizer
    idle_time_move_rate = setup_move_rate = 0.0
    if is_idle_time_useful(problem.side_constraints):
        costs = measure_weights * scalarizer.measure_scales
        total_cost = costs.sum() - costs[MAKESPAN] or 1.0
        idle_time_move_rate = _MIN_IDLE_TIME_MOVE_RATE + _IDLE_TIME_MOVE_RATE_RANGE * costs[COST] / total_cost
    if problem.side_constraints and problem.side_constraints.has_setups:
        setup_move_rate = (1 - idle_time_move_rate) * _SETUP_MOVE_RATE
    time_weight = scalarizer.compute_time_weight(measure_weights) + MIN_DIVISOR  # 0 times an infinite duration is NaN
    energy_weight = weights.energy + weights.cost * scalarizer.mean_price
    mode_costs = energy_weight * problem.modes["energy"] + time_weight * problem.modes["duration"]
    return build_candidate_lists(mode_costs, idle_time_move_rate, setup_move_rate)


def _execute_run(search: Search, run_index: int, run: AnnealingRun, max_evaluations: int) -> Front[Solution]:
    if search.budget.is_stopped or not max_evaluations:
        return search.front.take(np.arange(0))
    rng = create_random_stream(search.seed, "annealing", search.round_count, run_index)
    measure_weights = search.scalarizer.compute_measure_weights(run.objective_weights)
    penalties = None
    if search.bounds:
        penalties, measure_weights = search.scalarizer.draw_bound_penalties(measure_weights, rng)
    slot_length = int(max(map(len, run.initial_solutions)) * _SLOT_GROWTH) + _SPARE_SLOT_ITEMS
    chain = Chain(
        state=search.budget.active_chain_states[run_index],
        parameters=adapt_parameters(search.problem, run.parameters, measure_weights, max_evaluations),
        weights=search.scalarizer.draw_chain_weights(measure_weights, run.initial_solutions[0], rng),
        rng=create_rng_state(rng),
        initial_solutions=np.concatenate(run.initial_solutions, dtype=ITEM),
        initial_offsets=compute_offsets([len(solution) for solution in run.initial_solutions]),
        focus_machines=np.zeros(2 * MAX_PERTURBATIONS + 1, np.int64),
        incumbent=np.empty(slot_length, ITEM),
        job_weights=search.problem.jobs["weight"].copy(),
    )
    candidates = None if run.agent else _build_run_candidates(search, chain.weights, measure_weights)
    return _run_chain(search, chain, candidates, run.agent, penalties, max_evaluations)


def _run_chain(
    search: Search,
    chain: Chain,
    candidates: CandidateLists | None,
    agent: QAgent | None,
    penalties: BoundPenalties | None,
    max_evaluations: int,
) -> Front[Solution]:
    """Call the kernel in batches, and empty its local archive whenever that is full."""
    problem = search.problem._replace(jobs=search.problem.jobs.copy())  # the chain perturbs job weights in place
    sequences = allocate_sequences(problem, chain.initial_solutions)
    slot_length = len(chain.incumbent)
    slot_count = max(_MIN_LOCAL_ARCHIVE_SLOTS, min(_MAX_LOCAL_ARCHIVE_ITEMS // slot_length, _MAX_LOCAL_ARCHIVE_SLOTS))
    solutions = np.empty((slot_count, slot_length), ITEM)
    lengths = np.zeros(slot_count, np.int64)
    batch_size = _INITIAL_BATCH_ITEMS // sequences.items.shape[1] + 1
    state = chain.state[0]
    found = search.front.take(np.arange(0))
    while state.evaluations < max_evaluations and not search.budget.is_stopped:
        known = search.front.merge(found) if len(found) else search.front
        archive = LocalArchive(create_archive(known.points, slot_count), solutions, lengths)
        while state.evaluations < max_evaluations and not is_full(archive.points) and not search.budget.is_stopped:
            start_time = time.perf_counter()
            batch_end = min(max_evaluations, state.evaluations + batch_size)
            anneal_chain(problem, sequences, chain, archive, candidates, agent, penalties, batch_end)
            growth = min(SLICE_SECONDS / (time.perf_counter() - start_time), _MAX_BATCH_GROWTH)
            batch_size = int(max(_MIN_BATCH_SIZE, min(batch_size * growth, _MAX_BATCH_SIZE)))
        new = _extract_new_solutions(archive)
        found = found.merge(new).truncate(search.archive.capacity // _RUN_CAPACITY_DIVISOR) if len(found) else new
    return found


def _extract_new_solutions(archive: LocalArchive) -> Front[Solution]:
    points, slots = get_entries(archive.points)
    is_new = slots != EXTERNAL_SLOT
    return Front(points[is_new], [archive.solutions[slot, : archive.lengths[slot]].copy() for slot in slots[is_new]])
