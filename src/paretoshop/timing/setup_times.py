"""Sequence-dependent setup times between job families."""

from typing import NamedTuple

from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.jit_helpers import inline, unsigned

NO_FAMILY = -1  # of a machine that has processed no job, and needs no setup
UNKNOWN_FAMILY = -2  # after a job that the tables no longer list; the longest setup into a family is charged


class SetupTimes(NamedTuple):
    """Families are indices. Those named in the setups table come first; all others share one row and column."""

    times: Floats  # [table, from family, to family], with an extra last row for UNKNOWN_FAMILY
    table_index: Ints  # by machine; machines with the same rows share a table


@inline
def get_setup_time(setups: SetupTimes | None, machine_index: int, from_family: int, to_family: int) -> float:
    if setups is None:
        return 0.0
    shared_index = setups.times.shape[2] - 1
    if (from_family == NO_FAMILY) | ((from_family == to_family) & (to_family >= shared_index)):
        return 0.0
    table_index = unsigned(setups.table_index[unsigned(machine_index)])
    row = shared_index + 1 if from_family == UNKNOWN_FAMILY else min(from_family, shared_index)
    return setups.times[table_index, unsigned(row), unsigned(min(to_family, shared_index))]
