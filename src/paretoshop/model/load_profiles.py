"""The power that a schedule draws, and the resources that it uses, over time. The checker and reports share this."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from paretoshop.model.categorical import Categorical, categorize
from paretoshop.model.resources import NO_RESOURCE, Requirement
from paretoshop.model.shop import Shop
from paretoshop.model.step_function import attach_levels
from paretoshop.model.work_calendar import WorkCalendar, clip_to_calendars
from paretoshop.runtime.arrays import Floats, Ints

IDLE = -1  # instead of the index of a load


class ResourceChoice(NamedTuple):
    requirement: Requirement
    resources: tuple[int, ...]  # chosen for each demand, or NO_RESOURCE


class Loads(NamedTuple):
    """What activities draw, with one row for each."""

    machine: Ints
    intervals: Floats  # rows of start and end
    calendars: Categorical[WorkCalendar]
    power: Floats  # while it proceeds, in the unit of the tables
    choices: Categorical[ResourceChoice]


class LoadProfile(NamedTuple):
    """`step_function.sum_segments` turns the segments into a function of time."""

    segments: Floats  # rows of start, end and level, which add up
    owners: Ints  # the index of each segment's load, or IDLE


def compute_activity_powers(
    shop: Shop, machines: Ints, modes: Ints, is_job: np.ndarray, is_service: np.ndarray
) -> Floats:
    """Return the power of each activity. A job whose mode is negative draws none, and other kinds draw idle power."""
    idle_powers = np.array([machine.idle_power for machine in shop.machines])
    service_powers = np.array(
        [machine.maintenance.power if machine.maintenance else machine.idle_power for machine in shop.machines]
    )
    job_powers = np.where(modes < 0, 0.0, shop.routes.power[modes])
    return np.where(is_job, job_powers, np.where(is_service, service_powers[machines], idle_powers[machines]))


def build_power_profile(
    shop: Shop, loads: Loads, machine_calendars: Mapping[int, WorkCalendar], since: float
) -> LoadProfile:
    """Return the power of all machines from `since` on. `machine_calendars` has each machine that has a load.

    A machine draws idle power while it is on and open. An activity adds its difference from that while it proceeds.
    """
    machines = loads.machine
    idle_powers = np.array([machine.idle_power for machine in shop.machines])
    intervals = loads.intervals.clip(min=since)
    on_intervals = np.full((len(shop.machines), 2), [since if shop.on_from_start else np.inf, since], float)
    np.minimum.at(on_intervals[:, 0], machines, intervals[:, 0])
    np.maximum.at(on_intervals[:, 1], machines, intervals[:, 1])
    used = np.flatnonzero(np.bincount(machines))
    idle_calendars = categorize([machine_calendars[index] for index in used.tolist()])
    idle_parts, idle_owners = clip_to_calendars(on_intervals[used], idle_calendars)
    work_parts, owners = clip_to_calendars(intervals, loads.calendars)
    added_powers = loads.power - idle_powers[machines]
    segments = [
        attach_levels(idle_parts, idle_powers[used[idle_owners]]),
        attach_levels(work_parts, added_powers[owners]),
    ]
    return LoadProfile(np.concatenate(segments), np.append(np.full(len(idle_parts), IDLE), owners))


def build_resource_profiles(shop: Shop, loads: Loads, since: float) -> dict[int, LoadProfile]:
    """Return the use from `since` on of each resource that has any, by resource index."""
    demands: dict[int, list[tuple[Ints, float]]] = {}
    for choice, rows in loads.choices.group_rows():
        for demand, resource in zip(choice.requirement, choice.resources, strict=False):
            if resource != NO_RESOURCE:
                demands.setdefault(resource, []).append((rows, demand.amount))
    profiles = {}
    for resource, entries in sorted(demands.items()):
        row_groups, group_amounts = zip(*entries, strict=True)
        rows = np.concatenate(row_groups)
        amounts = np.repeat(group_amounts, list(map(len, row_groups)))
        parts = loads.intervals[rows].clip(min=since)
        owners: Ints = np.arange(len(rows))
        if shop.plant.resources[resource].has_working_hours:
            parts, owners = clip_to_calendars(parts, loads.calendars.select_rows(rows))
        profiles[resource] = LoadProfile(attach_levels(parts, amounts[owners]), rows[owners])
    return profiles
