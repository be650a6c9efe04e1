import io

import openpyxl
import pytest
from servers import run_to_completion, upload_files

FILES = {"machines.csv": "machine,power\nA,1\nB,5\n", "orders.csv": "job,time,due\nx,4,4\ny,4,4\nz,2,9\n"}


@pytest.fixture
def run_id(client):
    return run_to_completion(client, {"command": "plan", "shop": upload_files(client, FILES)["id"], "time": 0.1})["id"]


def download_workbook(client, path):
    return openpyxl.load_workbook(io.BytesIO(client.get(path).content))


def upload_overlapping_plan(client, run_id):
    """Move all jobs to machine B, in the order z, y, x, with starts that overlap."""
    workbook = download_workbook(client, f"/api/runs/{run_id}/plans/1/xlsx")
    for machine, _, job, _, start, *_ in list(workbook["chosen plan"].rows)[1:]:
        machine.value = "B"
        start.value = "zyx".index(job.value)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return client.put(f"/api/runs/{run_id}/files/edited.xlsx", content=buffer.getvalue()).json()


def test_edited_plan_is_retimed_in_its_own_order(client, run_id):
    validation = upload_overlapping_plan(client, run_id)
    assert validation["mended"]
    assert validation["values"]["tardiness"] == 2 + 6
    workbook = download_workbook(client, f"/api/runs/{run_id}/files/edited.xlsx")
    assert [row[1] for row in workbook["B"].values][1:] == ["z", "y", "x"]


def test_replan_from_a_missing_edited_plan_is_refused(client, run_id):
    request = {"command": "replan", "run": run_id, "plan": "edited", "now": 1, "time": 0}
    assert client.post("/api/runs", json=request).status_code == 422


def test_replan_starts_from_the_edited_plan(client, run_id):
    upload_overlapping_plan(client, run_id)
    run = run_to_completion(client, {"command": "replan", "run": run_id, "plan": "edited", "now": 1, "time": 0})
    assert "B,job,z,1,0,2" in client.get(f"/api/runs/{run['id']}/files/schedules.csv").text
