"""Secondary resources: operators, crews, tools and moulds, and the demands of activities for them."""

from dataclasses import dataclass
from typing import NamedTuple

from paretoshop.model.calendar import Calendar

MAX_DEMANDS = 8  # of one activity, including those of its machine
NO_RESOURCE = -1


class Capacity(NamedTuple):
    """`amount` is available while `calendar` is open. The calendar includes the downtime of its resource."""

    amount: float
    calendar: Calendar


@dataclass(frozen=True)
class Resource:
    """A renewable resource. Its capacity at a time is the sum of those `capacities` that are open.

    With `has_working_hours`, work that uses it proceeds only while some capacity is open, and uses it only while it
    proceeds. Otherwise an activity holds it from start to end, breaks included, and so cannot span its downtime.
    """

    name: str
    capacities: tuple[Capacity, ...]
    has_working_hours: bool = False
    group: str = ""


class Demand(NamedTuple):
    """`amount` of one resource, which the plan chooses from `alternatives`."""

    alternatives: tuple[int, ...]  # indices into `Plant.resources`, with groups expanded
    amount: float = 1.0


type Requirement = tuple[Demand, ...]  # all demands must be met at once


def format_resource_use(resources: tuple[Resource, ...], requirement: Requirement, chosen: list[int]) -> str:
    """Return the `uses` text of an activity, such as "Operators*0.5 + Mould 7". `chosen` has an index per demand."""
    return " + ".join(
        resources[resource].name + ("" if demand.amount == 1 else f"*{demand.amount!r}".removesuffix(".0"))
        for demand, resource in zip(requirement, chosen, strict=False)
        if resource != NO_RESOURCE
    )
