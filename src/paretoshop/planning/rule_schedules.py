"""Simulates dispatching rules on a shop, to give a solver initial solutions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.pareto.front import Front
from paretoshop.rules.tree import RulePair
from paretoshop.simulation.event_log import build_schedule
from paretoshop.simulation.scope import relax_unsupported
from paretoshop.simulation.simulator import Simulator
from paretoshop.validation.checker import ValidationResult, validate_schedule


def simulate_rules(shop: Shop, pairs: Iterable[RulePair], objectives: Sequence[str]) -> list[ValidationResult]:
    """Return the schedules of `pairs` that are non-dominated in `objectives` among the valid ones, then the invalid.

    The simulation relaxes what it does not model, so a schedule can be invalid for `shop`, on which it is scored.
    """
    relaxed_shop = relax_unsupported(shop)
    simulator = Simulator(replace(relaxed_shop, jobs=replace(shop.jobs, release=shop.jobs.release.clip(0))), 0)
    empty_front = Front[ValidationResult](np.zeros((0, len(objectives))), [])
    fronts_by_validity = {True: empty_front, False: empty_front}
    for pair in dict.fromkeys(pairs):
        result = validate_schedule(shop, build_schedule(relaxed_shop, simulator.record_log(pair)))
        point = np.array([[result.objectives[name] for name in objectives]])
        is_valid = result.valid and bool(np.isfinite(point).all())  # cost is NaN past the end of the tariff
        candidate = Front(np.nan_to_num(point, nan=np.finfo(float).max), [result])
        fronts_by_validity[is_valid] = fronts_by_validity[is_valid].merge(candidate)
    return [*fronts_by_validity[True].members, *fronts_by_validity[False].members]
