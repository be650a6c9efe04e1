"""The simulator's read-only data: jobs in release order, with precomputed remaining work."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paretoshop.errors import InputError
from paretoshop.model.kernel_data import (
    build_machine_records,
    check_maintenance_count,
    compute_mode_powers,
    require_price_at,
)
from paretoshop.model.medians import compute_median_durations
from paretoshop.model.shop import Plant, Shop
from paretoshop.runtime.arrays import Floats, Ints, Records, compute_offsets, create_records, define_record_type
from paretoshop.runtime.jit import inline, kernel
from paretoshop.simulation.route_constraints import RouteConstraints, create_route_constraints
from paretoshop.simulation.scope import require_supported
from paretoshop.timing.calendar_index import CalendarIndex
from paretoshop.timing.setup_times import SetupTimes

FAR_FUTURE = 1e9  # time from the release to the due date of a job that has none
_MAX_MAINTENANCE_COUNT = 10_000_000  # for each machine

# Users' terminals read these records through `Candidate`, so the field names are public.
_JOB = define_record_type(release="f8", due="f8", weight="f8", first_operation="u4", family="i4")
_OPERATION = define_record_type(next_median="f8", remaining="f8", first_option="u4", options="u4", done="u4", left="u4")
_MODE = define_record_type(duration="f8", path="f8", power="f8", machine="u4", family="i4")


class Instance(NamedTuple):
    jobs: Records
    operations: Records
    modes: Records  # `path` is the minimum time from the end of the mode to the exit, without queueing
    transport_times: Floats  # as in `Plant.transport`
    machines: Records  # see `model.kernel_data`
    queue_offsets: Ints  # the start of each machine's queue, which has a slot for each mode of that machine
    on_from_start: bool
    warmup: int
    mean_repair_times: Floats  # by machine; 0 if it never breaks down
    has_setups: bool
    protects_windows: bool  # whether decisions are restricted to keep strict maintenance windows
    # Both are None without side constraints, so that Numba compiles a simulator without those branches.
    calendar: CalendarIndex | None = None
    setups: SetupTimes | None = None
    constraints: RouteConstraints | None = None  # likewise None if the routes have none


@inline
def has_side_constraints(instance: Instance) -> bool:
    return instance.calendar is not None


@inline
def has_route_constraints(instance: Instance) -> bool:
    return instance.constraints is not None


def needs_calendar(shop: Shop) -> bool:
    return bool(shop.plant.list_features()) or any(machine.maintenance for machine in shop.machines)


def has_strict_maintenance(plant: Plant | None) -> bool:
    return plant is not None and any(
        machine.maintenance and machine.maintenance.rule == "strict" for machine in plant.machines
    )


def list_open_jobs(shop: Shop) -> Ints:
    """Return the indices of the jobs that have an unfinished operation."""
    return np.flatnonzero(shop.routes.is_open[shop.routes.first_operation[1:] - 1])


def create_instance(shop: Shop, warmup: int) -> Instance:
    """Return the unfinished work, with `calendar` and `setups` set to None; the caller adds them if `needs_calendar`.

    Operations and modes keep the indices that they have in `shop`.
    """
    require_supported(shop)
    jobs = shop.jobs
    routes = replace(shop.routes, duration=shop.routes.remaining)
    if not len(open_jobs := list_open_jobs(shop)):
        raise InputError("every job is done, so there is nothing to simulate; to rerun them, remove done and status")
    job_order = open_jobs[np.argsort(jobs.release[open_jobs], kind="stable")]
    require_price_at(shop.plant, 0.0)
    check_maintenance_count(shop, float(jobs.release.max()), _MAX_MAINTENANCE_COUNT)
    if not 0 <= warmup < len(open_jobs):
        raise InputError(f"warmup must be from 0 to {len(open_jobs) - 1}, to leave a job to count; not {warmup}")
    job_records = create_records(
        _JOB,
        len(jobs),
        release=jobs.release,
        due=np.where(jobs.due < math.inf, jobs.due, jobs.release + FAR_FUTURE),
        weight=jobs.weight,
        first_operation=routes.first_operation[1:] - np.add.reduceat(routes.is_open, routes.first_operation[:-1]),
        family=jobs.families,
    )
    operation_counts = np.diff(routes.first_operation)
    positions = np.arange(len(routes.operation_number)) - np.repeat(routes.first_operation[:-1], operation_counts)
    operations = create_records(
        _OPERATION,
        len(positions),
        first_option=routes.first_mode[:-1],
        options=np.diff(routes.first_mode),
        done=positions,
        left=np.repeat(operation_counts, operation_counts) - 1 - positions,
    )
    modes = create_records(
        _MODE, len(routes.machine), duration=routes.duration, power=compute_mode_powers(shop), machine=routes.machine
    )
    if routes.wait is not None:
        modes["path"] = routes.wait
    if jobs.family is not None or routes.family is not None:
        modes["family"] = np.repeat(shop.operation_families, np.diff(routes.first_mode))
    transport_times = np.ascontiguousarray(shop.plant.transport, float)
    compute_remaining_work(operations, modes, transport_times, compute_median_durations(routes))
    repair_times = [machine.breakdowns.duration if machine.breakdowns else 0.0 for machine in shop.machines]
    return Instance(
        jobs=job_records[job_order],
        operations=operations,
        modes=modes,
        transport_times=transport_times,
        machines=build_machine_records(shop.plant),
        queue_offsets=compute_offsets(np.bincount(routes.machine, minlength=len(shop.machines))),
        on_from_start=shop.on_from_start,
        warmup=int(warmup),
        mean_repair_times=np.array(repair_times),
        has_setups=shop.plant.setup_table is not None,
        protects_windows=has_strict_maintenance(shop.plant),
        constraints=create_route_constraints(shop, job_order),
    )


@kernel
def compute_remaining_work(operations: Records, modes: Records, transport_times: Floats, medians: Floats) -> None:
    """Fill in each operation's `next_median` and `remaining`, and each mode's `path`, in one backward pass.

    On entry, `path` holds the mode's wait.
    """
    for index in range(len(operations) - 1, -1, -1):
        operation = operations[index]
        operation.next_median = medians[index + 1] if operation.left else 0.0
        operation.remaining = (operations[index + 1].remaining if operation.left else 0.0) + medians[index]
        for mode_index in range(operation.first_option, operation.first_option + operation.options):
            mode = modes[mode_index]
            wait = mode.path
            mode.path = math.inf if operation.left else transport_times[mode.machine, len(transport_times) - 1]
            if operation.left:
                next_operation = operations[index + 1]
                for next_mode_index in range(
                    next_operation.first_option, next_operation.first_option + next_operation.options
                ):
                    next_mode = modes[next_mode_index]
                    mode.path = min(
                        mode.path,
                        transport_times[mode.machine, next_mode.machine] + next_mode.duration + next_mode.path,
                    )
            mode.path += wait
