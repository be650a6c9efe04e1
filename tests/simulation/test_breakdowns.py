import pytest
from shops import read_tables
from simulation_helpers import create_tables_with_breakdowns

import paretoshop

HORIZON = 1200


def list_breakdowns(pair):
    schedule = paretoshop.simulate(read_tables(create_tables_with_breakdowns(300)), pair).schedule
    return [activity for activity in schedule if activity.kind == "breakdown" and activity.start < HORIZON]


def test_breakdowns_are_the_same_for_every_rule_pair():
    assert list_breakdowns(("PT", "PT")) == list_breakdowns(("ECT", "LIFO"))


def test_downtime_matches_the_mean_interval_and_repair_time():
    downtime = sum(activity.end - activity.start for activity in list_breakdowns(("PT", "PT")))
    assert downtime / (3 * HORIZON) == pytest.approx(10 / (40 + 10), abs=0.06)


def test_each_instance_has_different_breakdowns():
    result = paretoshop.simulate(read_tables(create_tables_with_breakdowns(300)), ("PT", "PT"), instances=3)
    assert len(set(result.values[0, :, 0])) == 3
