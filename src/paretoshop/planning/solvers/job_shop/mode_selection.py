"""Selects the modes that pins, closures and unbroken open periods allow."""

import math

import numpy as np

from paretoshop.errors import InfeasibleError, InputError, quote_value
from paretoshop.model.calendar import complement_intervals
from paretoshop.model.shop import Shop
from paretoshop.planning.initial_state import InitialState
from paretoshop.runtime.arrays import Floats, Ints, Records
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE, TIME_TOLERANCE

_MAX_ERRORS = 50


def select_feasible_modes(shop: Shop, initial_state: InitialState, machines: Records, extent: float) -> Ints:
    """Return the indices of the modes of the free operations. Raise if an operation has none."""
    routes = shop.routes
    operations = routes.get_mode_operations()
    modes = np.flatnonzero(np.isin(operations, initial_state.free_operations))
    operations = operations[modes]
    machine_indices = routes.machine[modes]
    duration = routes.remaining[modes]
    earliest_start = np.maximum(shop.jobs.release[routes.get_operation_jobs()], initial_state.now or 0.0)
    _require_future_pins(shop, initial_state, earliest_start)
    pinned_machine = initial_state.pinned_machine[operations]
    closures = np.array([machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines])
    last_ends = np.array([machine.maintenance.last_end if machine.maintenance else 0.0 for machine in shop.machines])
    max_gaps = machines["interval"] + machines["window"] - machines["duration"] + last_ends.clip(0)
    is_excluded = {
        "is pinned to a machine that cannot run it": (pinned_machine >= 0) & (pinned_machine != machine_indices),
        "cannot be done before its machines close": earliest_start[operations] + duration > closures[machine_indices],
        "needs more than the power_limit": routes.power[modes] > shop.plant.power_limit + ROUNDING_TOLERANCE,
        "is longer than the time between two strict services": (
            machines["strict"][machine_indices] & (duration > max_gaps[machine_indices] + ROUNDING_TOLERANCE)
        ),
    }
    if routes.is_splittable is not None:
        is_too_long = duration > _compute_longest_periods(shop, extent)[machine_indices] + TIME_TOLERANCE
        is_excluded["is not splittable, and fits no shift"] = is_too_long & ~routes.is_splittable[modes]
    is_feasible = np.ones(len(modes), bool)
    for reason, is_infeasible in is_excluded.items():
        is_feasible &= ~is_infeasible
        if len(failed := np.setdiff1d(initial_state.free_operations, operations[is_feasible])):
            error_type = InputError if "pinned" in reason else InfeasibleError
            raise error_type(
                *(f"{_describe_operation(shop, operation)} {reason}" for operation in failed[:_MAX_ERRORS])
            )
    return modes[is_feasible]


def _compute_longest_periods(shop: Shop, extent: float) -> Floats:
    lengths = {}
    for calendar in {machine.calendar for machine in shop.machines}:
        periods = complement_intervals(calendar.list_closed_intervals(shop.clock, 0.0, extent), 0.0, extent)
        lengths[calendar] = np.diff(periods).max(initial=0.0)
    return np.array([lengths[machine.calendar] for machine in shop.machines])


def _require_future_pins(shop: Shop, initial_state: InitialState, earliest_start: Floats) -> None:
    free = initial_state.free_operations
    starts = np.nan_to_num(initial_state.pinned_start, nan=math.inf)
    too_early = free[starts[free] < earliest_start[free] - shop.clock.resolution - TIME_TOLERANCE]
    if len(too_early):
        format_time = shop.clock.format_time
        raise InputError(
            *(
                f"{_describe_operation(shop, operation)} is pinned to {format_time(starts[operation])}, "
                f"but cannot start before {format_time(earliest_start[operation])}"
                for operation in too_early[:_MAX_ERRORS]
            )
        )


def _describe_operation(shop: Shop, operation: int) -> str:
    job = int(np.searchsorted(shop.routes.first_operation, operation, side="right")) - 1
    return f"step {shop.routes.operation_number[operation]:g} of job {quote_value(shop.jobs.names[job])}"
