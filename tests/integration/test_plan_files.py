"""From a plan to its report, workbook and run record, and back."""

import json
import random

import numpy as np
import openpyxl
import pytest
from shops import add_side_constraints, draw_order_book, read_tables

import paretoshop
from paretoshop.reporting.load_charts import build_power_data


@pytest.mark.parametrize("seed", range(6))
def test_the_power_curve_integrates_to_the_energy(seed):
    rng = random.Random(seed)
    plan = paretoshop.plan(read_tables(add_side_constraints(rng, draw_order_book(rng, 15, 3))), evaluations=2000).plans[
        0
    ]
    edges = np.linspace(0, plan.rows["end"].max() + 1, 37)
    mean_power = build_power_data(plan, edges)["mean"]  # to five significant digits
    assert mean_power @ np.diff(edges) == pytest.approx(plan.values["energy"], rel=1e-4)


SHEET_NAME_CONFLICTS = ["Summary", "a/b", "a:b", "x" * 40, "x" * 41, "History"]


@pytest.fixture
def output_directory(tmp_path):
    machines = [{"machine": name} for name in SHEET_NAME_CONFLICTS]
    jobs = [{"job": name, "time": 1, "machine": name} for name in SHEET_NAME_CONFLICTS]
    return paretoshop.write(
        paretoshop.plan(read_tables({"machines": machines, "jobs": jobs}), evaluations=10), tmp_path
    )


def test_machines_with_invalid_sheet_names_have_work_lists(output_directory):
    work_lists = openpyxl.load_workbook(output_directory / "results.xlsx").worksheets[5:-4]
    assert [sheet["B2"].value for sheet in work_lists] == SHEET_NAME_CONFLICTS


def test_the_workbook_and_the_directory_hold_the_same_schedule(output_directory):
    expected = paretoshop.read_schedule(output_directory, "most punctual")
    assert paretoshop.read_schedule(output_directory / "results.xlsx") == expected


@pytest.mark.slow
def test_the_report_on_five_thousand_jobs_stays_under_ten_megabytes(tmp_path):
    result = paretoshop.plan(paretoshop.random_order_book(5000, 20), evaluations=1_500_000)
    assert len(result.plans) > 20
    assert (paretoshop.write(result, tmp_path) / "report.html").stat().st_size < 10_000_000


def test_each_of_many_machines_has_a_work_list(tmp_path):
    names = [f"M{index}" for index in range(201)]
    jobs = [{"job": f"job {name}", "machine": name, "time": 1} for name in names]
    shop = read_tables({"machines": [{"machine": name} for name in names], "jobs": jobs})
    paretoshop.write_handout(shop, paretoshop.plan(shop, evaluations=0).plans[0].schedule, tmp_path / "week.xlsx")
    assert set(names) <= set(openpyxl.load_workbook(tmp_path / "week.xlsx", read_only=True).sheetnames)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"named": None}, "named"),
        ({"named": {"chosen": None}}, "named"),
        ({"settings": None}, "settings"),
        ({"settings": {"objectives": None}}, "objectives"),
        ({"settings": {"objectives": [1]}}, "objectives"),
        ({"start_time": 5}, "start_time"),
        ({"jobs": {"J1": [1, None, 1, 1]}}, "jobs"),
    ],
)
def test_a_mistyped_field_of_run_json_is_named(change, field, tmp_path):
    result = paretoshop.plan(paretoshop.random_order_book(3, 1), evaluations=0)
    path = paretoshop.write(result, tmp_path / "plan", report=False) / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(paretoshop.InputError, match=rf"run\.json: the field '(settings\.)?{field}\b"):
        paretoshop.read_schedule(path.parent, 1)


@pytest.mark.parametrize("field", ["format", "method", "training", "values"])
def test_a_null_field_of_a_q_table_is_named(field, tmp_path):
    path = tmp_path / "table.json"
    path.write_text(json.dumps(json.loads(paretoshop.read_q_table("q-mosa").to_json()) | {field: None}))
    with pytest.raises(paretoshop.InputError, match=f"the field '{field}' .*null"):
        paretoshop.read_q_table(path)
