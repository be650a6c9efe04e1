"""The registry of plan objectives, and the default objectives of each command.

The objectives of a simulation can be extended by users, and are registered in `simulation.registry`.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from paretoshop.model.shop import Shop
    from paretoshop.model.time_axis import TimeAxis

DEFAULT_PLAN_OBJECTIVES = ("tardiness", "energy")
DEFAULT_LEARN_OBJECTIVES = ("Fmax", "WTmax")

TARIFF_REQUIREMENT = "a tariff table"
EARLIER_PLAN_REQUIREMENT = "an earlier plan; see replan"


@dataclass(frozen=True)
class PlanObjective:
    name: str
    dimension: Literal["time", "energy", "money", "count", "power"]
    best_plan_label: str  # the name of the plan that minimises it
    description: str  # follows an amount and its unit in a sentence
    aggregation: Literal["sum", "max", "none"] = "sum"  # over machines; "none" if their values do not determine it
    components: tuple[str, ...] = ()  # the objectives that it is the sum of, if any
    requirement: str = ""
    needs_due_dates: bool = False  # without them, jobs add nothing to it

    def get_unit(self, clock: TimeAxis) -> str:
        """Return the unit in this shop, or "" if there is none."""
        if self.dimension == "time":
            return clock.unit or ""
        return {"energy": "kWh", "power": "kW"}.get(self.dimension, "") if clock.is_dated else ""


PLAN_OBJECTIVES = {
    objective.name: objective
    for objective in (
        PlanObjective(
            "tardiness",
            "time",
            "most punctual",
            "of weighted lateness",
            components=("job_tardiness", "service_deviation"),
            needs_due_dates=True,
        ),
        PlanObjective("job_tardiness", "time", "least job lateness", "of weighted job lateness", needs_due_dates=True),
        PlanObjective("service_deviation", "time", "best serviced", "of early or late service"),
        PlanObjective("energy", "energy", "least energy", "of energy"),
        PlanObjective("late_jobs", "count", "fewest late jobs", "late jobs", needs_due_dates=True),
        PlanObjective("makespan", "time", "soonest done", "to the last job's end", aggregation="max"),
        PlanObjective("flowtime", "time", "shortest flow", "of weighted flow time"),
        PlanObjective("setup_time", "time", "least setup", "of setup time"),
        PlanObjective("peak_power", "power", "lowest peak", "of peak power", aggregation="none"),
        PlanObjective("cost", "money", "cheapest", "in energy cost", requirement=TARIFF_REQUIREMENT),
        PlanObjective("moved", "count", "fewest moves", "moved jobs", requirement=EARLIER_PLAN_REQUIREMENT),
    )
}


def get_available_objectives(shop: Shop, is_rescheduling: bool = False) -> tuple[str, ...]:
    """Return the names of the objectives whose requirement is met."""
    is_met = {"": True, TARIFF_REQUIREMENT: shop.plant.tariff is not None, EARLIER_PLAN_REQUIREMENT: is_rescheduling}
    return tuple(name for name, objective in PLAN_OBJECTIVES.items() if is_met[objective.requirement])


def select_summary_objectives(shop: Shop, names: Iterable[str], requested: Iterable[str]) -> list[str]:
    """Return the `requested` objectives, followed by those of `names` that are informative for `shop`."""
    is_informative = {
        "flowtime": False,
        "setup_time": shop.plant.setup_table is not None,
        "peak_power": shop.plant.power_limit < math.inf,
    }
    return list(dict.fromkeys([*requested, *(name for name in names if is_informative.get(name, True))]))
