import dataclasses
import datetime as dt
import decimal
import json
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

import paretoshop
from paretoshop import InputError

MACHINES = [{"machine": "M"}]
JOB_ROWS = [{"job": "A", "time": 2, "due": 5.5}, {"job": "B", "time": 3, "due": None}]
JOB_COLUMNS = {"job": ["A", "B"], "time": [2, 3], "due": [5.5, None]}
JobTuple = namedtuple("JobTuple", JOB_COLUMNS)
JobRecord = dataclasses.make_dataclass("JobRecord", JOB_COLUMNS)


@pytest.fixture
def expected_digest(tmp_path):
    path = tmp_path / "shop.json"
    path.write_text(json.dumps({"machines": MACHINES, "jobs": JOB_ROWS}))
    return paretoshop.read(path).digest()


@pytest.mark.parametrize(
    "jobs",
    [
        JOB_ROWS,
        JOB_COLUMNS,
        [("job", "time", "due"), ("A", decimal.Decimal(2), 5.5), ("B", 3, float("nan"))],
        [JobTuple(**row) for row in JOB_ROWS],
        [JobRecord(**row) for row in JOB_ROWS],
        {"job": np.array(["A", "B"]), "time": np.array([2, 3]), "due": np.array([5.5, np.nan], np.float32)},
        pd.DataFrame(JOB_COLUMNS),
        pd.DataFrame(JOB_COLUMNS).convert_dtypes().set_index("job"),
        pd.DataFrame(JOB_COLUMNS).to_records(index=False),
    ],
)
def test_table_equals_its_json_file(jobs, expected_digest):
    assert paretoshop.read({"machines": MACHINES, "jobs": jobs}).digest() == expected_digest


def test_polars_frame_equals_its_json_file(expected_digest):
    frame = pytest.importorskip("polars").DataFrame(JOB_COLUMNS)
    assert paretoshop.read({"machines": MACHINES, "jobs": frame}).digest() == expected_digest


def test_unnamed_table_combines_with_a_file(tmp_path, expected_digest):
    (tmp_path / "machines.csv").write_text("machine\nM\n")
    assert paretoshop.read(tmp_path / "machines.csv", pd.DataFrame(JOB_COLUMNS)).digest() == expected_digest


@pytest.mark.parametrize(
    "due",
    [
        [dt.datetime(2027, 1, 4, 8), None],
        np.array(["2027-01-04T08:00", "NaT"], "datetime64[ns]"),
        pd.to_datetime(["2027-01-04 07:00", None], utc=True),
    ],
)
def test_dates_and_durations_are_converted(due):
    jobs = {"job": ["A", "B"], "time": pd.to_timedelta([90, 30], unit="min"), "due": due}
    settings = {"start": dt.datetime(2027, 1, 4, 6), "time_unit": "hours", "timezone": "Europe/Berlin"}
    shop = paretoshop.read({"machines": MACHINES, "jobs": jobs, "settings": settings})
    assert shop.jobs.due.tolist() == [2, np.inf]
    assert shop.routes.duration.tolist() == [1.5, 0.5]


@pytest.mark.parametrize(
    ("jobs", "message"),
    [
        ({"job": ["A", "B"], "time": [1, -2]}, "table jobs, entry 2: time '-2' must not be negative"),
        ({"job": ["A", "B"], "time": [1]}, "column 'time' has 1 values, but column 'job' has 2"),
        ({"job": {0: "A"}, "time": {0: 1}}, "column 'job' must be a list of values, not dict"),
        ([("job", "time"), ("A",)], "entry 1: expected 2 values"),
        (["A"], "entry 1: expected a row"),
        ([{"job": ("A", "B"), "time": 1}], "is not a name"),
        (7, "table jobs: expected a list of rows, a dict of columns or a data frame, not int"),
    ],
)
def test_invalid_table_raises_input_error(jobs, message):
    with pytest.raises(InputError, match=message):
        paretoshop.read({"machines": MACHINES, "jobs": jobs})


@pytest.mark.parametrize("source", [None, {}, [], ["shop.xlsx"], {"machines": MACHINES}])
def test_invalid_source_raises_input_error(source):
    with pytest.raises(InputError):
        paretoshop.read(source)
