import numpy as np
import pytest

import paretoshop
from paretoshop.planning.solvers.parallel_machines.methods.q_table import combine_q_values


def train_table(method):
    shops = [paretoshop.random_order_book(12, 2)]
    return paretoshop.train_q_table(shops, method=method, evaluations=30_000, options={"gamma": 4})


@pytest.fixture(scope="module", params=["q-mosa", "q-mosa-multi"])
def table(request):
    return train_table(request.param)


def test_training_fills_a_grid_of_gamma_plus_one_levels(table):
    assert table.values.shape == (25, 6)
    assert table.values.any()


def test_training_is_reproducible(table):
    np.testing.assert_array_equal(train_table(table.method).values, table.values)


def test_a_table_round_trips_through_json(table, tmp_path):
    paretoshop.write_q_table(table, tmp_path / "table.json")
    loaded = paretoshop.read_q_table(tmp_path / "table.json")
    np.testing.assert_array_equal(loaded.values, table.values)
    assert (loaded.method, loaded.training) == (table.method, table.training)


def test_the_html_page_has_a_cell_for_each_value(table, tmp_path):
    paretoshop.write_q_table(table, tmp_path / "table.html")
    assert (tmp_path / "table.html").read_text(encoding="utf-8").count("<td") == 25 * 6


def test_a_plan_records_the_training_of_its_table(table):
    result = paretoshop.plan(paretoshop.random_order_book(12, 2), method=table.method, q_table=table, evaluations=1000)
    assert result.run.settings["q_table"]["gamma"] == 4


def test_two_tables_are_combined_by_magnitude():
    assert combine_q_values(np.array([0.5]), np.array([0.25]))[0] == pytest.approx(0.5 * 2 / 3 + 0.25 / 3)
