import json

import pytest
from servers import run_server, run_to_completion, upload_files, wait_until

FILES = {"machines.csv": "machine,power\nA,1\nB,5\n", "orders.csv": "job,time,due\nx,4,4\ny,4,4\nz,2,9\n"}


@pytest.fixture
def long_request(client):
    return {"command": "plan", "shop": upload_files(client, FILES)["id"], "time": 3000}


@pytest.fixture
def running_id(client, long_request):
    """The id of a run that has found a front. It is cancelled after the test."""
    run_id = client.post("/api/runs", json=long_request).json()["id"]
    wait_until(client, run_id, lambda run: run["front"])
    yield run_id
    client.post(f"/api/runs/{run_id}/cancel")
    wait_until(client, run_id, lambda run: run["status"] == "cancelled")


def test_full_queue_refuses_a_run(client, long_request, running_id):
    responses = [client.post("/api/runs", json=long_request) for _ in range(8)]
    assert [response.status_code for response in responses] == [202] * 7 + [429]
    for response in responses[:7]:
        assert client.post(f"/api/runs/{response.json()['id']}/cancel").json()["status"] == "cancelled"


def test_running_run_cannot_be_deleted(client, running_id):
    assert client.delete(f"/api/runs/{running_id}").status_code == 409


def test_cancelled_run_keeps_its_results(client, running_id):
    client.post(f"/api/runs/{running_id}/cancel")
    assert "report.html" in wait_until(client, running_id, lambda run: run["status"] == "cancelled")["files"]


def test_restart_keeps_finished_runs_and_repeats_unfinished_ones(tmp_path):
    with run_server(tmp_path) as (client, _):
        request = {"command": "plan", "shop": upload_files(client, FILES)["id"]}
        finished_run = run_to_completion(client, request | {"time": 0})
        unfinished_id = client.post("/api/runs", json=request | {"time": 1}).json()["id"]
        wait_until(client, unfinished_id, lambda run: run["status"] != "queued")
    with run_server(tmp_path) as (client, _):
        assert client.get(f"/api/runs/{finished_run['id']}").json() == finished_run
        assert wait_until(client, unfinished_id, lambda run: run["status"] == "done")["front"]


def test_cancellation_is_stored_before_the_search_ends(client, running_id, data_directory):
    client.post(f"/api/runs/{running_id}/cancel")
    assert json.loads((data_directory / "runs" / running_id / "entry.json").read_text())["status"] == "cancelled"
