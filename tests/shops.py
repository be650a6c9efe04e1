"""Small shops for tests, as tables."""

import paretoshop


def read_tables(tables):
    return paretoshop.read(tables)


def get_routes(shop):
    routes = shop.routes
    first_operations = shop.routes.first_operation
    return {
        job: [
            [(shop.machines[routes.machine[mode]].name, routes.duration[mode]) for mode in routes.get_modes(operation)]
            for operation in range(first_operations[job_index], first_operations[job_index + 1])
        ]
        for job_index, job in enumerate(shop.jobs.names)
    }


def draw_order_book(rng, job_count, machine_count, max_duration=9, has_fractions=False):
    """Return tables in which each planning feature is enabled at random."""

    def draw_amount(low, high):
        return round(rng.uniform(low, high), 2) if has_fractions else rng.randint(low, high)

    plant = []
    for index in range(machine_count):
        row = {"machine": f"M{index}", "idle_power": rng.randint(0, 3)}
        if rng.random() < 0.8:
            duration = draw_amount(1, 3)
            row |= {
                "service_every": draw_amount(max_duration // 2 + 1, 2 * max_duration),
                "service_duration": duration,
                "service_window": duration + draw_amount(0, 3),
                "service_power": rng.randint(0, 4),
                "service_weight": rng.randint(0, 3),
                "service_rule": rng.choice(["firm", "soft"]),
                "last_service": rng.choice([0, 0, -draw_amount(1, max_duration)]),
            }
        plant.append(row)
    max_release = rng.choice([0, max_duration * job_count // machine_count // 2])
    orders = [
        {"job": f"J{j}", "release": draw_amount(0, max_release), "weight": rng.randint(0, 3)} for j in range(job_count)
    ]
    for order in orders:
        if rng.random() < 0.9:
            order["due"] = order["release"] + draw_amount(0, max_duration * job_count // machine_count // 2)
    operations = [
        {
            "job": order["job"],
            "machine": row["machine"],
            "time": draw_amount(rng.random() < 0.9, max_duration),
            "power": rng.randint(0, 5),
        }
        for order in orders
        for row in rng.sample(plant, rng.choice([machine_count, rng.randint(1, machine_count)]))
    ]
    settings = [{"setting": "power_on", "value": rng.choice(["first", "start"])}]
    return {"machines": plant, "jobs": orders, "operations": operations, "settings": settings}


def draw_job_shop(rng, job_count, machine_count, max_release):
    """Small integers, so that ties are frequent."""
    names = [f"M{index}" for index in range(machine_count)]
    return {
        "machines": [{"machine": name, "power": rng.randint(0, 3), "idle_power": rng.randint(0, 2)} for name in names],
        "jobs": [
            {
                "job": f"J{j}",
                "release": rng.randint(0, max_release),
                "due": rng.randint(0, 80),
                "weight": rng.randint(1, 3),
            }
            for j in range(job_count)
        ],
        "operations": [
            {"job": f"J{j}", "step": step, "machine": name, "time": rng.randint(0, 7)}
            for j in range(job_count)
            for step in range(1, rng.randint(2, 5))
            for name in rng.sample(names, rng.randint(1, machine_count))
        ],
        "transport": [
            {"from": a, "to": b, "time": rng.randint(0, 4)}
            for a in ["IN", *names]
            for b in [*names, "OUT"]
            if rng.random() < 0.6
        ],
    }


def draw_rule(rng, leaves, depth):
    if depth == 1 or rng.random() < 0.15:
        return (rng.choice(leaves),)
    operator = rng.choice(["+", "-", "*", "/", "min", "max"])
    return (operator, *draw_rule(rng, leaves, depth - 1), *draw_rule(rng, leaves, depth - 1))


SMALL_SCENARIO = paretoshop.Scenario(jobs=250, warmup=30, machines=4, eligible=(1, 4), operations=(1, 4))


def add_side_constraints(rng, tables, rules=("firm", "soft", "strict")):
    """Add shifts, downtime, a tariff, setups and maintenance rules, each at random. Times are in hours."""
    names, extra_tables = [row["machine"] for row in tables["machines"]], {}
    for row in tables["machines"]:
        if "service_every" in row:
            row |= {"service_rule": rng.choice(rules), "service_basis": rng.choice(["elapsed", "fixed", "running"])}
            row["service_every"] += 20
            row["service_window"] += 60 * (row["service_rule"] == "strict")
            row["last_service"] *= row["service_rule"] != "strict"
    if rng.random() < 0.7:
        extra_tables["shifts"] = [
            {
                "machine": name,
                "days": rng.choice(["", "Mon-Sat"]),
                "start": start,
                "end": (start + rng.randint(8, 20)) % 24,
            }
            for name in names
            for start in rng.sample(range(24), rng.randint(0, 2))
        ]
    if rng.random() < 0.5:
        extra_tables["downtime"] = [
            {"machine": rng.choice(["", *names]), "start": start, "end": start + rng.randint(0, 9)}
            for start in rng.sample(range(60), 3)
        ]
    if rng.random() < 0.7:
        hours = sorted(rng.sample(range(24), 3))
        extra_tables["tariff"] = [
            {"start": f"{start}:00", "end": f"{end}:00", "price": rng.randint(-1, 6)}
            for start, end in zip(hours, hours[1:] + hours[:1], strict=True)
        ]
    if rng.random() < 0.7:
        extra_tables["setups"] = [
            {"time": rng.randint(0, 3)},
            {"from": "a", "to": "b", "time": 4},
            {"from": "c", "to": "c", "time": 1},
        ]
        tables["machines"][0]["initial_family"] = "b"
        for job in tables["jobs"]:
            job["family"] = rng.choice("abcde")
    return (
        tables | extra_tables | {"settings": [*tables.get("settings", []), {"setting": "time_unit", "value": "hours"}]}
    )


def create_settings(**values):
    return [{"setting": name, "value": value} for name, value in values.items()]


def read_dated_shop(jobs, machines=({"machine": "M"},), settings=None, **tables):
    """In hours from Monday 4 January 2027, unless the settings say otherwise."""
    setting_rows = create_settings(**{"start": "2027-01-04 00:00", "time_unit": "hours"} | (settings or {}))
    return read_tables({"machines": list(machines), "jobs": jobs, "settings": setting_rows} | tables)
