import math

from paretoshop import indicators

REFERENCE_FRONT = [[0, 1], [1, 0]]


def test_empty_front_gets_the_worst_value_of_every_metric():
    assert indicators.compute_all_indicators([], REFERENCE_FRONT, REFERENCE_FRONT) == {
        "hv": 0,
        "igd": math.inf,
        "igd_plus": math.inf,
        "hv_ratio": 0,
        "distance": math.inf,
        "zitzler": 1,
        "on_front": 0,
    }


def test_igd_plus_does_not_penalise_a_point_that_dominates_the_reference():
    assert indicators.igd_plus([[0, 0]], REFERENCE_FRONT) == 0
    assert indicators.igd([[0, 0]], REFERENCE_FRONT) == 1


def test_metrics_are_finite_when_all_points_coincide():
    assert all(map(math.isfinite, indicators.compute_all_indicators([[3, 3]] * 2, [[3, 3]], [[3, 3]]).values()))
