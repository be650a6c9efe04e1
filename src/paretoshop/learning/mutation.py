"""The variation of `auto`: small mutations, numeric constants as well as terminals, and a size limit."""

from paretoshop.learning.normalization import normalize_rule, round_constant
from paretoshop.learning.variation import Breeder, ParentSelector, replace_subtree, replace_tree
from paretoshop.rules.tree import OPERATORS, Rule, RulePair, Token, find_subtree_end, is_operator
from paretoshop.simulation.language import simplify_rule_pair

MAX_RULE_NODES = 31  # larger rules are hard to read

# Cumulative probabilities of the mutation operators. The remainder inserts a subtree of the donor.
_PERTURB_CONSTANT_THRESHOLD = 0.15
_SCALE_SUBTREE_THRESHOLD = 0.22
_ADD_TERM_THRESHOLD = 0.40
_INSERT_OPERATOR_THRESHOLD = 0.52
_POINT_MUTATION_THRESHOLD = 0.64
_SUBTREE_MUTATION_THRESHOLD = 0.72
_HOIST_THRESHOLD = 0.82

_CONSTANT_LEAF_RATE = 0.08
_CONSTANT_LOG_MEAN = -0.3
_CONSTANT_LOG_SIGMA = 1.2
_PERTURBATION_LOG_SIGMA = 0.4
_UNIFORM_NODE_RATE = 0.8  # otherwise the root is selected
_TERM_DEPTHS = (1, 1, 2)
_RANDOM_OPERAND_RATE = 0.6  # otherwise the operand comes from the donor
_RIGHT_OPERAND_RATE = 0.7
_MAX_OPERAND_DEPTH = 2
_MAX_SUBTREE_DEPTH = 3
_TREE_SWAP_RATE = 0.3
_MAX_ATTEMPTS_PER_CHILD = 20


class IncrementalBreeder(Breeder):
    """Changes one tree of a pair by one small mutation, and normalises the result."""

    def draw_leaf(self) -> Token:
        return self._draw_constant() if self.rng.random() < _CONSTANT_LEAF_RATE else super().draw_leaf()

    def create_child(self, parent: RulePair, donor: RulePair) -> RulePair:
        tree_index = self.rng.randrange(2)
        # The other tree comes from either pair, which recombines good routing and sequencing rules.
        base_pair = donor if self.rng.random() < _TREE_SWAP_RATE else parent
        rule = normalize_rule(self._mutate_rule(parent[tree_index], donor[tree_index]))
        return simplify_rule_pair(replace_tree(base_pair, tree_index, rule))

    def create_distinct_offspring(
        self, select_parent: ParentSelector, count: int, seen_pairs: set[RulePair]
    ) -> list[RulePair]:
        """Return `count` pairs within the size limit, and add them to `seen_pairs`.

        Duplicates are accepted only in the last `count` attempts.
        """
        offspring: list[RulePair] = []
        max_attempts = _MAX_ATTEMPTS_PER_CHILD * count
        for attempt_index in range(max_attempts):
            if len(offspring) == count:
                break
            parent = select_parent()
            child = self.create_child(parent, select_parent())
            is_within_limit = all(
                len(rule) <= max(MAX_RULE_NODES, len(parent_rule))
                for rule, parent_rule in zip(child, parent, strict=True)
            )
            if (is_within_limit and child not in seen_pairs) or attempt_index >= max_attempts - count:
                seen_pairs.add(child)
                offspring.append(child if is_within_limit else parent)
        return offspring

    def _draw_constant(self) -> float:
        return round_constant(self.rng.lognormvariate(_CONSTANT_LOG_MEAN, _CONSTANT_LOG_SIGMA))

    def _draw_subtree_or_root(self, rule: Rule) -> slice:
        start = self.rng.randrange(len(rule)) if self.rng.random() < _UNIFORM_NODE_RATE else 0
        return slice(start, find_subtree_end(rule, start))

    def _mutate_rule(self, rule: Rule, donor: Rule) -> Rule:
        rng = self.rng
        subtree = self._draw_subtree_or_root(rule)
        tokens = rule[subtree]
        draw = rng.random()
        constant_indices = [index for index, token in enumerate(rule) if isinstance(token, float) and token]
        if draw < _PERTURB_CONSTANT_THRESHOLD and constant_indices:
            index = rng.choice(constant_indices)
            constant = round_constant(float(rule[index]) * rng.lognormvariate(0, _PERTURBATION_LOG_SIGMA))
            return (*rule[:index], constant, *rule[index + 1 :])
        replacement: Rule
        if draw < _SCALE_SUBTREE_THRESHOLD:
            replacement = ("*", self._draw_constant(), *tokens)
        elif draw < _ADD_TERM_THRESHOLD:
            operator = rng.choice("+-")
            coefficient = self._draw_constant()
            term = self.draw_tree(rng.choice(_TERM_DEPTHS), is_full=True)
            replacement = (operator, *tokens, "*", coefficient, *term)
        elif draw < _INSERT_OPERATOR_THRESHOLD:
            replacement = self._insert_operator(tokens, donor)
        elif draw < _POINT_MUTATION_THRESHOLD:
            replacement = (rng.choice(OPERATORS), *tokens[1:]) if is_operator(tokens[0]) else (self.draw_leaf(),)
        elif draw < _SUBTREE_MUTATION_THRESHOLD:
            replacement = self.draw_tree(_MAX_SUBTREE_DEPTH, is_full=False)
        elif draw < _HOIST_THRESHOLD:
            subtree = self.draw_subtree(rule)
            tokens = rule[subtree]
            replacement = tokens[self._draw_subtree_or_root(tokens)]
        else:
            replacement = donor[self._draw_subtree_or_root(donor)]
        return replace_subtree(rule, subtree, replacement)

    def _insert_operator(self, tokens: Rule, donor: Rule) -> Rule:
        if self.rng.random() < _RANDOM_OPERAND_RATE:
            operand = self.draw_tree(_MAX_OPERAND_DEPTH, is_full=False)
        else:
            operand = donor[self._draw_subtree_or_root(donor)]
        if self.rng.random() < _RIGHT_OPERAND_RATE:
            return (self.rng.choice(OPERATORS), *tokens, *operand)
        return (self.rng.choice("-/"), *operand, *tokens)  # the other operators are commutative
