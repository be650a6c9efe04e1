"""A rule is a tree, kept as a flat tuple in prefix order: `PT / W` is `("/", "PT", "W")`."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

type Token = str | float  # an operator, a terminal's name, or a number
type Rule = tuple[Token, ...]

OPERATORS = ("+", "-", "*", "/", "min", "max")
is_operator = frozenset(OPERATORS).__contains__

_OPERATOR_FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: np.where(b == 0, 1.0, np.divide(a, b)),
    "min": lambda a, b: np.where(b < a, b, a),
    "max": lambda a, b: np.where(b > a, b, a),
}


class RulePair(NamedTuple):
    routing: Rule
    sequencing: Rule

    @property
    def size(self) -> int:
        return len(self.routing) + len(self.sequencing)


def fold_tree[Value](
    rule: Rule, visit_leaf: Callable[[Any], Value], visit_branch: Callable[[Any, Value, Value], Value]
) -> Value:
    """Reduce `rule` bottom-up and from right to left, without recursion."""
    stack: list[Value] = []
    for token in reversed(rule):
        stack.append(visit_branch(token, stack.pop(), stack.pop()) if is_operator(token) else visit_leaf(token))
    return stack[0]


def compute_depth(rule: Rule) -> int:
    """A leaf has depth 1."""
    return fold_tree(rule, lambda _: 1, lambda _, left, right: 1 + (left if left > right else right))


def find_subtree_end(rule: Rule, start: int) -> int:
    """Return the index just after the subtree whose root is at `start`."""
    missing_operands = 1
    while missing_operands:
        missing_operands += 1 if is_operator(rule[start]) else -1
        start += 1
    return start


def is_well_formed(rule: Rule, terminals: Collection[str]) -> bool:
    missing_operands = 1
    for token in rule:
        if not missing_operands or not (isinstance(token, float) or is_operator(token) or token in terminals):
            return False
        missing_operands += 1 if is_operator(token) else -1
    return not missing_operands


def list_terminals(rule: Rule) -> list[str]:
    """Return the distinct terminals of `rule` in order of first occurrence."""
    return [token for token in dict.fromkeys(rule) if isinstance(token, str) and not is_operator(token)]


def evaluate_rule(rule: Rule, values: Mapping[str, Any]) -> Any:
    """Return the scores of `rule` for terminal `values` that are numbers or arrays."""
    with np.errstate(all="ignore"):
        return fold_tree(
            rule, lambda token: values.get(token, token), lambda symbol, a, b: _OPERATOR_FUNCTIONS[symbol](a, b)
        )
