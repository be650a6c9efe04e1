"""The results of planning: a Pareto front of scored plans."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.io.display import TabularResult
from paretoshop.io.run_record import RunRecord
from paretoshop.model.objectives import select_summary_objectives
from paretoshop.model.schedule import Activity, Schedule, attach_resource_use, get_rescheduling_time
from paretoshop.model.schedule_metadata import ScheduleMetadata, convert_time, export_schedule
from paretoshop.model.shop import Shop
from paretoshop.planning import solution_selection
from paretoshop.planning.activity_rows import convert_to_rows, convert_to_schedule
from paretoshop.planning.bottlenecks import Bottleneck, rank_bottlenecks
from paretoshop.planning.bounds import format_bounds, parse_bounds
from paretoshop.planning.capacity_loads import Period, PeriodLoad, PlanLoads
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.job_timeline import JobTimeline, build_job_timeline
from paretoshop.planning.lateness_attribution import attribute_lateness
from paretoshop.planning.machine_replay import is_history
from paretoshop.planning.moves import Move, list_moves
from paretoshop.planning.orders import Order, list_orders
from paretoshop.planning.plan_profiles import PlanProfiles
from paretoshop.planning.tardiness_causes import LateJob, find_late_jobs
from paretoshop.runtime.arrays import Records
from paretoshop.validation.checker import ValidationResult


@dataclass(frozen=True, eq=False)
class ScoredPlan:
    """One plan with its objective values.

    `schedule`, `moves`, `late_jobs`, `orders` and `loads` give times on the clock of the shop that the caller passed.
    All other attributes count from the start of the plan.

    Attributes
    ----------
    id
        The position in `PlanResult.plans`, counted from 1; 0 for a baseline.
    values
        The value of every objective that the shop supports, by name, whether it was optimised or not. Times are in
        the shop's time unit, and energy is in kWh if the shop has dates. ``cost`` is NaN if the plan runs past the
        tariff's end.
    shop
        The shop, with time 0 at the start of the plan.
    rows
        The activities without history, as an array of `activity_rows.ACTIVITY_ROW` sorted by machine and start.
    initial_state
        The pins, history and fixed activities from which the solver started.
    metadata
        What `schedule` carries for later commands: the objectives, the start time and the caller's clock.
    """

    id: int
    values: dict[str, float]
    shop: Shop = field(repr=False)
    rows: Records = field(repr=False)
    initial_state: InitialState = field(repr=False)
    metadata: ScheduleMetadata = field(repr=False)

    def to_plan_time(self) -> ScoredPlan:
        """Return the plan with all its times counted from the start of the plan."""
        if self.metadata.clock == self.shop.clock:
            return self  # with its cached properties
        return replace(self, metadata=replace(self.metadata, clock=self.shop.clock))

    def _convert_to_caller_time(self, time: float | None) -> Any:
        return convert_time(time, self.shop.clock, self.metadata.clock)

    @property
    def history_activities(self) -> Schedule:
        """The history followed by the entry of kind "now"; empty unless the plan comes from re-planning."""
        now = self.initial_state.now
        if now is None:
            return []
        activities = [*self.initial_state.history, Activity("", "now", "", None, now, now)]
        if self.shop.plant.resources:  # a data frame needs the same fields in every row
            return [attach_resource_use(activity, activity.uses) for activity in activities]
        return activities

    @functools.cached_property
    def schedule(self) -> Schedule:
        """All activities: any history first, then the rest by machine and start."""
        return export_schedule(
            self.history_activities + convert_to_schedule(self.shop, self.rows), self.shop.clock, self.metadata
        )

    @functools.cached_property
    def timeline(self) -> JobTimeline:
        """The machines and times by operation, and the completions by job, counted from the start of the plan."""
        return build_job_timeline(self.shop, self.rows, self.initial_state.history)

    @functools.cached_property
    def profiles(self) -> PlanProfiles:
        """The power, the use of resources and the lost time, from which the analyses are derived."""
        return PlanProfiles(self.shop, self.rows, self.timeline, self.initial_state.now or 0.0)

    def _convert_fields[Row: (LateJob, Order, PeriodLoad)](self, rows: list[Row], *names: str) -> list[Row]:
        """Return `rows` with the fields `names` on the caller's clock."""
        if self.metadata.clock == self.shop.clock:
            return rows
        return [
            row._replace(**{name: self._convert_to_caller_time(getattr(row, name)) for name in names}) for row in rows
        ]

    @functools.cached_property
    def _late_jobs(self) -> list[LateJob]:
        return find_late_jobs(self.profiles, self.initial_state)

    def late_jobs(self, max_count: int | None = None) -> list[LateJob]:
        """List the jobs that are complete after their due dates, each with the cause.

        Parameters
        ----------
        max_count
            The maximum number of jobs to return. By default all are returned.

        Returns
        -------
        list of LateJob
            Sorted by decreasing ``late_by``.
        """
        if max_count is None or max_count >= np.count_nonzero(self.timeline.tardiness):
            late_jobs = list(self._late_jobs)
        else:
            late_jobs = find_late_jobs(self.profiles, self.initial_state, max_count)
        return self._convert_fields(late_jobs, "due", "end")

    def orders(self) -> list[Order]:
        """List every job with its route, start, completion and lateness.

        Returns
        -------
        list of Order
            In the order of the shop's tables.
        """
        orders = list_orders(self.shop, self.timeline, self._late_jobs)
        return self._convert_fields(orders, "release", "start", "completion", "due")

    @functools.cached_property
    def load_profiles(self) -> PlanLoads:
        """The load of each machine and resource as a function of time."""
        return PlanLoads(self.profiles)

    def loads(self, period: Period | None = None) -> list[PeriodLoad]:
        """List the load against the capacity of each machine, secondary resource and group, by period.

        Parameters
        ----------
        period
            "day" or "week" in the plant's calendar, or a length in the shop's time unit. By default it follows from
            the length of the plan.

        Returns
        -------
        list of PeriodLoad
            By machine, resource or group, and then by start.

        Raises
        ------
        InputError
            If `period` is invalid or too short, or is "day" or "week" in a shop without a time unit.
        """
        return self._convert_fields(self.load_profiles.compute_by_period(period).list_period_loads(), "start", "end")

    @functools.cached_property
    def _bottlenecks(self) -> list[Bottleneck]:
        return rank_bottlenecks(self.load_profiles, attribute_lateness(self.profiles))

    def bottlenecks(self) -> list[Bottleneck]:
        """Rank the machines, secondary resources and groups by the lateness that is owed to them.

        Returns
        -------
        list of Bottleneck
            By decreasing ``lateness``, and then by decreasing ``utilisation``.
        """
        return list(self._bottlenecks)

    @functools.cached_property
    def moves(self) -> list[Move]:
        """The steps whose machine or start differs from the earlier plan, by start; empty without re-planning."""
        return [
            move._replace(
                earlier_start=self._convert_to_caller_time(move.earlier_start),
                start=self._convert_to_caller_time(move.start),
            )
            for move in list_moves(self.shop, self.initial_state, self.rows)
        ]


