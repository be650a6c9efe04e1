"""Statuses, active flags, and hidden rows and sheets."""

import numpy as np
import openpyxl
import pytest
from csv_shops import read_csv_shop

import paretoshop


def read_with_status(status, columns=None):
    return read_csv_shop(columns, jobs=f"job,time (h),Order status / A,1,Open / B,1,{status}")


@pytest.mark.parametrize("status", ["Released", "in progress", "Partially delivered", "REL PRT PCNF", "20 - Firm", ""])
def test_open_status_is_planned(status):
    shop = read_with_status(status)
    assert shop.jobs.names == ("A", "B")
    assert np.isnan(shop.routes.done).all()


@pytest.mark.parametrize("status", ["COMPLETED", "Closed", "REL CNF DLV", "erledigt"])
def test_finished_status_is_done(status):
    assert read_with_status(status).routes.done[1] == 1


@pytest.mark.parametrize("status", ["Canceled", "On hold"])
def test_cancelled_or_held_order_is_left_out_by_name(status):
    shop = read_with_status(status)
    assert shop.jobs.names == ("A",)
    assert any(note.endswith(": B") for note in shop.notes)


@pytest.mark.parametrize("status", ["Draft", "Not completed", "40"])
def test_unknown_status_needs_a_mapping(status):
    with pytest.raises(paretoshop.InputError, match=f"{status}=cancelled"):
        read_with_status(status)
    assert read_with_status(status, {status: "cancelled"}).jobs.names == ("A",)


def test_operations_of_a_cancelled_order_are_dropped():
    shop = read_csv_shop(jobs="job,status / A,Open / B,Cancelled", operations="job,time (h) / A,1 / B,1")
    assert shop.jobs.names == ("A",)


def test_finished_order_needs_no_time():
    assert read_csv_shop(jobs="job,time (h),status / A,1,Open / B,,Closed").routes.done[1] == 1


def test_inactive_machine_is_permanently_closed():
    shop = read_csv_shop(machines="machine,Active / Saw,yes / Drill,no")
    assert [machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines] == [np.inf, 0]


@pytest.fixture
def workbook():
    workbook = openpyxl.Workbook()
    for name, rows in {"machines": [["machine"], ["M"]], "Orders": [["job", "time"], ["A", 1], ["B", 2]]}.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return workbook


def read_workbook(workbook, directory, columns=None):
    workbook.save(directory / "shop.xlsx")
    return paretoshop.read(directory / "shop.xlsx", columns=columns)


def add_hidden_sheet(workbook, name, *rows):
    sheet = workbook.create_sheet(name)
    sheet.sheet_state = "hidden"
    for row in rows:
        sheet.append(row)


def test_hidden_rows_need_a_policy(workbook, tmp_path):
    workbook["Orders"].row_dimensions[2].hidden = True
    with pytest.raises(paretoshop.InputError, match="row 2: 1 of 2 rows are hidden"):
        read_workbook(workbook, tmp_path)
    assert read_workbook(workbook, tmp_path, {"hidden_rows": "skip"}).jobs.names == ("B",)
    assert read_workbook(workbook, tmp_path, {"hidden_rows": "include"}).jobs.names == ("A", "B")


def test_hidden_copy_of_a_visible_table_is_not_read(workbook, tmp_path):
    add_hidden_sheet(workbook, "jobs", ["job", "time"], ["OLD", 1])
    assert read_workbook(workbook, tmp_path).jobs.names == ("A", "B")


def test_hidden_sheet_without_a_visible_counterpart_needs_a_mapping(workbook, tmp_path):
    add_hidden_sheet(workbook, "downtime", ["start", "end"], [1, 2])
    with pytest.raises(paretoshop.InputError, match="--map downtime:=downtime"):
        read_workbook(workbook, tmp_path)
    assert read_workbook(workbook, tmp_path, {"downtime:": "downtime"}).machines[0].calendar.downtime == ((1, 2),)
    assert read_workbook(workbook, tmp_path, {"downtime:": "nothing"}).machines[0].calendar.downtime == ()
