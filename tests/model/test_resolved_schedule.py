import random

import pytest
from routed_shops import draw_routed_tables
from shops import read_tables

from paretoshop import Activity
from paretoshop.model.resolved_schedule import ResolvedSchedule
from paretoshop.model.schedule import attach_resource_use, group_by_machine
from paretoshop.model.schedule_table import tabulate_schedule
from paretoshop.model.shop_index import NO_INDEX


def draw_activity(rng, shop):
    start = rng.randint(0, 20)
    activity = Activity(
        rng.choice([*(machine.name for machine in shop.machines), "unknown"]),
        rng.choice(["job", "job", "setup", "service", "now"]),
        rng.choice([*shop.jobs.names, "unknown"]),
        rng.choice([*shop.routes.operation_number.tolist(), None, 0.5, 1000]),
        start,
        rng.choice([None, start + rng.randint(0, 6)]),
    )
    if shop.plant.resources and rng.random() < 0.7:
        return attach_resource_use(activity, rng.choice(shop.plant.resources).name)
    return activity


@pytest.mark.parametrize("seed", range(20))
def test_columns_equal_the_look_up_of_each_activity(seed):
    rng = random.Random(seed)
    shop = read_tables(draw_routed_tables(rng))
    schedule = [draw_activity(rng, shop) for _ in range(80)]
    resolved = ResolvedSchedule(shop, tabulate_schedule(schedule).convert_dates(shop.clock))
    by_machine = group_by_machine(resolved.shop_index.fill_steps(schedule))
    activities = [activity for sequence in by_machine.values() for activity in sequence]
    assert resolved.table.list_activities() == activities
    for row, activity in enumerate(activities):
        indices = (resolved.machine[row], resolved.job[row], resolved.operation[row], resolved.mode[row])
        _, choice, meets_requirement = resolved.placements[row]
        actual = (*(None if index == NO_INDEX else index for index in indices), *choice, meets_requirement)
        assert actual == resolved.shop_index.resolve_activity(activity)
