"""A server whose directory holds damaged entries."""

import json
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from paretoshop.web.server import create_app

STORED_SERVER = Path(__file__).parents[1] / "stored/format-1/server"
DAMAGED_ID = "20270106-000000-00000000"


def create_client(tmp_path, kind, changes):
    """A client of a server with one intact entry of `kind`, and a copy of it with `changes` or with that raw text."""
    root = shutil.copytree(STORED_SERVER, tmp_path / "server")
    path = shutil.copytree(next((root / kind).iterdir()), root / kind / DAMAGED_ID) / "entry.json"
    entry = json.loads(path.read_text().replace("20270105-190454-d217e32f", DAMAGED_ID))
    path.write_text(changes if isinstance(changes, str) else json.dumps(entry | changes))
    return TestClient(create_app(root), base_url="http://localhost")


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"request": None}, "the field 'request' has the invalid value 'null'"),
        ({"files": "front.csv"}, "the field 'files'"),
        ({"format": None}, "the field 'format'"),
        ({"format": 2}, "a later paretoshop"),
        ({"id": "other", "status": "queued"}, "has the id 'other'"),
        ('{"format": 1, "id"', "cannot be read as JSON"),
        ("null", "expected a JSON object"),
    ],
)
def test_damaged_run_is_listed_with_the_others_and_can_be_deleted(tmp_path, changes, expected_message):
    with create_client(tmp_path, "runs", changes) as client:
        damaged, intact = client.get("/api/runs").json()
        assert (damaged["id"], damaged["status"], intact["status"]) == (DAMAGED_ID, "failed", "done")
        assert expected_message in damaged["problems"][-1]
        assert client.get(f"/api/runs/{DAMAGED_ID}").json()["problems"] == damaged["problems"]
        assert client.delete(f"/api/runs/{DAMAGED_ID}").status_code == 204
        assert client.get("/api/runs").json() == [intact]


def test_damaged_dispatcher_is_listed_with_the_others(tmp_path):
    with create_client(tmp_path, "dispatchers", {"routing": None}) as client:
        intact, damaged = client.get("/api/dispatchers").json().values()
        assert "routing" in intact
        assert "the field 'routing'" in damaged["problems"][-1]
        assert client.get(f"/api/dispatchers/{DAMAGED_ID}").json() == damaged


@pytest.mark.parametrize("choices", [None, {"columns": None}, {"settings": {"start": 5}}])
def test_damaged_shop_names_its_invalid_field(tmp_path, choices):
    with create_client(tmp_path, "shops", {"choices": choices}) as client:
        response = client.get(f"/api/shops/{DAMAGED_ID}")
        assert response.status_code == 422
        assert "the field 'choices" in response.json()["problems"][-1]
