import math

from scored_rules import create_result

CLASSIC_SCORES = {"A": [(109, 10), (209, 20), (309, 30)]}


def test_a_significant_gain_is_stated_with_its_interval_and_unit():
    assert create_result([[(99, 10), (198, 20), (297, 30)]], CLASSIC_SCORES).summary[:3] == [
        "Use rule pair 1. On the test, it beat every classic pair in Fmax.",
        "Its Fmax is 198 hours, 5.3% below the 209 of A, the best classic pair for it. "
        "This gain is significant (95% interval: 7.42 to 14.6 hours).",
        "Its Tmax is 20 hours, the same as under A, the best classic pair for it.",
    ]


def test_a_gain_that_may_be_chance_is_called_so_in_the_first_paragraph():
    summary = create_result([[(79, 10), (219, 20), (309, 30)]], CLASSIC_SCORES).summary
    assert "That may be chance, so A may do as well" in summary[0]
    assert "not significant" in summary[1]


def test_one_test_instance_gives_no_interval():
    text = str(create_result([(90, 5), (80, 200)], {"A": (100, 10)}))
    assert "With only one test instance, that may be chance" in text
    assert "no confidence interval. The pair was picked by these scores from 2 learned pairs" in text
    assert "Fmax is 11% lower and Tmax is 40 times as high" in text
    assert "95%" not in text


def test_a_better_classic_pair_is_recommended_by_name():
    summary = create_result([(58.65, 9)], {"A": (47, 9)}).summary
    assert summary[0].startswith("Use the classic pair A. No learned pair did better")
    assert summary[-1].startswith("The front leaves out 1 of 1 learned pairs")


def test_nothing_is_recommended_without_scores():
    result = create_result([(math.nan, math.nan)], {})
    assert result.recommended is None
    assert result.summary[0].startswith("No rule pair can be recommended")
