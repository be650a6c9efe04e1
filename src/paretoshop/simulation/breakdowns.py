"""Random breakdowns. They are drawn in elapsed time, so every rule pair meets the same ones (common random numbers)."""

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.model.calendar_extent import MAX_SEGMENTS
from paretoshop.model.shop import Shop
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.seeds import create_random_stream

_EXTRA_SAMPLE_COUNT = 16  # added to the expected count, so that one draw usually suffices


def draw_breakdowns(shop: Shop, machine_index: int, until: float) -> Floats:
    """Return a row of start and end for each breakdown that starts before `until`. A later `until` only adds rows."""
    machine = shop.machines[machine_index]
    seed, purpose, instance_index = shop.breakdown_seed
    if not machine.breakdowns:
        return np.zeros((0, 2))
    means = np.array([machine.breakdowns.mean_uptime, machine.breakdowns.duration])
    count = until / means.sum() + _EXTRA_SAMPLE_COUNT
    if count > MAX_SEGMENTS / len(shop.machines):
        raise InputError(
            f"machine {quote_value(machine.name)} would break down {count:,.0f} times; check its breakdown_every"
        )
    while True:
        count *= 2
        rng = create_random_stream(seed, f"{purpose} breakdowns", instance_index, machine_index)
        intervals = (rng.exponential(size=(int(count), 2)) * means).cumsum().reshape(-1, 2)
        if intervals[-1, 0] > until:
            return intervals[intervals[:, 0] < until]
