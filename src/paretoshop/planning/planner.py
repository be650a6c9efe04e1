"""Validates planning settings, runs a solver, and builds the result."""

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from paretoshop.errors import InfeasibleError, InputError, quote_value, require_range, resolve_name, resolve_objectives
from paretoshop.io.run_record import RunRecord
from paretoshop.model.objectives import PLAN_OBJECTIVES, get_available_objectives
from paretoshop.model.schedule import Schedule, get_rescheduling_time
from paretoshop.model.schedule_metadata import convert_schedule
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import ShopIndex, get_shop_index
from paretoshop.model.snapshots import StepSnapshots
from paretoshop.pareto.front import Front
from paretoshop.planning.activity_rows import convert_to_rows, convert_to_schedule, sort_by_machine
from paretoshop.planning.alignment import build_metadata
from paretoshop.planning.bounds import Bounds, format_bounds, parse_bounds, satisfies_bounds
from paretoshop.planning.infeasibility import build_infeasibility_error
from paretoshop.planning.initial_state import InitialState, create_initial_state
from paretoshop.planning.pins import format_activity
from paretoshop.planning.rescheduling_state import create_rescheduling_state
from paretoshop.planning.results import PlanResult, ScoredPlan, create_plan_from_validation
from paretoshop.planning.solvers.protocol import (
    NoFeasiblePlanError,
    Solver,
    SolverPlan,
    SolverRequest,
    SolverResult,
)
from paretoshop.planning.solvers.registry import METHODS, create_solver
from paretoshop.planning.solvers.registry import require_supported_method as require_supported_method
from paretoshop.planning.solvers.registry import require_supported_stagnation as require_supported_stagnation
from paretoshop.planning.unknown_waits import apply_unknown_waits
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.progress import Observer
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.validation import checker

if TYPE_CHECKING:
    from paretoshop.planning.solvers.parallel_machines.methods.q_table import QTable
    from paretoshop.rules.tree import RulePair

DEFAULT_EXACT_SECONDS = 60.0
_JOBS_PER_DEFAULT_SECOND = 10
_MIN_DEFAULT_SECONDS = 2
_MAX_DEFAULT_SECONDS = 30
_EXACT_DIGITS = 17
_ROUNDED_DIGITS = 12  # hides the order in which fractions were summed


@dataclass(frozen=True)
class PlanSettings:
    """See `paretoshop.plan` and `paretoshop.replan`."""

    method: str
    objectives: str | Sequence[str]
    time: float | None
    evaluations: int | None
    start: Schedule | None
    q_table: QTable | None
    options: Mapping[str, Any]
    initial_state: InitialState | None = None
    max_moves: int | None = None
    stagnation: int | None = None
    at_most: Bounds = field(default_factory=dict)
    input_shop: Shop | None = None  # as the caller gave it, before time 0 was moved
    rules: Sequence[RulePair] = ()  # whose schedules are initial solutions
    seed_schedules: Sequence[Schedule] = ()  # further initial solutions, which need not be valid for the shop
    earlier_steps: StepSnapshots = field(default_factory=dict)  # in a re-plan, from the earlier plan's metadata


class _PlanBuilder:
    """Converts a solver's plans to `ScoredPlan`s, with the fixed activities and rounded values."""

    def __init__(self, request: SolverRequest, solver: Solver, input_shop: Shop, earlier_steps: StepSnapshots) -> None:
        self._shop = shop = request.shop
        self._initial_state = initial_state = request.initial_state
        self._metadata = build_metadata(input_shop, shop, request.objectives, earlier_steps)
        self._available_objectives = get_available_objectives(shop, initial_state.now is not None)
        self._digits = _EXACT_DIGITS if solver.has_exact_values else _ROUNDED_DIGITS
        self._tariff_end = _find_tariff_end(shop, initial_state)[0]
        windows = {
            key: window for history in initial_state.machine_histories for key, window in history.windows.items()
        }
        self._fixed_rows = convert_to_rows(shop, initial_state.fixed_activities, windows)

    def build_plan(self, plan: SolverPlan) -> ScoredPlan:
        rows = plan.rows
        if len(self._fixed_rows):
            rows = sort_by_machine(np.concatenate([self._fixed_rows, rows], dtype=rows.dtype))
        values = {name: plan.values[name] for name in self._available_objectives}
        if rows["end"].max() > self._tariff_end + TIME_TOLERANCE:
            values["cost"] = math.nan
        return ScoredPlan(0, self._round_values(values), self._shop, rows, self._initial_state, self._metadata)

    def build_validated_plan(self, validation: checker.ValidationResult) -> ScoredPlan:
        plan = create_plan_from_validation(self._shop, validation, self._metadata)
        return replace(plan, values=self._round_values(plan.values))

    def _round_values(self, values: dict[str, float]) -> dict[str, float]:
        return {name: float(f"{value:.{self._digits}g}") for name, value in values.items()}


