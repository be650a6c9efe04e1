import pytest
from servers import run_server, run_to_completion, upload_files

import paretoshop
from paretoshop.web.security import resolve_token

FILES = {"machines.csv": "machine,power\nA,1\n", "orders.csv": "job,time,due\nx,4,4\n"}
TOKEN = "t" * 20


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"origin": "http://other.example"},
        {"origin": "null"},
    ],
)
def test_foreign_host_or_origin_is_refused(client, headers):
    assert client.get("/api/runs", headers=headers).status_code == 403
    assert client.post("/api/shops", json={}, headers=headers).status_code == 403


@pytest.mark.parametrize(("path", "headers"), [("/", {}), ("/api/runs", {"origin": "null"})])
def test_response_has_the_security_headers(client, path, headers):
    response = client.get(path, headers=headers)
    assert response.headers["x-content-type-options"] == "nosniff"
    assert response.headers["content-security-policy"].startswith("default-src 'self'")


def test_report_has_only_its_own_content_security_policy(client):
    run = run_to_completion(client, {"command": "plan", "shop": upload_files(client, FILES)["id"], "time": 0})
    (policy,) = client.get(f"/api/runs/{run['id']}/files/report.html").headers.get_list("content-security-policy")
    assert policy.startswith("default-src 'none'")


@pytest.mark.parametrize("name", ["..%2F..%2Fa.csv", "..%5Ca.csv", ".hidden.csv", "a.py", "NUL.csv", "a%00.csv"])
def test_unsafe_file_name_is_refused(client, data_directory, name):
    shop_id = upload_files(client, FILES)["id"]
    paths_before = set(data_directory.parent.rglob("*"))
    assert client.put(f"/api/shops/{shop_id}/files/{name}", content=b"x").status_code in (404, 422)
    assert set(data_directory.parent.rglob("*")) == paths_before


def test_parent_directory_is_not_a_valid_id_or_result_file(client):
    assert client.get("/api/shops/%2E%2E").status_code == 404
    assert client.post("/api/runs", json={"command": "plan", "shop": ".."}).status_code == 404
    run = run_to_completion(client, {"command": "plan", "shop": upload_files(client, FILES)["id"], "time": 0})
    assert client.get(f"/api/runs/{run['id']}/files/%2E%2E").status_code == 404


def test_scenario_cannot_name_a_plant_outside_its_uploads(client, data_directory):
    outside_path = data_directory.parent / "outside.csv"
    outside_path.write_text("machine\nhidden\n")
    for plant in ("../../../../outside.csv", outside_path.as_posix()):
        view = upload_files(client, {"a.toml": f'Plant = "{plant}"'})
        assert "one of the uploaded files" in view["problems"][0]


def test_oversized_upload_is_refused(client):
    shop_id = upload_files(client, FILES)["id"]
    assert client.put(f"/api/shops/{shop_id}/files/a.csv", content=bytes(50_000_001)).status_code == 413
    assert client.get(f"/api/shops/{shop_id}").json()["files"] == sorted(FILES)


def test_oversized_body_without_a_content_length_is_refused(client):
    assert client.post("/api/shops", content=(bytes(100_000) for _ in range(11))).status_code == 413


@pytest.mark.parametrize(
    ("host", "allowed_hosts", "has_token"), [("::1", [], False), ("0.0.0.0", [], True), ("localhost", ["proxy"], True)]
)
def test_token_is_generated_unless_the_server_is_local(host, allowed_hosts, has_token):
    assert bool(resolve_token(host, allowed_hosts, None)) == has_token


def test_short_token_is_refused():
    with pytest.raises(paretoshop.InputError, match="at least 16"):
        resolve_token("localhost", [], "short")


def test_configured_token_is_required_except_for_the_page(tmp_path):
    with run_server(tmp_path, PARETOSHOP_TOKEN=TOKEN) as (client, _):
        assert [client.get(path).status_code for path in ("/", "/api/runs", "/openapi.json")] == [200, 401, 401]
        assert client.post("/api/session", headers={"authorization": "Bearer " + "x" * 20}).status_code == 401
        client.post("/api/session", headers={"authorization": f"Bearer {TOKEN}"})
        assert client.get("/api/runs").status_code == 200
