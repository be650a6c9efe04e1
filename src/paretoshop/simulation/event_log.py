"""Converts a simulation's log to a schedule, or to the events that a dispatcher accepts."""

import bisect
from typing import Any

from paretoshop.model.schedule import ACTIVITY_KINDS, Activity, Schedule
from paretoshop.model.shop import Shop
from paretoshop.runtime.arrays import Records
from paretoshop.simulation.breakdowns import draw_breakdowns
from paretoshop.simulation.state import ARRIVAL, FINISH, MAINTENANCE, READY, RELEASE, RESUME

_JOB_EVENT_NAMES = {ARRIVAL: "arrive", FINISH: "finish", RESUME: "resume"}


def _list_operation_job_names(shop: Shop) -> list[str]:
    """Return the name of each operation's job."""
    return [shop.jobs.names[job] for job in shop.routes.get_operation_jobs().tolist()]


def build_schedule(shop: Shop, log: Records) -> Schedule:
    """Return the logged activities and the breakdowns, sorted by machine index, start and end."""
    job_names = _list_operation_job_names(shop)
    step_numbers = shop.routes.operation_number.tolist()
    last_end = float(log["end"].max())
    by_machine: list[list[Activity]] = [[] for _ in shop.machines]
    for machine_index, kind, operation, start, end in log[log["kind"] <= MAINTENANCE].tolist():
        job, step = ("", None) if kind == MAINTENANCE else (job_names[operation], step_numbers[operation])
        machine_name = shop.machines[machine_index].name
        by_machine[machine_index].append(Activity(machine_name, ACTIVITY_KINDS[kind], job, step, start, end))
    schedule = []
    for machine_index, activities in enumerate(by_machine):
        for start, end in draw_breakdowns(shop, machine_index, last_end).tolist():
            activities.append(Activity(shop.machines[machine_index].name, "breakdown", "", None, start, end))
        schedule += sorted(activities, key=lambda activity: (activity.start, activity.end))
    return schedule


def build_events(shop: Shop, log: Records) -> list[dict[str, Any]]:
    """Return the logged events in order of time. A breakdown or repair precedes other events at the same time."""
    job_names = _list_operation_job_names(shop)
    first_operations = shop.routes.first_operation[shop.routes.get_operation_jobs()].tolist()
    events: list[dict[str, Any]] = []
    for machine_index, kind, operation, time, _ in log[log["kind"] >= RELEASE].tolist():
        if kind == READY:
            events.append({"event": "ready", "time": time, "machine": shop.machines[machine_index].name})
        elif kind == RELEASE:
            events.append({"event": "release", "time": time, "job": job_names[operation]})
        else:
            step = operation - first_operations[operation] + 1
            events.append({"event": _JOB_EVENT_NAMES[kind], "time": time, "job": job_names[operation], "step": step})
    last_time = events[-1]["time"]
    for machine_index, machine in enumerate(shop.machines):
        for interval in draw_breakdowns(shop, machine_index, last_time).tolist():
            for name, time in zip(("breakdown", "repair"), interval, strict=True):
                event = {"event": name, "time": time, "machine": machine.name}
                bisect.insort_left(events, event, key=lambda event: event["time"])
    return events