def solve_shop(
    shop: Shop, settings: PlanSettings, seed: int, workers: int | None, observer: Observer | None
) -> PlanResult:
    settings = _resolve_settings(shop, settings)
    seconds = _choose_time_limit(shop, settings)
    context = ExecutionContext(workers, seconds, observer)
    start = None if settings.start is None else _validate_start(shop, settings.start)
    request = _build_request(shop, settings, start.schedule if start else None, seed, seconds)
    _require_open_jobs(request.initial_state)
    rule_results = _simulate_rules(request, settings.rules, context)
    rule_schedules = [validation.schedule for validation in rule_results]
    request = replace(request, seed_schedules=(*rule_schedules, *settings.seed_schedules))
    solver = create_solver(request)
    input_shop = settings.input_shop or shop
    builder = _PlanBuilder(request, solver, input_shop, settings.earlier_steps)
    solver.prepare(context)
    with context:
        start_cpu_seconds = time.thread_time()
        try:
            result = solver.solve(context)
        except NoFeasiblePlanError as error:
            nearest = builder.build_plan(error.nearest_plan).to_plan_time().schedule
            raise build_infeasibility_error(shop, request.initial_state, request.relevant_objectives, nearest) from None
        plans = [builder.build_plan(plan) for plan in result.plans]
        baseline = builder.build_validated_plan(start) if start else builder.build_plan(result.baseline)
        if start and request.should_search:
            plans.append(baseline)  # truncating the front may have removed every plan that dominates it
        elif start and satisfies_bounds(baseline.values, request.bounds):
            plans = [baseline]
        # A solver may retime or truncate its initial solutions, so they compete for the front unchanged too.
        rule_plans = [builder.build_validated_plan(validation) for validation in rule_results if validation.valid]
        plans += [plan for plan in rule_plans if not any(math.isnan(plan.values[name]) for name in request.objectives)]
        work = {"evaluations": result.evaluations, "seconds": round(context.elapsed, 3)}
        if context.workers == 1:  # the clocks of both threads, since other runs may share the process
            cpu_seconds = time.thread_time() - start_cpu_seconds + context.submit(time.thread_time)()
            work["cpu_seconds"] = round(cpu_seconds, 4)
    front = _select_front(plans, request, result.is_proved)
    recorded_settings = _record_settings(request, result, seconds, context.workers)
    if rule_schedules:
        recorded_settings["rule_schedules"] = len(rule_schedules)
    return PlanResult(
        input_shop,
        request.objectives,
        front,
        baseline,
        "your schedule" if start else result.baseline_name,
        result.is_proved,
        result.why_not_proved,
        RunRecord("plan", recorded_settings, seed, input_shop.digest(), work, context.interrupted),
        _collect_warnings(request, front),
        result.history,
        result.has_stagnated,
    )


def _simulate_rules(
    request: SolverRequest, rules: Sequence[RulePair], context: ExecutionContext
) -> list[checker.ValidationResult]:
    """Run before the time limit starts, because the first call compiles the simulator."""
    results = list[checker.ValidationResult]()
    if rules:
        from paretoshop.planning.rule_schedules import simulate_rules

        context.precompile_kernels(
            lambda _: results.extend(simulate_rules(request.shop, rules, request.relevant_objectives))
        )
    return results


def decode_sequences(shop: Shop, initial_state: InitialState, schedule: Schedule) -> Schedule:
    """Return the free operations in the sequences of `schedule`, no earlier than there, with setups and maintenance."""
    solver = create_solver(SolverRequest(shop, initial_state, ("tardiness",)))
    return convert_to_schedule(shop, solver.retime_schedule(schedule, keep_final_maintenance=True).rows)


