import pytest
from shops import read_tables

import paretoshop
from paretoshop import Activity


@pytest.mark.parametrize("rule", ["firm", "strict"])
def test_retiming_does_not_repeat_maintenance_that_a_moved_job_forces(rule):
    machine = {"machine": "M", "service_every": 100, "service_window": 4, "service_duration": 2, "last_service": -90}
    jobs = [{"job": name, "time": 5} for name in "abcde"]
    shop = read_tables({"machines": [machine | {"service_rule": rule}], "jobs": jobs})
    starts = {"e": 0, "a": 1, "b": 5, "c": 9, "": 10, "d": 12}
    edited = [Activity("M", "job" if job else "service", job, None, start, None) for job, start in starts.items()]
    retimed = paretoshop.retime(shop, edited)
    assert paretoshop.check(shop, retimed).violations == []
    assert ([activity.kind for activity in retimed].count("service"), retimed[-1].end) == (1, 27)
