import numpy as np

from paretoshop.learning.selection.spgp2 import select_spea_archive

FITNESS = np.array([[0, 10], [4, 6], [4.1, 5.9], [10, 0], [5, 7], [11, 11]], float)


def test_large_archive_is_filled_with_the_least_dominated_points():
    rows, _ = select_spea_archive(FITNESS, 5)
    assert sorted(rows) == [0, 1, 2, 3, 4]


def test_small_archive_drops_the_most_crowded_point():
    rows, _ = select_spea_archive(FITNESS, 3)
    assert sorted(rows) == [0, 2, 3]


def test_raw_fitness_sums_the_strengths_of_the_dominators():
    _, spea_fitness = select_spea_archive(FITNESS, 3)
    assert np.floor(spea_fitness).tolist() == [0, 0, 0, 0, 4, 7]
