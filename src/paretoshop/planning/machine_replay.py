"""Replays activities on one machine, to find the state from which re-planning continues.

This shares no logic with `validation`, which therefore checks the frozen part of a re-plan independently.
"""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.model.schedule import Activity, MaintenanceWindows, Schedule
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import Assignment, ShopIndex
from paretoshop.model.work_calendar import WorkCalendar
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.timing import maintenance_windows
from paretoshop.timing.calendar_index import CalendarPosition
from paretoshop.timing.energy import get_idle_power, meter_interval
from paretoshop.timing.setup_times import get_setup_time

_MAX_CACHED_ASSIGNMENTS = 4  # an activity is resolved several times in a row


@dataclass(frozen=True)
class MachineHistory:
    """The state of a machine after its history and its fixed activities."""

    end_time: float  # of the latest activity
    last_activity: str  # described for messages; "" if there is none
    is_used: bool
    family: int
    window_start: float  # of the next maintenance
    last_job_end: float
    totals: Mapping[str, float]  # by objective, of the fixed activities
    windows: MaintenanceWindows


def is_history(activity: Activity, now: float | None) -> bool:
    return now is not None and activity.start < now and activity.end <= now


def index_operations(shop_index: ShopIndex, schedule: Schedule) -> dict[int, Activity]:
    """Return the activities of kind "job" by operation, without those that the shop does not list."""
    return {
        operation: activity
        for activity in schedule
        if activity.kind == "job" and (operation := shop_index.find_operation(activity)) is not None
    }


def get_wait(shop: Shop, operation: int, mode: int | None) -> float:
    """Return the wait after `operation`; the longest one if its `mode` is unknown."""
    if (waits := shop.routes.wait) is None:
        return 0.0
    return float(waits[shop.routes.get_modes(operation)].max() if mode is None else waits[mode])


def compute_ready_time(shop_index: ShopIndex, assignment: Assignment, end: float) -> float:
    """Return when an operation that ends at `end` has waited, and if it is the last of its job, reached the exit."""
    machine_index, job_index, operation, mode = assignment[:4]
    assert job_index is not None and operation is not None
    ready_time = end + get_wait(shop_index.shop, operation, mode)
    if machine_index is not None and operation == shop_index.get_operations(job_index)[-1]:
        return ready_time + float(shop_index.shop.plant.transport[machine_index, -1])
    return ready_time


