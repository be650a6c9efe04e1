"""The settings of a learning run, with their defaults and checks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from paretoshop.errors import InputError, require_range, resolve_name
from paretoshop.learning.checkpoint import MIN_POPULATION_SIZE, has_holdout, read_terminals
from paretoshop.learning.instance_sampler import DEFAULT_HOLDOUT
from paretoshop.model.objectives import DEFAULT_LEARN_OBJECTIVES
from paretoshop.model.scenario import Scenario
from paretoshop.model.shop import Shop
from paretoshop.rules.tree import RulePair
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.terminals import URGENCY_TERMINALS

DEFAULT_AUTO_TIME_LIMIT = 60.0  # seconds
DEFAULT_AUTO_POPULATION_SIZE = 320
# The protocol of the SMS-MOGP paper.
DEFAULT_POPULATION_SIZE = 1000
DEFAULT_GENERATION_COUNT = 50
DEFAULT_TEST_INSTANCE_COUNT = 50

_MAX_POPULATION_SIZE = 10_000  # selection takes quadratic time and memory
_MAX_TEST_INSTANCE_COUNT = 10_000
_MAX_HOLDOUT = 0.9


@dataclass(frozen=True)
class LearnSettings:
    """The parameters of `paretoshop.learn`, and two that only studies set."""

    method: str = "auto"
    objectives: str | Sequence[str] = DEFAULT_LEARN_OBJECTIVES
    population: int | None = None
    generations: int | None = None
    time: float | None = None
    warmup: int | None = None
    test_instances: int | None = None
    terminals: str | Sequence[str] | None = None
    start: Sequence[RulePair] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    frequencies: Mapping[str, float] | None = None  # see `terminal_frequencies`
    holdout: float | None = None
    test_seed: int | None = None  # gives all runs of a study the same test instances
    include_analysis: bool = True  # also score the baselines, and compute each pair's drivers


class LearningBudget(NamedTuple):
    """The run ends at whichever limit it reaches first."""

    population_size: int
    max_generations: float  # infinite if there is no limit
    time_limit: float | None  # seconds


def resolve_budget(settings: LearnSettings, is_auto: bool) -> LearningBudget:
    require_range("population", settings.population, MIN_POPULATION_SIZE, _MAX_POPULATION_SIZE)
    require_range("generations", settings.generations, 1)
    require_range("test_instances", settings.test_instances, 1, _MAX_TEST_INSTANCE_COUNT)
    population_size = settings.population or (DEFAULT_AUTO_POPULATION_SIZE if is_auto else DEFAULT_POPULATION_SIZE)
    if len(settings.start) > population_size:
        raise InputError(f"start has {len(settings.start)} rule pairs, which exceeds population={population_size}")
    if settings.generations is not None or settings.time is not None:
        return LearningBudget(population_size, settings.generations or math.inf, settings.time)
    if is_auto:
        return LearningBudget(population_size, math.inf, DEFAULT_AUTO_TIME_LIMIT)
    return LearningBudget(population_size, DEFAULT_GENERATION_COUNT, None)


def resolve_holdout(source: Shop | Scenario, holdout: float | None, checkpoint_path: Path | None) -> float:
    require_range("holdout", holdout, 0, _MAX_HOLDOUT)
    if isinstance(source, Scenario):
        if holdout:
            raise InputError(f"holdout={holdout:g} is for a shop's tables; a scenario is tested on new instances")
        return 0.0
    if holdout is not None:
        return holdout
    if checkpoint_path and checkpoint_path.exists() and not has_holdout(checkpoint_path):
        return 0.0  # that run has already trained on every job
    return DEFAULT_HOLDOUT


def resolve_terminals(
    requested: str | Sequence[str] | None,
    is_auto: bool,
    definitions: Definitions,
    shop: Shop,
    checkpoint_path: Path | None,
) -> list[str]:
    """The names "paper" and "auto" stand for those terminals of that set whose feature `shop` has."""
    if requested is None:
        requested = "auto" if is_auto else "paper"
    if isinstance(requested, str):
        requested = requested.split(",")
    requested_names = {resolve_name("terminal", name, [*definitions.terminals, "paper", "auto"]) for name in requested}
    features = _collect_features(shop)
    names = [
        name
        for name, terminal in definitions.terminals.items()
        if name in requested_names
        or (
            requested_names & set(terminal.terminal_sets)
            and (not terminal.requirement or terminal.requirement in features)
        )
    ]
    if checkpoint_path and checkpoint_path.exists():
        # Up to release 0.2.0, the set "auto" had no urgency terminals. Such a run continues without them.
        older_names = [name for name in names if name in requested_names or name not in URGENCY_TERMINALS]
        if read_terminals(checkpoint_path) == older_names:
            names = older_names
    if not names:
        raise InputError("terminals must name at least one terminal")
    return names


def _collect_features(shop: Shop) -> set[str]:
    features = set(shop.plant.list_features())
    if features & {"shifts", "downtime"}:
        features.add("closed hours")
    if shop.routes.power.any():
        features.add("power")
    if any(machine.maintenance for machine in shop.machines):
        features.add("services")
    return features
