"""Date notations."""

import pytest
from csv_shops import read_csv_shop
from shops import read_dated_shop

import paretoshop


@pytest.mark.parametrize("text", ["32 Mar 27", "Feb 30 2027", "0 Jan 27"])
def test_day_that_does_not_exist_is_refused(text):
    with pytest.raises(paretoshop.InputError, match="not a date that exists"):
        read_csv_shop(jobs=f"job,time (h),due / A,1,{text}")


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-14 15:30",
        "2027-03-14T15:30:00",
        "2027-03-14T14:30:00Z",
        "2027-03-14 15:30+01:00",
        "2027/3/14 15:30",
        "14/03/2027 15:30",
        "3/14/27 3:30 PM",
        "14.03.2027 15.30",
        "14-Mar-27 15:30",
        "Sun 14/03/2027, 15:30",
        "March 14, 2027 3:30pm",
        "14. März 2027 15:30",
    ],
)
def test_date_notations_give_the_same_time(text):
    shop = read_dated_shop([{"job": "a", "time": 1, "due": text}], settings={"timezone": "europe/brussels"})
    assert shop.clock.format_iso(shop.jobs.due) == ["2027-03-14T15:30:00+01:00"]
