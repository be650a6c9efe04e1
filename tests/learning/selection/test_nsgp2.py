import numpy as np

from paretoshop.learning.generation import compute_ranks
from paretoshop.learning.selection.nsgp2 import compute_nsga_keys


def test_ranks_by_front_then_crowding_distance():
    fitness = np.array([[0, 10], [1, 9], [2, 8], [10, 0], [9, 9]], float)
    assert compute_ranks(fitness, compute_nsga_keys).tolist() == [0, 2, 1, 0, 3]
