import numpy as np
import pytest
from hypothesis import given
from plan_oracles import find_pareto_front
from strategies import draw_point_sets

from paretoshop.pareto.archive import create_archive, get_entries, insert_point, is_weakly_dominated


def fill_archive(points):
    """Return the archive's points and slots, and the point last inserted at each slot."""
    archive = create_archive(np.zeros((0, len(points[0]))), len(points) + 1)
    points_by_slot = {}
    for point in points:
        padded_point = (*point, 0.0, 0.0)[:3]
        if not is_weakly_dominated(archive, padded_point):
            points_by_slot[insert_point(archive, padded_point)] = point
    entries, slots = get_entries(archive)
    return list(map(tuple, entries.tolist())), slots, points_by_slot


@given(draw_point_sets())
def test_archive_holds_the_nondominated_points(points):
    entries, _, _ = fill_archive(points)
    assert sorted(entries) == find_pareto_front(points)


@given(draw_point_sets())
def test_each_entry_keeps_its_slot(points):
    entries, slots, points_by_slot = fill_archive(points)
    assert [points_by_slot[slot] for slot in slots] == entries


@pytest.mark.parametrize("exact", [False, True])
def test_improvement_within_rounding_error_counts_only_for_exact_sums(exact):
    archive = create_archive(np.array([[1.0, -1.0]]), 1, exact)
    assert is_weakly_dominated(archive, (1 - 1e-14, -1 - 1e-14, 0.0)) != exact
