"""Progress of jobs."""

import pytest
from csv_shops import get_routings, read_csv_shop
from shops import read_dated_shop


@pytest.mark.parametrize(("header", "cell"), [("done", 17), ("done", "50%"), ("% done", 50), ("Done (%)", "50%")])
def test_done_as_a_count_or_percentage_reduces_the_duration(header, cell):
    assert read_dated_shop([{"job": "a", "quantity": 34, "unit_time": 1, header: cell}]).routes.remaining.tolist() == [
        17
    ]


@pytest.mark.parametrize(("done", "expected_minutes"), [("yes", 0), ("60", 40), ("25%", 40)])
def test_open_quantity_alone_has_progress_deducted_already(done, expected_minutes):
    shop = read_csv_shop(machines="machine / M", jobs=f"job,Open qty,Time (min/pc),done / A,40,1,{done}")
    assert get_routings(shop) == {"A": [{"M": expected_minutes}]}
