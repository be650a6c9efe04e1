import json

import pytest
from rescheduling_cases import read_shop

import paretoshop
from paretoshop.api.support.commitments import read_compared_plans
from paretoshop.io.formats.sheets import open_sheets

NEW_JOB = "<b>n"
ROWS = [{"job": name, "machine": "A", "time": 4} for name in ("a", "b", NEW_JOB)]
JOBS = {"a": {"due": 4}, "b": {"due": 12}}


@pytest.fixture(autouse=True)
def write_inputs(working_directory):
    paretoshop.write_shop(read_shop(ROWS[:2], JOBS), working_directory / "before.json")
    paretoshop.write_shop(read_shop(ROWS, JOBS), working_directory / "after.json")
    (working_directory / "plan.csv").write_text("machine,job,start,end\nA,a,0,4\nA,b,4,8\n")


def test_quote_writes_valid_plans_that_later_commands_read(run_command, read_records, working_directory):
    run_command("quote after.json --from plan.csv --now 0 --out quoted")
    (row,) = read_records("quoted/quotes.csv")
    assert (row["job"], row["safe_completion"], row["earliest_completion"], row["made_late"]) == (
        NEW_JOB,
        "8",
        "4",
        "a",
    )
    output_directory = working_directory / "quoted"
    shop = paretoshop.read(working_directory / "after.json")
    plans = read_compared_plans([output_directory], [])
    late_counts = {}
    for name, schedule in plans.items():
        validation = paretoshop.check(shop, schedule)
        assert validation.valid
        late_counts[name] = validation.objectives["late_jobs"]
    assert late_counts == {"safe": 0, "earliest": 1}
    page = (output_directory / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;n" in page
    assert NEW_JOB not in page
    assert open_sheets(output_directory / "results.xlsx")[0].rows[1][0] == NEW_JOB


def test_risk_writes_a_row_for_each_job(run_command, read_records, working_directory):
    run_command("risk before.json --schedule plan.csv --spread 0.05 --runs 200 --out risk")
    first, second = read_records("risk/risk.csv")
    assert (first["job"], second["job"], second["on_time_probability"]) == ("a", "b", "1")
    assert float(first["on_time_probability"]) == pytest.approx(0.5, abs=0.11)
    assert 8 < float(second["completion_p90"]) < 9
    assert json.loads((working_directory / "risk/run.json").read_text())["settings"]["spread"] == 0.05
    assert "Will the plan hold?" in (working_directory / "risk/report.html").read_text(encoding="utf-8")
    assert [sheet.name for sheet in open_sheets(working_directory / "risk/results.xlsx")] == [
        "summary",
        "risk",
        "notes",
    ]


def test_risk_takes_the_chosen_plan_unless_others_are_named(working_directory):
    rows = [{"job": "a", "machine": "A", "time": 2, "power": 9}, {"job": "a", "machine": "B", "time": 4, "power": 1}]
    result = paretoshop.plan(read_shop(rows, {"a": {"due": 2}}), evaluations=1000, workers=1)
    directory = paretoshop.write(result, working_directory / "plans", report=False, chosen=result.plans[-1])
    assert list(read_compared_plans([directory], [])) == ["2"]
    assert list(read_compared_plans([directory], ["most punctual", "2"])) == ["most punctual", "2"]
