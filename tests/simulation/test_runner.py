import csv

import numpy as np
import pytest
from shops import SMALL_SCENARIO, read_dated_shop

import paretoshop


@pytest.mark.parametrize(
    ("tables", "expected"), [({}, ""), ({"tariff": [{"start": "0:00", "end": "24:00", "price": 5}]}, "30")]
)
def test_cost_is_blank_unless_there_is_a_tariff(tmp_path, tables, expected):
    shop = read_dated_shop([{"job": "a", "time": 3}], [{"machine": "M", "power": 2}], **tables)
    output_directory = paretoshop.write(paretoshop.simulate(shop, ("PT", "PT")), tmp_path / "out")
    (row,) = csv.DictReader((output_directory / "results.csv").read_text().splitlines())
    assert (row["energy"], row["cost"]) == ("6", expected)


def test_equal_runs_compare_equal_although_their_cost_is_unknown():
    means = paretoshop.simulate(
        read_dated_shop([{"job": "a", "time": 3}]), {"x": ("PT", "PT"), "y": ("PT", "SPT")}
    ).means()
    assert means["x"] == means["y"]


def test_instances_are_independent_of_worker_and_instance_counts():
    many = paretoshop.simulate(SMALL_SCENARIO, ("LWIQ", "SPT"), instances=9, workers=2).values
    few = paretoshop.simulate(SMALL_SCENARIO, ("LWIQ", "SPT"), instances=3, workers=1).values
    np.testing.assert_array_equal(many[:, :3], few)
    assert len(set(many[0, :, 0])) == 9


def test_the_paper_scenarios_have_less_than_their_nominal_utilisation():
    loads = [
        paretoshop.simulate(paretoshop.read(name), ("LWIQ", "SPT"), instances=12).means()["1"]
        for name in ("paper-0.85", "paper-0.95")
    ]
    assert [load["utilisation"] for load in loads] == pytest.approx([0.73, 0.82], abs=0.03)
