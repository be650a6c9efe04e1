"""A plant's export, downtime, draft and releases, through the HTTP API."""

import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from plants import ORDERS, PlantClient, read_result_rows, read_sheet
from servers import run_to_completion, wait_until

import paretoshop
from paretoshop.web.server import create_app

STORED_SERVER = Path(__file__).parents[1] / "stored/format-1/server"
NEXT_ORDERS = "job,time,due\ny,8,8\nz,4,10\nrush,2,7\n"


@pytest.fixture
def plant(client):
    return PlantClient(client)


@pytest.fixture
def released_plant(plant):
    """Its plan has the least energy, with every job on the mill."""
    plant.release(plan="least energy")
    return plant


def upload_export(plant, name, content, **parameters):
    return plant.client.put(f"{plant.path}/export/files/{name}", content=content, params=parameters)


def test_export_replaces_only_the_earlier_orders(plant):
    assert upload_export(plant, "tuesday.csv", NEXT_ORDERS).json() == ["orders 1.csv"]
    assert plant.get()["files"] == ["machines.csv", "tuesday.csv"]


def test_files_of_one_export_do_not_replace_each_other(plant):
    upload_export(plant, "north.csv", NEXT_ORDERS)
    upload_export(plant, "south.csv", "job,time,due\ns,1,1\n", keep=["north.csv"])
    assert plant.get()["files"] == ["machines.csv", "north.csv", "south.csv"]


def test_exports_and_enquiries_inherit_the_mapping(client):
    plant = PlantClient(client, {"machines.csv": "machine\nA\n", "mon.csv": "Nr,Dauer X\nx,1\n"})
    mapping = {"": "jobs", "Nr": "job", "Dauer X": "time"}
    columns = [{"sheet": "mon", "header": header, "means": means} for header, means in mapping.items()]
    client.put(f"/api/shops/{plant.id}/choices", json={"columns": columns})
    for name in ("tue.csv", "wed.csv"):
        upload_export(plant, name, "Nr,Dauer X\nx,1\ny,2\n")
        assert plant.get("/inputs")["summary"][0].startswith("Read 2 jobs")
    upload_export(plant, "south.csv", "Nr,Dauer X\ns,1\n", keep=["wed.csv"])
    plant.release()
    client.put(f"{plant.path}/enquiries/files/new.csv", content="Nr,Dauer X\nnew,1\n")
    plant.release(plant.run("quote", now=0), "safe")
    assert plant.get("/inputs")["summary"][0].startswith("Read 4 jobs")


def test_example_takes_a_new_export(client):
    plant = PlantClient(client, example="gear-shop")
    export = (Path(paretoshop.__file__).parent / "examples/gear-shop/tuesday.csv").read_bytes()
    assert upload_export(plant, "tuesday.csv", export).json() == ["gear-shop-monday.xlsx"]
    assert plant.get("/inputs")["problems"] == []


def test_absent_resource_is_not_used(client):
    files = {
        "machines.csv": "machine\nA\n",
        "secondary_resources.csv": "resource,capacity\nAnn,1\n",
        "orders.csv": "job,time,requires\nx,2,Ann\n",
    }
    plant = PlantClient(client, files)
    client.post(f"{plant.path}/downtime", json={"machine": "Ann", "start": 0, "end": 5}).raise_for_status()
    plant.choose(plant.run("plan", objectives=["makespan"]))
    assert plant.get_positions() == {"x": ("A", 5)}


def test_export_never_removes_the_machines(client):
    plant = PlantClient(client, {"all.json": '{"machines": [{"machine": "A"}], "jobs": [{"job": "x", "time": 1}]}'})
    assert "also the tables machines" in upload_export(plant, "tuesday.csv", NEXT_ORDERS).json()["problems"][0]
    assert plant.get()["files"] == ["all.json"]


def test_plan_is_refused_as_an_export(released_plant):
    workbook = released_plant.client.get(f"{released_plant.path}/plans/released/xlsx").content
    assert upload_export(released_plant, "plan.xlsx", workbook).json()["problems"][0].startswith("plan.xlsx is a plan")


