import json

import openpyxl
import pytest

TABLES = {"machines": [{"machine": "A"}], "jobs": [{"job": name, "time": 4, "due": 4} for name in "xy"]}
EXPLAIN_ARGUMENTS = "explain shop.json --schedule plan.csv"


@pytest.fixture(autouse=True)
def write_inputs(working_directory):
    (working_directory / "shop.json").write_text(json.dumps(TABLES))
    (working_directory / "plan.csv").write_text("machine,kind,job,start,end\nA,job,x,0,4\nA,job,y,4,8\n")
    (working_directory / "second.csv").write_text("machine\nB\n")


def test_explain_prints_the_bottleneck_and_an_order(run_command):
    output = run_command(f"{EXPLAIN_ARGUMENTS} --job Y --by 4")
    assert "y is complete at 8, 4 units late: queued behind x." in output
    assert "100% of the lateness is owed to the machine A, at 100% of its capacity." in output


def test_explain_rejects_an_unknown_job(run_command):
    assert "--job 'w' is not a job" in run_command(f"{EXPLAIN_ARGUMENTS} --job w", exit_code=2)


def test_compare_writes_effects_and_plans_that_are_valid_for_the_variant(run_command, read_records, working_directory):
    output = run_command("compare shop.json --variant second.csv --objectives tardiness --evaluations 6000 --out out")
    assert "With second, the least tardiness falls from 4 to 0 (-100.0%), beyond the noise of 0." in output
    assert [(row["change"], row["verdict"]) for row in read_records("out/effects.csv")] == [("-4", "better")]
    orders = list(openpyxl.load_workbook(working_directory / "out/results.xlsx")["orders"].values)
    assert orders[0] == ("job", "due", "completion: base", "late by: base", "completion: second", "late by: second")
    assert {row[2:] for row in orders[1:]} == {(4, None, 4, None), (8, 4, 4, None)}
    run_command("check out/variant-1/shop.json --schedule out/variant-1")
