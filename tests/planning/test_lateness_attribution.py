import pytest
from checked_plans import create_activity, create_checked_plan
from shops import create_settings, read_tables

import paretoshop

MACHINES = [{"machine": "A"}, {"machine": "B"}]


def get_lateness(tables, *starts):
    """Each of `starts` has the arguments of `create_activity`."""
    shop = read_tables({"machines": MACHINES} | tables)
    plan = create_checked_plan(shop, [create_activity(*start) for start in starts])
    return {row.name: round(row.lateness, 4) for row in plan.bottlenecks() if row.lateness}


def test_weighted_lateness_of_a_queued_job_is_attributed_to_its_machine():
    jobs = [{"job": "y", "time": 4}, {"job": "x", "time": 2, "due": 3, "weight": 2}]
    assert get_lateness({"jobs": jobs}, ("A", "y", 1, 0), ("A", "x", 1, 4)) == {"A": 6}


def test_lateness_that_the_job_would_have_alone_is_lead_time():
    jobs = [{"job": "y", "time": 1}, {"job": "x", "time": 5, "due": 3}]
    assert get_lateness({"jobs": jobs}, ("A", "y", 1, 0), ("A", "x", 1, 1)) == {"lead time": 2, "A": 1}


def test_lateness_is_divided_in_proportion_to_the_waits():
    tables = {
        "jobs": [{"job": "x", "due": 6}, {"job": "y"}, {"job": "z"}],
        "operations": [
            {"job": "x", "step": 1, "machine": "A", "time": 2},
            {"job": "x", "step": 2, "machine": "B", "time": 2},
            {"job": "y", "step": 1, "machine": "A", "time": 1},
            {"job": "z", "step": 1, "machine": "B", "time": 6},
        ],
    }
    # x waits 1 at A and 3 at B, and is late by 2.
    starts = [("A", "y", 1, 0), ("A", "x", 1, 1), ("B", "z", 1, 0), ("B", "x", 2, 6)]
    assert get_lateness(tables, *starts) == {"B": 1.5, "A": 0.5}


def test_wait_behind_a_job_that_lacks_a_resource_is_attributed_to_that_resource():
    tables = {
        "jobs": [
            {"job": "y", "time": 4, "requires": "Operator"},
            {"job": "z", "time": 1, "requires": "Operator"},
            {"job": "x", "time": 1, "due": 1},
        ],
        "secondary_resources": [{"resource": "Operator"}],
    }
    starts = [("A", "y", 1, 0, "Operator"), ("B", "z", 1, 4, "Operator"), ("B", "x", 1, 5, "")]
    assert get_lateness(tables, *starts) == {"Operator": 4, "B": 1}


def test_pause_is_attributed_to_the_resource_that_is_off_duty():
    tables = {
        "jobs": [{"job": "y", "time": 10, "requires": "Operator"}, {"job": "x", "time": 1, "due": 1}],
        "secondary_resources": [{"resource": "Operator", "start": "00:00", "end": "08:00"}],
        "settings": create_settings(time_unit="hours"),
    }
    assert get_lateness(tables, ("A", "y", 1, 0, "Operator"), ("A", "x", 1, 26, "")) == {"Operator": 16, "A": 10}


def test_lateness_passes_to_the_machine_at_which_a_predecessor_waited():
    jobs = [{"job": "y", "time": 4}, {"job": "part", "time": 3}, {"job": "x", "time": 1, "due": 3, "after": "part"}]
    starts = [("A", "y", 1, 0), ("A", "part", 1, 4), ("B", "x", 1, 7)]
    assert get_lateness({"jobs": jobs}, *starts) == {"A": 4, "lead time": 1}


@pytest.mark.parametrize(("settings", "cause"), [({"power_limit": 10}, "power limit"), ({"horizon": 9}, "idle time")])
def test_wait_at_an_idle_machine_is_not_attributed_to_it(settings, cause):
    jobs = [{"job": "y", "time": 4, "power": 6}, {"job": "x", "time": 1, "due": 2, "power": 6}]
    tables = {"jobs": jobs, "settings": create_settings(**settings)}
    assert get_lateness(tables, ("A", "y", 1, 0), ("B", "x", 1, 4)) == {cause: 3}


def test_downtime_is_attributed_to_the_machine():
    tables = {"jobs": [{"job": "x", "time": 2, "due": 7, "release": 4}, {"job": "y", "time": 1}]}
    tables["downtime"] = [{"machine": "A", "start": 5, "end": 9}]
    assert get_lateness(tables, ("B", "y", 1, 0), ("A", "x", 1, 4)) == {"A": 3}


@pytest.mark.parametrize("seed", range(1, 5))
def test_attributed_lateness_adds_up_to_the_job_tardiness(seed):
    shop = paretoshop.random_routed_shop(25, 6, 3, features="all", due_factor=1.1, seed=seed)
    plan = paretoshop.plan(shop, evaluations=0).baseline
    amounts = [row.lateness for row in plan.bottlenecks() if not row.kind.endswith("group")]
    assert plan.values["job_tardiness"] > 0
    assert sum(amounts) == pytest.approx(plan.values["job_tardiness"], rel=1e-5)
    assert all(0 <= row.load <= row.capacity + 1e-6 for row in plan.loads("day"))