def test_update_continues_from_the_release_with_the_new_export(released_plant):
    plant = released_plant
    plant.choose(plant.run("plan"), "most punctual")  # never released, so the floor did not run it
    upload_export(plant, "orders 2.csv", ORDERS + "rush,2,7\n")
    assert plant.get("/inputs")["changes"] == [["rush", "new order", "", "due 7"]]
    first_job = min(plant.get_positions("released").items(), key=lambda item: item[1])[0]
    plant.choose(plant.run("update", now=1))
    assert plant.get_positions()[first_job] == ("Mill", 0)
    assert ["rush", 1, "new"] in [row[:3] for row in plant.get("/plans/draft/moves")["tables"]["Moves"]]
    assert plant.get()["draft_warnings"] == []


def test_outdated_draft_is_released_only_with_confirmation(plant):
    plant.choose(plant.run("plan"))
    upload_export(plant, "orders 2.csv", NEXT_ORDERS)
    assert plant.post_revision("/releases").status_code == 409
    assert plant.post_revision("/releases", accept_outdated=True).status_code == 204


def test_repeated_release_request_releases_once(released_plant):
    assert released_plant.post_revision("/releases").status_code == 204
    assert len(released_plant.get()["releases"]) == 1


def test_release_outlives_its_run(released_plant):
    released_plant.client.delete(f"/api/runs/{released_plant.get()['releases'][0]['revision']['run']}")
    assert released_plant.run("update", now=1)["front"]


def test_edit_of_an_unseen_revision_is_refused(released_plant):
    request = {"revision": "0", "job": "x", "step": 1, "is_pinned": True}
    assert released_plant.client.post(f"{released_plant.path}/draft/pin", json=request).status_code == 409


def test_edits_can_be_undone_and_redone_and_leave_the_release_unchanged(released_plant):
    plant = released_plant
    positions = plant.get_positions()
    plant.post_revision("/draft/move", job="x", step=1, machine="Lathe", start=3).raise_for_status()
    assert plant.get_positions("released") == positions
    assert plant.get()["draft"]["values"]["moved"] >= 1
    plant.post_revision("/draft/undo")
    assert plant.get_positions() == positions
    plant.client.post(f"{plant.path}/draft/redo")
    assert plant.get_positions()["x"] == ("Lathe", 3)


def test_pins_hold_in_an_optimisation_and_in_the_next_update(released_plant):
    plant = released_plant
    plant.post_revision("/draft/move", job="x", step=1, machine="Mill", start=30)
    plant.post_revision("/draft/pin", job="x", step=1, is_pinned=True)
    plant.release(plant.run("optimize"))
    assert plant.get_positions() == {"x": ("Mill", 30)} | {job: plant.get_positions()[job] for job in "yz"}
    assert plant.get()["releases"][-1]["revision"]["values"]["tardiness"] == 38 - 4
    plant.choose(plant.run("update", now=1))
    assert plant.get_positions()["x"] == ("Mill", 30)
    plant.choose(plant.run("update", now=1, keep_pins=False))
    assert plant.get_positions()["x"][1] < 30


def test_pin_lapses_once_its_start_has_passed(released_plant):
    plant = released_plant
    first_job = min(plant.get_positions().items(), key=lambda item: item[1])[0]
    plant.post_revision("/draft/pin", job=first_job, step=1, is_pinned=True)
    plant.post_revision("/releases")
    plant.choose(plant.run("update", now=1))
    assert plant.get()["draft"]["pins"] == []


def test_machine_is_used_again_after_an_early_repair(plant):
    downtime = {"machine": "Lathe", "start": 0, "end": 100}
    plant.client.post(f"{plant.path}/downtime", json=downtime)
    plant.release()
    assert {machine for machine, _ in plant.get_positions().values()} == {"Mill"}
    plant.client.put(f"{plant.path}/downtime/{plant.get()['downtime'][0]['id']}", json=downtime | {"end": 2})
    assert plant.get()["is_release_outdated"]
    plant.choose(plant.run("update", now=2))
    assert ("Lathe", 2) in plant.get_positions().values()


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [({"machine": "Lahte"}, "did you mean 'Lathe'"), ({"end": 0}, "must be after"), ({"end": "soon"}, "'soon'")],
)
def test_invalid_downtime_is_refused(plant, changes, expected_message):
    response = plant.client.post(f"{plant.path}/downtime", json={"machine": "Lathe", "start": 1, "end": 2} | changes)
    assert expected_message in response.json()["problems"][0]


