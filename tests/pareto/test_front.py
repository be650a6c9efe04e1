import math

import numpy as np
import pytest
from hypothesis import given
from plan_oracles import find_pareto_front
from strategies import draw_point_sets

from paretoshop import indicators
from paretoshop.pareto.front import compute_hypervolume_contributions, find_nondominated, truncate_front


@given(draw_point_sets())
def test_nondominated_matches_the_definition(points):
    assert [points[row] for row in find_nondominated(np.array(points))] == find_pareto_front(points)


def test_nan_and_infinity_are_never_on_a_front():
    assert find_nondominated(np.array([[math.nan, 0], [1, 1], [0, math.inf]])).tolist() == [1]


def test_hypervolume_contributions_are_the_exclusive_rectangles():
    front = np.array([[0.0, 10], [2, 5], [6, 1], [10, 0]])
    assert compute_hypervolume_contributions(front) == pytest.approx([math.inf, 0.2, 0.16, math.inf])


@pytest.mark.parametrize("objective_count", [2, 3])
def test_truncation_keeps_the_extremes_and_most_of_the_hypervolume(objective_count):
    directions = abs(np.random.default_rng(0).normal(size=(1500, objective_count)))
    front = 1 - directions / np.linalg.norm(directions, axis=1, keepdims=True)
    front = front[find_nondominated(front)]
    kept = front[truncate_front(front, 60)]
    assert len(kept) == 60
    np.testing.assert_array_equal(kept.min(axis=0), front.min(axis=0))
    assert indicators.hypervolume_ratio(kept, front) > 0.9
