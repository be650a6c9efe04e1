"""The earliest end of each job on each machine. The other modules of `timing` have no kernel, and so need no Numba."""

import math

from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.jit import kernel
from paretoshop.timing.calendar_index import CalendarIndex, compute_end_time


@kernel
def compute_earliest_ends(calendar: CalendarIndex, release: Floats, duration: Floats, ends: Floats) -> None:
    """Fill `ends[job, machine]` with the end of each job if it starts at its release; inf where `duration` is."""
    for job_index in range(len(release)):
        for machine_index in range(duration.shape[1]):
            length = duration[job_index, machine_index]
            ends[job_index, machine_index] = (
                compute_end_time(calendar, machine_index, release[job_index], length) if length < math.inf else math.inf
            )
