import random

import pytest

import paretoshop
from paretoshop import Activity
from paretoshop.planning.editing import PinConflictError, get_operation_key, import_schedule, move_operation

MACHINES = [{"machine": "Lathe"}, {"machine": "Mill"}]
JOBS = [{"job": name, "time": time, "due": 6} for name, time in (("x", 4), ("y", 2), ("z", 3))]


def create_plan(*rows, shop=None):
    shop = shop or paretoshop.read({"machines": MACHINES, "jobs": JOBS})
    return paretoshop.explain(shop, [Activity(*row) for row in rows]).to_plan_time()


@pytest.fixture
def plan():
    return create_plan(("Lathe", "job", "x", 1, 0, 4), ("Lathe", "job", "y", 1, 4, 6), ("Lathe", "job", "z", 1, 6, 9))


def get_positions(plan):
    return {activity.job: (activity.machine, activity.start) for activity in plan.schedule if activity.kind == "job"}


def test_operations_that_waited_for_a_moved_one_start_earlier(plan):
    edited = move_operation(plan, ("x", 1), "Mill", 1, [])
    assert get_positions(edited) == {"x": ("Mill", 1), "y": ("Lathe", 0), "z": ("Lathe", 2)}
    assert (plan.values["tardiness"], edited.values["tardiness"]) == (3, 0)


def test_operation_moved_to_the_start_of_another_goes_first(plan):
    edited = move_operation(plan, ("y", 1), "Lathe", 0, [])
    assert get_positions(edited) == {"y": ("Lathe", 0), "x": ("Lathe", 2), "z": ("Lathe", 6)}


def test_operation_moved_into_another_follows_it(plan):
    edited = move_operation(plan, ("z", 1), "Lathe", 1, [])
    assert get_positions(edited) == {"x": ("Lathe", 0), "z": ("Lathe", 4), "y": ("Lathe", 7)}


def test_deliberate_delay_is_kept():
    plan = create_plan(("Lathe", "job", "x", 1, 0, 4), ("Lathe", "job", "y", 1, 5, 7), ("Lathe", "job", "z", 1, 7, 10))
    assert get_positions(move_operation(plan, ("x", 1), "Mill", 0, []))["y"] == ("Lathe", 5)


def test_pinned_follower_keeps_its_start(plan):
    assert get_positions(move_operation(plan, ("x", 1), "Mill", 0, [("y", 1)]))["y"] == ("Lathe", 4)


def test_move_that_displaces_a_pinned_operation_is_refused(plan):
    with pytest.raises(PinConflictError, match="job 'y', which is pinned"):
        move_operation(plan, ("z", 1), "Lathe", 0, [("y", 1)])


def test_ineligible_machine_is_refused_with_the_eligible_ones(plan):
    with pytest.raises(paretoshop.InputError, match="cannot run on 'Saw', only on 'Lathe', 'Mill'"):
        move_operation(plan, ("x", 1), "Saw", 0, [])


def test_replanned_plan_keeps_its_past(plan):
    replanned = create_plan(("", "now", "", None, 1, 1), *plan.schedule)
    with pytest.raises(paretoshop.InputError, match="'x' has begun"):
        move_operation(replanned, ("x", 1), "Mill", 2, [])
    positions = get_positions(move_operation(replanned, ("z", 1), "Mill", 0, []))
    assert (positions["x"], positions["z"]) == (("Lathe", 0), ("Mill", 1))


def test_imported_schedule_names_a_misspelt_machine(plan):
    schedule = [plan.schedule[0]._replace(machine="Lahte"), *plan.schedule[1:]]
    with pytest.raises(paretoshop.InputError, match=r"machine 'Lahte' of job 'x'.*did you mean 'Lathe'"):
        import_schedule(plan, schedule)


def test_imported_schedule_from_another_replan_is_refused(plan):
    with pytest.raises(paretoshop.InputError, match="a plan from 2, not from 0"):
        import_schedule(plan, [Activity("", "now", "", None, 2, 2), *plan.schedule])


@pytest.mark.parametrize("example", ["press-shop", "gear-shop", "moulding-plant"])
def test_random_moves_give_valid_plans_with_the_operation_on_its_new_machine(example):
    plan = paretoshop.plan(paretoshop.read(example), evaluations=0).pick().to_plan_time()
    shop, routes, generator = plan.shop, plan.shop.routes, random.Random(1)
    for _ in range(12):
        row = generator.choice([row for row in plan.rows if row["job"] >= 0 and not row["is_setup"]])
        key = (shop.jobs.names[row["job"]], routes.operation_number[row["operation"]])
        machine = shop.machines[routes.machine[generator.choice(routes.get_modes(row["operation"]))]].name
        start = generator.uniform(0, row["start"] + row["end"])
        plan = move_operation(plan, key, machine, start, [])
        assert paretoshop.check(shop, plan.schedule).violations == []
        (moved,) = (entry for entry in plan.schedule if entry.kind == "job" and get_operation_key(entry) == key)
        assert moved.machine == machine
        assert moved.start >= start - 1e-6
