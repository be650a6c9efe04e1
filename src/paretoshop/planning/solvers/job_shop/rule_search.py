"""Evolves the weights of dispatching rules for one shop.

On large shops this gains more in its first second than annealing does, because each sample changes the whole plan.
"""

from collections.abc import Callable

import numpy as np

from paretoshop.pareto.front import Front
from paretoshop.planning.solvers.job_shop.construction import DispatchingRule, dispatch_operations
from paretoshop.planning.solvers.job_shop.instance import Instance
from paretoshop.planning.solvers.job_shop.measures import MEASURE_NAMES
from paretoshop.planning.solvers.job_shop.search.goal import Goal
from paretoshop.planning.solvers.job_shop.solution import Solution
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.execution_context import ExecutionContext

_GENERATION_SIZE = 4  # rules for the primary objective
_FRONT_OFFSPRING_COUNT = 2  # further rules in a generation, with several objectives

EARLIEST_DUE_DATE = DispatchingRule(due=1.0, duration=1e-6)
INITIAL_RULES = (
    # Apparent tardiness cost with setups, most work remaining, and variants for energy and for setups.
    DispatchingRule(due=0.02, slack=0.1, ratio=0.5, setup=3.0, wait=4.0, duration=1.0, max_extra_duration=1.5),
    DispatchingRule(tail=1.0, setup=3.0, wait=10.0, duration=5.0, max_extra_duration=1.0),
    DispatchingRule(slack=0.1, ratio=1.0, setup=4.0, wait=2.0, duration=0.5, max_extra_energy=0.02),
    DispatchingRule(slack=1.5, ratio=1.0, setup=3.0, wait=20.0, duration=6.0, max_extra_duration=0.8),
    DispatchingRule(due=0.02, slack=0.15, ratio=0.2, setup=3.0, wait=5.0, duration=4.0, max_extra_duration=2.0),
    DispatchingRule(slack=0.2, ratio=0.5, setup=3.0, wait=5.0, duration=1.0, max_extra_energy=0.4),
    DispatchingRule(slack=0.05, ratio=1.0, setup=100.0, wait=1.0, duration=1.0),
    DispatchingRule(due=1.0, setup=8.0, wait=8.0, duration=4.0),
)
INITIAL_GENERATIONS = len(INITIAL_RULES) // _GENERATION_SIZE

_MAX_PARENTS = 6
_LOG_STEP = 0.9  # the standard deviation of a mutation in the first generation
_MIN_LOG_STEP = 0.3
_STEP_DECAY = 0.945  # for each generation
_FRONT_MUTATION_RATE = 0.5
_MIN_WEIGHT = 0.01
_MAX_TOLERANCE = 4.0  # stands for an infinite one in a mutation


def _convert_to_logs(rule: DispatchingRule) -> Floats:
    return np.log(np.nan_to_num(np.array(rule), posinf=_MAX_TOLERANCE).clip(_MIN_WEIGHT))


class RuleSearch:
    """The rules for the primary objective do not depend on the other objectives."""

    def __init__(self, instance: Instance, goal: Goal, context: ExecutionContext, rng: np.random.Generator) -> None:
        self._instance = instance
        self._goal = goal
        self._context = context
        self._primary_rng, self._front_rng = rng.spawn(2)
        self._front_rule_count = _FRONT_OFFSPRING_COUNT if len(goal.objectives) > 1 else 0
        self._graphs = [instance.create_graph() for _ in range(_GENERATION_SIZE + self._front_rule_count)]
        self._generation = -INITIAL_GENERATIONS  # counts from the first one with offspring
        self._parents: list[tuple[float, DispatchingRule]] = []  # with their primary values, ascending
        self._front = Front[DispatchingRule](np.zeros((0, len(goal.objectives))), [])
        self.offspring_count = 0

    def _draw_primary_rules(self) -> list[DispatchingRule]:
        """Sample around a weighted mean of the best rules, since single values are noisy in a congested shop."""
        parents = self._parents[: 1 + self._generation // 2]
        weights = np.log((len(parents) + 0.5) / np.arange(1, len(parents) + 1))
        mean = np.average([_convert_to_logs(rule) for _, rule in parents], axis=0, weights=weights)
        step = max(_MIN_LOG_STEP, _LOG_STEP * _STEP_DECAY**self._generation)
        samples = self._primary_rng.lognormal(mean, step, (_GENERATION_SIZE, len(mean)))
        return [DispatchingRule(*sample) for sample in samples.tolist()]

    def _draw_front_rule(self) -> DispatchingRule:
        rng = self._front_rng
        parent = self._front.members[int(rng.integers(len(self._front)))]
        mutated = rng.lognormal(_convert_to_logs(parent), _LOG_STEP)
        return DispatchingRule(*np.where(rng.random(len(parent)) < _FRONT_MUTATION_RATE, mutated, parent).tolist())

    def _draw_generation(self) -> list[DispatchingRule]:
        if self._generation < 0:
            return list(INITIAL_RULES[self._generation * _GENERATION_SIZE :][:_GENERATION_SIZE])
        rules = self._draw_primary_rules()
        rules += [self._draw_front_rule() for _ in range(self._front_rule_count)]
        self.offspring_count += len(rules)
        return rules

    def run_generation(self, is_promising: Callable[[Floats], bool]) -> list[Solution]:
        """Return the solutions whose totals are promising."""
        instance = self._instance
        rules = self._draw_generation()
        totals = np.zeros((len(rules), len(MEASURE_NAMES)))

        def apply_rule(index: int) -> Solution:
            solution = dispatch_operations(instance.problem, self._graphs[index], rules[index])
            instance.evaluate_solution(self._graphs[index], solution, totals[index])
            return solution

        solutions = self._context.map(apply_rule, range(len(rules)))
        points = np.array([self._goal.compute_point(row) for row in totals])
        self._front = self._front.merge(Front(points, rules))
        candidates = zip(points[:_GENERATION_SIZE, self._goal.primary_index].tolist(), rules, strict=False)
        self._parents = sorted([*self._parents, *candidates])[:_MAX_PARENTS]
        self._generation += 1
        return [solution for solution, row in zip(solutions, totals, strict=True) if is_promising(row)]
