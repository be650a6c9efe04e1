"""Generated plants of any size, as a planner's CSV files: dated, with shifts, maintenance, setups and a tariff."""

import csv
import datetime
import random

import paretoshop

START = datetime.datetime(2027, 3, 1, 6)
HOURS_PER_JOB = 3.5  # gives a utilisation of about 90%
HOURS_PER_WEEK = 168
OPEN_HOURS_PER_WEEK = 80
STEPS_PER_JOB = 5
ROUTED_FEATURES = ("setups", "transport", "waits", "shifts", "services", "tariff")


def write_factory(directory, job_count, machine_count, seed=1):
    rng = random.Random(seed)
    machine_names = [f"Line {index}" for index in range(machine_count)]
    families = "ABCDEF"
    horizon_hours = job_count * HOURS_PER_JOB / machine_count * HOURS_PER_WEEK / OPEN_HOURS_PER_WEEK

    def draw_job_row(index):
        release = START + datetime.timedelta(hours=rng.uniform(0, 0.8 * horizon_hours))
        due = release + datetime.timedelta(hours=rng.uniform(24, 200))
        eligible_machines = "|".join(rng.sample(machine_names, min(machine_count, rng.randint(2, 5))))
        dates = (time.strftime("%d.%m.%Y %H:%M") for time in (release, due))
        return (
            f"SO-{index}",
            *dates,
            rng.choice((1, 1, 2, 4)),
            rng.choice(families),
            eligible_machines,
            rng.randint(30, 330),
        )

    tables = {
        "machines": [
            (
                "machine",
                "speed",
                "power",
                "idle_power",
                "service_every (h)",
                "service_window (h)",
                "service_duration (h)",
            ),
            *(
                (name, rng.randint(8, 14) / 10, rng.randint(10, 60), rng.randint(1, 6), 300, 60, 2)
                for name in machine_names
            ),
        ],
        "jobs": [
            ("Order", "release", "Due date", "weight", "family", "machine", "Duration (min)"),
            *map(draw_job_row, range(job_count)),
        ],
        "setups": [("to", "time (min)"), *((family, rng.randint(10, 45)) for family in families)],
        "shifts": [("days", "start", "end"), ("Mon-Fri", "06:00", "22:00")],
        "tariff": [("start", "end", "price"), ("08:00", "18:00", 0.3), ("18:00", "08:00", 0.17)],
        "settings": [("setting", "value"), ("start", START.isoformat())],
    }
    return write_tables(directory, tables)


def write_routed_factory(directory, job_count, machine_count, is_staffed=False, seed=1):
    features = (*ROUTED_FEATURES, "resources") if is_staffed else ROUTED_FEATURES
    shop = paretoshop.random_routed_shop(job_count, machine_count, STEPS_PER_JOB, features=features, seed=seed)
    paretoshop.write_shop(shop, directory)
    origin = START.replace(hour=0)  # a Monday, like time 0 of the generated shop
    with open(directory / "jobs.csv", encoding="utf-8-sig", newline="") as file:
        jobs = list(csv.DictReader(file))
    for job in jobs:
        job |= {name: origin + datetime.timedelta(minutes=float(job[name])) for name in ("release", "due")}
    tables = {
        "jobs": [list(jobs[0]), *(job.values() for job in jobs)],
        "settings": [("setting", "value"), ("time_unit", "minutes"), ("start", origin)],
    }
    return write_tables(directory, tables)


def write_tables(directory, tables):
    directory.mkdir(exist_ok=True)
    for name, rows in tables.items():
        with open(directory / f"{name}.csv", "w", newline="") as file:
            csv.writer(file).writerows(rows)
    return directory
