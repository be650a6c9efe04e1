import pytest
from rescheduling_cases import (
    ROUTED_PLAN,
    create_downtime,
    create_job,
    get_intervals,
    read_routed_shop,
    read_shop,
)

from paretoshop import Activity
from paretoshop.planning.rescheduling_state import create_rescheduling_state


def get_retained(shop, earlier, now, freeze=0):
    state = create_rescheduling_state(shop, earlier, now, freeze)
    return get_intervals(state.history + state.fixed_activities)


def test_an_undisturbed_plan_keeps_all_that_has_started():
    state = create_rescheduling_state(read_routed_shop(), ROUTED_PLAN, 5)
    assert get_intervals(state.history) == {"a:1": (0, 4), "b:1": (0, 3)}
    assert get_intervals(state.fixed_activities) == {"b:2": (4, 12)}
    assert state.free_operations.tolist() == [1]


@pytest.mark.parametrize(
    ("changes", "tables"), [({"a:1": {"time": 6}}, {}), ({}, {"downtime": create_downtime("A", 1, 3)})]
)
def test_a_delay_reaches_the_next_step_on_another_machine(changes, tables):
    retained = get_retained(read_routed_shop(changes, **tables), ROUTED_PLAN, 9)
    assert retained == {"a:1": (0, 6), "b:2": (6, 14), "b:1": (0, 3), "a:2": (8, 12)}


def test_a_step_is_free_while_the_previous_one_is_on_a_machine_that_is_down():
    shop = read_routed_shop({"a:1": {"done": "50%"}}, downtime=create_downtime("A", 2, 20))
    state = create_rescheduling_state(shop, ROUTED_PLAN, 9)
    assert get_intervals(state.fixed_activities) == {"a:1": (0, 22)}
    assert state.job_progress[0] == (23, 0)


def test_a_step_after_one_that_has_not_started_is_free():
    assert get_retained(read_routed_shop({"a:1": {"done": 0}}), ROUTED_PLAN, 11) == {"b:1": (0, 3)}


def test_a_step_that_waits_for_its_job_does_not_delay_one_that_is_known_to_have_started():
    operations = [
        {"job": "a", "step": 1, "machine": "A", "time": 2, "done": 0},
        {"job": "a", "step": 2, "machine": "B", "time": 2},
        {"job": "b", "step": 1, "machine": "B", "time": 4, "done": "25%"},
    ]
    earlier = [
        Activity("A", "job", "a", 1, 0, 2),
        Activity("B", "job", "a", 2, 2, 4),
        Activity("B", "job", "b", 1, 4, 8),
    ]
    assert get_retained(read_shop(operations), earlier, 5) == {"b:1": (4, 8)}


@pytest.mark.parametrize(("now", "expected"), [(4.5, (5, 0)), (3.5, (4.5, 0))])
def test_a_step_that_is_done_cures_from_its_planned_end_or_from_now(now, expected):
    state = create_rescheduling_state(read_routed_shop({"a:1": {"done": "yes"}}), ROUTED_PLAN, now)
    assert state.job_progress[0] == expected


def test_a_delay_reaches_an_assembly():
    operations = [{"job": "part", "machine": "A", "time": 5}, {"job": "assembly", "machine": "B", "time": 4}]
    transport = [{"from": "A", "to": "OUT", "time": 1}, {"from": "IN", "to": "B", "time": 1}]
    shop = read_shop(operations, {"assembly": {"after": "part"}}, transport=transport)
    earlier = [Activity("A", "job", "part", 1, 0, 3), Activity("B", "job", "assembly", 1, 5, 9)]
    assert get_retained(shop, earlier, 8) == {"part:1": (0, 5), "assembly:1": (7, 11)}


def test_a_started_setup_stays_and_sets_the_family_although_its_job_is_delayed():
    setups = [{"machine": "B", "from": "blue", "to": "red", "time": 2}]
    jobs = {"a": {"family": "red"}, "b": {"family": "blue"}}
    shop = read_routed_shop(jobs=jobs, setups=setups, downtime=create_downtime("A", 1, 20))
    setup = Activity("B", "setup", "a", 2, 3, 5)
    state = create_rescheduling_state(shop, [*ROUTED_PLAN, setup], 7)
    assert setup in state.history
    assert state.machine_histories[1].family == shop.jobs.family[0]


def test_a_step_that_is_not_splittable_restarts_after_downtime():
    shop = read_routed_shop({"a:1": {"splittable": "no"}}, downtime=create_downtime("A", 1, 2))
    assert get_retained(shop, ROUTED_PLAN, 3)["a:1"] == (2, 6)


MOULDED_PLAN = [create_job("A", "a", 0, 4, "Mould"), create_job("B", "b", 4, 8, "Mould")]


def read_moulding_shop(first_time=4, **tables):
    operations = [
        {"job": "a", "machine": "A|C", "time": first_time, "requires": "Mould"},
        {"job": "b", "machine": "B", "time": 4, "requires": "Mould"},
    ]
    return read_shop(operations, secondary_resources=[{"resource": "Mould"}], **tables)


@pytest.mark.parametrize(("now", "expected"), [(5, {"a:1": (0, 6)}), (7, {"a:1": (0, 6), "b:1": (6, 10)})])
def test_a_delay_reaches_work_that_shares_a_resource(now, expected):
    assert get_retained(read_moulding_shop(6), MOULDED_PLAN, now) == expected


def test_work_whose_mould_goes_into_repair_is_free_but_stays_on_its_machine():
    state = create_rescheduling_state(read_moulding_shop(downtime=create_downtime("Mould", 2, 9)), MOULDED_PLAN, 2)
    assert (state.free_operations.tolist(), state.pinned_machine.tolist()) == ([0, 1], [0, -1])


def test_the_later_of_two_running_steps_stops_if_they_exceed_the_power_limit():
    operations = [{"job": name, "machine": name.upper(), "time": 4, "power": 3} for name in "ab"]
    earlier = [Activity("A", "job", "a", 1, 0, 4), Activity("B", "job", "b", 1, 1, 5)]
    assert get_retained(read_shop(operations, settings={"power_limit": 5}), earlier, 2) == {"a:1": (0, 4)}


@pytest.mark.parametrize("downtime", [[], create_downtime("C", 0, 8)])
def test_running_steps_leave_the_idle_power_for_a_machine_that_stays_on(downtime):
    machines = [{"machine": "A"}, {"machine": "B"}, {"machine": "C", "idle_power": 1}]
    operations = [{"job": name, "machine": name.upper(), "time": 4, "power": 3} for name in "abc"]
    shop = read_shop(operations, settings={"power_limit": 6, "power_on": "start"}, machines=machines, downtime=downtime)
    earlier = [
        Activity(name.upper(), "job", name, 1, start, start + 4) for name, start in (("a", 0), ("b", 1), ("c", 9))
    ]
    assert get_retained(shop, earlier, 2) == {"a:1": (0, 4)}


def test_a_frozen_step_is_not_fixed_while_the_previous_one_is_free():
    retained = get_retained(read_routed_shop({"a:1": {"done": 0}}), ROUTED_PLAN, 1, freeze=20)
    assert retained == {"b:1": (0, 3)}
