"""Lookup of open time and prices in machine calendars.

Work is measured in cumulative open time, which does not advance while a machine is closed. A `calendar` of None means
always open and no tariff; Numba then prunes the other branches, which leaves plain addition.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.runtime.arrays import Floats, Ints, Records, compute_offsets, create_records, define_record_type
from paretoshop.runtime.jit_helpers import Record, inline, signed, subroutine, unsigned
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

_RELATIVE_TOLERANCE = 1e-13

# An interval of open time at one price. The cumulative fields are those of the CalendarPosition at its start.
_SEGMENT = define_record_type(
    start="f8", end="f8", cumulative_open_time="f8", cumulative_open_time_at_end="f8", cumulative_price="f8", price="f8"
)
# The range of one calendar in `CalendarIndex.segments`, and the scales of its buckets.
_CALENDAR = define_record_type(first="i8", count="i8", start="f8", buckets_per_time="f8", buckets_per_open_time="f8")


class CalendarIndex(NamedTuple):
    segments: Records  # of all calendars, concatenated; the last segment of each is unbounded
    calendars: Records  # by machine
    # Each calendar has as many equal-width buckets as segments. These give the first segment of each bucket.
    segment_by_time: Ints
    segment_by_open_time: Ints


class CalendarPosition(NamedTuple):
    time: float
    cumulative_open_time: float
    cumulative_price: float  # the cost of a power of 1 over that open time
    segment: int  # the index of its segment or a nearby one, which usually saves the next search


def create_calendar_index(
    calendars: Sequence[tuple[Floats, Floats, Floats]], machine_calendars: Sequence[int]
) -> CalendarIndex:
    """Build the index, in which machine `m` uses `calendars[machine_calendars[m]]`.

    Each calendar is the starts, ends and prices of its segments, in order. The last end must be infinite.
    """
    segment_arrays = []
    headers = []
    time_buckets = []
    open_time_buckets = []
    offsets = compute_offsets([len(starts) for starts, _, _ in calendars])
    for first, (starts, ends, prices) in zip(offsets[:-1], calendars, strict=True):
        count = len(starts)
        lengths = (ends - starts)[:-1]
        open_times = np.append(0.0, lengths.cumsum())
        segments = create_records(
            _SEGMENT,
            count,
            start=starts,
            end=ends,
            cumulative_open_time=open_times,
            cumulative_open_time_at_end=np.append(open_times[1:], math.inf),
            cumulative_price=np.append(0.0, (lengths * prices[:-1]).cumsum()),
            price=prices,
        )
        segment_arrays.append(segments)
        buckets_per_time = (count - 1) / (starts[-1] - starts[0] or 1.0)
        buckets_per_open_time = (count - 1) / (open_times[-1] or 1.0)
        headers.append((first, count, starts[0], buckets_per_time, buckets_per_open_time))
        time_buckets.append(first + np.searchsorted((ends[:-1] - starts[0]) * buckets_per_time, np.arange(count)))
        open_time_buckets.append(first + np.searchsorted(open_times[1:] * buckets_per_open_time, np.arange(count)))
    return CalendarIndex(
        np.concatenate(segment_arrays, dtype=_SEGMENT),
        np.array(headers, _CALENDAR)[list(machine_calendars)],
        np.concatenate(time_buckets),
        np.concatenate(open_time_buckets),
    )


@inline
def _compute_tolerance(value: float) -> float:
    """Return the rounding error allowed in a sum of fractional durations, such as those that fill a shift."""
    return ROUNDING_TOLERANCE + _RELATIVE_TOLERANCE * abs(value)


@inline
def _get_segment_range(buckets: Ints, header: Record, bucket_position: float) -> tuple[int, int]:
    """Return the indices of the first and last segment that can contain `bucket_position`."""
    last = header.count - 1
    bucket = signed(min(bucket_position, last)) if bucket_position > 0 else 0
    high = buckets[unsigned(header.first + bucket + 1)] if bucket < last else header.first + last
    return buckets[unsigned(header.first + bucket)], high


@subroutine
def find_segment(calendar: CalendarIndex, machine_index: int, time: float) -> int:
    """Return the index of the segment that contains `time`, or of the next one if the machine is closed."""
    header = calendar.calendars[unsigned(machine_index)]
    search_time = time + _compute_tolerance(time)
    low, high = _get_segment_range(
        calendar.segment_by_time, header, (search_time - header.start) * header.buckets_per_time
    )
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if calendar.segments[unsigned(middle)].end <= search_time else (low, middle)
    return low


@subroutine
def _find_segment_by_open_time(calendar: CalendarIndex, machine_index: int, open_time: float) -> int:
    header = calendar.calendars[unsigned(machine_index)]
    low, high = _get_segment_range(calendar.segment_by_open_time, header, open_time * header.buckets_per_open_time)
    while low < high:
        middle = (low + high) >> 1
        is_before = calendar.segments[unsigned(middle)].cumulative_open_time_at_end < open_time
        low, high = (middle + 1, high) if is_before else (low, middle)
    return low


@inline
def _get_position_at_open_time(calendar: CalendarIndex, segment_index: int, open_time: float) -> CalendarPosition:
    segment = calendar.segments[unsigned(segment_index)]
    offset = max(0.0, open_time - segment.cumulative_open_time)
    return CalendarPosition(
        min(segment.start + offset, segment.end),
        open_time,
        segment.cumulative_price + offset * segment.price,
        segment_index,
    )


@inline
def _get_position_at_time(calendar: CalendarIndex, segment_index: int, time: float) -> CalendarPosition:
    segment = calendar.segments[unsigned(segment_index)]
    offset = max(0.0, time - segment.start)
    return CalendarPosition(
        max(time, segment.start),
        segment.cumulative_open_time + offset,
        segment.cumulative_price + offset * segment.price,
        segment_index,
    )


@inline
def find_next_open_time(calendar: CalendarIndex | None, machine_index: int, time: float) -> CalendarPosition:
    """Return the first position at or after `time` at which the machine is open."""
    if calendar is None:
        return CalendarPosition(time, time, 0.0, 0)
    return _get_position_at_time(calendar, find_segment(calendar, machine_index, time), time)


@inline
def find_next_open_time_near(
    calendar: CalendarIndex | None, machine_index: int, hint: CalendarPosition, time: float
) -> CalendarPosition:
    """Like `find_next_open_time`, without a search if `time` is in the segment of `hint`, an earlier position."""
    if calendar is None:
        return CalendarPosition(time, time, 0.0, 0)
    if time + _compute_tolerance(time) >= calendar.segments[unsigned(hint.segment)].end:
        return find_next_open_time(calendar, machine_index, time)
    if time == hint.time and time >= calendar.segments[unsigned(hint.segment)].start:
        return hint
    return _get_position_at_time(calendar, hint.segment, time)


@inline
def add_working_time(
    calendar: CalendarIndex | None, machine_index: int, start: CalendarPosition, duration: float
) -> CalendarPosition:
    """Return the position `duration` of open time after `start`. `duration` may be negative."""
    if calendar is None:
        return CalendarPosition(start.time + duration, start.cumulative_open_time + duration, 0.0, 0)
    segment = calendar.segments[unsigned(start.segment)]
    open_time = start.cumulative_open_time + duration
    if open_time < segment.cumulative_open_time_at_end and duration >= 0:
        return CalendarPosition(
            start.time + duration, open_time, start.cumulative_price + duration * segment.price, start.segment
        )
    segment_index = _find_segment_by_open_time(calendar, machine_index, open_time - _compute_tolerance(open_time))
    return _get_position_at_open_time(calendar, segment_index, open_time)


@inline
def subtract_working_time(
    calendar: CalendarIndex | None, machine_index: int, end: CalendarPosition, duration: float
) -> CalendarPosition:
    """Return the latest start from which `duration` of open time is complete by `end`."""
    if calendar is None:
        return CalendarPosition(end.time - duration, end.cumulative_open_time - duration, 0.0, 0)
    open_time = end.cumulative_open_time - duration
    segment_index = _find_segment_by_open_time(calendar, machine_index, open_time + _compute_tolerance(open_time))
    return _get_position_at_open_time(calendar, segment_index, open_time)


@inline
def compute_end_time(calendar: CalendarIndex | None, machine_index: int, start: float, duration: float) -> float:
    return add_working_time(calendar, machine_index, find_next_open_time(calendar, machine_index, start), duration).time


@inline
def compute_open_time(calendar: CalendarIndex | None, machine_index: int, start: float, end: float) -> float:
    """Return the open time from `start` to `end`; 0 if `end` comes first."""
    if calendar is None:
        return max(0.0, end - start)
    return (
        find_next_open_time(calendar, machine_index, end).cumulative_open_time
        - find_next_open_time(calendar, machine_index, start).cumulative_open_time
        if end > start
        else 0.0
    )


@inline
def get_price(calendar: CalendarIndex | None, machine_index: int, time: float) -> float:
    """Return the price at `time`, or at the next open time if the machine is closed."""
    if calendar is None:
        return 0.0
    return calendar.segments[unsigned(find_segment(calendar, machine_index, time))].price


def compute_cumulative_open_times(calendar: CalendarIndex, machine_index: int, times: Floats) -> Floats:
    """Return the cumulative open time at each of `times`."""
    header = calendar.calendars[machine_index]
    segments = calendar.segments[header.first : header.first + header.count]
    containing_segments = segments[np.searchsorted(segments["end"], times, side="right")]
    return containing_segments["cumulative_open_time"] + np.maximum(0.0, times - containing_segments["start"])
