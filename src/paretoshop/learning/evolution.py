"""The generational loop that every learning method runs in."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paretoshop.learning.checkpoint import EvolutionState, write_checkpoint
from paretoshop.learning.fitness import FitnessEvaluator
from paretoshop.learning.generation import Generation, LearningMethod
from paretoshop.learning.variation import RULE_KINDS, Breeder, BreedingOptions
from paretoshop.pareto.front import Front
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.seeds import create_random_stream

_CHECKPOINT_INTERVAL_SECONDS = 2.0
_TERMINAL_FREQUENCY_DECIMALS = 4


def create_breeder(seed: int, generation_index: int, terminals: Sequence[str], options: BreedingOptions) -> Breeder:
    """Each generation is bred from a separate random stream, so a checkpoint needs no generator state."""
    stream = create_random_stream(seed, "breeding", generation_index)
    return Breeder(terminals, options, random.Random(int(stream.integers(2**63))))


def run_evolution(
    state: EvolutionState,
    method: LearningMethod,
    evaluator: FitnessEvaluator,
    terminals: Sequence[str],
    options: BreedingOptions,
    max_generations: float,
    checkpoint_path: Path | None,
) -> None:
    """Advance `state` to `max_generations` or to the evaluator's deadline.

    An incomplete generation is discarded, except that its front is used if `state` has none.
    """
    context = evaluator.context
    previous_seconds = state.elapsed_seconds
    last_checkpoint_time = context.elapsed
    while len(state.history) < max_generations and not (evaluator.should_stop() and len(state.front)):
        generation_index = len(state.history)
        breeder = create_breeder(evaluator.sampler.seed, generation_index + 1, terminals, options)
        population, front = method(Generation(generation_index, state.population, evaluator, breeder))
        if evaluator.should_stop():
            if not len(state.front):
                state.front = front
            break
        state.population = population
        if len(front):
            state.front = front
        state.simulation_count = evaluator.simulation_count
        state.simulated_job_count = evaluator.simulated_job_count
        state.elapsed_seconds = previous_seconds + context.elapsed
        state.history.append(_create_history_row(generation_index, front, evaluator, terminals))
        if checkpoint_path and context.elapsed > last_checkpoint_time + _CHECKPOINT_INTERVAL_SECONDS:
            write_checkpoint(state, checkpoint_path)
            last_checkpoint_time = context.elapsed
    if checkpoint_path:
        write_checkpoint(state, checkpoint_path)


def _create_history_row(
    generation_index: int, front: Front[RulePair], evaluator: FitnessEvaluator, terminals: Sequence[str]
) -> dict[str, float]:
    """The keys are stored in checkpoints and studies, and are the columns of history.csv."""
    row: dict[str, float] = {
        "generation": generation_index + 1,
        "simulations": evaluator.simulation_count,
        "front": len(front),
    }
    row.update(zip(evaluator.objectives, front.points.min(axis=0, initial=np.inf).tolist(), strict=True))
    for tree_index, kind in enumerate(RULE_KINDS):
        token_counts = Counter(token for pair in front.members for token in pair[tree_index])
        for name in terminals:
            row[f"{kind} {name}"] = round(token_counts[name] / max(1, len(front)), _TERMINAL_FREQUENCY_DECIMALS)
    return row
