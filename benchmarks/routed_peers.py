"""`auto` against PyJobShop with CP-SAT, which gets 30 times as long, on generated routed shops.

The peer's hint is the best schedule of paretoshop's dispatching rules. `check` validates and scores every schedule.
"""

import argparse
import os
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from common import print_header, print_row, score_schedule
from peers import job_shop

import paretoshop

PEER_TIME_FACTOR = 30
WARM_UP_SECONDS = 0.2
SEED = 2027
DUE_FACTOR = 1.5  # low enough that no case reaches zero tardiness


class Case(NamedTuple):
    job_count: int
    machine_count: int
    step_count: int
    time_limit: float
    features: str = ""
    objective: str = "tardiness"
    centre_size: int = 3


CASES = {
    "basic-50": Case(10, 6, 5, 2),
    "resources-50": Case(10, 6, 5, 2, "shifts, unsplittable, resources"),
    "setups-200": Case(40, 9, 5, 0.5, "setups, transport"),
    "makespan-300": Case(20, 15, 15, 0.5, objective="makespan", centre_size=1),
    "resources-500": Case(100, 12, 5, 1, "shifts, resources"),
    "makespan-1000": Case(100, 21, 10, 1, objective="makespan"),
    "assemblies-1000": Case(125, 21, 8, 1, "transport, waits, assemblies"),
    "shifts-1000": Case(125, 21, 8, 1, "shifts, unsplittable"),
    "resources-2000": Case(250, 30, 8, 1, "resources"),
    "basic-10000": Case(1250, 60, 8, 2),
    "shifts-10000": Case(1250, 60, 8, 2, "shifts"),
}


def generate_shop(case):
    sizes = (case.job_count, case.machine_count, case.step_count)
    shop = paretoshop.random_routed_shop(
        *sizes, features=case.features, centre_size=case.centre_size, due_factor=DUE_FACTOR, seed=SEED
    )
    if case.objective == "makespan":  # otherwise the last release would determine it
        return replace(shop, jobs=replace(shop.jobs, release=np.zeros(case.job_count)))
    return shop


def compare_solvers(name, case, peer_time_limit, peer_worker_count):
    shop = generate_shop(case)
    objective = case.objective
    initial_schedule = paretoshop.plan(shop, objectives=objective, evaluations=0).plans[0].schedule
    paretoshop.plan(shop, objectives=objective, time=WARM_UP_SECONDS)  # compiles or loads the search kernels
    result = paretoshop.plan(shop, objectives=objective, time=case.time_limit)
    value = score_schedule(shop, result.plans[0].schedule, objective)
    peer_result = job_shop.solve_shop(shop, objective, initial_schedule, peer_time_limit, peer_worker_count)
    if peer_result.schedule:
        peer_value = score_schedule(shop, peer_result.schedule, objective)
        assert peer_value == peer_result.objective_value, f"check: {peer_value}, peer: {peer_result.objective_value}"
    print_row(
        name,
        f"{case.job_count:,}×{case.step_count}×{case.machine_count}",
        case.features or "none",
        objective,
        f"{score_schedule(shop, initial_schedule, objective):,.0f}",
        f"{value:,.0f}",
        f"{result.run.work['seconds']:.1f}",
        f"{peer_value:,.0f} ({peer_result.status})" if peer_result.schedule else peer_result.status,
        "-" if peer_result.seconds is None else f"{peer_result.seconds:.1f}",
    )


def run_benchmark():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=CASES, help="the default is all cases")
    parser.add_argument("--peer-time", type=float, help="overrides the peer's time limit, in seconds")
    parser.add_argument("--peer-workers", type=int, default=os.process_cpu_count(), help="the default is all cores")
    arguments = parser.parse_args()
    print_header(
        "Case",
        "Jobs×steps×machines",
        "Features",
        "Objective",
        "Dispatching rule",
        "paretoshop",
        "Our time (s)",
        "PyJobShop",
        "Peer's time (s)",
    )
    for name in arguments.cases or CASES:
        case = CASES[name]
        compare_solvers(name, case, arguments.peer_time or PEER_TIME_FACTOR * case.time_limit, arguments.peer_workers)


if __name__ == "__main__":
    run_benchmark()
