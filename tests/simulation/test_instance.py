import pytest
from shops import read_dated_shop
from simulation_helpers import create_jobs

import paretoshop
from paretoshop.simulation.instance import create_instance


def test_pinned_jobs_are_rejected():
    with pytest.raises(paretoshop.InputError, match="do not support pinned jobs"):
        paretoshop.simulate(read_dated_shop([{"job": "a", "time": 1, "pinned_start": 3}]), ("PT", "PT"))


@pytest.mark.parametrize("warmup", [-1, 2])
def test_a_warmup_out_of_range_is_rejected(warmup):
    with pytest.raises(paretoshop.InputError, match=f"warmup must be from 0 to 1.*not {warmup}"):
        create_instance(read_dated_shop(create_jobs(1, 2)), warmup)
