"""Random trees, subtree crossover and subtree mutation, as in the SMS-MOGP paper and its author's code."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paretoshop.errors import InputError, require_range
from paretoshop.rules.tree import OPERATORS, Rule, RulePair, Token, compute_depth, find_subtree_end, is_operator
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

type ParentSelector = Callable[[], RulePair]

RULE_KINDS = ("routing", "sequencing")  # in the order of a pair's trees; part of stored column names
DEFAULT_MAX_INITIAL_DEPTH = 6

_MIN_INITIAL_DEPTH = 2
_FULL_TREE_RATE = 0.5
_INTERNAL_NODE_RATE = 0.9
_MAX_TREE_DEPTH = 12
_MAX_TOURNAMENT_SIZE = 1000


@dataclass(frozen=True)
class BreedingOptions:
    """The options of the paper's methods. The field names are the documented names of `--set`."""

    crossover: float = 0.80  # a probability
    mutation: float = 0.15  # a probability; the remainder is that of reproduction
    tournament: int = 7  # the tournament size
    max_depth: int = 8
    mutation_depth: int = 4  # the maximum depth of a subtree that mutation inserts

    def __post_init__(self) -> None:
        require_range("crossover", self.crossover, 0, 1)
        require_range("mutation", self.mutation, 0, 1)
        require_range("tournament", self.tournament, 1, _MAX_TOURNAMENT_SIZE)
        require_range("max_depth", self.max_depth, _MIN_INITIAL_DEPTH, _MAX_TREE_DEPTH)
        require_range("mutation_depth", self.mutation_depth, 1, _MAX_TREE_DEPTH)
        if self.crossover + self.mutation > 1 + ROUNDING_TOLERANCE:
            raise InputError(
                f"crossover={self.crossover:g} and mutation={self.mutation:g} must not add up to more than 1"
            )

    def serialize(self) -> dict[str, float]:
        """Return the options under the keys that checkpoints and run records store."""
        return {
            "crossover": self.crossover,
            "mutation": self.mutation,
            "tournament": self.tournament,
            "max_depth": self.max_depth,
            "mutation_depth": self.mutation_depth,
        }


def replace_tree(pair: RulePair, tree_index: int, rule: Rule) -> RulePair:
    return RulePair(pair.routing, rule) if tree_index else RulePair(rule, pair.sequencing)


def replace_subtree(rule: Rule, subtree: slice, replacement: Rule) -> Rule:
    return rule[: subtree.start] + replacement + rule[subtree.stop :]


class Breeder:
    """Creates and varies rule pairs. Every random draw comes from `rng`."""

    def __init__(self, terminals: Sequence[str], options: BreedingOptions, rng: random.Random) -> None:
        self.terminals = terminals
        self.options = options
        self.rng = rng

    def draw_leaf(self) -> Token:
        return self.rng.choice(self.terminals)

    def draw_tree(self, max_depth: int, is_full: bool, is_root: bool = False) -> Rule:
        """Draw a tree by the full or the grow method. With `is_root`, it is a leaf only if `max_depth` is 1."""
        leaf_rate = len(self.terminals) / (len(self.terminals) + len(OPERATORS))
        if max_depth == 1 or not (is_full or is_root or self.rng.random() >= leaf_rate):
            return (self.draw_leaf(),)
        operator = self.rng.choice(OPERATORS)
        return (operator, *self.draw_tree(max_depth - 1, is_full), *self.draw_tree(max_depth - 1, is_full))

    def draw_pair(self, max_depth: int = DEFAULT_MAX_INITIAL_DEPTH) -> RulePair:
        """Draw both trees by ramped half-and-half."""
        max_depth = min(max_depth, self.options.max_depth)
        trees = []
        for _ in RULE_KINDS:
            depth = self.rng.randint(_MIN_INITIAL_DEPTH, max_depth)
            trees.append(self.draw_tree(depth, is_full=self.rng.random() < _FULL_TREE_RATE, is_root=True))
        return RulePair(*trees)

    def draw_subtree(self, rule: Rule) -> slice:
        """Draw a subtree, with Koza's bias towards internal nodes."""
        is_internal = len(rule) > 1 and self.rng.random() < _INTERNAL_NODE_RATE
        while True:
            start = self.rng.randrange(len(rule))
            if is_operator(rule[start]) == is_internal:
                return slice(start, find_subtree_end(rule, start))

    def cross_pairs(self, first: RulePair, second: RulePair) -> list[RulePair]:
        """Swap subtrees in one of the two trees, and swap the other tree entirely."""
        tree_index = self.rng.randrange(2)
        first_rule = first[tree_index]
        second_rule = second[tree_index]
        first_subtree = self.draw_subtree(first_rule)
        second_subtree = self.draw_subtree(second_rule)
        first_child = self._replace_within_max_depth(first_rule, first_subtree, second_rule[second_subtree])
        second_child = self._replace_within_max_depth(second_rule, second_subtree, first_rule[first_subtree])
        return [replace_tree(second, tree_index, first_child), replace_tree(first, tree_index, second_child)]

    def mutate_pair(self, pair: RulePair) -> RulePair:
        tree_index = self.rng.randrange(2)
        replacement = self.draw_tree(self.options.mutation_depth, is_full=False)
        rule = pair[tree_index]
        child = self._replace_within_max_depth(rule, self.draw_subtree(rule), replacement)
        return replace_tree(pair, tree_index, child)

    def create_offspring(self, select_parent: ParentSelector, count: int) -> list[RulePair]:
        offspring: list[RulePair] = []
        while len(offspring) < count:
            draw = self.rng.random()
            if draw < self.options.crossover:
                offspring += self.cross_pairs(select_parent(), select_parent())
            elif draw < self.options.crossover + self.options.mutation:
                offspring.append(self.mutate_pair(select_parent()))
            else:
                offspring.append(select_parent())
        return offspring[:count]

    def _replace_within_max_depth(self, rule: Rule, subtree: slice, replacement: Rule) -> Rule:
        """Return `rule` unchanged if the replacement would exceed `options.max_depth`."""
        child = replace_subtree(rule, subtree, replacement)
        max_depth = self.options.max_depth
        # A binary tree of depth d has at least 2d - 1 nodes, so short rules need no traversal.
        return child if len(child) < 2 * max_depth or compute_depth(child) <= max_depth else rule
