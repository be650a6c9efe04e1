"""Reads the wait, splittable and requires columns into the modes of the routes."""

import math
from dataclasses import replace

import numpy as np

from paretoshop.io.tables.headers import get_denominator
from paretoshop.io.tables.normalization.row_filters import read_flags
from paretoshop.io.tables.readers.requirements import RequirementReader, merge_requirements
from paretoshop.io.tables.readers.work_rows import WorkRows
from paretoshop.io.tables.table import Table
from paretoshop.model.shop import Routes
from paretoshop.runtime.arrays import Floats, Ints


def add_mode_constraints(routes: Routes, rows: WorkRows, row_requirements: Ints, reader: RequirementReader) -> Routes:
    """Return `routes` with the optional arrays that some mode needs. `row_requirements` index `reader.requirements`.

    A job's own row also applies to its rows in operations: `wait` as the default of its last step, `splittable` as the
    default of every step, and `requires` in addition for every step.
    """
    mode_rows, mode_jobs = rows.mode_rows, rows.mode_jobs

    row_waits = rows.concatenate_columns(_read_waits)
    is_last_operation = rows.mode_operations + 1 == routes.first_operation[mode_jobs + 1]
    wait = row_waits[mode_rows]
    wait = np.nan_to_num(np.where(np.isnan(wait) & is_last_operation, row_waits[mode_jobs], wait))

    row_flags = rows.concatenate_columns(lambda table: np.array(read_flags(table, "splittable", default=True), bool))
    has_flag = rows.get_filled_mask("splittable")
    is_splittable = row_flags[np.where(has_flag[mode_rows], mode_rows, mode_jobs)]

    routes = replace(
        routes, wait=wait if wait.any() else None, is_splittable=None if is_splittable.all() else is_splittable
    )
    job_requirements = np.where(mode_rows == mode_jobs, 0, row_requirements[mode_jobs])
    return _add_requirements(routes, row_requirements[mode_rows], job_requirements, reader)


def _read_waits(table: Table) -> Floats:
    if get_denominator(table.get_unit("wait")):
        table.diagnostics.add_root_cause(
            f"{table.describe_header('wait')}: a wait is for the whole job, not for each piece"
        )
    return table.read_numbers("wait", math.nan)


def _add_requirements(routes: Routes, own_indices: Ints, job_indices: Ints, reader: RequirementReader) -> Routes:
    """Number the distinct requirements in order of their first mode, so that the input layout has no effect."""
    if not own_indices.any() and not job_indices.any():
        return routes
    parts = reader.requirements
    _, first_modes, mode_pairs = np.unique(
        own_indices * len(parts) + job_indices, return_index=True, return_inverse=True
    )
    indices = {parts[0]: 0}
    pair_indices = np.zeros(len(first_modes), np.int64)
    for mode in np.sort(first_modes).tolist():
        demands = merge_requirements(parts[own_indices[mode]], parts[job_indices[mode]])
        pair_indices[mode_pairs[mode]] = indices.setdefault(demands, len(indices))
    return replace(routes, requirement_index=pair_indices[mode_pairs], requirements=tuple(indices))


def has_resource_conflicts(routes: Routes, rows: WorkRows) -> bool:
    """Return whether the choice of a mode depends on its resources, or two jobs could use one on two machines."""
    if routes.requirement_index is None:
        return False
    machine_count = int(routes.machine.max()) + 1
    if len(np.unique(rows.mode_operations * machine_count + routes.machine)) < len(routes.machine):
        return True
    ranges: dict[int, list[tuple[int, ...]]] = {}  # by resource: the least and greatest job and machine indices
    order = np.argsort(routes.requirement_index)
    indices, offsets = np.unique(routes.requirement_index[order], return_index=True)
    users = np.column_stack([rows.mode_jobs, routes.machine])[order]
    for reduce in (np.minimum, np.maximum):
        for index, user in zip(indices.tolist(), reduce.reduceat(users, offsets).tolist(), strict=True):
            for resource in (resource for demand in routes.requirements[index] for resource in demand.alternatives):
                ranges.setdefault(resource, []).append(user)
    return any(np.ptp(bounds, axis=0).all() for bounds in ranges.values())
