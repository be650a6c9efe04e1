"""The shops that the simulator supports, and the modes that it can use."""

import math
from dataclasses import replace

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.model.calendar import ALWAYS_OPEN, WEEK, Calendar, complement_intervals
from paretoshop.model.shop import Machine, Shop
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.tolerances import TIME_TOLERANCE

_SAMPLED_WEEK_COUNT = 3  # contains every recurring open period in full


def find_unsplittable_modes(shop: Shop) -> np.ndarray:
    """Return a mask of the unfinished modes that may not pause, on machines that can close or fail."""
    routes = shop.routes
    if routes.is_splittable is None:
        return np.zeros(len(routes.machine), bool)
    can_pause = np.array([machine.calendar != ALWAYS_OPEN or bool(machine.breakdowns) for machine in shop.machines])
    return ~routes.is_splittable & can_pause[routes.machine] & routes.is_open[routes.get_mode_operations()]


def _supports_unsplittable(machine: Machine) -> bool:
    return not machine.breakdowns and not (machine.maintenance and machine.maintenance.rule == "strict")


def _find_unsupported_unsplittable_modes(shop: Shop) -> np.ndarray:
    is_supported = np.array(list(map(_supports_unsplittable, shop.machines)))
    return find_unsplittable_modes(shop) & ~is_supported[shop.routes.machine]


def _has_pins(shop: Shop) -> bool:
    if shop.routes.status is None:
        return False
    status = shop.routes.status[shop.routes.is_open]
    return bool((status["pinned"] | (status["pinned_machine"] >= 0) | ~np.isnan(status["pinned_start"])).any())


def require_supported(shop: Shop) -> None:
    """Raise InputError, with a message for each feature of `shop` that the simulator does not model."""
    is_present = {
        "pinned jobs; clear those columns": _has_pins(shop),
        "secondary resources; remove them and the columns that require them": bool(shop.plant.resources),
        "a power limit; remove the setting power_limit": shop.plant.power_limit < math.inf,
        "steps that are not splittable on a machine with strict services or breakdowns; clear the column splittable": (
            shop.routes.is_splittable is not None and _find_unsupported_unsplittable_modes(shop).any()
        ),
    }
    if features := [feature for feature, present in is_present.items() if present]:
        raise InputError(*(f"simulate and learn do not support {feature}, or use plan" for feature in features))


def relax_unsupported(shop: Shop) -> Shop:
    """Return `shop` without breakdowns and without the constraints that `require_supported` rejects."""
    machines = tuple(
        replace(machine, breakdowns=None, operation_requirement=(), setup_requirement=(), maintenance_requirement=())
        for machine in shop.machines
    )
    routes = replace(shop.routes, requirement_index=None, requirements=((),))
    if routes.status is not None:
        routes = replace(routes, status=None).replace_progress(routes.done.tolist())
    shop = replace(
        shop, plant=replace(shop.plant, machines=machines, resources=(), power_limit=math.inf), routes=routes
    )
    if routes.is_splittable is None:
        return shop
    is_splittable = routes.is_splittable | _find_unsupported_unsplittable_modes(shop)
    return replace(shop, routes=replace(routes, is_splittable=is_splittable))


def remove_closed_modes(shop: Shop) -> Shop:
    """Remove each mode whose machine closes permanently at or before its job's release."""
    closure_times = np.array([machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines])
    routes = shop.routes
    if closure_times.min() == math.inf:
        return shop
    releases = shop.jobs.release[routes.get_operation_jobs()[routes.get_mode_operations()]]
    return _select_modes(shop, releases < closure_times[routes.machine], "whose machines are all closed for good")


def remove_oversized_modes(shop: Shop) -> Shop:
    """Remove each unsplittable mode that is longer than every recurring open period of its machine."""
    if not (is_unsplittable := find_unsplittable_modes(shop)).any():
        return shop
    calendars = [machine.calendar for machine in shop.machines]
    max_periods = {calendar: _compute_max_open_period(calendar, shop.clock) for calendar in set(calendars)}
    max_durations = np.array([max_periods[calendar] for calendar in calendars])[shop.routes.machine]
    is_usable = ~is_unsplittable | (shop.routes.remaining <= max_durations + TIME_TOLERANCE)
    return _select_modes(shop, is_usable, "that is not splittable, and longer than every weekly shift of its machines")


def _compute_max_open_period(calendar: Calendar, clock: TimeAxis) -> float:
    weekly_calendar = Calendar(calendar.shifts)
    if weekly_calendar.open_share == 1:
        return math.inf
    # Without a time zone, no clock change alters the length of a period.
    naive_clock = TimeAxis(clock.unit)
    until = _SAMPLED_WEEK_COUNT * WEEK / clock.seconds_per_unit
    periods = complement_intervals(weekly_calendar.list_closed_intervals(naive_clock, 0.0, until), 0.0, until)
    return float(np.diff(periods).max(initial=0.0))


def _select_modes(shop: Shop, is_usable: np.ndarray, reason: str) -> Shop:
    """Keep the modes in the mask `is_usable`. `reason` describes an unfinished operation that loses all of them."""
    routes = shop.routes
    mode_operations = routes.get_mode_operations()
    is_usable = is_usable | ~routes.is_open[mode_operations]
    if len(blocked_jobs := np.unique(routes.get_operation_jobs()[np.bincount(mode_operations, is_usable) == 0])):
        raise InputError(*(f"job {quote_value(shop.jobs.names[job])} has a step {reason}" for job in blocked_jobs))
    return replace(shop, routes=routes.select_modes(is_usable))
