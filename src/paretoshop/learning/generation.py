"""The interface of a learning method, tournament selection, and the registry of user-defined methods."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from paretoshop.errors import InputError
from paretoshop.learning.fitness import FitnessEvaluator
from paretoshop.learning.variation import Breeder, ParentSelector
from paretoshop.pareto.front import Front
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.simulation.registry import require_unused_name


class GenerationResult(NamedTuple):
    population: list[RulePair]  # of the next generation, survivors included
    front: Front[RulePair]  # of this generation, by training fitness


@dataclass
class Generation:
    index: int  # from 0
    pairs: list[RulePair]
    evaluator: FitnessEvaluator
    breeder: Breeder

    @functools.cached_property
    def fitness(self) -> Floats:
        """Each pair's objectives on this generation's training instance. All are infinite for a pair that failed."""
        return self.evaluator.evaluate_pairs(self.pairs, [self.evaluator.get_generation_instance(self.index)])

    def create_result(self, next_population: list[RulePair]) -> GenerationResult:
        """Of pairs with equal fitness, the front holds the smallest."""
        order = np.argsort([pair.size for pair in self.pairs], kind="stable")
        return GenerationResult(
            next_population, Front.from_points(self.fitness[order], [self.pairs[row] for row in order])
        )

    def create_tournament_selector(self, pairs: Sequence[RulePair], ranks: Ints | Floats) -> ParentSelector:
        """Return a function that samples `pairs` with replacement, and returns the one of lowest rank."""
        rng = self.breeder.rng
        tournament_size = self.breeder.options.tournament
        rows = range(len(pairs))
        get_rank = ranks.tolist().__getitem__
        return lambda: pairs[min(rng.choices(rows, k=tournament_size), key=get_rank)]


type LearningMethod = Callable[[Generation], GenerationResult]
type KeyFunction = Callable[[Floats], Any]


def compute_ranks(fitness: Floats, compute_keys: KeyFunction) -> Ints:
    """Return dense ranks from 0, in lexicographic order of the keys. Rows that are not finite rank last."""
    is_finite = np.isfinite(fitness).all(axis=1)
    ranks = np.full(len(fitness), len(fitness))
    if is_finite.any():
        keys = np.atleast_2d(np.array(compute_keys(fitness[is_finite]), float))
        if keys.shape[1:] != (is_finite.sum(),):
            raise InputError(
                "a selection method must return one key, or several, for each row of its fitness: "
                f"expected the shape (key count, {is_finite.sum()}), but got {keys.shape}"
            )
        ranks[is_finite] = np.unique(keys.T, axis=0, return_inverse=True)[1].ravel()
    return ranks


@dataclass(frozen=True)
class TournamentMethod:
    """Generational replacement without elitism, with parents selected by tournaments on `compute_keys`."""

    compute_keys: KeyFunction

    def __call__(self, generation: Generation) -> GenerationResult:
        ranks = compute_ranks(generation.fitness, self.compute_keys)
        select_parent = generation.create_tournament_selector(generation.pairs, ranks)
        return generation.create_result(generation.breeder.create_offspring(select_parent, len(generation.pairs)))


BUILT_IN_METHOD_NAMES = ("auto", "sms-mogp", "nsgp2", "spgp2", "mogpd")
USER_METHODS: dict[str, TournamentMethod] = {}  # registered by `selection`


def selection(keys: KeyFunction) -> KeyFunction:
    """Register a function as a learning method, under the function's name. Use it as a decorator.

    The method replaces the entire population in each generation, and selects parents by tournaments that the
    lowest key wins. Registering the same name again replaces the earlier function.

    Parameters
    ----------
    keys
        Receives a generation's fitness: an array with a row for each rule pair and a column for each objective, all
        minimised. Pairs whose simulation failed are left out, and rank last. Returns an array with a key for each
        row, or a tuple of such arrays, which are compared lexicographically.

    Returns
    -------
    callable
        `keys`, unchanged.

    Raises
    ------
    InputError
        If the name is that of a built-in method, or differs only in case from another method's. If `keys` returns
        an array of the wrong shape, `learn` raises it.
    """
    reserved_names = dict.fromkeys(BUILT_IN_METHOD_NAMES, "a built-in method")
    reserved_names |= {name: "another method" for name in USER_METHODS if name != keys.__name__}
    require_unused_name(keys.__name__, reserved_names)
    USER_METHODS[keys.__name__] = TournamentMethod(keys)
    return keys
