"""Labels the representative plans of a front, selects one by bounds or weights, and describes their trade-offs."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from paretoshop.errors import InputError, require_range, resolve_name
from paretoshop.io.display import format_number
from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.model.time_axis import TimeAxis
from paretoshop.pareto.front import normalize_points
from paretoshop.planning.bounds import Bounds, satisfies_bounds
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

BALANCED_LABEL = "balanced"

# A relative change is printed only within this range.
_MIN_RELATIVE_CHANGE = 0.005
_MAX_RELATIVE_CHANGE = 2


class HasObjectiveValues(Protocol):
    @property
    def values(self) -> dict[str, float]: ...


def get_anchor_objective(objectives: Sequence[str]) -> str:
    """Return the first objective that measures lateness, or else the first objective."""
    return next((name for name in objectives if PLAN_OBJECTIVES[name].needs_due_dates), objectives[0])


def select_choice_range[Plan: HasObjectiveValues](
    plans: Sequence[Plan], objectives: Sequence[str], baseline: HasObjectiveValues
) -> list[Plan]:
    """Return the plans that are no worse than `baseline` in the anchor objective, and in late jobs if that is lateness.

    Where the best plan in the anchor objective is worse than `baseline`, its value is the bound instead.
    """
    anchor = get_anchor_objective(objectives)
    best_plan = min(plans, key=lambda plan: plan.values[anchor])
    names = (anchor, "late_jobs") if PLAN_OBJECTIVES[anchor].needs_due_dates else (anchor,)
    bounds = {name: float(np.fmax(baseline.values[name], best_plan.values[name])) for name in names}
    return [plan for plan in plans if satisfies_bounds(plan.values, bounds)]


def _normalize_plans(plans: Sequence[HasObjectiveValues], objectives: Sequence[str]) -> Floats:
    return normalize_points(np.array([[plan.values[name] for name in objectives] for plan in plans]))


def _find_first_to_gain[Plan: HasObjectiveValues](plans: Sequence[Plan], anchor: str, other: str, share: float) -> Plan:
    """Return the best plan in `anchor` that gains `share` of the range of `other` over `plans`."""
    points = _normalize_plans(plans, (anchor, other))
    return plans[int(np.where(points[:, 1] <= 1 - share, points[:, 0], np.inf).argmin())]


def assign_labels[Plan: HasObjectiveValues](
    plans: Sequence[Plan], objectives: Sequence[str], baseline: HasObjectiveValues
) -> dict[str, Plan]:
    """Return the best plan in each objective, and compromises within the choice range. A plan may have several labels.

    With two objectives, compromises are defined by the share of the saving that they gain. Distances would mislead,
    since a front's last savings often cost most of its tardiness.
    """
    points = _normalize_plans(plans, objectives)
    labeled_plans = {
        PLAN_OBJECTIVES[name].best_plan_label: plans[int(np.lexsort((points.sum(axis=1), points[:, column]))[0])]
        for column, name in enumerate(objectives)
    }
    candidates = select_choice_range(plans, objectives, baseline)
    if len(objectives) != 2:
        distances = (_normalize_plans(candidates, objectives) ** 2).sum(axis=1)
        return labeled_plans | {BALANCED_LABEL: candidates[int(distances.argmin())]}
    anchor = get_anchor_objective(objectives)
    (other,) = set(objectives) - {anchor}
    saving_plan = _find_first_to_gain(plans, anchor, other, 0.75)
    # Without a choice in the range, this plan stays, to show what leaving the range would save.
    if len(candidates) > 1 and not any(plan is saving_plan for plan in candidates):
        saving_plan = min(candidates, key=lambda plan: abs(plan.values[other] - saving_plan.values[other]))
    return labeled_plans | {
        BALANCED_LABEL: _find_first_to_gain(candidates, anchor, other, 0.5),
        f"nearly {PLAN_OBJECTIVES[anchor].best_plan_label}": _find_first_to_gain(candidates, anchor, other, 0.25),
        f"nearly {PLAN_OBJECTIVES[other].best_plan_label}": saving_plan,
    }


def select_labeled_plans[Plan: HasObjectiveValues](
    plans: Sequence[Plan], objectives: Sequence[str], baseline: HasObjectiveValues
) -> dict[str, Plan]:
    """Return the labeled plans in the order of `plans`, each under its first label only."""
    labels = {id(plan): label for label, plan in reversed(assign_labels(plans, objectives, baseline).items())}
    return {labels[id(plan)]: plan for plan in plans if id(plan) in labels}


def filter_plans[Plan: HasObjectiveValues](plans: Sequence[Plan], bounds: Bounds) -> list[Plan]:
    """Return the plans that satisfy `bounds`, or raise `InputError` if there is none."""
    if not (feasible_plans := [plan for plan in plans if satisfies_bounds(plan.values, bounds)]):
        minima = ", ".join(f"{name} {format_number(min(plan.values[name] for plan in plans))}" for name in bounds)
        raise InputError(
            f"no plan on the front satisfies these bounds; the least values are {minima}. "
            "To search for one, pass at_most to plan or replan"
        )
    return feasible_plans


def select_plan[Plan: HasObjectiveValues](
    plans: Sequence[Plan], objectives: Sequence[str], weights: Mapping[str, float] | None, bounds: Bounds
) -> Plan:
    """Minimise the weighted sum, or without `weights`, the objectives that have no bound in lexicographic order."""
    if weights is None:
        ranked_objectives = [name for name in objectives if name not in bounds] or objectives
        return min(plans, key=lambda plan: [plan.values[name] for name in ranked_objectives])
    known_objectives = list(plans[0].values)
    weights_by_name = {resolve_name("objective", name, known_objectives): weight for name, weight in weights.items()}
    for name, weight in weights_by_name.items():
        require_range(f"the weight of {name}", weight, 0)

    def compute_weighted_sum(plan: Plan) -> float:
        return np.nan_to_num(sum(weight * plan.values[name] for name, weight in weights_by_name.items()), nan=np.inf)

    return min(plans, key=compute_weighted_sum)


def describe_tradeoffs(
    labeled_plans: Mapping[str, HasObjectiveValues],
    baseline: tuple[str, HasObjectiveValues],
    objectives: Sequence[str],
    clock: TimeAxis,
) -> dict[str, str]:
    """Return a sentence for each label that compares its plan with the previous one, or the first with `baseline`."""
    return {
        label: f"Against {reference_label}, it {_describe_tradeoff(plan, reference, objectives, clock)}."
        for (reference_label, reference), (label, plan) in itertools.pairwise([baseline, *labeled_plans.items()])
    }


def _describe_tradeoff(
    plan: HasObjectiveValues, reference: HasObjectiveValues, objectives: Sequence[str], clock: TimeAxis
) -> str:
    names = list(objectives)
    if "tardiness" in names and "late_jobs" not in names:
        names.append("late_jobs")
    changes_by_verb: dict[str, list[str]] = {"saves": [], "adds": []}
    for name in names:
        change = plan.values[name] - reference.values[name]
        if abs(change) > ROUNDING_TOLERANCE:
            verb = "saves" if change < 0 else "adds"
            changes_by_verb[verb].append(_format_change(name, abs(change), abs(reference.values[name]), clock))
    clauses = [f"{verb} {' and '.join(changes)}" for verb, changes in changes_by_verb.items() if changes]
    return ", but ".join(clauses) or "scores the same"


def _format_change(name: str, change: float, reference_value: float, clock: TimeAxis) -> str:
    objective = PLAN_OBJECTIVES[name]
    description = objective.description
    if objective.dimension in ("time", "energy", "power"):
        description = f"{objective.get_unit(clock) or 'units'} {description}"
    elif objective.dimension == "count" and change == 1:
        description = description.removesuffix("s")
    text = f"{format_number(change)} {description}"
    if (
        name != "late_jobs"
        and _MIN_RELATIVE_CHANGE * reference_value <= change < _MAX_RELATIVE_CHANGE * reference_value
    ):
        text += f" ({change / reference_value:.0%})"
    return text
