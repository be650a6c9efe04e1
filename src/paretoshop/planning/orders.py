"""The route, times and lateness of each job of a plan."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.planning.job_timeline import JobTimeline
from paretoshop.planning.tardiness_causes import LateJob

_DONE_LABEL = "done"  # instead of the machine of a step that is only reported done


class Order(NamedTuple):
    """One job of a plan, as returned by `ScoredPlan.orders`. Times are numbers in the shop's time unit.

    Attributes
    ----------
    job
        The name of the job.
    release, due
        Its release and due date. `due` is inf if it has none.
    start, completion
        The start of its first step with known times, and its completion. NaN if the tables only report it done.
    late_by
        ``completion - due`` in elapsed time, or 0 if it is on time.
    route
        The machine of each step; "done" for a step that the tables only report done.
    reason
        Why it is late, or "".
    """

    job: str
    release: float
    start: float
    completion: float
    due: float
    late_by: float
    route: tuple[str, ...]
    reason: str


def list_machine_names(shop: Shop, timeline: JobTimeline) -> list[str]:
    """Return the name of each operation's machine."""
    names = [*(machine.name for machine in shop.machines), _DONE_LABEL]  # the last is for NO_INDEX
    return [names[machine_index] for machine_index in timeline.machine.tolist()]


def list_orders(shop: Shop, timeline: JobTimeline, late_jobs: Sequence[LateJob]) -> list[Order]:
    """Return the jobs in input order. Only those in `late_jobs` get a reason."""
    first_operations = shop.routes.first_operation
    machine_names = list_machine_names(shop, timeline)
    reasons = {late_job.job: late_job.reason for late_job in late_jobs}
    starts = np.fmin.reduceat(timeline.start, first_operations[:-1])
    times = np.column_stack([shop.jobs.release, starts, timeline.completion, shop.jobs.due, timeline.tardiness])
    routes = (tuple(machine_names[first:end]) for first, end in itertools.pairwise(first_operations.tolist()))
    return [
        Order._make((name, *job_times, route, reasons.get(name, "")))
        for name, job_times, route in zip(shop.jobs.names, times.tolist(), routes, strict=True)
    ]
