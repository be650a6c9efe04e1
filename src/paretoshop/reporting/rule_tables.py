"""Tables of learned and classic rule pairs for people: with names, units and gains."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from paretoshop.io.display import format_number
from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.learning.recommendation import Gain, find_best_pairs, select_nondominated
from paretoshop.learning.summary import format_interval, format_relative_change
from paretoshop.learning.testing import ScoredRules

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult


def format_objective_label(result: LearnResult, objective: str) -> str:
    unit = result.descriptions[objective].unit
    return f"{objective} ({unit})" if unit else objective


def describe_objectives(result: LearnResult) -> list[str]:
    return [f"{name}: {description.meaning}." for name, description in result.descriptions.items()]


def label_pairs(result: LearnResult) -> dict[ScoredRules, str]:
    """Return a label for the named pairs, the best classic pairs and the dominated pairs, in that order."""
    names: dict[ScoredRules, list[str]] = {}
    for name, rule in result.named.items():
        names.setdefault(rule, []).append(name)
    classic_objectives: dict[ScoredRules, list[str]] = {}
    for objective, rule in find_best_pairs(result.baselines, result.objectives).items():
        if result.named[f"best {objective}"] is not rule:
            classic_objectives.setdefault(rule, []).append(objective)
    for rule, objectives in classic_objectives.items():
        names.setdefault(rule, []).append(f"best classic {' and '.join(objectives)}")
    labels = {rule: ", ".join(rule_names) for rule, rule_names in names.items()}
    if nondominated := select_nondominated(result.rules, result.objectives):
        # Of pairs with equal scores, only the first is listed as non-dominated.
        points = [[rule.values[name] for name in result.objectives] for rule in nondominated]
        for rule in result.rules:
            if [rule.values[name] for name in result.objectives] not in points:
                labels.setdefault(rule, "dominated on the test")
    return labels


def list_key_pairs(result: LearnResult) -> list[ScoredRules]:
    """Return the named pairs, the recommended one first, and then the best classic pair in each objective."""
    return list(dict.fromkeys([*result.named.values(), *find_best_pairs(result.baselines, result.objectives).values()]))


def build_summary_table(result: LearnResult) -> CellGrid:
    """Return the key pairs, and then the rest of the front."""
    labels = label_pairs(result)
    header = ("id", "name", *(format_objective_label(result, name) for name in result.objectives))
    rows = (
        (rule.id, labels.get(rule, ""), *map(rule.values.get, result.objectives), rule.routing, rule.sequencing)
        for rule in dict.fromkeys([*list_key_pairs(result), *result.rules])
    )
    return [(*header, "routing", "sequencing"), *rows]


def build_gains_table(result: LearnResult) -> CellGrid:
    """Return a row for each named pair and objective."""
    header = ("name", "id", "objective", "unit", "value", "classic", "classic_value", "gain", "gain_low", "gain_high")
    rows = (
        (
            *(name, rule.id, objective, result.descriptions[objective].unit, rule.values[objective]),
            *(gain.baseline.id, gain.baseline.values[objective], gain.amount, gain.low, gain.high),
        )
        for name, rule in result.named.items()
        for objective, gain in result.compute_gains(rule).items()
    )
    return [header, *rows]


def format_gain(gain: Gain) -> str:
    """Return a text like "12% better (by 80 to 160)"."""
    if gain.amount == 0 or math.isnan(gain.amount):
        return "equal" if gain.amount == 0 else ""
    if math.isnan(gain.share):
        text = "better" if gain.amount > 0 else "worse"
    else:
        text = format_relative_change(-gain.share, "better", "worse")
    if math.isnan(gain.low):
        return text
    return f"{text}{'' if gain.is_significant else ', not significant'} (by {format_interval(gain)})"


def _format_score(rule: ScoredRules, objective: str) -> str:
    """Append the half-width of the confidence interval, if there is one."""
    mean = format_number(rule.values[objective])
    margin = rule.compute_confidence_margin(objective)
    if math.isnan(margin):
        return mean
    return f"{mean}\u00a0±\u00a0{format_number(float(f'{margin:.2g}'))}"


def build_score_table(result: LearnResult, rules: Sequence[ScoredRules]) -> CellGrid:
    labels = label_pairs(result)
    objectives = result.objectives
    header = ("pair", "name", *(format_objective_label(result, name) for name in objectives), "routing", "sequencing")
    rows = (
        (
            rule.id,
            labels.get(rule, ""),
            *(_format_score(rule, name) for name in objectives),
            rule.routing,
            rule.sequencing,
        )
        for rule in rules
    )
    return [header, *rows]
