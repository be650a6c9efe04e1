"""The public functions take schedules and rules as tables in memory, and name an argument of the wrong type."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import paretoshop
from paretoshop.api.arguments import resolve_schedule
from paretoshop.learning.testing import ScoredRules
from paretoshop.simulation.language import resolve_rule_pairs

TABLES = {
    "machines": {"machine": ["A", "B"]},
    "jobs": {"job": ["1", "2"]},
    "operations": [("job", "step", "machine", "time"), (1, 1, "A", 3), (1, 2, "B", 1), (2, 1, "A", 1), (2, 2, "B", 3)],
}
SCHEDULE_COLUMNS = {"job": [2, 1, 2, 1], "machine": ["A", "A", "B", "B"], "start": [0, 1, 1, 4], "end": [1, 4, 4, 5]}
TABLE_CONVERTERS = [pd.DataFrame, pl.DataFrame, lambda columns: pl.DataFrame(columns).to_dicts()]


@pytest.mark.parametrize("convert_table", [dict, *TABLE_CONVERTERS])
def test_check_scores_a_schedule_table(convert_table):
    validation = paretoshop.check(paretoshop.read(TABLES), convert_table(SCHEDULE_COLUMNS))
    assert validation.valid and validation.objectives["makespan"] == 5


@pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame])
def test_a_schedule_survives_a_data_frame(create_frame):
    schedule = [
        paretoshop.Activity("A", "service", "", None, 0.0, 2.0),
        paretoshop.Activity("A", "job", "7", 1.0, 2.0, 4.5),
    ]
    assert resolve_schedule(create_frame(schedule)) == schedule


def test_a_replanned_schedule_with_resources_converts_to_a_data_frame():
    shop = paretoshop.read(
        {
            "machines": [{"machine": "A", "requires": "Ann"}],
            "jobs": [{"job": "1", "time": 3}],
            "secondary_resources": [{"resource": "Ann"}],
        }
    )
    schedule = [paretoshop.Activity("", "now", "", None, 1, 1), paretoshop.Activity("A", "job", "1", 1, 1, 4)]
    frame = pd.DataFrame(paretoshop.explain(shop, schedule).schedule)
    assert frame[["kind", "uses"]].to_numpy().tolist() == [["now", ""], ["job", "Ann"]]


def test_a_list_of_activities_keeps_its_identity():
    schedule = [paretoshop.Activity("A", "job", "1", 1, 0, 3)]
    assert resolve_schedule(schedule) is schedule


@pytest.mark.parametrize(
    ("schedule", "expected_message"),
    [
        ("schedules.csv", "not str; .* paretoshop.read_schedule"),
        (None, "not NoneType"),
        (SCHEDULE_COLUMNS | {"plan": [1, 1, 2, 2]}, "several plans; keep the rows of one: '1', '2'"),
        (SCHEDULE_COLUMNS | {"start": [0, 1, "soon", 4]}, "schedule, entry 3.*'soon'"),
    ],
)
def test_an_invalid_schedule_is_an_input_error(schedule, expected_message):
    with pytest.raises(paretoshop.InputError, match=expected_message):
        paretoshop.check(paretoshop.read(TABLES), schedule)


@pytest.mark.parametrize(
    "call", [paretoshop.plan, paretoshop.learn, lambda shop: paretoshop.simulate(shop, ("ECT", "SPT"))]
)
def test_a_path_in_place_of_a_shop_is_an_input_error(call):
    with pytest.raises(paretoshop.InputError, match=r"not str; paretoshop\.read"):
        call("mk06.fjs")


@pytest.mark.parametrize("convert_table", TABLE_CONVERTERS)
def test_rules_may_be_a_table(convert_table):
    table = convert_table({"id": [7], "Fmax": [1.5], "routing": ["WIQ"], "sequencing": ["PT / W"]})
    assert resolve_rule_pairs(table) == resolve_rule_pairs({"7": ("WIQ", "PT / W")})


def test_rules_may_be_learned_pairs():
    expected = resolve_rule_pairs({"7": ("WIQ", "PT / W")})
    learned = ScoredRules("7", expected["7"], {"Fmax": 1.5}, np.array([[1.5]]))
    assert resolve_rule_pairs(learned) == resolve_rule_pairs((learned,)) == expected


@pytest.mark.parametrize("rules", [("SPT",), ("ECT", None), {"a": "SPT"}, 3, []])
def test_malformed_rules_are_an_input_error(rules):
    with pytest.raises(paretoshop.InputError, match="rules"):
        resolve_rule_pairs(rules)


def test_plan_minimises_makespan_if_the_default_objectives_are_constant():
    result = paretoshop.plan(paretoshop.read(TABLES), evaluations=200, workers=1)
    assert result.objectives == ("tardiness", "energy", "makespan")
    assert result.points.tolist() == [[0, 0, 5]]


def test_a_result_prints_as_a_table():
    result = paretoshop.plan(paretoshop.read(TABLES), objectives="makespan", evaluations=200, workers=1)
    header, first_row, _ = str(result).splitlines()
    assert header.split()[:3] == ["id", "name", "makespan"]
    assert first_row.split()[:4] == ["1", "soonest", "done", "5"]
