"""Rows and cells of a table."""

import openpyxl
import pytest
from csv_shops import get_routings, read_csv_shop

import paretoshop


@pytest.mark.parametrize("address", ["A5000", "XFD1048576"])
def test_stray_cell_is_named(tmp_path, address):
    workbook = openpyxl.Workbook()
    workbook.active.title = "machines"
    for row in (["machine"], ["Saw"]):
        workbook["machines"].append(row)
    jobs = workbook.create_sheet("jobs")
    for row in (["job", "time"], ["A", 1]):
        jobs.append(row)
    jobs[address] = "x"
    workbook.save(tmp_path / "shop.xlsx")
    with pytest.raises(paretoshop.InputError, match=f"cell {address}: 'x' is a stray cell"):
        paretoshop.read(tmp_path / "shop.xlsx")


def test_invisible_characters_do_not_change_a_name():
    shop = read_csv_shop(
        jobs="job,product / SO\u00a01\u200b,Cap\u00a0red", operations="product,machine,time (min) / cap red,Saw,5"
    )
    assert get_routings(shop) == {"SO 1": [{"Saw": 5}]}
