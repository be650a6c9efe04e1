"""The wait after a finished step whose end no plan records."""

from dataclasses import replace

import numpy as np

from paretoshop.io.tables.diagnostics import format_name_list
from paretoshop.model.shop import Shop
from paretoshop.model.unknown_waits import compute_unknown_waits
from paretoshop.planning.initial_state import InitialState, JobProgress


def find_unknown_waits(shop: Shop, now: float) -> dict[int, float]:
    """Return the waits of `compute_unknown_waits` that are above 0, by operation."""
    waits = compute_unknown_waits(shop, now)
    return {operation: waits.item(operation) for operation in np.flatnonzero(waits).tolist()}


def apply_unknown_waits(shop: Shop, state: InitialState) -> InitialState:
    """Start each such wait at time 0, the latest time at which its step can have ended. Pins take precedence."""
    operation_jobs = shop.routes.get_operation_jobs()
    delayed = {
        int(operation_jobs[operation]): JobProgress(wait, None)
        for operation, wait in find_unknown_waits(shop, 0.0).items()
        if np.isnan(state.pinned_start[operation])
    }
    if not delayed:
        return state
    names = format_name_list([shop.jobs.names[job_index] for job_index in delayed])
    note = (
        f"the wait after a finished step counts from the start of the plan: {names}; "
        "if it ends sooner, shorten or clear that step's wait"
    )
    return replace(state, job_progress={**state.job_progress, **delayed}, notes=(*state.notes, note))
