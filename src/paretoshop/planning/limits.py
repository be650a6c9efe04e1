"""The side constraints of a plan, and the time by which it must end."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.model.shop import Machine, Plant, Shop
from paretoshop.planning.initial_state import InitialState

MAX_MAINTENANCE_COUNT = 100_000  # on one machine; each is an item of every solution


class EndLimit(NamedTuple):
    time: float
    name: str  # completes "past ..."
    causes: tuple[str, ...] = ()  # the first lines of the error for work that passes the limit


def list_side_constraints(shop: Shop, initial_state: InitialState) -> list[str]:
    """Return the user-facing names of the features beyond the paper's model."""
    names = [name for name in shop.plant.list_features() if name != "breakdowns"]
    if shop.horizon < math.inf:
        names.append("a horizon")
    if (initial_state.pinned_machine >= 0).any() or not np.isnan(initial_state.pinned_start).all():
        names.append("pins")
    if initial_state.now is not None:
        names.append("re-planning")
    return names


def find_end_limit(shop: Shop, objectives: tuple[str, ...], now: float | None) -> EndLimit:
    """Return the horizon, or the end of the prices from `now` on if cost needs them and they end first."""
    tariff = shop.plant.tariff
    if tariff is None or "cost" not in objectives:
        return EndLimit(shop.horizon, "the horizon")
    priced_until, tariff_error = tariff.find_end(now or 0.0)
    if priced_until >= shop.horizon:
        return EndLimit(shop.horizon, "the horizon")
    last_price_end = min(priced_until, tariff.periods[-1][1]) if tariff.periods else priced_until  # may precede `now`
    cause = (
        f"the tariff is too short: it ends at {shop.clock.format_time(last_price_end)}, "
        "and cost needs a price for all work; add later prices or a flat price to follow them, or leave out cost"
    )
    return EndLimit(priced_until, "the tariff's end", (tariff_error or cause,))


def describe_closure(shop: Shop, machine: Machine) -> str:
    """Return the first line of the error for work that `machine` cannot finish before it closes permanently."""
    closure_time = shop.clock.format_time(machine.calendar.find_permanent_closure(shop.clock))
    return (
        f"{quote_value(machine.name)} has no open hours after {closure_time}; "
        "add later shifts, or let another machine run its jobs"
    )


def truncate_closures(plant: Plant, until: float) -> Plant:
    """Return `plant` with every permanent closure that starts before `until` ending at `until`.

    Work that overruns a closure is invalid either way. Untruncated, it would end up to a century later, and the
    search would evaluate every maintenance window in between.
    """

    def truncate_closure(machine: Machine) -> Machine:
        if machine.calendar.find_permanent_closure(plant.clock) >= until:
            return machine
        downtime = tuple((start, min(end, until)) for start, end in machine.calendar.downtime if start < until)
        return replace(machine, calendar=replace(machine.calendar, downtime=downtime))

    return replace(plant, machines=tuple(map(truncate_closure, plant.machines)))
