"""Scenario files, and the shops that generators draw."""

import numpy as np
import pytest
from shops import get_routes

import paretoshop


def test_scenario_draws_jobs_for_the_given_plant(tmp_path):
    (tmp_path / "plant.csv").write_text("machine,speed\nA,1\nB,2\nC,4\n")
    text = 'plant = "plant.csv"\njobs = 3000\nmean_gap = 5\noperations = [1, 3]\neligible = [2, 9]\nworkload = [8, 8]\n'
    (tmp_path / "a.toml").write_text(
        text + "weights = [1, 5]\nweight_shares = [3, 1]\ndue_factor = 2\ndue_per_step = 7"
    )
    shop = paretoshop.read(tmp_path / "a.toml").draw()
    operations = [operation for route in get_routes(shop).values() for operation in route]
    assert {mode for operation in operations for mode in operation} == {("A", 8), ("B", 4), ("C", 2)}
    assert (
        len({tuple(operation) for operation in operations}) == 12
    )  # two or three machines, in every order, and none twice
    np.testing.assert_allclose(shop.jobs.due - shop.jobs.release, 14 * np.diff(shop.routes.first_operation))
    assert (shop.jobs.release[-1] / 3000, shop.jobs.weight.mean()) == pytest.approx((5, 2), rel=0.06)


def test_due_dates_follow_the_median_durations():
    shop = paretoshop.Scenario(jobs=30).draw()
    work = [
        sum(np.median([time for _, time in operation]) for operation in route) for route in get_routes(shop).values()
    ]
    np.testing.assert_allclose(shop.jobs.due - shop.jobs.release, 1.5 * np.array(work))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("jobz = 5\nspeed = [3, 1]", "(?s)speed.*lower end.*Did you mean jobs"),
        ("jobs = 5\nwarmup = 5\nmean_gap = 1\nutilisation = 0.5", "(?s)not both.*less than jobs"),
        ("jobs = 19000000", "the limit is"),
        ("mean_gap = nan", "mean_gap"),
        ("jobs = ", "not valid TOML"),
    ],
)
def test_invalid_scenario_file_is_refused(text, message, tmp_path):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.read(tmp_path / "a.toml")


def test_scenario_constructor_validates_its_arguments():
    with pytest.raises(paretoshop.InputError, match="eligible must be at least 1"):
        paretoshop.Scenario(eligible=(0, 3))


def test_random_order_book_values_are_within_their_ranges():
    shop = paretoshop.random_order_book(3000, 40)
    maintenance_plans = [machine.maintenance for machine in shop.machines]
    assert (shop.routes.duration.min(), shop.routes.duration.max()) == (1, 100)
    assert (shop.routes.power.min(), shop.routes.power.max()) == (2, 10)
    assert all(
        80 <= maintenance.interval <= 160
        and 10 <= maintenance.duration <= 30
        and 10 <= maintenance.window - maintenance.duration <= 40
        for maintenance in maintenance_plans
    )
    assert (shop.jobs.due >= shop.routes.duration.reshape(3000, 40).min(axis=1)).all()
