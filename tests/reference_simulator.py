"""A naive simulator in pure Python, as a test oracle. It reads the raw tables and shares no code with the package."""

import math
from statistics import median

ARRIVAL, FINISH, RELEASE = range(3)  # the order of events at equal times
OPERATORS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: 1.0 if b == 0 else a / b,
    "min": min,
    "max": max,
}


def compute_reference_score(rule, values):
    tokens = iter(rule)

    def evaluate_subtree():
        token = next(tokens)
        return (
            OPERATORS[token](evaluate_subtree(), evaluate_subtree())
            if token in OPERATORS
            else float(values.get(token, token))
        )

    result = evaluate_subtree()
    return math.inf if math.isnan(result) else result


class ReferenceSimulator:
    def __init__(self, tables, routing, sequencing):
        self.routing = routing
        self.sequencing = sequencing
        self.transport_times = {(row["from"], row["to"]): row["time"] for row in tables["transport"]}
        self.machines = {row["machine"]: {**row, "ready": 0, "job": None, "on": False} for row in tables["machines"]}
        self.jobs = []
        for row in sorted(tables["jobs"], key=lambda row: row["release"]):
            steps = {}
            waits = {}
            done_count = 0
            for operation in tables["operations"]:
                if operation["job"] == row["job"]:
                    steps.setdefault(operation["step"], {})[operation["machine"]] = operation["time"]
                    waits[operation["step"] - 1, operation["machine"]] = operation.get("wait", 0)
                    if operation.get("done") == "yes":
                        done_count = max(done_count, operation["step"])
            if done_count < len(steps):
                after = [] if done_count else row.get("after", "").split("|")
                job = {"steps": list(steps.values()), "waits": waits, "after": after, "done": done_count}
                self.jobs.append(row | job | {"at": "UNKNOWN" if done_count else "IN", "state": "", "energy": 0})
        self.events = [(job["release"], RELEASE, index, job) for index, job in enumerate(self.jobs)]
        self.event_count = len(self.jobs)
        self.now = 0
        self.log = []
        while self.events:
            event = min(self.events, key=lambda event: event[:3])
            self.events.remove(event)
            self.now = event[0]
            (self.handle_arrival, self.handle_finish, self.handle_release)[event[1]](event[3])

    def push_event(self, time, kind, job):
        self.event_count += 1
        self.events.append((time, kind, self.event_count, job))

    def list_jobs(self, name, *states):
        return [job for job in self.jobs if job["at"] == name and job["state"] in states]

    def compute_work(self, name, *states):
        return sum(job["steps"][job["done"]][name] for job in self.list_jobs(name, *states))

    def compute_load(self, name):
        return max(0, self.machines[name]["ready"] - self.now) + self.compute_work(name, "queued", "travelling")

    def compute_path(self, job, operation, machine_name):
        wait = job["waits"][operation, machine_name]
        if operation + 1 == len(job["steps"]):
            return wait + self.transport_times.get((machine_name, "OUT"), 0)
        onward = job["steps"][operation + 1].items()
        return wait + min(
            self.transport_times.get((machine_name, next_machine), 0)
            + time
            + self.compute_path(job, operation + 1, next_machine)
            for next_machine, time in onward
        )

    def compute_terminals(self, job, machine_name, transport_time, is_routing, tokens):
        now = self.now
        done = job["done"]
        operations = job["steps"]
        medians = [median(operation.values()) for operation in operations[done:]]
        time = operations[done][machine_name]
        left = len(medians) - 1
        values = {
            "WIQ": self.compute_work(machine_name, "queued"),
            "NIQ": len(self.list_jobs(machine_name, "queued")),
            "MWT": now - self.machines[machine_name]["ready"],
            "OWT": 0 if is_routing else now - job["arrival_time"],
            "PT": time,
            "NPT": medians[1] if left else 0,
            "rDD": job["due"] - now,
            "SLACK": job["due"] - now - sum(medians),
            "WKR": sum(medians),
            "NOR": left,
            "TIS": now - job["release"],
            "W": job["weight"],
            "TRANT": transport_time + (self.transport_times.get((machine_name, "OUT"), 0) if done and not left else 0),
            "NOW": now,
            "NOD": done,
            "TRIP": transport_time,
            "PE": time * self.machines[machine_name]["power"],
        } | {"SETUP": 0, "KIN": 0, "PAUSE": 0, "TTS": 1e9, "DOWN": 0, "PRICE": 0, "PC": 0}
        if not set(tokens) <= {*values, *OPERATORS, 0.0, 2.5}:
            load = self.compute_load(machine_name)
            path = self.compute_path(job, done, machine_name)
            completion_time = time + (max(transport_time, load) if is_routing else 0)
            ahead = [
                job["waits"][done, machine_name]
                + self.transport_times.get((machine_name, next_machine), 0)
                + self.compute_load(next_machine) / 2
                + duration
                + self.compute_path(job, done + 1, next_machine)
                for next_machine, duration in (operations[done + 1].items() if left else ())
            ]
            values |= {"LOAD": load, "PATH": path, "ETC": completion_time, "AHEAD": min(ahead, default=path)}
            values["WSUM"] = sum(
                other["weight"] for other in self.list_jobs(machine_name, "queued", "travelling", "picked")
            )
            # An operation counts from the routing of its predecessor until its own routing.
            released_jobs = [other for other in self.jobs if other["at"] not in ("IN", "UNKNOWN")]
            upcoming = [
                operation
                for other in released_jobs
                for operation in other["steps"][other["done"] + bool(other["state"]) :][:1]
            ]
            values["SOON"] = sum(
                operation[machine_name] / 4 ** (len(operation) - 1)
                for operation in upcoming
                if machine_name in operation and len(operation) <= 3
            )
            values["RUSH"] = time + (max(transport_time, -values["MWT"]) if is_routing else 0)
            values |= {"FLOW": values["TIS"] + completion_time + path, "LATE": completion_time + path - values["rDD"]}
        return values

    def find_ready_time(self, job):
        """Return when the last unfinished predecessor is complete; infinity while that is unknown."""
        if job["done"] and job["release"] <= 0:  # the wait after a finished step counts from time 0
            return max(wait for (operation, _), wait in job["waits"].items() if operation == job["done"] - 1)
        return max((other.get("end", math.inf) for other in self.jobs if other["job"] in job["after"]), default=0)

    def handle_release(self, job):
        job["is_released"] = True
        if (ready_time := self.find_ready_time(job)) <= self.now:
            self.route_job(job)
        elif ready_time < math.inf:
            self.push_event(ready_time, ARRIVAL, job)

    def route_job(self, job):
        transport_times = {
            machine_name: self.transport_times.get((job["at"], machine_name), 0)
            for machine_name in job["steps"][job["done"]]
        }
        machine_name = min(
            transport_times,
            key=lambda machine_name: compute_reference_score(
                self.routing,
                self.compute_terminals(job, machine_name, transport_times[machine_name], True, self.routing),
            ),
        )
        job.update(
            at=machine_name,
            state="travelling",
            trip=transport_times[machine_name],
            arrival_time=self.now + transport_times[machine_name],
        )
        self.push_event(job["arrival_time"], ARRIVAL, job)

    def handle_arrival(self, job):
        if not job["state"]:  # its wait has elapsed, or its predecessors are complete
            self.route_job(job)
            return
        job["state"] = "queued"
        if not self.machines[job["at"]]["job"]:
            self.start_operation(job)

    def start_operation(self, job):
        machine = self.machines[job["at"]]
        time = job["steps"][job["done"]][job["at"]]
        job["energy"] += machine["power"] * time + machine["on"] * machine["idle_power"] * (self.now - machine["ready"])
        job["state"] = "running"
        machine.update(job=job, ready=self.now + time, on=True)
        self.log.append((job["at"], job["job"], job["done"] + 1, self.now, self.now + time))
        self.push_event(self.now + time, FINISH, job)

    def handle_finish(self, job):
        name = job["at"]
        rule = self.sequencing
        self.machines[name]["job"] = None
        queue = self.list_jobs(name, "queued")
        picked = min(
            queue,
            key=lambda other: compute_reference_score(
                rule, self.compute_terminals(other, name, other["trip"], False, rule)
            ),
            default=None,
        )
        if picked:
            picked["state"] = "picked"
        wait = job["waits"][job["done"], name]
        job.update(done=job["done"] + 1, state="")
        if job["done"] == len(job["steps"]):
            job["end"] = self.now + wait + self.transport_times.get((name, "OUT"), 0)
            for other in self.jobs:
                if job["job"] in other["after"] and other.get("is_released") and self.find_ready_time(other) < math.inf:
                    self.push_event(self.find_ready_time(other), ARRIVAL, other)
        elif wait:
            self.push_event(self.now + wait, ARRIVAL, job)
        else:
            self.route_job(job)
        if picked:
            self.start_operation(picked)

    def compute_objectives(self, warmup):
        jobs = self.jobs[warmup:]
        values = {}
        measures = {"F": lambda job: job["end"] - job["release"], "T": lambda job: max(0, job["end"] - job["due"])}
        for letter, measure in measures.items():
            for prefix in ("", "W"):
                amounts = [measure(job) * (job["weight"] if prefix else 1) for job in jobs]
                values |= {f"{prefix}{letter}max": max(amounts), f"{prefix}{letter}mean": sum(amounts) / len(jobs)}
        return values | {"energy": sum(job["energy"] for job in jobs)}
