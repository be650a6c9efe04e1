import numpy as np
import pytest
from planning_cases import HEURISTICS

import paretoshop

SHOP = paretoshop.random_order_book(10, 2, seed=2)
BUDGET = 20_000_000
STAGNATION = 100_000


@pytest.mark.parametrize("method", HEURISTICS)
def test_stagnation_ends_the_search_at_the_same_front_on_any_number_of_workers(method):
    serial, parallel = (
        paretoshop.plan(SHOP, method=method, evaluations=BUDGET, stagnation=STAGNATION, workers=count)
        for count in (1, 3)
    )
    assert serial.stagnated and serial.run.settings["stagnation"] == STAGNATION
    assert serial.run.work["evaluations"] == parallel.run.work["evaluations"] < BUDGET
    np.testing.assert_array_equal(serial.points, parallel.points)


@pytest.mark.parametrize(("stagnation", "idle_round_count"), [(1, 1), (80_000, 1), (80_001, 2)])
def test_stagnation_counts_from_the_last_round_that_changed_the_front(stagnation, idle_round_count):
    round_length = 80_000  # 8 chains of 1,000 evaluations for each job
    result = paretoshop.plan(SHOP, method="pop-mosa", evaluations=BUDGET, stagnation=stagnation)
    last_change = result.run.work["evaluations"] - idle_round_count * round_length
    at_change, before_change = (
        paretoshop.plan(SHOP, method="pop-mosa", evaluations=count).points.tolist()
        for count in (last_change, last_change - round_length)
    )
    assert before_change != at_change == result.points.tolist()


def test_budget_ends_a_search_that_has_not_stagnated():
    result = paretoshop.plan(SHOP, evaluations=5000, stagnation=STAGNATION)
    assert not result.stagnated and result.run.work["evaluations"] == 5000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"stagnation": 0}, "stagnation must be at least 1"),
        ({"stagnation": 9, "method": "exact"}, "exact does not support stagnation"),
        ({"stagnation": 9, "objectives": "peak_power"}, "routed or coupled shops"),
    ],
)
def test_unsupported_stagnation_is_rejected(arguments, message):
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.plan(SHOP, **arguments)


def test_history_has_the_front_after_each_chain_of_the_first_round():
    result = paretoshop.plan(SHOP, method="pop-mosa", evaluations=80_000)
    assert [count for count, _ in result.history] == list(range(10_000, 80_001, 10_000))
    ratios = [paretoshop.indicators.hypervolume_ratio(points, result.points) for _, points in result.history]
    assert ratios == sorted(ratios) and ratios[0] < ratios[-1] == 1
