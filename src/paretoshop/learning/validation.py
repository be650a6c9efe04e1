"""The last stage of `auto`: pruning the elite, and selecting the front on validation instances."""

from collections.abc import Iterator, Sequence

import numpy as np

from paretoshop.learning.fitness import FitnessEvaluator
from paretoshop.learning.successive_halving import apply_parsimony_pressure, argsort_pairs
from paretoshop.pareto.front import Front
from paretoshop.rules.tree import Rule, RulePair, find_subtree_end, is_operator
from paretoshop.simulation.drivers import compute_choices
from paretoshop.simulation.language import simplify_rule_pair
from paretoshop.simulation.simulator import DecisionTrace, Simulator

MAX_FRONT_SIZE = 12

_MAX_PROMOTED_PAIRS = 2 * MAX_FRONT_SIZE
_BATCH_COUNT = 6
_INSTANCES_PER_BATCH = 4
_MAX_TRACED_CANDIDATES = 4000
_MIN_DECISION_AGREEMENT = 0.995  # between a pruned rule and its original


def prune_rule(rule: Rule, trace: DecisionTrace) -> Rule:
    """Greedily remove branches while `_MIN_DECISION_AGREEMENT` of the decisions in `trace` stay the same."""
    original_choices = compute_choices(rule, trace)
    while len(original_choices):
        for candidate in sorted(_generate_prunings(rule), key=len):
            if np.mean(compute_choices(candidate, trace) == original_choices) >= _MIN_DECISION_AGREEMENT:
                rule = candidate
                break
        else:
            break
    return rule


def select_validated_front(evaluator: FitnessEvaluator, elite: Sequence[RulePair]) -> Front[RulePair]:
    """Evaluate `elite` on batches of full-size instances. The front is empty if no batch ends before the deadline."""
    pairs = list(dict.fromkeys(elite))
    totals = np.zeros((len(pairs), len(evaluator.objectives)))
    is_stochastic = evaluator.sampler.is_stochastic
    batch_size = _INSTANCES_PER_BATCH if is_stochastic else 1
    instance_count = 0
    for batch_index in range(_BATCH_COUNT if is_stochastic else 1):
        instances = evaluator.draw_instances("validation", range(instance_count, instance_count + batch_size))
        fitness = evaluator.evaluate_pairs(pairs, instances)
        if evaluator.should_stop():
            break
        totals += fitness
        instance_count += batch_size
        if batch_index == 0:  # only the best pairs continue, together with their pruned forms
            promoted_rows = argsort_pairs(totals, pairs)[:_MAX_PROMOTED_PAIRS]
            pairs = [pairs[row] for row in promoted_rows]
            pruned_pairs = _prune_pairs(evaluator, pairs, instances[0].simulator)
            totals = np.concatenate([totals[promoted_rows], evaluator.evaluate_pairs(pruned_pairs, instances)])
            pairs += pruned_pairs
    if not instance_count:
        return Front(totals[:0], [])
    penalized_front = Front.from_points(apply_parsimony_pressure(totals, pairs), range(len(pairs))).truncate(
        MAX_FRONT_SIZE
    )
    rows = list(penalized_front.members)
    return Front.from_points(totals[rows] / instance_count, [pairs[row] for row in rows])


def _prune_pairs(evaluator: FitnessEvaluator, pairs: Sequence[RulePair], simulator: Simulator) -> list[RulePair]:
    """Return the distinct pruned forms that are not in `pairs`."""
    pruned_pairs = []
    for pair in pairs:
        if evaluator.should_stop():
            break
        traces = simulator.trace_decisions(pair, _MAX_TRACED_CANDIDATES)
        pruned_pairs.append(simplify_rule_pair(RulePair(*map(prune_rule, pair, traces, strict=True))))
    return [pair for pair in dict.fromkeys(pruned_pairs) if pair not in pairs]


def _generate_prunings(rule: Rule) -> Iterator[Rule]:
    """Yield each rule that results from replacing an operator node by one of its operands."""
    for start, token in enumerate(rule):
        if is_operator(token):
            left_end = find_subtree_end(rule, start + 1)
            right_end = find_subtree_end(rule, start)
            yield rule[:start] + rule[start + 1 : left_end] + rule[right_end:]
            yield rule[:start] + rule[left_end:]
