import random

import pytest

from paretoshop.learning.variation import Breeder, BreedingOptions
from paretoshop.rules.tree import RulePair, compute_depth, is_well_formed
from paretoshop.runtime.options import override_options

TERMINALS = ["PT", "W", "WIQ"]


def create_breeder(**options):
    return Breeder(TERMINALS, BreedingOptions(**options), random.Random(1))


def test_options_are_set_and_stored_under_their_documented_names():
    options = {"crossover": 0.5, "mutation": 0.25, "tournament": 3, "max_depth": 5, "mutation_depth": 2}
    assert override_options(BreedingOptions(), options).serialize() == options


def test_initial_trees_have_depths_from_two_to_six():
    breeder = create_breeder()
    assert {compute_depth(rule) for _ in range(300) for rule in breeder.draw_pair()} == {2, 3, 4, 5, 6}


@pytest.mark.parametrize("options", [{"crossover": 0, "mutation": 1}, {}])
def test_trees_stay_within_max_depth_under_selection_for_size(options):
    breeder = create_breeder(**options)
    pairs = [breeder.draw_pair() for _ in range(30)]

    def select_larger_parent():
        return max(breeder.rng.sample(pairs, 2), key=lambda pair: pair.size)

    for _ in range(200):
        pairs = breeder.create_offspring(select_larger_parent, 30)
    assert max(compute_depth(rule) for pair in pairs for rule in pair) == 8
    assert all(is_well_formed(rule, TERMINALS) for pair in pairs for rule in pair)


def test_crossover_swaps_subtrees_in_one_tree_and_the_other_tree_entirely():
    first_parent = RulePair(("+", "PT", "PT"), ("*", "PT", "PT"))
    second_parent = RulePair(("-", "W", "W"), ("/", "W", "W"))
    breeder = create_breeder()
    for _ in range(50):
        first, second = breeder.cross_pairs(first_parent, second_parent)
        assert any((first[index], second[index]) == (second_parent[index], first_parent[index]) for index in (0, 1))
        assert sorted(sum(first + second, ())) == sorted(sum(first_parent + second_parent, ()))
