"""Written shops read back unchanged."""

import random

import numpy as np
import pytest
from csv_shops import read_csv_shop
from shops import add_side_constraints, create_settings, draw_order_book, read_tables

import paretoshop

OUTPUT_NAMES = ["shop.xlsx", "shop.json", "shop"]


@pytest.mark.parametrize("name", OUTPUT_NAMES)
def test_random_order_book_round_trips(name, tmp_path):
    shop = paretoshop.random_order_book(12, 3, seed=4)
    paretoshop.write_shop(shop, tmp_path / "orders" / name)
    assert paretoshop.read(tmp_path / "orders" / name).digest() == shop.digest()


@pytest.mark.parametrize("name", OUTPUT_NAMES)
def test_written_scenario_instance_simulates_the_same(name, tmp_path):
    scenario = paretoshop.Scenario(jobs=40)
    paretoshop.write_shop(scenario, tmp_path / name)
    expected = paretoshop.simulate(scenario, ("ECT", "ATC")).values
    actual = paretoshop.simulate(paretoshop.read(tmp_path / name), ("ECT", "ATC")).values
    np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize("seed", range(8))
def test_shop_with_calendars_and_setups_round_trips(seed, tmp_path):
    rng = random.Random(seed)
    tables = add_side_constraints(rng, draw_order_book(rng, 10, 3))
    tables["jobs"][0] |= {"quantity": 4, "done": 1}
    if seed % 2:
        tables["settings"] += create_settings(start="2027-03-26 06:00", timezone="Europe/Brussels")
    paretoshop.write_shop(shop := read_tables(tables), tmp_path / "a.xlsx")
    first, second = (
        paretoshop.plan(candidate, evaluations=0).baseline for candidate in (shop, paretoshop.read(tmp_path / "a.xlsx"))
    )
    np.testing.assert_allclose(list(first.values.values()), list(second.values.values()))


ROUTED_TABLES = {
    "machines": "machine,power,requires,setup_requires / Saw,10,Operators*0.5,Ann / Drill,10,,",
    "jobs": "job,quantity,after,Colour / A,10,,Red / B,10,A,White",
    "operations": "job,step,machine,time (h),wait (h),splittable,requires,family,done,pinned,"
    "pinned_machine,pinned_start / A,1,Saw,2,,,,F,yes,,, / A,2,,4,1,no,Setters + Jig 2+2,G,5,,,"
    " / A,3,Drill,8,,,,F,2.5,yes,, / B,1,Saw,1,,,Ann,G,,,Saw,2027-01-06 08:00 / B,1,Saw,2,,,Bob,,,,,",
    "secondary_resources": "resource,group,capacity,days,start,end,valid_from / Operators,,2,Mon-Fri,06:00,14:00,"
    " / Operators,,1,Mon-Fri,14:00,22:00,2027-01-11 / Operators,,1,,2027-01-09 06:00,2027-01-09 12:00,"
    " / Ann,Setters,,,00:00,00:00, / Bob,Setters,,,,, / Jig 2+2,,2,,,,",
    "downtime": "machine,resource,start,end / ,Jig 2+2,2027-01-05 08:00,2027-01-05 12:00",
    "setups": "attribute,time (h) / family,1 / Colour,0.5",
    "settings": "setting,value / start,2027-01-04 00:00 / power_limit,15",
}


@pytest.mark.parametrize("name", OUTPUT_NAMES)
def test_routed_shop_with_resources_round_trips(name, tmp_path):
    shop = read_csv_shop(**ROUTED_TABLES)
    paretoshop.write_shop(shop, tmp_path / name)
    written_shop = paretoshop.read(tmp_path / name)
    assert written_shop.plant.resources == shop.plant.resources
    assert written_shop.digest() == shop.digest()
