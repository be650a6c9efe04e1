"""The constraints on what machines share: secondary resources and the power supply."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.model.load_profiles import IDLE, LoadProfile, build_resource_profiles
from paretoshop.model.resources import NO_RESOURCE, Demand, Resource
from paretoshop.model.schedule import has_resource_use
from paretoshop.model.shop_index import NO_INDEX
from paretoshop.model.step_function import list_capacity_segments, sum_segments
from paretoshop.runtime.arrays import Floats, expand_ranges
from paretoshop.validation.timeline import Timeline, list_rows
from paretoshop.validation.violations import Violation, create_violation, describe_activity

_LEVEL_TOLERANCE = 1e-6
_MAX_LISTED_ACTIVITIES = 5


class _Overload(NamedTuple):
    interval: str
    load: float  # at the time of the largest excess, like the remaining fields
    capacity: float
    activities: str


def check_resource_use(timeline: Timeline) -> Iterator[Violation]:
    """The field `uses` has one term for each demand of its activity, and no other."""
    meets_requirement = timeline.placements.map_to_array(lambda placement: placement.meets_requirement, bool)
    is_ineligible = timeline.is_job & (timeline.mode == NO_INDEX)
    for row in list_rows(timeline.is_checked & ~meets_requirement & ~is_ineligible):
        yield create_violation(timeline, row, _describe_mismatch(timeline, row))


def _describe_mismatch(timeline: Timeline, row: int) -> str:
    resources = timeline.shop.plant.resources
    activity = timeline.table.get_activity(row)
    choice = timeline.placements[row].choice
    uses = timeline.shop_index.parse_resource_use(activity)
    if unknown := [use.name for use in uses if use.resource == NO_RESOURCE]:
        return f"uses {quote_value(unknown[0])}, which is not a resource of the shop"
    if not has_resource_use(activity):
        pairs = zip(choice.requirement, choice.resources, strict=True)
        choices = " and ".join(_describe_demand(resources, demand) for demand, chosen in pairs if chosen == NO_RESOURCE)
        return f"needs {choices}; name the choice in the column uses"
    required = " and ".join(_describe_demand(resources, demand) for demand in choice.requirement)
    return f"needs {required or 'no resource'}, but uses {quote_value(activity.uses) if uses else 'none'}"


def _describe_demand(resources: tuple[Resource, ...], demand: Demand) -> str:
    names = " or ".join(quote_value(resources[index].name) for index in demand.alternatives)
    for group in resources[demand.alternatives[0]].group.split("|") if len(demand.alternatives) > 1 else ():
        members = {index for index, resource in enumerate(resources) if group in resource.group.split("|")}
        if group and members == set(demand.alternatives):
            names = f"a member of {quote_value(group)}"
    return names if demand.amount == 1 else f"{demand.amount:.12g} of {names}"


def check_capacities(timeline: Timeline) -> Iterator[Violation]:
    """From now on, the use of each resource is within its capacity."""
    shop = timeline.shop
    if not shop.plant.resources:
        return
    since = timeline.now or 0.0
    until = min(timeline.last_end, timeline.shop_index.max_calendar_time)
    for index, profile in build_resource_profiles(shop, timeline.loads, since).items():
        resource = shop.plant.resources[index]
        capacity = list_capacity_segments(resource, shop.clock, since, max(since, until))
        for overload in _find_overloads(timeline, profile, capacity):
            yield Violation(
                f"resource {quote_value(resource.name)} is over its capacity {overload.interval}, with "
                f"{overload.load:.6g} in use and {overload.capacity:.6g} available: {overload.activities}"
            )


def check_power_limit(timeline: Timeline) -> Iterator[Violation]:
    """From now on, the power of all machines is within `power_limit`."""
    shop = timeline.shop
    if shop.plant.power_limit == np.inf:
        return
    capacity = np.array([[timeline.now or 0.0, timeline.last_end, shop.plant.power_limit]])
    unit = " kW" if shop.clock.is_dated else ""
    for overload in _find_overloads(timeline, timeline.power_profile, capacity):
        yield Violation(
            f"power is over the power_limit of {overload.capacity:.6g}{unit} {overload.interval}, and reaches "
            f"{overload.load:.6g}{unit}: {overload.activities or 'idle machines'}"
        )


def _find_overloads(timeline: Timeline, profile: LoadProfile, capacity: Floats) -> Iterator[_Overload]:
    """Yield each maximal interval in which `profile` exceeds the sum of the segments `capacity`."""
    shop_index = timeline.shop_index
    times, excess = sum_segments(np.concatenate([profile.segments, capacity * [1, 1, -1]]))
    # A step shorter than the tolerance comes from rounded times, and neither starts nor ends an overload.
    steps = np.flatnonzero(np.diff(times) > shop_index.get_tolerance(timeline.last_end))
    edges = np.flatnonzero(np.diff(excess[steps] > _LEVEL_TOLERANCE, prepend=False, append=False)).reshape(-1, 2)
    if not len(edges):
        return
    peaks = np.array([steps[first + excess[steps[first:stop]].argmax()] for first, stop in edges])
    peak_times = times[peaks]
    loads = sum_segments(profile.segments).get_levels(peak_times)
    capacities = sum_segments(capacity).get_levels(peak_times)
    format_time = shop_index.shop.clock.format_time
    for (first, stop), load, available, users in zip(
        edges, loads, capacities, _list_users(profile, peak_times), strict=True
    ):
        interval = f"from {format_time(times[steps[first]])} to {format_time(times[steps[stop - 1] + 1])}"
        rows = timeline.checked_rows[users[:_MAX_LISTED_ACTIVITIES]].tolist()
        activities = ", ".join(f"{describe_activity(timeline, row)} on {timeline.table.machine[row]}" for row in rows)
        if len(users) > _MAX_LISTED_ACTIVITIES:
            activities += f" and {len(users) - _MAX_LISTED_ACTIVITIES} more"
        yield _Overload(interval, load, available, activities)


def _list_users(profile: LoadProfile, times: Floats) -> list[list[int]]:
    """Return the loads that draw something at each of the ascending `times`, largest first."""
    is_active = (profile.owners != IDLE) & (profile.segments[:, 2] > 0)
    start, end, level = profile.segments[is_active].T
    owners = profile.owners[is_active]
    order = np.lexsort([owners, -level])
    time_indices, segments = expand_ranges(np.searchsorted(times, start[order]), np.searchsorted(times, end[order]))
    users: list[dict[int, None]] = [{} for _ in times]
    for time_index, owner in zip(time_indices.tolist(), owners[order][segments].tolist(), strict=True):
        users[time_index][owner] = None
    return list(map(list, users))
