"""The checker finds errors in the frozen part of a re-plan, as it shares no logic with it, and accepts simulations."""

import random

import pytest
from routed_shops import draw_features, draw_routed_tables
from shops import read_tables
from validation.sample_schedules import create_job

import paretoshop
from paretoshop.planning.machine_replay import MachineReplay

EARLIER = [create_job(name, 4 * index, 4 * index + 4) for index, name in enumerate("abc")]


def replan_and_check(last_job):
    """At time 1, job a is in progress, and b and c are frozen."""
    jobs = [
        {"job": "a", "time": 4},
        {"job": "b", "time": 4},
        {"job": "c", "time": 4} | last_job,
        {"job": "d", "time": 1},
    ]
    shop = read_tables({"machines": [{"machine": "A"}], "jobs": jobs})
    schedule = paretoshop.replan(shop, EARLIER, 1, freeze=9, evaluations=0).plans[0].schedule
    return paretoshop.check(shop, schedule).violations


@pytest.mark.parametrize("last_job", [{}, {"release": 9}])
def test_a_correct_replay_gives_no_violations(last_job):
    assert replan_and_check(last_job) == []


def test_a_duration_error_in_the_replay_is_found(monkeypatch):
    compute_end_time = MachineReplay.compute_end_time

    def compute_short_end_time(replay, activity):
        return compute_end_time(replay, activity) - (1 if activity.job == "c" else 0)

    monkeypatch.setattr(MachineReplay, "compute_end_time", compute_short_end_time)
    assert replan_and_check({}) == ["A at 8: job 'c' lasts 3, but takes 4"]


def test_a_constraint_that_the_replay_ignores_is_found(monkeypatch):
    monkeypatch.setattr(MachineReplay, "can_append", lambda replay, activity: True)
    assert replan_and_check({"release": 9}) == ["A at 8: job 'c' starts before its release at 9"]


@pytest.mark.parametrize("seed", range(20))
def test_a_simulated_schedule_is_valid(seed):
    rng = random.Random(seed)
    features = ("alternatives", "transport", "setups", "shifts", "downtime", "service_bases", "strict_services")
    tables = draw_routed_tables(rng, draw_features(rng, features, 0.6), job_count=8, has_decimals=True)
    for machine in tables["machines"][: seed % 3]:
        machine |= {"breakdown_every": 15, "breakdown_duration": 3}
    shop = read_tables(tables)
    assert paretoshop.check(shop, paretoshop.simulate(shop, ("WIQ", "PT"), workers=1).schedule).violations == []
