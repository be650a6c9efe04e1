"""Learned rules against the routed planner, which knows all jobs in advance, and against a lower bound."""

import argparse
from dataclasses import replace

import numpy as np
from common import print_header, print_row, score_schedule

import paretoshop

OBJECTIVES = ("Fmax", "WFmean", "WTmean")
PLAN_OBJECTIVES = {"WFmean": "flowtime", "WTmean": "job_tardiness"}
CLASSIC_RULES = {name: ("ECT", name) for name in ("FIFO", "FIS", "WSPT", "ATC")}
SHORTEST_PATH_RULES = ("TRIP + PT + PATH", "FIFO")
TEST_SEED = 1000
TIGHTENING_ROUNDS = 4
TIGHTENING_FACTOR = 0.9
ISOLATING_GAP = 1e5  # between releases, so that no two jobs meet


def compute_lower_bound(shop, objective):
    """Return the value if no job ever queued."""
    delays = ISOLATING_GAP * np.arange(len(shop.jobs))
    jobs = replace(shop.jobs, release=shop.jobs.release + delays, due=shop.jobs.due + delays)
    return paretoshop.simulate(replace(shop, jobs=jobs), SHORTEST_PATH_RULES).means()["1"][objective]


def compute_max_flowtime(shop, schedule):
    releases = dict(zip(shop.jobs.names, shop.jobs.release, strict=True))
    exit_times = {machine.name: shop.plant.transport[index, -1] for index, machine in enumerate(shop.machines)}
    last_steps = {row.job: row for row in sorted(schedule, key=lambda row: row.step)}
    return max(row.end + exit_times[row.machine] - releases[job] for job, row in last_steps.items())


def improve_schedule(shop, schedule, objective, evaluations):
    """Return the value of `objective` that the planner reaches from `schedule`."""
    options = {"workers": 1, "evaluations": evaluations}
    if name := PLAN_OBJECTIVES.get(objective):
        schedule = paretoshop.plan(shop, objectives=name, start=schedule, **options).plans[0].schedule
        return score_schedule(shop, schedule, name) / len(shop.jobs)
    # The planner has no maximum flowtime, so it minimises the tardiness against a shrinking flowtime limit.
    options["evaluations"] //= TIGHTENING_ROUNDS
    best_value = compute_max_flowtime(shop, schedule)
    lower_bound = compute_lower_bound(shop, objective)
    for _ in range(TIGHTENING_ROUNDS):
        limit = max(lower_bound, TIGHTENING_FACTOR * best_value)
        jobs = replace(shop.jobs, due=shop.jobs.release + limit, weight=np.ones(len(shop.jobs)))
        result = paretoshop.plan(replace(shop, jobs=jobs), objectives="job_tardiness", start=schedule, **options)
        schedule = result.plans[0].schedule
        best_value = min(best_value, compute_max_flowtime(shop, schedule))
    return best_value


def measure_headroom(arguments):
    scenario = replace(paretoshop.read("paper-0.85"), jobs=arguments.jobs, warmup=0)
    shops = [scenario.draw(TEST_SEED, index) for index in range(arguments.instances)]
    print_header("Objective", "Best classic rule", "Learned rule", "Planner", "Planner's gain", "Lower bound")
    for objective in OBJECTIVES:
        (rule, *_) = paretoshop.learn(
            scenario, objectives=objective, generations=arguments.generations, test_instances=1, workers=1
        ).rules
        classic_means = paretoshop.simulate(scenario, CLASSIC_RULES, instances=len(shops), seed=TEST_SEED).means()
        rows = []
        for shop in shops:
            result = paretoshop.simulate(shop, (rule.routing, rule.sequencing))
            planned_value = improve_schedule(shop, result.schedule, objective, arguments.evaluations)
            rows.append((result.means()["1"][objective], planned_value, compute_lower_bound(shop, objective)))
        learned, planned, bound = np.mean(rows, axis=0)
        classic = min(means[objective] for means in classic_means.values())
        values = (f"{value:,.0f}" for value in (classic, learned, planned))
        print_row(f"`{objective}`", *values, f"{1 - planned / learned:.1%}", f"{bound:,.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--instances", type=int, default=3)
    parser.add_argument("--generations", type=int, default=10)
    parser.add_argument("--evaluations", type=int, default=3_000_000)
    measure_headroom(parser.parse_args())
