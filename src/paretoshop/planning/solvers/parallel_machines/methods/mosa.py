"""POP-MOSA and its Q-learning variants. They differ only in how a chain selects its next neighbourhood."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from paretoshop.errors import InputError, require_range
from paretoshop.planning.solvers.parallel_machines.search.annealing_rounds import AnnealingRun, run_annealing_round
from paretoshop.planning.solvers.parallel_machines.search.chain import AnnealingParameters
from paretoshop.planning.solvers.parallel_machines.search.construction import build_random_solution
from paretoshop.planning.solvers.parallel_machines.search.neighbourhoods import NEIGHBOURHOODS
from paretoshop.planning.solvers.parallel_machines.search.q_learning import QAgent
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.seeds import create_random_stream

_ACTION_COUNT = len(NEIGHBOURHOODS)
_MIN_CYCLE_LENGTH = 1000  # evaluations, when the remaining budget shortens the cycles
_DIRICHLET_CONCENTRATION = 0.5
_MIN_OBJECTIVE_WEIGHT = 1e-3


@dataclass(frozen=True)
class MosaOptions:
    """The parameters that the paper leaves open. The field names are the documented names for `--set`."""

    population: int = 8
    length: int = 1000  # of a cooling cycle, in evaluations for each job
    hot: float = 0.2  # the initial temperature, in units of the typical cost of one job
    cold: float = 0.005  # the final temperature
    epsilon1: float = 0.25  # the probability of the best action
    epsilon2: float = 0.2  # of the second best
    gamma: int = 9  # there are (gamma + 1)² states
    alpha: float = 1.0  # the reward weight of the first objective
    beta: float = 10.0  # of the second; see benchmarks/q_learning.py
    learning_rate: float = 0.001
    discount: float = 0.5

    def __post_init__(self) -> None:
        require_range("population", self.population, 1, 1000)
        require_range("length", self.length, 1, 1e9)
        require_range("cold", self.cold, 1e-12)
        require_range("hot", self.hot, self.cold)
        require_range("gamma", self.gamma, 1, 99)
        for name in ("alpha", "beta"):
            require_range(name, getattr(self, name), 0)
        for name in ("epsilon1", "epsilon2", "learning_rate", "discount"):
            require_range(name, getattr(self, name), 0, 1)
        if self.epsilon1 + self.epsilon2 > 1:
            raise InputError(f"epsilon1={self.epsilon1} and epsilon2={self.epsilon2} must not add up to more than 1")

    def to_settings(self) -> dict[str, Any]:
        """Return the entries for `run.json` and Q-table files."""
        return {
            "population": self.population,
            "length": self.length,
            "hot": self.hot,
            "cold": self.cold,
            "epsilon1": self.epsilon1,
            "epsilon2": self.epsilon2,
            "gamma": self.gamma,
            "alpha": self.alpha,
            "beta": self.beta,
            "learning_rate": self.learning_rate,
            "discount": self.discount,
        }


def build_uniform_policy(options: MosaOptions) -> Floats:
    return np.full(((options.gamma + 1) ** 2, _ACTION_COUNT), 1 / _ACTION_COUNT)


def build_greedy_policy(q_values: Floats, options: MosaOptions) -> Floats:
    """The paper's modified epsilon-greedy policy. It is uniform in states that training never visited."""
    other_probability = (1 - options.epsilon1 - options.epsilon2) / (_ACTION_COUNT - 2)
    probability_by_rank = np.array([options.epsilon1, options.epsilon2, *[other_probability] * (_ACTION_COUNT - 2)])
    ranks = np.argsort(np.argsort(-q_values, axis=1, kind="stable"), axis=1)
    return np.where(q_values.any(axis=1, keepdims=True), probability_by_rank[ranks], 1 / _ACTION_COUNT)


def run_mosa(
    search: Search,
    options: MosaOptions,
    policy: Floats,
    q_values: Floats | None = None,
    reward_weights: Floats | None = None,
) -> None:
    """Chains start from random solutions, and after each cooling cycle from the archive, with new random weights.

    `policy` holds probabilities by state and action. `q_values`, if given, are trained in place; see `QAgent`.
    """
    problem = search.problem
    rng = create_random_stream(search.seed, "mosa")
    solutions = [build_random_solution(problem, rng) for _ in range(options.population)]
    if not len(search.front) or search.estimate_remaining_evaluations():  # without a budget, keep the given front
        search.archive.add_solutions(solutions)
    while remaining := search.estimate_remaining_evaluations():
        minima, spans = search.scalarizer.compute_ranges()
        agent = QAgent(
            cumulative_probabilities=policy.cumsum(axis=1),
            minima=np.append(minima, 1.0),  # a single objective needs a second dimension
            spans=np.append(spans, 1.0),
            max_level=math.isqrt(len(policy)) - 1,
            q_values=np.zeros((0, *policy.shape)) if q_values is None else q_values,
            reward_weights=np.zeros((0, 2)) if reward_weights is None else reward_weights,
            learning_rate=float(options.learning_rate),
            discount=float(options.discount),
        )
        cycle_length = min(options.length * len(problem.jobs), max(remaining // options.population, _MIN_CYCLE_LENGTH))
        concentrations = np.full(problem.objective_count, _DIRICHLET_CONCENTRATION)
        weight_vectors = rng.dirichlet(concentrations, options.population) + _MIN_OBJECTIVE_WEIGHT
        runs = []
        for solution, weights in zip(solutions, weight_vectors, strict=True):
            intra_machine_ratio = search.scalarizer.compute_time_share(weights) ** 0.5
            parameters = AnnealingParameters(cycle_length, options.hot, options.cold, intra_machine_ratio)
            runs.append(AnnealingRun([solution], weights, parameters, agent=agent))
        run_annealing_round(search, runs)
        solutions = [search.front.members[index] for index in rng.integers(len(search.front), size=options.population)]
