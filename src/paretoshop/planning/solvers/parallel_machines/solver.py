"""The `Solver` for jobs of one operation on unrelated parallel machines."""

import functools
import math
from dataclasses import replace

import numpy as np

from paretoshop.errors import InfeasibleError, InputError
from paretoshop.model.schedule import Schedule
from paretoshop.planning.activity_rows import ACTIVITY_ROW, MAINTENANCE, fill_single_operation_rows
from paretoshop.planning.bounds import Bounds, add_tolerance, format_bounds
from paretoshop.planning.solvers.parallel_machines.decoder import compute_measures, decode_solution, encode_schedule
from paretoshop.planning.solvers.parallel_machines.feasibility import require_feasible
from paretoshop.planning.solvers.parallel_machines.measures import (
    MAX_VIOLATION,
    build_objective_matrix,
    compute_objective_values,
)
from paretoshop.planning.solvers.parallel_machines.methods.auto import run_auto
from paretoshop.planning.solvers.parallel_machines.methods.punctual_range import truncate_tardy_tail
from paretoshop.planning.solvers.parallel_machines.methods.selection import ConfiguredMethod, configure_method
from paretoshop.planning.solvers.parallel_machines.precompilation import precompile_method
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.row_objectives import RowObjectives
from paretoshop.planning.solvers.parallel_machines.scope import require_supported
from paretoshop.planning.solvers.parallel_machines.search.construction import build_edd_solution
from paretoshop.planning.solvers.parallel_machines.search.pinning import reinsert_pinned_jobs
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.solution import Solution
from paretoshop.planning.solvers.protocol import NoFeasiblePlanError, SolverPlan, SolverRequest, SolverResult
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.progress import Progress

_MIN_REPAIR_EVALUATIONS = 1_000_000
_MAX_STALLED_EVALUATIONS_PER_JOB = 50_000

# A front that is not proved is truncated, since more would be slow to write and to open.
_MAX_RESULT_ITEMS = 500_000
_MIN_RESULT_CAPACITY = 20  # plans
_MAX_RESULT_CAPACITY = 2000


