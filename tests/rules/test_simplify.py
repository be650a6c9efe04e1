import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference_simulator import compute_reference_score
from strategies import TERMINALS, draw_rules, draw_terminal_values

from paretoshop.rules.parser import parse_formula
from paretoshop.rules.printer import format_infix
from paretoshop.rules.simplify import simplify_rule

FINITE_TERMINALS = frozenset(TERMINALS)


@settings(max_examples=500)
@given(draw_rules(), st.lists(draw_terminal_values(), min_size=4, max_size=4))
def test_simplified_rule_gives_identical_scores(rule, cases):
    simplified = simplify_rule(rule, FINITE_TERMINALS)
    assert [compute_reference_score(simplified, values) for values in cases] == [
        compute_reference_score(rule, values) for values in cases
    ]


@given(draw_rules())
def test_simplification_never_enlarges_a_rule(rule):
    assert len(simplify_rule(rule, FINITE_TERMINALS)) <= len(rule)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("((PT + W) + (WIQ * (W)))", "PT + W + WIQ * W"),
        ("PT - (W - WIQ)", "PT - (W - WIQ)"),
        ("PT + (W + WIQ)", "W + WIQ + PT"),
        ("PT * (W / W) + (WIQ - WIQ)", "PT"),
        ("min(PT, min(W, PT)) + max(W, min(PT, W))", "min(W, PT) + W"),
        ("PT / (W - W) + 2 * 3", "7"),
        ("PT / W - PT / W", "PT / W - PT / W"),  # NaN if the quotient overflows
        ("PT + W - W", "PT + W - W"),  # rounds differently from PT
        ("0.1 * 3 + PT", "0.1 * 3 + PT"),  # 0.30000000000000004 is no easier to read
        ("-pt + MAX(w, -1)", "0 - PT + max(W, -1)"),
    ],
)
def test_rule_simplifies_to_the_expected_text(text, expected):
    assert format_infix(simplify_rule(parse_formula(text, TERMINALS), FINITE_TERMINALS)) == expected
