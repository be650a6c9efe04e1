import math

import numpy as np
import pytest

from paretoshop.timing.calendar_index import create_calendar_index, find_next_open_time
from paretoshop.timing.energy import get_idle_power, meter_activity, meter_interval

# Open from 0 to 4 at the price 2, and from 10 at the price 5.
CALENDAR = create_calendar_index([(np.array([0.0, 10]), np.array([4, math.inf]), np.array([2.0, 5]))], [0])


def find_positions(calendar, *times):
    return [find_next_open_time(calendar, 0, time) for time in times]


def test_interval_uses_energy_only_in_open_time():
    assert meter_interval(CALENDAR, 3, *find_positions(CALENDAR, 1, 12)) == (3 * (3 + 2), 3 * (3 * 2 + 2 * 5))


def test_reversed_interval_uses_no_energy():
    assert meter_interval(CALENDAR, 3, *find_positions(CALENDAR, 12, 1)) == (0, 0)


def test_energy_has_no_cost_without_a_calendar():
    assert meter_interval(None, 3, *find_positions(None, 1, 12)) == (33, 0)


def test_activity_energy_has_no_rounding_error_from_its_start_time():
    assert meter_activity(CALENDAR, 3, 0.1, *find_positions(CALENDAR, 1e6, 1e6 + 0.1)).energy == 3 * 0.1


@pytest.mark.parametrize(
    ("has_worked", "on_from_start", "expected"), [(False, False, 0), (True, False, 2), (False, True, 2)]
)
def test_idle_power_applies_once_the_machine_is_on(has_worked, on_from_start, expected):
    assert get_idle_power(2, has_worked, on_from_start) == expected
