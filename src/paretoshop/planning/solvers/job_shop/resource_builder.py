"""Builds the kernel data of secondary resources and power, and the calendars of work that needs them."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from paretoshop.model.calendar import Calendar, complement_intervals
from paretoshop.model.resources import Requirement
from paretoshop.model.shop import Machine, Plant, Shop
from paretoshop.model.step_function import StepFunction, compute_capacity
from paretoshop.planning.row_loads import compute_power, compute_resource_use
from paretoshop.planning.solvers.job_shop.problem import CAPACITY, DEMAND, NO_CALENDAR, REQUIREMENT, RESOURCE, Resources
from paretoshop.planning.solvers.job_shop.resource_profile import RESERVATION
from paretoshop.runtime.arrays import Ints, Records, compute_offsets, create_records

type _Intervals = tuple[tuple[float, float], ...]


class ResourceBuilder:
    """Past `extent`, a resource has its highest capacity and is open."""

    def __init__(self, shop: Shop, plant: Plant, extent: float) -> None:
        self._shop = shop
        self._plant = plant
        self._extent = extent
        self._requirement_indices: dict[Requirement, int] = {(): 0}
        self._capacities = [compute_capacity(resource, plant.clock, 0.0, extent) for resource in plant.resources]
        hours_indices: dict[_Intervals, int] = {}
        self._hours_indices = [
            hours_indices.setdefault(self._list_closed_intervals(capacity), len(hours_indices))
            if resource.has_working_hours
            else NO_CALENDAR
            for resource, capacity in zip(plant.resources, self._capacities, strict=True)
        ]
        self._closed_intervals = list(hours_indices)
        # Each calendar is that of a machine with a set of working hours. The machines' own come first.
        self._calendar_keys = [(machine.calendar, frozenset[int]()) for machine in plant.machines]
        self._calendar_indices: dict[tuple[Calendar, frozenset[int]], int] = {}
        self._intersections: dict[tuple[int, int], int] = {}

    def _list_closed_intervals(self, capacity: StepFunction) -> _Intervals:
        intervals = np.column_stack([capacity.times[:-1], capacity.times[1:]])[capacity.levels[:-1] > 0]
        return tuple(map(tuple, complement_intervals(intervals, 0.0, self._extent).tolist()))

    def add_requirement(self, machine_index: int, requirement: Requirement) -> int:
        """Return its index, and create the calendar of each combination of alternatives."""
        calendars = {machine_index}
        for demand in requirement:
            hours = sorted({self._hours_indices[resource] for resource in demand.alternatives})
            calendars = {self._intersect_calendar(calendar, index) for calendar in sorted(calendars) for index in hours}
        return self._requirement_indices.setdefault(requirement, len(self._requirement_indices))

    def _intersect_calendar(self, calendar_index: int, hours_index: int) -> int:
        if hours_index == NO_CALENDAR:
            return calendar_index
        if (calendar_index, hours_index) not in self._intersections:
            calendar, hours = self._calendar_keys[calendar_index]
            key = (calendar, hours | {hours_index})
            if key not in self._calendar_indices:
                self._calendar_indices[key] = len(self._calendar_keys)
                self._calendar_keys.append(key)
            self._intersections[calendar_index, hours_index] = self._calendar_indices[key]
        return self._intersections[calendar_index, hours_index]

    def extend_plant(self) -> Plant:
        """Return the plant with a further machine for each intersection, so that its calendar index has them all."""
        machines = list(self._plant.machines)
        for calendar, hours in self._calendar_keys[len(machines) :]:
            closed = tuple(interval for index in sorted(hours) for interval in self._closed_intervals[index])
            machines.append(Machine("", calendar=replace(calendar, downtime=calendar.downtime + closed)))
        return replace(self._plant, machines=tuple(machines))

    def build_resources(self, fixed_rows: Records, now: float, has_power: bool) -> Resources:
        demands = [demand for requirement in self._requirement_indices for demand in requirement]
        capacities = [self._list_capacities(capacity) for capacity in self._capacities]
        power_limit = self._plant.power_limit * self._plant.clock.energy_factor
        capacities.append([(-math.inf, power_limit), (math.inf, 0.0)])
        work_calendars = np.zeros((len(self._calendar_keys), len(self._closed_intervals)), np.int64)
        for key, calendar_index in self._intersections.items():
            work_calendars[key] = calendar_index
        demand_counts = list(map(len, self._requirement_indices))
        alternative_counts = [len(demand.alternatives) for demand in demands]
        capacity_counts = np.array(list(map(len, capacities)))
        return Resources(
            requirements=create_records(
                REQUIREMENT, len(demand_counts), first_demand=_get_starts(demand_counts), demand_count=demand_counts
            ),
            demands=create_records(
                DEMAND,
                len(demands),
                first_alternative=_get_starts(alternative_counts),
                alternative_count=alternative_counts,
                amount=[demand.amount for demand in demands],
            ),
            alternatives=np.array([resource for demand in demands for resource in demand.alternatives], np.int64),
            resources=create_records(
                RESOURCE,
                len(capacities),
                hours_index=[*self._hours_indices, NO_CALENDAR],
                first_capacity=_get_starts(capacity_counts),
                capacity_count=capacity_counts - 1,
            ),
            capacities=np.array([step for steps in capacities for step in steps], CAPACITY),
            work_calendars=work_calendars,
            fixed_loads=self._list_fixed_loads(fixed_rows, now, has_power),
            has_power=has_power,
        )

    def _list_capacities(self, capacity: StepFunction) -> list[tuple[float, float]]:
        steps = {0.0: 0.0} | dict(zip(capacity.times.tolist(), capacity.levels.tolist(), strict=True))
        steps[self._extent] = float(capacity.levels.max(initial=0.0))
        changes = [(-math.inf, steps[0.0])]
        for time, amount in steps.items():
            if amount != changes[-1][1]:
                changes.append((time, amount))
        return [*changes, (math.inf, 0.0)]

    def _list_fixed_loads(self, rows: Records, now: float, has_power: bool) -> Records:
        loads = compute_resource_use(self._shop, rows, now) if len(rows) else {}
        if has_power and len(rows):
            power = compute_power(self._shop, rows, now)
            loads[len(self._capacities)] = StepFunction(power.times, power.levels * self._plant.clock.energy_factor)
        reservations = [
            (resource, start, end, level)
            for resource, (times, levels) in loads.items()
            for start, end, level in zip(times[:-1], times[1:], levels[:-1], strict=True)
        ]
        return np.array(reservations, RESERVATION)


def _get_starts(counts: Iterable[int]) -> Ints:
    return compute_offsets(list(counts))[:-1]
