import csv

import openpyxl
import pytest
from shops import read_tables

import paretoshop

JOB_NAMES = ["001", "1E3", "=A1", "<b>", "</script><script>alert(1)</script>", 'a,"b"\nc', "Größe"]


@pytest.fixture(scope="module")
def shop():
    jobs = [{"job": name, "time": 1.5} for name in JOB_NAMES]
    return read_tables({"machines": [{"machine": "=1+1<b>"}], "jobs": jobs})


@pytest.fixture(scope="module", params=["plan", "simulate"])
def output_directory(request, shop, tmp_path_factory):
    if request.param == "plan":
        result = paretoshop.plan(shop, evaluations=100)
    else:
        result = paretoshop.simulate(shop, {"<b>": ("PT", "PT")})
    return paretoshop.write(result, tmp_path_factory.mktemp(request.param))


def test_csv_file_preserves_names(output_directory):
    with open(output_directory / "schedules.csv", newline="", encoding="utf-8") as file:
        assert sorted(record["job"] for record in csv.DictReader(file)) == sorted(JOB_NAMES)


def test_workbook_stores_names_as_text(output_directory):
    cells = openpyxl.load_workbook(output_directory / "results.xlsx")["schedules"]["D"][1:]
    assert sorted((cell.value, cell.data_type) for cell in cells) == [(name, "s") for name in sorted(JOB_NAMES)]


def test_page_escapes_names(output_directory):
    body = (output_directory / "report.html").read_text(encoding="utf-8").split("<body>")[1]
    assert "<script>alert" not in body
    assert "1+1<b>" not in body
    assert "<td><b>" not in body


def test_written_schedule_is_valid_when_read_back(shop, output_directory):
    (schedule,) = paretoshop.read_schedules(output_directory / "schedules.csv").values()
    assert paretoshop.check(shop, schedule).valid


def test_large_front_is_truncated_in_the_workbook_but_not_in_the_csv_file(tmp_path):
    result = paretoshop.plan(paretoshop.random_order_book(100, 5), evaluations=1_000_000)
    paretoshop.write(result, tmp_path)
    plan_ids = [row[0] for row in openpyxl.load_workbook(tmp_path / "results.xlsx")["front"].values][1:]
    assert len(paretoshop.read_schedules(tmp_path / "schedules.csv")) == len(result.plans) > 25 >= len(plan_ids) >= 20
    assert (plan_ids[0], plan_ids[-1]) == (1, len(result.plans))


def test_every_label_of_a_plan_selects_it_from_the_results(shop, tmp_path):
    paretoshop.write(paretoshop.plan(shop, evaluations=100), tmp_path, report=False)
    assert paretoshop.read_schedule(tmp_path, "balanced") == paretoshop.read_schedule(tmp_path, "most punctual")
