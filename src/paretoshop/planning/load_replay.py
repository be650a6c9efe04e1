"""Replays the use of secondary resources and of power, to find where an activity would exceed a capacity."""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from paretoshop.model.resources import NO_RESOURCE
from paretoshop.model.schedule import Activity
from paretoshop.model.shop_index import ShopIndex
from paretoshop.model.step_function import attach_levels, compute_capacity, sum_segments
from paretoshop.planning.machine_replay import MachineReplay
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

_POWER = -2  # instead of the index of a resource


class Load(NamedTuple):
    resource: int
    start: float
    end: float
    amount: float


class Overload(NamedTuple):
    """An interval throughout which a load does not fit. It may last longer than that load."""

    start: float
    end: float


class _Profile:
    """A step function that can be updated. `levels[i]` holds from `times[i]` to `times[i + 1]`."""

    def __init__(self, times: Iterable[float] = (), levels: Iterable[float] = (), initial_level: float = 0.0) -> None:
        self._times = [-math.inf, *times, math.inf]
        self._levels = [initial_level, *levels]

    def get_segment(self, time: float) -> tuple[float, float]:
        """Return the level at `time`, and until when it holds."""
        index = bisect.bisect_right(self._times, time)
        return self._levels[index - 1], self._times[index]

    def add_level(self, start: float, end: float, amount: float) -> None:
        for index in range(self._split_segment(start), self._split_segment(end)):
            self._levels[index] += amount

    def _split_segment(self, time: float) -> int:
        """Return the index of the segment that starts at `time`."""
        index = bisect.bisect_left(self._times, time)
        if self._times[index] != time:
            self._times.insert(index, time)
            self._levels.insert(index, self._levels[index - 1])
        return index


class LoadReplay:
    """The load of each resource so far, and the total power from `now` on."""

    def __init__(self, shop_index: ShopIndex, now: float) -> None:
        self._shop_index = shop_index
        self._now = now
        self._loads = defaultdict[int, _Profile](_Profile)
        shop = shop_index.shop
        power_limit = _Profile(initial_level=shop.plant.power_limit * shop.clock.energy_factor)
        self._capacities = {_POWER: (power_limit, -math.inf, math.inf)}  # each with the interval where it is valid

    def list_loads(
        self, replay: MachineReplay, activity: Activity, waiting_machines: Iterable[MachineReplay] = ()
    ) -> list[Load]:
        """Return the loads of `activity` as the next one of `replay`. Those of one resource do not overlap.

        They include the idle power that `waiting_machines` draw meanwhile, after their activities so far.
        """
        loads = self.list_resource_loads(replay, activity)
        if self._shop_index.shop.plant.power_limit < math.inf and activity.end > self._now:
            loads += self._list_power_loads(replay, activity, waiting_machines)
        return loads

    def list_resource_loads(self, replay: MachineReplay, activity: Activity) -> list[Load]:
        assignment = replay.resolve_activity(activity)
        amounts = defaultdict[int, float](float)
        for demand, resource in zip(assignment.requirement, assignment.resources, strict=True):
            if resource != NO_RESOURCE:
                amounts[resource] += demand.amount
        loads = []
        for resource, amount in amounts.items():
            intervals = np.array([[activity.start, activity.end]], float)
            if self._shop_index.shop.plant.resources[resource].has_working_hours:
                intervals = replay.get_work_calendar(activity).clip_intervals(intervals)[0]
            loads += [Load(resource, start, end, amount) for start, end in intervals.tolist()]
        return loads

    def add_loads(self, loads: Iterable[Load]) -> None:
        for resource, start, end, amount in loads:
            self._loads[resource].add_level(start, end, amount)

    def find_overload(self, loads: Iterable[Load], since: float) -> Overload | None:
        """Return the first interval from `since` on in which one of `loads` does not fit in addition to the others."""
        return min(filter(None, (self._find_load_overload(load, since) for load in loads)), default=None)

    def _find_load_overload(self, load: Load, since: float) -> Overload | None:
        time = max(load.start, since)
        if time >= load.end:
            return None
        capacities = self._get_capacities(load.resource, time, load.end)
        tolerance = self._shop_index.get_tolerance(load.end)
        while time < load.end:
            used, used_until = self._loads[load.resource].get_segment(time)
            capacity, capacity_until = capacities.get_segment(time)
            until = min(used_until, capacity_until)
            if used + load.amount > capacity + ROUNDING_TOLERANCE and min(until, load.end) - time > tolerance:
                return Overload(time, until)
            time = until
        return None

    def _get_capacities(self, resource: int, start: float, end: float) -> _Profile:
        profile, since, until = self._capacities.get(resource, (None, 0.0, 0.0))
        if profile is None or start < since or end > until:
            shop = self._shop_index.shop
            since = min(since, 2 * start)
            until = max(until, 2 * end)
            capacity = compute_capacity(shop.plant.resources[resource], shop.clock, since, until)
            profile = _Profile(capacity.times.tolist(), capacity.levels.tolist())
            self._capacities[resource] = profile, since, until
        return profile

    def _list_power_loads(
        self, replay: MachineReplay, activity: Activity, waiting_machines: Iterable[MachineReplay]
    ) -> list[Load]:
        """Include the idle time before `activity`, in which its machine is on only because `activity` follows."""
        start = max(activity.start, self._now)
        on_since = min(start, max(replay.end_time, self._now)) if self._is_on(replay) else start
        work_intervals = replay.get_work_calendar(activity).clip_intervals(np.array([[start, activity.end]], float))[0]
        machine_calendar = self._shop_index.get_work_calendar(replay.machine_index)
        on_intervals = machine_calendar.clip_intervals(np.array([[on_since, activity.end]], float))[0]
        records = self._shop_index.machine_records
        idle_power = records[replay.machine_index].idle_power
        # Like the solver, this reserves the idle power of a waiting machine even while that is closed.
        reserved = [
            (max(start, other.end_time), activity.end, records[other.machine_index].idle_power)
            for other in waiting_machines
            if other is not replay and self._is_on(other)
        ]
        segments = [
            attach_levels(on_intervals, idle_power),
            attach_levels(work_intervals, replay.get_power(activity) - idle_power),
            np.array(reserved, float).reshape(-1, 3),
        ]
        times, levels = (array.tolist() for array in sum_segments(np.concatenate(segments)))
        return [Load(_POWER, *segment) for segment in zip(times, times[1:], levels, strict=False) if segment[2] > 0]

    def _is_on(self, replay: MachineReplay) -> bool:
        return replay.is_used or self._shop_index.shop.on_from_start
