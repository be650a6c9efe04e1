import math

from checked_plans import create_activity
from shops import read_tables

import paretoshop


def test_every_order_has_its_route_times_and_reason():
    tables = {
        "machines": [{"machine": "A"}, {"machine": "B"}],
        "jobs": [{"job": "x", "release": 1, "due": 5}, {"job": "y"}],
        "operations": [
            {"job": "x", "step": 1, "machine": "A", "time": 2},
            {"job": "x", "step": 2, "machine": "B", "time": 2},
            {"job": "y", "step": 1, "machine": "B", "time": 6},
        ],
    }
    schedule = [create_activity("A", "x", 1, 1), create_activity("B", "y", 1, 0), create_activity("B", "x", 2, 6)]
    assert paretoshop.explain(read_tables(tables), schedule).orders() == [
        ("x", 1, 1, 8, 5, 3, ("A", "B"), "step 2 on B: queued behind y"),
        ("y", 0, 0, 6, math.inf, 0, ("B",), ""),
    ]
