"""Divides a plan's weighted job tardiness among machines, resources and other causes.

The tardiness that a job would have alone in the shop is due to its lead time. The rest is divided in proportion to the
time that the job and its critical predecessors lose; see `time_losses`. While a job waits, the cause is whatever holds
up its machine, so a job that is queued behind one that lacks an operator counts against that operator.
"""

from dataclasses import dataclass

import numpy as np

from paretoshop.model.shop_index import get_shop_index
from paretoshop.model.step_function import StepFunction, sum_segments
from paretoshop.planning.completion_bounds import CompletionBounds, list_predecessors
from paretoshop.planning.job_timeline import NO_INDEX, get_operation_mask
from paretoshop.planning.plan_profiles import PlanProfiles
from paretoshop.planning.row_loads import clip_to_working_time
from paretoshop.planning.shortages import POWER_SHORTAGE, ShortageFinder
from paretoshop.planning.time_losses import LOSS_KINDS
from paretoshop.runtime.arrays import Floats, Ints


@dataclass
class AttributedLateness:
    """The fields add up to the weighted tardiness of the plan's jobs."""

    by_machine: Floats
    by_resource: Floats
    power_limit: float = 0.0
    idle_time: float = 0.0  # of an open machine that lacks nothing
    lead_time: float = 0.0


def attribute_lateness(profiles: PlanProfiles) -> AttributedLateness:
    shop = profiles.shop
    if not profiles.timeline.tardiness.any():
        return AttributedLateness(np.zeros(len(shop.machines)), np.zeros(len(shop.plant.resources)))
    return _LatenessAttributor(profiles).attribute_lateness()


def _integrate_by_owner(function: StepFunction, intervals: Floats, owners: Ints, owner_count: int) -> Floats:
    areas = function.compute_integrals(intervals[:, 1]) - function.compute_integrals(intervals[:, 0])
    return np.bincount(owners, areas, owner_count).astype(float)


