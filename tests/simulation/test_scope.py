import pytest
from shops import read_dated_shop
from simulation_helpers import DAY_SHIFT, create_strict_machine

import paretoshop
from paretoshop.simulation.scope import relax_unsupported, remove_oversized_modes, require_supported

JOB = {"job": "a", "time": 1}
UNSUPPORTED_SHOPS = {
    "pinned jobs": {"jobs": [JOB | {"pinned_start": 3}]},
    "secondary resources": {"jobs": [JOB | {"requires": "Tool"}], "secondary_resources": [{"resource": "Tool"}]},
    "a power limit": {"jobs": [JOB | {"power": 1}], "settings": {"power_limit": 5}},
    "steps that are not splittable": {
        "jobs": [JOB | {"splittable": "no"}],
        "machines": [create_strict_machine()],
        "shifts": DAY_SHIFT,
    },
}


@pytest.mark.parametrize("feature", UNSUPPORTED_SHOPS)
@pytest.mark.parametrize("run", [paretoshop.simulate, paretoshop.Dispatcher, lambda shop, _: paretoshop.learn(shop)])
def test_unsupported_feature_is_rejected_by_name(feature, run):
    with pytest.raises(paretoshop.InputError, match=f"do not support {feature}"):
        run(read_dated_shop(**UNSUPPORTED_SHOPS[feature]), ("ECT", "FIFO"))


@pytest.mark.parametrize("feature", UNSUPPORTED_SHOPS)
def test_relaxed_shop_is_supported(feature):
    shop = relax_unsupported(read_dated_shop(**UNSUPPORTED_SHOPS[feature]))
    require_supported(shop)
    assert shop.routes.duration.tolist() == [1]


def test_shop_without_open_jobs_is_rejected():
    with pytest.raises(paretoshop.InputError, match="every job is done"):
        paretoshop.simulate(read_dated_shop([JOB | {"done": "yes"}]), ("ECT", "FIFO"))


@pytest.mark.parametrize(("duration", "expected_machines"), [(8, [0, 1]), (9, [1])])
def test_unsplittable_mode_must_fit_a_shift(duration, expected_machines):
    shifts = [{"machine": "A", "start": 22, "end": 6}]
    machines = [{"machine": "A"}, {"machine": "B"}]
    shop = read_dated_shop([{"job": "a", "time": duration, "splittable": "no"}], machines, shifts=shifts)
    assert remove_oversized_modes(shop).routes.machine.tolist() == expected_machines
