"""Jobs and their steps as the tables stated them, so that a re-plan can tell what has changed since."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.runtime.arrays import Floats


class JobSnapshot(NamedTuple):
    """A job and its first step. Work is the duration at speed 1 over its machines, in seconds if it has a unit."""

    quantity: float
    done: float  # a fraction; 0 if none is reported
    min_work: float
    max_work: float


class StepSnapshot(NamedTuple):
    step: float
    done: float
    min_work: float
    max_work: float
    wait: float  # the longest over its machines, in the unit of work


type StepSnapshots = Mapping[str, Sequence[StepSnapshot]]  # by job name, in the order of the route


def compute_work_ranges(shop: Shop) -> tuple[Floats, Floats]:
    """Return the minimum and the maximum work of each operation."""
    routes = shop.routes
    speed = np.array([machine.speed for machine in shop.machines])
    work = routes.duration * speed[routes.machine] * shop.clock.seconds_per_unit
    return np.minimum.reduceat(work, routes.first_mode[:-1]), np.maximum.reduceat(work, routes.first_mode[:-1])


def snapshot_jobs(shop: Shop) -> dict[str, JobSnapshot]:
    jobs = shop.jobs
    quantities = [
        cell if isinstance(cell, int | float) and math.isfinite(cell) else 1.0
        for cell in jobs.details.get("quantity", [1.0] * len(jobs))
    ]
    first_operations = shop.routes.first_operation[:-1]
    columns = (np.nan_to_num(shop.routes.done), *compute_work_ranges(shop))
    snapshots = map(JobSnapshot, quantities, *(column[first_operations].tolist() for column in columns), strict=True)
    return dict(zip(jobs.names, snapshots, strict=True))


def snapshot_steps(shop: Shop, earlier_steps: StepSnapshots) -> StepSnapshots:
    """Return the steps of each job that has several.

    Those of `earlier_steps` that precede a job's listed steps are kept as done, since their waits may not be over.
    """
    routes = shop.routes
    if len(routes.operation_number) == len(shop.jobs) and not earlier_steps:
        return {}
    waits = np.maximum.reduceat(routes.waits, routes.first_mode[:-1]) * shop.clock.seconds_per_unit
    columns = (routes.operation_number, np.nan_to_num(routes.done), *compute_work_ranges(shop), waits)
    snapshots = list(map(StepSnapshot, *(column.tolist() for column in columns), strict=True))
    steps = {}
    for name, (first, end) in zip(shop.jobs.names, itertools.pairwise(routes.first_operation.tolist()), strict=True):
        unlisted = [old._replace(done=1.0) for old in earlier_steps.get(name, ()) if old.step < snapshots[first].step]
        if len(job_steps := unlisted + snapshots[first:end]) > 1:
            steps[name] = job_steps
    return steps
