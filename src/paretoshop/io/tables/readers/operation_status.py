"""Combines the progress and pins of jobs and of their steps into the status of each operation."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.io.tables.diagnostics import format_name_list
from paretoshop.io.tables.readers.job_status import read_status_records
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.readers.work_rows import NO_ROW, WorkRows
from paretoshop.model.job_status import expand_job_status, summarize_job_status
from paretoshop.model.shop import OPERATION_STATUS, Jobs, Routes
from paretoshop.runtime.arrays import Floats, Records

_PIN_COLUMNS = ("pinned", "pinned_machine", "pinned_start")


class Progress(NamedTuple):
    """In `status`, only a job's first unfinished operation can be partly done.

    Where lots overlap, a later operation has a `done` of 0, and `completed_fractions` still has its reported fraction.
    """

    status: Records
    completed_fractions: Floats  # by operation


def read_progress(
    routes: Routes, rows: WorkRows, row_done: list[Floats], jobs: Jobs, machine_names: MachineNames
) -> Progress | None:
    """Return None if no table reports progress or pins. `row_done` has the fractions of each of `rows.tables`."""
    is_filled = any(rows.get_filled_mask(name).any() for name in OPERATION_STATUS.names or ())
    if not is_filled and all(np.isnan(fractions).all() for fractions in row_done):
        return None
    records = [
        read_status_records(table, machine_names, done) for table, done in zip(rows.tables, row_done, strict=True)
    ]
    row_status = np.concatenate(records, dtype=OPERATION_STATUS)
    job_status = row_status[: len(jobs)]
    status = expand_job_status(routes, job_status)
    _report_ineligible_pins(routes, rows, job_status, status)
    for name in _PIN_COLUMNS:
        operation_rows = rows.find_operation_rows(name, row_status[name])
        status[name] = np.where(operation_rows == NO_ROW, status[name], row_status[name][operation_rows])

    fractions = np.fmax(_infer_step_fractions(routes, rows, row_status["done"], jobs), status["done"])
    is_overlapped = _count_earlier(routes, rows, fractions != 1) > 0
    status["done"] = np.where(is_overlapped & (fractions > 0), 0.0, fractions)
    return Progress(status, np.nan_to_num(fractions))


def _report_ineligible_pins(routes: Routes, rows: WorkRows, job_status: Records, status: Records) -> None:
    if np.diff(routes.first_operation).all():  # a job without work is reported elsewhere
        is_unused = summarize_job_status(routes, status)["pinned_machine"] != job_status["pinned_machine"]
        for job_index in np.flatnonzero(is_unused).tolist():
            rows.add_error(job_index, "pinned_machine", "can run no step of this job")


def _count_earlier(routes: Routes, rows: WorkRows, is_counted: np.ndarray) -> np.ndarray:
    """Return for each operation how many earlier operations of its job are in the mask `is_counted`."""
    counts = np.cumsum(is_counted) - is_counted
    return counts - counts[routes.first_operation[rows.operation_jobs]]


def _infer_step_fractions(routes: Routes, rows: WorkRows, row_done: Floats, jobs: Jobs) -> Floats:
    """Return the fraction of each operation that its own rows report, or that a later operation implies."""
    is_own_row = rows.mode_rows != rows.mode_jobs
    reported = np.fmax.reduceat(np.where(is_own_row, row_done[rows.mode_rows], math.nan), routes.first_mode[:-1])
    has_status = np.logical_or.reduceat(
        is_own_row & rows.get_filled_mask("status")[rows.mode_rows], routes.first_mode[:-1]
    )
    fractions = reported.copy()
    contradicted_jobs = []
    for job_index in np.unique(rows.operation_jobs[reported > 0]).tolist():
        operations = slice(*routes.first_operation[job_index : job_index + 2])
        fractions[operations] = _complete_fractions(reported[operations], has_status[operations])
        is_stated = has_status[operations] | ~np.isnan(reported[operations])
        if (is_stated & (reported[operations] != 1) & (fractions[operations] == 1)).any():
            contradicted_jobs.append(jobs.names[job_index])
    if contradicted_jobs:
        rows.tables[0].diagnostics.warnings.append(
            f"open steps before a finished step count as finished: {format_name_list(contradicted_jobs)}"
        )
    return fractions


def _complete_fractions(reported: Floats, has_status: np.ndarray) -> Floats:
    """Infer the fractions of one job's steps. `has_status` without a fraction marks a step as open."""
    fractions = reported.copy()
    fractions[: np.flatnonzero(reported == 1).max(initial=0)] = 1.0
    later_fractions = np.fmax.accumulate(fractions[::-1])[::-1]
    is_open = (fractions < 1) | (np.isnan(fractions) & has_status)
    # A blank step before a started one is finished, unless it or an earlier step is known to be open.
    inferred = np.where(np.logical_or.accumulate(is_open), later_fractions, 1.0)
    return np.where(np.isnan(fractions) & (later_fractions > 0), inferred, fractions)
