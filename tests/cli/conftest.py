import csv
import os
import subprocess
import sys

import pytest

import paretoshop

COMMAND = [sys.executable, "-m", "paretoshop"]


@pytest.fixture
def working_directory(tmp_path):
    """A directory with the order book orders.xlsx and the scenario live.toml."""
    (tmp_path / "live.toml").write_text("jobs = 200\nwarmup = 20\nmachines = 3\noperations = [1, 3]\n")
    paretoshop.write_shop(paretoshop.random_order_book(12, 2), tmp_path / "orders.xlsx")
    return tmp_path


@pytest.fixture
def run_command(working_directory):
    """Run paretoshop, assert its exit code, and return all its output."""

    def run_command(arguments, exit_code=0, **environment):
        process = subprocess.run(
            [*COMMAND, *arguments.split()],
            cwd=working_directory,
            capture_output=True,
            text=True,
            env=os.environ | environment,
        )
        assert process.returncode == exit_code, process.stderr
        assert "Traceback" not in process.stderr
        return process.stdout + process.stderr

    return run_command


@pytest.fixture
def start_command(working_directory):
    """Start paretoshop, and return its process once it has reported `stage`."""

    def start_command(arguments, stage):
        process = subprocess.Popen(
            [*COMMAND, *arguments.split()],
            cwd=working_directory,
            stderr=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            text=True,
        )
        assert any(stage in line for line in process.stderr)
        return process

    return start_command


@pytest.fixture
def read_records(working_directory):
    def read_records(name):
        with open(working_directory / name, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return read_records
