"""Runs teams of annealing chains in rounds, and merges what they find into one front."""

import math
import sys
import time
from collections.abc import Callable, Sequence

import numpy as np

from paretoshop.pareto.front import Front
from paretoshop.planning.solvers.budget import SearchBudget
from paretoshop.planning.solvers.history import FrontHistory
from paretoshop.planning.solvers.job_shop.instance import Instance
from paretoshop.planning.solvers.job_shop.makespan.search import MakespanSearch
from paretoshop.planning.solvers.job_shop.measures import MAKESPAN, VIOLATION
from paretoshop.planning.solvers.job_shop.rule_search import INITIAL_GENERATIONS, RuleSearch
from paretoshop.planning.solvers.job_shop.search.goal import Goal
from paretoshop.planning.solvers.job_shop.search.runs import Run, RunPlanner
from paretoshop.planning.solvers.job_shop.search.team import Team
from paretoshop.planning.solvers.job_shop.search.worker import Slice, Worker
from paretoshop.planning.solvers.job_shop.solution import Solution
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.progress import Progress
from paretoshop.runtime.seeds import create_random_stream
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

_WORKERS_UNDER_EVALUATIONS = 4
_MIN_OPERATIONS_PER_WORKER = 200  # in a team
_MAX_CUT_OFFSET = 0.45  # of a worker's range
_ROUND_SECONDS = 0.02
_ROUND_SECONDS_PER_OPERATION = 4e-6
_ROUND_MOVES = 5000  # under an evaluation budget
_INITIAL_MOVE_RATE = 1e4  # of one worker, in each second

# Shares of the budget:
_RULE_SHARE = 0.06
_EARLY_RULE_SHARE = 0.4  # for the first generations, which gain more than annealing would
_TRIAL_SHARE = 0.15
_RELAXED_TABU_SHARE = 0.6
_EARLY_RULE_GENERATIONS = 20
_MAX_RULE_GENERATIONS = 200
_OPERATIONS_PER_RULE_GENERATION = 10
_OPERATIONS_PER_EVALUATION = 8  # that a rule schedules in the time of one move

_MAX_ARCHIVE_GENES = 2_000_000
_MIN_CAPACITY = 12
_MAX_CAPACITY = 2000


