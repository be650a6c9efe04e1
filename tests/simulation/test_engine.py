"""The event loop against a naive reference simulator."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference_simulator import ReferenceSimulator
from shops import SMALL_SCENARIO, draw_job_shop, draw_rule, read_tables
from simulation_helpers import add_route_constraints

import paretoshop
from paretoshop.rules.printer import format_infix
from paretoshop.simulation import engine
from paretoshop.simulation.registry import TERMINALS
from paretoshop.simulation.terminals import URGENCY_TERMINALS

LEAVES = [*(name for name in TERMINALS if name not in ("ATC", *URGENCY_TERMINALS)), 0.0, 2.5]


def assert_matches_reference(tables, routing, sequencing):
    result = paretoshop.simulate(read_tables(tables), (format_infix(routing), format_infix(sequencing)), warmup=2)
    reference = ReferenceSimulator(tables, routing, sequencing)
    activities = [(row.machine, row.job, row.step, row.start, row.end) for row in result.schedule]
    assert sorted(activities) == sorted(reference.log)
    expected = reference.compute_objectives(warmup=2)
    assert {name: result.means()["1"][name] for name in expected} == pytest.approx(expected)


@pytest.mark.kernel
@settings(max_examples=120)
@given(st.integers(0, 10**6))
def test_random_rules_match_the_reference_on_shops_with_many_ties(seed):
    rng = random.Random(seed)
    tables = draw_job_shop(rng, rng.randint(3, 20), rng.randint(1, 5), rng.choice([0, 30]))
    assert_matches_reference(tables, draw_rule(rng, LEAVES, 4), draw_rule(rng, LEAVES, 4))


@pytest.mark.kernel
@settings(max_examples=80)
@given(st.integers(0, 10**6))
def test_waits_precedence_and_finished_steps_match_the_reference(seed):
    rng = random.Random(seed)
    tables = add_route_constraints(rng, draw_job_shop(rng, rng.randint(3, 20), rng.randint(1, 5), rng.choice([0, 30])))
    assert_matches_reference(tables, draw_rule(rng, LEAVES, 4), draw_rule(rng, LEAVES, 4))


@pytest.mark.kernel
@pytest.mark.parametrize("terminal", ["TRANT", "TRIP", "PATH", "AHEAD", "SOON", "NOD"])
def test_terminal_matches_the_reference_under_route_constraints(terminal):
    rng = random.Random(1)
    tables = add_route_constraints(rng, draw_job_shop(rng, 40, 4, 30))
    assert_matches_reference(tables, (terminal,), ("-", 0.0, terminal))


@pytest.mark.kernel
@pytest.mark.parametrize("terminal", LEAVES)
def test_each_terminal_matches_the_reference(terminal):
    assert_matches_reference(draw_job_shop(random.Random(1), 25, 4, 30), (terminal,), ("-", 0.0, terminal))


@pytest.mark.kernel
@pytest.mark.parametrize(("jobs", "machines", "spread"), [(130, 1, 0), (25, 40, 5), (300, 3, 900)])
def test_long_queues_many_machines_and_long_runs_match_the_reference(jobs, machines, spread):
    assert_matches_reference(
        draw_job_shop(random.Random(2), jobs, machines, spread), ("+", "WIQ", "PT"), ("/", "PT", "W")
    )


@pytest.mark.kernel
def test_overflow_and_nan_count_as_infinity():
    huge = ("*", "*", "PT", 1e300, 1e300)
    assert_matches_reference(
        draw_job_shop(random.Random(3), 30, 3, 0), ("-", *huge, *huge), ("min", "*", *huge, "NOR", "W")
    )


def test_pausing_does_not_change_the_schedule(monkeypatch):
    rules = ("ECT", "ATC")
    expected = paretoshop.simulate(SMALL_SCENARIO, rules).schedule
    monkeypatch.setattr(engine, "DEFAULT_WORK_LIMIT", 3)
    assert paretoshop.simulate(SMALL_SCENARIO, rules).schedule == expected


def test_utilisation_equals_the_offered_load():
    scenario = paretoshop.Scenario(jobs=4000, utilisation=0.6, speed=(10, 10))
    means = paretoshop.simulate(scenario, ("ECT", "SPT"), instances=4).means()["1"]
    assert means["utilisation"] == pytest.approx(0.6, abs=0.02)
