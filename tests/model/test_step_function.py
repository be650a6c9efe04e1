import numpy as np

from paretoshop.model.calendar import EVERY_DAY, Calendar, Shift
from paretoshop.model.resources import Capacity, Resource
from paretoshop.model.step_function import compute_capacity, sum_segments
from paretoshop.model.time_axis import TimeAxis

FUNCTION = sum_segments(np.array([[0, 4, 2], [4, 6, 2], [3, 3.5, 5], [9, 8, 1]]))


def test_segments_add_up_and_equal_levels_merge():
    assert (FUNCTION.times.tolist(), FUNCTION.levels.tolist()) == ([0, 3, 3.5, 6], [2, 7, 2, 0])


def test_the_peak_ignores_steps_up_to_the_minimum_duration():
    assert (FUNCTION.find_peak(), FUNCTION.find_peak(0.5)) == (7, 2)


def test_integrals_are_constant_outside_the_steps():
    assert FUNCTION.compute_integrals(np.array([-1, 3.25, 20])).tolist() == [0, 7.75, 14.5]


def test_capacities_add_up_while_their_calendars_are_open():
    day_shift = Capacity(2, Calendar((Shift(EVERY_DAY, 8 * 3600, 16 * 3600),)))
    resource = Resource("Operators", (day_shift, Capacity(1, Calendar(downtime=((10, 20),)))))
    capacity = compute_capacity(resource, TimeAxis(unit="hours"), 5, 24)
    assert list(zip(*capacity, strict=True)) == [(5, 1), (8, 3), (10, 2), (16, 0), (20, 1), (24, 0)]
