"""Test instances score the front, and have no influence on its selection."""

import math

import pytest
from shops import SMALL_SCENARIO

import paretoshop
from paretoshop.errors import Stop
from paretoshop.learning import testing
from paretoshop.runtime.execution_context import ExecutionContext


@pytest.mark.parametrize("method", ["auto", "sms-mogp"])
def test_the_learned_pairs_do_not_depend_on_the_test_instances(method):
    fronts = []
    for count in (1, 8):
        result = paretoshop.learn(SMALL_SCENARIO, method=method, population=60, generations=3, test_instances=count)
        fronts.append({rule.pair for rule in result.learned})
    assert fronts[0] == fronts[1]


def cancel_after_first_generation(progress):
    if progress.front is not None and len(progress.front):
        raise Stop


def test_cancelled_run_is_scored_on_one_full_size_test_instance():
    scenario = paretoshop.read("machining-shop")
    result = paretoshop.learn(
        scenario, objectives="WTmean,energy", population=16, generations=50, progress=cancel_after_first_generation
    )
    assert result.run.interrupted and result.rules and result.run.work["test_instances"] == 1
    means = paretoshop.simulate(scenario, {rule.id: (rule.routing, rule.sequencing) for rule in result.rules}).means()
    assert [rule.values["energy"] for rule in result.rules] == pytest.approx([row["energy"] for row in means.values()])


def test_a_second_interrupt_keeps_the_rules_without_scores(monkeypatch, tmp_path):
    def create_interrupted_context(workers):
        context = ExecutionContext(workers)
        context.interrupt()
        return context

    monkeypatch.setattr(testing, "ExecutionContext", create_interrupted_context)
    result = paretoshop.learn(SMALL_SCENARIO, population=16, generations=50, progress=cancel_after_first_generation)
    assert result.rules and all(math.isnan(rule.values["Fmax"]) for rule in result.rules)
    assert "\n1,,," in (paretoshop.write(result, tmp_path / "out") / "front.csv").read_text()
