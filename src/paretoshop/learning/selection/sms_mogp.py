"""SMS-MOGP's parent selection (section 3.2 of its paper), and the multi-indicator selection that it proposes."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from paretoshop.errors import resolve_name
from paretoshop.learning.generation import Generation, GenerationResult, KeyFunction, compute_ranks
from paretoshop.learning.selection.indicator_keys import compute_epsilon_keys, compute_r2_keys
from paretoshop.learning.variation import BreedingOptions
from paretoshop.pareto.front import compute_dominance_matrix, compute_hypervolume_contributions
from paretoshop.runtime.arrays import Floats

_PAPER_INDICATOR = "hv"


def compute_sms_keys(fitness: Floats) -> tuple[np.ndarray, ...]:
    """Return each row's sort keys: dominator count, negated hypervolume contribution, and duplicate count.

    The contribution applies only on the front, and the duplicate count only off it.
    """
    points, point_indices, duplicate_counts = np.unique(fitness, axis=0, return_inverse=True, return_counts=True)
    dominator_counts = duplicate_counts @ compute_dominance_matrix(points)
    is_on_front = dominator_counts == 0
    contributions = np.zeros(len(points))
    # Computed on distinct points, so that duplicates do not reduce each other's contribution to 0.
    contributions[is_on_front] = compute_hypervolume_contributions(points[is_on_front])
    keys = (dominator_counts, -contributions, np.where(is_on_front, 0, duplicate_counts))
    return tuple(key[point_indices.ravel()] for key in keys)


INDICATORS: dict[str, KeyFunction] = {
    _PAPER_INDICATOR: compute_sms_keys,
    "epsilon": compute_epsilon_keys,
    "r2": compute_r2_keys,
}


@dataclass(frozen=True)
class SmsOptions(BreedingOptions):
    indicators: str = _PAPER_INDICATOR  # keys of `INDICATORS`, joined by commas

    def __post_init__(self) -> None:
        super().__post_init__()
        names = {resolve_name("indicator", name, INDICATORS) for name in self.indicators.split(",")}
        object.__setattr__(self, "indicators", ",".join(name for name in INDICATORS if name in names))

    def serialize(self) -> dict[str, Any]:
        """The default `indicators` is omitted, as in the checkpoints of release 0.2.0."""
        return super().serialize() | ({} if self.indicators == _PAPER_INDICATOR else {"indicators": self.indicators})


def run_sms_generation(generation: Generation) -> GenerationResult:
    """Replace the entire population. Each tournament is decided by one of the indicators, drawn uniformly."""
    breeder = generation.breeder
    selectors = [
        generation.create_tournament_selector(generation.pairs, compute_ranks(generation.fitness, INDICATORS[name]))
        for name in cast("SmsOptions", breeder.options).indicators.split(",")
    ]
    # Even a choice among one selector would consume random bits, and so change the results of every seed.
    select_parent = selectors[0] if len(selectors) == 1 else lambda: breeder.rng.choice(selectors)()
    return generation.create_result(breeder.create_offspring(select_parent, len(generation.pairs)))
