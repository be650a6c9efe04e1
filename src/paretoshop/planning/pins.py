"""Resolves the pins of the tables, and those that a caller names, to a machine and a start for each operation."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.model.schedule import Activity, Schedule
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import ShopIndex, get_shop_index
from paretoshop.planning.machine_replay import index_operations
from paretoshop.runtime.arrays import Floats, Ints

STEP_SEPARATOR = ":"


def format_activity(shop_index: ShopIndex, activity: Activity) -> str:
    """Return the name by which a pin refers to `activity`."""
    return format_pin(shop_index, activity.job, activity.step)


def format_pin(shop_index: ShopIndex, job_name: str, step: float | None) -> str:
    """Return "JOB:STEP", or "JOB" if that is unambiguous."""
    if step is None or (job_index := shop_index.job_indices.get(job_name)) is None:
        return job_name
    steps = [shop_index.operation_numbers[operation] for operation in shop_index.get_operations(job_index)]
    return job_name if steps == [step] else f"{job_name}{STEP_SEPARATOR}{step:.12g}"


def resolve_pins(shop: Shop, earlier: Schedule, pins: Collection[str], is_open: np.ndarray) -> tuple[Ints, Floats]:
    """Return the pinned machine (or -1) and start (or NaN) by operation. Only those in `is_open` use `earlier`.

    Each of `pins` is "JOB" for all steps of a job, or "JOB:STEP" for one.
    """
    routes = shop.routes
    is_pinned = _select_operations(shop, pins)
    if routes.status is None:
        pinned_machine = np.full(len(is_pinned), -1)
        pinned_start = np.full(len(is_pinned), math.nan)
    else:
        pinned_machine = routes.status["pinned_machine"].copy()
        pinned_start = routes.status["pinned_start"].copy()
        is_pinned |= routes.status["pinned"] & np.isnan(pinned_start)
    is_pinned &= is_open
    if not is_pinned.any():
        return pinned_machine, pinned_start
    shop_index = get_shop_index(shop, [])
    activities = index_operations(shop_index, shop_index.fill_steps(earlier))
    errors = []
    for operation in np.flatnonzero(is_pinned).tolist():
        if (activity := activities.get(operation)) and activity.machine in shop_index.machine_indices:
            pinned_machine[operation] = shop_index.machine_indices[activity.machine]
            pinned_start[operation] = activity.start
        else:
            job_name = shop.jobs.names[shop_index.operation_jobs[operation]]
            label = quote_value(format_pin(shop_index, job_name, shop_index.operation_numbers[operation]))
            errors.append(f"job {label} is pinned, but has no place in an earlier plan; give it a pinned_start")
    if errors:
        raise InputError(*errors)
    return pinned_machine, pinned_start


def _select_operations(shop: Shop, pins: Collection[str]) -> np.ndarray:
    """Return the mask of the operations that `pins` names."""
    is_selected = np.zeros(len(shop.routes.operation_number), bool)
    job_indices = {name: index for index, name in enumerate(shop.jobs.names)} if pins else {}
    errors: list[str] = []
    for pin in pins:
        try:
            is_selected[_parse_pin(shop, job_indices, pin)] = True
        except InputError as error:
            errors += error.problems
    if errors:
        raise InputError(*errors)
    return is_selected


def _parse_pin(shop: Shop, job_indices: Mapping[str, int], pin: str) -> Ints:
    """A job's own name takes precedence, so it may contain `STEP_SEPARATOR`."""
    name, _, step_text = (pin, "", "") if pin in job_indices else str(pin).rpartition(STEP_SEPARATOR)
    if name not in job_indices:
        raise InputError(f"job {quote_value(pin)} is to be pinned, but is not in the shop")
    job_index = job_indices[name]
    operations = np.arange(*shop.routes.first_operation[job_index : job_index + 2])
    if name == pin:
        return operations
    steps = shop.routes.operation_number[operations]
    try:
        selected = operations[steps == float(step_text)]
    except ValueError:
        selected = operations[:0]
    if not len(selected):
        raise InputError(
            f"{quote_value(pin)} is to be pinned, but job {quote_value(name)} has no step {quote_value(step_text)}; "
            f"its steps are {', '.join(f'{step:.12g}' for step in steps)}"
        )
    return selected
