import json

import pytest

import paretoshop
from paretoshop.model.objectives import PLAN_OBJECTIVES


@pytest.fixture
def template(tmp_path):
    paretoshop.write_template(tmp_path / "template.xlsx")


@pytest.fixture
def saved_plans(template, tmp_path):
    result = paretoshop.plan(paretoshop.read(tmp_path / "template.xlsx"), evaluations=5000)
    paretoshop.write(result, tmp_path / "saved", report=False)


def test_plan_writes_the_result_files_and_the_run_record(template, run_command, tmp_path):
    run_command("plan template.xlsx --evaluations 5000 --out out")
    file_names = {path.name for path in (tmp_path / "out").iterdir()}
    assert file_names == {"front.csv", "schedules.csv", "run.json", "report.html", "results.xlsx"}
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert (record["format"], record["seed"], record["proved"], record["work"]["evaluations"]) == (1, 1, False, 5000)


def test_plan_without_evaluations_returns_the_start_plan(saved_plans, run_command, read_records):
    run_command("plan template.xlsx --start saved/schedules.csv --start-plan 1 --evaluations 0 --out out --no-report")
    assert read_records("out/front.csv") == read_records("saved/front.csv")[:1]


def test_unknown_choice_exits_with_1_after_saving_the_front(run_command, read_records):
    output = run_command("plan orders.xlsx --evaluations 100 --choose prettiest --no-report --out out", exit_code=1)
    assert "plan 1 was written instead" in output
    assert read_records("out/front.csv")


def test_check_accepts_saved_plans(saved_plans, run_command):
    assert "plans are valid" in run_command("check template.xlsx --schedule saved/schedules.csv")


def test_check_lists_violations_and_exits_with_1(template, run_command, tmp_path):
    (tmp_path / "edited.csv").write_text("Machine;Job;Start;End\nOld press;Order 1;0;2,5\n")
    assert "lasts 2.5, but takes 3" in run_command("check template.xlsx --schedule edited.csv", exit_code=1)


DATED_OPTIONS = "machines.csv jobs.csv --evaluations 100 --no-report"
REPLAN_ARGUMENTS = f"replan {DATED_OPTIONS} --from first --now 2020-02-03T08:00 --out second"


@pytest.fixture
def dated_plan_output(run_command, tmp_path):
    (tmp_path / "machines.csv").write_text("machine,power\nM,1\n")
    (tmp_path / "jobs.csv").write_text("job,release,time (h)\nA,2020-01-06 08:00,2\nB,2020-01-06 08:00,2\n")
    return run_command(f"plan {DATED_OPTIONS} --now 2020-02-03T06:00 --objectives makespan --out first")


def test_plan_reports_its_start_time(dated_plan_output):
    assert "the plan starts at Mon 2020-02-03 06:00" in dated_plan_output


def test_replan_requires_the_status_of_listed_orders(dated_plan_output, run_command):
    assert "--still-listed" in run_command(REPLAN_ARGUMENTS, exit_code=2)


def test_replan_keeps_the_earlier_objectives(dated_plan_output, run_command, read_records):
    run_command(f"{REPLAN_ARGUMENTS} --still-listed open --at-most makespan=6 --choose balanced")
    assert [record["makespan"] for record in read_records("second/front.csv")] == ["6"]


def test_replan_help_lists_every_plan_objective(run_command):
    assert ", ".join(PLAN_OBJECTIVES) in " ".join(run_command("replan --help").split())
