"""Monte Carlo replay of plans and dispatching rules, with common random numbers for durations and breakdowns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from paretoshop.errors import InputError, quote_value, require_range
from paretoshop.io.run_record import RunRecord
from paretoshop.model.schedule import Schedule, get_rescheduling_time
from paretoshop.model.schedule_metadata import ScheduleMetadata, convert_time, get_metadata
from paretoshop.model.schedule_table import tabulate_schedule
from paretoshop.model.shop import Shop
from paretoshop.model.unlisted_families import restore_unlisted_families
from paretoshop.planning.alignment import align_schedule, find_origin
from paretoshop.planning.initial_state import create_initial_state
from paretoshop.planning.rescheduling_state import create_rescheduling_state
from paretoshop.planning.results import create_plan_from_validation
from paretoshop.planning.risk_results import RiskResult
from paretoshop.planning.solvers.fixed_sequence.replay import PlanReplay, RunSample
from paretoshop.planning.unknown_waits import apply_unknown_waits
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.progress import Observer, Progress
from paretoshop.runtime.seeds import create_random_stream
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.simulation.breakdowns import draw_breakdowns
from paretoshop.simulation.runner import get_instance, is_stochastic
from paretoshop.validation.checker import validate_schedule

if TYPE_CHECKING:
    from paretoshop.rules.tree import RulePair

_MIN_RUNS = 10  # for a 90% quantile
_MAX_STORED_COMPLETIONS = 200_000_000
_MAX_SPREAD = 2.0
_OPERATIONS_PER_THREAD = 1000  # a smaller replay is mostly Python code, which threads do not speed up


@dataclass(frozen=True)
class RiskSettings:
    """See `paretoshop.risk`."""

    spread: float
    run_count: int
    seed: int
    workers: int | None = None


class _PlanSampler:
    """`shop` is aligned with the numeric `schedule`."""

    def __init__(self, shop: Shop, name: str, schedule: Schedule) -> None:
        validation = validate_schedule(shop, schedule)
        if not validation.valid:
            raise InputError(*(f"plan {quote_value(name)} is not valid: {entry}" for entry in validation.violations))
        activities = [activity for activity in validation.schedule if activity.kind != "breakdown"]
        self.now = get_rescheduling_time(activities)
        if self.now is None:
            state = replace(
                apply_unknown_waits(shop, create_initial_state(shop, activities)), movable_activities=activities
            )
        else:
            state = create_rescheduling_state(shop, activities, self.now)
        if not len(state.free_operations) and not state.fixed_activities:
            raise InputError(f"plan {quote_value(name)} has no work left, so there is nothing to replay")
        self.replay = PlanReplay(shop, state)
        no_breakdowns = [np.zeros((0, 2))] * len(shop.machines)
        nominal_sample = RunSample(np.ones(len(shop.routes.operation_number)), lambda _: no_breakdowns, {})
        replayed = self.replay.compute_completions(nominal_sample)
        timeline = create_plan_from_validation(shop, validation, ScheduleMetadata()).timeline
        self.planned_completions = np.where(np.isnan(replayed), math.nan, timeline.completion)
        self.deviating_count = int((abs(replayed - timeline.completion) > self.replay.time_tolerance).sum())


def resolve_spread(shop: Shop, spread: float | None) -> float:
    """Without any randomness, every probability would be 0 or 1, so only an explicit `spread` of 0 allows that."""
    if spread is None and not is_stochastic(shop):
        raise InputError(
            "nothing is random, so there is no risk to assess; give --spread, like 0.2 for durations that vary by 20%, "
            "or breakdown_every and breakdown_duration for the machines"
        )
    return spread or 0.0


def draw_duration_factors(shop: Shop, settings: RiskSettings, run_index: int) -> Floats:
    """Return a lognormal factor by operation, with a mean of 1 and a standard deviation of `settings.spread`."""
    variance = math.log1p(settings.spread**2)
    rng = create_random_stream(settings.seed, "risk durations", run_index)
    return rng.lognormal(-variance / 2, math.sqrt(variance), len(shop.routes.operation_number))


def assess_risk(
    input_shop: Shop,
    schedules: Mapping[str, Schedule],
    rule_pairs: Mapping[str, RulePair],
    settings: RiskSettings,
    observer: Observer | None,
) -> RiskResult:
    _validate_settings(input_shop, settings, len(schedules) + len(rule_pairs))
    shop, aligned_schedules = _align_schedules(input_shop, schedules)
    context = ExecutionContext(settings.workers, observer=observer)
    plans: dict[str, _PlanSampler] = {}
    context.precompile_kernels(
        lambda _: plans.update({name: _PlanSampler(shop, name, entry) for name, entry in aligned_schedules.items()})
    )
    planned_completions = {name: plan.planned_completions for name, plan in plans.items()}
    rule_pairs = {f"rule {name}": pair for name, pair in rule_pairs.items()}
    if rule_pairs:
        from paretoshop.planning.rule_replay import require_simulation_support, simulate_completions

        require_simulation_support(shop, any(plan.now for plan in plans.values()))
        if duplicates := sorted(rule_pairs.keys() & plans.keys()):
            raise InputError(f"a plan and a rule pair are both named {quote_value(duplicates[0])}; rename one")
        reliable_machines = tuple(replace(machine, breakdowns=None) for machine in shop.machines)
        reliable_shop = replace(shop, plant=replace(shop.plant, machines=reliable_machines))
        unit_factors = np.ones(len(shop.routes.operation_number))
        context.precompile_kernels(
            lambda _: planned_completions.update(simulate_completions(reliable_shop, rule_pairs, unit_factors))
        )
    # All machines work when the plans begin.
    start_time = min(plan.now or 0.0 for plan in plans.values())

    def sample_completions(replays: Mapping[str, PlanReplay], run_index: int) -> dict[str, Floats]:
        instance = get_instance(shop, settings.seed, run_index)
        factors = draw_duration_factors(shop, settings, run_index)

        def get_breakdowns(until: float) -> Sequence[Floats]:
            machine_indices = range(len(shop.machines))
            return [start_time + draw_breakdowns(instance, index, until - start_time) for index in machine_indices]

        sample = RunSample(factors, get_breakdowns, {})
        replayed = {name: replay.compute_completions(sample) for name, replay in replays.items()}
        return replayed | simulate_completions(instance, rule_pairs, factors) if rule_pairs else replayed

    is_random = settings.spread > 0 or is_stochastic(shop)
    completions = {name: np.empty((settings.run_count, len(shop.jobs))) for name in planned_completions}
    is_replayed = np.zeros(settings.run_count if is_random else 1, bool)  # by run
    thread_count = min(context.workers, 1 + len(shop.routes.operation_number) // _OPERATIONS_PER_THREAD)

    def replay_runs(thread_index: int) -> None:
        replays = {name: plan.replay.clone() for name, plan in plans.items()}
        for run_index in range(thread_index, len(is_replayed), thread_count):
            if context.interrupted:
                return
            for name, sample in sample_completions(replays, run_index).items():
                completions[name][run_index if is_random else slice(None)] = sample
            is_replayed[run_index] = True

    preparation_seconds = context.elapsed
    with context:
        context.set_progress_source(lambda: Progress("Replaying", float(is_replayed.mean())))
        context.map(replay_runs, range(thread_count))
    if context.interrupted:
        raise KeyboardInterrupt

    def export_times(times_by_name: dict[str, Floats]) -> dict[str, Floats]:
        return {name: convert_time(times, shop.clock, input_shop.clock) for name, times in times_by_name.items()}

    recorded_settings = {"spread": settings.spread, "runs": settings.run_count, "plans": list(plans)}
    work = {
        "replays": len(completions) * len(is_replayed),
        "seconds": round(preparation_seconds + context.elapsed, 3),
    }
    run = RunRecord("risk", recorded_settings, settings.seed, input_shop.digest(), work, False)
    notes = _collect_notes(shop, settings, plans)
    return RiskResult(input_shop, export_times(planned_completions), export_times(completions), run, notes)


def _validate_settings(shop: Shop, settings: RiskSettings, policy_count: int) -> None:
    if not 0 <= settings.spread <= _MAX_SPREAD:
        raise InputError(
            f"spread must be a fraction from 0 to {_MAX_SPREAD:g}, like 0.2 for 20%; not {settings.spread}"
        )
    require_range(
        "runs", settings.run_count, _MIN_RUNS, _MAX_STORED_COMPLETIONS // (len(shop.jobs) * policy_count or 1)
    )


def _align_schedules(input_shop: Shop, schedules: Mapping[str, Schedule]) -> tuple[Shop, dict[str, Schedule]]:
    if not schedules or not all(schedules.values()):
        raise InputError("schedules must hold at least one plan, and no empty one")
    origins = {name: find_origin(input_shop, schedule) for name, schedule in schedules.items()}
    first_name, last_name = min(origins, key=origins.__getitem__), max(origins, key=origins.__getitem__)
    if origins[last_name] - origins[first_name] > TIME_TOLERANCE:
        format_time = input_shop.clock.format_time
        raise InputError(
            f"plan {quote_value(first_name)} starts at {format_time(origins[first_name])} and plan "
            f"{quote_value(last_name)} at {format_time(origins[last_name])}; plan both with the same --now"
        )
    aligned = {name: align_schedule(input_shop, schedule) for name, schedule in schedules.items()}
    shop = aligned[first_name].shop
    for name, entry in aligned.items():
        shop = restore_unlisted_families(
            shop, tabulate_schedule(entry.schedule), get_metadata(schedules[name]).families
        )
    return shop, {name: entry.schedule for name, entry in aligned.items()}


def _collect_notes(shop: Shop, settings: RiskSettings, plans: Mapping[str, _PlanSampler]) -> tuple[str, ...]:
    notes = []
    if not settings.spread and not is_stochastic(shop):
        notes.append(
            "NOTHING IS RANDOM, so every run is the plan itself; give --spread, or breakdown_every and "
            "breakdown_duration for the machines"
        )
    elif not settings.spread:
        notes.append("every step takes exactly its stated time; --spread varies the durations")
    elif not is_stochastic(shop):
        notes.append("no machine breaks down; breakdown_every and breakdown_duration say how often and how long")
    if np.isinf(shop.jobs.due).all():
        notes.append("NO JOB HAS A DUE DATE, so none counts as late; was that column recognised?")
    notes += [
        f"even undisturbed, the replay of plan {quote_value(name)} changes the completion of {plan.deviating_count:,} "
        "jobs, since it times setups and services anew"
        for name, plan in plans.items()
        if plan.deviating_count
    ]
    return tuple(notes)
