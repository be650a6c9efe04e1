"""Pareto fronts of production plans and of dispatching rules.

Numba and the other heavy libraries are imported on first use, so importing this package is quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from paretoshop.api import (
    check,
    compare,
    describe,
    drivers,
    explain,
    export_rules,
    learn,
    plan,
    quote,
    random_order_book,
    random_routed_shop,
    read,
    read_q_table,
    read_schedule,
    read_schedules,
    replan,
    results_folder,
    retime,
    risk,
    simulate,
    train_q_table,
    write,
    write_examples,
    write_handout,
    write_q_table,
    write_shop,
    write_template,
)
from paretoshop.errors import InputError, Stop, UnconfirmedProgressError

if TYPE_CHECKING:
    from paretoshop.dispatching.dispatcher import Dispatcher
    from paretoshop.learning.generation import selection
    from paretoshop.learning.result import LearnResult
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.schedule import Activity
    from paretoshop.model.shop import Shop
    from paretoshop.pareto import indicators
    from paretoshop.planning.comparison_results import CompareResult
    from paretoshop.planning.quote_results import QuoteResult
    from paretoshop.planning.results import PlanResult
    from paretoshop.planning.risk_results import RiskResult
    from paretoshop.runtime.progress import Progress
    from paretoshop.simulation.registry import objective, terminal
    from paretoshop.simulation.runner import SimulationResult
    from paretoshop.simulation.state import Candidate, Finished
    from paretoshop.studies.runner import study

__all__ = [
    "Activity",
    "Candidate",
    "CompareResult",
    "Dispatcher",
    "Finished",
    "InputError",
    "LearnResult",
    "PlanResult",
    "Progress",
    "QuoteResult",
    "RiskResult",
    "Scenario",
    "Shop",
    "SimulationResult",
    "Stop",
    "UnconfirmedProgressError",
    "check",
    "compare",
    "describe",
    "drivers",
    "explain",
    "export_rules",
    "indicators",
    "learn",
    "objective",
    "plan",
    "quote",
    "random_order_book",
    "random_routed_shop",
    "read",
    "read_q_table",
    "read_schedule",
    "read_schedules",
    "replan",
    "results_folder",
    "retime",
    "risk",
    "selection",
    "simulate",
    "study",
    "terminal",
    "train_q_table",
    "write",
    "write_examples",
    "write_handout",
    "write_q_table",
    "write_shop",
    "write_template",
]

_LAZY_EXPORT_MODULES = {
    "Activity": "model.schedule",
    "Candidate": "simulation.state",
    "CompareResult": "planning.comparison_results",
    "Dispatcher": "dispatching.dispatcher",
    "Finished": "simulation.state",
    "LearnResult": "learning.result",
    "PlanResult": "planning.results",
    "Progress": "runtime.progress",
    "QuoteResult": "planning.quote_results",
    "RiskResult": "planning.risk_results",
    "Scenario": "model.scenario",
    "Shop": "model.shop",
    "SimulationResult": "simulation.runner",
    "objective": "simulation.registry",
    "selection": "learning.generation",
    "study": "studies.runner",
    "terminal": "simulation.registry",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("paretoshop")
    if name == "indicators":
        return importlib.import_module("paretoshop.pareto.indicators")
    if name not in _LAZY_EXPORT_MODULES:
        raise AttributeError(f"module 'paretoshop' has no attribute {name!r}")
    return getattr(importlib.import_module(f"paretoshop.{_LAZY_EXPORT_MODULES[name]}"), name)
