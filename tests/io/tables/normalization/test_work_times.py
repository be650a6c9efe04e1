"""Durations from the columns that exports have: setup and run times, cycles, rates, units and percentages."""

import pytest
from csv_shops import get_routings, read_csv_shop

import paretoshop

ONE_MACHINE = "machine / M"


@pytest.mark.parametrize(
    ("headers", "cells", "expected_minutes"),
    [
        ("Setup (h),Run time (min/pc)", "0.5,2", 230),
        ("Setup time (min),Run time (min)", "15,60", 75),
        ("setup_min,run_min_per_pc", "15,2", 215),
        ("Cycle time (s),Cavities", "60,8", 13),
        ("Time (min/batch),Batch size", "40,30", 160),
        ("Time (min/pc),Cavities", "1,4", 100),
        ("Time (min/100 pcs)", "45", 45),
        ("Time (min/order)", "45", 45),
        ("Minutes per piece", "3", 300),
        ("Hours", "2", 120),
        ("Duration in minutes", "2", 2),
        ("DurationHours", "2", 120),
        ("Pieces per hour", "400", 15),
        ("Rate (pcs/min),Setup (min)", "4,5", 30),
        ("Speed (pcs/h)", "50", 120),
        ("Duration,Unit", "90,min", 90),
        ("Duration,Time unit", "2,min/pc", 200),
        ("Duration (h),Efficiency", "1,80%", 75),
        ("Duration (h:mm)", "1:30", 90),
        ("Duration (mm:ss)", "1:30", 1.5),
        ("M (s/pc)", "30", 50),
        ("Time (min/pc),Open qty", "1,40", 40),
        ("Time (min/pc),% complete", "1,25", 75),
        ("Cycle time (s),Cavities,Qty completed", "60,8,95", 1),
    ],
)
def test_time_columns_give_the_duration_of_100_pieces(headers, cells, expected_minutes):
    shop = read_csv_shop(machines=ONE_MACHINE, jobs=f"job,Qty,{headers} / A,100,{cells}")
    assert get_routings(shop) == {"A": [{"M": pytest.approx(expected_minutes)}]}


@pytest.mark.parametrize(
    ("header", "cell"),
    [("Speed (%)", "50"), ("speed", "50%"), ("Efficiency", "50"), ("Efficiency", "0.5"), ("Efficiency %", "50")],
)
def test_speed_of_50_percent_doubles_the_duration(header, cell):
    assert get_routings(read_csv_shop(machines=f"machine,{header} / M,{cell}")) == {"A": [{"M": 120}]}


def test_output_rate_of_a_machine_times_jobs_that_have_a_quantity_only():
    shop = read_csv_shop(machines="machine,Speed (pcs/h) / M,200 / N,50 / O,", jobs="job,qty / A,100")
    assert get_routings(shop) == {"A": [{"M": 30, "N": 120}]}


def test_mapped_header_keeps_a_unit_among_its_words():
    shop = read_csv_shop({"Hours required": "time"}, machines=ONE_MACHINE, jobs="job,Hours required / A,2")
    assert get_routings(shop) == {"A": [{"M": 120}]}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"jobs": "job,qty,Time (s),Cavities / A,800,30,8"}, "one batch or for the whole order"),
        ({"jobs": "job,qty,Time (min/batch) / A,800,30"}, "no column named batch_size"),
        ({"jobs": "job,Time (h:mm) / A,1.30"}, "type it like 1:30"),
        ({"jobs": "job,time / A,1:30", "settings": "setting,value / time_unit,minutes"}, "or minutes and seconds"),
        ({"machines": "machine,Speed (%) / M,0.85"}, "a factor or a percentage"),
        ({"machines": "machine,Speed (pcs/h) / M,200"}, "this rate is unused"),
    ],
)
def test_ambiguous_duration_is_refused(tables, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_csv_shop(**tables)