def retime_schedule(shop: Shop, schedule: Schedule) -> Schedule:
    """Keep each operation's machine and sequence position, and start it no earlier. Recompute all other times."""
    validation = checker.validate_schedule(shop, schedule)
    schedule = validation.schedule
    if schedule and validation.valid:
        return schedule
    if (now := get_rescheduling_time(schedule)) is None:
        initial_state = replace(
            apply_unknown_waits(shop, create_initial_state(shop, schedule)), movable_activities=schedule
        )
    else:
        initial_state = create_rescheduling_state(shop, schedule, now)
    request = SolverRequest(shop, initial_state, ("tardiness",))
    solver = create_solver(request)
    _require_open_jobs(initial_state)
    plan = _PlanBuilder(request, solver, shop, {}).build_plan(solver.retime_schedule(initial_state.movable_activities))
    retimed = convert_schedule(plan.schedule, None, None)  # drops this run's metadata
    shop_index = get_shop_index(shop, [])
    before = _count_assignments(shop_index, schedule)
    after = _count_assignments(shop_index, retimed)
    if invalid_labels := sorted({label for label, _ in (before - after) + (after - before)}):
        raise InputError(
            *(
                f"job {quote_value(label)} must stand in the plan once, on a machine that can do it"
                for label in invalid_labels
            )
        )
    return retimed


def _count_assignments(shop_index: ShopIndex, schedule: Schedule) -> Counter[tuple[str, str]]:
    """Count the operations by label and machine name."""
    return Counter(
        (format_activity(shop_index, activity), activity.machine) for activity in schedule if activity.kind == "job"
    )


def _resolve_settings(shop: Shop, settings: PlanSettings) -> PlanSettings:
    """Return `settings` with canonical names, or raise an `InputError`."""
    method = resolve_name("method", settings.method, METHODS)
    objectives = resolve_objectives(settings.objectives, PLAN_OBJECTIVES)
    bounds = parse_bounds(settings.at_most, PLAN_OBJECTIVES)
    available = get_available_objectives(shop, settings.initial_state is not None)
    for name in (*objectives, *bounds):
        if name not in available:
            raise InputError(f"the objective {name} needs {PLAN_OBJECTIVES[name].requirement}")
    for name in bounds:
        if method == "exact" and name not in objectives:
            raise InputError(f"exact does not support a bound on {name} unless it is among the objectives; use auto")
    require_range("evaluations", settings.evaluations, 0)
    require_range("stagnation", settings.stagnation, 1)
    if settings.stagnation is not None:
        require_supported_stagnation(method, shop, (*objectives, *bounds))
    require_range("max_moves", settings.max_moves, 0)
    if settings.time is not None and settings.evaluations is not None:
        raise InputError("give a time or a number of evaluations, not both")
    return replace(settings, method=method, objectives=objectives, at_most=bounds)


def _choose_time_limit(shop: Shop, settings: PlanSettings) -> float | None:
    if settings.time is not None or settings.evaluations is not None:
        return settings.time
    if settings.method == "exact":
        return DEFAULT_EXACT_SECONDS
    return float(np.clip(len(shop.jobs) / _JOBS_PER_DEFAULT_SECOND, _MIN_DEFAULT_SECONDS, _MAX_DEFAULT_SECONDS))


def _validate_start(shop: Shop, start: Schedule) -> checker.ValidationResult:
    validation = checker.validate_schedule(shop, start)
    if get_rescheduling_time(validation.schedule) is not None:
        raise InputError("the starting schedule has a history, since it was re-planned; use replan to go on from it")
    if validation.violations:
        raise InputError(*(f"the starting schedule is not valid: {violation}" for violation in validation.violations))
    return validation


