"""Computes `flowtime`, `setup_time` and `peak_power` from activity rows, whether or not the search measured them."""

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.planning.activity_rows import MAINTENANCE, convert_to_rows
from paretoshop.planning.initial_state import InitialState
from paretoshop.runtime.arrays import Floats, Records, create_records, define_record_type
from paretoshop.runtime.jit import inline, kernel, unsigned
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.timing.calendar_index import CalendarIndex, compute_open_time, find_segment

_DECIMALS = 9  # hides the rounding errors in differences of times and powers
_INITIAL_CHANGES_PER_ROW = 4

_MACHINE_POWER = define_record_type(idle="f8", maintenance="f8")
_POWER_CHANGE = define_record_type(time="f8", amount="f8")


class RowObjectives:
    """The values include the fixed activities, and exclude any time before a re-plan's `now`."""

    def __init__(self, shop: Shop, initial_state: InitialState, calendar: CalendarIndex | None) -> None:
        self._shop = shop
        self._calendar = calendar
        self._now = float(initial_state.now or 0.0)
        self._fixed_rows = convert_to_rows(shop, initial_state.fixed_activities, {})
        self._machine_powers = create_records(
            _MACHINE_POWER,
            len(shop.machines),
            idle=[machine.idle_power for machine in shop.machines],
            maintenance=[machine.maintenance.power if machine.maintenance else 0.0 for machine in shop.machines],
        )
        self._mode_powers = np.array(shop.routes.power)
        self._changes = np.empty(_INITIAL_CHANGES_PER_ROW * len(shop.jobs), _POWER_CHANGE)

    def compute_values(self, rows: Records) -> dict[str, float]:
        """`rows` are the free activities, sorted by machine and time."""
        if len(self._fixed_rows):
            rows = np.concatenate([self._fixed_rows, rows], dtype=rows.dtype)
            rows = rows.take(np.argsort(rows["machine"], kind="stable"))
        is_job = (rows["job"] != MAINTENANCE) & ~rows["is_setup"]
        job_indices = rows["job"][is_job]
        jobs = self._shop.jobs
        return {
            "flowtime": float(jobs.weight[job_indices] @ (rows["end"][is_job] - jobs.release[job_indices])),
            "setup_time": round(_sum_setup_times(self._calendar, rows, self._now), _DECIMALS),
            "peak_power": round(self._compute_peak_power(rows), _DECIMALS),
        }

    def _compute_peak_power(self, rows: Records) -> float:
        inputs = (self._calendar, rows, self._machine_powers, self._mode_powers, self._shop.on_from_start, self._now)
        while (count := _collect_power_changes(*inputs, self._changes)) > len(self._changes):
            self._changes = np.empty(2 * count, _POWER_CHANGE)
        changes = self._changes[:count]
        order = np.argsort(changes["time"])
        is_last_of_instant = np.diff(changes["time"][order]) > TIME_TOLERANCE
        return float(changes["amount"][order].cumsum()[:-1].max(initial=0.0, where=is_last_of_instant))


@kernel
def _sum_setup_times(calendar: CalendarIndex | None, rows: Records, now: float) -> float:
    total = 0.0
    for row in rows:
        if row.is_setup:
            total += compute_open_time(calendar, row.machine, max(row.start, now), row.end)
    return total


@inline
def _append_interval(changes: Records, count: int, start: float, end: float, power: float) -> int:
    if start >= end or power == 0:
        return count
    if count + 2 <= len(changes):
        changes[count].time = start
        changes[count].amount = power
        changes[count + 1].time = end
        changes[count + 1].amount = -power
    return count + 2


@inline
def _append_open_intervals(
    calendar: CalendarIndex | None,
    machine_index: int,
    changes: Records,
    count: int,
    start: float,
    end: float,
    power: float,
) -> int:
    if calendar is None:
        return _append_interval(changes, count, start, end, power)
    segment_index = find_segment(calendar, machine_index, start)
    while True:
        segment = calendar.segments[unsigned(segment_index)]
        count = _append_interval(changes, count, max(start, segment.start), min(end, segment.end), power)
        if segment.end >= end:
            return count
        segment_index += 1


@kernel
def _collect_power_changes(
    calendar: CalendarIndex | None,
    rows: Records,
    machine_powers: Records,
    mode_powers: Floats,
    on_from_start: bool,
    now: float,
    changes: Records,
) -> int:
    """Return the number of changes, which includes those that did not fit into `changes`."""
    count = 0
    previous_machine = -1
    previous_end = now
    for row in rows:
        idle_power = machine_powers[row.machine].idle
        start = max(row.start, now)
        if row.machine != previous_machine:
            previous_end = now if on_from_start else start
        if row.job == MAINTENANCE:
            power = machine_powers[row.machine].maintenance
        else:
            power = idle_power if row.is_setup else mode_powers[row.mode]
        if previous_end < start:
            count = _append_open_intervals(calendar, row.machine, changes, count, previous_end, start, idle_power)
        count = _append_open_intervals(calendar, row.machine, changes, count, start, row.end, power)
        previous_machine = row.machine
        previous_end = row.end
    return count
