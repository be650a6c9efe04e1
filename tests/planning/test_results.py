import pytest

import paretoshop


@pytest.fixture(scope="module")
def result():
    return paretoshop.plan(paretoshop.random_order_book(30, 2), evaluations=300_000)


def test_named_plans_span_the_front(result):
    assert 3 <= len(result.named) <= 5
    assert (result.named["most punctual"], result.named["least energy"]) == (result.plans[0], result.plans[-1])


def test_a_tradeoff_compares_with_the_previous_named_plan(result):
    previous_label, previous_plan = list(result.named.items())[-2]
    saving = previous_plan.values["energy"] - result.plans[-1].values["energy"]
    assert result.trades["least energy"].startswith(f"Against {previous_label}, it saves {saving:,.0f} units of energy")


def test_the_data_frame_has_the_plan_names(result):
    assert result.to_frame().set_index("name").loc["balanced", "energy"] == result.pick("Balanced").values["energy"]


def test_the_html_table_has_the_plan_names(result):
    assert "<td>most punctual</td>" in result._repr_html_()


def test_pick_minimises_the_weighted_sum(result):
    assert result.pick(weights={"tardiness": 1, "energy": 3}).id == 1 + (result.points @ [1, 3]).argmin()


@pytest.mark.parametrize("objective", ["tardiness", "energy"])
def test_pick_minimises_the_objective_without_a_bound(result, objective):
    assert result.pick(at_most={objective: result.plans[4].values[objective]}).id == 5


def test_pick_defaults_to_the_first_plan(result):
    assert result.pick().id == 1


def test_pick_accepts_an_id(result):
    assert result.pick(3).id == 3


def test_pick_reports_the_minimum_if_no_plan_satisfies_the_bound(result):
    with pytest.raises(paretoshop.InputError, match="the least values are energy"):
        result.pick(at_most={"energy": 1})
