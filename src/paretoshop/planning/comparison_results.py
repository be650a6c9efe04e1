"""The result of planning a base shop and its variants together."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from paretoshop.io.display import TabularResult
from paretoshop.io.run_record import RunRecord
from paretoshop.model.shop import Shop
from paretoshop.planning.bounds import add_tolerance
from paretoshop.planning.results import PlanResult
from paretoshop.planning.solution_selection import get_anchor_objective
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import TIME_TOLERANCE

BASE_NAME = "base"
_RELATIVE_TOLERANCE = 1e-9


class Effect(NamedTuple):
    """What one variant does to one objective, as listed in `CompareResult.effects`.

    Attributes
    ----------
    variant
        The name of the variant.
    objective
        The name of the objective.
    condition
        "" for the least value on each front. "at equal tardiness", or the like, for the least among the plans that are
        as punctual as both shops can be.
    base, value
        That value for the base, and for the variant.
    change
        ``value - base``. A negative change is an improvement.
    noise
        By how much the last round of search still changed the two values in all, although the shops stayed the same.
    verdict
        "better" or "worse" if the change exceeds the noise; otherwise "within noise", or "no change" if both are 0.
    """

    variant: str
    objective: str
    condition: str
    base: float
    value: float
    change: float
    noise: float
    verdict: str


def _find_least_value(points: Floats, column: int, anchor_column: int, anchor_bound: float) -> float:
    """Consider the points within `anchor_bound`, or if there are none, the best in `anchor_column`."""
    anchor_values = points[:, anchor_column]
    return float(points[anchor_values <= add_tolerance(max(anchor_bound, anchor_values.min())), column].min())


def list_effects(
    variant: str, objectives: Sequence[str], final_points: Sequence[Floats], earlier_points: Sequence[Floats]
) -> list[Effect]:
    """Each sequence has the base's points and the variant's. `earlier_points` are from before the last round."""
    anchor = get_anchor_objective(objectives)
    anchor_column = objectives.index(anchor)
    common_bound = max(points[:, anchor_column].min() for points in final_points)
    measures = [(name, "", math.inf) for name in objectives]
    measures += [(name, f"at equal {anchor.replace('_', ' ')}", common_bound) for name in objectives if name != anchor]
    effects = []
    for objective, condition, bound in measures:
        base, value, earlier_base, earlier_value = (
            _find_least_value(points, objectives.index(objective), anchor_column, bound)
            for points in (*final_points, *earlier_points)
        )
        tolerance = TIME_TOLERANCE + _RELATIVE_TOLERANCE * abs(base)
        amounts = (value - base, abs(base - earlier_base) + abs(value - earlier_value))
        change, noise = (0.0 if abs(amount) <= tolerance else amount for amount in amounts)
        if abs(change) > noise + tolerance:
            verdict = "better" if change < 0 else "worse"
        else:
            verdict = "within noise" if noise else "no change"
        effects.append(Effect(variant, objective, condition, base, value, change, noise, verdict))
    return effects


@dataclass(frozen=True, eq=False)
class CompareResult(TabularResult):
    """The fronts of a base shop and its variants, as returned by `paretoshop.compare`.

    Attributes
    ----------
    fronts
        The result for each shop by name. The first is "base".
    effects
        For each variant, an `Effect` on each objective, and on the others at equal lateness.
    run
        The settings, seed, work and the base's input digest.
    notes
        Warnings about the variants.
    shop
        The base shop.
    objectives
        The names of the objectives that were minimised.
    """

    fronts: Mapping[str, PlanResult]
    effects: tuple[Effect, ...]
    run: RunRecord
    notes: tuple[str, ...] = ()

    @property
    def shop(self) -> Shop:
        return self.fronts[BASE_NAME].shop

    @property
    def objectives(self) -> tuple[str, ...]:
        return self.fronts[BASE_NAME].objectives

    def records(self) -> list[dict[str, Any]]:
        """Return a row for each of `effects`."""
        return [effect._asdict() for effect in self.effects]
