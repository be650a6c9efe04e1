import random

import numpy as np
import pytest
from shops import draw_job_shop, read_dated_shop, read_tables

import paretoshop
from paretoshop.rules.tree import RulePair
from paretoshop.simulation.simulator import Simulator

PAIR = RulePair(("PT",), ("PT",))


def create_overflowing_simulator():
    return Simulator(read_tables(draw_job_shop(random.Random(1), 30, 1, 0)), 0)


def test_a_queue_over_its_limit_makes_every_objective_infinite():
    assert np.isinf(create_overflowing_simulator().run(PAIR, queue_limit=5)).all()


def test_an_overflowed_run_does_not_affect_the_next_run():
    simulator = create_overflowing_simulator()
    expected = simulator.run(PAIR)
    simulator.run(PAIR, queue_limit=5)
    np.testing.assert_array_equal(simulator.run(PAIR), expected)


def test_the_calendar_is_extended_for_a_run_longer_than_its_extent():
    shop = read_dated_shop([{"job": "a", "time": 400}], shifts=[{"days": "Mon", "start": 8, "end": 12}])
    assert paretoshop.simulate(shop, ("PT", "PT")).schedule[0].end == 99 * 168 + 12


def test_work_left_on_a_permanently_closed_machine_is_an_error():
    shop = read_dated_shop([{"job": "a", "time": 99}], downtime=[{"start": "2027-01-06", "end": "2040-01-01"}])
    with pytest.raises(paretoshop.InputError, match="leaves work on machine 'M' when it closes for good"):
        paretoshop.simulate(shop, ("PT", "PT"))
