import random

import numpy as np
import pytest
from shops import SMALL_SCENARIO, draw_job_shop, read_tables

import paretoshop
from paretoshop.learning.generation import BUILT_IN_METHOD_NAMES


def extract_rules_and_history(result):
    return [(rule.id, rule.pair, rule.values) for rule in result.learned], result.history


@pytest.mark.parametrize("method", BUILT_IN_METHOD_NAMES)
def test_resumed_parallel_run_equals_uninterrupted_serial_run(learn_small_scenario, method, tmp_path):
    expected = learn_small_scenario(method=method, generations=10, workers=1)
    checkpoint_path = tmp_path / "checkpoint.json"
    for generations in (3, 6, 10):
        resumed = learn_small_scenario(method=method, generations=generations, workers=3, checkpoint=checkpoint_path)
    assert extract_rules_and_history(resumed) == extract_rules_and_history(expected)
    assert resumed.run.work["simulations"] == expected.run.work["simulations"]


@pytest.mark.parametrize("method", BUILT_IN_METHOD_NAMES)
def test_seed_changes_the_result(learn_small_scenario, method):
    first, second = (extract_rules_and_history(learn_small_scenario(method=method, seed=seed)) for seed in (1, 2))
    assert first != second


@pytest.mark.parametrize("method", BUILT_IN_METHOD_NAMES)
@pytest.mark.parametrize("objectives", ["Fmean", "Fmax,WTmean", "Fmax,Tmean,WFmean"])
def test_scores_equal_those_of_simulate_on_the_test_instances(learn_small_scenario, method, objectives):
    result = learn_small_scenario(method=method, objectives=objectives)
    scored_pairs = (*result.learned, *result.baselines)
    formulas = {rule.id: (rule.routing, rule.sequencing) for rule in scored_pairs}
    expected = paretoshop.simulate(SMALL_SCENARIO, formulas, instances=3).means()
    assert result.scored_on == "unseen instances"
    assert all(expected[rule.id] == pytest.approx(rule.values, nan_ok=True) for rule in scored_pairs)


def test_auto_beats_the_baselines_on_unseen_instances(learn_small_scenario):
    result = learn_small_scenario(objectives="Fmean", population=120, generations=12, test_instances=20)
    assert result.points.min() < min(rule.values["Fmean"] for rule in result.baselines)


def test_shop_with_one_release_time_is_scored_on_its_training_jobs():
    shop = read_tables(draw_job_shop(random.Random(1), 300, 2, 0))
    result = paretoshop.learn(shop, population=16, generations=2)
    assert result.scored_on == "the shop it learned from (too few jobs or releases to hold any out)"
    assert np.isfinite(result.points).all()
