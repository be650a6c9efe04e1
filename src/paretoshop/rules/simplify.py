"""Simplifies rules without changing any score.

Algebra is not enough here: `a + b - b` rounds differently from `a`, and `a - a` is NaN once `a`
overflows. So each rewrite either holds for every double, or is made only where overflow is impossible.
"""

import functools
import math
from collections.abc import Collection
from typing import NamedTuple

from paretoshop.rules.tree import Rule, evaluate_rule, find_subtree_end, fold_tree

_MAX_TERMINAL_EXPONENT = 50  # a bound on any terminal, given the limits on the input
_MAX_SAFE_EXPONENT = 300
_ZERO = (0.0,)
_ONE = (1.0,)


class _Term(NamedTuple):
    rule: Rule
    max_exponent: float  # its magnitude is below 10 to this power

    @property
    def is_finite(self) -> bool:
        return self.max_exponent < _MAX_SAFE_EXPONENT


@functools.lru_cache(maxsize=4096)
def simplify_rule(rule: Rule, finite_terminals: Collection[str]) -> Rule:
    """Return an equivalent rule of at most the same size. `finite_terminals` are never infinite or NaN."""

    def create_leaf_term(token: str | float) -> _Term:
        if isinstance(token, float):
            return _create_constant(token)
        return _Term((token,), _MAX_TERMINAL_EXPONENT if token in finite_terminals else math.inf)

    return fold_tree(rule, create_leaf_term, _simplify_branch).rule


def _create_constant(value: float) -> _Term:
    return _Term((value + 0.0,), math.log10(1 + abs(value)))  # no operator distinguishes -0 from 0


def _simplify_branch(operator: str, left: _Term, right: _Term) -> _Term:
    is_constant = isinstance(left.rule[0], float) and isinstance(right.rule[0], float)
    if is_constant:
        value = float(evaluate_rule((operator, *left.rule, *right.rule), {}))
        if math.isfinite(value) and value == float(f"{value:.6g}"):  # 0.1 * 3 reads better than its exact product
            return _create_constant(value)
    if operator in ("min", "max"):
        return _simplify_min_max(operator, left, right)
    if operator == "/" and (right.rule == _ZERO or (left.rule == right.rule and left.is_finite)):
        return _create_constant(1.0)
    if operator == "-" and left.rule == right.rule and left.is_finite:
        return _create_constant(0.0)
    if operator == "*" and _ZERO in (left.rule, right.rule) and left.is_finite and right.is_finite:
        return _create_constant(0.0)
    identity = _ZERO if operator in "+-" else _ONE
    if right.rule == identity:
        return left
    if operator in "+*":
        if left.rule == identity:
            return right
        same_precedence = ("+", "-") if operator == "+" else ("*", "/")
        if right.rule[0] in same_precedence and left.rule[0] not in same_precedence:  # this order needs no brackets
            left, right = right, left
    if operator == "/":
        max_exponent = math.inf
    elif operator == "*":
        max_exponent = left.max_exponent + right.max_exponent
    else:
        max_exponent = max(left.max_exponent, right.max_exponent) + 1
    return _Term((operator, *left.rule, *right.rule), max_exponent)


def _simplify_min_max(operator: str, left: _Term, right: _Term) -> _Term:
    if left.rule == right.rule:
        return left
    if left.is_finite and right.is_finite:  # without NaN, the order of the arguments does not matter
        opposite = "max" if operator == "min" else "min"
        for operand, other in ((left, right), (right, left)):
            if other.rule[0] == operator and operand.rule in _flatten_operands(other.rule):
                return other
            if other.rule[0] == opposite and operand.rule in _flatten_operands(other.rule):
                return _Term(operand.rule, max(left.max_exponent, right.max_exponent))
    return _Term((operator, *left.rule, *right.rule), max(left.max_exponent, right.max_exponent))


def _flatten_operands(rule: Rule) -> list[Rule]:
    """Return the operands of nested calls of the root operator: a, b and c for `min(min(a, b), c)`."""
    operands = []
    index = 0
    while index < len(rule):
        end = index + 1 if rule[index] == rule[0] else find_subtree_end(rule, index)
        if rule[index] != rule[0]:
            operands.append(rule[index:end])
        index = end
    return operands
