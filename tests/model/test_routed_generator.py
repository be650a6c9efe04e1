import numpy as np
import pytest

import paretoshop

SIMULATED_FEATURES = "setups,transport,waits,assemblies,shifts,unsplittable,services,tariff"


def test_shop_has_the_requested_size_and_work_centres():
    shop = paretoshop.random_routed_shop(20, 7, 4)
    routes = shop.routes
    centres = {tuple(routes.machine[routes.get_modes(operation)]) for operation in range(80)}
    assert np.diff(routes.first_operation).tolist() == [4] * 20
    assert centres == {(0, 1, 2), (3, 4), (5, 6)}
    assert shop.plant.list_features() == []


def test_seed_determines_the_shop():
    digests = [paretoshop.random_routed_shop(9, 4, 3, features="all", seed=seed).digest() for seed in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]


def test_feature_does_not_change_the_routes():
    plain, full = (paretoshop.random_routed_shop(9, 4, 3, features=features).routes for features in ((), "all"))
    assert (plain.machine.tolist(), plain.duration.tolist()) == (full.machine.tolist(), full.duration.tolist())


@pytest.mark.parametrize("sizes", [(1, 1, 1), (20, 7, 4)])
def test_written_shop_reads_back_unchanged(tmp_path, sizes):
    shop = paretoshop.random_routed_shop(*sizes, features="all")
    paretoshop.write_shop(shop, tmp_path / "shop.json")
    read_shop = paretoshop.read(tmp_path / "shop.json")
    assert read_shop.list_coupling_features() == shop.list_coupling_features()
    assert read_shop.machines == shop.machines
    assert read_shop.routes.waits.tolist() == shop.routes.waits.tolist()


@pytest.mark.parametrize("features", ["", SIMULATED_FEATURES])
@pytest.mark.parametrize("sizes", [(30, 9, 5), (300, 20, 6)])
def test_dispatching_rule_leaves_some_jobs_late(sizes, features):
    shop = paretoshop.random_routed_shop(*sizes, features=features)
    validation = paretoshop.check(shop, paretoshop.simulate(shop, ("ECT", "ATC")).schedule)
    assert validation.valid
    assert 0.1 <= validation.objectives["late_jobs"] / len(shop.jobs) <= 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [({"steps": 0}, "steps must be at least 1"), ({"steps": 2, "features": "ovens"}, "unknown feature 'ovens'")],
)
def test_invalid_argument_is_rejected(options, message):
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.random_routed_shop(3, 3, **options)
