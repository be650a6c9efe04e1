"""Progress and pins of the steps of routed jobs."""

import math

import numpy as np
import pytest
from csv_shops import get_hours, get_routings, read_csv_shop

from paretoshop import InputError

ROUTING = "job,step,machine,time (min) / A,10,Saw,100 / A,20,Drill,100 / A,30,Saw,100"
NAN = math.nan


def read_steps(header, cells, is_flat=False):
    """Read job A of 10 pieces and three steps of 100 minutes, with `cells` in the columns `header`."""
    rows = [f"{row},{cell}" for row, cell in zip(ROUTING.split(" / "), [header, *cells], strict=True)]
    if is_flat:
        return read_csv_shop(jobs=" / ".join([f"{rows[0]},quantity", *(f"{row},10" for row in rows[1:])]))
    return read_csv_shop(jobs="job,quantity / A,10", operations=" / ".join(rows))


def get_remaining_minutes(shop):
    return [minutes for step in get_routings(shop)["A"] for minutes in step.values()]


@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize(
    ("header", "cells", "expected_done", "expected_minutes"),
    [
        ("done", ["yes", 4, ""], [1, 0.4, NAN], [0, 60, 100]),
        ("done", ["", "40%", ""], [1, 0.4, NAN], [0, 60, 100]),
        ("Open qty", [0, 6, 10], [1, 0.4, 0], [0, 60, 100]),
        ("status", ["Completed", "In progress", "Not started"], [1, NAN, 0], [0, 100, 100]),
        ("done", [8, 3, 0], [0.8, 0, 0], [20, 70, 100]),
        ("done", [8, "", 3], [0.8, 0, 0], [20, 70, 70]),
        ("done,status", [",In progress", "3,In progress", ","], [0.3, 0, NAN], [70, 70, 100]),
        ("done", [0, 10, 0], [1, 1, 0], [0, 0, 100]),
    ],
)
def test_only_the_first_unfinished_step_is_under_way(header, cells, expected_done, expected_minutes, is_flat):
    shop = read_steps(header, cells, is_flat)
    np.testing.assert_allclose(shop.routes.done, expected_done)
    assert get_remaining_minutes(shop) == expected_minutes


def test_open_step_before_a_finished_one_is_noted():
    assert "open steps before a finished step count as finished: A" in read_steps("done", [0, 10, 0]).notes


@pytest.mark.parametrize(
    ("done", "expected_done", "expected_minutes"), [("yes", [1, 1, 1], 0), (0, [0, 0, 0], 100), (4, [0.4, 0, 0], 60)]
)
def test_done_of_a_job_applies_to_every_step(done, expected_done, expected_minutes):
    shop = read_csv_shop(jobs=f"job,quantity,done / A,10,{done}", operations=ROUTING)
    np.testing.assert_allclose(shop.routes.done, expected_done)
    assert get_remaining_minutes(shop) == [expected_minutes] * 3


def test_largest_open_quantity_replaces_a_missing_quantity():
    shop = read_csv_shop(jobs="job,step,machine,Time (min/pc),Open qty / A,1,Saw,1,0 / A,2,Drill,1,4 / A,3,Saw,1,10")
    assert get_remaining_minutes(shop) == [0, 4, 10]


def test_finished_step_needs_no_time_and_no_known_machine():
    jobs = "job,step,machine,time (min),status / A,1,Retired,5,Done / A,2,Saw,,Done / A,3,Drill,20,Open"
    assert get_routings(read_csv_shop(jobs=jobs)) == {"A": [{"Saw": 0}, {"Drill": 20}]}


@pytest.mark.parametrize("is_flat", [False, True])
def test_pins_apply_to_their_own_step(is_flat):
    shop = read_steps("pinned,pinned_machine,pinned_start", ["yes,,", ",Drill,", ",,2027-01-04 09:00"], is_flat)
    status = shop.routes.status
    assert status["pinned"].tolist() == [True, False, False]
    assert status["pinned_machine"].tolist() == [-1, 1, -1]
    np.testing.assert_array_equal(get_hours(shop, status["pinned_start"]), [NAN, NAN, 9])


def test_pins_of_a_job_apply_to_the_matching_steps():
    shop = read_csv_shop(jobs="job,pinned,pinned_machine,pinned_start / A,yes,Saw,2027-01-04 09:00", operations=ROUTING)
    status = shop.routes.status
    assert status["pinned"].all()
    assert status["pinned_machine"].tolist() == [0, -1, 0]
    np.testing.assert_array_equal(get_hours(shop, status["pinned_start"]), [9, NAN, NAN])


@pytest.mark.parametrize(
    ("jobs", "operations", "expected"),
    [
        ("job,pinned_machine / A,Drill", "job,step,machine,time (h) / A,1,Saw,1 / A,2,Saw,1", "can run no step"),
        ("job / A", "job,machine,time (h),pinned_machine / A,Saw,1,Saw / A,Drill,1,Drill", "a step has one"),
        ("job,product / A,P", "product,time (h),done / P,1,yes", "every job of this product"),
    ],
)
def test_ambiguous_status_is_an_error(jobs, operations, expected):
    with pytest.raises(InputError, match=expected):
        read_csv_shop(jobs=jobs, operations=operations)
