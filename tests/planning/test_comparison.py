import numpy as np
import pytest
from shops import create_settings, read_tables

import paretoshop
from paretoshop.planning.comparison_results import list_effects

ONE_STEP_TABLES = {
    "machines": [{"machine": "A", "group": "Presses", "power": 2}],
    "jobs": [{"job": name, "time": 4, "due": 4} for name in "xyz"],
}
ROUTED_TABLES = {
    "machines": [{"machine": "A", "group": "Saws"}, {"machine": "B"}],
    "jobs": [{"job": name, "due": 5, "product": "p"} for name in "xy"],
    "operations": [
        {"product": "p", "step": 1, "machine": "Saws", "time": 4, "requires": "Crew"},
        {"product": "p", "step": 2, "machine": "B", "time": 1},
    ],
    "secondary_resources": [{"resource": "Crew"}],
}


def compare_changes(tables, objectives="tardiness", **changes):
    variants = {name: paretoshop.read(tables, changes=rows) for name, rows in changes.items()}
    return paretoshop.compare(read_tables(tables), variants, objectives=objectives, evaluations=30_000)


def test_second_machine_reduces_the_tardiness_and_not_the_energy():
    result = compare_changes(ONE_STEP_TABLES, "tardiness,energy", press={"machines": [{"machine": "B", "power": 2}]})
    assert result.effects == (
        ("press", "tardiness", "", 12, 4, -8, 0, "better"),
        ("press", "energy", "", 24, 24, 0, 0, "no change"),
        ("press", "energy", "at equal tardiness", 24, 24, 0, 0, "no change"),
    )


def test_second_saw_helps_only_with_a_second_crew():
    saw = {"machines": [{"machine": "C", "group": "Saws"}]}
    result = compare_changes(
        ROUTED_TABLES, saw=saw, both=saw | {"secondary_resources": [{"resource": "Crew", "capacity": 2}]}
    )
    assert [(effect.base, effect.value, effect.verdict) for effect in result.effects] == [
        (4, 4, "no change"),
        (4, 1, "better"),
    ]
    assert all(paretoshop.check(front.shop, front.plans[0].schedule).valid for front in result.fronts.values())


def test_saturday_shift_avoids_the_wait_until_monday():
    tables = {
        "machines": [{"machine": "A"}],
        "jobs": [{"job": "x", "time": 12, "due": "2027-03-06 10:00"}],
        "shifts": [{"days": "Mon-Fri", "start": "08:00", "end": "16:00"}],
        "settings": create_settings(start="2027-03-05 08:00", time_unit="hours"),
    }
    result = compare_changes(tables, saturday={"shifts": [{"days": "Sat", "start": "08:00", "end": "16:00"}]})
    assert (result.effects[0].base, result.effects[0].value) == (50, 2)  # Monday 12:00, and Saturday 12:00


@pytest.mark.parametrize("tables", [ONE_STEP_TABLES, ROUTED_TABLES], ids=["one step", "routed"])
def test_variant_may_have_other_jobs(tables):
    changes = {"jobs": [{"job": "x", "change": "remove"}]}
    result = compare_changes(tables, cancelled=changes)
    assert (result.effects[0].base, result.effects[0].value) == ((12, 4) if tables is ONE_STEP_TABLES else (4, 0))


def test_identical_variant_has_no_effect_although_the_search_has_not_converged():
    shop = paretoshop.random_order_book(80, 4)
    result = paretoshop.compare(shop, {"same": shop}, evaluations=30_000)
    assert [effect.change for effect in result.effects] == [0, 0, 0]
    assert max(effect.noise for effect in result.effects) > 0
    assert result.notes == ("same: it is the same shop as the base",)


def test_new_machine_without_shifts_or_steps_is_reported():
    tables = ROUTED_TABLES | {
        "shifts": [{"machine": "A|B", "start": "00:00", "end": "16:00"}],
        "settings": create_settings(time_unit="hours"),
    }
    assert compare_changes(tables, new={"machines": [{"machine": "C"}]}).notes == (
        "new: no step can run on C; name it or its group in the operations",
        "new: NO SHIFT NAMES C, so it is always open",
    )


def test_change_is_judged_against_the_gains_of_the_last_round():
    final = [np.array([[10.0, 90], [30, 50]]), np.array([[4.0, 95], [9, 80], [30, 53]])]
    earlier = [np.array([[12.0, 91], [30, 52]]), np.array([[5.0, 95], [9, 82], [30, 55]])]
    assert list_effects("v", ("tardiness", "energy"), final, earlier) == [
        ("v", "tardiness", "", 10, 4, -6, 3, "better"),
        ("v", "energy", "", 50, 53, 3, 4, "within noise"),
        ("v", "energy", "at equal tardiness", 90, 80, -10, 3, "better"),
    ]


@pytest.mark.parametrize(
    ("variants", "message"),
    [
        ({}, "number of variants must be at least 1"),
        ({"Base": {}}, "cannot be named 'Base'"),
        ({"v": {"settings": create_settings(time_unit="days")}}, "measures time differently"),
        ({"v": {"settings": create_settings(horizon=5)}}, "variant 'v': "),
    ],
)
def test_invalid_variants_are_rejected(variants, message):
    shops = {name: read_tables(ONE_STEP_TABLES | tables) for name, tables in variants.items()}
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.compare(read_tables(ONE_STEP_TABLES), shops, evaluations=600)
