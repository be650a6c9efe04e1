"""A live dispatcher's latency for each event, in process and over HTTP."""

import http.client
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from common import measure_seconds, print_header, print_row

import paretoshop

JOURNAL_EVENT_COUNT = 3000
RULES = ("ETC + AHEAD + 0.5 * LOAD", "3 * PT + AHEAD - PATH - W * (LATE + 10 * NOR)")


def measure_http_latencies(directory, events):
    command = [sys.executable, "-m", "paretoshop", "serve", "--port", "0", "--folder", directory / "server"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        connection = http.client.HTTPConnection(urlsplit(server.stdout.readline().split()[1]).netloc)

        def send_request(method, path, body):
            content_type = "application/octet-stream" if isinstance(body, bytes) else "application/json"
            connection.request(
                method,
                f"/api/{path}",
                body if isinstance(body, bytes) else json.dumps(body),
                {"content-type": content_type},
            )
            response = connection.getresponse()
            assert response.status < 300
            return json.loads(response.read() or "null")

        try:
            shop_id = send_request("POST", "shops", {})["id"]
            send_request("PUT", f"shops/{shop_id}/files/shop.json", (directory / "shop.json").read_bytes())
            dispatcher_id = send_request(
                "POST", "dispatchers", {"shop": shop_id, "routing": RULES[0], "sequencing": RULES[1]}
            )["id"]
            return [
                measure_seconds(send_request, "POST", f"dispatchers/{dispatcher_id}/events", event) for event in events
            ]
        finally:
            server.kill()


def benchmark_dispatcher(directory):
    paretoshop.write_shop(paretoshop.Scenario(jobs=1000), directory / "shop.json")
    shop = paretoshop.read(directory / "shop.json")
    events = paretoshop.simulate(shop, RULES).events()
    print_header("One event", "Median (ms)", "99th percentile (ms)", "Median relative to the first row")
    latencies = {}
    for name, journal, event_count in (
        ("in process", None, None),
        ("with a journal", directory / "events.jsonl", JOURNAL_EVENT_COUNT),
    ):
        with paretoshop.Dispatcher(shop, RULES, journal=journal) as dispatcher:
            latencies[name] = [measure_seconds(dispatcher.tell, event) for event in events[:event_count]]
    latencies["over HTTP, with a journal"] = measure_http_latencies(directory, events[:JOURNAL_EVENT_COUNT])
    for name, durations in latencies.items():
        median = statistics.median(durations)
        percentile_99 = statistics.quantiles(durations, n=100)[-1]
        ratio = median / statistics.median(latencies["in process"])
        print_row(name, f"{1e3 * median:.3f}", f"{1e3 * percentile_99:.2f}", f"{ratio:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        benchmark_dispatcher(Path(temporary_directory))
