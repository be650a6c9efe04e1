import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shops import read_dated_shop
from simulation_helpers import DAY_SHIFT, draw_constrained_routed_shop, draw_rule_pair

import paretoshop


def simulate_activities(shop, sequencing="FIFO"):
    result = paretoshop.simulate(shop, ("ECT", sequencing))
    assert paretoshop.check(shop, result.schedule).violations == []
    return [(activity.kind, activity.job, activity.start, activity.end) for activity in result.schedule]


@pytest.mark.kernel
@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_simulated_schedule_is_valid_and_has_the_flowtime_of_the_checker(seed):
    rng = random.Random(seed)
    shop = draw_constrained_routed_shop(rng)
    result = paretoshop.simulate(shop, draw_rule_pair(rng))
    validation = paretoshop.check(shop, result.schedule)
    job_count = len({activity.job for activity in result.schedule if activity.kind == "job"})
    assert validation.violations == []
    assert result.means()["1"]["WFmean"] * job_count == pytest.approx(validation.objectives["flowtime"])


def test_machine_is_free_during_a_wait():
    jobs = [{"job": "a", "time": 2, "wait": 4}, {"job": "b", "time": 1, "after": "a"}, {"job": "c", "time": 3}]
    assert simulate_activities(read_dated_shop(jobs)) == [("job", "a", 0, 2), ("job", "c", 2, 5), ("job", "b", 6, 7)]


def test_unsplittable_step_starts_in_the_next_shift():
    shop = read_dated_shop([{"job": "a", "time": 6}, {"job": "b", "time": 3, "splittable": "no"}], shifts=DAY_SHIFT)
    assert simulate_activities(shop) == [("job", "a", 8, 14), ("job", "b", 32, 35)]


def test_setup_uses_the_family_of_the_step():
    operations = [{"job": "a", "step": step, "time": 1, "family": family} for step, family in enumerate("xxy", 1)]
    shop = read_dated_shop([{"job": "a"}], operations=operations, setups=[{"from": "x", "to": "y", "time": 5}])
    assert simulate_activities(shop)[2:] == [("setup", "a", 2, 7), ("job", "a", 7, 8)]


def test_only_the_remaining_work_is_simulated():
    shop = read_dated_shop([{"job": "a", "time": 9, "done": "yes"}, {"job": "b", "time": 8, "done": "25%"}])
    result = paretoshop.simulate(shop, ("ECT", "FIFO"))
    assert simulate_activities(shop) == [("job", "b", 0, 6)]
    assert (result.means()["1"]["Fmean"], result.notes) == (6, ("1 jobs are done, and left out",))


def test_learn_accepts_route_constraints():
    shop = paretoshop.random_routed_shop(80, 4, 3, features="waits,assemblies")
    result = paretoshop.learn(shop, objectives="Fmean,WTmean", population=8, generations=2, workers=1)
    assert "which learning never saw" in result.scored_on
    assert result.records()
