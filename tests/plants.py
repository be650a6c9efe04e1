"""A small plant on a test server. The lathe is twice as fast as the mill, and draws ten times the power."""

import csv
import io

import openpyxl
from servers import run_to_completion

MACHINES = "machine,power,speed\nLathe,10,2\nMill,1,1\n"
ORDERS = "job,time,due\nx,8,4\ny,8,8\nz,4,10\n"


class PlantClient:
    def __init__(self, client, files=None, example=None):
        self.client = client
        self.id = client.post("/api/plants", json={"name": "Works", "example": example}).json()["id"]
        self.path = f"/api/plants/{self.id}"
        default_files = {} if example else {"machines.csv": MACHINES, "orders 1.csv": ORDERS}
        for name, content in (files or default_files).items():
            client.put(f"/api/shops/{self.id}/files/{name}", content=content).raise_for_status()

    def get(self, path=""):
        return self.client.get(self.path + path).raise_for_status().json()

    def run(self, command, **fields):
        return run_to_completion(self.client, {"command": command, "shop": self.id, "time": 0.05} | fields)

    def choose(self, run, plan="chosen"):
        self.client.put(f"{self.path}/draft", json={"run": run["id"], "plan": plan}).raise_for_status()

    def post_revision(self, path, **fields):
        return self.client.post(
            self.path + path, json={"revision": self.get("/plans/current/chart")["revision"]["id"]} | fields
        )

    def release(self, run=None, plan="chosen"):
        self.choose(run or self.run("plan"), plan)
        self.post_revision("/releases").raise_for_status()

    def get_positions(self, plan="current"):
        chart = self.get(f"/plans/{plan}/chart")
        operations = (activity for activity in chart["activities"] if activity["kind"] == "job")
        return {entry["job"]: (chart["machines"][entry["machine"]]["name"], entry["start"]) for entry in operations}


def read_sheet(response, sheet_name):
    workbook = openpyxl.load_workbook(io.BytesIO(response.raise_for_status().content))
    return list(workbook[sheet_name].values)[1:] if sheet_name in workbook else []


def read_result_rows(client, run, file_name):
    return list(
        csv.DictReader(io.StringIO(client.get(f"/api/runs/{run['id']}/files/{file_name}").text.lstrip("\ufeff")))
    )
