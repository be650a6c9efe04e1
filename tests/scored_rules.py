"""Learning results built from given test scores, without any simulation."""

import numpy as np

from paretoshop.io.run_record import RunRecord
from paretoshop.learning.objective_descriptions import ObjectiveDescription
from paretoshop.learning.recommendation import compose_front
from paretoshop.learning.result import LearnResult
from paretoshop.learning.testing import ScoredRules
from paretoshop.rules.tree import RulePair

OBJECTIVES = ("Fmax", "Tmax")


def create_scored_rules(pair_id, scores, is_classic=False):
    """`scores` is one point, or a point for each test instance. A third coordinate counts missed windows."""
    samples = np.array(scores, float, ndmin=2)
    values = dict(zip((*OBJECTIVES, "missed_windows"), samples.mean(axis=0).tolist(), strict=False))
    return ScoredRules(pair_id, RulePair(("WIQ",), ("PT",)), values, samples, is_classic=is_classic)


def create_result(learned_scores, classic_scores, objectives=OBJECTIVES):
    """`learned_scores` is a list, and `classic_scores` a dictionary by name."""
    learned = [create_scored_rules(str(number), scores) for number, scores in enumerate(learned_scores, 1)]
    baselines = tuple(create_scored_rules(name, scores, True) for name, scores in classic_scores.items())
    work = {"test_instances": len(learned[0].samples), "seconds": 1.0}
    record = RunRecord("learn", {"method": "auto"}, 1, "", work, False)
    descriptions = {name: ObjectiveDescription(f"the meaning of {name}", "hours") for name in objectives}
    front, learned = compose_front(learned, baselines, objectives)
    return LearnResult(objectives, front, learned, baselines, "unseen instances", [], record, (), descriptions)
