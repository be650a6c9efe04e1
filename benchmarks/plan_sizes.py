"""The time, memory and quality of `auto` on 10,000 jobs."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from common import measure_command, print_header, print_row

import paretoshop


def benchmark_large_shop():
    print_header(
        "Case",
        "`--time`",
        "Whole command (s)",
        "Peak memory (MB)",
        "Tardiness and energy, as shares of earliest due date's",
    )
    with tempfile.TemporaryDirectory() as directory:
        shop = paretoshop.random_order_book(10_000, 50)
        shop_directory = Path(directory, "shop")
        output_directory = Path(directory, "out")
        command = [sys.executable, "-m", "paretoshop"]
        subprocess.run(
            [*command, "generate", "orders", "--jobs", "10000", "--machines", "50", "--out", shop_directory],
            check=True,
            capture_output=True,
        )
        seconds, peak_megabytes = measure_command(
            [*command, "plan", shop_directory, "--time", "10", "--no-report", "--out", output_directory]
        )
        baseline = paretoshop.plan(shop, evaluations=0).baseline.values
        with open(output_directory / "front.csv", newline="") as file:
            first, *_, last = csv.DictReader(file)
        extreme_shares = [
            " and ".join(f"{float(plan[name]) / baseline[name]:.1%}" for name in ("tardiness", "energy"))
            for plan in (first, last)
        ]
        print_row(
            "10,000×50",
            10,
            f"{seconds:.1f}",
            peak_megabytes,
            f"from {extreme_shares[0]} to {extreme_shares[1]}",
        )


if __name__ == "__main__":
    benchmark_large_shop()
