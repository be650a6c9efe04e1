from dataclasses import replace

import pytest

from paretoshop.model.calendar import Tariff
from paretoshop.model.generators import random_order_book
from paretoshop.model.objectives import (
    DEFAULT_PLAN_OBJECTIVES,
    PLAN_OBJECTIVES,
    get_available_objectives,
    select_summary_objectives,
)
from paretoshop.model.time_axis import TimeAxis

SHOP = random_order_book(2, 1)


def test_default_objectives_have_no_requirement():
    assert set(DEFAULT_PLAN_OBJECTIVES) <= set(get_available_objectives(SHOP))


def test_cost_requires_a_tariff():
    priced_shop = replace(SHOP, plant=replace(SHOP.plant, tariff=Tariff(((0, 10, 1),))))
    assert set(get_available_objectives(priced_shop)) - set(get_available_objectives(SHOP)) == {"cost"}


def test_moved_requires_rescheduling():
    assert set(get_available_objectives(SHOP, is_rescheduling=True)) - set(get_available_objectives(SHOP)) == {"moved"}


def test_components_have_the_dimension_of_their_sum():
    for objective in PLAN_OBJECTIVES.values():
        assert all(PLAN_OBJECTIVES[name].dimension == objective.dimension for name in objective.components)


def test_best_plan_labels_are_distinct():
    assert len({objective.best_plan_label for objective in PLAN_OBJECTIVES.values()}) == len(PLAN_OBJECTIVES)


@pytest.mark.parametrize(
    ("name", "clock", "expected"),
    [
        ("makespan", TimeAxis(), ""),
        ("makespan", TimeAxis("hours"), "hours"),
        ("energy", TimeAxis("hours"), ""),
        ("energy", TimeAxis("hours", start=0.0), "kWh"),
        ("late_jobs", TimeAxis("hours", start=0.0), ""),
    ],
)
def test_unit_follows_the_time_axis(name, clock, expected):
    assert PLAN_OBJECTIVES[name].get_unit(clock) == expected


def test_summaries_omit_uninformative_objectives():
    names = ["energy", "flowtime", "setup_time", "peak_power"]
    assert select_summary_objectives(SHOP, names, ["flowtime"]) == ["flowtime", "energy"]


def test_summaries_show_peak_power_under_a_power_limit():
    limited_shop = replace(SHOP, plant=replace(SHOP.plant, power_limit=10.0))
    assert select_summary_objectives(limited_shop, ["flowtime", "peak_power"], []) == ["peak_power"]
