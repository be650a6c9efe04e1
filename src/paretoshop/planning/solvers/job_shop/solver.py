"""The `Solver` for routed and coupled shops."""

import math

import numpy as np

from paretoshop.errors import InfeasibleError, InputError
from paretoshop.model.calendar_extent import estimate_extent, get_max_calendar_time
from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.model.schedule import Schedule
from paretoshop.planning.bounds import format_bounds, satisfies_bounds
from paretoshop.planning.row_loads import compute_power
from paretoshop.planning.solvers.budget import SearchBudget
from paretoshop.planning.solvers.job_shop import measures
from paretoshop.planning.solvers.job_shop.construction import dispatch_operations
from paretoshop.planning.solvers.job_shop.encoding import ScheduleEncoder
from paretoshop.planning.solvers.job_shop.instance import Instance, compute_open_shares
from paretoshop.planning.solvers.job_shop.precompilation import start_annealer_compilation
from paretoshop.planning.solvers.job_shop.rule_search import EARLIEST_DUE_DATE, INITIAL_GENERATIONS
from paretoshop.planning.solvers.job_shop.search.goal import MAX_VIOLATION, Goal
from paretoshop.planning.solvers.job_shop.search.search import Search
from paretoshop.planning.solvers.job_shop.solution import Solution
from paretoshop.planning.solvers.protocol import NoFeasiblePlanError, SolverPlan, SolverRequest, SolverResult
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.tolerances import TIME_TOLERANCE

_EXTENT_FACTOR = 4  # calendars cover this multiple of the first plan's length
_MAX_EXTENSIONS = 3
_MIN_REPAIR_EVALUATIONS = 300_000
_MAX_STALLED_EVALUATIONS_PER_OPERATION = 2000

_MAX_RESULT_OPERATIONS = 150_000
_MIN_RESULT_CAPACITY = 5  # plans
_MAX_RESULT_CAPACITY = 500