class ParallelMachineSolver:
    def __init__(self, request: SolverRequest) -> None:
        require_supported(request.method, request.shop, request.relevant_objectives)
        self._request = request
        self._problem = create_problem(request.shop, request.objectives, request.initial_state, tuple(request.bounds))
        if not all(float(activity.start).is_integer() for activity in request.earlier_schedule):
            self._problem = self._problem._replace(has_integral_times=False, has_integral_costs=False)
        self._row_objectives = RowObjectives(request.shop, request.initial_state, self._problem.calendar)
        self._stored_solutions: list[Solution] = []
        self._seed_solutions: list[Solution] = []

    @property
    def has_exact_values(self) -> bool:
        return self._problem.has_integral_costs

    @functools.cached_property
    def _method(self) -> ConfiguredMethod:
        return configure_method(self._request, self._problem)

    def retime_schedule(self, schedule: Schedule, keep_final_maintenance: bool = False) -> SolverPlan:
        return self._decode_plan(self._encode_schedule(schedule, True, keep_final_maintenance))

    def prepare(self, context: ExecutionContext) -> None:
        request = self._request
        method = self._method
        if request.start is None:
            require_feasible(request.shop, request.initial_state, self._problem, request.relevant_objectives)
        context.precompile_kernels(functools.partial(precompile_method, request, method, self._problem))
        context.precompile_kernels(lambda _: self._row_objectives.compute_values(np.empty(0, ACTIVITY_ROW)))
        if request.start is not None or request.initial_state.now is not None:  # encoding may compile a kernel too
            self._stored_solutions = [
                self._encode_schedule(request.earlier_schedule, keep_idle_time) for keep_idle_time in (True, False)
            ]
        self._seed_solutions = [
            self._encode_schedule(schedule, keep_idle_time)
            for schedule in request.seed_schedules
            for keep_idle_time in (True, False)
        ]

    def solve(self, context: ExecutionContext) -> SolverResult:
        request = self._request
        solutions, baseline_name = self._build_initial_solutions(context)
        baseline = self._decode_plan(solutions[0])
        solutions = self._satisfy_bounds(context, solutions)
        if request.initial_state.now is not None and request.max_moves is None:
            self._set_default_max_moves(solutions[0])
        side_constraints = self._problem.side_constraints
        max_moves = side_constraints.max_moves if side_constraints else math.inf
        result = SolverResult([], baseline, baseline_name, self._method.settings, max_moves)
        if not request.should_search:
            return replace(result, plans=[self._decode_plan(solutions[0])])
        search = Search(self._problem, context, request.seed, request.max_evaluations, request.search_bounds)
        search.max_stalled_evaluations = request.stagnation or math.inf
        context.set_progress_source(search.get_progress)
        # Where the paper's model applies, its methods start from random solutions only.
        has_given_solutions = request.earlier_schedule or request.seed_schedules
        if has_given_solutions or side_constraints or request.bounds or request.method in ("auto", "exact"):
            search.archive.add_solutions(solutions)
        why_not_proved = self._method.run(search)
        is_proved = why_not_proved == ""
        front = truncate_tardy_tail(search) if request.method == "auto" else search.front
        if not is_proved:
            capacity = max(_MIN_RESULT_CAPACITY, min(_MAX_RESULT_CAPACITY, _MAX_RESULT_ITEMS // len(solutions[0])))
            front = front.truncate(min(capacity, len(front)))
        return replace(
            result,
            plans=[self._decode_plan(solution) for solution in front.members],
            evaluations=search.budget.evaluations,
            history=search.archive.history.entries,
            is_proved=is_proved,
            why_not_proved=why_not_proved or "",
            has_stagnated=search.is_stalled,
        )

    def _encode_schedule(
        self, schedule: Schedule, keep_idle_time: bool, keep_final_maintenance: bool = False
    ) -> Solution:
        free_jobs = self._request.initial_state.free_operations
        return encode_schedule(
            self._request.shop, self._problem, free_jobs, schedule, keep_idle_time, keep_final_maintenance
        )

    def _decode_plan(self, solution: Solution) -> SolverPlan:
        rows, measures = decode_solution(self._problem, solution)
        rows["job"] = np.append(self._request.initial_state.free_operations, MAINTENANCE)[rows["job"]]
        rows = fill_single_operation_rows(self._request.shop, rows)
        return SolverPlan(rows, compute_objective_values(measures) | self._row_objectives.compute_values(rows))

    def _build_initial_solutions(self, context: ExecutionContext) -> tuple[list[Solution], str]:
        """Return solutions of which the first is feasible, and the name of that one as a baseline."""
        solutions = (self._stored_solutions or [build_edd_solution(self._problem)]) + self._seed_solutions
        name = "the earlier order" if self._stored_solutions else "earliest due date"
        if compute_measures(self._problem, solutions[0]).violation > 0:
            solutions = [self._repair_solutions(context, solutions), *solutions]
            name = "first valid plan"
        if (max_moves := self._request.max_moves) is not None:
            solution, moved = self._minimize_measure(context, "moved", max_moves, solutions[:1])
            if moved > max_moves:
                raise InputError(f"no plan was found that moves at most {max_moves} jobs; the fewest is {moved:.0f}")
            self._set_max_moves(max_moves)
            solutions = [solution, *solutions]
        return solutions, name

    def _repair_solutions(self, context: ExecutionContext, solutions: list[Solution]) -> Solution:
        solutions = solutions + [reinsert_pinned_jobs(self._problem, solution) for solution in solutions]
        nearest, violation = self._minimize_measure(context, "violation", MAX_VIOLATION, solutions)
        if violation > MAX_VIOLATION:
            if context.interrupted:
                raise KeyboardInterrupt
            raise NoFeasiblePlanError(self._decode_plan(nearest))
        return nearest

    def _satisfy_bounds(self, context: ExecutionContext, solutions: list[Solution]) -> list[Solution]:
        """Return `solutions`, preceded by one that satisfies every bound of the search."""
        satisfied: dict[str, float] = {}
        for name, bound in self._request.search_bounds.items():
            solution, value = self._minimize_measure(context, name, add_tolerance(bound), solutions, satisfied)
            satisfied = satisfied | {name: bound}
            if value > add_tolerance(bound):
                if context.interrupted:
                    raise KeyboardInterrupt
                raise InfeasibleError(
                    f"no plan was found with {format_bounds(satisfied)}; the least {name} found is {value:.12g}. "
                    "Raise the bound, or give the search more time"
                )
            solutions = [solution, *solutions]
        return solutions

    def _minimize_measure(
        self,
        context: ExecutionContext,
        name: str,
        target: float,
        solutions: list[Solution],
        bounds: Bounds | None = None,
    ) -> tuple[Solution, float]:
        """Search until the objective or measure `name` reaches `target`. Return the best solution and its value."""
        request = self._request
        job_count = len(self._problem.jobs)
        value = compute_objective_values(compute_measures(self._problem, solutions[0]))[name]
        if value <= target or not job_count:
            return solutions[0], value
        problem = self._problem._replace(objective_matrix=build_objective_matrix([name]), objective_count=1)
        max_evaluations = request.max_evaluations
        if max_evaluations is not None:
            max_evaluations = max(max_evaluations, _MIN_REPAIR_EVALUATIONS)
        search = Search(problem, context, request.seed, max_evaluations, bounds)
        search.target_value = target
        if request.has_default_budget:
            search.max_stalled_evaluations = max(_MIN_REPAIR_EVALUATIONS, _MAX_STALLED_EVALUATIONS_PER_JOB * job_count)
        search.archive.add_solutions(solutions)
        context.set_progress_source(
            lambda: Progress("Looking for a plan that keeps every rule", search.budget.compute_used_share())
        )
        run_auto(search)
        return search.front.members[0], float(search.front.points[0, 0])

    def _set_default_max_moves(self, initial_solution: Solution) -> None:
        required_moves = compute_measures(self._problem, initial_solution).moved
        self._set_max_moves(self._request.choose_default_max_moves(required_moves))

    def _set_max_moves(self, max_moves: float) -> None:
        if side_constraints := self._problem.side_constraints:
            self._problem = self._problem._replace(
                side_constraints=side_constraints._replace(max_moves=float(max_moves))
            )
