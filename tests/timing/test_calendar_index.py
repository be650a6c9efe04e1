"""The index against a count of unit time slots."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretoshop.timing.calendar_index import (
    add_working_time,
    compute_cumulative_open_times,
    compute_end_time,
    compute_open_time,
    create_calendar_index,
    find_next_open_time,
    find_next_open_time_near,
    get_price,
    subtract_working_time,
)
from paretoshop.timing.earliest_ends import compute_earliest_ends

HORIZON = 200  # later than any time that a test reaches
MACHINE_INDEX = 0

# For each segment: the closed time before it, its length and its price.
SEGMENTS = st.lists(st.tuples(st.integers(0, 5), st.integers(1, 6), st.integers(-1, 5)), min_size=1, max_size=8)
TIMES = st.integers(0, 60)
DURATIONS = st.integers(1, 30)


def build_calendar(segments):
    """Return the index, and the price of each open unit slot by its start."""
    gaps, lengths, prices = np.array(segments, float).T
    ends = np.cumsum(gaps + lengths)
    starts = ends - lengths
    ends[-1] = math.inf
    slot_prices = {
        slot: price
        for start, end, price in zip(starts, ends, prices, strict=True)
        for slot in range(int(start), int(min(end, HORIZON)))
    }
    # The calendar under test comes second, so that its segments have an offset.
    always_open = (np.zeros(1), np.full(1, math.inf), np.zeros(1))
    return create_calendar_index([always_open, (starts, ends, prices)], [1, 0]), slot_prices


def list_open_slots(slot_prices, start, end=HORIZON):
    return [slot for slot in slot_prices if start <= slot < end]


@given(SEGMENTS, TIMES)
def test_next_open_time_is_the_first_open_slot(segments, time):
    calendar, slot_prices = build_calendar(segments)
    assert find_next_open_time(calendar, MACHINE_INDEX, time).time == list_open_slots(slot_prices, time)[0]


@given(SEGMENTS, TIMES, DURATIONS, st.integers(0, 10))
def test_hint_does_not_change_the_next_open_time(segments, start, duration, delay):
    calendar, _ = build_calendar(segments)
    hint = add_working_time(calendar, MACHINE_INDEX, find_next_open_time(calendar, MACHINE_INDEX, start), duration)
    expected = find_next_open_time(calendar, MACHINE_INDEX, hint.time + delay)
    assert find_next_open_time_near(calendar, MACHINE_INDEX, hint, hint.time + delay) == expected


@given(SEGMENTS, TIMES)
def test_price_is_that_of_the_first_open_slot(segments, time):
    calendar, slot_prices = build_calendar(segments)
    assert get_price(calendar, MACHINE_INDEX, time) == slot_prices[list_open_slots(slot_prices, time)[0]]


@given(SEGMENTS, TIMES, TIMES)
def test_open_time_counts_the_open_slots(segments, start, end):
    calendar, slot_prices = build_calendar(segments)
    assert compute_open_time(calendar, MACHINE_INDEX, start, end) == len(list_open_slots(slot_prices, start, end))


@given(SEGMENTS, st.lists(TIMES))
def test_cumulative_open_times_count_the_earlier_slots(segments, times):
    calendar, slot_prices = build_calendar(segments)
    expected = [len(list_open_slots(slot_prices, 0, time)) for time in times]
    assert compute_cumulative_open_times(calendar, MACHINE_INDEX, np.array(times, float)).tolist() == expected


@given(SEGMENTS, TIMES, DURATIONS)
def test_cumulative_price_sums_the_used_slots(segments, time, duration):
    calendar, slot_prices = build_calendar(segments)
    start = find_next_open_time(calendar, MACHINE_INDEX, time)
    end = add_working_time(calendar, MACHINE_INDEX, start, duration)
    expected = sum(slot_prices[slot] for slot in list_open_slots(slot_prices, time)[:duration])
    assert end.cumulative_price - start.cumulative_price == expected


@given(SEGMENTS, TIMES, DURATIONS)
def test_subtracting_working_time_returns_to_the_start(segments, time, duration):
    calendar, _ = build_calendar(segments)
    start = find_next_open_time(calendar, MACHINE_INDEX, time)
    end = add_working_time(calendar, MACHINE_INDEX, start, duration)
    assert subtract_working_time(calendar, MACHINE_INDEX, end, duration) == start


@pytest.mark.kernel
@given(SEGMENTS, TIMES, DURATIONS)
def test_work_ends_with_its_last_open_slot(segments, release, duration):
    calendar, slot_prices = build_calendar(segments)
    ends = np.empty((1, 2))
    compute_earliest_ends(calendar, np.full(1, float(release)), np.full((1, 2), float(duration)), ends)
    assert ends.tolist() == [[list_open_slots(slot_prices, release)[duration - 1] + 1, release + duration]]


def test_rounding_error_does_not_move_work_to_the_next_shift():
    calendar = create_calendar_index([(np.array([0.0, 5.0]), np.array([0.3, math.inf]), np.zeros(2))], [0])
    assert compute_end_time(calendar, MACHINE_INDEX, 0.1, 0.2) == 0.3


def test_machine_without_a_calendar_is_always_open():
    assert compute_end_time(None, MACHINE_INDEX, 3.0, 4.0) == 7
