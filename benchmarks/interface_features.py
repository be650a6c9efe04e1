"""The calls that interfaces.py times."""

import csv
import functools
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from common import run_command
from factories import write_tables

import paretoshop

INTERFACES = ("API", "Command", "HTTP")  # the API comes first, so that a command finds its kernels compiled
TIME_LIMIT = 0.1
LEARNING_TIME_LIMIT = 1
REPLAN_TIME = "2027-03-02T10:00"
RISK_RUN_COUNT = 100
POLL_INTERVAL_SECONDS = 0.03


class Feature(NamedTuple):
    """The same work through each interface that offers it. The API call starts from the files too."""

    command_line: str | None
    call_api: Callable[[], object] | None
    call_http: Callable[[], object] | None = None

    def get_call(self, interface):
        call_command = functools.partial(run_command, self.command_line) if self.command_line else None
        return dict(zip(INTERFACES, (self.call_api, call_command, self.call_http), strict=True))[interface]


def upload_files(client, url, paths):
    for path in paths:
        headers = {"content-type": "application/octet-stream"}
        client.put(f"{url}/files/{path.name}", content=path.read_bytes(), headers=headers)


def upload_shop(client, paths):
    shop_id = client.post("plants", json={}).json()["id"]
    upload_files(client, f"shops/{shop_id}", paths)
    assert not (problems := client.get(f"shops/{shop_id}").json()["problems"]), problems
    return shop_id


def complete_run(client, command, **request):
    run = client.post("runs", json={"command": command, **request}).json()
    while run["status"] != "done":
        assert run["status"] != "failed", json.dumps(run)
        time.sleep(POLL_INTERVAL_SECONDS)
        run = client.get(f"runs/{run['id']}").json()
    return run["id"]


def write_enquiry(shop_directory):
    """Write the rows of the shop's first job under a new name."""
    tables = {}
    for path in filter(Path.exists, (shop_directory / "jobs.csv", shop_directory / "operations.csv")):
        rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
        job_column, first_job = next(iter(rows[0].items()))
        tables[path.stem] = [row | {job_column: "Enquiry"} for row in rows if row[job_column] == first_job]
    (path := Path(f"{shop_directory}-enquiry.json")).write_text(json.dumps(tables))
    return path


def write_log(shop_directory, schedule):
    """Write the steps of `schedule` as a machine log, with the shop's shifts."""
    rows = [(entry.job, entry.step, entry.machine, entry.start, entry.end) for entry in schedule if entry.kind == "job"]
    log_directory = Path(f"{shop_directory}-log")
    write_tables(log_directory, {"log": [("Order", "Op no", "Machine", "Actual start", "Actual end"), *rows]})
    (shop_directory / "shifts.csv").copy_into(log_directory)
    return log_directory


def create_workbook_path():
    return tempfile.mktemp(".xlsx", dir=".")


