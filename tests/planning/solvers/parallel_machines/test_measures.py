import numpy as np
import pytest

from paretoshop.planning.solvers.parallel_machines.measures import (
    MEASURE_NAMES,
    ZERO_MEASURES,
    Measures,
    build_objective_matrix,
    compute_objective_values,
)
from paretoshop.planning.solvers.parallel_machines.search.objective_weights import ObjectiveWeights


@pytest.mark.parametrize("name", ["tardiness", *MEASURE_NAMES])
def test_the_objective_matrix_agrees_with_the_named_values(name):
    measures = Measures._make(2.0**index for index in range(len(MEASURE_NAMES)))
    assert build_objective_matrix([name])[0] @ np.array(measures) == compute_objective_values(measures)[name]


def test_tardiness_is_the_sum_of_its_components():
    measures = ZERO_MEASURES._replace(job_tardiness=3.0, service_deviation=4.0, energy=100.0)
    assert compute_objective_values(measures)["tardiness"] == 7


def test_objective_weights_are_in_the_order_of_the_measures():
    assert ObjectiveWeights._fields[:-1] == MEASURE_NAMES
