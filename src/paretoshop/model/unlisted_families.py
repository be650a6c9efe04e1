"""Records the family of each step with a plan, and restores it for steps that have since left the tables."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paretoshop.model.resolved_schedule import find_operations
from paretoshop.model.schedule import Activity, group_by_machine
from paretoshop.model.schedule_table import ScheduleTable
from paretoshop.model.shop import FamilyValues, SetupTable, Shop
from paretoshop.model.shop_index import NO_INDEX, get_shop_index

type _StepKey = tuple[str, float | None]  # a job name and a step

_DEFAULT_STEP = 1.0


class FamilySnapshots(NamedTuple):
    attributes: tuple[str, ...]  # see `SetupTable`
    jobs: Mapping[str, Mapping[float, FamilyValues]]  # by job name and step


def snapshot_families(shop: Shop) -> FamilySnapshots | None:
    """Return None for a shop without setups. Unlisted steps are included, since they stay in a re-plan's history."""
    if (table := shop.plant.setup_table) is None:
        return None
    values = _list_family_values(table)
    names = (shop.jobs.names[job_index] for job_index in shop.routes.get_operation_jobs().tolist())
    keys = zip(names, shop.routes.operation_number.tolist(), strict=True)
    jobs: dict[str, dict[float, FamilyValues]] = {}
    for (name, step), family in (
        *table.unlisted_families.items(),
        *zip(keys, shop.operation_families.tolist(), strict=True),
    ):
        if family < len(values):  # a scenario draws families that have no name
            jobs.setdefault(name, {})[_DEFAULT_STEP if step is None else step] = values[family]
    return FamilySnapshots(table.attributes, jobs)


def restore_unlisted_families(shop: Shop, schedule: ScheduleTable, recorded: FamilySnapshots | None) -> Shop:
    """Return `shop` with the `recorded` families of the steps in the numeric `schedule` that it no longer lists."""
    table = shop.plant.setup_table
    if table is None or table.rebuild is None or recorded is None or set(recorded.attributes) != set(table.attributes):
        return shop
    columns = list(map(recorded.attributes.index, table.attributes))
    unlisted: dict[_StepKey, FamilyValues] = {}
    for activity in _list_unlisted_activities(shop, schedule):
        steps = recorded.jobs.get(activity.job, {})
        step = next(iter(steps)) if activity.step is None and len(steps) == 1 else activity.step
        if step is not None and step in steps and (activity.job, activity.step) not in table.unlisted_families:
            unlisted[activity.job, activity.step] = tuple(steps[step][column] for column in columns)
    return _add_families(shop, tuple(unlisted.items())) if unlisted else shop


def _list_family_values(table: SetupTable) -> Sequence[FamilyValues]:
    return table.combinations or [(name,) for name in (*table.families, *table.other_families)]


def _list_unlisted_activities(shop: Shop, schedule: ScheduleTable) -> list[Activity]:
    """Of each machine's history, return only the last, so that repeated re-plans do not grow the setup table."""
    _, operations = find_operations(get_shop_index(shop, []), schedule)
    unlisted_rows = np.flatnonzero(schedule.kind.find_equal("job") & (operations == NO_INDEX))
    now = schedule.rescheduling_time
    selected: list[Activity] = []
    for unlisted in group_by_machine(schedule.select_rows(unlisted_rows).list_activities()).values():
        history_count = sum(now is not None and entry.start < now for entry in unlisted)
        selected += unlisted[max(0, history_count - 1) :]
    return selected


@functools.lru_cache(maxsize=1)  # the checker caches its look-up tables by the identity of the shop
def _add_families(shop: Shop, additions: tuple[tuple[_StepKey, FamilyValues], ...]) -> Shop:
    """A new family may match a pattern or be a new combination, so the table is rebuilt and renumbered."""
    old_table = shop.plant.setup_table
    assert old_table is not None and old_table.rebuild is not None
    old_values = _list_family_values(old_table)
    unlisted = {key: old_values[family] for key, family in old_table.unlisted_families.items()} | dict(additions)
    used_families = np.unique(shop.operation_families)
    table, families = old_table.rebuild([*(old_values[family] for family in used_families), *unlisted.values()])
    new_indices = np.zeros(len(old_values), np.int64)
    new_indices[used_families] = families[: len(used_families)]
    table = replace(table, unlisted_families=dict(zip(unlisted, families[len(used_families) :].tolist(), strict=True)))
    routes = shop.routes
    return replace(
        shop,
        plant=replace(shop.plant, setup_table=table),
        jobs=replace(shop.jobs, family=new_indices[shop.jobs.families]),
        routes=routes if routes.family is None else replace(routes, family=new_indices[routes.family]),
    )
