"""Small routed shops with schedules that were worked out by hand, for the tests of re-planning."""

from shops import create_settings, read_tables

from paretoshop import Activity
from paretoshop.model.schedule import attach_resource_use

# Job a runs on A, cures for 1 and travels for 1 to B. Job b runs on B, and then on A.
ROUTES = [
    {"job": "a", "step": 1, "machine": "A", "time": 4, "wait": 1},
    {"job": "a", "step": 2, "machine": "B", "time": 4},
    {"job": "b", "step": 1, "machine": "B", "time": 3},
    {"job": "b", "step": 2, "machine": "A", "time": 8},
]
TRANSPORT = [{"from": "A", "to": "B", "time": 1}]
ROUTED_PLAN = [
    Activity("A", "job", "a", 1, 0, 4),
    Activity("A", "job", "b", 2, 4, 12),
    Activity("B", "job", "b", 1, 0, 3),
    Activity("B", "job", "a", 2, 6, 10),
]


def read_shop(operations, jobs=None, settings=None, **tables):
    """`jobs` has further cells by job name. The machines are A, B and C."""
    names = dict.fromkeys(row["job"] for row in operations)
    defaults = {
        "machines": [{"machine": name} for name in "ABC"],
        "jobs": [{"job": name} | (jobs or {}).get(name, {}) for name in names],
        "operations": operations,
        "settings": create_settings(time_unit="hours", **settings or {}),
    }
    return read_tables(defaults | tables)


def read_routed_shop(changes=None, **tables):
    """`changes` has further cells of `ROUTES` by "JOB:STEP", or None for a step that is no longer listed."""
    cells = [(changes or {}).get(f"{row['job']}:{row['step']}", {}) for row in ROUTES]
    operations = [row | change for row, change in zip(ROUTES, cells, strict=True) if change is not None]
    return read_shop(operations, **{"transport": TRANSPORT} | tables)


def create_job(machine, job, start, end, uses):
    return attach_resource_use(Activity(machine, "job", job, 1, start, end), uses)


def create_downtime(name, start, end):
    return [{"machine": name, "start": start, "end": end}]


def get_intervals(schedule):
    """Return the start and end of each step by "JOB:STEP"."""
    return {
        f"{activity.job}:{activity.step:g}": (activity.start, activity.end)
        for activity in schedule
        if activity.kind == "job"
    }
