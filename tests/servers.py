"""A real server, as a process on loopback."""

import contextlib
import os
import subprocess
import sys
import time

import httpx2


@contextlib.contextmanager
def run_server(data_directory, port=0, **environment):
    command = [sys.executable, "-m", "paretoshop", "serve", "--port", str(port), "--folder", data_directory]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            with httpx2.Client(base_url=process.stdout.readline().split()[1], timeout=120, trust_env=False) as client:
                yield client, process
        finally:
            process.kill()


def wait_until(client, run_id, predicate):
    deadline = time.monotonic() + 240
    while not predicate(view := client.get(f"/api/runs/{run_id}").json()):
        assert view["status"] != "failed" and time.monotonic() < deadline, view
        time.sleep(0.05)
    return view


def run_to_completion(client, request):
    response = client.post("/api/runs", json=request)
    assert response.status_code == 202, response.text
    return wait_until(client, response.json()["id"], lambda run_id: run_id["status"] == "done")


def upload_files(client, files, shop_id=None):
    """Upload `files`, a mapping of name to content, to the shop `shop_id` or to a new shop. Return the shop's view."""
    shop_id = shop_id or client.post("/api/shops", json={}).json()["id"]
    for name, content in files.items():
        assert client.put(f"/api/shops/{shop_id}/files/{name}", content=content).status_code == 204
    return client.get(f"/api/shops/{shop_id}").json()
