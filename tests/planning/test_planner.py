import math
import random

import numpy as np
import pytest
from planning_cases import TWO_JOBS
from shops import draw_order_book, read_tables

import paretoshop
from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.planning import planner
from paretoshop.planning.activity_rows import ACTIVITY_ROW
from paretoshop.planning.solvers.protocol import SolverPlan, SolverResult


@pytest.mark.parametrize("seed", range(8))
def test_a_start_without_a_budget_is_returned_unchanged(seed):
    shop = read_tables(draw_order_book(random.Random(seed), 15, 3, has_fractions=seed % 2))
    start = paretoshop.plan(shop, evaluations=3000).plans[-1].schedule
    (plan,) = paretoshop.plan(shop, start=start, evaluations=0).plans
    assert [activity[:4] for activity in plan.schedule] == [activity[:4] for activity in start]
    assert [activity.start for activity in plan.schedule] == pytest.approx([activity.start for activity in start])


@pytest.mark.parametrize("seed", range(8))
def test_the_front_weakly_dominates_its_start(seed):
    shop = read_tables(draw_order_book(random.Random(seed), 15, 3, has_fractions=seed % 2))
    start = paretoshop.plan(shop, evaluations=3000).plans[-1]
    points = paretoshop.plan(shop, start=start.schedule, evaluations=3000, seed=99).points
    assert (points <= np.array([start.values["tardiness"], start.values["energy"]]) + 1e-9).all(axis=1).any()


def test_the_planner_needs_only_the_solver_protocol(monkeypatch):
    class FixedPlanSolver:
        has_exact_values = True

        def prepare(self, context):
            pass

        def solve(self, context):
            rows = np.array([(0, 1, 1, 1, False, 0, 6, 0, 0, -1), (0, 0, 0, 0, False, 6, 12, 0, 0, -1)], ACTIVITY_ROW)
            plan = SolverPlan(rows, dict.fromkeys(PLAN_OBJECTIVES, 0.0) | {"makespan": 12.0, "flowtime": 18.0})
            return SolverResult([plan], plan, "fixed", {}, math.inf)

    monkeypatch.setattr(planner, "create_solver", lambda request: FixedPlanSolver())
    shop = read_tables({"machines": [{"machine": "M"}], "jobs": TWO_JOBS})
    (plan,) = paretoshop.plan(shop, evaluations=1).plans
    assert [activity.job for activity in plan.schedule] == ["b", "a"]
    assert paretoshop.check(shop, plan.schedule).objectives == plan.values


def test_an_invalid_start_is_rejected_with_its_violations():
    shop = paretoshop.random_order_book(3, 2)
    with pytest.raises(paretoshop.InputError, match="'J1' is not scheduled"):
        paretoshop.plan(shop, start=[])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "best"}, "unknown method 'best'"),
        ({"objectives": "energy,cost"}, "cost needs a tariff"),
        ({"objectives": "energy,energy"}, "one to three different"),
        ({"time": 1, "evaluations": 1}, "not both"),
        ({"time": float("nan")}, "time must be"),
        ({"workers": 0}, "workers must be at least 1"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"options": {"hot": 1}}, "auto has no options"),
        ({"method": "q-mosa", "options": {"epsilon1": "0.9"}}, "add up to more than 1"),
        ({"method": "pop-mosa", "options": {"population": "2.5"}}, "whole number"),
    ],
)
def test_invalid_settings_are_rejected_by_name(settings, message):
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.plan(paretoshop.random_order_book(3, 2), **settings)


@pytest.mark.parametrize("method", ["exact", "pop-mosa", "q-mosa", "q-mosa-multi"])
def test_methods_for_parallel_machines_reject_routings_by_name(method):
    with pytest.raises(paretoshop.InputError, match=rf"{method} does not support jobs with several steps, transport"):
        paretoshop.plan(paretoshop.Scenario(jobs=5), method=method)


def test_a_plan_past_the_tariff_has_no_cost_if_cost_is_not_an_objective():
    jobs = [job | {"due": 12} for job in TWO_JOBS]
    shop = read_tables(
        {"machines": [{"machine": "M", "power": 1}], "jobs": jobs, "tariff": [{"start": 0, "end": 9, "price": 1}]}
    )
    result = paretoshop.plan(shop, evaluations=100)
    assert np.isnan(result.plans[0].values["cost"])
    assert np.isnan(paretoshop.check(shop, result.plans[0].schedule).objectives["cost"])
    assert "have no cost" in result.notes[0]
