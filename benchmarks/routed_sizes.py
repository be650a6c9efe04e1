"""`auto` on generated routed shops: quality against time and workers, the first valid plan, and 80,000 operations."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from common import measure_command, print_header, print_row, score_schedule, time_call

import paretoshop

SEED = 2027
COMMAND = [sys.executable, "-m", "paretoshop"]
# Jobs, machines, steps and features.
QUALITY_CASES = [(50, 12, 6, ""), (250, 30, 8, "setups, transport, shifts"), (500, 30, 6, "all")]
FIRST_PLAN_CASE = (500, 30, 6, "all")
SCALE_CASE = (10_000, 100, 8, "setups, transport, shifts")
TIME_LIMITS = (0.25, 1, 4, 16)
PARALLEL_TIME_LIMIT = 2
SEARCH_SEEDS = range(11, 16)
WORKER_COUNT = 2
SCALE_TIME_LIMIT = 30
DUE_FACTOR = 1.5  # low enough that no case reaches zero tardiness
CASE_HEADERS = ("Jobs×steps×machines", "Features")


def generate_shop(case):
    *sizes, features = case
    return paretoshop.random_routed_shop(*sizes, features=features, due_factor=DUE_FACTOR, seed=SEED)


def format_case(case):
    job_count, machine_count, step_count, features = case
    return f"{job_count:,}×{step_count}×{machine_count}", features or "none"


def minimize_tardiness(shop, objectives="tardiness", **options):
    schedule = paretoshop.plan(shop, objectives=objectives, **options).plans[0].schedule
    return score_schedule(shop, schedule, "tardiness")


def benchmark_quality(time_scale):
    """Print each run's tardiness as a ratio to the minimum in its row."""
    time_limits = [time_scale * seconds for seconds in TIME_LIMITS]
    print_header(*CASE_HEADERS, "Best tardiness", "Dispatching rule", *(f"{seconds:g} s" for seconds in time_limits))
    for case in QUALITY_CASES:
        shop = generate_shop(case)
        values = [minimize_tardiness(shop, evaluations=0)]
        values += [minimize_tardiness(shop, time=seconds, workers=WORKER_COUNT) for seconds in time_limits]
        best_value = min(values)
        print_row(*format_case(case), f"{best_value:,.0f}", *(f"{value / best_value:.3f}" for value in values))


def benchmark_workers(time_scale):
    """Print the geometric mean of the least tardiness over seeds, as a ratio to that of the first configuration."""
    seconds = time_scale * PARALLEL_TIME_LIMIT
    configurations = {
        f"Two workers, {seconds:g} s": {"workers": 2, "time": seconds},
        f"One, {seconds:g} s": {"workers": 1, "time": seconds},
        f"One, {2 * seconds:g} s": {"workers": 1, "time": 2 * seconds},
        f"Two, {2 * seconds:g} s, with energy": {"workers": 2, "time": 2 * seconds, "objectives": "tardiness,energy"},
    }
    print_header(*CASE_HEADERS, *configurations)
    for case in QUALITY_CASES:
        shop = generate_shop(case)
        means = [
            geometric_mean(minimize_tardiness(shop, seed=seed, **options) for seed in SEARCH_SEEDS)
            for options in configurations.values()
        ]
        print_row(*format_case(case), *(f"{mean / means[0]:.2f}" for mean in means))


def benchmark_first_plan():
    """Time a whole call without search, which includes building the instance and applying every dispatching rule."""
    print_header(*CASE_HEADERS, "First valid plan (s)")
    shop = generate_shop(FIRST_PLAN_CASE)
    paretoshop.plan(shop, evaluations=0)  # compiles or loads the kernels
    result, seconds = time_call(paretoshop.plan, shop, evaluations=0)
    score_schedule(shop, result.plans[0].schedule, "tardiness")
    print_row(*format_case(FIRST_PLAN_CASE), f"{seconds:.2f}")


def benchmark_scale(time_scale):
    print_header(*CASE_HEADERS, "`--time`", "Whole command (s)", "Peak memory (MB)", "`check`")
    time_limit = f"{time_scale * SCALE_TIME_LIMIT:g}"
    paretoshop.plan(generate_shop((20, 6, 4, SCALE_CASE[-1])), evaluations=1000)  # populates the kernel cache
    with tempfile.TemporaryDirectory() as directory:
        shop_directory = Path(directory, "shop")
        output_directory = Path(directory, "out")
        paretoshop.write_shop(generate_shop(SCALE_CASE), shop_directory)
        seconds, peak_megabytes = measure_command(
            [*COMMAND, "plan", shop_directory, "--time", time_limit, "--no-report", "--out", output_directory]
        )
        check_command = [*COMMAND, "check", shop_directory, "--schedule", output_directory]
        check_process = subprocess.run(check_command, capture_output=True, text=True)
    verdict = (check_process.stdout or check_process.stderr).splitlines()[-1]
    print_row(*format_case(SCALE_CASE), time_limit, f"{seconds:.1f}", peak_megabytes, verdict)
    check_process.check_returncode()


def run_benchmarks():
    benchmarks = {
        "quality": lambda: benchmark_quality(arguments.time_scale),
        "workers": lambda: benchmark_workers(arguments.time_scale),
        "first-plan": benchmark_first_plan,
        "scale": lambda: benchmark_scale(arguments.time_scale),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=benchmarks, help="the default is all tables")
    parser.add_argument("--time-scale", type=float, default=1, help="multiplies every time limit")
    arguments = parser.parse_args()
    for name in arguments.tables or benchmarks:
        benchmarks[name]()
        print()


if __name__ == "__main__":
    run_benchmarks()
