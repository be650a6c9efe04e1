import math
import random
from collections import Counter

import numpy as np
import pytest

from paretoshop import InputError
from paretoshop.learning.generation import Generation, compute_ranks
from paretoshop.learning.selection.sms_mogp import INDICATORS, SmsOptions, compute_sms_keys, run_sms_generation
from paretoshop.learning.variation import Breeder, BreedingOptions
from paretoshop.rules.tree import RulePair


def test_ranks_by_contribution_then_dominators_then_duplicates():
    points = {
        "first extreme": (0, 10),
        "second extreme": (10, 0),
        "large contribution": (2, 5),
        "large contribution, duplicate": (2, 5),
        "small contribution": (6, 1),
        "one dominator": (7, 2),
        "one dominator, first duplicate": (1, 11),
        "one dominator, second duplicate": (1, 11),
        "two dominators": (3, 6),
        "failed": (math.inf, math.inf),
    }
    fitness = np.array(list(points.values()), float)
    assert compute_ranks(fitness, compute_sms_keys).tolist() == [0, 0, 1, 1, 2, 3, 4, 4, 5, 10]


def test_each_indicator_decides_an_equal_share_of_the_tournaments(monkeypatch):
    monkeypatch.setitem(INDICATORS, "epsilon", lambda fitness: fitness[:, 0])
    monkeypatch.setitem(INDICATORS, "r2", lambda fitness: fitness[:, 1])
    pairs = [RulePair((name,), (name,)) for name in ("PT", "W", "WIQ")]
    options = SmsOptions(crossover=0, mutation=0, tournament=50, indicators="epsilon,r2")
    generation = Generation(0, pairs * 200, None, Breeder(["PT"], options, random.Random(1)))
    generation.fitness = np.array([[0, 2], [1, 1], [2, 0]] * 200, float)
    counts = Counter(run_sms_generation(generation).population)
    assert [counts[pair] for pair in pairs] == [pytest.approx(300, abs=40), 0, pytest.approx(300, abs=40)]


def test_indicators_are_stored_in_canonical_form_unless_they_are_the_default():
    assert SmsOptions(indicators="R2, hv,r2").serialize()["indicators"] == "hv,r2"
    assert SmsOptions(indicators="HV").serialize() == BreedingOptions().serialize()


@pytest.mark.parametrize(
    ("method", "indicators", "message"),
    [("sms-mogp", "hv,igd", "unknown indicator .igd.; choose from hv, epsilon, r2"), ("nsgp2", "r2", "unknown option")],
)
def test_invalid_indicators_are_rejected(learn_small_scenario, method, indicators, message):
    with pytest.raises(InputError, match=message):
        learn_small_scenario(method=method, options={"indicators": indicators})
