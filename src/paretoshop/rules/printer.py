"""Rules as infix text, with the fewest brackets that keep the order of every floating-point operation."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from paretoshop.rules.tree import Rule, fold_tree

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}
_ATOM_PRECEDENCE = 3
_DEFAULT_CALL_TEMPLATES = {"min": "min({}, {})", "max": "max({}, {})"}


class _Expression(NamedTuple):
    text: str
    precedence: int  # of its outermost operator


def format_number(value: float) -> str:
    return repr(value).removesuffix(".0")


def format_infix(
    rule: Rule,
    call_templates: Mapping[str, str] = _DEFAULT_CALL_TEMPLATES,
    operator_symbols: Mapping[str, str] | None = None,
    format_terminal: Callable[[str], str] = str,
    format_constant: Callable[[float], str] = format_number,
    bracket_template: str = "({})",
) -> str:
    """Return `rule` as text. Operators in `call_templates` fill in their template; all others are infix."""

    def format_leaf(token: str | float) -> _Expression:
        text = format_terminal(token) if isinstance(token, str) else format_constant(token)
        return _Expression(text, _ATOM_PRECEDENCE)

    def format_branch(operator: str, left: _Expression, right: _Expression) -> _Expression:
        if operator in call_templates:
            return _Expression(call_templates[operator].format(left.text, right.text), _ATOM_PRECEDENCE)
        precedence = _PRECEDENCE[operator]
        left_text = left.text if left.precedence >= precedence else bracket_template.format(left.text)
        right_text = right.text if right.precedence > precedence else bracket_template.format(right.text)
        symbol = (operator_symbols or {}).get(operator, f" {operator} ")
        return _Expression(left_text + symbol + right_text, precedence)

    return fold_tree(rule, format_leaf, format_branch).text
