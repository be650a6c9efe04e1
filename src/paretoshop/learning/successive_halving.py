"""A generation of `auto`: successive halving with elitism and parsimony pressure.

Most offspring are worse than their parents, and one short instance shows it. So each rung evaluates fewer pairs on
more instances. The best pairs of the last rung, in which the previous elite always takes part, are the next elite.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.learning.fitness import FitnessEvaluator
from paretoshop.learning.generation import Generation, GenerationResult, compute_ranks
from paretoshop.learning.mutation import IncrementalBreeder
from paretoshop.learning.selection.nsgp2 import compute_nsga_keys
from paretoshop.pareto.front import Front
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE


class _Rung(NamedTuple):
    instance_count: int
    population_share: float


_RUNGS = (
    _Rung(instance_count=1, population_share=1.0),
    _Rung(instance_count=2, population_share=0.35),
    _Rung(instance_count=6, population_share=0.12),
)
_RANDOM_STREAM_NAME = "race"  # enters the instances' seeds, so changing it changes results
_FULL_TO_SHORT_INSTANCE_RATIO = 4
_MIN_SHORT_INSTANCE_JOBS = 200
_PARSIMONY_COEFFICIENT = 4e-4  # the relative penalty for each node
_POPULATION_TO_ELITE_RATIO = 8
_MIN_ELITE_SIZE = 2
_TOURNAMENT_SIZE = 2


def compute_elite_size(population_size: int) -> int:
    return max(_MIN_ELITE_SIZE, population_size // _POPULATION_TO_ELITE_RATIO)


def apply_parsimony_pressure(fitness: Floats, pairs: Sequence[RulePair]) -> Floats:
    """Penalise each node, so that the smaller of two pairs with equal fitness wins, even at a fitness of 0."""
    node_counts = np.array([pair.size for pair in pairs])[:, None]
    return fitness + node_counts * _PARSIMONY_COEFFICIENT * (abs(fitness) + ROUNDING_TOLERANCE)


def argsort_pairs(fitness: Floats, pairs: Sequence[RulePair]) -> Ints:
    """Return the row indices, best first, by NSGA-II ranking under parsimony pressure."""
    return np.argsort(compute_ranks(apply_parsimony_pressure(fitness, pairs), compute_nsga_keys), kind="stable")


def run_auto_generation(generation: Generation) -> GenerationResult:
    """The returned population starts with the elite, followed by its offspring."""
    population_size = len(generation.pairs)
    elite_size = compute_elite_size(population_size)
    survivors, fitness = _run_successive_halving(
        generation.evaluator, generation.pairs, generation.index, exempt_count=elite_size if generation.index else 0
    )
    # Pairs with identical fitness probably make identical decisions, so only the smallest is retained.
    distinct_rows = np.sort(np.unique(fitness, axis=0, return_index=True)[1])
    elite = [survivors[row] for row in np.resize(distinct_rows[:elite_size], elite_size)]
    breeder = IncrementalBreeder(generation.breeder.terminals, generation.breeder.options, generation.breeder.rng)

    def select_parent() -> RulePair:
        return elite[min(breeder.rng.choices(range(elite_size), k=_TOURNAMENT_SIZE))]

    offspring = breeder.create_distinct_offspring(select_parent, population_size - elite_size, set(elite))
    return GenerationResult(elite + offspring, Front.from_points(fitness, survivors))


def _run_successive_halving(
    evaluator: FitnessEvaluator, pairs: list[RulePair], generation_index: int, exempt_count: int
) -> tuple[list[RulePair], Floats]:
    """Return the last rung's pairs, best first, and their mean fitness. The first `exempt_count` are in every rung."""
    rungs = _RUNGS if evaluator.sampler.is_stochastic else _RUNGS[:1]
    instance_count = sum(rung.instance_count for rung in rungs)
    instance_indices = range(generation_index * instance_count, (generation_index + 1) * instance_count)
    full_job_count = evaluator.sampler.scored_job_count
    job_count = max(min(full_job_count, _MIN_SHORT_INSTANCE_JOBS), full_job_count // _FULL_TO_SHORT_INSTANCE_RATIO)
    instances = iter(evaluator.draw_instances(_RANDOM_STREAM_NAME, instance_indices, job_count))
    totals = np.zeros((len(pairs), len(evaluator.objectives)))

    def sort_rows(rows: Ints) -> Ints:
        return rows[argsort_pairs(totals[rows], [pairs[row] for row in rows])]

    active_rows: Ints = np.arange(len(pairs))
    evaluated_count = 0
    for rung_index, rung in enumerate(rungs):
        if rung_index:
            ranked_rows = sort_rows(active_rows)
            promoted_count = max(compute_elite_size(len(pairs)), int(rung.population_share * len(pairs)))
            promoted_rows = ranked_rows[ranked_rows >= exempt_count][:promoted_count]
            active_rows = np.union1d(np.arange(exempt_count), promoted_rows)
        rung_instances = list(itertools.islice(instances, rung.instance_count))
        fitness = evaluator.evaluate_pairs([pairs[row] for row in active_rows], rung_instances)
        if rung_index and evaluator.should_stop():  # the completed rungs still give a first generation its front
            break
        totals[active_rows] += fitness
        evaluated_count += rung.instance_count
    active_rows = sort_rows(active_rows)
    return [pairs[row] for row in active_rows], totals[active_rows] / evaluated_count
