import openpyxl
import pytest
from checked_plans import create_activity
from shops import read_tables

import paretoshop

TABLES = {
    "machines": [
        {"machine": "Saw"},
        {"machine": "Lathe", "initial_family": "brass", "setup_requires": "Setter"},
    ],
    "jobs": [
        {"job": "shaft", "family": "steel", "due": 20, "goes_to": "stock"},
        {"job": "pump", "family": "steel", "due": 10, "after": "shaft"},
    ],
    "operations": [
        {"job": "shaft", "step": 10, "machine": "Saw", "time": 2, "Notes": "cut to 300"},
        {"job": "shaft", "step": 20, "machine": "Lathe", "time": 3, "wait": 4, "requires": "Chuck"},
        {"job": "pump", "step": 10, "machine": "Saw", "time": 1, "requires": "Setter"},
    ],
    "setups": [{"machine": "Lathe", "from": "brass", "to": "steel", "time": 1}],
    "transport": [{"from": "Saw", "to": "Lathe", "time": 1}],
    "secondary_resources": [{"resource": "Setter"}, {"resource": "Chuck"}],
}
SCHEDULE = [
    create_activity("Saw", "shaft", 10, 0, ""),
    create_activity("Lathe", "shaft", 20, 2, "Setter", "setup"),
    create_activity("Lathe", "shaft", 20, 3, "Chuck"),
    create_activity("Saw", "pump", 10, 10, "Setter"),
]


@pytest.fixture(scope="module")
def handout_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("handout") / "plan.xlsx"
    paretoshop.write_handout(read_tables(TABLES), SCHEDULE, path)
    return path


def read_columns(path, sheet_name, *names):
    header, *rows = openpyxl.load_workbook(path)[sheet_name].values
    return [tuple(row[header.index(name)] for name in names) for row in rows]


def test_work_list_shows_where_each_job_comes_from_and_goes_next(handout_path):
    columns = ("job", "step", "ready", "comes_from", "wait_after", "goes_to")
    assert read_columns(handout_path, "Saw", *columns) == [
        ("shaft", 10, 0, "IN", None, "Lathe"),
        ("pump", 10, 10, "order shaft", None, "OUT"),
    ]
    assert read_columns(handout_path, "Lathe", *columns)[1] == ("shaft", 20, 3, "Saw", 4, "order pump")


def test_setup_shows_both_families(handout_path):
    rows = read_columns(handout_path, "Lathe", "kind", "setup_from", "setup_to")
    assert rows == [("setup", "brass", "steel"), ("job", None, None)]


def test_resource_has_a_work_list_in_order_of_time(handout_path):
    rows = read_columns(handout_path, "Setter", "machine", "kind", "start")
    assert rows == [("Lathe", "setup", 2), ("Saw", "job", 10)]


def test_orders_sheet_has_a_row_for_each_job(handout_path):
    assert read_columns(handout_path, "orders", "job", "start", "completion", "late_by", "why_late", "route") == [
        ("shaft", 0, 10, None, None, "Saw > Lathe"),
        ("pump", 10, 11, 1, "waits for order shaft, until 10", "Saw"),
    ]


def test_input_column_does_not_replace_a_generated_one(handout_path):
    assert read_columns(handout_path, "Saw", "goes_to", "job's goes_to")[0] == ("Lathe", "stock")


def test_handout_is_valid_when_read_back(handout_path):
    assert paretoshop.check(read_tables(TABLES), paretoshop.read_schedule(handout_path)).violations == []


def test_work_list_carries_the_unread_columns_of_each_step(handout_path):
    assert read_columns(handout_path, "Saw", "Notes") == [("cut to 300",), (None,)]


def test_export_with_a_row_for_each_step_keeps_each_description(tmp_path):
    rows = [{"job": "x", "step": 1, "time": 1, "Notes": "rough"}, {"job": "x", "step": 2, "time": 1, "Notes": "fine"}]
    shop = read_tables({"machines": [{"machine": "A"}], "jobs": rows})
    schedule = [create_activity("A", "x", 1, 0), create_activity("A", "x", 2, 1)]
    paretoshop.write_handout(shop, schedule, tmp_path / "plan.xlsx")
    assert read_columns(tmp_path / "plan.xlsx", "A", "Notes") == [("rough",), ("fine",)]


def test_workbook_has_the_bottlenecks_and_the_loads(handout_path):
    assert read_columns(handout_path, "bottlenecks", "name", "share (%)")[0] == ("lead time", 100)
    loads = read_columns(handout_path, "load by period", "name", "start", "load", "capacity")
    assert [row[1:] for row in loads if row[0] == "Lathe" and row[2]] == [(start, 1, 1) for start in (2, 3, 4, 5)]
