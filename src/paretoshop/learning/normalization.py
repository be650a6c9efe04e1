"""Algebraic normalisation of a rule: like terms are collected, and their coefficients multiplied and rounded.

Unlike `rules.simplify`, this can change a rule's priorities. It is used only on offspring, before their evaluation.
"""

import math

from paretoshop.rules.tree import Rule, Token, fold_tree
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

type LinearCombination = dict[Rule, float]  # the coefficient of each term

_CONSTANT_TERM: Rule = ()
_SIGNIFICANT_DIGITS = 2


def round_constant(value: float) -> float:
    return float(f"{value:.{_SIGNIFICANT_DIGITS}g}")


def normalize_rule(rule: Rule) -> Rule:
    """Return the normal form, or `rule` itself if a coefficient overflows."""
    terms = fold_tree(rule, _convert_leaf, _apply_operator)
    terms.pop(_CONSTANT_TERM, None)  # an offset to every priority changes no decision
    normalized = _build_rule(_remove_common_factor(terms))
    return normalized if all(isinstance(token, str) or math.isfinite(token) for token in normalized) else rule


def _remove_common_factor(terms: LinearCombination) -> LinearCombination:
    """A positive factor on every priority changes no decision, so one term needs no coefficient."""
    magnitudes = [abs(coefficient) for coefficient in terms.values() if abs(coefficient) > ROUNDING_TOLERANCE]
    if not magnitudes or 1 in magnitudes:
        return terms
    return {term: coefficient / magnitudes[0] for term, coefficient in terms.items()}


def _multiply_terms(left: Rule, right: Rule) -> Rule:
    """A reciprocal factor becomes a divisor."""
    if not left or not right:
        return left or right
    for factor, other in ((right, left), (left, right)):
        if factor[:2] == ("/", 1.0):
            return ("/", *other, *factor[2:])
    return ("*", *left, *right)


def _convert_leaf(token: Token) -> LinearCombination:
    return {_CONSTANT_TERM: token} if isinstance(token, float) else {(token,): 1.0}


def _apply_operator(operator: str, left: LinearCombination, right: LinearCombination) -> LinearCombination:
    if operator in ("+", "-"):
        for term, coefficient in right.items():
            left[term] = left.get(term, 0.0) + (coefficient if operator == "+" else -coefficient)
        return left
    if operator in ("min", "max"):
        return {(operator, *_build_rule(left), *_build_rule(right)): 1.0}
    left_term, left_coefficient = _extract_coefficient(left)
    right_term, right_coefficient = _extract_coefficient(right)
    if operator == "*":
        return {_multiply_terms(left_term, right_term): left_coefficient * right_coefficient}
    if not right_coefficient:  # protected division
        return {_CONSTANT_TERM: 1.0}
    term = ("/", *(left_term or (1.0,)), *right_term) if right_term else left_term
    return {term: left_coefficient / right_coefficient}


def _extract_coefficient(terms: LinearCombination) -> tuple[Rule, float]:
    """Return the combination as one term and its coefficient."""
    return next(iter(terms.items())) if len(terms) == 1 else (_build_rule(terms), 1.0)


def _build_rule(terms: LinearCombination) -> Rule:
    """Positive terms come first, so that the sum needs no leading minus."""
    rule: Rule = ()
    for term, coefficient in sorted(terms.items(), key=lambda entry: entry[1] < 0):
        factor = round_constant(abs(coefficient) if rule else coefficient)
        if abs(factor) > ROUNDING_TOLERANCE:
            product = _scale_term(term, factor)
            rule = ("+" if coefficient > 0 else "-", *rule, *product) if rule else product
    return rule or (0.0,)


def _scale_term(term: Rule, factor: float) -> Rule:
    if term == _CONSTANT_TERM:
        return (factor,)
    return term if factor == 1 else ("*", factor, *term)
