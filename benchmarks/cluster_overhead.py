"""A study's overhead for each run, on this process's threads, and on Dask over loopback."""

import tempfile
from pathlib import Path

from common import measure_seconds, print_header, print_row
from distributed import LocalCluster

import paretoshop

BASELINE_RUN_COUNT = 20
MEASURED_RUN_COUNT = 500
STUDY = """
command = "plan"
cases = [{name = "a", jobs = 30}]
methods = [{method = "pop-mosa"}]
settings = {evaluations = 1}
"""


def measure_overhead_milliseconds(directory, **options):
    """Each run has one evaluation, so its entire duration is overhead. The difference excludes start-up."""

    def time_study(seed_count):
        output_directory = tempfile.mkdtemp(dir=directory)
        return measure_seconds(
            paretoshop.study, directory / "study.toml", output_directory, seeds=seed_count, report=False, **options
        )

    time_study(5)  # loads the kernels
    baseline_seconds = time_study(BASELINE_RUN_COUNT)
    return 1e3 * (time_study(BASELINE_RUN_COUNT + MEASURED_RUN_COUNT) - baseline_seconds) / MEASURED_RUN_COUNT


if __name__ == "__main__":
    print_header("Runs go to", "Overhead a run (ms)", "Ratio")
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        (directory / "study.toml").write_text(STUDY)
        thread_overhead = measure_overhead_milliseconds(directory, workers=1)
        print_row("a thread", f"{thread_overhead:.1f}", "1.0")
        with LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster:
            dask_overhead = measure_overhead_milliseconds(directory, scheduler=cluster.scheduler_address)
        print_row("a Dask worker", f"{dask_overhead:.1f}", f"{dask_overhead / thread_overhead:.1f}")
