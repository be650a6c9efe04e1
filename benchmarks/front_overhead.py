"""Checking and reporting a front for 3,000 jobs, in CPU time and relative to the command `python -c "import numba"`."""

import contextlib
import functools
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from common import measure_cpu_seconds, print_header, print_row
from factories import write_factory

import paretoshop

JOB_COUNT = 3000
EVALUATION_COUNT = 100_000
REPEAT_COUNT = 2
# A new process, so that the imports count and no property of a plan is cached.
WRITE_CODE = "import paretoshop, pickle; paretoshop.write(pickle.load(open('result.pickle', 'rb')), report={})"


def measure_python(*arguments):
    run = functools.partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    return min(measure_cpu_seconds(run) for _ in range(REPEAT_COUNT))


def benchmark_shop(directory):
    result = paretoshop.plan(paretoshop.read(directory), evaluations=EVALUATION_COUNT, workers=1)
    Path("result.pickle").write_bytes(pickle.dumps(result))
    plan_directory = paretoshop.write(result, report=False)
    check_seconds = measure_python("-m", "paretoshop", "check", directory, "--schedule", plan_directory)
    report_seconds = measure_python("-c", WRITE_CODE.format(True)) - measure_python("-c", WRITE_CODE.format(False))
    baseline_seconds = measure_python("-c", "import numba")
    cells = (f"{seconds:.1f} s, {seconds / baseline_seconds:.1f}×" for seconds in (check_seconds, report_seconds))
    print_row(directory, len(result.plans), f"{sum(len(plan.rows) for plan in result.plans):,}", *cells)


if __name__ == "__main__":
    print_header("Shop", "Plans", "Activities", "`check`", "Report and workbook")
    with tempfile.TemporaryDirectory() as temporary_directory, contextlib.chdir(temporary_directory):
        benchmark_shop(write_factory(Path("one-step"), JOB_COUNT, 25))
        routed_shop = paretoshop.random_routed_shop(JOB_COUNT, 30, 6, features="setups, transport, shifts", seed=1)
        paretoshop.write_shop(routed_shop, "routed")
        benchmark_shop(Path("routed"))
