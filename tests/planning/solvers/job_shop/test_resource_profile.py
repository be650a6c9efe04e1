import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from paretoshop.planning.solvers.job_shop.problem import CAPACITY, NO_CALENDAR, RESOURCE, Resources
from paretoshop.planning.solvers.job_shop.resource_profile import (
    NO_CONFLICT,
    create_profile,
    find_conflict_end,
    record_profile_position,
    reserve_interval,
    reset_profile,
    rewind_profile,
)

HORIZON = 40
CAPACITY_CHANGE = 15
intervals = st.tuples(st.integers(0, 20), st.integers(1, 8), st.sampled_from([0.5, 1.0, 2.0]))


def create_pool(max_reservations=20):
    """The capacity rises from 2 to 3 at CAPACITY_CHANGE. The functions run uncompiled."""
    capacities = np.array([(-np.inf, 2.0), (CAPACITY_CHANGE, 3.0), (np.inf, 0.0)], CAPACITY)
    records = np.array([(NO_CALENDAR, 0, 2)], RESOURCE)
    resources = Resources(None, None, None, records, capacities, None, [], False)
    profile = create_profile(np.array([max_reservations]), max_reservations)
    reset_profile(resources, profile)
    return resources, profile


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(intervals, max_size=8), st.lists(intervals, max_size=4), intervals)
def test_conflicts_equal_those_counted_for_each_unit_of_time(kept, undone, query):
    resources, profile = create_pool()
    for position, (start, duration, amount) in enumerate([*kept, *undone]):
        reserve_interval(profile, 0, start, start + duration, amount, position)
        record_profile_position(profile, position + 1)
    rewind_profile(profile, len(kept))
    free = np.where(np.arange(HORIZON) < CAPACITY_CHANGE, 2.0, 3.0)
    for start, duration, amount in kept:
        free[start : start + duration] -= amount
    start, duration, amount = query
    shortages = [time for time in range(start, start + duration) if free[time] < amount]
    expected = NO_CONFLICT
    if shortages:
        expected = next(time for time in range(shortages[-1], HORIZON) if free[time] >= amount)
    assert find_conflict_end(None, resources, profile, 0, NO_CALENDAR, start, start + duration, amount) == expected


def test_reservation_beyond_the_allocation_is_flagged():
    _, profile = create_pool(max_reservations=1)
    for start in (0, 10, 20):
        reserve_interval(profile, 0, start, start + 1, 1.0, 0)
    assert profile.state[0].has_overflowed
