import random

import pytest
from planning.solvers.job_shop.cp_sat_oracle import solve_routed_front
from routed_shops import ORACLE_FEATURES, draw_features, draw_routed_tables
from shops import create_settings

import paretoshop
from paretoshop.errors import InfeasibleError

OBJECTIVES = ["tardiness", "energy", "makespan", "flowtime", "setup_time", "peak_power", "late_jobs"]
UNCOUPLED_FEATURES = {"alternatives", "transport", "wait", "after", "setups"}


def read_flow_shop(jobs, machines=({"machine": "A"}, {"machine": "B"}), **tables):
    """Each job takes 2 on A, and then 3 on B."""
    operations = [
        {"job": job["job"], "step": step, "machine": machine, "time": time}
        for job in jobs
        for step, machine, time in ((1, "A", 2), (2, "B", 3))
    ]
    return paretoshop.read({"machines": list(machines), "jobs": jobs, "operations": operations, **tables})


def get_starts(plan):
    return {(activity.job, activity.step): activity.start for activity in plan.schedule if activity.kind == "job"}


@pytest.mark.parametrize("seed", range(60))
def test_plans_are_valid_and_have_the_values_of_the_checker(seed):
    rng = random.Random(seed)
    features = draw_features(rng, probability=rng.choice([0.15, 0.4, 0.7]))
    tables = draw_routed_tables(rng, features, job_count=rng.randint(1, 10), has_decimals=seed % 3 == 0)
    shop = paretoshop.read(tables)
    objectives = rng.sample([*OBJECTIVES, "cost"] if "tariff" in features else OBJECTIVES, rng.randint(1, 3))
    result = paretoshop.plan(shop, objectives=objectives, evaluations=3000, workers=1)
    for plan in (result.baseline, result.plans[0], result.plans[-1]):
        validation = paretoshop.check(shop, plan.schedule)
        assert validation.violations == []
        assert {name: plan.values[name] for name in validation.objectives} == pytest.approx(validation.objectives)


@pytest.mark.parametrize(
    ("seed", "objectives", "features"),
    [
        (1, ("tardiness", "energy"), UNCOUPLED_FEATURES),
        (2, ("makespan", "energy"), UNCOUPLED_FEATURES),
        (3, ("flowtime", "setup_time"), UNCOUPLED_FEATURES),
        (4, ("tardiness", "peak_power"), {"alternatives", "pools", "tools"}),
        (5, ("tardiness", "energy"), {"alternatives", "fractions", "resource_modes", "power_limit"}),
        (6, ("makespan", "peak_power"), {"alternatives", "transport", "after", "tools"}),
    ],
)
def test_tiny_front_equals_that_of_cp_sat(seed, objectives, features):
    assert features <= set(ORACLE_FEATURES)
    tables = draw_routed_tables(random.Random(seed), features, job_count=4, max_step_count=2)
    expected = [[plan.objectives[name] for name in objectives] for plan in solve_routed_front(tables, objectives)]
    result = paretoshop.plan(paretoshop.read(tables), objectives=objectives, evaluations=400_000)
    assert result.points.tolist() == expected


@pytest.mark.parametrize("objectives", ["tardiness,energy", "tardiness", "makespan"])
def test_evaluation_budget_gives_the_same_plans_on_any_number_of_workers(objectives):
    shop = paretoshop.random_routed_shop(100, 9, 5, features="setups,assemblies")
    first, second = (
        paretoshop.plan(shop, objectives=objectives, evaluations=60_000, workers=workers) for workers in (1, 3)
    )
    assert [plan.schedule for plan in first.plans] == [plan.schedule for plan in second.plans]


def test_workers_that_share_a_run_give_a_valid_plan():
    shop = paretoshop.random_routed_shop(160, 9, 5, features="all")
    result = paretoshop.plan(shop, objectives="tardiness", evaluations=42_000)
    validation = paretoshop.check(shop, result.plans[0].schedule)
    assert validation.violations == []
    assert validation.objectives["tardiness"] < result.baseline.values["tardiness"]


def test_machine_starts_late_to_save_idle_energy():
    machines = [{"machine": "A"}, {"machine": "B", "power": 1, "idle_power": 1}]
    shop = read_flow_shop([{"job": "J1"}, {"job": "J2", "release": 20}], machines)
    (plan,) = paretoshop.plan(shop, objectives="energy", evaluations=5000).plans
    assert plan.values["energy"] == 6


def test_work_waits_for_cheap_hours():
    machines = [{"machine": "A"}, {"machine": "B", "power": 1}]
    tariff = [{"start": 0, "end": 10, "price": 5}, {"start": 10, "end": 100, "price": 1}]
    shop = read_flow_shop([{"job": "J1", "due": 13}], machines, tariff=tariff)
    (plan,) = paretoshop.plan(shop, objectives="tardiness,cost", evaluations=5000).plans
    assert (plan.values["tardiness"], plan.values["cost"]) == (0, 3)


