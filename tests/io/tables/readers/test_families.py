"""Matching of family names."""

import pytest
from csv_shops import read_csv_shop

import paretoshop


def test_family_column_is_found_by_its_content():
    shop = read_csv_shop(
        jobs="job,Item,Shade,time (h) / A,cap,Red,1 / B,lid,blue,1",
        setups="from,to,time (min) / red,blue,20 / blue,red,40",
    )
    assert [shop.plant.setup_table.families[family] for family in shop.jobs.family] == ["red", "blue"]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"setups": "from,to,time (min) / gre*,red,5 / red,RAL 9,1"}, "matches no family"),
        ({"setups": "from,to,time (min) / F1,F2,5"}, "no job has one of these families"),
        ({"setups": "from,to,time (min) / red,RAL-09,5"}, "Did you mean 'ral 9'"),
        (
            {"setups": "to,time (min) / red,5 / black,9", "machines": "machine,initial_family / M,blak"},
            "Did you mean 'black'",
        ),
        ({"setups": "to,time (min) / red,5", "jobs": "job,time (h) / A,1"}, "no column named family"),
    ],
)
def test_family_that_matches_nothing_is_refused(tables, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_csv_shop(**{"jobs": "job,family,time (h) / A,red,1 / B,RAL 9,1"} | tables)
