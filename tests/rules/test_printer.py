from hypothesis import given
from strategies import TERMINALS, draw_rules

from paretoshop.rules.parser import parse_formula
from paretoshop.rules.printer import format_infix


@given(draw_rules())
def test_printed_rules_parse_back_to_the_same_tree(rule):
    assert parse_formula(format_infix(rule), TERMINALS) == rule
