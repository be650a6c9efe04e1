"""Runs tabu searches on all workers, from the children of one population."""

import math
import time
from collections.abc import Callable

import numpy as np

from paretoshop.planning.solvers.budget import SearchBudget
from paretoshop.planning.solvers.job_shop.instance import Instance
from paretoshop.planning.solvers.job_shop.makespan.population import Member, Population, create_member
from paretoshop.planning.solvers.job_shop.makespan.relaxation import create_relaxation, relax_problem
from paretoshop.planning.solvers.job_shop.makespan.tabu_search import (
    TabuSearch,
    continue_tabu_search,
    create_tabu_search,
    start_tabu_search,
)
from paretoshop.planning.solvers.job_shop.solution import Solution, create_genes
from paretoshop.runtime.arrays import Ints
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.rng import create_rng_state
from paretoshop.runtime.seeds import create_random_stream

EVALUATIONS_PER_ITERATION = 2  # about the same time

_STALLED_ITERATIONS_PER_OPERATION = 12
_SEARCHES_PER_MEMBER = 25
_MAX_POPULATION = 30
_OPERATIONS_PER_CALL = 500_000
_OPERATIONS_PER_ROUND = 5_000_000  # under an evaluation budget
_MAX_STARTS_PER_ROUND = 8
_ROUND_SECONDS = 0.1
_OPERATIONS_PER_SECOND = 8e7  # iterations times operations, for the size of the population


class _Lane:
    def __init__(self, search: TabuSearch) -> None:
        self.search = search
        self.is_idle = True

    def get_best_member(self) -> Member:
        search = self.search
        return create_member(search.state[0].best_makespan, search.best_order, search.best_modes, search.best_starts)


class MakespanSearch:
    def __init__(
        self, instance: Instance, context: ExecutionContext, budget: SearchBudget, seed: int, lane_count: int
    ) -> None:
        self._problem = problem = relax_problem(instance.problem, instance.open_shares)
        self._context = context
        self._budget = budget
        graph = instance.create_graph()
        self._lanes = [
            _Lane(
                create_tabu_search(
                    create_relaxation(problem, graph), create_rng_state(create_random_stream(seed, "tabu", index))
                )
            )
            for index in range(lane_count)
        ]
        self._population = Population(problem, create_random_stream(seed, "relinking"))
        self._max_stalled = int(_STALLED_ITERATIONS_PER_OPERATION * problem.operation_count)
        self._min_makespan = math.inf

    def set_origin(self, solution: Solution) -> None:
        """Searches start from this, or from perturbations of it, until the population is complete."""
        genes = solution.genes[: self._problem.operation_count]
        modes = np.empty(len(genes), np.uint32)
        modes[genes["node"]] = genes["mode"]
        self._origin = create_member(math.inf, genes["node"].copy(), modes, np.zeros(len(genes)))
        self._is_origin_new = True

    def _choose_capacity(self, share: float) -> int:
        budget = self._budget
        count = self._problem.operation_count
        iterations = budget.max_evaluations / EVALUATIONS_PER_ITERATION
        if budget.is_timed:
            iterations = budget.max_seconds * len(self._lanes) * _OPERATIONS_PER_SECOND / count
        return int(np.clip(share * iterations / (2 * self._max_stalled * _SEARCHES_PER_MEMBER), 2, _MAX_POPULATION))

    def _draw_start(self, capacity: int) -> tuple[Ints, Ints]:
        if self._is_origin_new:
            self._is_origin_new = False
            return self._origin.order, self._origin.modes
        if len(self._population.members) < capacity:
            return self._population.perturb_member(self._origin)
        return self._population.relink_members()

    def run_round(self, share: float, progress: float, offer: Callable[[Solution], float]) -> None:
        """`share` of the budget is for this search, and `progress` of that is spent.

        `offer` gets the results, and returns the makespan with all constraints, on which members are selected.
        """
        budget = self._budget
        count = self._problem.operation_count
        capacity = self._choose_capacity(share)
        deadline = math.inf
        iterations = 1 + max(0, budget.estimate_remaining_evaluations()) // (
            EVALUATIONS_PER_ITERATION * len(self._lanes)
        )
        iterations = min(iterations, 1 + _OPERATIONS_PER_ROUND // count)
        if budget.is_timed:
            deadline = time.perf_counter() + min(_ROUND_SECONDS, budget.max_seconds - self._context.elapsed)
            iterations = 2**30
        # Each lane gets its starts in advance, so that the result does not depend on which one finishes first.
        start_count = 2 + int(_ROUND_SECONDS * _OPERATIONS_PER_SECOND / count / self._max_stalled)
        tasks = [
            (lane, [self._draw_start(capacity) for _ in range(min(start_count, _MAX_STARTS_PER_ROUND))])
            for lane in self._lanes
        ]
        results = self._context.map(lambda task: self._run_lane(*task, iterations, deadline), tasks)
        for members, iteration_count in results:
            budget.evaluations += EVALUATIONS_PER_ITERATION * iteration_count
            for member in members:
                makespan = offer(self._convert_to_solution(member))
                self._population.add_member(member._replace(makespan=makespan), capacity, progress)
        # On a large shop, one search may take the whole budget.
        best = min(self._lanes, key=lambda lane: lane.search.state[0].best_makespan).get_best_member()
        if best.makespan < self._min_makespan:
            self._min_makespan = best.makespan
            offer(self._convert_to_solution(best))

    def _convert_to_solution(self, member: Member) -> Solution:
        return Solution(create_genes(self._problem, member.order, member.modes[member.order]), has_fixed_modes=False)

    def _run_lane(
        self, lane: _Lane, starts: list[tuple[Ints, Ints]], max_iterations: int, deadline: float
    ) -> tuple[list[Member], int]:
        search = lane.search
        state = search.state[0]
        members = []
        iteration_count = 0
        while True:
            if lane.is_idle:
                if not starts:
                    break
                start_tabu_search(search, *starts.pop(0))
            first_iteration = int(state.iteration)
            call_size = min(1 + _OPERATIONS_PER_CALL // len(search.path), max_iterations - iteration_count)
            lane.is_idle = continue_tabu_search(search, first_iteration + call_size, self._max_stalled)
            iteration_count += int(state.iteration) - first_iteration
            if lane.is_idle:
                members.append(lane.get_best_member())
            if iteration_count >= max_iterations or time.perf_counter() >= deadline or self._context.interrupted:
                break
        return members, iteration_count
