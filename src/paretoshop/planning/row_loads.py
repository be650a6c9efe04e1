"""The power and the resource use of a plan's activity rows, as functions of time."""

import numpy as np

from paretoshop.model.categorical import categorize
from paretoshop.model.load_profiles import (
    Loads,
    ResourceChoice,
    build_power_profile,
    build_resource_profiles,
    compute_activity_powers,
)
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import ShopIndex, get_shop_index
from paretoshop.model.step_function import StepFunction, sum_segments
from paretoshop.planning.activity_rows import MAINTENANCE, get_requirement, group_by_resource_use
from paretoshop.runtime.arrays import Floats, Ints, Records


def _list_loads(shop_index: ShopIndex, rows: Records) -> Loads:
    shop = shop_index.shop
    choices = []
    calendars = []
    group_indices = np.empty(len(rows), np.int64)
    for group_index, row_indices in enumerate(group_by_resource_use(shop, rows)):
        row = rows[row_indices[0]]
        machine_index, mode, is_setup = int(row["machine"]), int(row["mode"]), bool(row["is_setup"])
        requirement = get_requirement(shop, machine_index, mode, is_setup) if shop.plant.resources else ()
        resources = tuple(row["resources"][: len(requirement)].tolist())
        choices.append(ResourceChoice(requirement, resources))
        calendars.append(shop_index.get_work_calendar(machine_index, resources))
        group_indices[row_indices] = group_index
    is_service = (rows["mode"] == MAINTENANCE) & ~rows["is_setup"]
    return Loads(
        rows["machine"],
        np.column_stack([rows["start"], rows["end"]]),
        categorize(calendars).select_rows(group_indices),
        compute_activity_powers(shop, rows["machine"], rows["mode"], ~is_service & ~rows["is_setup"], is_service),
        categorize(choices).select_rows(group_indices),
    )


def clip_to_working_time(shop: Shop, rows: Records, since: float = 0.0) -> tuple[Floats, Ints]:
    """Return the intervals from `since` on in which the rows proceed, and the row index of each interval."""
    shop_index = get_shop_index(shop, [])
    intervals = np.column_stack([rows["start"], rows["end"]]).clip(min=since)
    all_parts = [np.empty((0, 2))]
    all_owners: list[Ints] = [np.empty(0, np.int64)]
    for row_indices in group_by_resource_use(shop, rows):
        row = rows[row_indices[0]]
        calendar = shop_index.get_work_calendar(int(row["machine"]), row["resources"].tolist())
        parts, owners = calendar.clip_intervals(intervals[row_indices])
        all_parts.append(parts)
        all_owners.append(row_indices[owners])
    return np.concatenate(all_parts), np.concatenate(all_owners)


def compute_power(shop: Shop, rows: Records, since: float = 0.0) -> StepFunction:
    """Return the power of all machines from `since` on, in the unit of the tables."""
    shop_index = get_shop_index(shop, [])
    calendars = {index: shop_index.get_work_calendar(index) for index in set(rows["machine"].tolist())}
    return sum_segments(build_power_profile(shop, _list_loads(shop_index, rows), calendars, since).segments)


def compute_resource_use(shop: Shop, rows: Records, since: float = 0.0) -> dict[int, StepFunction]:
    """Return the use from `since` on of each resource that has any, by resource index."""
    profiles = build_resource_profiles(shop, _list_loads(get_shop_index(shop, []), rows), since)
    return {resource: sum_segments(profile.segments) for resource, profile in profiles.items()}