class Search:
    def __init__(
        self, instance: Instance, goal: Goal, context: ExecutionContext, budget: SearchBudget, seed: int
    ) -> None:
        self._instance = instance
        self.goal = goal
        self._seed = seed
        self._context = context
        self._budget = budget
        count = instance.problem.operation_count
        self._rng = create_random_stream(seed, "job shop runs")
        self._planner = RunPlanner(goal, instance.problem, self._rng)
        # With several objectives, one worker serves the primary one and another the rest of the front.
        worker_count = (
            max(context.workers, min(2, len(goal.objectives))) if budget.is_timed else _WORKERS_UNDER_EVALUATIONS
        )
        self._workers = [
            Worker(instance, goal.scales, create_random_stream(seed, "job shop chain", index))
            for index in range(worker_count)
        ]
        self._move_rate = _INITIAL_MOVE_RATE
        self._capacity = int(np.clip(_MAX_ARCHIVE_GENES // (count + 1), _MIN_CAPACITY, _MAX_CAPACITY))
        self.front = Front[Solution](np.zeros((0, len(goal.objectives))), [])
        self.history = FrontHistory()
        self.nearest: tuple[tuple[float, float], Solution, Floats] | None = None  # of the infeasible solutions

    def compile_kernels(self, solution: Solution) -> None:
        self.add_solutions([solution])
        run = self._planner.plan_feasibility_run(solution, np.ones(1), 0)
        self._run_round([Team(self._workers[:1])], lambda _: run)
        if "makespan" in self.goal.objectives:
            tabu = MakespanSearch(self._instance, self._context, self._budget, self._seed, 1)
            tabu.set_origin(solution)
            tabu.run_round(1.0, 0.0, self._offer_for_makespan)

    def add_solutions(self, solutions: Sequence[Solution]) -> None:
        worker = self._workers[0]
        for solution in solutions:
            worker.load_solution(solution)
            self._offer_current_solution(worker)
            worker.load_solution(worker.save_sorted_solution())
            self._offer_current_solution(worker)

    def _offer_current_solution(self, worker: Worker) -> None:
        goal = self.goal
        excesses = goal.compute_excesses(worker.totals)
        if not excesses.any():
            self.front = self.front.merge(Front(goal.compute_point(worker.totals)[None], [worker.save_solution()]))
            return
        distance = (float(excesses[0]), float((excesses / goal.compute_scales(goal.bound_matrix)).sum()))
        if self.nearest is None or distance <= self.nearest[0]:
            self.nearest = distance, worker.save_solution(), excesses

    def _is_promising(self, totals: Floats) -> bool:
        if not len(self.front):
            return True
        is_dominated = (self.front.points <= self.goal.compute_point(totals)).all(axis=1).any()
        return not (is_dominated or self.goal.compute_excesses(totals).any())

    def apply_rules(self, max_generations: int) -> None:
        """Only the initial rules may exceed the share of the budget for rules."""
        budget = self._budget
        rng = create_random_stream(self._seed, "dispatching rules")
        rule_search = RuleSearch(self._instance, self.goal, self._context, rng)
        for generation in range(max_generations):
            share = _EARLY_RULE_SHARE if generation < _EARLY_RULE_GENERATIONS else _RULE_SHARE
            is_share_spent = generation >= INITIAL_GENERATIONS and not self._has_budget(share)
            if budget.is_stopped or is_share_spent:
                return
            previous_count = rule_search.offspring_count
            self.add_solutions(rule_search.run_generation(self._is_promising))
            operation_count = (rule_search.offspring_count - previous_count) * self._instance.problem.operation_count
            budget.evaluations += operation_count // _OPERATIONS_PER_EVALUATION

    def get_progress(self) -> Progress:
        share = self._budget.compute_used_share()
        if not len(self.front):
            return Progress("Looking for a plan that keeps every rule", share)
        detail = f"{len(self.front):,} plans on the front"
        return Progress("Searching", share, detail, self.goal.convert_to_values(self.front.points))

    def find_feasible_solution(self, max_stalled_evaluations: float) -> None:
        """Search until the front has a solution, the budget is spent, or `nearest` stops improving."""
        teams = [Team([worker]) for worker in self._workers]
        attempt_count = 0
        last_improvement = self._budget.evaluations

        def plan_run(_: Team) -> Run:
            nonlocal attempt_count
            assert self.nearest is not None
            attempt_count += 1
            return self._planner.plan_feasibility_run(*self.nearest[1:], attempt_count // len(teams))

        while not len(self.front) and self._budget.estimate_remaining_evaluations() > 0:
            previous = self.nearest and self.nearest[0]
            self._run_round(teams, plan_run)
            for worker in self._workers:
                self._offer_current_solution(worker)
            if previous != (self.nearest and self.nearest[0]):
                last_improvement = self._budget.evaluations
            elif self._budget.evaluations - last_improvement > max_stalled_evaluations:
                return

    def improve_front(self) -> None:
        objectives = self.goal.objectives
        if "moved" not in self.goal.bound_names:
            self.apply_rules(
                min(
                    _MAX_RULE_GENERATIONS,
                    INITIAL_GENERATIONS + self._instance.problem.operation_count // _OPERATIONS_PER_RULE_GENERATION,
                )
            )
        if "makespan" not in objectives:
            self._run_annealing(1.0)
            return
        tabu = MakespanSearch(self._instance, self._context, self._budget, self._seed, len(self._workers))
        tabu.set_origin(self.front.members[int(self.front.points[:, objectives.index("makespan")].argmin())])
        if len(objectives) > 1:
            self._run_tabu_search(tabu, _TRIAL_SHARE, _TRIAL_SHARE)
        else:
            # Tabu search sees only a relaxation, and annealing is better at setups. A trial of both decides.
            tabu_share = 1.0 if self._instance.problem.calendar is None else _RELAXED_TABU_SHARE
            self._run_tabu_search(tabu, _TRIAL_SHARE, tabu_share)
            makespan = self.front.points[0, 0]
            self._run_annealing(self._budget.compute_used_share() + _TRIAL_SHARE / 2)
            if self.front.points[0, 0] >= makespan:
                self._run_tabu_search(tabu, tabu_share, tabu_share)
        self._run_annealing(1.0)

    def _has_budget(self, end_share: float) -> bool:
        is_left = self._budget.estimate_remaining_evaluations() > 0 and self._budget.compute_used_share() < end_share
        return is_left and not self._is_ideal()

    def _record_front(self) -> None:
        self.history.record(self._budget.evaluations, self.goal.convert_to_values(self.front.points))

    def _offer_for_makespan(self, solution: Solution) -> float:
        worker = self._workers[0]
        worker.load_solution(solution._replace(power_cap=self.goal.power_cap))
        self._offer_current_solution(worker)
        return float(worker.totals[MAKESPAN] + worker.totals[VIOLATION])

    def _run_tabu_search(self, tabu: MakespanSearch, end_share: float, total_share: float) -> None:
        while self._has_budget(end_share):
            tabu.run_round(total_share, self._budget.compute_used_share() / total_share, self._offer_for_makespan)
            self._record_front()

    def _run_annealing(self, end_share: float) -> None:
        teams = self._form_teams()

        def plan_run(team: Team) -> Run:
            return self._planner.plan_run(self.front, self._budget.compute_used_share(), end_share, team.is_primary)

        while self._has_budget(end_share):
            self._run_round(teams, plan_run)
            self._record_front()

    def _is_ideal(self) -> bool:
        """Only cost can be negative."""
        return (
            len(self.front) > 0
            and "cost" not in self.goal.objectives
            and bool((self.front.points <= ROUNDING_TOLERANCE).all())
        )

    def _form_teams(self) -> list[Team]:
        """Half of the workers serve the primary objective of several."""
        workers = self._workers
        primary_count = len(workers) if len(self.goal.objectives) == 1 else len(workers) // 2
        size = max(1, self._instance.problem.operation_count // _MIN_OPERATIONS_PER_WORKER)
        teams = [
            Team(workers[first : min(first + size, primary_count)], True) for first in range(0, primary_count, size)
        ]
        return teams + [Team([worker]) for worker in workers[primary_count:]]

    def _draw_cuts(self, part_count: int) -> list[int]:
        count = self._instance.problem.operation_count
        shares = (np.arange(1, part_count) + self._rng.uniform(-_MAX_CUT_OFFSET, _MAX_CUT_OFFSET)) / part_count
        return [0, *(shares * count).astype(int).tolist(), count]

    def _run_round(self, teams: list[Team], plan_run: Callable[[Team], Run]) -> None:
        budget = self._budget
        context = self._context
        worker_count = len(self._workers)
        used_share = budget.compute_used_share()
        seconds = math.inf
        max_moves = min(_ROUND_MOVES, 1 + budget.estimate_remaining_evaluations() // worker_count)
        budget_moves = budget.max_evaluations / worker_count
        if budget.is_timed:
            seconds = _ROUND_SECONDS + _ROUND_SECONDS_PER_OPERATION * self._instance.problem.operation_count
            seconds = min(seconds, budget.max_seconds - context.elapsed) * min(1.0, context.workers / worker_count)
            max_moves = sys.maxsize // 2
            budget_moves = self._move_rate * budget.max_seconds
        tasks: list[tuple[Worker, Slice]] = []
        for team in teams:
            if team.is_idle:
                team.start_run(plan_run(team), used_share)
            slices = team.plan_slices(used_share, budget_moves, max_moves, seconds, self._draw_cuts(len(team.workers)))
            tasks += zip(team.workers, slices, strict=True)
        points = self.front.points

        def run_task(task: tuple[Worker, Slice]) -> Front[Solution]:
            worker, part = task
            return worker.run_slice(part, points, context)

        start_time = time.perf_counter()
        start_count = sum(worker.move_count for worker in self._workers)
        fronts = [front for front in context.map(run_task, tasks) if len(front)]
        move_count = sum(worker.move_count for worker in self._workers) - start_count
        budget.evaluations += move_count
        self._move_rate = move_count / worker_count / (time.perf_counter() - start_time)
        if fronts:
            self.front = self.goal.truncate_front(self.front.merge(*fronts), self._capacity)
        for team in teams:
            team.finish_round(budget.compute_used_share())
