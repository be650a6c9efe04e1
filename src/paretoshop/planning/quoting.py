"""Due date quotation: inserts the jobs that a plan lacks, and leaves the order of all other work unchanged."""

import math
from dataclasses import replace

import numpy as np

from paretoshop.errors import InfeasibleError, InputError, quote_value
from paretoshop.io.run_record import RunRecord
from paretoshop.model.objectives import DEFAULT_PLAN_OBJECTIVES
from paretoshop.model.schedule import Activity, Schedule
from paretoshop.model.schedule_metadata import ScheduleMetadata, convert_time, get_metadata
from paretoshop.model.shop import Shop
from paretoshop.planning.activity_rows import convert_to_schedule
from paretoshop.planning.alignment import build_metadata
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.job_timeline import JobTimeline, build_job_timeline
from paretoshop.planning.moves import list_moves
from paretoshop.planning.quote_results import DelayedJob, Quote, QuoteResult
from paretoshop.planning.rescheduling import ReplanSettings, build_initial_state
from paretoshop.planning.restoration import restore_unaffected_activities
from paretoshop.planning.results import ScoredPlan, create_plan_from_validation
from paretoshop.planning.solvers.fixed_sequence.quoter import Quoter
from paretoshop.runtime.arrays import Records
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.progress import Observer, Progress
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.validation.checker import validate_schedule

MAX_NEW_JOBS = 100  # each gets a complete plan, so time and output grow with new jobs times all jobs


class _PlanBuilder:
    """Converts the rows of the free operations to validated plans, with ids from 1."""

    def __init__(self, shop: Shop, state: InitialState, earlier: Schedule, metadata: ScheduleMetadata) -> None:
        self._shop = shop
        self._state = state
        self._earlier = earlier
        self._metadata = metadata
        self.plans: list[ScoredPlan] = []

    def add_plan(self, rows: Records) -> ScoredPlan:
        shop = self._shop
        state = self._state
        retained = [*state.history, Activity("", "now", "", None, state.now, state.now), *state.fixed_activities]
        decoded = convert_to_schedule(shop, rows)
        for activities in restore_unaffected_activities(shop, state, self._earlier, decoded):
            if (validation := validate_schedule(shop, retained + activities)).valid:
                plan = create_plan_from_validation(shop, validation, self._metadata)
                self.plans.append(replace(plan, id=len(self.plans) + 1, initial_state=state))
                return self.plans[-1]
        raise InfeasibleError("no valid plan keeps the order of work; use replan", *validation.violations)


def quote_new_jobs(
    input_shop: Shop, schedule: Schedule, request: ReplanSettings, seed: int, observer: Observer | None
) -> QuoteResult:
    shop, state, earlier = build_initial_state(input_shop, schedule, request)
    new_jobs = _find_new_jobs(shop, state, earlier)
    recorded = get_metadata(schedule)
    objectives = recorded.objectives or tuple(DEFAULT_PLAN_OBJECTIVES)
    builder = _PlanBuilder(shop, state, earlier, build_metadata(input_shop, shop, objectives, recorded.steps))
    context = ExecutionContext(1, observer=observer)
    quoters: list[Quoter] = []
    context.precompile_kernels(lambda _: quoters.append(Quoter(shop, state, new_jobs)))
    quoter = quoters[0]
    if quoter.misses_pin:
        raise InfeasibleError("even without the new jobs, the plan's order of work now misses a pin; use replan first")
    notes = [*state.notes, *_describe_prior_changes(shop, state, quoter.decode_safe_plan())]

    def report_progress(stage: str, done_count: int) -> None:
        context.set_progress_source(lambda: Progress(stage, done_count / len(new_jobs)))
        if context.interrupted:
            raise KeyboardInterrupt

    unsafe_jobs = []
    for index, job in enumerate(quoter.sort_jobs(new_jobs)):
        report_progress("Finding safe completions", index)
        if not quoter.add_job(job, is_safe=True):
            unsafe_jobs.append(job)
    safe_rows = quoter.decode_safe_plan()
    for job in unsafe_jobs:
        name = quote_value(shop.jobs.names[job])
        if not quoter.add_job(job, is_safe=False):
            raise InfeasibleError(
                f"job {name} fits nowhere in the plan within the pins, strict services, closures and horizon; "
                "use replan, which may move other work"
            )
        notes.append(f"job {name} has no safe completion, so every written plan adds lateness to some order")
    earliest_rows = {}
    for index, job in enumerate(new_jobs):
        report_progress("Finding earliest completions", index)
        if (rows := quoter.find_earliest_plan(job)) is not None:
            earliest_rows[job] = rows
    common_rows = quoter.decode_safe_plan()
    common_plan = builder.add_plan(common_rows)
    safe_timeline = build_job_timeline(shop, safe_rows if unsafe_jobs else common_rows, [])
    quotes = []
    for job in new_jobs:
        plan = builder.add_plan(earliest_rows[job]) if job in earliest_rows else common_plan
        quotes.append(_build_quote(input_shop, job, safe_timeline, plan))
    settings = {"objectives": objectives, "now": state.now, "freeze": request.freeze, "pins": list(request.pins)}
    work = {"evaluations": quoter.evaluation_count, "seconds": round(context.elapsed, 3)}
    run = RunRecord("quote", settings, seed, input_shop.digest(), work, False)
    safe_plan = None if unsafe_jobs else common_plan
    return QuoteResult(input_shop, tuple(quotes), tuple(builder.plans), safe_plan, run, tuple(notes))