def test_urgent_job_yields_to_the_predecessor_of_a_pinned_step():
    operations = [
        {"job": "urgent", "step": 1, "machine": "A", "time": 2},
        {"job": "pinned", "step": 1, "machine": "A", "time": 2},
        {"job": "pinned", "step": 2, "machine": "B", "time": 3, "pinned_start": 2},
    ]
    jobs = [{"job": "urgent", "due": 0, "weight": 9}, {"job": "pinned"}]
    shop = paretoshop.read({"machines": [{"machine": "A"}, {"machine": "B"}], "jobs": jobs, "operations": operations})
    (plan,) = paretoshop.plan(shop, objectives="tardiness", evaluations=1000).plans
    assert get_starts(plan) == {("pinned", 1): 0, ("urgent", 1): 2, ("pinned", 2): 2}


def test_horizon_that_no_plan_meets_is_reported():
    shop = read_flow_shop([{"job": "J1"}, {"job": "J2"}], settings=create_settings(horizon=7))
    with pytest.raises(InfeasibleError, match="ends at 8, past the horizon at 7"):
        paretoshop.plan(shop, evaluations=100)


def test_bound_that_no_plan_meets_is_reported():
    with pytest.raises(InfeasibleError, match="makespan at most 7; the nearest has makespan 8"):
        paretoshop.plan(read_flow_shop([{"job": "J1"}, {"job": "J2"}]), at_most={"makespan": 7}, evaluations=100)


@pytest.mark.parametrize("name", ["energy", "peak_power", "setup_time"])
def test_every_plan_meets_a_bound_that_the_first_plan_exceeds(name):
    shop = paretoshop.random_routed_shop(12, 6, 3, features="setups")
    bound = 0.95 * paretoshop.plan(shop, evaluations=0).baseline.values[name]
    result = paretoshop.plan(shop, objectives="tardiness,flowtime", at_most={name: bound}, evaluations=20_000)
    assert max(plan.values[name] for plan in result.plans) <= bound


def test_front_is_no_worse_than_the_given_rules(tmp_path):
    shop = paretoshop.random_routed_shop(40, 6, 4, features="setups,waits")
    rules = tmp_path / "front.csv"
    rules.write_text("id,routing,sequencing\n1,WIQ + PT,PT / W\n")
    schedule = paretoshop.simulate(shop, ("WIQ + PT", "PT / W")).schedule
    result = paretoshop.plan(shop, objectives="flowtime", rules=rules, evaluations=0)
    assert result.plans[0].values["flowtime"] <= paretoshop.check(shop, schedule).objectives["flowtime"]


def test_replanning_an_unchanged_shop_with_crews_moves_nothing():
    shop = paretoshop.random_routed_shop(120, 12, 4, features="setups,shifts,unsplittable,services,resources")
    schedule = paretoshop.plan(shop, evaluations=2000).plans[0].schedule
    assert paretoshop.replan(shop, schedule, 0, evaluations=0).baseline.moves == []


def test_maintenance_starts_early_when_that_keeps_an_urgent_job_on_time():
    """The job needs A from 9 to 11. Maintenance from 7 to 9 is 1 early, but from 11 to 13 it would be 3 late."""
    machine = {"machine": "A", "service_every": 8, "service_window": 2, "service_duration": 2}
    shop = read_flow_shop([{"job": "a", "release": 9, "due": 14, "weight": 10}], [machine, {"machine": "B"}])
    plan = paretoshop.plan(shop, objectives="tardiness", evaluations=5000).plans[0]
    assert [activity.start for activity in plan.schedule if activity.kind == "service"] == [7]
    assert plan.values["tardiness"] == 1


def test_an_unchanged_replan_keeps_a_setup_between_two_maintenance_activities():
    maintenance = {"service_every": 18, "service_window": 3, "service_duration": 3, "last_service": -10}
    shop = paretoshop.read(
        {
            "machines": [{"machine": "A", "initial_family": "x", **maintenance}, {"machine": "B"}],
            "jobs": [{"job": "a", "family": "y"}],
            "operations": [
                {"job": "a", "step": 1, "machine": "A", "time": 5.5},
                {"job": "a", "step": 2, "machine": "B", "time": 1},
            ],
            "setups": [{"machine": "A", "from": "x", "to": "y", "time": 3}],
            "shifts": [{"machine": "A", "days": "Mon-Sun", "start": "08:00", "end": "16:00"}],
            "settings": [{"setting": "time_unit", "value": "hours"}],
        }
    )
    schedule = paretoshop.plan(shop, objectives="makespan", evaluations=0).plans[0].schedule
    kinds = [activity.kind for activity in schedule if activity.machine == "A"]
    assert kinds[kinds.index("setup") - 1 : kinds.index("job") + 1] == ["service", "setup", "service", "job"]
    assert not paretoshop.replan(shop, schedule, 0, evaluations=0).baseline.moves
