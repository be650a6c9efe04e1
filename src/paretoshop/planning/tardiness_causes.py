"""Explains why each late job of a plan is late, in terms that can be checked against the schedule."""

from typing import NamedTuple

import numpy as np

from paretoshop.planning.completion_bounds import CompletionBounds
from paretoshop.planning.delay_explainer import DelayExplainer
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.plan_profiles import PlanProfiles
from paretoshop.runtime.arrays import Ints
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE


class LateJob(NamedTuple):
    """A job that is complete after its due date, as returned by `ScoredPlan.late_jobs`.

    Times are numbers in the shop's time unit; ``shop.clock.date`` converts them to dates.

    Attributes
    ----------
    job
        The name of the job.
    machine
        The name of the machine that runs it; of several, the one that `reason` is about.
    due
        Its due date.
    end
        Its completion in the plan, after the wait of its last step and the transport to the exit.
    late_by
        ``end - due`` in elapsed time, without the job's weight.
    reason
        The cause as a phrase, such as "step 20 on Lathe 1: queued behind J4 and a service".
    """

    job: str
    machine: str
    due: float
    end: float
    late_by: float
    reason: str


def find_late_jobs(profiles: PlanProfiles, state: InitialState, max_count: int | None = None) -> list[LateJob]:
    """Return up to `max_count` late jobs, by decreasing tardiness."""
    shop, timeline = profiles.shop, profiles.timeline
    job_indices = np.argsort(-timeline.tardiness, kind="stable")[: np.count_nonzero(timeline.tardiness)][:max_count]
    if not len(job_indices):
        return []
    explainer = DelayExplainer(profiles, state)
    bounds = _describe_bounds(profiles, job_indices)
    times = np.column_stack([shop.jobs.due, timeline.completion, timeline.tardiness])[job_indices].tolist()
    late_jobs = []
    for job_index, bound, (due, end, late_by) in zip(job_indices.tolist(), bounds, times, strict=True):
        machine_index, delay = explainer.explain_job(job_index)
        reason = ". Besides: ".join(filter(None, (bound, delay)))
        late_jobs.append(
            LateJob(shop.jobs.names[job_index], shop.machines[machine_index].name, due, end, late_by, reason)
        )
    return late_jobs


def _describe_bounds(profiles: PlanProfiles, job_indices: Ints) -> list[str]:
    """Return for each job why no sequence would have it on time, or "" if one might."""
    shop, rows, timeline = profiles.shop, profiles.rows, profiles.timeline
    routes, clock = shop.routes, shop.clock
    bounds = CompletionBounds(shop, timeline, profiles.now)
    open_jobs = job_indices[bounds.is_open[job_indices]]
    chosen_modes = rows["mode"][timeline.row, None] + np.arange(2, dtype=np.int64)
    best_completions, best_machines = bounds.compute_completions(open_jobs, bounds.all_modes, shop.jobs.release)
    completions = bounds.compute_completions(open_jobs, chosen_modes, shop.jobs.release)[0]
    is_late = completions > shop.jobs.due[open_jobs] + ROUNDING_TOLERANCE
    texts = dict.fromkeys(open_jobs.tolist(), "")
    late_completions = best_completions[is_late]
    times = clock.format_times(late_completions, True) if clock.is_dated else map(clock.format_time, late_completions)
    for job_index, completion, time, machine_index in zip(
        open_jobs[is_late].tolist(), late_completions.tolist(), times, best_machines[is_late].tolist(), strict=True
    ):
        if routes.first_operation[job_index + 1] - routes.first_operation[job_index] > 1:
            machines, best_case = "these machines", f"on the best machines it would be complete at {time}"
        else:
            machines, best_case = "this machine", f"on {shop.machines[machine_index].name} it would end {time}"
        if completion > shop.jobs.due[job_index] + ROUNDING_TOLERANCE:
            texts[job_index] = f"late even if run first: {best_case}"
        else:
            texts[job_index] = f"late on {machines} even if run first; run first {best_case}"
    return [texts.get(job_index, "under way already") for job_index in job_indices.tolist()]
