"""A stage of `auto` for tardiness with setups: iterated local search on each machine of the most punctual solution."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.parallel_machines.measures import JOB_TARDINESS
from paretoshop.planning.solvers.parallel_machines.methods.punctual_range import find_tardiness_column
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.search.single_machine_ils import (
    MIN_ILS_JOBS,
    create_ils_workspace,
    run_ils,
)
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY, POWER_OFF, POWER_ON
from paretoshop.runtime.arrays import Ints
from paretoshop.runtime.rng import create_rng_state
from paretoshop.runtime.seeds import create_random_stream

_MAX_JOBS = 400  # on one machine
_MIN_TASKS = 2  # under an evaluation budget
_SCANS_PER_BATCH = 5000
_EVALUATIONS_PER_SCAN = 3  # which take about the same time


class _IlsResult(NamedTuple):
    tardiness: float
    positions: slice  # of the machine's jobs in the solution
    jobs: Ints
    scan_count: int


def is_ils_supported(problem: Problem) -> bool:
    side_constraints = problem.side_constraints
    if not (side_constraints and problem.calendar and side_constraints.has_setups):
        return False
    if not problem.objective_matrix[:, JOB_TARDINESS].any():
        return False
    segments = problem.calendar.segments
    has_pauses = segments["end"][0] < math.inf or segments["start"].any()
    may_idle = side_constraints.has_pinned_starts or side_constraints.benefits_from_idle_time or problem.has_releases
    return not (has_pauses or may_idle or problem.has_maintenance)


def run_ils_stage(search: Search, end_share: float) -> None:
    """Run until `end_share` of the budget is used."""
    if not search.estimate_remaining_evaluations():
        return
    budget = search.budget
    context = search.context
    tardiness = search.front.points[:, find_tardiness_column(search.problem) or 0]
    solution = search.front.members[int(tardiness.argmin())]
    ranges = zip(
        np.flatnonzero(solution["job"] == POWER_ON) + 1, np.flatnonzero(solution["job"] == POWER_OFF), strict=True
    )
    machines = [
        (machine_index, slice(first, end))
        for machine_index, (first, end) in enumerate(ranges)
        if MIN_ILS_JOBS <= end - first <= _MAX_JOBS
    ]
    if not machines:
        return
    tasks = machines * math.ceil((context.workers if budget.is_timed else _MIN_TASKS) / len(machines))
    max_scans = (end_share * budget.max_evaluations - budget.evaluations) / len(tasks) / _EVALUATIONS_PER_SCAN
    max_seconds = (end_share * budget.max_seconds - context.elapsed) / math.ceil(len(tasks) / context.workers)

    def run_task(task_index: int) -> _IlsResult:
        machine_index, positions = tasks[task_index]
        jobs = solution["job"][positions]
        ils = create_ils_workspace(search.problem, machine_index, jobs)
        rng = create_rng_state(create_random_stream(search.seed, "order", task_index))
        state = ils.state[0]
        deadline = context.elapsed + max_seconds
        while (
            state.scan_count < max_scans
            and state.best_tardiness > 0
            and context.elapsed < deadline
            and not budget.is_stopped
        ):
            run_ils(ils, rng, int(min(max_scans + 1, state.scan_count + _SCANS_PER_BATCH)))
        return _IlsResult(state.best_tardiness, positions, jobs[ils.best[1:-1] - 1], int(state.scan_count))

    results = context.map(run_task, range(len(tasks)))
    improved = solution.copy()
    for result in sorted(results, key=lambda result: -result.tardiness):  # each machine's best is written last
        improved["job"][result.positions] = result.jobs
        improved["earliest_start"][result.positions] = NO_DELAY
    evaluations = _EVALUATIONS_PER_SCAN * sum(result.scan_count for result in results)
    budget.evaluations = int(min(budget.max_evaluations, budget.evaluations + evaluations))
    search.archive.add_solutions([improved], budget.evaluations)


def precompile_ils(problem: Problem) -> None:
    run_ils(
        create_ils_workspace(problem, 0, np.zeros(0, np.int64)), create_rng_state(create_random_stream(0, "order")), 0
    )
