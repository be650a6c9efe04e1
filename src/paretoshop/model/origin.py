"""Moves time 0 of a dated shop."""

import datetime as dt
import functools
import re
from dataclasses import replace
from typing import Any

import numpy as np

from paretoshop.errors import InputError
from paretoshop.model.calendar import Calendar
from paretoshop.model.resources import Capacity, Resource
from paretoshop.model.schedule import convert_dates
from paretoshop.model.shop import Machine, Shop
from paretoshop.model.time_axis import TimeAxis

_MICROSECOND_DIGITS = 6


def get_current_time(clock: TimeAxis) -> float:
    """Return the next whole minute as a time on `clock`. A clock without a time zone shows the local time."""
    current = dt.datetime.now(clock.zone and dt.UTC)
    return convert_dates([current.replace(second=0, microsecond=0) + dt.timedelta(minutes=1)], clock)[0]


def get_release_mask(shop: Shop) -> np.ndarray:
    """Return whether each job has a stated release."""
    return np.ones(len(shop.jobs), bool) if shop.jobs.has_release is None else shop.jobs.has_release


def require_fixed_origin(shop: Shop, purpose: str) -> None:
    """Refuse a shop whose time 0 is the current time, since its digest changes every minute."""
    if not shop.has_stated_start and not get_release_mask(shop).any():
        raise InputError(f"{purpose} needs a fixed time 0: the shop has dates but no release, so add the setting start")


@functools.lru_cache(maxsize=1)  # the checker caches its look-up tables by the identity of the shop
def move_origin(shop: Shop, origin: float) -> Shop:
    """Return the same shop with time 0 at `origin`, which is a time on its present clock.

    Dates keep their meaning. A blank release follows time 0, and so does a blank `last_service` unless the
    setting `start` anchors it.
    """
    old_clock = shop.clock
    offset_seconds = round(origin * old_clock.seconds_per_unit, _MICROSECOND_DIGITS)
    if old_clock.start is None or offset_seconds == 0:
        return shop
    clock = replace(old_clock, start=old_clock.start + offset_seconds)

    def convert_times(times: Any) -> Any:
        # Through rounded seconds, so that the result does not depend on the previous origin.
        return (
            np.round(np.multiply(times, clock.seconds_per_unit) - offset_seconds, _MICROSECOND_DIGITS)
            / clock.seconds_per_unit
        )

    def convert_calendar(calendar: Calendar) -> Calendar:
        downtime, extra_shifts = (
            tuple(map(tuple, convert_times(intervals).tolist()))
            for intervals in (calendar.downtime, calendar.extra_shifts)
        )
        return replace(calendar, downtime=downtime, extra_shifts=extra_shifts)

    def convert_machine(machine: Machine) -> Machine:
        maintenance = machine.maintenance
        if maintenance and (maintenance.is_last_end_stated or shop.has_stated_start):
            maintenance = replace(
                maintenance, last_end=float(convert_times(maintenance.last_end)), is_last_end_stated=True
            )
        return replace(machine, maintenance=maintenance, calendar=convert_calendar(machine.calendar))

    def convert_resource(resource: Resource) -> Resource:
        capacities = tuple(Capacity(amount, convert_calendar(calendar)) for amount, calendar in resource.capacities)
        return replace(resource, capacities=capacities)

    if (horizon := float(convert_times(shop.horizon))) <= 0:
        raise InputError(
            f"the horizon, {old_clock.format_time(shop.horizon)}, is not after the start of the plan, "
            f"{clock.format_time(0.0)}; change the setting horizon, or pass an earlier --now"
        )
    status = shop.routes.status
    if status is not None:
        status = status.copy()
        status["pinned_start"] = convert_times(status["pinned_start"])
    release = np.where(get_release_mask(shop), convert_times(shop.jobs.release).clip(0), 0.0)
    jobs = replace(shop.jobs, release=release, due=convert_times(shop.jobs.due))
    plant = replace(
        shop.plant,
        machines=tuple(map(convert_machine, shop.machines)),
        resources=tuple(map(convert_resource, shop.plant.resources)),
        clock=clock,
        tariff=shop.plant.tariff and shop.plant.tariff.shift_times(-offset_seconds / clock.seconds_per_unit),
    )
    # The reader's summary names time 0, and may add in parentheses how it was inferred.
    old_origin = rf"{re.escape(old_clock.format_time(0.0))}([^;(]*?)( \([^)]*\))?(?=[;.])"
    input_summary = re.sub(old_origin, rf"{clock.format_time(0.0)}\1", shop.input_summary, count=1)
    return replace(
        shop,
        plant=plant,
        jobs=jobs,
        routes=replace(shop.routes, status=status),
        horizon=horizon,
        input_summary=input_summary,
    )
