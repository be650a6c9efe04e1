"""Lets an activity that is under way continue with other resources, where its own are down or no longer required."""

import itertools
from collections.abc import Iterator

from paretoshop.model.resources import NO_RESOURCE, Requirement, format_resource_use
from paretoshop.model.schedule import Activity, Schedule, attach_resource_use
from paretoshop.model.shop_index import Assignment, ShopIndex
from paretoshop.planning.load_replay import LoadReplay
from paretoshop.planning.machine_replay import MachineReplay
from paretoshop.planning.shop_replay import ShopReplay

_MAX_CANDIDATES = 200  # combinations of resources, for one requirement


class ResourceSubstitution:
    def __init__(self, shop_index: ShopIndex, replay: ShopReplay, earlier: Schedule, now: float) -> None:
        self._shop_index = shop_index
        self._replay = replay
        self._now = now
        # A substitute must not be taken from other work that is under way, but has not been replayed yet.
        self._planned_loads = LoadReplay(shop_index, now)
        for activity in earlier if shop_index.resource_indices else ():
            if activity.start < now < activity.end and (machine := replay.machines.get(activity.machine)):
                self._planned_loads.add_loads(self._planned_loads.list_resource_loads(machine, activity))

    def find_substitute(self, activity: Activity, stop_time: float) -> Activity | None:
        """Return the feasible variant of `activity` that ends first; None if it needs none or has none.

        `activity` starts before now, and its work until `stop_time` counts as done.
        """
        machine = self._replay.machines[activity.machine]
        assignment = machine.resolve_activity(activity)
        if assignment.meets_requirement and all(self._is_up(resource, activity) for resource in assignment.resources):
            return None
        duration = machine.get_duration(activity)
        work_time = machine.get_work_calendar(activity).compute_open_time(activity.start, min(stop_time, self._now))
        done_fraction = min(1.0, work_time / duration) if duration else 1.0
        candidates = (
            self._retime_candidate(machine, attach_resource_use(activity, uses), done_fraction)
            for uses in self._generate_uses(activity, assignment)
        )
        feasible = (
            candidate for candidate in candidates if candidate and self._is_feasible(machine, candidate, assignment)
        )

        def get_sort_key(candidate: Activity) -> tuple[float, int]:
            return candidate.end, len(set(machine.resolve_activity(candidate).resources) - set(assignment.resources))

        return min(feasible, key=get_sort_key, default=None)

    def _is_up(self, resource: int, activity: Activity) -> bool:
        """Return whether `resource` has no downtime during the rest of `activity`."""
        capacities = self._shop_index.shop.plant.resources[resource].capacities
        downtime = (interval for capacity in capacities for interval in capacity.calendar.downtime)
        return not any(start < activity.end and end > self._now for start, end in downtime)

    def _generate_uses(self, activity: Activity, assignment: Assignment) -> Iterator[str]:
        """Yield the `uses` texts of all choices, first those that keep the resources of `assignment` that are up."""
        shop = self._shop_index.shop
        requirements: list[Requirement] = [assignment.requirement]
        if activity.kind == "job" and assignment.operation is not None and assignment.machine_index is not None:
            modes = self._shop_index.list_modes(assignment.operation, assignment.machine_index)
            requirements = list(map(shop.get_mode_requirement, modes))
        kept = [index for index in assignment.resources if index != NO_RESOURCE and self._is_up(index, activity)]
        for requirement in requirements:
            choices = [sorted(demand.alternatives, key=lambda index: index not in kept) for demand in requirement]
            for chosen in itertools.islice(itertools.product(*choices), _MAX_CANDIDATES):
                yield format_resource_use(shop.plant.resources, requirement, list(chosen))

    def _retime_candidate(self, machine: MachineReplay, candidate: Activity, done_fraction: float) -> Activity | None:
        """A schedule has one row for an activity, so its start is postponed until no more than `done_fraction` fits."""
        if (duration := machine.get_duration(candidate)) is None:
            return None
        calendar = machine.get_work_calendar(candidate)
        surplus = calendar.compute_open_time(candidate.start, self._now) - done_fraction * duration
        if surplus > self._shop_index.get_tolerance(self._now) and not machine.has_partial_progress(candidate):
            start = calendar.find_next_open_time(calendar.compute_work_end(candidate.start, surplus))
            candidate = candidate._replace(start=start)
        candidate = candidate._replace(end=machine.compute_end_time(candidate))
        return candidate if candidate.start < self._now < candidate.end else None

    def _is_feasible(self, machine: MachineReplay, candidate: Activity, original: Assignment) -> bool:
        if not self._replay.can_append(candidate):
            return False
        loads = self._planned_loads.list_resource_loads(machine, candidate)
        new_loads = [load for load in loads if load.resource not in original.resources]
        return self._planned_loads.find_overload(new_loads, self._now) is None