def _build_request(
    shop: Shop, settings: PlanSettings, start: Schedule | None, seed: int, seconds: float | None
) -> SolverRequest:
    initial_state = settings.initial_state or apply_unknown_waits(shop, create_initial_state(shop, start))
    has_budget = bool(seconds or settings.evaluations)
    return SolverRequest(
        shop=shop,
        initial_state=initial_state,
        objectives=tuple(settings.objectives),
        bounds=settings.at_most,
        start=start,
        max_moves=settings.max_moves,
        method=settings.method,
        options=settings.options,
        q_table=settings.q_table,
        seed=seed,
        max_evaluations=settings.evaluations,
        stagnation=settings.stagnation,
        has_default_budget=settings.time is None and settings.evaluations is None,
        should_search=len(initial_state.free_operations) > 0 and (has_budget or start is None),
    )


def _require_open_jobs(initial_state: InitialState) -> None:
    if not len(initial_state.free_operations) and not initial_state.fixed_activities:
        raise InputError("every job is done, so there is nothing to plan")


def _find_tariff_end(shop: Shop, initial_state: InitialState) -> tuple[float, str]:
    """Return the end of the usable prices, and the defect that makes later ones unusable, if any."""
    tariff = shop.plant.tariff
    return tariff.find_end(initial_state.now or 0.0) if tariff else (math.inf, "")


def _select_front(plans: list[ScoredPlan], request: SolverRequest, is_proved: bool) -> tuple[ScoredPlan, ...]:
    """Return the non-dominated plans within the bounds, with ids from 1."""
    allowed = [plan for plan in plans if satisfies_bounds(plan.values, request.bounds)]
    if not allowed:
        minima = ", ".join(f"{name} {min(plan.values[name] for plan in plans):.12g}" for name in request.bounds)
        outcome = "exists" if is_proved else "was found"
        raise InfeasibleError(f"no plan {outcome} with {format_bounds(request.bounds)}; the least values are {minima}")
    front = Front.from_points(
        np.array([[plan.values[name] for name in request.objectives] for plan in allowed]), allowed
    )
    return tuple(replace(plan, id=plan_id) for plan_id, plan in enumerate(front.members, 1))


def _record_settings(
    request: SolverRequest, result: SolverResult, seconds: float | None, workers: int
) -> dict[str, Any]:
    recorded = result.settings | {
        "method": request.method,
        "objectives": request.objectives,
        "time": seconds,
        "evaluations": request.max_evaluations,
        "workers": workers,
        "start": request.start is not None,
    }
    if request.stagnation:
        recorded["stagnation"] = request.stagnation
    if request.bounds:
        recorded["at_most"] = request.bounds
    initial_state = request.initial_state
    if initial_state.now is not None:
        recorded["now"] = initial_state.now
        recorded["freeze"] = initial_state.frozen_until - initial_state.now
        recorded["tolerance"] = initial_state.tolerance
        recorded["max_moves"] = result.max_moves
    return recorded


def _collect_warnings(request: SolverRequest, plans: Sequence[ScoredPlan]) -> tuple[str, ...]:
    shop = request.shop
    initial_state = request.initial_state
    objectives = [PLAN_OBJECTIVES[name] for name in request.objectives]
    warnings = list(initial_state.notes)
    if shop.clock.is_dated and not plans[0].metadata.is_start_stated and initial_state.now is None:
        warnings.append(f"the plan starts at {shop.clock.format_time(0.0)}, a time that --now sets")
    if any(objective.needs_due_dates for objective in objectives) and np.isinf(shop.jobs.due).all():
        warnings.append("NO JOB HAS A DUE DATE, so none counts as late; was that column recognised?")
    has_power = shop.routes.power.any() or any(machine.idle_power for machine in shop.machines)
    if any(objective.dimension in ("energy", "money") for objective in objectives) and not has_power:
        warnings.append("NO MACHINE HAS A POWER, so work takes no energy; was that column recognised?")
    if done_count := (shop.routes.done == 1).sum():
        warnings.append(f"{done_count:,} {'steps' if shop.is_routed else 'jobs'} are done, and left out")
    if "breakdowns" in shop.plant.list_features():
        warnings.append("plans leave no room for random breakdowns; simulate does")
    if tariff_defect := _find_tariff_end(shop, initial_state)[1]:
        warnings.append(f"later prices are not used, because of {tariff_defect}")
    if any(math.isnan(plan.values.get("cost", 0)) for plan in plans):
        warnings.append("plans that run past the tariff's end have no cost")
    return tuple(warnings)
