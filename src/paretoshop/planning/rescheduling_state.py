"""The state from which re-planning starts."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from paretoshop.errors import InputError
from paretoshop.model.schedule import Activity, Schedule, get_rescheduling_time
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import ShopIndex, get_shop_index
from paretoshop.model.snapshots import StepSnapshots
from paretoshop.planning.initial_state import InitialState, JobProgress, create_initial_state
from paretoshop.planning.machine_replay import compute_ready_time, index_operations
from paretoshop.planning.plan_execution import ExecutionSettings, PlanExecution, is_unlisted_step
from paretoshop.planning.unknown_waits import find_unknown_waits
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE, TIME_TOLERANCE


def create_rescheduling_state(
    shop: Shop,
    earlier: Schedule,
    now: float,
    freeze: float = 0.0,
    pins: Collection[str] = (),
    tolerance: float | None = None,
    *,
    restarted_operations: Collection[int] = (),
    skipped_operations: Collection[int] = (),
    earlier_steps: StepSnapshots | None = None,
) -> InitialState:
    """Return the state at `now`, assuming that `earlier` was followed as far as the current shop data allow.

    `earlier` is numeric and has every end and step. `tolerance` defaults to the median of the operations' shortest
    durations. `earlier_steps` has the waits of steps that are no longer listed. See also `ExecutionSettings`.
    """
    previous_now = get_rescheduling_time(earlier)
    settings = ExecutionSettings(previous_now, now, now + freeze, restarted_operations, skipped_operations)
    _require_consistent_times(shop, earlier, settings)
    shop_index = get_shop_index(shop, [*earlier, Activity("", "now", "", None, settings.frozen_until, None)])
    if not any(activity.job in shop_index.job_indices for activity in earlier):
        raise InputError("none of the earlier plan's jobs is in the shop; use plan instead of replan")
    state = create_initial_state(shop, earlier, pins)
    if tolerance is None:
        tolerance = float(np.median(np.minimum.reduceat(shop.routes.duration, shop.routes.first_mode[:-1])))
    job_progress = _locate_finished_steps(shop_index, state, earlier, now, earlier_steps or {})
    job_progress |= _locate_unplanned_steps(shop_index, earlier, settings)
    state = replace(state, job_progress=job_progress, tolerance=tolerance)
    return PlanExecution(shop_index, state, earlier, settings).infer_state()


def _require_consistent_times(shop: Shop, earlier: Schedule, settings: ExecutionSettings) -> None:
    format_time = shop.clock.format_time
    min_now = max(0.0, settings.previous_now or 0.0)
    if settings.now < min_now - ROUNDING_TOLERANCE:
        limit_name = "the last re-planning" if settings.previous_now else "the start"
        message = f"now, {format_time(settings.now)}, is before {limit_name}, {format_time(min_now)}"
        if shop.clock.is_dated and not settings.previous_now:
            message += "; give an earlier one with the setting start"
        raise InputError(message)
    if min(activity.start for activity in earlier) < -TIME_TOLERANCE and any(
        machine.maintenance and not machine.maintenance.is_last_end_stated for machine in shop.machines
    ):
        raise InputError(
            f"the start has moved to {format_time(0.0)}, and would postpone every service whose last_service is blank; "
            "fill that in, or give the earlier plan's start with the setting start"
        )


def _locate_finished_steps(
    shop_index: ShopIndex, state: InitialState, earlier: Schedule, now: float, earlier_steps: StepSnapshots
) -> dict[int, JobProgress]:
    """Return `state.job_progress` with the times and machines that `earlier` has for finished steps, listed or not.

    A step ended as planned, or at `now` if that is sooner. If it was not to start by `now`, its machine is unknown.
    """
    open_operations = set(state.free_operations.tolist())
    job_progress = dict(state.job_progress)
    closed = (job for job in earlier if job.kind == "job" and shop_index.find_operation(job) not in open_operations)
    for activity in sorted(closed, key=lambda job: job.start):
        job_index = shop_index.job_indices.get(activity.job)
        operation = shop_index.find_operation(activity)
        if job_index is None:
            continue
        assignment = shop_index.resolve_activity(activity)
        end = min(activity.end, now)
        if operation is not None:
            ready_time = compute_ready_time(shop_index, assignment, end)
            is_last = operation + 1 in open_operations
        elif is_unlisted_step(shop_index, activity):
            waits = (
                snapshot.wait for snapshot in earlier_steps.get(activity.job, ()) if snapshot.step == activity.step
            )
            ready_time = end + next(waits, 0.0) / shop_index.shop.clock.seconds_per_unit
            is_last = job_index not in state.job_progress
        else:
            continue
        if job_index in job_progress:
            ready_time = max(ready_time, job_progress[job_index].ready_time)
        machine_index = assignment.machine_index if is_last and activity.start < now else None
        job_progress[job_index] = JobProgress(ready_time, machine_index)
    return job_progress


def _locate_unplanned_steps(
    shop_index: ShopIndex, earlier: Schedule, settings: ExecutionSettings
) -> dict[int, JobProgress]:
    """Return the progress of jobs that wait after a finished step which `earlier` does not have.

    That step had ended when the job was last planned, and its wait ends no later than the next step was to start.
    """
    waits = find_unknown_waits(shop_index.shop, settings.now)
    planned = index_operations(shop_index, earlier) if waits else {}
    job_progress = {}
    for operation, wait in waits.items():
        if operation - 1 in planned:
            continue
        ready_time = settings.now + wait
        if operation in planned:
            ready_time = min(planned[operation].start, (settings.previous_now or 0.0) + wait)
        job_progress[shop_index.operation_jobs[operation]] = JobProgress(ready_time, None)
    return job_progress
