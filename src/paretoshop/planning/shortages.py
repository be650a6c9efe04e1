"""Finds the secondary resource or the power limit that kept an activity of a plan from starting earlier."""

import bisect
import functools
import math
from typing import Any

import numpy as np

from paretoshop.model.resources import NO_RESOURCE
from paretoshop.model.step_function import StepFunction, compute_capacity
from paretoshop.planning.activity_rows import get_requirement
from paretoshop.planning.plan_profiles import PlanProfiles
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import TIME_TOLERANCE

POWER_SHORTAGE = -2  # instead of the index of a resource


def _get_level(function: StepFunction, time: float) -> float:
    index = bisect.bisect_right(function.times.data, time)
    return float(function.levels[index - 1]) if index else 0.0


class ShortageFinder:
    def __init__(self, profiles: PlanProfiles) -> None:
        self._profiles = profiles
        self._shop = shop = profiles.shop
        self._rows = rows = profiles.rows
        self._requirement_fields: Any = rows[["machine", "mode", "is_setup", "resources"]]
        self.has_limits = bool(shop.plant.resources) or shop.plant.power_limit < math.inf

    @functools.cached_property
    def _capacities(self) -> list[StepFunction]:
        extent = float(self._rows["end"].max())
        return [compute_capacity(resource, self._shop.clock, 0.0, extent) for resource in self._shop.plant.resources]

    @functools.cached_property
    def _power_on_times(self) -> Floats:
        power_on_times = np.full(len(self._shop.machines), math.inf)
        np.minimum.at(power_on_times, self._rows["machine"], 0.0 if self._shop.on_from_start else self._rows["start"])
        return power_on_times

    def get_amounts(self, row_index: int) -> dict[int, float]:
        """Return the amount that the row uses, by resource index."""
        machine_index, mode, is_setup, resources = self._requirement_fields.item(row_index)
        requirement = get_requirement(self._shop, machine_index, mode, is_setup)
        amounts: dict[int, float] = {}
        for demand, resource in zip(requirement, resources.tolist(), strict=False):
            if resource != NO_RESOURCE:
                amounts[resource] = amounts.get(resource, 0.0) + demand.amount
        return amounts

    def find_shortage(self, row_index: int, time: float, setup_index: int | None = None) -> int | None:
        """Return the resource that the row lacks to run at `time`, POWER_SHORTAGE, or None.

        Its machine is then idle, or runs `setup_index`.
        """
        own_amounts = {} if setup_index is None else self.get_amounts(setup_index)
        for resource, amount in self.get_amounts(row_index).items():
            load = _get_level(self._profiles.resource_use[resource], time) - own_amounts.get(resource, 0.0)
            if load + amount > _get_level(self._capacities[resource], time) + TIME_TOLERANCE:
                return resource
        return POWER_SHORTAGE if self._exceeds_power_limit(row_index, time) else None

    def describe_shortage(self, row_index: int, time: float, setup_index: int | None = None) -> str:
        """Return the result of `find_shortage` as a phrase, or ""."""
        if (resource := self.find_shortage(row_index, time, setup_index)) is None:
            return ""
        if resource == POWER_SHORTAGE:
            return "power (the power limit is reached)"
        is_present = (
            self.get_amounts(row_index)[resource] <= _get_level(self._capacities[resource], time) + TIME_TOLERANCE
        )
        return f"{self._shop.plant.resources[resource].name} ({'in use elsewhere' if is_present else 'not available'})"

    def _exceeds_power_limit(self, row_index: int, time: float) -> bool:
        power_limit = self._shop.plant.power_limit
        if power_limit == math.inf:
            return False
        machine_index, mode, is_setup, _ = self._requirement_fields.item(row_index)
        idle_power = self._shop.machines[machine_index].idle_power
        required_power = idle_power if is_setup else self._shop.routes.power[mode]
        own_power = idle_power if time >= self._power_on_times[machine_index] else 0.0
        other_power = _get_level(self._profiles.power, time) - own_power
        return bool(other_power + required_power > power_limit + TIME_TOLERANCE)