def test_downtime_of_a_removed_machine_is_reported_without_server_names(plant):
    plant.client.post(f"{plant.path}/downtime", json={"machine": "Lathe", "start": 1, "end": 2})
    plant.client.put(f"/api/shops/{plant.id}/files/machines.csv", content="machine\nMill\n")
    run_id = plant.client.post("/api/runs", json={"command": "plan", "shop": plant.id}).json()["id"]
    run = wait_until(plant.client, run_id, lambda run: run["status"] == "failed")
    assert run["problems"][0].startswith("Downtime and absences")
    assert plant.get("/inputs")["problems"][0].startswith("Downtime and absences")


def test_every_replanned_plan_downloads_with_its_own_moves(released_plant):
    run = released_plant.run("update", now=1)
    recorded_rows = read_result_rows(released_plant.client, run, "moves.csv")
    assert len({row["plan"] for row in recorded_rows}) > 1
    for plan_id in range(1, len(run["front"]) + 1):
        rows = read_sheet(released_plant.client.get(f"/api/runs/{run['id']}/plans/{plan_id}/xlsx"), "moves")
        expected = [(row["job"], row["change"], row["machine"]) for row in recorded_rows if row["plan"] == str(plan_id)]
        assert [(row[1], row[2], row[5]) for row in rows] == expected


def test_edited_plan_of_a_replan_keeps_its_moves(released_plant):
    path = f"/api/runs/{released_plant.run('update', now=1)['id']}"
    download = released_plant.client.get(f"{path}/plans/1/xlsx")
    released_plant.client.put(f"{path}/files/edited.xlsx", content=download.content)
    moves = [row[1:] for row in read_sheet(released_plant.client.get(f"{path}/files/edited.xlsx"), "moves")]
    assert moves
    assert moves == [row[1:] for row in read_sheet(download, "moves")]


def test_enquiry_joins_the_tables_when_its_quote_is_released(released_plant):
    plant = released_plant
    plant.client.put(f"{plant.path}/enquiries/files/new.csv", content="job,time\nnew,6\n")
    run = plant.run("quote", now=0)
    assert plant.client.get(f"/api/runs/{run['id']}/details").json()["tables"]["Quotes"][1][:3] == ["new", None, 3]
    assert "new.csv" not in plant.get()["files"]
    plant.release(run, "safe")
    view = plant.get()
    assert ("new.csv" in view["files"], view["enquiries"], view["is_release_outdated"]) == (True, [], False)


def test_report_has_no_server_paths(client, data_directory):
    plant = PlantClient(client, {"machines.csv": "machine,Halle\nA,north\n", "orders.csv": ORDERS})
    report = client.get(f"/api/runs/{plant.run('plan')['id']}/files/report.html").text
    assert "Halle" in report
    assert str(data_directory) not in report


def test_empty_upload_is_described_in_words(plant):
    assert upload_export(plant, "a.csv", b"").json()["problems"] == ["the file or request is empty"]


def test_repeated_idempotency_key_starts_one_run(plant):
    request = {"command": "plan", "shop": plant.id, "time": 0}
    responses = [plant.client.post("/api/runs", json=request, headers={"idempotency-key": plant.id}) for _ in range(2)]
    assert responses[0].json()["id"] == responses[1].json()["id"]


def test_shop_of_format_1_opens_as_a_plant_with_its_runs(tmp_path):
    with TestClient(
        create_app(shutil.copytree(STORED_SERVER, tmp_path / "server")), base_url="http://localhost"
    ) as client:
        (plant,), (run,) = client.get("/api/plants").json(), client.get("/api/runs").json()
        assert run["plant"] == plant["id"]
        assert client.get(f"/api/runs/{run['id']}/details").json()["plans"][0]["id"] == 1
        client.put(f"/api/plants/{plant['id']}/draft", json={"run": run["id"], "plan": 1}).raise_for_status()
        assert client.get(f"/api/plants/{plant['id']}").json()["draft_warnings"] == []
        assert len(client.get(f"/api/plants/{plant['id']}/plans/draft/orders").json()["tables"]["Orders"]) > 1


def test_downtime_of_a_replan_run_can_be_shortened_and_passes_to_the_plant(plant):
    run = plant.run("plan")
    for end in (50, 2):
        request = {"command": "replan", "run": run["id"], "now": 0, "time": 0}
        run = run_to_completion(plant.client, request | {"down": [{"machine": "Lathe", "start": 0, "end": end}]})
    plant.choose(run)
    assert [(record["start"], record["end"]) for record in plant.get()["downtime"]] == [(0, 2)]