def create_features(shop_directory, client):
    """Return the features by name. On the server, the shop is a plant with a released plan."""
    read_shop = functools.partial(paretoshop.read, shop_directory)
    shop = read_shop()
    paretoshop.write_shop(shop, shop_workbook := Path(f"{shop_directory}.xlsx"))
    plan_directory = paretoshop.write(paretoshop.plan(shop, time=TIME_LIMIT))
    plan_workbook = plan_directory / "results.xlsx"
    read_plan = functools.partial(paretoshop.read_schedule, plan_directory, "chosen")
    enquiry = write_enquiry(shop_directory)
    saturday_shift = {"shifts": [("days", "start", "end"), ("Sat", "06:00", "14:00")]}
    variant = write_tables(Path(f"{shop_directory}-variant"), saturday_shift) / "shifts.csv"

    shop_id = upload_shop(client, shop_directory.iterdir())
    plant_url = f"plants/{shop_id}"
    upload_files(client, f"{plant_url}/enquiries", [enquiry])
    upload_files(client, f"{plant_url}/variants", [variant])
    run_on_server = functools.partial(complete_run, client, shop=shop_id, time=TIME_LIMIT)
    run_id = run_on_server("plan")

    def release_plan():
        client.put(f"{plant_url}/draft", json={"run": run_id, "plan": "chosen"})
        revision_id = client.get(plant_url).json()["draft"]["id"]
        client.post(f"{plant_url}/releases", json={"revision": revision_id, "accept_outdated": True})

    def move_operation():
        chart = client.get(f"{plant_url}/plans/current/chart").json()
        activity = next(activity for activity in chart["activities"] if activity["kind"] == "job")
        position = {"machine": chart["machines"][activity["machine"]]["name"], "start": REPLAN_TIME}
        operation = {"job": activity["job"], "step": activity["step"], "revision": chart["revision"]["id"]}
        client.post(f"{plant_url}/draft/move", json=operation | position)

    def check_front():
        shop = read_shop()
        return [paretoshop.check(shop, schedule) for schedule in paretoshop.read_schedules(plan_directory).values()]

    def explain_plan():
        plan = paretoshop.explain(read_shop(), read_plan())
        return plan.late_jobs(), plan.bottlenecks(), plan.loads()

    release_plan()
    write = paretoshop.write
    plan_options = f"{shop_directory} --schedule {plan_directory} --plan chosen"
    replan_options = f"--from {plan_directory} --plan chosen --now {REPLAN_TIME} --still-listed finished"
    replan_arguments = {"now": REPLAN_TIME, "still_listed": "finished"}
    features = {
        "read CSV": Feature(None, read_shop, lambda: upload_shop(client, shop_directory.iterdir())),
        "read xlsx": Feature(
            None, lambda: paretoshop.read(shop_workbook), lambda: upload_shop(client, [shop_workbook])
        ),
        "plan": Feature(
            f"plan {shop_directory} --time {TIME_LIMIT}",
            lambda: write(paretoshop.plan(read_shop(), time=TIME_LIMIT)),
            lambda: run_on_server("plan"),
        ),
        "replan": Feature(
            f"replan {shop_directory} {replan_options} --time {TIME_LIMIT}",
            lambda: write(paretoshop.replan(read_shop(), read_plan(), time=TIME_LIMIT, **replan_arguments)),
            lambda: run_on_server("update", **replan_arguments),
        ),
        "check, a whole front": Feature(f"check {shop_directory} --schedule {plan_directory}", check_front),
        "handout, from the workbook": Feature(
            f"handout {shop_directory} --schedule {plan_workbook} --out NEW.xlsx",
            lambda: paretoshop.write_handout(
                read_shop(), paretoshop.read_schedule(plan_workbook), create_workbook_path()
            ),
            lambda: upload_files(client, f"runs/{run_id}", [plan_workbook.copy(plan_directory / "edited.xlsx")]),
        ),
        "explain": Feature(
            f"explain {plan_options} --late --by week",
            explain_plan,
            lambda: [client.get(f"{plant_url}/plans/released/{view}") for view in ("orders", "load")],
        ),
        "quote, one order": Feature(
            f"quote {shop_directory} {enquiry} {replan_options}",
            lambda: write(paretoshop.quote(paretoshop.read(shop_directory, enquiry), read_plan(), **replan_arguments)),
            lambda: run_on_server("quote", **replan_arguments),
        ),
        f"risk, {RISK_RUN_COUNT} runs": Feature(
            f"risk {plan_options} --spread 0.2 --runs {RISK_RUN_COUNT}",
            lambda: write(paretoshop.risk(read_shop(), read_plan(), spread=0.2, runs=RISK_RUN_COUNT)),
            lambda: run_on_server("risk", spread=0.2, runs=RISK_RUN_COUNT),
        ),
        "compare, one variant": Feature(
            f"compare {shop_directory} --variant {variant} --time {TIME_LIMIT}",
            lambda: write(paretoshop.compare(read_shop(), {"Saturday": read_shop(changes=[variant])}, time=TIME_LIMIT)),
            lambda: run_on_server("compare"),
        ),
        "show a plan and move a step": Feature(None, None, move_operation),
        "choose and release a plan": Feature(None, None, release_plan),
    }
    if shop.plant.resources:  # the simulator refuses them
        return features
    log = write_log(shop_directory, read_plan())
    return features | {
        "simulate": Feature(
            f"simulate {shop_directory} --routing ECT --sequencing ATC",
            lambda: write(paretoshop.simulate(read_shop(), ("ECT", "ATC"))),
        ),
        "simulate a log": Feature(
            f"simulate {log} --routing LWIQ --sequencing FIFO",
            lambda: write(paretoshop.simulate(paretoshop.read(log), ("LWIQ", "FIFO"))),
        ),
        f"learn, given {LEARNING_TIME_LIMIT} s": Feature(
            f"learn {shop_directory} --time {LEARNING_TIME_LIMIT}",
            lambda: write(paretoshop.learn(read_shop(), time=LEARNING_TIME_LIMIT)),
            lambda: run_on_server("learn", time=LEARNING_TIME_LIMIT),
        ),
    }
