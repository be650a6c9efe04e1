"""Behaviour that all commands share."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest


@pytest.mark.parametrize(
    "arguments",
    ["plan orders.xlsx --evaluations 50000", "learn live.toml --generations 3 --population 30 --test-instances 2"],
)
def test_work_budget_gives_the_same_front_for_any_workers_and_hash_seed(arguments, run_command, tmp_path):
    for worker_count in "12":
        options = f"--workers {worker_count} --out {worker_count} --no-report"
        run_command(f"{arguments} {options}", PYTHONHASHSEED=worker_count)
    assert (tmp_path / "1/front.csv").read_bytes() == (tmp_path / "2/front.csv").read_bytes()


def test_each_run_gets_a_new_default_directory(run_command, tmp_path):
    for _ in range(2):
        run_command("plan orders.xlsx --evaluations 10 --no-report")
    assert len(list((tmp_path / "paretoshop-runs").iterdir())) == 2


def test_existing_results_are_not_overwritten(run_command, tmp_path):
    run_command("plan orders.xlsx --evaluations 10 --no-report --out first")
    expected = (tmp_path / "first/run.json").read_bytes()
    assert "holds files already" in run_command("plan orders.xlsx --out first", exit_code=2)
    assert (tmp_path / "first/run.json").read_bytes() == expected


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("plan missing.xlsx", "missing.xlsx: No such file"),
        ("plan live.toml --method exact", "several steps"),
        ("plan orders.xlsx --map due", "write --map NAME=VALUE, not 'due'"),
        ("learn live.toml --device tpu", "cpu, cuda"),
        ("learn live.toml --resume", "checkpoint.json"),
        ("simulate live.toml --routing WIQ", "--routing and --sequencing"),
    ],
)
def test_invalid_input_exits_with_2_and_leaves_no_directory(arguments, expected_message, run_command, tmp_path):
    assert expected_message in run_command(f"{arguments} --out new/results", exit_code=2)
    assert not (tmp_path / "new").exists()


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize(("arguments", "stage"), [("plan orders.xlsx", "Searching"), ("learn live.toml", "Learning")])
def test_interrupt_saves_the_current_front(arguments, stage, start_command, read_records, tmp_path):
    with start_command(f"{arguments} --time 3000 --out out", stage) as process:
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert read_records("out/front.csv")
    assert json.loads((tmp_path / "out/run.json").read_text())["interrupted"]


@pytest.mark.parametrize(
    ("arguments", "libraries"),
    [
        (["--help"], {"numba", "numpy", "bokeh", "pydantic"}),
        (["plan", "--help"], {"numba", "numpy", "bokeh"}),  # Typer imports Pydantic to parse a command's options
    ],
)
def test_help_imports_no_heavy_library(arguments, libraries):
    script = (
        f"import sys, paretoshop.cli; paretoshop.cli.app({arguments}, standalone_mode=False); "
        f"print({libraries} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "Usage:" in output
    assert output.splitlines()[-1] == "set()"


def test_check_does_not_import_numba(tmp_path):
    tables = {"machines": [{"machine": "A"}], "jobs": [{"job": "a", "time": 1}]}
    (tmp_path / "shop.json").write_text(json.dumps(tables))
    (tmp_path / "plan.csv").write_text("machine,job,start,end\nA,a,0,1\n")
    arguments = ["check", "shop.json", "--schedule", "plan.csv"]
    script = (
        f"import sys, paretoshop.cli; paretoshop.cli.app({arguments}, standalone_mode=False); "
        "print('numba' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
    assert output.splitlines()[-2:] == ["1 of 1 plans are valid.", "False"]
