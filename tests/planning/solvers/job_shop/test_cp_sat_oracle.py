import itertools
import random

import pytest
from planning.solvers.job_shop.cp_sat_oracle import OBJECTIVES, solve_routed_front
from routed_shops import ORACLE_FEATURES, draw_features, draw_routed_tables

import paretoshop


@pytest.mark.parametrize(("seed", "objectives"), list(enumerate(itertools.combinations(OBJECTIVES, 2))))
def test_the_checker_accepts_the_oracle_plans_with_equal_values(seed, objectives):
    rng = random.Random(seed)
    tables = draw_routed_tables(rng, draw_features(rng, ORACLE_FEATURES, 0.6), job_count=3, max_step_count=2)
    shop = paretoshop.read(tables)
    plans = solve_routed_front(tables, objectives)
    assert plans
    for plan in plans:
        validation = paretoshop.check(shop, plan.schedule)
        assert validation.violations == []
        assert {name: validation.objectives[name] for name in objectives} == plan.objectives


def test_the_front_equals_the_manually_computed_one():
    """Job a draws less than its machine's idle power. Running b beside it halves the makespan."""
    tables = {
        "machines": [{"machine": "A", "idle_power": 3}, {"machine": "B"}],
        "jobs": [{"job": "a"}, {"job": "b"}],
        "operations": [
            {"job": "a", "machine": "A", "time": 2, "power": 1},
            {"job": "b", "machine": "B", "time": 2, "power": 5},
        ],
    }
    plans = solve_routed_front(tables, ("makespan", "peak_power"))
    assert [tuple(plan.objectives.values()) for plan in plans] == [(2, 6), (4, 5)]
