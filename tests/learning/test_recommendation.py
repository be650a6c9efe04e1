import math

import numpy as np
import pytest
from scored_rules import create_result


def list_front(result):
    return [(rule.id, *rule.values.values()) for rule in result.rules]


def test_classic_pairs_join_the_front_and_displace_the_learned_pairs_that_they_match():
    result = create_result([(58, 9), (40, 20), (47, 8), (41, 21)], {"A": (47, 8), "B": (47, 8), "C": (45, 25)})
    assert list_front(result) == [("1", 40, 20), ("2", 41, 21), ("A", 47, 8)]
    assert [(rule.id, rule.values["Fmax"]) for rule in result.learned] == [("1", 40), ("2", 41), ("3", 47), ("4", 58)]


def test_without_baselines_the_test_does_not_change_the_front():
    assert list_front(create_result([(58, 9), (40, 2)], {})) == [("1", 58, 9), ("2", 40, 2)]


def test_a_pair_that_failed_its_test_leaves_the_front():
    result = create_result([(1, math.nan), (math.inf, math.inf)], {"A": (5, 5), "B": (1, math.nan)})
    assert list_front(result) == [("A", 5, 5)]


def test_a_rounding_error_is_no_gain():
    assert create_result([(5 - 1e-13, 5)], {"A": (5, 5)}).recommended.id == "A"


def test_the_recommended_pair_has_the_largest_gains_among_those_without_a_loss():
    result = create_result([(10, 101), (80, 90), (95, 85)], {"A": (100, 150), "B": (150, 100)})
    assert {name: rule.id for name, rule in result.named.items()} == {
        "recommended": "2",
        "best Fmax": "1",
        "best Tmax": "3",
    }


def test_a_classic_score_of_zero_does_not_divide():
    result = create_result([(50, 4), (90, 0)], {"A": (100, 0)})
    assert result.recommended.id == "2"
    assert math.isnan(result.compute_gains()["Tmax"].share)


def test_the_interval_is_paired_and_widened_for_the_number_of_comparisons():
    result = create_result([[(99, 0), (198, 0), (297, 0)]], {"A": [(109, 1), (209, 1), (309, 1)]})
    gain = result.compute_gains()["Fmax"]
    # The differences are 10, 11 and 12. With two objectives, t(0.9875) is 6.2053 for 2 degrees of freedom.
    assert (gain.amount, gain.share, gain.is_significant) == (11, 11 / 209, True)
    assert (gain.low, gain.high) == pytest.approx((11 - 6.2053 / 3**0.5, 11 + 6.2053 / 3**0.5), abs=1e-3)


def test_picking_among_equally_good_pairs_rarely_gives_a_significant_gain():
    rng = np.random.default_rng(1)
    false_count = 0
    for _ in range(200):
        classic_scores, *learned_scores = rng.normal(100, 5, (13, 10, 2))
        gains = create_result(learned_scores, {"A": classic_scores}).compute_gains()
        false_count += any(gain.low > 0 for gain in gains.values())
    assert false_count <= 10


@pytest.mark.parametrize("seed", range(20))
def test_the_front_covers_each_classic_pair_and_no_named_pair_is_dominated(seed):
    learned_scores, classic_scores = np.random.default_rng(seed).integers(0, 6, (2, 5, 2))
    result = create_result(learned_scores, dict(zip("ABCDE", classic_scores, strict=True)))
    for point in classic_scores:
        assert (result.points <= point).all(axis=1).any()
        assert not ((point <= result.points).all(axis=1) & (point < result.points).any(axis=1)).any()
    all_points = np.concatenate([learned_scores, classic_scores])
    for rule in result.named.values():
        assert not ((all_points <= rule.samples).all(axis=1) & (all_points < rule.samples).any(axis=1)).any()


@pytest.mark.parametrize(
    ("learned_scores", "classic_scores", "expected"),
    [
        ([(50, 5, 2), (90, 9, 0)], {"A": (100, 10, 0)}, [("1", 90, 9, 0)]),
        ([(50, 5, 2)], {"A": (80, 8, 1), "B": (100, 10, 0)}, [("B", 100, 10, 0)]),
        ([(120, 12, 1), (math.nan, 1, 0)], {"A": (100, 10, 3)}, [("1", 120, 12, 1)]),
    ],
)
def test_a_pair_that_misses_more_strict_windows_is_not_recommended(learned_scores, classic_scores, expected):
    result = create_result(learned_scores, classic_scores)
    assert list_front(result) == expected
    assert set(result.named.values()) == set(result.rules)
    assert "miss more strict service windows" in str(result)


@pytest.mark.parametrize(("missed_counts", "expected"), [((4, 1, 5), 50), ((8, 9, 8), 100)])
def test_a_chance_difference_in_missed_windows_does_not_count(missed_counts, expected):
    classic_scores = {"A": [(100, 10, count) for count in (2, 3, 3)]}
    result = create_result([[(50, 5, count) for count in missed_counts]], classic_scores)
    assert result.recommended.values["Fmax"] == expected
