"""Shifts, setups, maintenance, prices and breakdowns in the simulator."""

import random

import hour_by_hour
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shops import add_side_constraints, draw_job_shop, draw_order_book, read_dated_shop, read_tables
from simulation_helpers import create_tables_with_breakdowns, draw_rule_pair

import paretoshop
from paretoshop.rules.tree import RulePair
from paretoshop.simulation import simulator
from paretoshop.simulation.simulator import Simulator


def simulate_random_shop(seed):
    """Simulate random rules on a shop with random side constraints, including strict maintenance."""
    rng = random.Random(seed)
    tables = add_side_constraints(rng, draw_order_book(rng, rng.randint(1, 30), rng.randint(1, 4)))
    shop = read_tables(tables)
    return tables, shop, paretoshop.simulate(shop, draw_rule_pair(rng))


@pytest.mark.kernel
@settings(max_examples=150)
@given(st.integers(0, 10**6))
def test_a_simulated_schedule_passes_the_checker_except_for_reported_strict_windows(seed):
    _, shop, result = simulate_random_shop(seed)
    validation = paretoshop.check(shop, result.schedule)
    means = result.means()["1"]
    assert all("is strict, but misses its window" in violation for violation in validation.violations)
    assert len(validation.violations) == means.get("missed_windows", 0)
    assert means["WTmean"] * len(shop.jobs) == pytest.approx(validation.objectives["job_tardiness"])


@pytest.mark.kernel
@settings(max_examples=100)
@given(st.integers(0, 10**6))
def test_energy_and_cost_match_an_hourly_reference(seed):
    tables, shop, result = simulate_random_shop(seed)
    means = result.means()["1"]
    last_job_ends = {activity.machine: activity.end for activity in result.schedule if activity.kind == "job"}
    # Maintenance after a machine's last operation is charged only if it is due by that operation's end.
    charged = [row for row in result.schedule if row.start < last_job_ends.get(row.machine, -1) or row.kind == "job"]
    energy, cost = hour_by_hour.compute_energy_and_cost(tables, charged)
    if len(charged) == len(result.schedule):
        assert means["energy"] == pytest.approx(energy)
        assert means["cost"] == pytest.approx(cost if "tariff" in tables else np.nan, nan_ok=True)
    assert energy - 1e-6 <= means["energy"] <= paretoshop.check(shop, result.schedule).objectives["energy"] + 1e-6


@pytest.mark.kernel
@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_an_inactive_side_constraint_changes_no_decision(seed):
    rng = random.Random(seed)
    tables = draw_job_shop(rng, 40, 4, 100)
    pair = draw_rule_pair(rng)
    expected = paretoshop.simulate(read_tables(tables), pair).schedule
    constrained_shop = read_tables(tables | {"downtime": [{"start": -9, "end": -1}]})
    assert paretoshop.simulate(constrained_shop, pair).schedule == expected


def test_a_closed_machine_selects_a_job_only_when_it_opens():
    jobs = [{"job": "long", "time": 5}, {"job": "short", "time": 1, "release": 7}]
    result = paretoshop.simulate(read_dated_shop(jobs, shifts=[{"start": 8, "end": 16}]), ("PT", "SPT"))
    assert [(activity.job, activity.start) for activity in result.schedule] == [("short", 8), ("long", 9)]


def test_a_breakdown_pauses_the_operation_in_process():
    tables = create_tables_with_breakdowns(300)
    schedule = paretoshop.simulate(read_tables(tables), ("PT", "PT")).schedule
    durations = {(row["job"], row["step"], row["machine"]): row["time"] for row in tables["operations"]}
    breakdowns = [activity for activity in schedule if activity.kind == "breakdown"]
    for operation in (activity for activity in schedule if activity.kind == "job"):
        downtime = sum(
            max(0, min(breakdown.end, operation.end) - max(breakdown.start, operation.start))
            for breakdown in breakdowns
            if breakdown.machine == operation.machine
        )
        expected = durations[operation.job, operation.step, operation.machine]
        assert operation.end - operation.start - downtime == pytest.approx(expected, abs=1e-6)


def test_no_terminal_depends_on_a_future_breakdown(monkeypatch):
    shop = read_tables(create_tables_with_breakdowns(60))
    earlier_values = []
    all_values = []
    for future_breakdowns in ([[70.0, 200.0]], [[70.0, 71.0], [72.0, 90.0]]):
        intervals = np.array([[20.0, 31.0], *future_breakdowns])
        monkeypatch.setattr(simulator, "draw_breakdowns", lambda *_, intervals=intervals: intervals)
        trace, _ = Simulator(shop, 0).trace_decisions(RulePair(("ETC",), ("PT",)), 1000)
        is_earlier = trace.values["NOW"] < 71
        earlier_values.append({name: values[is_earlier].tolist() for name, values in trace.values.items()})
        all_values.append(trace.values["DOWN"].tolist())
    assert earlier_values[0] == earlier_values[1]
    assert set(earlier_values[0]["DOWN"]) == {0, 1}
    assert all_values[0] != all_values[1]
