"""The precedence of setup rows."""

from csv_shops import read_csv_shop
from shops import read_tables

from paretoshop.model.kernel_data import build_setup_times
from paretoshop.timing.setup_times import get_setup_time


def test_family_pattern_is_less_specific_than_a_name():
    shop = read_csv_shop(
        jobs="job,family,time (min) / A,red 1,1 / B,red 2,1 / C,blue,1",
        setups="from,to,time (min) / red*,blue|green,20 / red 2,blue,30 / red.*,red ?,5",
    )
    pairs = ((0, 2), (1, 2), (0, 1), (0, 0), (2, 0))
    family = shop.jobs.family
    setups = build_setup_times(shop.plant)
    assert [get_setup_time(setups, 0, family[before], family[after]) for before, after in pairs] == [20, 30, 5, 0, 0]


def test_most_specific_setup_row_applies():
    rows = [
        ("", "", "", 1),
        ("", "a", "", 2),
        ("", "a", "b", 3),
        ("G", "a", "b", 4),
        ("M", "a", "b", 5),
        ("", "c", "c", 6),
    ]
    machines = [{"machine": "M", "group": "G"}, {"machine": "N", "group": "G"}, {"machine": "O"}]
    jobs = [{"job": name, "product": name.upper(), "time": 1} for name in "abcxy"]
    setups = [dict(zip(("machine", "from", "to", "time"), row, strict=True)) for row in rows]
    shop = read_tables({"machines": machines, "jobs": jobs, "setups": setups})
    family = dict(zip("abcxy", shop.jobs.family, strict=True))
    expected = {"Mab": 5, "Nab": 4, "Oab": 3, "Oax": 2, "Oaa": 0, "Oba": 1, "Occ": 6, "Oxy": 1, "Oxx": 0}
    assert {
        key: get_setup_time(build_setup_times(shop.plant), "MNO".index(key[0]), family[key[1]], family[key[2]])
        for key in expected
    } == expected
