"""The part of a machine's state that only the objectives `flowtime` and `setup_time` need.

Without them it is None, and records lack its fields. Numba then compiles kernels that omit it, which are a tenth
faster. Problems that have it also have side constraints.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from numba.extending import overload

from paretoshop.runtime.jit import INLINE_OPTIONS, Record, inline

TIME_TOTAL_OBJECTIVES = ("flowtime", "setup_time")


class TimeTotals(NamedTuple):
    flowtime: float
    setup_time: float
    job_weight: float  # for estimating the flowtime after a shift


_ZERO_TOTALS = TimeTotals(0.0, 0.0, 0.0)
TIME_TOTAL_FIELDS = dict.fromkeys(TimeTotals._fields, "f8")


def needs_time_totals(objectives: Iterable[str]) -> bool:
    return any(name in TIME_TOTAL_OBJECTIVES for name in objectives)


@inline
def get_totals_or_zero(totals: TimeTotals | None) -> TimeTotals:
    if totals is None:
        return _ZERO_TOTALS
    return totals


@inline
def add_to_totals(totals: TimeTotals | None, added: TimeTotals) -> TimeTotals | None:
    if totals is None:
        return totals
    return TimeTotals(
        totals.flowtime + added.flowtime, totals.setup_time + added.setup_time, totals.job_weight + added.job_weight
    )


@inline
def compute_shifted_totals(start: TimeTotals | None, end: TimeTotals | None, shift: float) -> TimeTotals:
    """Return the totals of the segment from `start` to `end`, if each of its jobs ends `shift` later."""
    before = get_totals_or_zero(start)
    after = get_totals_or_zero(end)
    job_weight = after.job_weight - before.job_weight
    flowtime = after.flowtime - before.flowtime + shift * job_weight
    return TimeTotals(flowtime, after.setup_time - before.setup_time, job_weight)


def _read_fields(record: Record) -> TimeTotals:
    return TimeTotals(record.flowtime, record.setup_time, record.job_weight)


def load_totals(record: Record) -> TimeTotals | None:
    return _read_fields(record) if "flowtime" in record.dtype.fields else None


def store_totals(record: Record, totals: TimeTotals | None) -> None:
    record.flowtime, record.setup_time, record.job_weight = get_totals_or_zero(totals)


@overload(load_totals, jit_options=INLINE_OPTIONS, strict=False)
def _select_load_implementation(record: Any) -> Any:
    return _read_fields if "flowtime" in record.fields else lambda record: None


@overload(store_totals, jit_options=INLINE_OPTIONS, strict=False)
def _select_store_implementation(record: Any, totals: Any) -> Any:
    return store_totals if "flowtime" in record.fields else lambda record, totals: None
