"""MOGP/D: the decomposition of MOEA/D (Zhang and Li, 2007), with weighted sums."""

import functools

import numpy as np

from paretoshop.learning.generation import Generation, GenerationResult
from paretoshop.pareto.front import normalize_points
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats, Ints

_NEIGHBOURHOOD_SIZE = 10
_INVERSE_GOLDEN_RATIO = (5**0.5 - 1) / 2
_FAILURE_PENALTY = 1e9  # finite, because infinity times a weight of 0 is NaN


@functools.lru_cache(maxsize=4)
def create_subproblems(subproblem_count: int, objective_count: int) -> tuple[Floats, Ints]:
    """Return evenly spread weight vectors, and the indices of each vector's neighbours, itself first."""
    fractions = np.linspace(0, 1, subproblem_count)
    if objective_count == 3:  # a Fibonacci lattice, mapped onto the simplex
        offsets = np.arange(subproblem_count) * _INVERSE_GOLDEN_RATIO % 1
        radii = np.sqrt(fractions)
        weights = np.column_stack([1 - radii, radii * offsets, radii * (1 - offsets)])
    else:
        weights = np.column_stack([fractions, 1 - fractions])
    squared_distances = sum((column[:, None] - column) ** 2 for column in weights.T)
    neighbourhoods = np.argsort(squared_distances, axis=1, kind="stable")[:, :_NEIGHBOURHOOD_SIZE]
    if objective_count == 1:
        weights = np.ones((subproblem_count, 1))
    return weights, neighbourhoods


def run_mogpd_generation(generation: Generation) -> GenerationResult:
    """The first half of the population holds each subproblem's incumbent, and the second half its offspring.

    Both are thus evaluated on the same instance, at the same cost as a generation of the other methods.
    """
    pairs = generation.pairs
    fitness = generation.fitness
    breeder = generation.breeder
    subproblem_count = len(pairs) // 2
    subproblem_indices = np.arange(subproblem_count)
    weights, neighbourhoods = create_subproblems(subproblem_count, fitness.shape[1])
    is_finite = np.isfinite(fitness).all(axis=1)
    points = np.full(fitness.shape, _FAILURE_PENALTY)
    if is_finite.any():
        points[is_finite] = normalize_points(fitness[is_finite])
    candidate_rows = np.column_stack([subproblem_indices, subproblem_count + neighbourhoods])
    weighted_sums = (points[candidate_rows] * weights[:, None]).sum(axis=2)
    incumbents = [pairs[row] for row in candidate_rows[subproblem_indices, weighted_sums.argmin(axis=1)]]

    def create_child(subproblem_index: int) -> RulePair:
        neighbours = neighbourhoods[subproblem_index].tolist()
        return breeder.create_offspring(lambda: incumbents[breeder.rng.choice(neighbours)], 1)[0]

    offspring = [create_child(index % subproblem_count) for index in range(len(pairs) - subproblem_count)]
    return generation.create_result(incumbents + offspring)
