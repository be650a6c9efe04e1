"""The state of a machine after a prefix of its sequence, and its storage in a record."""

from typing import Any, NamedTuple

from numba.extending import overload

from paretoshop.planning.solvers.parallel_machines.time_totals import (
    TimeTotals,
    add_to_totals,
    compute_shifted_totals,
    load_totals,
    store_totals,
)
from paretoshop.runtime.jit import INLINE_OPTIONS, Record, inline


class ExtendedState(NamedTuple):
    """The state that only side constraints need. Without them it is NO_EXTENDED_STATE, and is compiled away."""

    # The calendar position of `MachineState.time`:
    cumulative_open_time: float
    cumulative_price: float
    segment: int
    activity_start: float  # of the latest activity
    last_job_end: float
    family: int
    cost: float
    moved: float
    violation: float


class MachineState(NamedTuple):
    time: float  # the end of the latest activity; after POWER_OFF, the end of the last job
    window_start: float  # of the next maintenance
    is_used: bool
    job_tardiness: float
    service_deviation: float
    energy: float
    late_jobs: float
    extended: ExtendedState
    totals: TimeTotals | None


NO_EXTENDED_STATE = ExtendedState(0.0, 0.0, 0, 0.0, 0.0, 0, 0.0, 0.0, 0.0)
STATE_FIELDS = dict.fromkeys(MachineState._fields[:-2], "f8") | {"is_used": "?"}
EXTENDED_STATE_FIELDS = dict.fromkeys(ExtendedState._fields, "f8") | {"segment": "i8", "family": "i8"}


def _load_extended_state(record: Record) -> ExtendedState:
    return ExtendedState(
        record.cumulative_open_time,
        record.cumulative_price,
        record.segment,
        record.activity_start,
        record.last_job_end,
        record.family,
        record.cost,
        record.moved,
        record.violation,
    )


def _store_extended_state(record: Record, extended: ExtendedState) -> None:
    record.cumulative_open_time = extended.cumulative_open_time
    record.cumulative_price = extended.cumulative_price
    record.segment = extended.segment
    record.activity_start = extended.activity_start
    record.last_job_end = extended.last_job_end
    record.family = extended.family
    record.cost = extended.cost
    record.moved = extended.moved
    record.violation = extended.violation


@overload(_load_extended_state, jit_options=INLINE_OPTIONS, strict=False)
def _select_load_implementation(record: Any) -> Any:
    return _load_extended_state if "violation" in record.fields else lambda record: NO_EXTENDED_STATE


@overload(_store_extended_state, jit_options=INLINE_OPTIONS, strict=False)
def _select_store_implementation(record: Any, extended: Any) -> Any:
    return _store_extended_state if "violation" in record.fields else lambda record, extended: None


@inline
def load_state(record: Record) -> MachineState:
    return MachineState(
        record.time,
        record.window_start,
        record.is_used,
        record.job_tardiness,
        record.service_deviation,
        record.energy,
        record.late_jobs,
        _load_extended_state(record),
        load_totals(record),
    )


@inline
def store_state(record: Record, state: MachineState) -> None:
    record.time = state.time
    record.window_start = state.window_start
    record.is_used = state.is_used
    record.job_tardiness = state.job_tardiness
    record.service_deviation = state.service_deviation
    record.energy = state.energy
    record.late_jobs = state.late_jobs
    _store_extended_state(record, state.extended)
    store_totals(record, state.totals)


@inline
def is_equivalent(state: MachineState, other: MachineState) -> bool:
    """Whether any suffix has the same timing after both states."""
    has_same_last_job = (state.extended.family == other.extended.family) & (
        state.extended.last_job_end == other.extended.last_job_end
    )
    has_same_times = (state.time == other.time) & (state.window_start == other.window_start)
    return has_same_times & (state.is_used == other.is_used) & has_same_last_job


@inline
def append_suffix(state: MachineState, start: MachineState, end: MachineState) -> MachineState:
    """Return `state` after the suffix that led from the equivalent state `start` to `end`."""
    return MachineState(
        end.time,
        end.window_start,
        end.is_used,
        state.job_tardiness + (end.job_tardiness - start.job_tardiness),
        state.service_deviation + (end.service_deviation - start.service_deviation),
        state.energy + (end.energy - start.energy),
        state.late_jobs + (end.late_jobs - start.late_jobs),
        ExtendedState(
            end.extended.cumulative_open_time,
            end.extended.cumulative_price,
            end.extended.segment,
            end.extended.activity_start,
            end.extended.last_job_end,
            end.extended.family,
            state.extended.cost + (end.extended.cost - start.extended.cost),
            state.extended.moved + (end.extended.moved - start.extended.moved),
            state.extended.violation + (end.extended.violation - start.extended.violation),
        ),
        add_to_totals(state.totals, compute_shifted_totals(start.totals, end.totals, 0.0)),
    )
