"""The timeline that constraints and objectives read: a resolved schedule with the state of each machine over time.

The machine transition here deliberately repeats those of the solvers and of `planning.machine_replay`, so that an
error in one of them shows up as a violation.
"""

import functools
import math
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np

from paretoshop.model.calendar import complement_intervals
from paretoshop.model.load_profiles import LoadProfile, Loads, build_power_profile, compute_activity_powers
from paretoshop.model.resolved_schedule import ResolvedSchedule
from paretoshop.model.schedule_table import ScheduleTable
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import NO_INDEX
from paretoshop.model.work_calendar import WorkCalendar, measure_open_times
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.timing import maintenance_windows


def list_rows(mask: np.ndarray) -> list[int]:
    return np.flatnonzero(mask).tolist()


@dataclass
class MachineTimeline:
    """A machine of the shop that the schedule names, and its state after its last activity."""

    name: str
    machine_index: int
    rows: slice
    record: SimpleNamespace  # see `model.kernel_data.build_machine_records`
    calendar: WorkCalendar  # closed during the schedule's breakdowns
    has_breakdowns: bool
    end_time: float = 0.0
    last_job_end: float = -math.inf
    window_start: float = math.inf  # of the next maintenance


class Timeline(ResolvedSchedule):
    """Each array has one element for each row, and every blank end is filled in.

    A value is meaningful only in the rows of `is_timed`. Constraints apply to those of `is_checked`.
    """

    def __init__(self, shop: Shop, table: ScheduleTable) -> None:
        super().__init__(shop, table)
        self.is_breakdown = self.table.kind.find_equal("breakdown")
        self.is_timed = (self.machine != NO_INDEX) & ~self.is_breakdown
        self._failures: dict[int, tuple[tuple[float, float], ...]] = {}  # by machine
        self._failure_calendars: dict[tuple[int, ...], WorkCalendar] = {}
        self.machines = self._create_machines()
        self.calendars = self.placements.map_values(
            lambda placement: self._get_calendar(placement.machine_index, placement.choice.resources)
        )
        now = -math.inf if self.now is None else self.now
        self.duration_start = np.where(self.has_progress, self.start.clip(now), self.start)  # of `duration`
        self._fill_ends()
        self.tolerance = self.shop_index.get_tolerance(self.end)
        self.open_time = measure_open_times(self.start, self.end, self.calendars)
        self.is_reversed = self.end < self.start - self.tolerance
        self.has_started = self.start < now
        self.is_history = self.has_started & (self.end <= now)  # it affects only the states
        self.is_checked = self.is_timed & ~self.is_history
        is_operation = self.is_checked & self.is_job & (self.operation != NO_INDEX)
        self.is_upcoming = is_operation & ~self.has_started & ~self.is_reversed  # operations that have yet to start
        # The state of the machine before each row.
        self.previous_end = np.zeros(len(self))  # the latest end so far, from time 0 on
        self.window_start = np.full(len(self), math.inf)
        self.window_end = np.full(len(self), math.inf)
        self.deviation = np.zeros(len(self))  # of maintenance from its window; 0 if it has started
        for machine in self.machines:
            self._track_ends(machine)
            if maintenance := shop.machines[machine.machine_index].maintenance:
                self._track_windows(machine, maintenance.last_end)

    def _create_machines(self) -> list[MachineTimeline]:
        machines = []
        for name, rows in self.list_machine_rows().items():
            if (index := self.shop_index.machine_indices.get(name)) is not None:
                self._failures[index] = failures = self._list_failures(rows)
                record = self.shop_index.machine_records[index]
                calendar = self._get_calendar(index, ())
                machines.append(MachineTimeline(name, index, rows, record, calendar, bool(failures)))
        return machines

    def _list_failures(self, rows: slice) -> tuple[tuple[float, float], ...]:
        """Return the intervals in which breakdowns stop a machine. As in a simulation, a setup or service goes on."""
        intervals = self.table.times[rows]
        has_end = ~np.isnan(self.end[rows])
        breakdowns = intervals[has_end & self.is_breakdown[rows]]
        if not len(breakdowns):
            return ()
        since, until = breakdowns.min(), breakdowns.max()
        uninterrupted = intervals[has_end & (self.is_setup[rows] | self.is_service[rows])]
        running = np.concatenate([complement_intervals(breakdowns, since, until), uninterrupted])
        return tuple(map(tuple, complement_intervals(running, since, until).tolist()))

    def _get_calendar(self, machine_index: int, resources: tuple[int, ...]) -> WorkCalendar:
        if not (failures := self._failures.get(machine_index)):
            return self.shop_index.get_work_calendar(machine_index, resources)
        plant = self.shop.plant
        key = (machine_index, *self.shop_index.select_resources_with_hours(resources))
        if key not in self._failure_calendars:
            planned = plant.machines[machine_index].calendar
            actual = replace(planned, downtime=planned.downtime + failures)
            self._failure_calendars[key] = WorkCalendar(plant, actual, [plant.resources[index] for index in key[1:]])
        return self._failure_calendars[key]

    def _fill_ends(self) -> None:
        """`end` is a view of `table.times`, so the table is filled too."""
        for row in list_rows(np.isnan(self.end) & self.is_timed & ~np.isnan(self.duration)):
            self.end[row] = self.calendars[row].compute_work_end(self.duration_start.item(row), self.duration.item(row))
        np.copyto(self.end, self.start, where=np.isnan(self.end))

    def _track_ends(self, machine: MachineTimeline) -> None:
        rows = machine.rows
        end_times = np.maximum.accumulate(np.where(self.is_timed[rows], self.end[rows], 0.0).clip(0.0))
        self.previous_end[rows][1:] = end_times[:-1]
        machine.end_time = end_times.item(-1)
        machine.last_job_end = float(self.end[rows].max(where=self.is_job[rows], initial=-math.inf))

    def _track_windows(self, machine: MachineTimeline, last_maintenance_end: float) -> None:
        record = machine.record
        moves_window = (self.is_timed if record.basis == maintenance_windows.RUNNING else self.is_service)[machine.rows]
        window_starts = [record.last_end + record.interval]
        for row in (machine.rows.start + np.flatnonzero(moves_window)).tolist():
            if self.is_service[row] and not self.has_started[row]:
                self.deviation[row] = self._compute_deviation(machine, row, window_starts[-1])
            window_starts.append(self._compute_next_window(record, row, window_starts[-1], last_maintenance_end))
        self.window_start[machine.rows] = np.array(window_starts)[moves_window.cumsum() - moves_window]
        self.window_end[machine.rows] = self.window_start[machine.rows] + record.window
        machine.window_start = window_starts[-1]

    def _compute_deviation(self, machine: MachineTimeline, row: int, window_start: float) -> float:
        record = machine.record
        start, end = self.table.times[row].tolist()
        self.shop_index.extend_calendar(max(window_start, end))  # earliness is the open time until then
        times = (window_start, record.window, self.previous_end.item(row), start, end)
        calendar = self.shop_index.calendar
        return maintenance_windows.compute_deviation(calendar, machine.machine_index, record.basis, *times)

    def _compute_next_window(
        self, record: SimpleNamespace, row: int, window_start: float, last_maintenance_end: float
    ) -> float:
        """Return the window's start after `row`. The first window reflects history up to `last_maintenance_end`."""
        end = self.end.item(row)
        previous_end = self.previous_end.item(row)
        if self.is_service[row]:
            if self.has_started[row] and end <= last_maintenance_end + self.tolerance[row]:
                return window_start
            return maintenance_windows.compute_next_window(record.basis, window_start, end, record.interval)
        if not maintenance_windows.needs_more_processing(record.basis, window_start, previous_end):
            return window_start
        remaining = window_start - previous_end
        if not self.is_job[row] or (self.has_started[row] and end <= last_maintenance_end):
            return max(previous_end, end) + remaining
        processed = self.open_time.item(row)
        if remaining > processed + ROUNDING_TOLERANCE:
            return end + (remaining - processed)
        return self.calendars[row].compute_work_end(self.start.item(row), remaining)

    @functools.cached_property
    def work_start(self) -> Floats:
        """The first open time from the start."""
        work_starts = np.empty(len(self))
        for calendar, rows in self.calendars.group_rows():
            work_starts[rows] = calendar.find_next_open_times(self.start[rows])
        return work_starts

    @functools.cached_property
    def ready_time(self) -> Floats:
        return self.end + self.wait

    @functools.cached_property
    def is_done(self) -> np.ndarray:
        """By operation: whether it, or a later step of its job, is reported done."""
        return ~self.shop.routes.is_open

    @functools.cached_property
    def checked_rows(self) -> Ints:
        return np.flatnonzero(self.is_checked)

    @functools.cached_property
    def loads(self) -> Loads:
        """The load of each of `checked_rows`."""
        rows = self.checked_rows
        powers = compute_activity_powers(self.shop, self.machine, self.mode, self.is_job, self.is_service)
        choices = self.placements.select_rows(rows).map_values(lambda placement: placement.choice)
        return Loads(
            self.machine[rows], self.table.times[rows], self.calendars.select_rows(rows), powers[rows], choices
        )

    @functools.cached_property
    def power_profile(self) -> LoadProfile:
        calendars = {machine.machine_index: machine.calendar for machine in self.machines}
        return build_power_profile(self.shop, self.loads, calendars, self.now or 0.0)

    @functools.cached_property
    def last_end(self) -> float:
        ends = self.end[~self.is_breakdown]
        return float(ends.max()) if len(ends) else 0.0
