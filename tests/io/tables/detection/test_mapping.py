"""The user's column mapping."""

import pytest
from csv_shops import read_csv_shop

import paretoshop


@pytest.fixture
def shop_directory(tmp_path):
    files = {
        "Aufträge.csv": "Auftrag;Dauer (min);Termin (h);due dat;Order\nA1;90;2;x;7\n",
        "Anlagen.csv": "Anlage\nM\n",
        "columns.csv": "sheet,header,means\n,Auftrag,job\n,Dauer (min),time\n,due dat,\nAnlagen,Anlage,machine\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def test_saved_mapping_and_columns_argument_are_combined(shop_directory):
    shop = paretoshop.read(shop_directory, columns={"termin (h)": "due"})
    assert (shop.jobs.names, shop.routes.duration[0], shop.jobs.due[0]) == (("A1",), 1.5, 2)


def test_headers_that_the_mapping_excludes_become_details(shop_directory):
    shop = paretoshop.read(shop_directory, columns={"termin (h)": "due"})
    assert shop.jobs.details == {"due dat": ["x"], "Order": ["7"]}


def test_mapping_to_an_unknown_column_is_refused(shop_directory):
    with pytest.raises(paretoshop.InputError, match="is mapped to 'deu'"):
        paretoshop.read(shop_directory, columns={"Termin (h)": "deu"})


def test_mapping_can_be_limited_to_one_sheet():
    machines = "machine,Status / Saw,Down"
    jobs = "job,time (h),Status / A,1,Open / B,1,Cancelled"
    assert read_csv_shop({"machines:Status": "nothing"}, machines=machines, jobs=jobs).jobs.names == ("A",)
