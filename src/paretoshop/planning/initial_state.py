"""The state from which a solver starts: the jobs to schedule, and the activities that are already fixed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from paretoshop.model.schedule import Schedule
from paretoshop.model.shop import Shop
from paretoshop.planning.machine_replay import MachineHistory
from paretoshop.planning.pins import resolve_pins
from paretoshop.runtime.arrays import Floats, Ints


class JobProgress(NamedTuple):
    """Where a job is after its last operation that is not free."""

    ready_time: float  # the end of that operation plus its wait; the job's completion if no operation is free
    machine_index: int | None  # of that operation; None if it is unknown, and then no transport time is charged


@dataclass(frozen=True, eq=False)
class InitialState:
    free_operations: Ints  # ascending indices of the operations to schedule; those of a job are the end of its route
    pinned_machine: Ints  # by operation; -1 for none
    pinned_start: Floats  # by operation; NaN for none
    # By job index, for each job with an operation that is not free. Its `after` then no longer applies.
    job_progress: Mapping[int, JobProgress] = field(default_factory=dict)
    # The remaining fields are for re-planning.
    now: float | None = None
    frozen_until: float = 0.0  # no free operation starts before this
    history: Schedule = field(default_factory=list)
    fixed_activities: Schedule = field(default_factory=list)  # in progress or frozen
    movable_activities: Schedule = field(default_factory=list)  # the rest of the earlier plan, with delayed frozen work
    movable_setups: Schedule = field(default_factory=list)  # of those activities
    machine_histories: list[MachineHistory] = field(default_factory=list)
    tolerance: float = 0.0  # by which a start may shift before its operation counts as moved
    notes: tuple[str, ...] = ()


def apply_releases(shop: Shop, job_progress: Mapping[int, JobProgress], is_free: np.ndarray) -> dict[int, JobProgress]:
    """Return `job_progress` with no job ready before its release, if the mask `is_free` has its last operation."""
    releases = np.where(is_free[shop.routes.first_operation[1:] - 1], shop.jobs.release, -np.inf).tolist()
    return {
        job_index: JobProgress(max(ready_time, releases[job_index]), machine_index)
        for job_index, (ready_time, machine_index) in job_progress.items()
    }


def create_initial_state(shop: Shop, earlier: Schedule | None = None, pins: Collection[str] = ()) -> InitialState:
    """The operations named in `pins`, and those marked as pinned, keep their machine and start from `earlier`."""
    is_open = shop.routes.is_open
    begun_jobs = np.flatnonzero(~is_open[shop.routes.first_operation[:-1]])
    job_progress = dict.fromkeys(begun_jobs.tolist(), JobProgress(0.0, None))
    job_progress = apply_releases(shop, job_progress, is_open)
    return InitialState(np.flatnonzero(is_open), *resolve_pins(shop, earlier or [], pins, is_open), job_progress)
