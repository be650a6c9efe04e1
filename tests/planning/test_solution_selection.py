from types import SimpleNamespace

import pytest
from shops import read_dated_shop

from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.planning.solution_selection import assign_labels, describe_tradeoffs


@pytest.mark.parametrize(
    ("objective", "value", "expected"),
    [
        ("makespan", 8, "saves 2 hours to the last job's end (20%)"),
        ("energy", 15, "adds 5 kWh of energy (50%)"),
        ("cost", 40, "adds 30 in energy cost"),
        ("late_jobs", 9, "saves 1 late job"),
        ("moved", 12, "adds 2 moved jobs (20%)"),
        ("tardiness", 10, "scores the same"),
    ],
)
def test_a_tradeoff_has_the_unit_and_description_of_its_objective(objective, value, expected):
    baseline = SimpleNamespace(values=dict.fromkeys(PLAN_OBJECTIVES, 10.0))
    plan = SimpleNamespace(values=baseline.values | {objective: value})
    clock = read_dated_shop([{"job": "a", "time": 1}]).clock
    assert describe_tradeoffs({"new": plan}, ("old", baseline), [objective], clock) == {
        "new": f"Against old, it {expected}."
    }


# Tardiness, energy and late jobs.
FRONT = [(10, 100, 2), (12, 94, 3), (20, 89, 4), (25, 88, 9), (40, 80, 6), (300, 50, 20), (500, 20, 30), (900, 0, 40)]


def get_tardiness_by_label(baseline_values, objectives=("tardiness", "energy")):
    baseline, *plans = (
        SimpleNamespace(values=dict(zip(("tardiness", "energy", "late_jobs"), values, strict=True)))
        for values in (baseline_values, *FRONT)
    )
    return {label: plan.values["tardiness"] for label, plan in assign_labels(plans, objectives, baseline).items()}


@pytest.mark.parametrize("objectives", [("tardiness", "energy"), ("energy", "tardiness")])
def test_compromises_share_the_saving_of_plans_that_are_no_later_than_the_baseline(objectives):
    assert get_tardiness_by_label((50, 120, 8), objectives) == {
        "most punctual": 10,
        "nearly most punctual": 12,
        "balanced": 20,
        "nearly least energy": 40,
        "least energy": 900,
    }


def test_no_compromise_has_more_late_jobs_than_the_baseline():
    labels = get_tardiness_by_label((1000, 120, 5))
    assert (labels["balanced"], labels["nearly least energy"]) == (12, 20)


def test_compromises_span_the_front_if_the_baseline_is_later_than_all_of_it():
    labels = get_tardiness_by_label((1000, 120, 50))
    assert (labels["nearly most punctual"], labels["balanced"], labels["nearly least energy"]) == (300, 300, 500)


def test_balanced_is_the_most_punctual_plan_if_every_other_is_later_than_the_baseline():
    labels = get_tardiness_by_label((10, 120, 2))
    assert (labels["balanced"], labels["nearly least energy"]) == (10, 500)


def test_balanced_of_three_objectives_is_no_later_than_the_baseline():
    assert get_tardiness_by_label((50, 120, 8), ("tardiness", "energy", "late_jobs"))["balanced"] == 12
