"""Dates and times in separate columns."""

import pytest
from shops import read_tables

import paretoshop


@pytest.mark.parametrize("date", [[], {}])
def test_json_container_beside_a_time_column_is_refused(date):
    tables = {
        "machines": [{"machine": "M"}],
        "jobs": [{"job": "a", "time": 1}],
        "downtime": [{"start": 1, "to": "6:00", "end": date}],
    }
    with pytest.raises(paretoshop.InputError, match=r"end .* is not a number or a date"):
        read_tables(tables)
