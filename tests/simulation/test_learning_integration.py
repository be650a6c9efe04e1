"""`learn` on shops with side constraints."""

import copy

import pytest
from shops import read_dated_shop, read_tables
from simulation_helpers import (
    create_tables_with_breakdowns,
)

import paretoshop

OPTIONS = {"objectives": "Fmean,WTmean", "population": 24, "generations": 2, "test_instances": 2}
JOB_COUNT = 200


@pytest.fixture(scope="module")
def learned():
    tables = create_tables_with_breakdowns(JOB_COUNT)
    result = paretoshop.learn(read_tables(tables), **OPTIONS)
    return tables, result, int(result.scored_on.split()[2])


def test_learned_rules_are_scored_on_the_last_quarter_of_the_jobs(learned):
    tables, result, held_out_count = learned
    rule = result.rules[0]
    simulation = paretoshop.simulate(
        read_tables(tables), (rule.routing, rule.sequencing), warmup=JOB_COUNT - held_out_count, instances=2
    )
    assert 50 <= held_out_count <= 52
    assert simulation.means()["1"] == pytest.approx(rule.values, nan_ok=True)


def test_held_out_jobs_do_not_affect_training(learned):
    tables, result, held_out_count = learned
    changed = copy.deepcopy(tables)
    for job in sorted(changed["jobs"], key=lambda job: job["release"])[-held_out_count:]:
        job |= {"weight": 9, "due": 0}
    assert paretoshop.learn(read_tables(changed), **OPTIONS).history == result.history


def test_learning_cost_without_a_tariff_is_rejected():
    with pytest.raises(paretoshop.InputError, match="cost needs a tariff"):
        paretoshop.learn(read_dated_shop([{"job": "a", "time": 1}]), objectives="cost")


def test_the_bundled_scenario_trades_tardiness_against_energy():
    result = paretoshop.learn(
        paretoshop.read("machining-shop"), objectives="WTmean,energy", population=80, generations=2, test_instances=3
    )
    (min_tardiness, max_energy), (max_tardiness, min_energy) = result.points[[0, -1]]
    assert min_energy < 0.9 * max_energy
    assert min_tardiness < 0.5 * max_tardiness
