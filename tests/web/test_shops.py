"""Uploads after an example, and the view of a shop."""

import pytest
from servers import upload_files

import paretoshop

MACHINES = {"machines.csv": "machine,power\nA,1\nB,5\n"}
ORDERS = {"orders.csv": "job,time,due\nx,4,4\ny,4,4\nz,2,9\n"}


def create_example(client, name):
    return client.post("/api/shops", json={"example": name}).json()["id"]


@pytest.mark.parametrize("example", ["press-shop", "gear-shop", "moulding-plant", "machining-shop"])
@pytest.mark.parametrize("files", [MACHINES | ORDERS, ORDERS | MACHINES])
def test_uploaded_tables_replace_an_example(client, example, files):
    view = upload_files(client, files, create_example(client, example))
    assert view["files"] == ["machines.csv", "orders.csv"]
    assert view["summary"][0].startswith("Read 3 jobs")


def test_rush_order_is_added_to_the_example_order_book(client):
    view = upload_files(client, {"rush.csv": "job,time\nRUSH,1 h\n"}, create_example(client, "press-shop"))
    assert view["summary"][0].startswith(f"Read {len(paretoshop.read('press-shop').jobs) + 1} jobs")


def test_file_that_a_scenario_would_ignore_is_a_problem(client):
    view = upload_files(client, MACHINES | ORDERS | {"live.toml": 'plant = "machines.csv"\nutilisation = 0.8\n'})
    assert view["problems"] == [
        "live.toml is a scenario, which reads no file but its plant; remove either it or 'orders.csv'"
    ]


def test_view_offers_the_default_objectives_of_each_command(client):
    view = upload_files(client, MACHINES | ORDERS)
    assert view["default_objectives"] == {"plan": ["tardiness", "energy"], "learn": ["Fmax", "WTmax"]}
    assert all(set(names) <= set(view["objectives"][command]) for command, names in view["default_objectives"].items())


@pytest.mark.parametrize("example", ["gear-shop", "moulding-plant"])
def test_example_can_be_planned(client, example):
    view = upload_files(client, {}, create_example(client, example))
    assert view["summary"][0] == f"Read {paretoshop.read(example)}."
    assert "setup_time" in view["objectives"]["plan"]
