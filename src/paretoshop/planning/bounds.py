"""Upper bounds on objectives, as given by `at_most`."""

import math
from collections.abc import Collection, Mapping

from paretoshop.errors import InputError, quote_value, resolve_name

type Bounds = Mapping[str, float]

_RELATIVE_BOUND_TOLERANCE = 1e-10  # reported values are rounded to 12 significant digits


def parse_bounds(at_most: Bounds | None, known_objectives: Collection[str]) -> dict[str, float]:
    """Return the bounds by canonical objective name."""
    bounds: dict[str, float] = {}
    for given_name, bound in (at_most or {}).items():
        name = resolve_name("objective", given_name, known_objectives)
        try:
            if math.isnan(bound):
                raise TypeError
        except TypeError:
            raise InputError(f"the bound on {name} must be a number, not {quote_value(bound)}") from None
        if bound < math.inf:
            bounds[name] = min(float(bound), bounds.get(name, math.inf))
    return bounds


def add_tolerance(bound: float) -> float:
    return bound + _RELATIVE_BOUND_TOLERANCE * max(1.0, abs(bound))


def satisfies_bounds(values: Mapping[str, float], bounds: Bounds) -> bool:
    return all(values[name] <= add_tolerance(bound) for name, bound in bounds.items())


def format_bounds(bounds: Bounds) -> str:
    return " and ".join(f"{name} at most {bound:.12g}" for name, bound in bounds.items())
