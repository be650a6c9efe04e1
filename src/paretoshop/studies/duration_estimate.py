"""Estimates a study's duration from one small pilot run of each method."""

import dataclasses
from collections.abc import Sequence

from paretoshop.studies.executors import WorkerPool
from paretoshop.studies.tasks import RunOutcome, Task, run_task

_MAX_PILOT_EVALUATIONS = 1_000_000
_TIME_LIMITED_PILOT_EVALUATIONS = 1000
_PILOT_POPULATION_SIZE = 24
_PILOT_GENERATION_COUNT = 2
_TYPICAL_FRONT_SIZE = 8  # rule pairs that are simulated on each test instance
_SECONDS_PER_UNIT = {"days": 86_400, "hours": 3600, "minutes": 60}
_MIN_UNIT_COUNT = 2  # so that the unit is always plural


def estimate_core_seconds(tasks: Sequence[Task], pool: WorkerPool) -> float:
    """Return the expected sum of the tasks' durations. The pilot runs also raise any error in a method's settings."""
    groups: dict[tuple[str, str], list[Task]] = {}
    for task in tasks:
        # The duration of the exact method varies too much between cases for one pilot run.
        case_name = task.case_name if task.settings["method"] == "exact" else ""
        groups.setdefault((task.label, case_name), []).append(task)
    total_seconds = 0.0
    for group in groups.values():
        task = group[len(group) // 2]
        seconds = _estimate_plan_seconds(task) if task.command == "plan" else _estimate_learn_seconds(task, pool)
        total_seconds += seconds * len(group)
    return total_seconds


def format_duration(seconds: float) -> str:
    for unit, unit_seconds in _SECONDS_PER_UNIT.items():
        if seconds >= _MIN_UNIT_COUNT * unit_seconds:
            return f"{seconds / unit_seconds:,.0f} {unit}"
    return f"{max(_MIN_UNIT_COUNT, seconds):,.0f} seconds"


def _create_pilot_task(task: Task, **overrides: int) -> Task:
    settings = {key: value for key, value in task.settings.items() if key != "time"}
    return dataclasses.replace(task, settings=settings | overrides)


def _estimate_plan_seconds(task: Task) -> float:
    evaluations = task.settings.get("evaluations", _TIME_LIMITED_PILOT_EVALUATIONS)
    pilot_evaluations = min(_MAX_PILOT_EVALUATIONS, evaluations)
    outcome = run_task(_create_pilot_task(task, evaluations=pilot_evaluations)) or {}
    if outcome["proved"] or outcome["stagnated"]:
        return outcome["seconds"]
    return task.settings.get("time", outcome["seconds"] * evaluations / pilot_evaluations)


def _estimate_learn_seconds(task: Task, pool: WorkerPool) -> float:
    from paretoshop.learning.settings import (
        DEFAULT_GENERATION_COUNT,
        DEFAULT_POPULATION_SIZE,
        DEFAULT_TEST_INSTANCE_COUNT,
    )

    settings = task.settings
    pilot_task = _create_pilot_task(task, generations=_PILOT_GENERATION_COUNT, test_instances=1)
    outcome: RunOutcome = {}
    if pool.device == "cpu":
        outcome = run_task(_create_pilot_task(pilot_task, population=_PILOT_POPULATION_SIZE)) or {}
    else:  # a GPU takes as long for a small population as for a full one, and may be on another host
        pool.run_tasks([pilot_task], lambda _, result: outcome.update(result), lambda: None)
    if "time" in settings:
        return settings["time"]
    if settings["method"] == "auto":  # its instances are shortened, so scale by simulated jobs
        job_count = task.shop.jobs if isinstance(task.shop.jobs, int) else len(task.shop.jobs)
        seconds_per_simulation = outcome["seconds"] / outcome["work"] * job_count
    else:
        seconds_per_simulation = outcome["seconds"] / (outcome["history"]["simulations"][-1] + _TYPICAL_FRONT_SIZE)
    population_size = settings.get("population", DEFAULT_POPULATION_SIZE)
    training_count = population_size * settings.get("generations", DEFAULT_GENERATION_COUNT)
    test_count = _TYPICAL_FRONT_SIZE * settings.get("test_instances", DEFAULT_TEST_INSTANCE_COUNT)
    return seconds_per_simulation * (training_count + test_count)
