"""Converts between the status of a job and that of its operations."""

import math
from typing import TYPE_CHECKING

import numpy as np

from paretoshop.runtime.arrays import Records

if TYPE_CHECKING:
    from paretoshop.model.shop import Routes


def expand_job_status(routes: Routes, job_status: Records) -> Records:
    """Return the `OPERATION_STATUS` that a record for each job implies.

    `done` and `pinned` apply to every operation, and `pinned_start` to the first. `pinned_machine` applies to the
    operations for which it is eligible, and always to a job's only operation.
    """
    operation_jobs = routes.get_operation_jobs()
    status = job_status[operation_jobs]
    status["pinned_start"][np.diff(operation_jobs, prepend=-1) == 0] = math.nan
    mode_operations = routes.get_mode_operations()
    is_pinned = np.diff(routes.first_operation)[operation_jobs] == 1
    is_pinned[mode_operations[routes.machine == status["pinned_machine"][mode_operations]]] = True
    status["pinned_machine"][~is_pinned] = -1
    return status


def summarize_job_status(routes: Routes, status: Records) -> Records:
    """Return a record for each job. This inverts `expand_job_status`."""
    job_status = status[routes.first_operation[:-1]]
    job_status["pinned_machine"] = np.maximum.reduceat(status["pinned_machine"], routes.first_operation[:-1])
    return job_status
