import math
import random

import numpy as np
import pytest

from paretoshop.model.calendar import ALWAYS_OPEN, EVERY_DAY, Calendar, Shift
from paretoshop.model.resources import Capacity, Resource
from paretoshop.model.shop import Plant
from paretoshop.model.time_axis import TimeAxis
from paretoshop.model.work_calendar import WorkCalendar

PLANT = Plant((), np.zeros((1, 1)), TimeAxis(unit="hours"))


def create_daily_calendar(start, end):
    return Calendar((Shift(EVERY_DAY, start * 3600, end * 3600),))


def create_operator(*shifts):
    return Resource("Ann", tuple(Capacity(1, create_daily_calendar(*shift)) for shift in shifts), True)


@pytest.mark.parametrize("seed", range(5))
def test_look_ups_equal_counting_hours(seed):
    """The machine is open from 6 to 20, and the operator from 4 to 9 and, over two shifts, from 12 to 22."""
    rng = random.Random(seed)
    calendar = WorkCalendar(PLANT, create_daily_calendar(6, 20), [create_operator((4, 9), (12, 16), (15, 22))])
    for _ in range(20):
        start = rng.randint(-500, 2000)
        duration = rng.randint(1, 400)
        hours = [hour for hour in range(start, start + 1000) if 6 <= hour % 24 < 9 or 12 <= hour % 24 < 20]
        end = hours[duration - 1] + 1
        parts, _ = calendar.clip_intervals(np.array([[start, end]], float))
        assert calendar.find_next_open_time(start) == hours[0]
        assert calendar.compute_work_end(start, duration) == end
        assert calendar.compute_open_time(start, end) == np.diff(parts).sum() == duration
        starts, ends = np.array([[start, end], [end, start]], float)
        assert calendar.compute_open_times(starts, ends).tolist() == [duration, 0]
        assert calendar.find_next_open_times(starts)[0] == hours[0]
        assert calendar.find_period_end(start) == next(hour + 1 for hour in hours if hour % 24 in (8, 19))


def test_work_ends_far_beyond_the_first_extent():
    assert WorkCalendar(PLANT, create_daily_calendar(8, 9)).compute_work_end(0, 1000) == 999 * 24 + 9


def test_work_without_common_hours_ends_after_the_maximum_time():
    calendar = WorkCalendar(PLANT, create_daily_calendar(6, 14), [create_operator((14, 22))])
    assert calendar.compute_work_end(0, 1) > calendar.max_time


def test_an_always_open_calendar_has_one_period():
    assert WorkCalendar(PLANT, ALWAYS_OPEN).find_period_end(5) == math.inf
