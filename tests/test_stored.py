"""Files as each released format wrote them still open. Never regenerate these samples."""

import json
import shutil
from pathlib import Path

import pytest
from servers import run_server

import paretoshop

FORMAT_1 = Path(__file__).parent / "stored" / "format-1"
DATED = FORMAT_1.with_name("format-1-dated")  # with calendars, setups and a tariff


def test_saved_plans_are_checked_and_started_from():
    shop, plans = paretoshop.read(FORMAT_1 / "orders.json"), paretoshop.read_schedules(FORMAT_1 / "plan/schedules.csv")
    assert all(paretoshop.check(shop, schedule).valid for schedule in plans.values())
    assert paretoshop.plan(shop, start=plans["1"], evaluations=0).plans[0].schedule == plans["1"]


def test_saved_rules_are_simulated_and_their_run_resumed(tmp_path):
    scenario = paretoshop.read(FORMAT_1 / "live.toml")
    assert paretoshop.simulate(scenario, FORMAT_1 / "learn/front.csv").means()
    checkpoint = shutil.copy(FORMAT_1 / "learn/checkpoint.json", tmp_path)
    result = paretoshop.learn(scenario, method="sms-mogp", population=6, generations=3, checkpoint=checkpoint)
    assert [row["generation"] for row in result.history] == [1, 2, 3]


def test_a_saved_q_table_is_used():
    table = paretoshop.read_q_table(FORMAT_1 / "q-table.json")
    assert paretoshop.plan(paretoshop.random_order_book(5, 2), method="q-mosa", q_table=table, evaluations=100).plans


def test_a_study_goes_on_from_its_saved_runs(tmp_path):
    directory = shutil.copytree(FORMAT_1 / "study", tmp_path / "study")
    stored_run = json.loads(next((directory / "runs").iterdir()).read_text())
    result = paretoshop.study(FORMAT_1 / "study.toml", directory, seeds=2, report=False)
    assert [row["seed"] for row in result.records()] == [1, 2] and result.records()[0]["seconds"] == stored_run[
        "seconds"
    ]


def test_a_server_shows_its_saved_runs_and_restores_its_dispatchers(tmp_path):
    with run_server(shutil.copytree(FORMAT_1 / "server", tmp_path / "server")) as (client, _):
        (run,), (dispatcher,) = client.get("/api/runs").json(), client.get("/api/dispatchers").json()
        assert client.get(f"/api/shops/{run['request']['shop']}").json()["problems"] == []
        assert client.get(f"/api/runs/{run['id']}/plans/1/xlsx").status_code == 200
        assert client.get(f"/api/dispatchers/{dispatcher}").json()["machines"]["A"]["running"] == ["x"]


def read_dated_shop():
    return paretoshop.read(DATED / "plant.json", DATED / "jobs.csv")


def test_digest_of_a_shop_with_calendars_setups_and_a_tariff_is_unchanged():
    assert read_dated_shop().digest() == json.loads((DATED / "plan/run.json").read_text())["input_digest"]


@pytest.mark.parametrize("name", ["plan", "replan", "handout.xlsx"])
def test_dated_schedules_are_valid_and_can_be_replanned(name):
    shop, schedule = read_dated_shop(), next(iter(paretoshop.read_schedules(DATED / name).values()))
    assert paretoshop.check(shop, schedule).violations == []
    result = paretoshop.replan(shop, schedule, "2027-03-26 06:40", evaluations=200)
    assert paretoshop.check(shop, result.plans[0].schedule).violations == []


def test_checkpoint_of_a_dated_scenario_resumes(tmp_path):
    checkpoint = shutil.copy(DATED / "checkpoint.json", tmp_path)
    stored_history = json.loads(Path(checkpoint).read_text())["history"]
    settings = {"objectives": "WTmean,cost", "population": 6, "generations": 3, "test_instances": 1}
    result = paretoshop.learn(paretoshop.read(DATED / "scenario.toml"), checkpoint=checkpoint, **settings)
    assert result.history[:-1] == stored_history


def test_journal_of_a_dated_shop_resumes(tmp_path):
    journal = shutil.copy(DATED / "events.jsonl", tmp_path)
    with paretoshop.Dispatcher(read_dated_shop(), ("ECT", "ATC"), journal=journal) as dispatcher:
        assert dispatcher.finish("J1", "2027-03-26 08:30").send_to == "OUT"


def test_study_of_a_dated_shop_keeps_its_stored_run(tmp_path):
    directory = shutil.copytree(DATED / "study", tmp_path / "study")
    stored_run = json.loads(next((directory / "runs").iterdir()).read_text())
    result = paretoshop.study(DATED / "study.toml", directory, seeds=2, report=False)
    assert result.records()[0]["seconds"] == stored_run["seconds"]
