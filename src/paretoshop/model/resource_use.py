"""Reads the `uses` text of an activity, and matches it with a requirement."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from paretoshop.model.name_lists import parse_terms
from paretoshop.model.resources import NO_RESOURCE, Requirement

_AMOUNT_TOLERANCE = 1e-6  # relative, for amounts that were typed with fewer digits


class ResourceUse(NamedTuple):
    name: str
    resource: int  # NO_RESOURCE if the shop has none of that name
    amount: float


def parse_resource_use(text: str, resource_indices: Mapping[str, int]) -> tuple[ResourceUse, ...]:
    """Return the terms of `text`. Malformed text is one term with an unknown name."""
    try:
        terms = parse_terms(text.strip(), resource_indices.__contains__)
        amounts = [1.0 if term.amount is None else float(term.amount.replace(",", ".")) for term in terms]
    except ValueError:
        return (ResourceUse(text, NO_RESOURCE, 1.0),)
    names = ["|".join(term.names) for term in terms]
    return tuple(
        ResourceUse(name, resource_indices.get(name, NO_RESOURCE), amount)
        for name, amount in zip(names, amounts, strict=True)
    )


def match_requirement(requirement: Requirement, uses: Sequence[ResourceUse]) -> tuple[int, ...]:
    """Return the resource of a distinct term of `uses` for as many demands as possible; else NO_RESOURCE."""
    demand_by_use: dict[int, int] = {}

    def find_augmenting_path(demand_index: int, visited: set[int]) -> bool:
        demand = requirement[demand_index]
        candidates = [
            index
            for index, use in enumerate(uses)
            if use.resource in demand.alternatives
            and math.isclose(use.amount, demand.amount, rel_tol=_AMOUNT_TOLERANCE)
        ]
        for index in sorted(candidates, key=demand_by_use.__contains__):  # free terms first, to keep their order
            if index not in visited:
                visited.add(index)
                if index not in demand_by_use or find_augmenting_path(demand_by_use[index], visited):
                    demand_by_use[index] = demand_index
                    return True
        return False

    for demand_index in range(len(requirement)):
        find_augmenting_path(demand_index, set())
    chosen = {demand_index: uses[index].resource for index, demand_index in demand_by_use.items()}
    return tuple(chosen.get(demand_index, NO_RESOURCE) for demand_index in range(len(requirement)))


def choose_sole_alternatives(requirement: Requirement) -> tuple[int, ...]:
    """Return the resource of each demand that leaves no choice, and NO_RESOURCE for the others."""
    return tuple(demand.alternatives[0] if len(demand.alternatives) == 1 else NO_RESOURCE for demand in requirement)
