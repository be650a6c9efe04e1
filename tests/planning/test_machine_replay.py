"""The checker is the oracle for the replay."""

import random

import pytest
from shops import add_side_constraints, draw_order_book, read_tables

import paretoshop
from paretoshop.model.shop_index import get_shop_index
from paretoshop.planning.machine_replay import MachineReplay


@pytest.fixture(scope="module", params=range(12))
def planned_shop(request):
    rng = random.Random(request.param)
    shop = read_tables(add_side_constraints(rng, draw_order_book(rng, 10, 1, has_fractions=request.param % 2)))
    return shop, list(paretoshop.plan(shop, evaluations=2000).plans[0].schedule)


def test_totals_equal_the_objectives_of_the_checker(planned_shop):
    shop, schedule = planned_shop
    history = MachineReplay(get_shop_index(shop, schedule), 0, None, schedule).create_history()
    actual = dict(history.totals)
    actual["tardiness"] = actual["job_tardiness"] + actual["service_deviation"]
    expected = paretoshop.check(shop, schedule).objectives
    del expected["peak_power"]  # no sum or maximum over machines
    assert {name: actual[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("shift", [0, -1, 40])
def test_a_shifted_activity_is_feasible_exactly_if_the_checker_accepts_it(planned_shop, shift):
    shop, schedule = planned_shop
    for index, activity in enumerate(schedule):
        prefix = schedule[:index]
        shifted = activity._replace(start=activity.start + shift, end=activity.end + shift)
        if prefix and shifted.start <= prefix[-1].start:
            continue  # the checker would sort it into another position
        violations = paretoshop.check(shop, [*prefix, shifted]).violations
        is_accepted = not any(violation.startswith("M0 at ") for violation in violations)
        replay = MachineReplay(get_shop_index(shop, [*prefix, shifted]), 0, None, prefix)
        assert replay.can_append(shifted) == is_accepted
