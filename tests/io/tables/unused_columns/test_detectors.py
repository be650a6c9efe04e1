"""Columns of ERP exports that are read correctly or stop the run, but are never silently dropped."""

import pytest
from csv_shops import get_routings, read_csv_shop

import paretoshop


@pytest.mark.parametrize(
    ("header", "table", "text"),
    [
        ("Setup time", "jobs", "job,qty,time (h),Setup time (min/pc) / A,10,1,2"),
        ("Base qty", "jobs", "job,qty,time (min/pc),Base qty / A,100,30,10"),
        ("Output per stroke", "jobs", "job,qty,Cycle time (s),Output per stroke / A,100,60,4"),
        ("Shipped", "jobs", "job,time (h),Shipped / A,1,yes / B,1,no"),
        ("Completed on", "jobs", "job,time (h),due,Completed on / A,1,2027-01-05,2027-01-02 / B,1,2027-01-05,"),
        ("Time zone", "jobs", "job,time (h),due,Time zone / A,1,2027-01-05 10:00,UTC"),
        ("Power unit", "machines", "machine,power,Power unit / Saw,5000,W"),
        ("Capacity", "machines", "machine,Capacity (pcs) / Saw,2"),
        ("Type", "shifts", "days,start,end,Type / Mon,08:00,16:00,Work / Mon,12:00,13:00,Break"),
        ("W", "shifts", "start,end,M,T,W,T,F,S,S / 06:00,14:00,1,1,1,1,1,0,0"),
    ],
)
def test_decisive_column_stops_the_run(header, table, text):
    with pytest.raises(paretoshop.InputError, match=f"the column '{header}.*is not read"):
        read_csv_shop(**{table: text})


@pytest.mark.parametrize("header", ["Stage", "Operation description"])
def test_named_steps_do_not_become_alternatives(header):
    with pytest.raises(paretoshop.InputError, match="successive steps"):
        read_csv_shop(jobs="job / A", operations=f"job,{header},machine,time (h) / A,Cut,Saw,1 / A,Bore,Drill,1")


@pytest.mark.parametrize(
    "tables",
    [
        {"jobs": "job,machine,qty,Cycle time (s),Parts/cycle / A,Saw,240,60,4"},
        {"jobs": "Reference,Work Center,Expected Duration (min),State / A,Saw,60,confirmed / B,Saw,5,cancel"},
        {"jobs": "job,machine,time (h),State,PO date / A,Saw,1,Ohio,2026-12-01"},
        {"machines": "machine,Cost per hour / Saw,40"},
        {"machines": "machine / Saw", "shifts": "start,end,Supervisor / 06:00,14:00,Sam"},
    ],
)
def test_export_is_read_without_a_mapping(tables):
    assert get_routings(read_csv_shop(**tables)) == {"A": [{"Saw": 60}]}
