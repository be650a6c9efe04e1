"""Ranks the machines, groups and resources of a plan by the lateness that is attributed to them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.planning.capacity_loads import PlanLoads, sum_by_subject
from paretoshop.planning.lateness_attribution import AttributedLateness

OTHER_KIND = "other"
_SHARE_DECIMALS = 6  # a smaller share is a rounding error
_OTHER_CAUSE_DESCRIPTIONS = {
    "lead time": "would remain if each order had the shop to itself",
    "idle time": "arises while the plan leaves machines idle",
    "power limit": "is owed to the power limit",
}


class Bottleneck(NamedTuple):
    """A cause of lateness, as returned by `ScoredPlan.bottlenecks`.

    Attributes
    ----------
    name
        The name of the machine, resource or group; or "power limit", "idle time" or "lead time".
    kind
        "machine", "machine group", "resource", "resource group" or "other".
    lateness
        Its part of the weighted job tardiness, in the shop's time unit. A group has the sum of its members'.
    share
        That part as a fraction. The shares of all but the groups add up to 1 if any job is late.
    utilisation
        Load over capacity, from the start of the plan to its last activity. NaN for the kind "other".
    """

    name: str
    kind: str
    lateness: float
    share: float
    utilisation: float


def rank_bottlenecks(loads: PlanLoads, lateness: AttributedLateness) -> list[Bottleneck]:
    """Sort by decreasing lateness, and then by decreasing utilisation. Other causes appear only if they have any."""
    member_amounts = np.append(lateness.by_machine, lateness.by_resource)
    other_amounts = (lateness.lead_time, lateness.idle_time, lateness.power_limit)
    total = float(member_amounts.sum() + sum(other_amounts))

    def create_bottleneck(name: str, kind: str, amount: float, utilisation: float) -> Bottleneck:
        share = float(amount / total) if total else 0.0
        if round(share, _SHARE_DECIMALS) <= 0:
            return Bottleneck(name, kind, 0.0, 0.0, utilisation)
        return Bottleneck(name, kind, float(amount), share, utilisation)

    amounts = sum_by_subject(loads.subjects, member_amounts).tolist()
    utilisations = loads.compute_total().utilisation[:, 0].tolist()
    bottlenecks = [
        create_bottleneck(subject.name, subject.kind, amount, utilisation)
        for subject, amount, utilisation in zip(loads.subjects, amounts, utilisations, strict=True)
    ]
    for name, amount in zip(_OTHER_CAUSE_DESCRIPTIONS, other_amounts, strict=True):
        if (other := create_bottleneck(name, OTHER_KIND, amount, math.nan)).share:
            bottlenecks.append(other)
    return sorted(bottlenecks, key=lambda row: (-round(row.share, _SHARE_DECIMALS), -np.nan_to_num(row.utilisation)))


def describe_bottleneck(shop: Shop, bottlenecks: Sequence[Bottleneck]) -> str:
    """Name the first machine, resource or group of the ranking, and each other cause that ranks above it."""
    whole_shop_groups = {name for name, members in shop.plant.groups.items() if len(members) == len(shop.machines)}
    sentences = []
    for name, kind, _, share, utilisation in bottlenecks:
        if kind == OTHER_KIND:
            sentences.append(f"{share:.0%} of the lateness {_OTHER_CAUSE_DESCRIPTIONS[name]}.")
        elif kind != "machine group" or name not in whole_shop_groups:
            subject = f"the {kind} {name}, at {np.nan_to_num(utilisation):.0%} of its capacity"
            if share:
                sentences.append(f"{share:.0%} of the lateness is owed to {subject}.")
            else:
                sentences.append(f"{'' if sentences else 'No order is late. '}The highest load is on {subject}.")
            break
    return " ".join(sentences)
