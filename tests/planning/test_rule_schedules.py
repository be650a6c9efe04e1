import random
import subprocess
import sys

import pytest
from shops import add_side_constraints, draw_order_book, read_dated_shop, read_tables

import paretoshop
from paretoshop.planning.rule_schedules import simulate_rules
from paretoshop.simulation.language import resolve_rule_pairs

RULES = {"urgent": ("ECT", "ATC"), "frugal": ("PE", "SPT"), "long": ("LWIQ", "LPT")}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", ["auto", "pop-mosa"])
def test_front_weakly_dominates_each_valid_rule_schedule(seed, method):
    rng = random.Random(seed)
    shop = read_tables(add_side_constraints(rng, draw_order_book(rng, 25, 3), ("firm", "soft")))
    result = paretoshop.plan(shop, method=method, rules=RULES, evaluations=1, workers=1)
    assert all(paretoshop.check(shop, plan.schedule).valid for plan in result.plans)
    for pair in RULES.values():
        values = paretoshop.check(shop, paretoshop.simulate(shop, pair).schedule).objectives
        assert (result.points <= [values["tardiness"] + 1e-6, values["energy"] + 1e-6]).all(axis=1).any()


def test_dominated_schedule_is_dropped():
    shop = read_dated_shop([{"job": name, "time": time, "due": 0} for name, time in zip("abc", (1, 5, 2), strict=True)])
    pairs = resolve_rule_pairs({"long": ("ECT", "LPT"), "short": ("ECT", "SPT")}).values()
    assert [result.objectives["tardiness"] for result in simulate_rules(shop, pairs, ["tardiness"])] == [1 + 3 + 8]


def test_schedule_that_violates_a_pin_is_not_on_the_front():
    shop = read_dated_shop([{"job": "a", "time": 1, "due": 0, "pinned_start": 4}])
    result = paretoshop.plan(shop, objectives="tardiness", rules=RULES, evaluations=100, workers=1)
    assert result.points.tolist() == [[5]]


def test_schedule_of_a_relaxed_shop_is_returned_as_invalid():
    jobs = [{"job": name, "time": 1, "requires": "Tool"} for name in "ab"]
    shop = read_dated_shop(jobs, [{"machine": "A"}, {"machine": "B"}], secondary_resources=[{"resource": "Tool"}])
    [result] = simulate_rules(shop, resolve_rule_pairs(("ECT", "FIFO")).values(), ["makespan"])
    assert (result.valid, result.objectives["makespan"]) == (False, 1)


def test_planner_does_not_import_the_simulator():
    code = "import sys, paretoshop.planning.planner; sys.exit('paretoshop.simulation.engine' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
