"""Draws small routed shops, as tables with any subset of the model's features. Times are in hours.

The shops are meant to be feasible. All working hours include 08:00 to 16:00 from Monday to Friday, strict windows and
the horizon are wide, and the power limit admits one activity while every other machine is idle.
"""

from shops import create_settings

# The features that the CP-SAT oracle supports.
ORACLE_FEATURES = (
    *("alternatives", "transport", "wait", "after", "setups", "step_families", "power_on", "power_limit"),
    *("pools", "fractions", "tools", "resource_modes", "setup_crews"),
)
FEATURES = (
    *ORACLE_FEATURES,
    *("unsplittable", "shifts", "downtime", "tariff", "horizon", "pins", "progress"),
    *("services", "strict_services", "service_bases", "service_crews"),
    *("shift_capacities", "people", "resource_downtime"),
)
RESOURCE_FEATURES = (
    *("pools", "fractions", "tools", "resource_modes", "setup_crews", "service_crews"),
    *("shift_capacities", "people", "resource_downtime"),
)
MAX_DURATION = 6  # fits into the common working hours, even from PINNED_START
PINNED_START = 33  # Tuesday 09:00; no downtime falls on that day

_IMPLIED_FEATURES = {
    "step_families": "setups",
    "setup_crews": "setups",
    "strict_services": "services",
    "service_bases": "services",
    "service_crews": "services",
    "fractions": "pools",
    "shift_capacities": "pools",
    "resource_downtime": "tools",
}
_FAMILIES = "abc"
_DOWNTIME_STARTS = (*range(16), *range(48, 90))


def draw_features(rng, candidates=FEATURES, probability=0.4):
    return {feature for feature in candidates if rng.random() < probability}


def draw_routed_tables(rng, features=None, job_count=4, machine_count=3, max_step_count=3, has_decimals=False):
    """Return tables for `paretoshop.read`. `features` defaults to a random subset of `FEATURES`.

    A feature brings those that it builds on. All times and powers are integers, unless `has_decimals` is set.
    """
    features = draw_features(rng) if features is None else set(features)
    assert features <= set(FEATURES), features - set(FEATURES)
    features |= {_IMPLIED_FEATURES[feature] for feature in features & _IMPLIED_FEATURES.keys()}
    builder = _TableBuilder(rng, features, has_decimals)
    builder.add_machines(machine_count)
    builder.add_jobs(job_count, max_step_count)
    builder.add_setups()
    builder.add_transport()
    builder.add_operators()
    builder.add_tools()
    builder.add_crews()
    builder.add_calendars()
    builder.add_status()
    builder.add_settings()
    return {name: rows for name, rows in builder.tables.items() if rows}


