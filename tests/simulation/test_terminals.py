import math

import numpy as np
import pytest
from shops import read_dated_shop

from paretoshop.rules.tree import RulePair
from paretoshop.simulation import terminals
from paretoshop.simulation.simulator import Simulator


def test_side_constraint_terminals_have_their_documented_values():
    machines = [
        {
            "machine": "A",
            "power": 2,
            "initial_family": "x",
            "service_every": 50,
            "service_window": 9,
            "service_duration": 1,
        },
        {"machine": "B"},
    ]
    tariff = [{"start": "0:00", "end": "12:00", "price": 1}, {"start": "12:00", "end": "0:00", "price": 3}]
    jobs = [{"job": "a", "time": 6, "family": "y", "release": 10}]
    shop = read_dated_shop(
        jobs, machines, shifts=[{"machine": "A", "start": 8, "end": 16}], setups=[{"time": 1}], tariff=tariff
    )
    routing, _ = Simulator(shop, 0).trace_decisions(RulePair(("PT",), ("PT",)), 10)
    expected = {"SETUP": 1, "KIN": 0, "PAUSE": 16, "TTS": 40, "DOWN": 0, "PRICE": 1, "PC": 2 * (1 + 4 * 3 + 1)}
    assert {name: routing.values[name][0] for name in expected} == expected


def test_the_series_logarithm_matches_math_log():
    values = np.random.default_rng(1).lognormal(0, 20, 2000).tolist()
    expected = pytest.approx(list(map(math.log, values)), rel=1e-15, abs=1e-15)
    assert list(map(terminals._compute_logarithm, values)) == expected
