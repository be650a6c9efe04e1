"""Routings under other headers, and in one sheet with a row for each step."""

import pytest
from csv_shops import get_hours, get_routings, read_csv_shop

import paretoshop

SAW_THEN_DRILL = [{"Saw": 30}, {"Drill": 20}]


@pytest.mark.parametrize("header", ["Op no", "Op.", "Seq", "Sequence no.", "Operation", "Oper. seq. no", "Vorgang"])
@pytest.mark.parametrize("steps", [("10", "20"), ("0010", "0020"), ("OP10", "OP20")])
def test_step_header_and_codes_order_the_operations(header, steps):
    operations = f"job,{header},machine,time (min) / A,{steps[1]},Drill,20 / A,{steps[0]},Saw,30"
    assert get_routings(read_csv_shop(jobs="job / A", operations=operations)) == {"A": SAW_THEN_DRILL}


def test_mapped_step_names_run_in_listed_order():
    operations = "job,Task,machine,time (min) / A,Cut,Saw,30 / A,Bore,Drill,20"
    shop = read_csv_shop({"Task": "step"}, jobs="job / A", operations=operations)
    assert get_routings(shop) == {"A": SAW_THEN_DRILL}


@pytest.mark.parametrize("table", ["jobs", "operations", "export"])
@pytest.mark.parametrize("repeated_cells", ["A,2027-01-05,10", "A,,", ",,"])
def test_sheet_with_a_row_for_each_operation_is_split_into_jobs(table, repeated_cells):
    rows = f"Order,Due,Qty,Op,Work center,Time (min/pc) / A,2027-01-05,10,1,Saw,3 / {repeated_cells},2,Drill,2"
    shop = read_csv_shop(**{"jobs": None, table: rows + " / B,2027-01-04,5,1,Saw,1"})
    assert get_routings(shop) == {"A": SAW_THEN_DRILL, "B": [{"Saw": 5}]}
    assert get_hours(shop, shop.jobs.due) == [48, 24]


def test_steps_of_one_job_may_not_disagree_on_its_due_date():
    with pytest.raises(paretoshop.InputError, match=r"cell B3: due '2027-01-06' differs from .*cell B2"):
        read_csv_shop(jobs="job,due,step,time (h) / A,2027-01-05,1,1 / A,2027-01-06,2,1")


def test_finished_steps_of_an_open_job_are_kept_as_done():
    jobs = "job,step,machine,time (min),status / A,1,Drill,9,Done / A,2,Saw,30,Open / A,3,Drill,20,Open"
    shop = read_csv_shop(jobs=jobs)
    assert get_routings(shop) == {"A": [{"Drill": 0}, *SAW_THEN_DRILL]}
    assert (shop.routes.done == 1).tolist() == [True, False, False]


def test_order_lines_become_jobs_with_the_mapping_that_the_error_gives():
    jobs = "Order,Pos,time (h) / SO1,10,1 / SO1,20,2"
    with pytest.raises(paretoshop.InputError, match="--map Pos=job_line"):
        read_csv_shop(jobs=jobs)
    assert read_csv_shop({"Pos": "job_line"}, jobs=jobs).jobs.names == ("SO1/10", "SO1/20")
