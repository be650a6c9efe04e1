"""Median operation durations, from which due dates and remaining work are computed."""

import numpy as np

from paretoshop.model.shop import Routes
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.jit import kernel


def compute_median_durations(routes: Routes) -> Floats:
    """Return each operation's median duration over its modes."""
    medians = np.empty(len(routes.operation_number))
    _fill_medians(routes.first_mode, routes.duration.copy(), medians)
    return medians


@kernel
def _fill_medians(first_mode: Ints, durations: Floats, medians: Floats) -> None:
    """Insertion-sort each operation's `durations` in place, and write the median to `medians`."""
    for operation in range(len(medians)):
        first = first_mode[operation]
        end = first_mode[operation + 1]
        for mode in range(first + 1, end):
            duration = durations[mode]
            index = mode
            while index > first and durations[index - 1] > duration:
                durations[index] = durations[index - 1]
                index -= 1
            durations[index] = duration
        medians[operation] = (durations[(first + end - 1) // 2] + durations[(first + end) // 2]) / 2
