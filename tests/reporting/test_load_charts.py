import numpy as np
from checked_plans import create_activity, create_checked_plan
from shops import read_tables

from paretoshop.reporting.load_charts import build_power_data, build_resource_data


def create_overlapping_plan():
    shop = read_tables(
        {
            "machines": [{"machine": name, "power": 10, "requires": "Crew*0.5"} for name in "AB"],
            "jobs": [{"job": "long", "time": 8}, {"job": "short", "time": 1}],
            "secondary_resources": [{"resource": "Spare"}, {"resource": "Crew"}],
        }
    )
    schedule = [create_activity("A", "long", 1, 0, "Crew*0.5"), create_activity("B", "short", 1, 5, "Crew*0.5")]
    return create_checked_plan(shop, schedule)


def test_power_peak_is_not_averaged_over_a_bin():
    power = build_power_data(create_overlapping_plan(), np.array([0.0, 4.0, 8.0]))
    assert power == {"mean": [10, 12.5], "peak": [10, 20]}


def test_resource_load_adds_up_fractions():
    loads = build_resource_data(create_overlapping_plan(), max_step_count=100)
    assert loads == {"resource": [1, 1, 1], "start": [0, 5, 6], "end": [5, 6, 8], "level": [0.5, 1, 0.5]}
