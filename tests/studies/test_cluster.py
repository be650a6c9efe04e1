"""Studies on a real Dask scheduler and workers, whose processes run on loopback."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time

import pytest

import paretoshop

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

TIMEOUT_SECONDS = 180
LONG_STUDY = """
command = "plan"
seeds = 12
cases = [{name = "a", jobs = 20}]
methods = [{method = "pop-mosa"}, {method = "auto"}]
settings = {evaluations = 600000}
"""
SHORT_STUDY = """
command = "plan"
seeds = 3
cases = [{name = "small", jobs = 5}]
methods = [{method = "pop-mosa"}]
settings = {evaluations = 100}
"""
LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
HIDE_PACKAGE = "import sys; sys.modules['paretoshop'] = None"
EXIT_DURING_TASK = "import os, paretoshop.api; paretoshop.api.plan = lambda *args, **kwargs: os._exit(1)"


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class LocalCluster:
    def __init__(self, directory, exit_stack):
        self.directory = directory
        self.exit_stack = exit_stack

    def start_process(self, *arguments):
        """Each process has an empty working directory, so that it cannot read a study's files by a relative path."""
        working_directory = tempfile.mkdtemp(dir=self.directory)
        process = subprocess.Popen([sys.executable, *arguments], cwd=working_directory, stderr=subprocess.DEVNULL)
        self.exit_stack.enter_context(process)
        self.exit_stack.callback(process.kill)
        return process

    def start_dask_process(self, setup_code, *arguments):
        code = f"{setup_code}\nfrom dask.__main__ import main; main()"
        return self.start_process("-c", code, *arguments, *LOOPBACK_OPTIONS)

    def start_scheduler(self, setup_code=""):
        path = self.directory / "scheduler.json"
        self.scheduler = self.start_dask_process(setup_code, "scheduler", "--port", "0", "--scheduler-file", path)
        wait_until(lambda: path.exists() and path.read_text().endswith("}"))
        self.address = json.loads(path.read_text())["address"]

    def start_worker(self, setup_code=""):
        from distributed import Client

        worker = self.start_dask_process(setup_code, "worker", self.address, "--nthreads", "1", "--no-nanny")
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=TIMEOUT_SECONDS)
        return worker

    def run_failing_study(self, expected_status=2):
        (self.directory / "study.toml").write_text(SHORT_STUDY)
        command = [sys.executable, "-m", "paretoshop", "study", "study.toml", "--scheduler", self.address]
        result = subprocess.run(
            [*command, "--worker-timeout", "3"], cwd=self.directory, capture_output=True, text=True, timeout=400
        )
        assert result.returncode == expected_status and "Traceback" not in result.stderr, result.stderr
        return " ".join(result.stderr.split())


@pytest.fixture
def cluster(tmp_path):
    with contextlib.ExitStack() as exit_stack:
        yield LocalCluster(tmp_path, exit_stack)


def test_killed_worker_and_killed_client_change_no_result(cluster, tmp_path):
    study_path = tmp_path / "study.toml"
    study_path.write_text(LONG_STUDY)
    expected = paretoshop.study(study_path, tmp_path / "local", report=False)
    output_directory = tmp_path / "cluster"

    def list_run_files():
        return list(output_directory.glob("runs/*.json"))

    cluster.start_scheduler()
    workers = [cluster.start_worker() for _ in range(2)]
    client = cluster.start_process(
        "-m", "paretoshop", "study", study_path, "--out", output_directory, "--scheduler", cluster.address
    )
    wait_until(lambda: len(list_run_files()) >= 4)
    workers[0].kill()
    wait_until(lambda: len(list_run_files()) >= 10)
    client.kill()
    client.wait()
    stored_contents = {path: path.read_bytes() for path in list_run_files()}
    resumed = paretoshop.study(study_path, output_directory, scheduler=cluster.address, report=False)
    assert len(stored_contents) < len(list_run_files()) == 24
    assert all(path.read_bytes() == content for path, content in stored_contents.items())
    times = dict.fromkeys(("seconds", "cpu_seconds", "seconds_to_target"))
    assert [row | times for row in resumed.records()] == [row | times for row in expected.records()]


def test_scheduler_without_workers_times_out(cluster):
    cluster.start_scheduler()
    assert "has had no workers for 3 seconds" in cluster.run_failing_study()


def test_loss_of_the_last_worker_times_out(cluster):
    cluster.start_scheduler()
    cluster.start_worker(EXIT_DURING_TASK)
    assert "has had no workers for 3 seconds" in cluster.run_failing_study()


def test_task_that_exceeds_the_allowed_worker_deaths_is_named(cluster):
    cluster.start_scheduler("import dask; dask.config.set({'distributed.scheduler.allowed-failures': 0})")
    cluster.start_worker(EXIT_DURING_TASK)
    message = cluster.run_failing_study()
    assert "pop-mosa on small, seed" in message and "died" in message


def test_loss_of_the_scheduler_is_reported(cluster):
    cluster.start_scheduler()
    stop_scheduler = f"os.kill({cluster.scheduler.pid}, 9), time.sleep(400)"
    cluster.start_worker(f"import os, time, paretoshop.api; paretoshop.api.plan = lambda *_, **__: ({stop_scheduler})")
    assert "the scheduler disconnected" in cluster.run_failing_study(expected_status=1)


def test_scheduler_without_the_package_is_named(cluster):
    cluster.start_scheduler(HIDE_PACKAGE)
    cluster.start_worker()
    assert f"the scheduler {cluster.address} lacks paretoshop" in cluster.run_failing_study()


def test_worker_without_the_package_is_named(cluster):
    cluster.start_scheduler()
    cluster.start_worker(HIDE_PACKAGE)
    message = cluster.run_failing_study()
    assert "the worker tcp://127.0.0.1" in message and "lacks paretoshop" in message
