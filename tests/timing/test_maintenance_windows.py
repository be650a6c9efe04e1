import math
from types import SimpleNamespace

import numpy as np
import pytest

from paretoshop.timing.calendar_index import create_calendar_index, find_next_open_time
from paretoshop.timing.maintenance_windows import (
    ELAPSED,
    FIXED,
    RUNNING,
    compute_deviation,
    compute_next_window,
    compute_window_after_job,
    compute_window_after_pause,
    is_maintenance_due,
    is_overdue,
    must_precede_work,
)

# Closed from 20 to 30.
CALENDAR = create_calendar_index([(np.array([0.0, 30]), np.array([20, math.inf]), np.zeros(2))], [0])


@pytest.mark.parametrize(("basis", "expected"), [(ELAPSED, 114), (RUNNING, 114), (FIXED, 110)])
def test_next_window_counts_from_the_maintenance_end_unless_fixed(basis, expected):
    assert compute_next_window(basis, window_start=10, maintenance_end=14, interval=100) == expected


@pytest.mark.parametrize(
    ("basis", "ready_time", "expected"), [(RUNNING, 4, 13), (RUNNING, 10, 10), (ELAPSED, 4, 10), (FIXED, 4, 10)]
)
def test_pause_delays_only_a_future_window_on_the_running_basis(basis, ready_time, expected):
    assert compute_window_after_pause(basis, 10, ready_time, pause_end=ready_time + 3) == expected


@pytest.mark.parametrize(("remaining", "expected"), [(3, 18), (7, 32), (12, 37)])
def test_running_window_opens_after_the_remaining_processing(remaining, expected):
    start = find_next_open_time(CALENDAR, 0, 15)
    end = find_next_open_time(CALENDAR, 0, 35)
    assert compute_window_after_job(CALENDAR, 0, RUNNING, 15 + remaining, 15, start, end) == expected


@pytest.mark.parametrize(("start", "end", "expected"), [(7, 9, 3), (10, 15, 0), (15, 17, 2), (30, 32, 7)])
def test_deviation_is_the_open_time_outside_the_window(start, end, expected):
    assert compute_deviation(CALENDAR, 0, ELAPSED, 10, 5, start, start, end) == expected


def test_deviation_before_a_running_window_is_the_remaining_processing():
    assert compute_deviation(None, 0, RUNNING, 10, 5, ready_time=4, start=50, end=52) == 6


@pytest.mark.parametrize(
    ("basis", "time", "expected"), [(ELAPSED, 15 + 1e-12, False), (ELAPSED, 16, True), (RUNNING, 16, False)]
)
def test_maintenance_is_overdue_once_its_window_has_closed(basis, time, expected):
    assert is_overdue(basis, window_start=10, window_length=5, ready_time=4, time=time) == expected


@pytest.mark.parametrize(("last_job_end", "expected"), [(9, False), (10 + 1e-12, False), (11, True)])
def test_maintenance_is_due_if_its_window_opens_before_the_last_job_ends(last_job_end, expected):
    assert is_maintenance_due(last_job_end, window_start=10) == expected


@pytest.mark.parametrize(("work_end", "expected"), [(9, False), (13, False), (14, True)])
def test_strict_maintenance_precedes_work_that_would_make_it_late(work_end, expected):
    maintenance = SimpleNamespace(basis=ELAPSED, window=5, duration=2)
    assert must_precede_work(None, 0, maintenance, 10, 0, find_next_open_time(None, 0, work_end)) == expected
