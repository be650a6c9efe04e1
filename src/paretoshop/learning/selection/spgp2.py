"""SPGP2: the selection of SPEA2 (Zitzler, Laumanns and Thiele, 2001)."""

import math

import numpy as np

from paretoshop.learning.generation import Generation, GenerationResult
from paretoshop.pareto.front import compute_dominance_matrix, normalize_points
from paretoshop.runtime.arrays import Floats, Ints

_POPULATION_TO_ARCHIVE_RATIO = 8
_MAX_TIES_COMPARED = 16


def run_spgp2_generation(generation: Generation) -> GenerationResult:
    """Breed from the archive, which stays in the population and so is re-evaluated in the next generation."""
    pairs = generation.pairs
    finite_rows = np.flatnonzero(np.isfinite(generation.fitness).all(axis=1))
    if len(finite_rows):
        archive_size = max(1, len(pairs) // _POPULATION_TO_ARCHIVE_RATIO)
        selected_rows, spea_fitness = select_spea_archive(generation.fitness[finite_rows], archive_size)
        archive = [pairs[row] for row in finite_rows[selected_rows]]
        select_parent = generation.create_tournament_selector(archive, spea_fitness[selected_rows])
    else:
        archive = []
        select_parent = generation.create_tournament_selector(pairs, np.zeros(len(pairs)))
    offspring = generation.breeder.create_offspring(select_parent, len(pairs) - len(archive))
    return generation.create_result(archive + offspring)


def select_spea_archive(fitness: Floats, archive_size: int) -> tuple[Ints, Floats]:
    """Return the archive's row indices and every row's SPEA2 fitness, which is minimised and below 1 on the front."""
    dominance = compute_dominance_matrix(fitness)
    distances = np.sqrt(sum((column[:, None] - column) ** 2 for column in normalize_points(fitness).T))
    neighbour_rank = min(math.isqrt(len(fitness)), len(fitness) - 1)
    density = 1 / (2 + np.partition(distances, neighbour_rank, axis=1)[:, neighbour_rank])
    spea_fitness = dominance.sum(axis=1) @ dominance + density
    front_rows = np.flatnonzero(spea_fitness < 1)
    if len(front_rows) <= archive_size:
        return np.argsort(spea_fitness, kind="stable")[:archive_size], spea_fitness
    distances = distances[np.ix_(front_rows, front_rows)]
    np.fill_diagonal(distances, np.inf)
    is_retained = np.ones(len(front_rows), bool)
    for _ in range(len(front_rows) - archive_size):
        # Remove the point with the nearest neighbour. The second nearest neighbour breaks ties.
        nearest_distances = distances.min(axis=1)
        tied_rows = np.flatnonzero(nearest_distances == nearest_distances.min())[:_MAX_TIES_COMPARED]
        removed_row = tied_rows[np.partition(distances[tied_rows], 1, axis=1)[:, 1].argmin()]
        is_retained[removed_row] = False
        distances[removed_row] = np.inf
        distances[:, removed_row] = np.inf
    return front_rows[is_retained], spea_fitness
