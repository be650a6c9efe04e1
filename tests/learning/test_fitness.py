from shops import SMALL_SCENARIO

from paretoshop.learning.fitness import FitnessEvaluator
from paretoshop.learning.instance_sampler import InstanceSampler
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.simulation.registry import Definitions


def test_pairs_with_equal_bytecode_are_simulated_once():
    sampler = InstanceSampler(SMALL_SCENARIO, warmup=0, seed=1, holdout=0)
    evaluator = FitnessEvaluator(sampler, ("Fmax",), ExecutionContext(1), Definitions())
    rules = [("+", "WIQ", "PT"), ("+", "PT", "WIQ"), ("+", "WIQ", "min", "PT", "PT"), ("WIQ",)]
    pairs = [RulePair(rule, ("PT",)) for rule in rules]
    fitness = evaluator.evaluate_pairs(pairs, [evaluator.draw_instance("training", 0)])
    assert evaluator.simulation_count == 2
    assert fitness[0] == fitness[1] == fitness[2] != fitness[3]
