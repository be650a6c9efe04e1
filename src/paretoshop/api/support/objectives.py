"""The objectives that each command offers."""

import math
from typing import TYPE_CHECKING

from paretoshop.model.objectives import (
    DEFAULT_LEARN_OBJECTIVES,
    DEFAULT_PLAN_OBJECTIVES,
    EARLIER_PLAN_REQUIREMENT,
    PLAN_OBJECTIVES,
    get_available_objectives,
)

if TYPE_CHECKING:
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.shop import Shop

DEFAULT_OBJECTIVES_BY_COMMAND = {"plan": DEFAULT_PLAN_OBJECTIVES, "learn": DEFAULT_LEARN_OBJECTIVES}
LEARN_OBJECTIVES_WITHOUT_DUE_DATES = ("Fmax", "Fmean")


def get_default_objectives(command: str, shop: Shop | Scenario) -> list[str]:
    """Machine logs and benchmark files have no due dates, so their tardiness is always 0."""
    from paretoshop.model.shop import Shop

    if isinstance(shop, Shop) and (shop.jobs.due == math.inf).all():
        if command == "learn":
            return list(LEARN_OBJECTIVES_WITHOUT_DUE_DATES)
        if shop.is_routed and not _has_power_or_maintenance(shop):
            return [*DEFAULT_PLAN_OBJECTIVES, "makespan"]  # otherwise every plan ties, and nothing is searched
    return list(DEFAULT_OBJECTIVES_BY_COMMAND[command])


def _has_power_or_maintenance(shop: Shop) -> bool:
    return bool(shop.routes.power.any()) or any(machine.idle_power or machine.maintenance for machine in shop.machines)


def list_plan_objectives(is_rescheduling: bool = False) -> list[str]:
    return [
        name
        for name, objective in PLAN_OBJECTIVES.items()
        if is_rescheduling or objective.requirement != EARLIER_PLAN_REQUIREMENT
    ]


def list_simulation_objectives() -> list[str]:
    """This imports Numba."""
    from paretoshop.simulation.registry import OBJECTIVES

    return list(OBJECTIVES)


def list_objectives_by_command(shop: Shop | Scenario) -> dict[str, list[str]]:
    """Return the objectives available for `shop`, for each command that supports it."""
    has_tariff = bool(shop.plant and shop.plant.tariff)
    learn_objectives = [name for name in list_simulation_objectives() if name != "cost" or has_tariff]
    if plan_objectives := _list_available_plan_objectives(shop):
        return {"plan": plan_objectives, "learn": learn_objectives}
    return {"learn": learn_objectives}


def _list_available_plan_objectives(shop: Shop | Scenario) -> list[str]:
    from paretoshop.model.shop import Shop

    return list(get_available_objectives(shop)) if isinstance(shop, Shop) else []
