"""Six seeds with the same difference give p = 2 / 2**6 = 0.031."""

import math

import pytest

from paretoshop.studies.design import StudyDesign
from paretoshop.studies.results import CaseResult
from paretoshop.studies.rule_tables import create_rule_tables

SEEDS = range(1, 7)
COLUMNS = ("routing PT", "routing W", "sequencing PT", "sequencing W")
FINAL_COUNTS = {"max": (6, 2, 1, 3), "mean": (3, 1, 2, 2)}
POINTS = {"max": [[0, 1], [1, 0], [1, 1]], "mean": [[0, 0]]}


def create_run(case_name, points, best_values):
    history = {column: [9, count] for column, count in zip(COLUMNS, FINAL_COUNTS[case_name], strict=True)}
    history |= {"generation": [1, 2], "Fmax": best_values, "WTmax": best_values}
    return {"points": points, "seconds": 1, "history": history}


def create_tables(other_method="nsgp2", other_best_values=(80, 50), edit_cases=None, **design_keys):
    design = StudyDesign(
        command="learn",
        cases=[{"name": name, "shop": "paper-0.85", "group": f"{name} cases"} for name in FINAL_COUNTS],
        methods=[{"method": "sms-mogp"}, {"method": other_method}],
        settings={"generations": 2},
        **design_keys,
    )
    cases = []
    for name in FINAL_COUNTS:
        runs = {
            "sms-mogp": {seed: create_run(name, POINTS[name], [100, 50]) for seed in SEEDS},
            other_method: {seed: create_run(name, [[1, 1]], list(other_best_values)) for seed in SEEDS},
        }
        cases.append(CaseResult(name, ("Fmax", "WTmax"), runs, None, "pooled"))
    if edit_cases:
        edit_cases(cases)
    return create_rule_tables(design, cases)


@pytest.fixture(scope="module")
def tables():
    return create_tables()


def test_frequencies_are_those_of_the_last_generation(tables):
    assert tables["frequencies"].rows == [("case", *COLUMNS), ("max", 6, 2, 1, 3), ("mean", 3, 1, 2, 2)]


def test_most_used_terminals_are_listed_by_case_and_group_and_overall(tables):
    rows = tables["terminals-most-used"].rows
    assert ("routing", "mean", "PT 3.00, W 1.00") in rows
    assert ("sequencing", "max cases", "W 3.00, PT 1.00") in rows
    assert ("sequencing", "all cases", "W 2.50, PT 1.50") in rows


def test_shares_are_tested_against_a_uniform_draw_and_between_kinds_of_rule(tables):
    assert tables["terminals-by-rule"].rows[1:] == [
        ("PT", "75.0% +", "37.5% −", "0.031"),
        ("W", "25.0% −", "62.5% +", "0.031"),
    ]


def test_holm_correction_applies_to_each_column():
    assert create_tables(holm=True)["terminals-by-rule"].rows[1] == ("PT", "75.0%", "37.5%", "0.062")


@pytest.mark.parametrize(
    "expected",
    [
        ("non-dominated test points of sms-mogp", "2.0", "1.0", "0.031"),
        ("terminals in a routing rule", "8.0", "4.0", "0.031"),
        ("routing PT (%)", "75.0", "75.0", "1"),
        ("sequencing PT (%)", "25.0", "50.0", "0.031"),
    ],
)
def test_groups_are_compared(tables, expected):
    assert expected in tables["groups"].rows


def test_methods_are_compared_over_all_cases(tables):
    # Of the box of 1.21, (1, 1) dominates 0.01, and the fronts of sms-mogp 0.21 and 1.21: (0.01 - 0.71) / 1.21.
    assert tables["overall"].rows == [
        ("method", "test HV", "generation 1", "generation 2"),
        ("nsgp2", "-0.579 (p = 0.031)", "-20.0% (p = 0.031)", "+0.0% (p = 1)"),
    ]


def test_training_values_of_auto_are_not_compared():
    assert create_tables("auto")["overall"].rows[0] == ("method", "test HV")


@pytest.mark.parametrize("best_values", [(80,), (80, math.inf)])
def test_generation_that_a_method_lacks_or_failed_is_left_out(best_values):
    assert create_tables(other_best_values=best_values)["overall"].rows[0] == ("method", "test HV", "generation 1")


def test_seed_with_a_run_without_generations_is_left_out():
    def clear_history(cases):
        cases[1].runs["nsgp2"][3]["history"] = {}

    assert "over 5 seeds" in create_tables(edit_cases=clear_history)["overall"].note
