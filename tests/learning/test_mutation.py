import random

import pytest

from paretoshop.learning.mutation import MAX_RULE_NODES, IncrementalBreeder
from paretoshop.learning.variation import BreedingOptions
from paretoshop.rules.tree import is_well_formed

TERMINALS = ["PT", "W", "WIQ"]
POPULATION_SIZE = 30


@pytest.fixture(scope="module")
def population():
    """The result of 100 generations of selection for size."""
    breeder = IncrementalBreeder(TERMINALS, BreedingOptions(), random.Random(1))
    pairs = [breeder.draw_pair(3) for _ in range(POPULATION_SIZE)]

    def select_larger_parent():
        return max(breeder.rng.sample(pairs, 2), key=lambda pair: pair.size)

    for _ in range(100):
        pairs = breeder.create_distinct_offspring(select_larger_parent, POPULATION_SIZE, set())
    return pairs


def test_offspring_are_distinct(population):
    assert len(set(population)) == POPULATION_SIZE


def test_rules_stay_well_formed_and_within_the_size_limit(population):
    assert all(len(rule) <= MAX_RULE_NODES and is_well_formed(rule, TERMINALS) for pair in population for rule in pair)


def test_constants_stay_rounded(population):
    assert all(len(str(token)) < 10 for pair in population for rule in pair for token in rule)
