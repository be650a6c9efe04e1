import numpy as np
import pytest

from paretoshop.io.tables.readers.logs.working_times import compute_working_times
from paretoshop.model.calendar import EVERY_DAY, Calendar, Shift
from paretoshop.model.time_axis import TimeAxis

HOUR = 3600.0
CALENDAR = Calendar((Shift(EVERY_DAY, 6 * HOUR, 14 * HOUR),), downtime=((56, 57),))


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (6, 14, 8),
        (13, 31, 2),  # paused overnight
        (14, 30, 0),
        (13, 15, 2),  # overtime
        (5, 7, 2),  # an early start
        (13, 29.5, 1),  # ended just before the next shift
        (14.5, 31, 1),  # started just after the shift
        (16, 19, 3),  # entirely outside the shift
        (55, 58, 2),  # downtime
        (13, 59, 13),
    ],
)
def test_working_time_is_open_time_plus_overtime(start, end, expected):
    intervals = np.array([[start, end]], float)
    assert compute_working_times(intervals, CALENDAR, TimeAxis("hours")).tolist() == [expected]
