"""The first population: the caller's pairs, seed rules for `auto`, and random trees."""

import functools
import itertools
from collections.abc import Sequence

from paretoshop.learning.variation import DEFAULT_MAX_INITIAL_DEPTH, Breeder
from paretoshop.rules import classic
from paretoshop.rules.tree import RulePair, list_terminals
from paretoshop.simulation.language import RULE_KINDS, parse_rule

_MAX_SEED_SHARE = 7 / 8
_MAX_URGENCY_SEED_SHARE = 1 / 2
_AUTO_MAX_INITIAL_DEPTH = 3

_SEED_ROUTING_RULES = (
    *classic.ROUTING_RULES.values(),
    "ETC + PATH",
    "ETC + AHEAD + 0.5 * LOAD",
    "TRIP + PT + PATH + LOAD",
    "TRIP + PT + AHEAD + LOAD + 0.5 * SOON",
    "TRIP + PT + AHEAD + LOAD + 0.1 * PT * WSUM",
    "RUSH + AHEAD + (LOAD + SOON) * (0.5 + 1.5 / W) + 0.1 * PT * WSUM",
    "PT + TRANT + WIQ",
    "PT + TRANT + WIQ - min(MWT, 0)",
    "PE",
    "PE + ETC",
    "ETC + SETUP",
    "ETC + PAUSE",
    "ETC + 2 * SETUP + PAUSE + PATH - PT * min(KIN, 1)",
    "PC",
    "PC + ETC",
)
_SEED_SEQUENCING_RULES = (
    *classic.SEQUENCING_RULES.values(),
    "0 - FLOW",
    "0 - W * FLOW",
    "0 - LATE",
    "0 - W * LATE",
    "0 - (TIS + WKR) * W",
    "PT - FLOW",
    "2 * PT - FLOW - 0.5 * PATH - 0.3 * W * FLOW - OWT",
    "3 * PT + AHEAD - PATH - W * (LATE + 10 * NOR)",
    "(PT + AHEAD - PATH) / W",
    "max(PT, 0 - LATE) / W",
    "(PT + 3 * SETUP) / W",
    "(max(PT, 0 - LATE) + 5 * SETUP) / W",
)

# An urgency seed uses the same mix of urgencies in both rules, so that routing anticipates sequencing.
_URGENCY_KINDS = ("F", "WF", "T", "WT")
_URGENCY_MIXES = (  # `{0}` is the prefix of the terminal, COST or URG
    *(f"{{0}}_{kind}" for kind in _URGENCY_KINDS),
    *(f"{{0}}_{first} + {{0}}_{second}" for first, second in itertools.combinations(_URGENCY_KINDS, 2)),
    *(f"{{0}}_{first} + 0.3 * {{0}}_{second}" for first, second in itertools.permutations(_URGENCY_KINDS, 2)),
)
_URGENCY_TEMPLATES = (
    ("{cost}", "PT / ({urgency})"),
    ("{cost} + 0.15 * SOON", "(PT + 0.3 * (AHEAD - PATH)) / ({urgency})"),
    ("{cost} + 0.5 * PT + 0.3 * LOAD", "PT / ({urgency})"),
    ("{cost} + 3 * SETUP - PT * min(KIN, 1)", "(PT + 4 * SETUP) / ({urgency})"),
    ("{cost} + ({urgency}) * PAUSE", "PT / ({urgency})"),
    ("{cost} + ({urgency}) * (3 * SETUP + PAUSE) - PT * min(KIN, 1)", "(PT + 4 * SETUP) / ({urgency})"),
    ("{cost} + PE", "PT / ({urgency})"),
    ("{cost} + PC", "PT / ({urgency})"),
)


def create_initial_population(
    breeder: Breeder, population_size: int, start_pairs: Sequence[RulePair], is_auto: bool
) -> list[RulePair]:
    pairs = list(start_pairs)
    if is_auto:
        free_count = population_size - len(pairs)
        seeds = _sample_pairs(breeder, _list_urgency_seeds(), int(free_count * _MAX_URGENCY_SEED_SHARE))
        seeds += _sample_pairs(breeder, _list_plain_seeds(), int(free_count * _MAX_SEED_SHARE) - len(seeds))
        pairs += seeds
    max_depth = _AUTO_MAX_INITIAL_DEPTH if is_auto else DEFAULT_MAX_INITIAL_DEPTH
    return pairs + [breeder.draw_pair(max_depth) for _ in range(population_size - len(pairs))]


def _sample_pairs(breeder: Breeder, pairs: Sequence[RulePair], max_count: int) -> list[RulePair]:
    """Sample from those of `pairs` that use only the breeder's terminals."""
    terminals = set(breeder.terminals)
    usable_pairs = [pair for pair in pairs if terminals.issuperset(list_terminals(pair.routing + pair.sequencing))]
    return breeder.rng.sample(usable_pairs, min(max_count, len(usable_pairs)))


@functools.cache
def _list_plain_seeds() -> list[RulePair]:
    routing_rules = [parse_rule(formula, "routing") for formula in dict.fromkeys(_SEED_ROUTING_RULES)]
    sequencing_rules = [parse_rule(formula, "sequencing") for formula in dict.fromkeys(_SEED_SEQUENCING_RULES)]
    return [RulePair(*rules) for rules in itertools.product(routing_rules, sequencing_rules)]


@functools.cache
def _list_urgency_seeds() -> list[RulePair]:
    pairs = []
    for templates, mix in itertools.product(_URGENCY_TEMPLATES, _URGENCY_MIXES):
        formulas = [template.format(cost=mix.format("COST"), urgency=mix.format("URG")) for template in templates]
        pairs.append(RulePair(*map(parse_rule, formulas, RULE_KINDS, strict=True)))
    return pairs
