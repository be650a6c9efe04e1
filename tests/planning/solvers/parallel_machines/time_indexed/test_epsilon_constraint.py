import random

import pytest
from shops import draw_order_book, read_tables

import paretoshop


@pytest.fixture(scope="module")
def shop():
    rng = random.Random(1)
    tables = draw_order_book(rng, 30, 3)
    tables["machines"] = [{"machine": row["machine"], "idle_power": 0} for row in tables["machines"]]
    tables["downtime"] = [{"machine": "M0", "start": 5, "end": 11}, {"machine": "", "start": 40, "end": 43}]
    tables["tariff"] = [{"start": hour, "end": hour + 1, "price": rng.randint(-1, 9)} for hour in range(150)]
    return read_tables(tables)


def plan_cost_front(shop, workers):
    return paretoshop.plan(shop, objectives="makespan,cost", evaluations=300_000, workers=workers)


def test_the_worker_count_does_not_change_the_front(shop):
    assert plan_cost_front(shop, 1).points.tolist() == plan_cost_front(shop, 2).points.tolist()


@pytest.mark.kernel
def test_the_checker_agrees_with_optimal_timing_around_downtime(shop):
    for plan in plan_cost_front(shop, 1).plans:
        validation = paretoshop.check(shop, plan.schedule)
        assert validation.violations == []
        assert validation.objectives == pytest.approx(plan.values)
