import random

import numpy as np
import pytest

from paretoshop.model.categorical import categorize, find_representatives


def test_equal_results_of_a_mapping_share_a_code():
    column = categorize(["a", "B", "A", "b"]).map_values(str.lower)
    assert (column.values, column.codes.tolist()) == (["a", "b"], [0, 1, 0, 1])


def test_groups_omit_the_values_that_a_selection_lacks():
    column = categorize(list("abcac")).select_rows(np.array([4, 0, 2]))
    assert [(value, rows.tolist()) for value, rows in column.group_rows()] == [("a", [1]), ("c", [0, 2])]


@pytest.mark.parametrize("row_count", [0, 1, 40])
def test_a_representative_is_the_first_equal_row(row_count):
    rng = random.Random(row_count)
    rows = [(rng.randint(-2, 1), rng.randint(0, 2)) for _ in range(row_count)]
    representatives = find_representatives(*np.array(rows, int).reshape(-1, 2).T)
    assert representatives.list_cells() == [rows.index(row) for row in rows]
