"""The default method: greedy construction, then a pipeline of stages that depends on the problem."""

import functools
from collections.abc import Callable

from paretoshop.planning.solvers.parallel_machines.methods.annealing_stage import (
    run_annealing_stage,
    run_calibration_stage,
)
from paretoshop.planning.solvers.parallel_machines.methods.construction_stage import run_construction_stage
from paretoshop.planning.solvers.parallel_machines.methods.ils_stage import (
    is_ils_supported,
    precompile_ils,
    run_ils_stage,
)
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.time_indexed.epsilon_constraint import (
    build_grid_if_supported,
    precompile_epsilon_constraint,
    run_epsilon_constraint_stage,
)
from paretoshop.runtime.seeds import create_random_stream

type Stage = Callable[[Search], None]

_EPSILON_CONSTRAINT_SHARE = 0.92  # of the remaining budget
# Shares of the total budget:
_ILS_START_SHARE = 0.6  # with several machines, where only the annealer can change the assignment
_ILS_END_SHARE = 0.93
_MULTI_OBJECTIVE_ILS_RATIO = 0.5  # scales the stage's length where it improves only one end of a front


def run_auto(search: Search) -> None:
    for run_stage in select_stages(search):
        run_stage(search)


def select_stages(search: Search) -> list[Stage]:
    problem = search.problem
    rng = create_random_stream(search.seed, "auto")  # shared by the annealing stages
    stages: list[Stage] = [run_construction_stage, functools.partial(run_calibration_stage, rng=rng)]
    if not search.scalarizer.has_secondary_bounds:  # the specialised stages see only the objectives of the front
        if grid := build_grid_if_supported(problem):
            stages.append(
                functools.partial(run_epsilon_constraint_stage, grid=grid, budget_share=_EPSILON_CONSTRAINT_SHARE)
            )
        if is_ils_supported(problem):
            start_share = _ILS_START_SHARE if len(problem.machines) > 1 else 0.0
            end_share = _ILS_END_SHARE
            if problem.objective_count > 1:
                end_share = start_share + _MULTI_OBJECTIVE_ILS_RATIO * (end_share - start_share)
            if start_share:
                stages.append(functools.partial(run_annealing_stage, rng=rng, end_share=start_share))
            stages.append(functools.partial(run_ils_stage, end_share=end_share))
    stages.append(functools.partial(run_annealing_stage, rng=rng))
    return stages


def precompile_specialised_stages(problem: Problem) -> None:
    if len(problem.jobs) and (grid := build_grid_if_supported(problem)):
        precompile_epsilon_constraint(grid)
    if is_ils_supported(problem):
        precompile_ils(problem)
