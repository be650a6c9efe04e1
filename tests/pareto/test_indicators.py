import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import draw_point_sets

import paretoshop
from paretoshop import indicators

REFERENCE = [[0, 10], [5, 5], [10, 0]]
POINTS = [[0, 10], [0, 10], [6, 5]]
POOLED = [*REFERENCE, [20, 20]]


@pytest.mark.parametrize(
    ("indicator", "points", "reference", "expected"),
    [
        (indicators.points_on_front, POINTS, REFERENCE, 1),
        (indicators.zitzler, POINTS, REFERENCE, 0.5),
        (indicators.average_distance, POINTS, REFERENCE, (0.1 + math.hypot(0.4, 0.5)) / 3),
        (indicators.hypervolume_ratio, POINTS, REFERENCE, (0.11 + 0.25) / (0.11 + 0.3 + 0.05)),
        (indicators.hypervolume, [[5, 5]], POOLED, 0.85**2 / 1.21),
        (indicators.igd, [[5, 5]], POOLED, 2 * math.hypot(0.25, 0.25) / 3),
        (indicators.igd_plus, [[5, 5]], POOLED, 2 * 0.25 / 3),
    ],
)
def test_indicator_matches_a_worked_example(indicator, points, reference, expected):
    assert indicator(points, reference) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("indicator", "expected"),
    [
        (indicators.hypervolume_ratio, 0),
        (indicators.hypervolume, 0),
        (indicators.igd, math.inf),
        (indicators.igd_plus, math.inf),
        (indicators.average_distance, math.inf),
        (indicators.zitzler, 1),
        (indicators.points_on_front, 0),
    ],
)
def test_empty_front_gets_the_worst_score(indicator, expected):
    assert indicator([], [[0, 1], [1, 0]]) == expected


@given(draw_point_sets())
def test_front_scores_perfectly_against_itself(points):
    assert indicators.hypervolume_ratio(points, points) == pytest.approx(1)
    assert indicators.igd(points, points) == 0


@given(draw_point_sets(), st.floats(0, 2))
def test_dominated_front_never_has_more_hypervolume(points, shift):
    assert indicators.hypervolume_ratio(np.array(points) + shift, points) <= 1 + 1e-12


@pytest.mark.parametrize(
    ("reference", "message"),
    [([], "at least one point"), ([[0, math.nan]], "finite"), ([[0, 1, 2]], "2 objectives, but the reference has 3")],
)
def test_invalid_reference_is_rejected(reference, message):
    with pytest.raises(paretoshop.InputError, match=message):
        indicators.igd(POINTS, reference)
