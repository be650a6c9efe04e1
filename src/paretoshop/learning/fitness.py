"""Fitness evaluation of rule pairs on training instances, on the CPU or on a GPU."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from paretoshop.learning.instance_sampler import InstanceSampler
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.simulation.bytecode import Bytecode
from paretoshop.simulation.language import simplify_rule_pair
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.runner import REFERENCE_RULES
from paretoshop.simulation.simulator import Accelerator, Simulator

_MIN_QUEUE_LIMIT = 100  # the paper's limit; doubled until `REFERENCE_RULES` stay within half of it
_PAIRS_PER_TASK = 4


@dataclass(frozen=True)
class TrainingInstance:
    simulator: Simulator
    queue_limit: int  # a simulation fails when a queue exceeds it


class _Evaluation(NamedTuple):
    totals: Floats  # by row and objective
    was_simulated: np.ndarray  # by row and instance
    row_indices: Ints  # by pair; pairs with equal bytecode share a row


@dataclass
class FitnessEvaluator:
    """Draws training instances, simulates rule pairs on them, and counts the work."""

    sampler: InstanceSampler
    objectives: tuple[str, ...]
    context: ExecutionContext
    definitions: Definitions
    deadline: float = math.inf  # in seconds of `context.elapsed`
    simulation_count: int = 0
    simulated_job_count: int = 0
    backend: Accelerator | None = None
    _prefetched_instances: dict[int, Callable[[], TrainingInstance]] = field(default_factory=dict)

    def should_stop(self) -> bool:
        return self.context.interrupted or self.context.elapsed >= self.deadline

    @property
    def objective_columns(self) -> list[int]:
        """The index of each of `objectives` in a simulation's values."""
        return [list(self.definitions.objectives).index(name) for name in self.objectives]

    def draw_instance(self, purpose: str, index: int, job_count: int | None = None) -> TrainingInstance:
        """The arguments are those of `InstanceSampler.draw_training_instance`."""
        simulator = Simulator(*self.sampler.draw_training_instance(purpose, index, job_count), self.definitions)
        queue_limit = _MIN_QUEUE_LIMIT
        while queue_limit // 2 < len(simulator.shop.jobs):
            values = simulator.run(REFERENCE_RULES, queue_limit // 2, self.should_stop)
            if values is None or values[0] < math.inf:
                break
            queue_limit *= 2
        return TrainingInstance(simulator, queue_limit)

    def draw_instances(
        self, purpose: str, indices: Sequence[int], job_count: int | None = None
    ) -> list[TrainingInstance]:
        return self.context.map(lambda index: self.draw_instance(purpose, index, job_count), indices)

    def get_generation_instance(self, generation_index: int) -> TrainingInstance:
        """With a GPU backend, this also prefetches the next generation's instance."""
        if wait_for_instance := self._prefetched_instances.pop(generation_index, None):
            instance = wait_for_instance()
        else:
            instance = self.draw_instance("training", generation_index)
        if self.backend:
            next_index = generation_index + 1
            wait_for_instance = self.context.submit(lambda: self.draw_instance("training", next_index))
            self._prefetched_instances[next_index] = wait_for_instance
        return instance

    def evaluate_pairs(self, pairs: Sequence[RulePair], instances: Sequence[TrainingInstance]) -> Floats:
        """Return each pair's objectives, summed over `instances`. Pairs with equal bytecode are simulated once.

        A row is infinite if a queue exceeded its limit or the deadline passed.
        """
        if self.backend and pairs:
            evaluation = self._evaluate_on_gpu(self.backend, pairs, instances)
        else:
            evaluation = self._evaluate_on_cpu(pairs, instances)
        job_counts = [len(instance.simulator.shop.jobs) for instance in instances]
        self.simulation_count += int(evaluation.was_simulated.sum())
        self.simulated_job_count += int(evaluation.was_simulated.sum(axis=0) @ job_counts)
        return evaluation.totals[evaluation.row_indices]

    def _evaluate_on_cpu(self, pairs: Sequence[RulePair], instances: Sequence[TrainingInstance]) -> _Evaluation:
        columns = self.objective_columns
        totals = np.zeros((len(pairs), len(self.objectives)))
        was_simulated = np.zeros((len(pairs), len(instances)), bool)
        row_indices = np.arange(len(pairs))
        row_by_bytecode: dict[tuple[Bytecode, Bytecode], int] = {}

        def evaluate_chunk(first_row: int) -> None:
            for row in range(first_row, min(first_row + _PAIRS_PER_TASK, len(pairs))):
                pair = simplify_rule_pair(pairs[row])
                row_indices[row] = row_by_bytecode.setdefault(instances[0].simulator.assemble_pair(pair), row)
                if row_indices[row] != row:
                    continue
                for instance_index, instance in enumerate(instances):
                    values = None
                    if not self.should_stop():
                        values = instance.simulator.run(pair, instance.queue_limit, self.should_stop)
                    was_simulated[row, instance_index] = values is not None
                    totals[row] += math.inf if values is None else values[columns]
                    if not np.isfinite(totals[row]).all():
                        totals[row] = math.inf
                        break

        self.context.map(evaluate_chunk, range(0, len(pairs), _PAIRS_PER_TASK))
        return _Evaluation(totals, was_simulated, row_indices)

    def _evaluate_on_gpu(
        self, backend: Accelerator, pairs: Sequence[RulePair], instances: Sequence[TrainingInstance]
    ) -> _Evaluation:
        """All instances run concurrently. Those after a pair's failure are not counted, to match the CPU."""
        row_by_bytecode: dict[tuple[Bytecode, Bytecode], int] = {}
        row_indices = [
            row_by_bytecode.setdefault(
                instances[0].simulator.assemble_pair(simplify_rule_pair(pair)), len(row_by_bytecode)
            )
            for pair in pairs
        ]
        bytecodes = list(row_by_bytecode)
        results = self.context.map(
            lambda instance: instance.simulator.run_batch(backend, bytecodes, instance.queue_limit, self.should_stop),
            instances,
        )
        totals = np.zeros((len(bytecodes), len(self.objectives)))
        was_simulated = np.zeros((len(bytecodes), len(instances)), bool)
        for instance_index, result in enumerate(results):
            was_simulated[:, instance_index] = np.isfinite(totals).all(axis=1) & bool(result)
            totals += result[0][:, self.objective_columns] if result else math.inf
            totals[~np.isfinite(totals).all(axis=1)] = math.inf
        return _Evaluation(totals, was_simulated, np.array(row_indices))
