"""Rejects objectives that the data cannot price, or that no dispatching rule can change."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from paretoshop.errors import InputError
from paretoshop.learning.fitness import FitnessEvaluator
from paretoshop.model.objectives import TARIFF_REQUIREMENT
from paretoshop.model.shop import Shop
from paretoshop.simulation.language import read_rule_table
from paretoshop.simulation.objectives import cost
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.runner import REFERENCE_RULES
from paretoshop.simulation.simulator import Simulator

_PROBE_INSTANCE_COUNT = 5
_RELATIVE_TOLERANCE = 1e-9  # sums in another order differ by rounding
# Good and bad rules, and opposites of each other, so that any objective that depends on the rules varies among them.
_PROBE_RULES = (
    ("ECT", "FIFO"),
    ("LWIQ", "LPT"),
    ("PE + ETC", "WSPT"),
    ("ETC + SETUP", "SETUP"),
    ("LOAD - PT", "0 - rDD"),
    ("LNIQ", "LIFO"),
    ("PE", "EDD"),
    ("0 - PE", "0 - SETUP"),
    ("PC", "PC"),
    ("0 - PC", "0 - PC"),
    ("0 - ETC", "W / PT"),
    ("0 - LOAD", "SLACK * (0 - W)"),
)
_TARDINESS_OBJECTIVES = ("Tmax", "WTmax", "Tmean", "WTmean")
_WEIGHTED_OBJECTIVES = ("WFmax", "WTmax", "WFmean", "WTmean")


def require_prices(shop: Shop, objectives: Sequence[str], definitions: Definitions) -> None:
    """If `objectives` include cost, raise `InputError` unless the tariff covers all work under `REFERENCE_RULES`."""
    if not any(definitions.objectives[name].function is cost for name in objectives):
        return
    tariff = shop.plant.tariff
    if not tariff:
        raise InputError(f"the objective cost needs {TARIFF_REQUIREMENT}")
    if tariff.end == math.inf:
        return
    values = Simulator(shop, 0, definitions).run(REFERENCE_RULES)
    if values is not None and np.isnan(values).any():
        raise InputError(
            tariff.find_end(0.0)[1] or f"the work goes on past the tariff's end at {shop.clock.format_time(tariff.end)}"
        )


def require_variable_objectives(evaluator: FitnessEvaluator, shop: Shop) -> None:
    """Raise if all probe rules give an objective the same value on each probe instance. `shop` explains the cause."""
    names = list(evaluator.definitions.objectives)
    columns = evaluator.objective_columns
    pairs = read_rule_table({str(index): formulas for index, formulas in enumerate(_PROBE_RULES)}).values()
    is_variable = np.zeros(len(names), bool)
    has_comparison = False
    for index in range(_PROBE_INSTANCE_COUNT if evaluator.sampler.is_stochastic else 1):
        instance = evaluator.draw_instance("probe", index)
        reference = None
        for pair in pairs:
            values = instance.simulator.run(pair, instance.queue_limit)
            if values is None or not np.isfinite(values[columns]).all():
                continue
            if reference is None:
                reference = values
                continue
            has_comparison = True
            is_variable |= abs(values - reference) > _RELATIVE_TOLERANCE * abs(reference)
            if is_variable[columns].all():
                return
    if has_comparison:
        alternatives = ", ".join(itertools.compress(names, is_variable))
        advice = f"choose objectives from {alternatives}" if alternatives else "no objective depends on the rules here"
        raise InputError(
            *(
                f"the objective {names[column]} is constant, because {_explain_constant(names[column], shop)}; {advice}"
                for column in columns
                if not is_variable[column]
            )
        )


def _explain_constant(objective: str, shop: Shop) -> str:
    if objective in _TARDINESS_OBJECTIVES and np.isinf(shop.jobs.due).all():
        return "no job has a due date"
    if objective in _WEIGHTED_OBJECTIVES and not shop.jobs.weight.any():
        return "every job has weight 0"
    has_power = shop.routes.power.any() or any(machine.idle_power for machine in shop.machines)
    if objective in ("energy", "cost") and not has_power:
        return "no machine or operation has a power"
    return "good and bad rules give it the same value on this data"
