"""Runs a method on a tiny problem of the same type, so that exactly the kernels that it needs are compiled."""

import math
from dataclasses import replace

import numpy as np

from paretoshop.model.generators import random_order_book
from paretoshop.pareto.archive import create_archive
from paretoshop.planning.bounds import Bounds
from paretoshop.planning.solvers.parallel_machines.decoder import compute_measures
from paretoshop.planning.solvers.parallel_machines.exact.branch_and_bound import BranchAndBound
from paretoshop.planning.solvers.parallel_machines.measures import Measures
from paretoshop.planning.solvers.parallel_machines.methods.auto import precompile_specialised_stages, run_auto
from paretoshop.planning.solvers.parallel_machines.methods.selection import ConfiguredMethod
from paretoshop.planning.solvers.parallel_machines.problem import Problem, has_time_totals
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.search.annealer import anneal_chain
from paretoshop.planning.solvers.parallel_machines.search.annealing_rounds import adapt_parameters
from paretoshop.planning.solvers.parallel_machines.search.candidate_lists import build_candidate_lists
from paretoshop.planning.solvers.parallel_machines.search.chain import (
    CHAIN_STATE,
    AnnealingParameters,
    Chain,
    LocalArchive,
)
from paretoshop.planning.solvers.parallel_machines.search.construction import build_edd_solution
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import allocate_sequences
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import ObjectiveWeights
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.solution import ITEM, POWER_OFF
from paretoshop.planning.solvers.protocol import SolverRequest
from paretoshop.runtime.arrays import compute_offsets
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.kernel_pipeline import start_compilation
from paretoshop.runtime.rng import create_rng_state

_JOB_COUNT = 3
_MACHINE_COUNT = 2
_EVALUATIONS = 300
_HORIZON = 1e6  # any finite horizon gives the tiny problem side constraints


def precompile_method(
    request: SolverRequest, method: ConfiguredMethod, problem: Problem, context: ExecutionContext
) -> None:
    horizon = _HORIZON if problem.side_constraints else math.inf
    shop = replace(random_order_book(_JOB_COUNT, _MACHINE_COUNT), horizon=horizon)
    tiny_problem = create_problem(shop, ("flowtime" if has_time_totals(problem) else "tardiness", "energy"))
    if request.method == "auto":
        _start_annealer_compilation(tiny_problem)

    def create_search(bounds: Bounds) -> Search:
        search = Search(tiny_problem, context, 0, _EVALUATIONS, bounds)
        search.archive.add_solutions([build_edd_solution(tiny_problem)])
        return search

    bounds = {"late_jobs": _JOB_COUNT} if request.search_bounds else {}
    # The search for a feasible initial solution uses `auto`, whatever the method.
    if bounds or _needs_repair(problem):
        run_auto(create_search({}))
    if bounds:
        run_auto(create_search(bounds))
    if request.method == "auto":
        precompile_specialised_stages(problem)
    if request.method == "exact":  # after annealing, every branch would be pruned before the labelling kernel
        BranchAndBound(create_search(bounds)).prove_front()
    method.run(create_search(bounds))


def _start_annealer_compilation(problem: Problem) -> None:
    """Only the types of the arguments matter: they are those of `auto` without bounds."""
    items = np.zeros(1, ITEM)
    items["job"] = POWER_OFF
    integers = np.zeros(1, np.int64)
    chain = Chain(
        state=np.zeros(1, CHAIN_STATE),
        parameters=adapt_parameters(problem, AnnealingParameters(1, 1, 1), np.zeros(len(Measures._fields)), 1),
        weights=ObjectiveWeights._make([0.0] * len(ObjectiveWeights._fields)),
        rng=create_rng_state(np.random.default_rng(0)),
        initial_solutions=items,
        initial_offsets=compute_offsets([1]),
        focus_machines=integers,
        incumbent=items,
        job_weights=np.zeros(1),
    )
    archive = LocalArchive(create_archive(np.zeros((0, 1)), 1), items[np.newaxis], integers)
    candidates = build_candidate_lists(np.ones((1, 1)), 0.0, 0.0)
    sequences = allocate_sequences(problem, items)
    start_compilation(anneal_chain, problem, sequences, chain, archive, candidates, None, None, 0)


def _needs_repair(problem: Problem) -> bool:
    if problem.side_constraints is None or not len(problem.jobs):
        return False
    return compute_measures(problem, build_edd_solution(problem)).violation > 0
