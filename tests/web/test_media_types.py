import mimetypes
import shutil
from pathlib import Path

from fastapi.testclient import TestClient

from paretoshop.web.server import create_app

STORED_SERVER = Path(__file__).parents[1] / "stored/format-1/server"


def test_media_types_do_not_depend_on_the_system_registry(tmp_path, monkeypatch):
    mimetypes.init()
    for suffix in (".html", ".js", ".css", ".csv", ".json"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("app.js")[0] == "text/plain"
    root = shutil.copytree(STORED_SERVER, tmp_path / "server")
    (run_directory,) = (root / "runs").iterdir()
    (run_directory / "results/report.html").write_text("<p>Report")
    expected_types = {
        "/": "text/html",
        "/app.js": "text/javascript",
        "/app.css": "text/css",
        f"/api/runs/{run_directory.name}/files/report.html": "text/html",
        f"/api/runs/{run_directory.name}/files/front.csv": "text/csv",
        f"/api/runs/{run_directory.name}/files/run.json": "application/json",
    }
    with TestClient(create_app(root), base_url="http://localhost") as client:
        media_types = {path: client.get(path).headers["content-type"].split(";")[0] for path in expected_types}
    assert media_types == expected_types
