import numpy as np
import pytest
from shops import read_tables

from paretoshop.pareto.front import Front
from paretoshop.planning.solvers.parallel_machines.methods.front_sampling import draw_members
from paretoshop.planning.solvers.parallel_machines.methods.punctual_range import (
    draw_punctual_weights,
    find_tardiness_column,
    get_punctual_mask,
    truncate_tardy_tail,
)
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.runtime.execution_context import ExecutionContext

# The punctual range has the width 0.5 × 40 jobs × 10 time units = 200.
SHOP = read_tables(
    {"machines": [{"machine": "M", "power": 2}], "jobs": [{"job": str(index), "time": 10} for index in range(40)]}
)


def create_search(first_values, objectives=("tardiness", "energy")):
    """Return a search whose front is a straight line."""
    search = Search(create_problem(SHOP, objectives), ExecutionContext(1), 1, 0)
    first_values = np.array(first_values, float)
    search.archive.front = Front(np.column_stack([first_values, -first_values]), range(len(first_values)))
    return search


@pytest.mark.parametrize(
    ("objectives", "expected"),
    [
        (("energy", "job_tardiness"), 1),
        (("tardiness", "energy"), 0),
        (("tardiness",), None),
        (("makespan", "energy"), None),
    ],
)
def test_the_tardiness_column_requires_a_second_objective(objectives, expected):
    assert find_tardiness_column(create_problem(SHOP, objectives)) == expected


def test_the_range_starts_at_the_minimum_tardiness():
    assert get_punctual_mask(create_search([50, 250, 251])).tolist() == [True, True, False]


def test_the_tail_keeps_a_third_of_the_count_in_the_range_and_its_extreme_point():
    tardiness = truncate_tardy_tail(create_search(range(1000))).points[:, 0]
    assert tardiness[:201].tolist() == list(range(201))
    assert (len(tardiness), tardiness[-1]) == (201 + 67, 999)


def test_a_short_tail_is_not_truncated():
    assert len(truncate_tardy_tail(create_search(range(0, 4000, 100)))) == 40


def test_a_front_without_tardiness_is_not_truncated():
    assert len(truncate_tardy_tail(create_search(range(1000), ("makespan", "energy")))) == 1000


def test_most_samples_are_in_a_range_that_is_half_of_the_front():
    search = create_search(range(401))
    indices = draw_members(search, search.scalarizer.normalize_front(), np.random.default_rng(1), 140)
    assert sum(index <= 200 for index in indices) == pytest.approx(100, abs=1)


def test_punctual_weights_do_not_depend_on_the_extent_of_the_front():
    measure_weights = []
    for max_tardiness in (100, 1e6):
        search = create_search([0, 100])
        search.front.points[1, 0] = max_tardiness
        weights = draw_punctual_weights(search, 0, np.random.default_rng(1))
        measure_weights.append(search.scalarizer.compute_measure_weights(weights))
    assert measure_weights[0] == pytest.approx(measure_weights[1])
