import math

from hypothesis import given, settings
from reference_simulator import compute_reference_score
from strategies import draw_rules, draw_terminal_values

from paretoshop.rules.tree import evaluate_rule


@settings(max_examples=500)
@given(draw_rules(), draw_terminal_values())
def test_evaluation_matches_the_oracle(rule, values):
    actual = float(evaluate_rule(rule, values))
    assert (math.inf if math.isnan(actual) else actual) == compute_reference_score(rule, values)
