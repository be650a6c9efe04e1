"""Column mappings, also after an export's file name changes."""

import pytest
from servers import upload_files

import paretoshop

MACHINES = {"machines.csv": "machine,power\nA,1\nB,5\n"}
ORDERS = {"orders.csv": "job,time,due\nx,4,4\ny,4,4\nz,2,9\n"}
EXPORT = "Kennung;Aufwand\nx;4\ny;5\n"
LATER_EXPORT = EXPORT + "z;6\n"


def set_mapping(client, shop_id, *rows):
    columns = [dict(zip(("sheet", "header", "means"), row, strict=True)) for row in rows]
    return client.put(f"/api/shops/{shop_id}/choices", json={"columns": columns}).json()


def create_mapped_shop(client):
    shop_id = upload_files(client, MACHINES | {"export 2027-03-01.csv": EXPORT})["id"]
    rows = [("export 2027-03-01", *row) for row in (("", "jobs"), ("Kennung", "job"), ("Aufwand", "time"))]
    assert set_mapping(client, shop_id, *rows)["problems"] == []
    return shop_id


def get_tables(view):
    return {sheet["sheet"]: sheet["table"] for sheet in view["sheets"]}


def test_unrecognised_header_is_reported_and_can_be_mapped(client):
    view = upload_files(client, MACHINES | {"orders.csv": "Nummer;Dauer\nx;4\n"})
    assert view["problems"][0].startswith("orders.csv: found no column named job; if that is one of 'Nummer'")
    view = set_mapping(client, view["id"], ("", "Nummer", "job"), ("", "Dauer", "time"))
    assert view["problems"] == []
    assert view["sheets"][1]["headers"] == {"Nummer": "job", "Dauer": "time"}


def test_saved_mapping_applies_to_the_same_files(client):
    files = MACHINES | {"orders.csv": EXPORT}
    view = set_mapping(client, upload_files(client, files)["id"], ("", "Kennung", "job"), ("", "Aufwand", "time"))
    saved_mapping = client.get(f"/api/shops/{view['id']}/columns.xlsx").content
    assert upload_files(client, files | {"columns.xlsx": saved_mapping})["summary"][0] == view["summary"][0]


@pytest.mark.parametrize("name", ["export 2027-03-02.csv", "Open orders Tuesday.csv", "orders.csv"])
def test_mapping_follows_a_renamed_export_in_the_same_shop(client, name):
    shop_id = create_mapped_shop(client)
    upload_files(client, {name: LATER_EXPORT}, shop_id)
    client.delete(f"/api/shops/{shop_id}/files/export 2027-03-01.csv")
    view = client.get(f"/api/shops/{shop_id}").json()
    assert view["summary"][0].startswith("Read 3 jobs")
    assert {row["sheet"] for row in view["choices"]["columns"]} == {name.removesuffix(".csv")}


@pytest.mark.parametrize("name", ["export 2027-03-02.csv", "Tuesday.csv"])
def test_saved_mapping_applies_to_a_renamed_export(client, name):
    saved_mapping = client.get(f"/api/shops/{create_mapped_shop(client)}/columns.xlsx").content
    view = upload_files(client, {"columns (1).xlsx": saved_mapping, name: LATER_EXPORT} | MACHINES)
    assert view["summary"][0].startswith("Read 3 jobs")


def test_saved_mapping_applies_to_a_renamed_export_without_the_server(client, tmp_path):
    (tmp_path / "columns.xlsx").write_bytes(client.get(f"/api/shops/{create_mapped_shop(client)}/columns.xlsx").content)
    (tmp_path / "machines.csv").write_text(MACHINES["machines.csv"])
    (tmp_path / "Tuesday.csv").write_text(LATER_EXPORT)
    assert list(paretoshop.read(*tmp_path.iterdir()).jobs.names) == ["x", "y", "z"]


def test_table_choice_follows_a_dated_file_name(client):
    closures = "machine,start,end\nA,0,5\n"
    shop_id = upload_files(client, MACHINES | ORDERS | {"pm_0301.csv": closures})["id"]
    set_mapping(client, shop_id, ("pm_0301", "", "downtime"))
    client.delete(f"/api/shops/{shop_id}/files/pm_0301.csv")
    assert get_tables(upload_files(client, {"pm_0302.csv": closures}, shop_id))["pm_0302"] == "downtime"


def test_mapping_does_not_move_to_a_file_named_after_another_table(client):
    shop_id = upload_files(client, MACHINES | ORDERS | {"pm.csv": "Anlage,start,end\nA,0,5\n"})["id"]
    set_mapping(client, shop_id, ("pm", "", "downtime"), ("pm", "Anlage", "machine"))
    client.delete(f"/api/shops/{shop_id}/files/pm.csv")
    view = upload_files(client, {"shifts.csv": "Anlage,start,end\nA,06:00,14:00\n"}, shop_id)
    assert get_tables(view)["shifts"] == "shifts"


def test_exclusion_of_an_outdated_export_does_not_move_to_the_current_one(client):
    exports = dict.fromkeys(("orders 0301.csv", "orders 0302.csv"), ORDERS["orders.csv"])
    shop_id = upload_files(client, MACHINES | exports)["id"]
    set_mapping(client, shop_id, ("orders 0301", "", "nothing"))
    client.delete(f"/api/shops/{shop_id}/files/orders 0301.csv")
    assert get_tables(client.get(f"/api/shops/{shop_id}").json())["orders 0302"] == "jobs"
