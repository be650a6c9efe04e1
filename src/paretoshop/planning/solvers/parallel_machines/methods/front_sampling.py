"""Chooses members of the front to start from, and weight vectors for them. `points` are normalised."""

import numpy as np

from paretoshop.planning.solvers.parallel_machines.measures import COST, ENERGY
from paretoshop.planning.solvers.parallel_machines.methods.punctual_range import get_punctual_mask
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.runtime.arrays import Floats, Ints

MIN_NEIGHBOURS = 5  # for fitting a plane
_NEIGHBOURHOOD_DIVISOR = 7  # a plane is fitted to 1 / this of the front
_OTHER_OBJECTIVE_LENGTH_RATIO = 0.1  # relative to energy and cost
_TARDY_LENGTH_RATIO = 0.4  # outside the punctual range
_HYPERBOLA_OFFSET = 0.1
_MIN_NORMAL_COMPONENT = 0.01
_NORMAL_DECIMALS = 6  # hides differences between linear algebra libraries


def draw_members(search: Search, points: Floats, rng: np.random.Generator, count: int) -> list[int]:
    """Draw a stratified sample of indices along the front, in which gaps and the knee count as longer."""
    steps = abs(np.diff(points, axis=0))
    # Where energy falls steeply, the efficient machines are fully loaded, and good solutions are hardest to find.
    is_energy = search.problem.objective_matrix[: points.shape[1], [ENERGY, COST]].any(axis=1)
    lengths = steps.prod(axis=1) ** (1 / points.shape[1]) + steps @ np.where(
        is_energy, 1.0, _OTHER_OBJECTIVE_LENGTH_RATIO
    )
    is_punctual = get_punctual_mask(search)
    lengths[~(is_punctual[:-1] | is_punctual[1:])] *= _TARDY_LENGTH_RATIO
    distances = np.concatenate(([0.0], lengths.cumsum()))
    samples = (np.arange(count) + rng.random(count)) / count * distances[-1]
    return np.searchsorted((distances[:-1] + distances[1:]) / 2, samples).tolist()


def find_nearest_members(points: Floats, member_index: int, count: int) -> Ints:
    return np.argsort(abs(points - points[member_index]).sum(axis=1), kind="stable")[:count]


def draw_local_weights(points: Floats, member_index: int, rng: np.random.Generator, noise: float) -> Floats:
    """Return the front's normal at a member, times log-normal factors with sigma `noise`."""
    neighbours = points[
        find_nearest_members(points, member_index, max(MIN_NEIGHBOURS, len(points) // _NEIGHBOURHOOD_DIVISOR))
    ]
    if len(neighbours) < MIN_NEIGHBOURS:  # assume that the front is a hyperbola
        normal = 1 / (points[member_index] + _HYPERBOLA_OFFSET)
    else:
        directions = np.linalg.svd(neighbours - neighbours.mean(axis=0), full_matrices=False).Vh
        normal = abs(directions[-1]).round(_NORMAL_DECIMALS) + _MIN_NORMAL_COMPONENT
    return normal * rng.lognormal(0.0, noise, len(normal))
