"""`auto` against CP-SAT and pymoo, which get 30 times as long. Every peer's plan goes through `check`."""

import numpy as np
from common import print_header, print_row
from peers import cp_sat, nsga2

import paretoshop
from paretoshop import indicators

CASES = [(10, 2, 0.5), (30, 2, 1), (100, 5, 1), (500, 10, 1), (2000, 20, 2)]  # jobs, machines and seconds
PEER_TIME_FACTOR = 30


def evaluate_schedules(shop, schedules):
    check_results = [paretoshop.check(shop, schedule) for schedule in schedules]
    assert all(result.valid for result in check_results)
    return np.array([[result.objectives["tardiness"], result.objectives["energy"]] for result in check_results])


def compare_solvers():
    print_header("Case", "Our time (s)", "Peers' time (s)", "paretoshop", "CP-SAT", "pymoo NSGA-II")
    for job_count, machine_count, seconds in CASES:
        shop = paretoshop.random_order_book(job_count, machine_count, seed=2027)
        initial_schedules = nsga2.create_initial_schedules(shop)
        hints = list(
            map(cp_sat.Solution, initial_schedules, evaluate_schedules(shop, initial_schedules)[:, 1], strict=True)
        )
        fronts = [
            paretoshop.plan(shop, time=seconds).points,
            evaluate_schedules(shop, cp_sat.solve_front(shop, PEER_TIME_FACTOR * seconds, hints)),
            evaluate_schedules(shop, nsga2.solve_front(shop, PEER_TIME_FACTOR * seconds)),
        ]
        ratios = [f"{indicators.hypervolume_ratio(front, np.concatenate(fronts)):.4f}" for front in fronts]
        print_row(f"{job_count:,}×{machine_count}", seconds, PEER_TIME_FACTOR * seconds, *ratios)


if __name__ == "__main__":
    compare_solvers()
