import math

import numpy as np
import pytest

from paretoshop.errors import InputError
from paretoshop.model import calendar_extent
from paretoshop.model.calendar import EVERY_DAY, Calendar, Shift
from paretoshop.model.calendar_extent import MAX_YEARS, build_calendar, extend_calendar, get_max_calendar_time
from paretoshop.model.shop import Machine, Plant
from paretoshop.model.time_axis import DAY, TimeAxis
from paretoshop.timing.calendar_index import compute_open_time


def create_plant(calendar):
    return Plant((Machine("M", calendar=calendar),), np.zeros((2, 2)), TimeAxis("days"))


HALF_DAY_PLANT = create_plant(Calendar((Shift(EVERY_DAY, 0, DAY / 2),)))


def test_sufficient_calendar_is_reused():
    calendar = build_calendar(HALF_DAY_PLANT, 0, 10)
    assert extend_calendar(HALF_DAY_PLANT, calendar, 10) is calendar


def test_extended_calendar_has_shifts_up_to_the_required_time():
    calendar = extend_calendar(HALF_DAY_PLANT, build_calendar(HALF_DAY_PLANT, 0, 10), 1000)
    assert calendar.valid_until >= 1000
    assert compute_open_time(calendar.calendar_index, 0, 0, 1000) == 500


def test_calendar_extends_into_the_past():
    calendar = extend_calendar(HALF_DAY_PLANT, build_calendar(HALF_DAY_PLANT, 0, 10), 10, since=-20)
    assert compute_open_time(calendar.calendar_index, 0, -20, 10) == 15


def test_calendar_extends_up_to_the_limit():
    max_time = get_max_calendar_time(HALF_DAY_PLANT)
    assert extend_calendar(HALF_DAY_PLANT, None, max_time).valid_until == max_time


def test_time_past_the_limit_is_rejected():
    with pytest.raises(InputError, match=f"more than {MAX_YEARS} years"):
        extend_calendar(HALF_DAY_PLANT, None, get_max_calendar_time(HALF_DAY_PLANT) + 1)


def test_calendar_without_repetition_has_no_limit():
    plant = create_plant(Calendar(downtime=((2, 5),)))
    assert extend_calendar(plant, None, 2 * get_max_calendar_time(plant)).valid_until == math.inf


def test_too_many_segments_are_rejected(monkeypatch):
    monkeypatch.setattr(calendar_extent, "MAX_SEGMENTS", 50)
    with pytest.raises(InputError, match="more than 50 segments"):
        build_calendar(HALF_DAY_PLANT, 0, 100)


def test_breakdowns_affect_only_the_second_calendar_of_a_machine():
    calendar = build_calendar(HALF_DAY_PLANT, 0, 10, lambda until: [np.array([[2.0, 4.0]])])
    assert [compute_open_time(calendar.calendar_index, index, 0, 10) for index in (0, 1)] == [5, 4]
