import math

import numpy as np
import pytest

from paretoshop.learning.generation import compute_ranks
from paretoshop.learning.selection.indicator_keys import compute_epsilon_keys, compute_r2_keys
from paretoshop.pareto.front import compute_dominance_matrix

KEY_FUNCTIONS = [compute_epsilon_keys, compute_r2_keys]


def test_epsilon_key_is_the_logarithm_of_the_negated_ibea_fitness():
    # Both medians are 2, so the scaled points are (0, 1), (1, 0) and (2, 2).
    penalties, _ = compute_epsilon_keys(np.array([[0, 2], [2, 0], [4, 4]], float))
    front_penalty = math.log(math.exp(-1 / 0.05) + math.exp(-2 / 0.05))
    assert penalties == pytest.approx([front_penalty, front_penalty, math.log(2 * math.exp(1 / 0.05))])


def test_r2_key_is_the_best_rank_under_any_weight_vector():
    best_ranks, _ = compute_r2_keys(np.array([[0, 9], [9, 0], [3, 3], [4, 4], [5, 5], [3, 3]], float))
    assert best_ranks.tolist() == [0, 0, 0, 1, 2, 0]


@pytest.mark.parametrize("compute_keys", KEY_FUNCTIONS)
@pytest.mark.parametrize("objective_count", [1, 2, 3])
def test_point_ranks_before_every_point_that_it_dominates(compute_keys, objective_count):
    rng = np.random.default_rng(1)
    for row_count in (2, 5, 60):
        fitness = rng.integers(0, 6, (row_count, objective_count)).astype(float)
        fitness[0] += 1e6
        ranks = compute_ranks(fitness, compute_keys)
        dominators, dominated = np.nonzero(compute_dominance_matrix(fitness))
        assert len(dominators)
        assert (ranks[dominators] < ranks[dominated]).all()


@pytest.mark.parametrize("compute_keys", KEY_FUNCTIONS)
def test_ranks_do_not_depend_on_units(compute_keys):
    fitness = np.random.default_rng(2).random((40, 2))
    assert (compute_ranks(fitness * [1, 1024], compute_keys) == compute_ranks(fitness, compute_keys)).all()


@pytest.mark.parametrize("compute_keys", KEY_FUNCTIONS)
def test_equal_points_share_a_rank(compute_keys):
    assert compute_ranks(np.ones((3, 2)), compute_keys).tolist() == [0, 0, 0]
