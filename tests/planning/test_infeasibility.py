import pytest
from planning_cases import MAINTAINED_MACHINE, TWO_JOBS
from shops import create_settings, read_tables

import paretoshop


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (
            {"settings": create_settings(horizon=5)},
            "job 'a' cannot be planned: even alone it ends at 6, past the horizon at 5",
        ),
        (
            {"settings": create_settings(horizon=11)},
            "need at least 12, but only 11 are available before the horizon at 11",
        ),
        ({"tariff": [{"start": 0, "end": 9, "price": 1}]}, "^the tariff is too short: it ends at 9"),
        ({"tariff": [{"start": 2, "end": 90, "price": 1}]}, "the tariff has no price from 0 to 2"),
        (
            {"machines": [MAINTAINED_MACHINE | {"service_rule": "strict", "service_every": 4}]},
            "longer than the time between two strict",
        ),
        (
            {"machines": [MAINTAINED_MACHINE | {"service_rule": "strict"}], "downtime": [{"start": 9, "end": 14}]},
            "(?s)no plan was found.*a service is strict, but misses its window from 10 to 13",
        ),
        (
            {"jobs": [job | {"pinned_start": 3} for job in TWO_JOBS]},
            "'b' is pinned to start at 3, but job 'a' occupies 'M' until 9",
        ),
        ({"jobs": [TWO_JOBS[0] | {"pinned": "yes"}]}, "job 'a' is pinned, but has no place in an earlier plan"),
        ({"jobs": [TWO_JOBS[0] | {"done": 1}]}, "every job is done"),
    ],
)
def test_when_no_plan_is_feasible_the_cause_is_named(overrides, message):
    shop = read_tables({"machines": [{"machine": "M"}], "jobs": TWO_JOBS} | overrides)
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.plan(shop, objectives="cost" if "tariff" in overrides else "tardiness", evaluations=1000)