def create_plan_from_validation(shop: Shop, validation: ValidationResult, metadata: ScheduleMetadata) -> ScoredPlan:
    """Return the valid schedule of `validation` as a plan, with its times unchanged."""
    now = get_rescheduling_time(validation.schedule)
    activities = [activity for activity in validation.schedule if activity.kind != "now"]
    history = [activity for activity in activities if is_history(activity, now)]
    remaining = [activity for activity in activities if not is_history(activity, now)]
    no_indices = np.zeros(0, np.int64)
    state = InitialState(no_indices, no_indices, np.zeros(0), now=now, frozen_until=now or 0.0, history=history)
    rows = convert_to_rows(shop, remaining, validation.maintenance_windows)
    return ScoredPlan(0, validation.objectives, shop, rows, state, metadata)


@dataclass(frozen=True, eq=False)
class PlanResult(TabularResult):
    """A Pareto front of plans, as returned by `paretoshop.plan` and `paretoshop.replan`.

    Attributes
    ----------
    shop
        The shop that was planned.
    objectives
        The names of the objectives that were minimised.
    plans
        The non-dominated plans, sorted by the first objective.
    baseline
        The plan to compare with: the starting schedule if one was given, the earlier sequence in a re-plan, and
        otherwise the earliest-due-date plan. One that is infeasible is repaired first.
    baseline_name
        The label of `baseline` in reports.
    proved
        Whether the method ``exact`` proved that the front is optimal and complete.
    why_not_proved
        Why ``exact`` ended without a proof; otherwise empty.
    run
        The settings, seed, input digest and work of the run.
    notes
        Warnings, and the assumptions that were made about the input.
    history
        The progress of the search: pairs of an evaluation count and the front's points at that count.
    stagnated
        Whether the argument `stagnation` ended the search.
    """

    shop: Shop
    objectives: tuple[str, ...]
    plans: tuple[ScoredPlan, ...]
    baseline: ScoredPlan
    baseline_name: str
    proved: bool
    why_not_proved: str
    run: RunRecord
    notes: tuple[str, ...] = ()
    history: Sequence[tuple[int, np.ndarray]] = field(default=(), repr=False)
    stagnated: bool = False

    def to_plan_time(self) -> PlanResult:
        """Return the result with time 0 of its shop, and of all its times, at the start of the plan."""
        plans = tuple(plan.to_plan_time() for plan in self.plans)
        return replace(self, shop=self.baseline.shop, plans=plans, baseline=self.baseline.to_plan_time())

    @property
    def points(self) -> np.ndarray:
        """The objective values, with a row for each of `plans` and a column for each of `objectives`."""
        return np.array([[plan.values[name] for name in self.objectives] for plan in self.plans])

    @functools.cached_property
    def named(self) -> dict[str, ScoredPlan]:
        """The plans that span the front by name, such as "most punctual", "balanced" and "least energy"."""
        return solution_selection.select_labeled_plans(self.plans, self.objectives, self.baseline)

    @property
    def trades(self) -> dict[str, str]:
        """For each named plan, a sentence that compares it with the previous one, or the first with the baseline."""
        return solution_selection.describe_tradeoffs(
            self.named, (self.baseline_name, self.baseline), self.objectives, self.shop.clock
        )

    def pick(
        self,
        name: str | int | None = None,
        *,
        weights: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> ScoredPlan:
        """Select one plan of the front.

        Without `name` or `weights`, this is the best plan in the first objective that has no bound.

        Parameters
        ----------
        name
            A plan's id, or a name such as "balanced", in any case. Names refer to the plans within `at_most`.
        weights
            Non-negative weights by objective name. The plan with the minimum weighted sum is selected.
        at_most
            Upper bounds by objective name, in the units of `ScoredPlan.values`.

        Returns
        -------
        ScoredPlan

        Raises
        ------
        InputError
            If no plan satisfies `at_most`, the named plan does not exist or violates `at_most`, an objective is
            unknown, a weight is negative, or both `name` and `weights` are given.
        """
        bounds = parse_bounds(at_most, self.baseline.values)
        plans = solution_selection.filter_plans(self.plans, bounds)
        if name is None:
            return solution_selection.select_plan(plans, self.objectives, weights, bounds)
        if weights:
            raise InputError("pick a plan by its name or id, or by weights, not both")
        key = str(name).strip().casefold()
        labeled_plans = solution_selection.assign_labels(plans, self.objectives, self.baseline)
        plans_by_key = {str(plan.id): plan for plan in plans} | labeled_plans
        if key in plans_by_key:
            return plans_by_key[key]
        if any(str(plan.id) == key for plan in self.plans):
            raise InputError(f"plan {key} does not have {format_bounds(bounds)}")
        raise InputError(
            f"there is no plan {quote_value(name)}; give an id up to {len(self.plans)}, or {', '.join(self.named)}"
        )

    def records(self) -> list[dict[str, Any]]:
        """Return a row for each plan: its id, its name and its values, with the optimised objectives first."""
        labels = {plan.id: label for label, plan in self.named.items()}
        columns = dict.fromkeys(self.objectives)
        return [{"id": plan.id, "name": labels.get(plan.id, "")} | columns | plan.values for plan in self.plans]

    def list_summary_objectives(self) -> list[str]:
        """Return the objectives that summaries show: those of the search first, then the informative ones."""
        requested = [*self.objectives, *self.run.settings.get("at_most", ())]
        return select_summary_objectives(self.shop, self.baseline.values, requested)

    def get_summary_records(self) -> list[dict[str, Any]]:
        """Return the rows of the named plans, and one for the baseline."""
        baseline = {"id": "", "name": self.baseline_name} | self.baseline.values
        columns = ["id", "name", *self.list_summary_objectives()]
        return [{column: row[column] for column in columns} for row in (*self.records(), baseline) if row["name"]]
