"""Side constraints as kernels read them: end limits, pins, the earlier plan and each machine's initial state.

The accessors take `side_constraints` as a separate argument so that Numba prunes their branches when it is None.
"""

import math
from typing import Any, NamedTuple

from numba import types
from numba.extending import overload

from paretoshop.planning.solvers.parallel_machines.machine_state import (
    EXTENDED_STATE_FIELDS,
    NO_EXTENDED_STATE,
    STATE_FIELDS,
    MachineState,
    load_state,
)
from paretoshop.planning.solvers.parallel_machines.time_totals import TIME_TOTAL_FIELDS
from paretoshop.runtime.arrays import Records, define_record_type
from paretoshop.runtime.jit import INLINE_OPTIONS, Record, inline, unsigned
from paretoshop.runtime.tolerances import TIME_TOLERANCE

NEW_JOB = -1  # as `earlier_machine` of a job that is not in the earlier plan
_MIN_VIOLATION = 1e-7  # smaller amounts are rounding errors

JOB_CONSTRAINTS = define_record_type(pinned_start="f8", earlier_start="f8", family="i4", earlier_machine="i4")
INITIAL_MACHINE_STATE = define_record_type(**STATE_FIELDS, **EXTENDED_STATE_FIELDS, end_limit="f8")
INITIAL_MACHINE_STATE_WITH_TOTALS = define_record_type(
    **STATE_FIELDS, **EXTENDED_STATE_FIELDS, **TIME_TOTAL_FIELDS, end_limit="f8"
)


class SideConstraints(NamedTuple):
    jobs: Records  # JOB_CONSTRAINTS; `pinned_start` is infinite for a job without a pin
    initial_states: Records  # INITIAL_MACHINE_STATE or INITIAL_MACHINE_STATE_WITH_TOTALS, by machine
    frozen_until: float
    tolerance: float  # by which a start may shift before its job counts as moved
    max_moves: float
    benefits_from_idle_time: bool  # to reach a lower price, or to keep a job at its earlier start
    has_setups: bool

    @property
    def has_pinned_starts(self) -> bool:
        return bool((self.jobs["pinned_start"] < math.inf).any())


@inline
def get_family(side_constraints: SideConstraints | None, job_index: int) -> int:
    if side_constraints is None:
        return 0
    return side_constraints.jobs[unsigned(job_index)].family


@inline
def is_idle_time_useful(side_constraints: SideConstraints | None) -> bool:
    if side_constraints is None:
        return False
    return side_constraints.benefits_from_idle_time


@inline
def exceeds_max_moves(side_constraints: SideConstraints | None, moved: float) -> bool:
    if side_constraints is None:
        return False
    return moved > side_constraints.max_moves


def _create_default_state(side_constraints: None, machine_index: int, machine: Record) -> MachineState:
    return MachineState(0.0, machine.last_end + machine.interval, False, 0.0, 0.0, 0.0, 0.0, NO_EXTENDED_STATE, None)


def _load_initial_state(side_constraints: SideConstraints, machine_index: int, machine: Record) -> MachineState:
    return load_state(side_constraints.initial_states[unsigned(machine_index)])


def get_initial_machine_state(
    side_constraints: SideConstraints | None, machine_index: int, machine: Record
) -> MachineState:
    if side_constraints is None:
        return _create_default_state(side_constraints, machine_index, machine)
    return _load_initial_state(side_constraints, machine_index, machine)


# The two states may differ in type, and Numba prunes a branch only if `side_constraints` is None.
@overload(get_initial_machine_state, jit_options=INLINE_OPTIONS, strict=False)
def _select_initial_state_implementation(side_constraints: Any, machine_index: Any, machine: Any) -> Any:
    return _create_default_state if side_constraints == types.none else _load_initial_state


@inline
def get_frozen_until(side_constraints: SideConstraints | None) -> float:
    if side_constraints is None:
        return -math.inf
    return side_constraints.frozen_until


@inline
def clip_violation(amount: float) -> float:
    return amount if amount > _MIN_VIOLATION else 0.0


@inline
def compute_overrun(side_constraints: SideConstraints | None, machine_index: int, end: float) -> float:
    if side_constraints is None:
        return 0.0
    return clip_violation(end - side_constraints.initial_states[unsigned(machine_index)].end_limit)


@inline
def compute_displacement(
    side_constraints: SideConstraints | None, machine_index: int, job_index: int, start: float
) -> tuple[float, float]:
    """Return 1 if the job has moved from the earlier plan, else 0; and its delay after its pinned start."""
    if side_constraints is None:
        return 0.0, 0.0
    job = side_constraints.jobs[unsigned(job_index)]
    is_shifted = abs(start - job.earlier_start) > side_constraints.tolerance + TIME_TOLERANCE
    is_moved = (job.earlier_machine != NEW_JOB) & ((job.earlier_machine != machine_index) | is_shifted)
    return 1.0 * is_moved, clip_violation(start - job.pinned_start)