class JobShopSolver:
    has_exact_values = False

    def __init__(self, request: SolverRequest) -> None:
        self._request = request
        self._extent = self._estimate_extent()
        self._build_instance()

    def _estimate_extent(self) -> float:
        shop = self._request.shop
        state = self._request.initial_state
        routes = shop.routes
        mode_operations = routes.get_mode_operations()
        max_setup_time = shop.plant.setup_table.times.max() if shop.plant.setup_table else 0.0
        times = (routes.remaining + max_setup_time) / compute_open_shares(shop)[routes.machine]
        load = np.bincount(routes.machine, times / np.diff(routes.first_mode)[mode_operations]).max()
        step_times = np.maximum.reduceat(times + routes.waits, routes.first_mode[:-1]) + shop.plant.transport.max()
        route_time = np.add.reduceat(step_times, routes.first_operation[:-1]).max()
        known_times = [shop.jobs.release.max(), state.frozen_until, np.nan_to_num(state.pinned_start).max()]
        known_times += [activity.start for activity in self._request.earlier_schedule]
        known_times += [history.end_time for history in state.machine_histories]
        return estimate_extent(shop.plant, max(known_times), 2 * _EXTENT_FACTOR * (load + route_time))

    def _build_instance(self) -> None:
        request = self._request
        self._instance = Instance(request.shop, request.initial_state, request.relevant_objectives, self._extent)
        self._graph = self._instance.create_graph()

    def _extend_calendars(self, solution: Solution) -> bool:
        """Rebuild the instance if the solution that was evaluated last needs a longer extent."""
        plant = self._request.shop.plant
        self._instance.evaluate_solution(self._graph, solution, np.zeros(len(measures.MEASURE_NAMES)))
        ends = self._graph.timings["end"]
        start = self._request.initial_state.frozen_until
        required = start + _EXTENT_FACTOR * (ends.max() - start)
        if self._instance.problem.calendar is None or min(required, get_max_calendar_time(plant)) <= self._extent:
            return False
        self._extent = estimate_extent(plant, 0.0, 2 * required)
        self._build_instance()
        return True

    def _encode_earlier_plan(self, schedule: Schedule) -> ScheduleEncoder:
        encoder = ScheduleEncoder(self._instance, [*schedule, *self._request.initial_state.movable_setups])
        encoder.store_as_earlier_plan()
        return encoder

    def retime_schedule(self, schedule: Schedule, keep_final_maintenance: bool = False) -> SolverPlan:
        for _ in range(_MAX_EXTENSIONS):
            solution = self._encode_earlier_plan(schedule).create_solution(True, keep_final_maintenance)
            if not self._extend_calendars(solution):
                break
        return self._decode_plan(solution)

    def prepare(self, context: ExecutionContext) -> None:
        request = self._request
        if request.q_table:
            raise InputError("a Q-table is for q-mosa and q-mosa-multi, not for auto")
        if request.options:
            raise InputError(f"auto has no options, so it cannot take {', '.join(request.options)}")
        context.precompile_kernels(self._prepare_solutions)

    def _prepare_solutions(self, context: ExecutionContext) -> None:
        """Build the first solution and try one move, which compiles every kernel."""
        request = self._request
        if self._instance.problem.operation_count:
            start_annealer_compilation(self._instance.problem, self._graph)
        for attempt in range(_MAX_EXTENSIONS + 1):
            first = dispatch_operations(self._instance.problem, self._graph, EARLIEST_DUE_DATE)
            if attempt == _MAX_EXTENSIONS or not self._extend_calendars(first):
                break
        instance = self._instance
        self._solutions = [first]
        self._baseline_name = "earliest due date"
        if request.start is not None or request.initial_state.now is not None:
            encoder = self._encode_earlier_plan(request.earlier_schedule)
            self._solutions = [encoder.create_solution(True), encoder.create_solution(False), first]
            self._baseline_name = "the earlier order"
        for schedule in request.seed_schedules:
            encoder = ScheduleEncoder(instance, schedule)
            self._solutions += [encoder.create_solution(True), encoder.create_solution(False)]
        self._search_instance = instance if "cost" in request.relevant_objectives else instance.drop_prices()
        if instance.problem.operation_count:
            Search(
                instance, Goal(instance, request.objectives, {}), context, SearchBudget(context, 1), 0
            ).compile_kernels(first)

    def solve(self, context: ExecutionContext) -> SolverResult:
        request = self._request
        solutions = self._solutions
        baseline = self._decode_plan(solutions[0])
        baseline_name = self._baseline_name
        if not self._instance.problem.operation_count:
            if baseline.values["violation"] > MAX_VIOLATION:
                raise NoFeasiblePlanError(baseline)
            return SolverResult([baseline], baseline, baseline_name, {}, request.max_moves or 0)
        budget = SearchBudget(context, request.max_evaluations)
        if baseline.values["violation"] > MAX_VIOLATION:
            # In a re-plan, the valid plan that moves least.
            objectives = request.objectives if request.initial_state.now is None else ("moved",)
            earlier = solutions if request.initial_state.now is None else solutions[:2]
            solutions = [self._find_feasible(context, budget, objectives, {}, earlier).front.members[0], *solutions]
            baseline = self._decode_plan(solutions[0])
            baseline_name = "first valid plan"
        bounds = dict(request.search_bounds)
        if (max_moves := self._choose_max_moves(baseline)) < math.inf:
            bounds["moved"] = min(max_moves, bounds.get("moved", math.inf))
        search = self._find_feasible(context, budget, request.objectives, bounds, solutions)
        plans = [baseline]
        if request.should_search:
            search.improve_front()
        if request.should_search or not satisfies_bounds(baseline.values, bounds):
            plans = self._decode_front(search) or plans
        return SolverResult(plans, baseline, baseline_name, {}, max_moves, budget.evaluations, search.history.entries)

    def _choose_max_moves(self, baseline: SolverPlan) -> float:
        request = self._request
        if request.max_moves is not None:
            return request.max_moves
        if request.initial_state.now is None:
            return math.inf
        return request.choose_default_max_moves(baseline.values["moved"])

    def _find_feasible(
        self,
        context: ExecutionContext,
        budget: SearchBudget,
        objectives: tuple[str, ...],
        bounds: dict[str, float],
        solutions: list[Solution],
    ) -> Search:
        """Return a search whose front is not empty."""
        request = self._request
        instance = self._search_instance
        search = Search(instance, Goal(instance, objectives, bounds), context, budget, request.seed)
        search.add_solutions(solutions)
        context.set_progress_source(search.get_progress)
        if not len(search.front) and "moved" not in (*objectives, *bounds):
            search.apply_rules(INITIAL_GENERATIONS)
        max_stalled = (
            _MIN_REPAIR_EVALUATIONS + _MAX_STALLED_EVALUATIONS_PER_OPERATION * instance.problem.operation_count
        )
        max_evaluations = budget.max_evaluations
        budget.max_evaluations = max(max_evaluations, budget.evaluations + _MIN_REPAIR_EVALUATIONS)
        search.find_feasible_solution(max_stalled if request.has_default_budget else math.inf)
        budget.max_evaluations = max_evaluations
        if len(search.front):
            return search
        if context.interrupted:
            raise KeyboardInterrupt
        assert search.nearest is not None
        nearest = self._decode_plan(search.nearest[1])
        if nearest.values["violation"] > MAX_VIOLATION:
            raise NoFeasiblePlanError(nearest)
        values = ", ".join(f"{name} {nearest.values[name]:.12g}" for name in bounds)
        raise InfeasibleError(
            f"no plan was found with {format_bounds(bounds)}; the nearest has {values}. "
            "Raise the bound, or give the search more time"
        )

    def _decode_front(self, search: Search) -> list[SolverPlan]:
        capacity = _MAX_RESULT_OPERATIONS // self._instance.problem.operation_count
        front = search.goal.truncate_front(
            search.front, int(np.clip(capacity, _MIN_RESULT_CAPACITY, _MAX_RESULT_CAPACITY))
        )
        plans = [self._decode_plan(solution) for solution in front.members]
        return [plan for plan in plans if plan.values["violation"] <= MAX_VIOLATION]

    def _decode_plan(self, solution: Solution) -> SolverPlan:
        instance = self._instance
        rows, totals = instance.decode_solution(self._graph, solution)
        values = dict(zip(measures.MEASURE_NAMES, totals.tolist(), strict=True))
        for name, objective in PLAN_OBJECTIVES.items():
            if objective.components:
                values[name] = sum(values[component] for component in objective.components)
        all_rows = np.concatenate([instance.fixed_rows, rows], dtype=rows.dtype)
        power = compute_power(instance.shop, all_rows, instance.initial_state.now or 0.0)
        values["peak_power"] = power.find_peak(TIME_TOLERANCE)
        return SolverPlan(rows, values)
