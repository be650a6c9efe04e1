"""Rows of totals in an export."""

import pytest
from csv_shops import get_routings, read_csv_shop

import paretoshop


@pytest.mark.parametrize(
    "jobs",
    [
        "job,time (h) / A,1 / B,2 / Total,3",
        "job,time (h) / A,1 / B,2 / Report total,3",
        "job;time (h) / A;1,25 / B;2,5 / Summe:;3,75",
        "customer,job,time (h) / X,A,1 / Y,B,2 / Grand total,,3",
        "job,time (h),value / A,1,10 / B,2,20 / TOTAL,,30",
        "job,step,time (h) / A,1,1 / A,2,2 / A total,,3 / B,1,4 / B,2,1 / B total,,5 / Total,,8",
    ],
)
def test_a_labelled_row_with_a_sum_is_left_out(jobs):
    shop = read_csv_shop(jobs=jobs)
    assert shop.jobs.names == ("A", "B")
    assert any("left out this row of totals" in note for note in shop.notes)


def test_a_total_of_machines_is_left_out():
    shop = read_csv_shop(machines="machine,power / Saw,10 / Drill,5 / Total,15")
    assert [machine.name for machine in shop.machines] == ["Saw", "Drill"]


@pytest.mark.parametrize("jobs", ["job,time (h) / A,1 / Total,2", "job,machine,time (h) / A,Saw,1 / Total,Saw,1"])
def test_a_label_without_a_sum_or_with_a_machine_is_an_error(jobs):
    with pytest.raises(paretoshop.InputError, match="looks like a line of totals"):
        read_csv_shop(jobs=jobs)


def test_a_job_whose_name_contains_a_label_is_kept():
    assert list(get_routings(read_csv_shop(jobs="job,time (h) / A,1 / Total Oil 7,1 / B,3"))) == [
        "A",
        "Total Oil 7",
        "B",
    ]
