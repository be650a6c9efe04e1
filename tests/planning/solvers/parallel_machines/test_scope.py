import pytest
from planning_cases import TWO_JOBS
from shops import create_settings, read_tables

import paretoshop

RESTRICTED_METHODS = ["exact", "pop-mosa", "q-mosa", "q-mosa-multi"]
TABLES = {"machines": [{"machine": "M", "power": 1}], "jobs": TWO_JOBS}
ROUTED_TABLES = {
    "machines": [{"machine": "M", "power": 1}],
    "jobs": [{"job": "a"}],
    "operations": [{"job": "a", "step": step, "time": 1} for step in (1, 2)],
    "settings": create_settings(power_limit=5),
}


@pytest.mark.parametrize("method", RESTRICTED_METHODS)
def test_the_error_names_the_method_and_each_coupling_feature(method):
    expected = f"^{method} does not support jobs with several steps, a power limit; use auto"
    with pytest.raises(paretoshop.InputError, match=expected):
        paretoshop.plan(read_tables(ROUTED_TABLES), method=method)


@pytest.mark.parametrize("method", RESTRICTED_METHODS)
def test_peak_power_is_refused_as_an_objective(method):
    with pytest.raises(paretoshop.InputError, match=f"^{method} does not support the objective peak_power"):
        paretoshop.plan(read_tables(TABLES), method=method, objectives="makespan,peak_power")


def test_peak_power_is_refused_as_a_bound():
    with pytest.raises(paretoshop.InputError, match=r"^pop-mosa does not support the objective peak_power"):
        paretoshop.plan(read_tables(TABLES), method="pop-mosa", at_most={"peak_power": 1})


@pytest.mark.parametrize("objective", ["flowtime", "setup_time"])
def test_exact_refuses_time_totals(objective):
    with pytest.raises(paretoshop.InputError, match=f"^exact does not support the objective {objective}; use auto"):
        paretoshop.plan(read_tables(TABLES), method="exact", objectives=objective)
