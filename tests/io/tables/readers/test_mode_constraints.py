"""Waits, and steps that may not pause."""

import pytest
from csv_shops import get_hours, read_csv_shop


@pytest.mark.parametrize(("header", "cell"), [("wait (min)", 120), ("Cure time (h)", 2), ("Drying", "2 h")])
def test_wait_is_read_from_common_headers(header, cell):
    shop = read_csv_shop(jobs=f"job,machine,time (h),{header} / A,Saw,1,{cell} / B,Saw,1,")
    assert get_hours(shop, shop.routes.wait) == [2, 0]


def test_cells_of_a_job_are_defaults_for_its_steps():
    shop = read_csv_shop(
        jobs="job,wait (h),splittable / A,5,no",
        operations="job,step,machine,time (h),wait (h),splittable / A,1,Saw,1,2,yes / A,2,Saw,1,, / A,3,Saw,1,,",
    )
    assert shop.routes.wait.tolist() == [2, 0, 5]
    assert shop.routes.is_splittable.tolist() == [True, False, False]


def test_neutral_cells_leave_the_shop_unchanged():
    shop = read_csv_shop(jobs="job,time (h),wait,splittable,requires,after / A,1,0,yes,,")
    assert not shop.list_coupling_features()
    assert shop.digest() == read_csv_shop().digest()
