import math
import random
from types import SimpleNamespace

import numpy as np

from paretoshop.learning.generation import Generation
from paretoshop.learning.selection.mogpd import run_mogpd_generation
from paretoshop.learning.variation import Breeder, BreedingOptions
from paretoshop.rules.tree import RulePair


def test_each_subproblem_retains_its_best_pair():
    pairs = [RulePair((float(index),), ("W",)) for index in range(6)]
    fitness = np.array([[9, 9], [3, 3], [9, 9], [0, 10], [math.inf] * 2, [10, 0]])
    evaluator = SimpleNamespace(evaluate_pairs=lambda *_: fitness, get_generation_instance=lambda _: None)
    breeder = Breeder(["PT", "W", "WIQ"], BreedingOptions(), random.Random(1))
    population = run_mogpd_generation(Generation(0, pairs, evaluator, breeder)).population
    assert len(population) == 6
    assert population[:3] == [pairs[5], pairs[1], pairs[3]]
