"""A two-job shop and a valid schedule for it, small enough to score by hand."""

from shops import read_tables

from paretoshop import Activity
from paretoshop.model.schedule import attach_resource_use

MAINTENANCE = {"service_every": 10, "service_window": 4, "service_duration": 2, "service_power": 5, "service_weight": 3}


def build_shop(rule="firm", second_job=None, **settings):
    return read_tables(
        {
            "machines": [
                {"machine": "A", "power": 4, "idle_power": 1, "service_rule": rule, **MAINTENANCE},
                {"machine": "B"},
            ],
            "jobs": [
                {"job": "1", "time": 6, "release": 2, "due": 7, "weight": 2, "machine": "A"},
                {"job": "2", "time": 5, "machine": "A"} | (second_job or {}),
            ],
            "settings": [
                {"setting": name, "value": value} for name, value in ({"power_on": "first"} | settings).items()
            ],
        }
    )


def create_job(name, start, end, machine="A"):
    return Activity(machine, "job", name, 1, start, end)


def create_step(job, step, machine, start, end, uses=None, kind="job"):
    activity = Activity(machine, kind, job, step, start, end)
    return activity if uses is None else attach_resource_use(activity, uses)


def create_now_entry(time):
    return Activity("", "now", "", None, time, time)


def create_maintenance(start, end, machine="A"):
    return Activity(machine, "service", "", None, start, end)


FIRST_JOB = create_job("1", 2, 8)
EARLY_MAINTENANCE = create_maintenance(9, 11)
SECOND_JOB = create_job("2", 11, 16)
VALID_SCHEDULE = [FIRST_JOB, EARLY_MAINTENANCE, SECOND_JOB]
OVERDUE_SCHEDULE = [FIRST_JOB, create_job("2", 15, 20), create_maintenance(20, 22)]
