import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shops import read_dated_shop
from simulation_helpers import create_jobs, create_strict_machine, create_tight_shop

import paretoshop


def test_a_missed_window_is_named_in_the_notes_the_results_and_the_report(tmp_path):
    result = paretoshop.simulate(
        read_dated_shop(create_jobs(15), [create_strict_machine("Press")]), {"mine": ("PT", "PT")}
    )
    (note,) = result.notes
    assert "'mine' misses strict service windows: 1 on machine 'Press', late by 4" in note
    assert "2027-01-04 10:00" in note
    assert result.means()["mine"]["missed_windows"] == 1
    assert "misses strict service windows" in (paretoshop.write(result, tmp_path / "out") / "report.html").read_text()


def test_windows_missed_through_breakdowns_are_counted_over_all_instances():
    shop = read_dated_shop(create_jobs(*[5] * 20), [create_strict_machine(breakdown_every=10, breakdown_duration=5)])
    result = paretoshop.simulate(shop, ("PT", "PT"), instances=3)
    missed_count = sum(row["missed_windows"] for row in result.rows())
    assert missed_count > 0
    assert f": {missed_count:.0f} on machine 'M'" in result.notes[0]


def test_learn_names_the_windows_that_its_rules_miss():
    shop = read_dated_shop(create_jobs(15, 1, 2, 3), [create_strict_machine("Press")])
    result = paretoshop.learn(shop, objectives="Fmean", population=8, generations=1)
    assert f"rule pair '{result.rules[0].id}' misses strict service windows: 1 on machine 'Press'" in result.notes[0]


@pytest.mark.kernel
@settings(max_examples=150)
@given(st.integers(0, 10**6))
def test_the_missed_windows_are_exactly_the_violations_that_check_finds(seed):
    shop = create_tight_shop(random.Random(seed))
    result = paretoshop.simulate(shop, ("ECT", "EDD"))
    violations = paretoshop.check(shop, result.schedule).violations
    assert all("is strict, but misses its window" in violation for violation in violations)
    assert result.means()["1"].get("missed_windows", 0) == len(violations)
