"""The time that each command takes on a small input. With `--cold`, also that of a first run, which compiles."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import measure_seconds, print_header, print_row, run_command
from factories import write_factory

import paretoshop

STARTUP_REPEAT_COUNT = 7


def benchmark_startup(use_cold_cache):
    paretoshop.write_shop(paretoshop.random_order_book(20, 2), "orders.xlsx")
    paretoshop.write_shop(paretoshop.Scenario(jobs=50), "jobs.xlsx")
    paretoshop.write_shop(paretoshop.random_routed_shop(20, 6, 3), "routed.xlsx")
    write_factory(Path("dated"), 20, 3)
    print_header("Command", "First run (s)", "Later (s)", "Later, relative to `import numba`")
    for command_line in (
        "--help",
        "plan orders.xlsx --evaluations 10000 --no-report",
        "plan orders.xlsx --evaluations 10000",
        "plan dated --evaluations 10000",
        "plan routed.xlsx --evaluations 10000",
        "plan gear-shop --evaluations 10000",
        "plan moulding-plant --evaluations 10000",
        "simulate jobs.xlsx --routing ECT --sequencing SPT",
        "learn jobs.xlsx --population 20 --generations 2",
        "demo",
    ):
        is_demo = command_line == "demo"
        environment = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=".")} if use_cold_cache else {}
        first_seconds = measure_seconds(run_command, command_line, **environment)
        durations = []
        ratios = []
        for _ in range(1 if is_demo else STARTUP_REPEAT_COUNT):
            durations.append(measure_seconds(run_command, command_line, **environment))
            baseline_seconds = measure_seconds(subprocess.run, [sys.executable, "-c", "import numba"], check=True)
            ratios.append(durations[-1] / baseline_seconds)
        print_row(
            f"`{command_line}`",
            f"{first_seconds:.1f}" if use_cold_cache else "",
            f"{statistics.median(durations):.2f}",
            "" if is_demo else f"{statistics.median(ratios):.1f}",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory, contextlib.chdir(temporary_directory):
        benchmark_startup(use_cold_cache="--cold" in sys.argv)