class _LatenessAttributor:
    def __init__(self, profiles: PlanProfiles) -> None:
        self._shop = profiles.shop
        self._rows = rows = profiles.rows
        self._timeline = profiles.timeline
        self._now = profiles.now
        self._tolerance = profiles.time_tolerance
        self._losses = profiles.time_losses
        self._own_losses = np.sum([self._losses[kind] for kind in LOSS_KINDS if kind != "predecessor"], axis=0)
        self._is_operation = get_operation_mask(rows)
        self._shortages = ShortageFinder(profiles)

    def attribute_lateness(self) -> AttributedLateness:
        """Charge each loss to its machine, and then transfer the idle and paused time to their causes."""
        shop, rows = self._shop, self._rows
        rates = np.where(self._is_operation, self._compute_job_rates()[rows["job"]], 0.0)
        by_machine = np.bincount(rows["machine"], rates * self._own_losses, len(shop.machines))
        lateness = AttributedLateness(by_machine, np.zeros(len(shop.plant.resources)))
        lateness.lead_time = max(0.0, float(shop.jobs.weight @ self._timeline.tardiness - by_machine.sum()))
        row_offsets = np.searchsorted(rows["machine"], np.arange(len(shop.machines) + 1))
        for machine_index in np.flatnonzero(by_machine).tolist():
            span = slice(row_offsets[machine_index], row_offsets[machine_index + 1])
            # The total rate of the operations that have arrived at the machine and have not ended.
            rate = sum_segments(np.column_stack([self._losses["waiting_start"][span], rows["end"][span], rates[span]]))
            self._transfer_idle_time(lateness, machine_index, span, rate)
            self._transfer_pauses(lateness, machine_index, span, rate)
        return lateness

    def _compute_job_rates(self) -> Floats:
        """Return the weighted tardiness that is charged for each unit of time that a job loses."""
        shop, timeline = self._shop, self._timeline
        jobs = self._rows["job"][self._is_operation]
        total_losses = np.bincount(jobs, self._own_losses[self._is_operation], len(shop.jobs))
        blocked_times = np.bincount(jobs, self._losses["predecessor"][self._is_operation], len(shop.jobs))
        inherited_losses = np.zeros(len(shop.jobs))
        successors = [job for job in list_predecessors(shop) if timeline.critical_predecessor[job] != NO_INDEX]
        for job in successors:
            # A job that is blocked only outside its machine's shifts still inherits, in case it has no other loss.
            blocked_time = max(blocked_times[job], 2 * self._tolerance)
            inherited_losses[job] = min(blocked_time, total_losses[timeline.critical_predecessor[job]])
            total_losses[job] += inherited_losses[job]
        earliest = CompletionBounds(shop, timeline, self._now).compute_completions_with_precedence()
        charges = shop.jobs.weight * np.nan_to_num(timeline.completion - earliest).clip(0.0, timeline.tardiness)
        total_losses[total_losses <= self._tolerance] = np.inf
        for job in reversed(successors):
            charges[timeline.critical_predecessor[job]] += charges[job] * inherited_losses[job] / total_losses[job]
        return charges / total_losses

    def _transfer_idle_time(
        self, lateness: AttributedLateness, machine_index: int, span: slice, rate: StepFunction
    ) -> None:
        rows = self._rows[span]
        gaps = np.column_stack([np.append(self._now, rows["end"][:-1]), rows["start"]])
        parts, owners = get_shop_index(self._shop, []).get_work_calendar(machine_index).clip_intervals(gaps)
        is_idle = parts[:, 1] - parts[:, 0] > self._tolerance
        amounts = _integrate_by_owner(rate, parts[is_idle], owners[is_idle], len(rows))
        lateness.by_machine[machine_index] -= amounts.sum()
        for index in np.flatnonzero(amounts).tolist():
            shortage = self._find_shortage(span.start + index, span.stop) if self._shortages.has_limits else None
            if shortage is None:
                lateness.idle_time += amounts[index]
            elif shortage == POWER_SHORTAGE:
                lateness.power_limit += amounts[index]
            else:
                lateness.by_resource[shortage] += amounts[index]

    def _find_shortage(self, row_index: int, end_index: int) -> int | None:
        """Return what kept the row, or the operation that directly follows this setup, from starting earlier."""
        rows = self._rows
        probes: list[tuple[int, float, int | None]] = [(row_index, self._losses["last_idle_end"][row_index], None)]
        next_start = rows["start"][row_index + 1] if row_index + 1 < end_index else np.inf
        if rows["is_setup"][row_index] and rows["end"][row_index] >= next_start - self._tolerance:
            probes.append((row_index + 1, next_start, row_index))
        for index, time, setup_index in probes:
            time -= self._tolerance
            has_arrived = not self._is_operation[index] or self._losses["waiting_start"][index] < time
            if has_arrived and (shortage := self._shortages.find_shortage(index, time, setup_index)) is not None:
                return shortage
        return None

    def _transfer_pauses(
        self, lateness: AttributedLateness, machine_index: int, span: slice, rate: StepFunction
    ) -> None:
        """A pause is shared equally by the activity's resources that have working hours."""
        rows = self._rows[span]
        has_working_hours = np.array([*(resource.has_working_hours for resource in self._shop.plant.resources), False])
        rows = rows[has_working_hours[rows["resources"]].any(axis=1) & (rows["start"] >= self._now)]
        if not len(rows):
            return
        calendar = get_shop_index(self._shop, []).get_work_calendar(machine_index)
        open_parts = calendar.clip_intervals(np.column_stack([rows["start"], rows["end"]]))
        amounts = _integrate_by_owner(rate, *open_parts, len(rows))
        amounts -= _integrate_by_owner(rate, *clip_to_working_time(self._shop, rows), len(rows))
        is_cause = has_working_hours[rows["resources"]]
        shares = np.repeat(amounts / is_cause.sum(axis=1), is_cause.sum(axis=1))
        np.add.at(lateness.by_resource, rows["resources"][is_cause], shares)
        lateness.by_machine[machine_index] -= amounts.sum()
