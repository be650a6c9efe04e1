import pytest
from planning_cases import HEURISTICS
from shops import read_tables

import paretoshop


@pytest.mark.parametrize("method", [*HEURISTICS, "exact"])
def test_the_worker_count_does_not_change_the_plans_under_an_evaluation_budget(method):
    shop = paretoshop.random_order_book(40, 3)
    serial, parallel = (paretoshop.plan(shop, method=method, evaluations=300_000, workers=count) for count in (1, 3))
    assert [plan.schedule for plan in serial.plans] == [plan.schedule for plan in parallel.plans]


@pytest.mark.parametrize("method", [*HEURISTICS, "exact"])
def test_an_evaluation_budget_is_used_exactly(method):
    result = paretoshop.plan(paretoshop.random_order_book(40, 3), method=method, evaluations=300_000)
    assert result.run.work["evaluations"] == 300_000


def test_an_unsupported_point_of_the_front_is_found():
    modes = {"Fast": (1, 100), "Middling": (8, 10), "Slow": (10, 1)}
    tables = {
        "machines": [{"machine": name} for name in modes],
        "jobs": [{"job": "A", "due": 0}],
        "operations": [{"job": "A", "machine": name, "time": t, "power": p} for name, (t, p) in modes.items()],
    }
    assert paretoshop.plan(read_tables(tables), evaluations=5000).points.tolist() == [[1, 100], [8, 80], [10, 10]]
