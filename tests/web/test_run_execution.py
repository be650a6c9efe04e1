"""Dated runs without the setting `start`, and re-plans."""

import csv
import io

import openpyxl
import pytest
from servers import run_to_completion, upload_files, wait_until

MACHINES = "machine,power,last_service,service_every (h),service_window (h),service_duration (h)\nA,1,,5,2,1\n"
ORDERS = "job,time (h),due\nx,2,2021-03-01 10:00\ny,4,2021-03-01 16:00\nz,3,2021-03-02 08:00\n"
RELEASED_ORDERS = (
    "job,time (h),due,release\nx,2,2021-03-01 10:00,2021-02-01\n"
    "y,4,2021-03-01 16:00,2021-02-02\nz,3,2021-03-02 08:00,\n"
)


def run_plan(client, orders, **fields):
    shop_id = upload_files(client, {"machines.csv": MACHINES, "orders.csv": orders})["id"]
    return run_to_completion(
        client, {"command": "plan", "shop": shop_id, "objectives": ["tardiness"], "time": 0.1} | fields
    )


def get_job_starts(client, run):
    rows = csv.DictReader(io.StringIO(client.get(f"/api/runs/{run['id']}/files/schedules.csv").text))
    return {row["job"]: row["start"] for row in rows if row["kind"] == "job"}


@pytest.mark.parametrize("orders", [ORDERS, RELEASED_ORDERS])
def test_plan_begins_at_the_given_now(client, orders):
    run = run_plan(client, orders, now="2021-03-01 08:00")
    assert get_job_starts(client, run)["x"] == "2021-03-01T08:00:00"


@pytest.mark.parametrize("orders", [ORDERS, RELEASED_ORDERS])
@pytest.mark.parametrize("now", ["2021-03-01 08:00", None])
def test_downloaded_plan_is_valid_when_handed_in_later(client, orders, now):
    run = run_plan(client, orders, now=now)
    download = client.get(f"/api/runs/{run['id']}/plans/1/xlsx")
    assert download.status_code == 200, download.text
    validation = client.put(f"/api/runs/{run['id']}/files/edited.xlsx", content=download.content).json()
    assert validation["mended"] == []
    assert validation["values"]["tardiness"] == pytest.approx(run["front"][0][0], abs=0.01)


def test_replan_names_the_orders_that_are_still_listed(client):
    earlier = run_plan(client, ORDERS, now="2021-03-01 08:00")
    request = {"command": "replan", "run": earlier["id"], "now": "2021-03-01 10:00", "time": 0.1}
    run = wait_until(client, client.post("/api/runs", json=request).json()["id"], lambda run: run["status"] == "failed")
    assert run["unconfirmed_jobs"] == ["x"]


@pytest.mark.parametrize(("still_listed", "is_replanned"), [("open", True), ("finished", False)])
def test_replan_applies_still_listed(client, still_listed, is_replanned):
    earlier = run_plan(client, ORDERS, now="2021-03-01 08:00")
    request = {"command": "replan", "run": earlier["id"], "now": "2021-03-01 10:00", "time": 0.1}
    run = run_to_completion(client, request | {"still_listed": still_listed})
    assert (get_job_starts(client, run)["x"] >= "2021-03-01T10:00:00") == is_replanned
    assert client.get(f"/api/runs/{run['id']}/plans/1/xlsx").status_code == 200


def test_downtime_applies_to_all_later_replans(client):
    files = {"machines.csv": "machine,power\nA,1\nB,5\n", "orders.csv": "job,time,due\nx,4,4\ny,4,4\nz,2,9\n"}
    run = run_to_completion(client, {"command": "plan", "shop": upload_files(client, files)["id"], "time": 0.1})
    for now, downtime in ((0, [{"machine": "A", "start": 0, "end": 50}]), (1, [])):
        run = run_to_completion(
            client, {"command": "replan", "run": run["id"], "now": now, "down": downtime, "time": 0.1}
        )
    workbook = openpyxl.load_workbook(io.BytesIO(client.get(f"/api/runs/{run['id']}/plans/1/xlsx").content))
    assert workbook.sheetnames == [
        "summary",
        "chosen plan",
        "orders",
        "bottlenecks",
        "load by period",
        "B",
        "run",
        "run jobs",
    ]
    assert "moves.csv" in run["files"]
    assert client.get(f"/api/runs/{run['id']}/files/downtime.csv").text.split() == ["machine,start,end", "A,0,50"]


def test_learning_without_due_dates_defaults_to_flow_times(client):
    orders = "job,time,release\n" + "".join(f"J{index},{1 + index % 7},{3 * index}\n" for index in range(30))
    shop_id = upload_files(client, {"machines.csv": "machine\nA\n", "orders.csv": orders})["id"]
    run = run_to_completion(client, {"command": "learn", "shop": shop_id, "time": 2})
    assert run["objectives"] == ["Fmax", "Fmean"]


def test_a_plan_starts_from_the_rules_of_a_learn_run(client):
    orders = "job,time,release,due\n" + "".join(f"J{n},{1 + n % 7},{3 * n},{3 * n}\n" for n in range(30))
    shop_id = upload_files(client, {"machines.csv": "machine\nA\n", "orders.csv": orders})["id"]
    learn_run = run_to_completion(
        client, {"command": "learn", "shop": shop_id, "time": 1, "objectives": ["Fmax", "Fmean"]}
    )
    request = {"command": "plan", "shop": shop_id, "time": 0}
    run = run_to_completion(client, request | {"rules": learn_run["id"]})
    least_mean = min(point[1] for point in learn_run["front"])
    assert min(point[0] for point in run["front"]) <= 30 * least_mean + 1e-6  # each job is due at its release

    response = client.post("/api/runs", json=request | {"rules": run["id"]})
    assert "rules must be the id of a finished learn run" in response.text