class MachineReplay:
    """A machine's state, advanced activity by activity. History changes the state, but adds nothing to the totals."""

    def __init__(
        self, shop_index: ShopIndex, machine_index: int, now: float | None = None, activities: Iterable[Activity] = ()
    ) -> None:
        self.shop_index = shop_index
        self.machine_index = machine_index
        self.now = now
        self.resolve_activity = functools.lru_cache(_MAX_CACHED_ASSIGNMENTS)(shop_index.resolve_activity)
        self._maintenance = shop_index.shop.machines[machine_index].maintenance
        self._record = record = shop_index.machine_records[machine_index]
        self.end_time = 0.0
        self.last_activity: Activity | None = None
        self._family: int = record.family
        self._window_start: float = record.last_end + record.interval
        self._last_job_end = -math.inf
        self._setup_time = 0.0  # since the last job; NaN if a setup started before now
        self.is_used = False  # from now on
        self._totals = dict.fromkeys(PLAN_OBJECTIVES, 0.0)
        self._windows: MaintenanceWindows = {}
        for activity in activities:
            self.append_activity(activity)

    def create_history(self) -> MachineHistory:
        if self.last_activity is None:
            description = ""
        elif self.last_activity.kind in ("service", "setup"):
            description = f"a {self.last_activity.kind}"
        else:
            description = f"job {quote_value(self.last_activity.job)}"
        return MachineHistory(
            end_time=self.end_time,
            last_activity=description,
            is_used=self.is_used,
            family=self._family,
            window_start=self._window_start,
            last_job_end=self._last_job_end,
            totals=dict(self._totals),
            windows=dict(self._windows),
        )

    def get_work_calendar(self, activity: Activity) -> WorkCalendar:
        return self.shop_index.get_work_calendar(self.machine_index, self.resolve_activity(activity).resources)

    def get_duration(self, activity: Activity) -> float | None:
        """Return the working time that `activity` needs as the next one; None if the machine is not eligible."""
        if activity.kind == "service":
            return None if self._maintenance is None else self._record.duration
        assignment = self.resolve_activity(activity)
        if assignment.operation is None or assignment.mode is None:
            return None
        if activity.kind == "setup":
            return self._get_required_setup_time(assignment.operation)
        return self.shop_index.compute_remaining_work(assignment, activity.start, self.now)

    def get_power(self, activity: Activity) -> float:
        """Return the power while work proceeds, in energy for each unit of time."""
        if activity.kind == "job":
            mode = self.resolve_activity(activity).mode
            return 0.0 if mode is None else self.shop_index.mode_powers[mode]
        return self._record.power if activity.kind == "service" and self._maintenance else self._record.idle_power

    def compute_end_time(self, activity: Activity) -> float | None:
        """Return the end of `activity` from its start and the shop's durations; None if the machine is not eligible."""
        if (duration := self.get_duration(activity)) is None:
            return None
        start = activity.start
        if self.now is not None and self.has_partial_progress(activity):  # progress is reported as of now
            start = max(start, self.now)
        resources = self.resolve_activity(activity).resources
        return self.shop_index.compute_work_end(self.machine_index, start, duration, resources)

    def has_partial_progress(self, activity: Activity) -> bool:
        operation = self.resolve_activity(activity).operation
        return activity.kind == "job" and operation is not None and self.shop_index.done_fractions[operation] > 0

    def find_next_work_time(self, activity: Activity, time: float) -> float:
        """Return the first time from `time` on at which the machine and the resources of `activity` are open."""
        if self._has_resources_with_hours(activity):
            return self.get_work_calendar(activity).find_next_open_time(time)
        return float(self.find_position(time).time)

    def find_forbidden_pause(self, activity: Activity) -> float | None:
        """Return when `activity` would first pause although it is not splittable; None if it never does."""
        is_splittable = self.shop_index.shop.routes.is_splittable
        if is_splittable is None or activity.kind != "job":
            return None
        if (mode := self.resolve_activity(activity).mode) is None or is_splittable[mode]:
            return None
        period_end = self.get_work_calendar(activity).find_period_end(activity.start)
        return period_end if activity.end > period_end + self.shop_index.get_tolerance(activity.end) else None

    def find_position(self, time: float) -> CalendarPosition:
        """Return the first position from `time` on at which the machine is open."""
        return self.shop_index.find_position(self.machine_index, time)

    def can_append(self, activity: Activity) -> bool:
        """Return whether `activity` is feasible as the next one, at its own times. History always is."""
        if is_history(activity, self.now):
            return True
        shop_index = self.shop_index
        tolerance = shop_index.get_tolerance(activity.end)
        has_started = self._has_started(activity)
        if activity.start < self.end_time - tolerance and (self.last_activity or not has_started):
            return False
        deadline = min(shop_index.shop.horizon, shop_index.closure_times[self.machine_index]) + tolerance
        if activity.end > min(deadline, shop_index.max_calendar_time):
            return False
        assignment = self.resolve_activity(activity)
        if not assignment.meets_requirement:
            return False
        if self._has_resources_with_hours(activity) and activity.end > self.get_work_calendar(activity).max_time:
            return False
        if activity.kind == "setup":
            return activity.end >= activity.start
        if activity.kind not in ("job", "service") or activity.end < activity.start - tolerance:
            return False
        if (expected_end := self.compute_end_time(activity)) is None:
            return activity.kind == "job" and assignment.operation is None  # a cancelled job constrains nothing
        if abs(self._compute_work_time(activity, activity.end, expected_end)) > tolerance:
            return False
        if self.find_forbidden_pause(activity) is not None:
            return False
        if has_started:
            return True
        if activity.kind == "job" and assignment.operation is not None:
            start = self.find_next_work_time(activity, activity.start)
            return self._can_start_operation(assignment.operation, start, tolerance)
        return not self._record.strict or self._compute_deviation(activity) <= tolerance

    def append_activity(self, activity: Activity) -> None:
        if not is_history(activity, self.now):
            self._update_totals(activity)
        if activity.kind == "setup":
            if not self._has_started(activity):
                self._setup_time += self._compute_work_time(activity, activity.start, activity.end)
            else:
                self._setup_time = math.nan
                # In a coupled shop, a setup stays in the plan even if its operation does not follow.
                if self.shop_index.is_coupled and self.get_duration(activity) is not None:
                    self.update_family(activity)
        elif activity.kind == "job":
            self.update_family(activity)
            self._setup_time = 0.0
            self._last_job_end = max(self._last_job_end, activity.end)
            self._update_job_totals(activity)
        self._update_window(activity)
        if activity.end >= self.end_time:
            self.end_time = activity.end
            self.last_activity = activity

    def update_family(self, activity: Activity) -> None:
        self._family = self.shop_index.find_family(activity)

    def _has_resources_with_hours(self, activity: Activity) -> bool:
        resources = self.resolve_activity(activity).resources
        return bool(resources and self.shop_index.select_resources_with_hours(resources))

    def _compute_work_time(self, activity: Activity, start: float, end: float) -> float:
        """Return the time in which `activity` can proceed from `start` to `end`; negative if `end` comes first."""
        if self._has_resources_with_hours(activity):
            calendar = self.get_work_calendar(activity)
            return calendar.compute_open_time(start, end) - calendar.compute_open_time(end, start)
        return self.find_position(end).cumulative_open_time - self.find_position(start).cumulative_open_time

    def _list_work_intervals(self, activity: Activity, start: float) -> list[list[float]]:
        """Return the interval from `start` to the end of `activity`, without its pauses for resources."""
        if not self._has_resources_with_hours(activity):
            return [[start, activity.end]]
        return self.get_work_calendar(activity).clip_intervals(np.array([[start, activity.end]], float))[0].tolist()

    def _has_started(self, activity: Activity) -> bool:
        return self.now is not None and activity.start < self.now

    def _get_required_setup_time(self, operation: int) -> float:
        family = self.shop_index.operation_families[operation]
        return float(get_setup_time(self.shop_index.setup_times, self.machine_index, self._family, family))

    def _can_start_operation(self, operation: int, start: float, tolerance: float) -> bool:
        record = self._record
        if start < self.shop_index.shop.jobs.release[self.shop_index.operation_jobs[operation]] - tolerance:
            return False
        if record.firm and maintenance_windows.is_overdue(
            record.basis, self._window_start, record.window, self.end_time, start - tolerance
        ):
            return False
        if abs(self._setup_time - self._get_required_setup_time(operation)) > 2 * tolerance:
            return False
        if (status := self.shop_index.shop.routes.status) is None:
            return True
        pinned_machine, pinned_start = status[["pinned_machine", "pinned_start"]][operation].item()
        is_at_pinned_start = math.isnan(pinned_start) or abs(start - pinned_start) <= tolerance
        return pinned_machine in (-1, self.machine_index) and is_at_pinned_start

    def _compute_deviation(self, maintenance: Activity) -> float:
        shop_index = self.shop_index
        record = self._record
        shop_index.extend_calendar(self._window_start)  # earliness is the open time until then
        start = self.find_position(maintenance.start).time
        times = (self._window_start, record.window, self.end_time, start, maintenance.end)
        return float(
            maintenance_windows.compute_deviation(shop_index.calendar, self.machine_index, record.basis, *times)
        )

    def _update_totals(self, activity: Activity) -> None:
        shop_index = self.shop_index
        record = self._record
        totals = self._totals
        has_started = self._has_started(activity)
        idle_start = max(self.end_time, self.now or 0.0)
        work_start = idle_start if has_started else activity.start
        if activity.kind == "service" and self._maintenance:
            deviation = 0.0 if has_started else self._compute_deviation(activity)
            totals["service_deviation"] += record.weight * deviation
            self._windows[activity.machine, activity.start] = self._window_start, deviation
        elif activity.kind == "setup":
            totals["setup_time"] += self._compute_work_time(activity, work_start, activity.end)
        idle_power = get_idle_power(record.idle_power, self.is_used, shop_index.shop.on_from_start)
        self._add_energy(idle_power, idle_start, activity.start)
        pause_start = work_start
        for start, end in self._list_work_intervals(activity, work_start):
            self._add_energy(record.idle_power, pause_start, start)
            self._add_energy(self.get_power(activity), start, end)
            pause_start = end
        self._add_energy(record.idle_power, pause_start, activity.end)
        self.is_used = True

    def _add_energy(self, power: float, start: float, end: float) -> None:
        energy_use = meter_interval(self.shop_index.calendar, power, self.find_position(start), self.find_position(end))
        self._totals["energy"] += float(energy_use.energy)
        self._totals["cost"] += float(energy_use.cost)

    def _update_job_totals(self, activity: Activity) -> None:
        """A job counts on the machine of its last operation."""
        shop_index = self.shop_index
        assignment = self.resolve_activity(activity)
        job_index = assignment.job_index
        totals = self._totals
        totals["makespan"] = max(totals["makespan"], activity.end)
        if job_index is None or is_history(activity, self.now):
            return
        if assignment.operation != shop_index.get_operations(job_index)[-1]:
            return
        completion = compute_ready_time(shop_index, assignment, activity.end)
        totals["makespan"] = max(totals["makespan"], completion)
        jobs = shop_index.shop.jobs
        weight = float(jobs.weight[job_index])
        tardiness = max(0.0, completion - float(jobs.due[job_index]))
        totals["job_tardiness"] += weight * tardiness
        totals["flowtime"] += weight * (completion - float(jobs.release[job_index]))
        if tardiness > ROUNDING_TOLERANCE:
            totals["late_jobs"] += 1

    def _update_window(self, activity: Activity) -> None:
        """The initial window already reflects history up to the end of the last maintenance."""
        if (maintenance := self._maintenance) is None:
            return
        record = self._record
        has_started = self._has_started(activity)
        if activity.kind == "service":
            if not has_started or activity.end > maintenance.last_end + self.shop_index.get_tolerance(activity.end):
                self._window_start = maintenance_windows.compute_next_window(
                    record.basis, self._window_start, activity.end, record.interval
                )
        elif activity.kind == "job" and (not has_started or activity.end > maintenance.last_end):
            ready_time = self.end_time
            for start, end in self._list_work_intervals(activity, activity.start):
                positions = self.find_position(start), self.find_position(end)._replace(time=end)
                times = (self._window_start, ready_time, *positions)
                self._window_start = float(
                    maintenance_windows.compute_window_after_job(
                        self.shop_index.calendar, self.machine_index, record.basis, *times
                    )
                )
                ready_time = end
        else:
            self._window_start = maintenance_windows.compute_window_after_pause(
                record.basis, self._window_start, self.end_time, max(self.end_time, activity.end)
            )
