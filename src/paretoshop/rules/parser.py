"""Parses rules in infix notation, or in the Lisp notation that ECJ prints. The text is never executed."""

import math
import re
from collections.abc import Collection

from paretoshop.errors import InputError, find_close_match, quote_value
from paretoshop.rules.tree import OPERATORS, Rule, Token

MAX_NESTING_DEPTH = 100
MAX_RULE_LENGTH = 30_000

_SUGGESTION_CUTOFF = 0.6
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_INFIX_LEXEME = re.compile(rf"{_NUMBER}|\w+|\S")
_LISP_LEXEME = re.compile(r"[()]|[^\s()]+")
_LISP_START = re.compile(r"\s*\(\s*(?:[+*/]|(?:min|max)\s+(?!\()|(?:-|min|max)\s)", re.IGNORECASE)
_LISP_SLACK = "sl"
# In the SMS-MOGP author's simulator, routing reads OWT as the current time after a job's first operation.
_SMS_MOGP_ROUTING_OWT: Rule = ("*", "NOW", "min", "NOD", 1.0)


def parse_formula(text: str, terminals: Collection[str], is_routing: bool = False) -> Rule:
    """Return the tree of a rule in either notation. Names are case-insensitive."""
    if len(text) > MAX_RULE_LENGTH:
        raise InputError(f"a rule may have {MAX_RULE_LENGTH:,} characters at most, but this one has {len(text):,}")
    text = text.replace("\u2212", "-").replace("\u00d7", "*")
    if text.strip().casefold() == _LISP_SLACK:
        return ("SLACK",)
    if "," in text or not _LISP_START.match(text):
        return _InfixParser(text, terminals).parse_text()
    try:  # Lisp first: `(- PT -0.5)` is also valid infix, with another value
        return _LispParser(text, terminals, is_routing).parse_text()
    except InputError as lisp_error:
        try:
            return _InfixParser(text, terminals).parse_text()
        except InputError:
            raise lisp_error from None


class _Parser:
    def __init__(self, lexemes: list[str], terminals: Collection[str]) -> None:
        self._lexemes = ["", *reversed(lexemes)]  # a stack; "" marks the end of the text
        self._terminals = {name.casefold(): name for name in terminals}

    def parse_text(self) -> Rule:
        rule = self.parse_expression(0)
        self.expect_lexeme("")
        return tuple(rule)

    def parse_expression(self, depth: int) -> list[Token]:
        raise NotImplementedError

    def peek_lexeme(self) -> str:
        return self._lexemes[-1]

    def pop_lexeme(self) -> str:
        return self._lexemes.pop() if self.peek_lexeme() else ""

    def expect_lexeme(self, expected: str) -> None:
        if (lexeme := self.pop_lexeme()) != expected:
            raise self.create_syntax_error(lexeme, quote_value(expected) if expected else "an operator or the end")

    def create_syntax_error(self, lexeme: str, expected: str) -> InputError:
        return InputError(f"expected {expected}, but found {quote_value(lexeme) if lexeme else 'the end'}")

    def increment_depth(self, depth: int) -> int:
        if depth == MAX_NESTING_DEPTH:
            raise InputError(f"a rule may be nested {MAX_NESTING_DEPTH} deep at most")
        return depth + 1

    def parse_leaf(self, lexeme: str) -> Token:
        if re.fullmatch(f"-?{_NUMBER}", lexeme):
            if not math.isfinite(float(lexeme)):
                raise InputError(f"the number {quote_value(lexeme)} is too large")
            return float(lexeme)
        if name := self._terminals.get(lexeme.casefold()):
            return name
        if not lexeme.isidentifier():
            raise self.create_syntax_error(lexeme, "a terminal, a number or a bracket")
        suggestion = find_close_match(lexeme, self._terminals.values(), cutoff=_SUGGESTION_CUTOFF)
        hint = (
            f"did you mean {suggestion}?" if suggestion else f"the terminals are {', '.join(self._terminals.values())}"
        )
        raise InputError(f"unknown terminal {quote_value(lexeme)}; {hint}")


class _InfixParser(_Parser):
    def __init__(self, text: str, terminals: Collection[str]) -> None:
        super().__init__(_INFIX_LEXEME.findall(text), terminals)

    def parse_expression(self, depth: int, symbols: tuple[str, str] = ("+", "-")) -> list[Token]:
        """Parse a sum of products or, if `symbols` are the multiplicative operators, a product of factors."""
        operators: list[Token] = []
        operands: list[Token] = []
        while True:
            operands += self.parse_expression(depth, ("*", "/")) if "+" in symbols else self._parse_factor(depth)
            if self.peek_lexeme() not in symbols:
                return operators[::-1] + operands
            operators.append(self.pop_lexeme())

    def _parse_factor(self, depth: int) -> list[Token]:
        lexeme = self.pop_lexeme()
        if lexeme == "-":
            first, *rest = self._parse_factor(self.increment_depth(depth))
            return [-first] if isinstance(first, float) else ["-", 0.0, first, *rest]
        if lexeme == "(":
            tokens = self.parse_expression(self.increment_depth(depth))
        elif lexeme.casefold() in ("min", "max"):
            self.expect_lexeme("(")
            tokens = [lexeme.casefold(), *self.parse_expression(self.increment_depth(depth))]
            self.expect_lexeme(",")
            tokens += self.parse_expression(self.increment_depth(depth))
        else:
            return [self.parse_leaf(lexeme)]
        self.expect_lexeme(")")
        return tokens


class _LispParser(_Parser):
    def __init__(self, text: str, terminals: Collection[str], is_routing: bool) -> None:
        super().__init__(_LISP_LEXEME.findall(text), terminals)
        self._is_routing = is_routing

    def parse_expression(self, depth: int) -> list[Token]:
        if (lexeme := self.pop_lexeme()) != "(":
            leaf = "SLACK" if lexeme.casefold() == _LISP_SLACK else self.parse_leaf(lexeme)
            return list(_SMS_MOGP_ROUTING_OWT) if leaf == "OWT" and self._is_routing else [leaf]
        if (operator := self.pop_lexeme().casefold()) not in OPERATORS:
            raise self.create_syntax_error(operator, f"one of {' '.join(OPERATORS)}")
        tokens = [
            operator,
            *self.parse_expression(self.increment_depth(depth)),
            *self.parse_expression(self.increment_depth(depth)),
        ]
        self.expect_lexeme(")")
        return tokens
