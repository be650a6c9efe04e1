import pytest
from shops import SMALL_SCENARIO, read_dated_shop

import paretoshop

FREE_TARIFF = [{"start": "0:00", "end": "24:00", "price": 0}]


def create_shop(job_columns=None, machine_columns=None, **tables):
    jobs = [{"job": f"J{index}", "time": 1 + index % 5} | (job_columns or {}) for index in range(12)]
    return read_dated_shop(jobs, [{"machine": name} | (machine_columns or {}) for name in "AB"], **tables)


@pytest.mark.parametrize(
    ("shop", "objective", "cause"),
    [
        (create_shop(), "WTmax", "no job has a due date"),
        (create_shop({"due": 10_000}), "Tmean", "good and bad rules give it the same value"),
        (create_shop({"weight": 0}), "WFmean", "every job has weight 0"),
        (create_shop(), "energy", "no machine or operation has a power"),
        (SMALL_SCENARIO, "energy", "no machine or operation has a power"),
        (create_shop(None, {"power": 0.3}), "energy", "good and bad rules give it the same value"),
        (create_shop(None, {"power": 2}, tariff=FREE_TARIFF), "cost", "good and bad rules give it the same value"),
    ],
)
def test_a_constant_objective_is_rejected_with_its_cause_and_alternatives(shop, objective, cause):
    with pytest.raises(paretoshop.InputError, match=f"^the objective {objective} is constant, because {cause}.*Fmean"):
        paretoshop.learn(shop, objectives=["Fmean", objective], population=8, generations=1)


def test_an_objective_that_only_bad_rules_raise_is_accepted():
    result = paretoshop.learn(create_shop({"due": 30}), objectives="Tmax", population=8, generations=1)
    assert result.rules[0].values["Tmax"] == 0
