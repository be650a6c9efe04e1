"""Permutation importance: how much each terminal of a rule affects its decisions."""

import numpy as np

from paretoshop.rules.tree import Rule, RulePair, evaluate_rule, list_terminals
from paretoshop.runtime.arrays import Ints
from paretoshop.simulation.language import RULE_KINDS
from paretoshop.simulation.simulator import DecisionTrace, Simulator

_MAX_TRACED_CANDIDATES = 10_000


def compute_choices(rule: Rule, decisions: DecisionTrace) -> Ints:
    """Return the index of the candidate that `rule` selects in each decision. Ties go to the first one traced."""
    scores = np.broadcast_to(evaluate_rule(rule, decisions.values), decisions.decision_index.shape)
    scores = np.where(scores < np.inf, scores, np.inf)
    starts = np.flatnonzero(np.diff(decisions.decision_index, prepend=-1))
    if not len(starts):
        return starts
    is_minimum = scores == np.minimum.reduceat(scores, starts)[decisions.decision_index]
    return np.minimum.reduceat(np.where(is_minimum, np.arange(len(scores)), len(scores)), starts)


def compute_drivers(simulator: Simulator, pair: RulePair) -> dict[str, dict[str, float]]:
    """Return the importance of each terminal in the routing rule and in the sequencing rule, in descending order.

    It is the share of the rule's decisions that change when the terminal's values are permuted over all candidates.
    """
    rng = np.random.default_rng(0)
    shares = {}
    for kind, rule, trace in zip(
        RULE_KINDS, pair, simulator.trace_decisions(pair, _MAX_TRACED_CANDIDATES), strict=True
    ):
        choices = compute_choices(rule, trace)
        changed_shares = {}
        for name in list_terminals(rule):
            shuffled = DecisionTrace(trace.decision_index, trace.values | {name: rng.permutation(trace.values[name])})
            changed_shares[name] = float(np.mean(compute_choices(rule, shuffled) != choices)) if len(choices) else 0.0
        shares[kind] = dict(sorted(changed_shares.items(), key=lambda entry: -entry[1]))
    return shares