class _TableBuilder:
    def __init__(self, rng, features, has_decimals):
        self.rng = rng
        self.features = features
        self.has_decimals = has_decimals
        self.machines = []
        self.jobs = []
        self.operations = []
        self.resources = []
        self.downtime = []
        self.tables = {
            "machines": self.machines,
            "jobs": self.jobs,
            "operations": self.operations,
            "secondary_resources": self.resources,
            "downtime": self.downtime,
        }

    def draw_time(self, low, high):
        return round(self.rng.uniform(low, high), 2) if self.has_decimals else self.rng.randint(low, high)

    def draw_flag(self, feature, probability):
        return feature in self.features and self.rng.random() < probability

    def draw_working_hours(self):
        start = self.rng.randint(4, 8)
        end = self.rng.choice([16, 18, 22, 2])
        return {"days": self.rng.choice(["Mon-Fri", "Mon-Sun"]), "start": f"{start:02}:00", "end": f"{end:02}:00"}

    def add_downtime(self, name):
        start = self.rng.choice(_DOWNTIME_STARTS)
        self.downtime.append({"machine": name, "start": start, "end": start + self.draw_time(1, 8)})

    def group_steps(self):
        """Return the rows of each operation, by job name and step."""
        steps = {}
        for row in self.operations:
            steps.setdefault((row["job"], row["step"]), []).append(row)
        return steps

    def add_machines(self, count):
        rng = self.rng
        for index in range(count):
            row = {"machine": f"M{index}", "idle_power": rng.randint(0, 2)}
            if self.draw_flag("services", 0.7):
                duration = self.draw_time(1, 3)
                is_strict = self.draw_flag("strict_services", 0.6)
                row |= {
                    "service_every": self.draw_time(8, 30),
                    "service_duration": duration,
                    "service_window": 120 if is_strict else duration + rng.randint(0, 6),
                    "service_power": rng.randint(0, 5),
                    "service_weight": rng.randint(0, 3),
                    "service_rule": "strict" if is_strict else rng.choice(["firm", "soft"]),
                    "last_service": rng.choice([0, -rng.randint(1, 7)]),
                }
                if self.draw_flag("service_bases", 0.8):
                    row["service_basis"] = rng.choice(["fixed", "running"])
                if row.get("service_basis") == "fixed":
                    row["service_every"] += 20  # so that services leave open time for jobs
            self.machines.append(row)

    def add_jobs(self, count, max_step_count):
        rng = self.rng
        for index in range(count):
            name = f"J{index}"
            job = {"job": name, "release": self.draw_time(0, 8), "weight": rng.randint(1, 3)}
            if rng.random() < 0.9:
                job["due"] = job["release"] + self.draw_time(2, 5 * max_step_count)
            if index and self.draw_flag("after", 0.5):
                job["after"] = "|".join(row["job"] for row in rng.sample(self.jobs, rng.randint(1, min(2, index))))
            self.jobs.append(job)
            step_count = rng.randint(1, max_step_count) if index else max_step_count
            step_size = rng.choice([1, 10])
            for step in range(1, step_count + 1):
                self.add_operation(name, step * step_size)
        rng.shuffle(self.jobs)  # so that `after` also names later rows

    def add_operation(self, job_name, step):
        rng = self.rng
        common = {"job": job_name, "step": step}
        if self.draw_flag("unsplittable", 0.5):
            common["splittable"] = "no"
        has_wait = self.draw_flag("wait", 0.5)
        mode_count = rng.randint(1, min(3, len(self.machines))) if "alternatives" in self.features else 1
        for machine in rng.sample(self.machines, mode_count):
            row = {"machine": machine["machine"], "time": self.draw_time(1, MAX_DURATION), "power": rng.randint(1, 7)}
            self.operations.append(common | row | ({"wait": self.draw_time(1, 4)} if has_wait else {}))

    def add_setups(self):
        if "setups" not in self.features:
            return
        rng = self.rng
        self.tables["setups"] = [
            {"machine": machine["machine"], "from": source, "to": target, "time": self.draw_time(0, 3)}
            for machine in self.machines
            for source in _FAMILIES
            for target in _FAMILIES
            if source != target
        ]
        for machine in self.machines:
            if rng.random() < 0.5:
                machine["initial_family"] = rng.choice(_FAMILIES)
        for job in self.jobs:
            job["family"] = rng.choice(_FAMILIES)
        for rows in self.group_steps().values():
            if self.draw_flag("step_families", 0.5):
                _update_rows(rows, family=rng.choice(_FAMILIES))

    def add_transport(self):
        names = [machine["machine"] for machine in self.machines]
        self.tables["transport"] = [
            {"from": source, "to": target, "time": self.draw_time(1, 3)}
            for source in ["IN", *names]
            for target in [*names, "OUT"]
            if source != target and (source, target) != ("IN", "OUT") and self.draw_flag("transport", 0.6)
        ]

    def add_operators(self):
        rng = self.rng
        if "shift_capacities" in self.features:
            self.resources += [
                {"resource": "Operators", "capacity": rng.randint(1, 2), "start": "06:00", "end": "14:00"},
                {"resource": "Operators", "capacity": 1, "start": "14:00", "end": "22:00"},
                {"resource": "Operators", "capacity": 1, "days": "Mon-Fri", "start": "10:00", "end": "12:00"},
            ]
        elif "pools" in self.features:
            self.resources.append({"resource": "Operators", "capacity": rng.randint(1, 2)})
        for machine in self.machines:
            if self.draw_flag("pools", 0.8):
                machine["requires"] = "Operators*0.5" if self.draw_flag("fractions", 0.6) else "Operators"
        if "people" in self.features:
            people = ("Ann", "Ben")
            self.resources += [{"resource": name, "group": "Welders", **self.draw_working_hours()} for name in people]
            for rows in self.group_steps().values():
                _add_requirement(rows, rng.choice(["", "Welders", "Ann|Ben", "Ann"]))
            if self.draw_flag("resource_downtime", 0.7):
                self.add_downtime("Ann")

    def add_tools(self):
        rng = self.rng
        if "tools" in self.features:
            self.resources += [{"resource": f"Mould {number}", "group": "Moulds"} for number in (1, 2)]
            for rows in self.group_steps().values():
                _add_requirement(rows, rng.choice(["", "Mould 1", "Mould 1", "Mould 1|Mould 2", "Moulds"]))
        if "resource_downtime" in self.features:
            self.add_downtime("Mould 1")
        if "resource_modes" in self.features:
            self.resources += [{"resource": "Jig A"}, {"resource": "Jig B"}]
            for row in rng.sample(self.operations, len(self.operations) // 3):
                alternative = row | {"time": self.draw_time(1, MAX_DURATION)}
                _add_requirement([row], "Jig A")
                _add_requirement([alternative], "Jig B")
                self.operations.append(alternative)

    def add_crews(self):
        has_hours = bool(self.features & {"shift_capacities", "people"})
        for feature, column, name in (
            ("setup_crews", "setup_requires", "Setters"),
            ("service_crews", "service_requires", "Fitters"),
        ):
            if feature in self.features:
                hours = self.draw_working_hours() if has_hours and self.rng.random() < 0.5 else {}
                self.resources.append({"resource": name, **hours})
                machines = [row for row in self.machines if column == "setup_requires" or "service_every" in row]
                _update_rows(machines, **{column: name})

    def add_calendars(self):
        rng = self.rng
        self.tables["shifts"] = [
            {"machine": machine["machine"], **self.draw_working_hours()}
            for machine in self.machines
            if self.draw_flag("shifts", 0.8)
        ]
        for machine in self.machines:
            if self.draw_flag("downtime", 0.7):
                self.add_downtime(machine["machine"])
        if "tariff" in self.features:
            hours = sorted(rng.sample(range(24), 3))
            self.tables["tariff"] = [
                {"start": f"{start:02}:00", "end": f"{end:02}:00", "price": rng.randint(-1, 6)}
                for start, end in zip(hours, hours[1:] + hours[:1], strict=True)
            ]

    def add_status(self):
        """J0 comes after no job, and may get the only pinned start. The other jobs may get progress."""
        rng = self.rng
        steps = self.group_steps()
        for job in self.jobs:
            route = [rows for (name, _), rows in steps.items() if name == job["job"]]
            if job["job"] != "J0" and self.draw_flag("progress", 0.6):
                done_count = rng.randint(0, len(route))
                for rows in route[:done_count]:
                    _update_rows(rows, done="yes")
                route = route[done_count:]
                if route and rng.random() < 0.5:
                    _update_rows(route[0], done="50%")
            for rows in route:
                if self.draw_flag("pins", 0.3):
                    _update_rows(rows, pinned_machine=rng.choice(rows)["machine"])
            if job["job"] == "J0" and self.draw_flag("pins", 0.7):
                _update_rows(route[0], pinned_start=PINNED_START)

    def add_settings(self):
        settings = {"time_unit": "hours"}
        if "power_on" in self.features:
            settings["power_on"] = "start"
        if "horizon" in self.features:
            settings["horizon"] = 7 * 24 + 2 * 24 * len(self.group_steps())
        if "power_limit" in self.features:
            powers = [row["power"] for row in self.operations] + [row.get("service_power", 0) for row in self.machines]
            idle_power = sum(machine["idle_power"] for machine in self.machines)
            settings["power_limit"] = idle_power + max(powers) + self.rng.randint(0, 2)
        self.tables["settings"] = create_settings(**settings)


def _update_rows(rows, **cells):
    for row in rows:
        row.update(cells)


def _add_requirement(rows, term):
    for row in rows if term else ():
        row["requires"] = f"{row['requires']} + {term}" if "requires" in row else term
