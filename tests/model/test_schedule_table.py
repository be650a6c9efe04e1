import datetime as dt
import math

import pytest
from shops import read_dated_shop, read_tables

import paretoshop
from paretoshop import Activity
from paretoshop.model.schedule import PossibleDateSerial, attach_resource_use
from paretoshop.model.schedule_table import tabulate_schedule


def test_activities_survive_a_round_trip():
    zone = dt.timezone(dt.timedelta(hours=2))
    schedule = [
        Activity("A", "job", "a", 10, dt.datetime(2027, 3, 1, 6, 0, 0, 333_000), None),
        attach_resource_use(Activity("B", "service", "", None, 1.5, dt.datetime(2027, 3, 1, tzinfo=zone)), "Ann"),
        attach_resource_use(Activity("A", "setup", "b", None, 0, 2), ""),
    ]
    assert tabulate_schedule(schedule).list_activities() == schedule


def test_a_date_serial_is_rejected_after_a_round_trip():
    schedule = tabulate_schedule([Activity("M", "job", "a", None, PossibleDateSerial(46447), None)]).list_activities()
    with pytest.raises(paretoshop.InputError, match="how a spreadsheet stores 2027-03-01 00:00"):
        paretoshop.check(read_dated_shop([{"job": "a", "time": 1}]), schedule)


@pytest.mark.parametrize("times", [(0, math.nan), (math.nan, 1), (0, math.inf), (None, 1)])
def test_only_none_is_a_blank_time_and_only_for_an_end(times):
    shop = read_tables({"machines": [{"machine": "A"}], "jobs": [{"job": "a", "time": 1}]})
    with pytest.raises(paretoshop.InputError, match="must be a finite number"):
        paretoshop.check(shop, [Activity("A", "job", "a", None, *times)])
