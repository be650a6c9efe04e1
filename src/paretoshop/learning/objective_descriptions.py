"""The meaning and the unit of each simulation objective, for reports."""

import inspect
from typing import NamedTuple

from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.model.time_axis import TimeAxis
from paretoshop.simulation.registry import Objective

_FLOW_TIME = "flow time (from a job's release to its completion)"
_TARDINESS = "tardiness (by how much a job ends after its due date, or 0)"
_TIME_MEANINGS = {
    "Fmax": f"the longest {_FLOW_TIME}",
    "Fmean": f"the mean {_FLOW_TIME}",
    "WFmax": f"the largest product of weight and {_FLOW_TIME}",
    "WFmean": f"the mean product of weight and {_FLOW_TIME}",
    "Tmax": f"the largest {_TARDINESS}",
    "Tmean": f"the mean {_TARDINESS}",
    "WTmax": f"the largest product of weight and {_TARDINESS}",
    "WTmean": f"the mean product of weight and {_TARDINESS}",
}
_AGGREGATION_NOUNS = {"max": "maximum", "mean": "mean", "sum": "sum"}


class ObjectiveDescription(NamedTuple):
    meaning: str  # a noun phrase
    unit: str  # "" if it is unknown


def describe_objective(name: str, objective: Objective, clock: TimeAxis) -> ObjectiveDescription:
    if name in _TIME_MEANINGS:
        return ObjectiveDescription(_TIME_MEANINGS[name], clock.unit or "time units")
    if name == "energy":
        unit = PLAN_OBJECTIVES[name].get_unit(clock) or f"power × {clock.unit or 'time units'}"
        return ObjectiveDescription("the total energy that the machines draw", unit)
    if name == "cost":
        return ObjectiveDescription("the total price of the machines' energy, in the tariff's currency", "")
    meaning = f"the {_AGGREGATION_NOUNS[objective.aggregation]} over the jobs of your function {name}"
    if docstring := inspect.getdoc(objective.function):
        meaning += f" ({docstring.splitlines()[0].removesuffix('.')})"
    return ObjectiveDescription(meaning, "")
