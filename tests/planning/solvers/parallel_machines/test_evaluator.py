"""The evaluator against independent implementations: the checker, the simulator and an hourly oracle."""

import random

import hour_by_hour
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning_cases import BASIC_OBJECTIVES, MAINTAINED_MACHINE, generate_constrained_case, generate_strict_case
from shops import draw_order_book, read_dated_shop, read_tables

import paretoshop

pytestmark = pytest.mark.kernel


def assert_checker_agrees(shop, result, sample_size, has_fractions):
    """Check the baseline and a sample of the front, and return those plans."""
    plans = (*result.plans[:: 1 + len(result.plans) // sample_size], result.baseline)
    for plan in plans:
        validation = paretoshop.check(shop, plan.schedule)
        assert validation.violations == []
        assert validation.objectives == pytest.approx(plan.values, abs=1e-6)
        if not has_fractions:
            assert all(activity.start.is_integer() for activity in plan.schedule)
    return plans


def assert_oracles_agree(tables, objectives, method, seed, has_fractions):
    shop = read_tables(tables)
    result = paretoshop.plan(shop, method=method, objectives=objectives, evaluations=10_000, seed=seed)
    for plan in assert_checker_agrees(shop, result, 6, has_fractions):
        if not has_fractions:
            expected = hour_by_hour.compute_energy_and_cost(tables, plan.schedule)
            assert (plan.values["energy"], plan.values.get("cost", 0)) == pytest.approx(expected)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(["auto", "pop-mosa"]), st.booleans())
def test_the_checker_agrees_without_side_constraints(seed, method, has_fractions):
    rng = random.Random(seed)
    shop = read_tables(draw_order_book(rng, rng.randint(1, 25), rng.randint(1, 4), has_fractions=has_fractions))
    objectives = rng.sample(BASIC_OBJECTIVES, rng.randint(1, 3))
    result = paretoshop.plan(shop, method=method, objectives=objectives, evaluations=20_000, seed=seed)
    assert_checker_agrees(shop, result, 20, has_fractions)


@pytest.mark.slow
@settings(max_examples=120)
@given(st.integers(0, 10**6), st.sampled_from(["auto", "auto", "pop-mosa"]), st.booleans())
def test_both_oracles_agree_with_side_constraints(seed, method, has_fractions):
    assert_oracles_agree(*generate_constrained_case(seed, has_fractions), method, seed, has_fractions)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(["auto", "pop-mosa"]), st.booleans())
def test_both_oracles_agree_with_narrow_strict_windows(seed, method, has_fractions):
    assert_oracles_agree(*generate_strict_case(seed, has_fractions), method, seed, has_fractions)


def test_planner_simulator_and_checker_agree_on_extreme_jobs():
    jobs = [{"job": "A", "time": 3, "release": 10, "due": 11, "weight": 1e9}, {"job": "B", "time": 0, "due": 2958465}]
    shop = read_tables({"machines": [{"machine": "M"}], "jobs": jobs})
    (plan,) = paretoshop.plan(shop, evaluations=1000).plans
    simulated = paretoshop.simulate(shop, ("SPT", "FIFO"))
    assert plan.values["tardiness"] == simulated.means()["1"]["WTmax"] == 2e9
    assert paretoshop.check(shop, simulated.schedule).objectives["tardiness"] == 2e9


@pytest.mark.parametrize(("basis", "window_start"), [("elapsed", 24), ("fixed", 20), ("running", 34)])
def test_the_basis_determines_the_next_window(basis, window_start):
    jobs = [{"job": "a", "time": 12}, {"job": "b", "time": 12}]
    machine = MAINTAINED_MACHINE | {"service_basis": basis, "service_rule": "soft"}
    rows = [("job", "a", 0, 12), ("service", "", 12, 14), ("job", "b", 24, 36)]
    schedule = [paretoshop.Activity("M", kind, job, None, *times) for kind, job, *times in rows]
    validation = paretoshop.check(read_tables({"machines": [machine], "jobs": jobs}), schedule)
    assert validation.violations == [f"M: the service whose window opens at {window_start} is missing"]


def test_strict_maintenance_has_no_deviation():
    jobs = [{"job": str(index), "time": 4, "due": 0} for index in range(8)]
    shop = read_tables({"machines": [MAINTAINED_MACHINE | {"service_rule": "strict"}], "jobs": jobs})
    assert {plan.values["service_deviation"] for plan in paretoshop.plan(shop, evaluations=20_000).plans} == {0}


def test_idle_time_does_not_make_running_time_maintenance_due():
    jobs = [{"job": "a", "time": 4, "release": 500}]
    shop = read_tables({"machines": [MAINTAINED_MACHINE | {"service_basis": "running"}], "jobs": jobs})
    assert [activity.kind for activity in paretoshop.plan(shop, evaluations=1000).plans[0].schedule] == ["job"]


def test_with_dates_energy_is_in_kwh_whatever_the_units():
    machines = [{"machine": "M", "Power (W)": 3000}]
    tariff = [
        {"start": "00:00", "end": "01:00", "Price (EUR/MWh)": 100},
        {"start": "01:00", "end": "24:00", "Price (EUR/MWh)": 400},
    ]
    shop = read_dated_shop([{"job": "a", "time": 90}], machines, {"time_unit": "minutes"}, tariff=tariff)
    values = paretoshop.plan(shop, objectives="makespan", evaluations=100).plans[0].values
    assert (values["makespan"], values["energy"], values["cost"]) == pytest.approx((90, 4.5, 0.3 + 0.6))