def _find_new_jobs(shop: Shop, state: InitialState, earlier: Schedule) -> list[int]:
    """Return the indices of the unfinished jobs that `earlier` lacks, in input order."""
    planned_names = {activity.job for activity in earlier if activity.kind == "job"}
    open_jobs = np.unique(shop.routes.get_operation_jobs()[state.free_operations]).tolist()
    new_jobs = [job for job in open_jobs if shop.jobs.names[job] not in planned_names]
    if not new_jobs:
        raise InputError("the plan has every open job already, so there is nothing to quote; add the new orders' rows")
    if len(new_jobs) > MAX_NEW_JOBS:
        raise InputError(
            f"the plan lacks {len(new_jobs):,} jobs, and quote takes at most {MAX_NEW_JOBS}; add them with replan"
        )
    return new_jobs


def _describe_prior_changes(shop: Shop, state: InitialState, rows: Records) -> list[str]:
    """`rows` is the earlier plan on the current tables, without the new jobs."""
    changed_count = sum(
        move.earlier_start is None
        or move.machine != move.earlier_machine
        or abs(move.start - move.earlier_start) > shop.clock.resolution + TIME_TOLERANCE
        for move in list_moves(shop, state, rows)
    )
    if not changed_count:
        return []
    return [
        f"even without the new orders, retiming on today's tables changes {changed_count:,} of the plan's steps. "
        "That lateness is not charged to the quotes, and replan may recover some of it"
    ]


def _build_quote(input_shop: Shop, job: int, safe_timeline: JobTimeline, earliest_plan: ScoredPlan) -> Quote:
    shop = earliest_plan.shop
    timeline = earliest_plan.timeline

    def export_time(time: float) -> float | None:
        return convert_time(float(time), shop.clock, input_shop.clock) if math.isfinite(time) else None

    added_tardiness = np.where(np.isnan(safe_timeline.completion), 0.0, timeline.tardiness - safe_timeline.tardiness)
    added_tardiness[job] = 0.0
    delayed_jobs = tuple(
        DelayedJob(
            shop.jobs.names[index],
            export_time(shop.jobs.due[index]),
            export_time(safe_timeline.completion[index]),
            export_time(timeline.completion[index]),
            float(added_tardiness[index]),
            bool(safe_timeline.tardiness[index] > 0),
        )
        for index in np.argsort(-added_tardiness, kind="stable").tolist()
        if added_tardiness[index] > TIME_TOLERANCE
    )
    times = map(export_time, (shop.jobs.due[job], safe_timeline.completion[job], timeline.completion[job]))
    due, safe_completion, earliest_completion = times
    assert earliest_completion is not None
    return Quote(shop.jobs.names[job], due, safe_completion, earliest_completion, delayed_jobs, earliest_plan)
