"""Inserts the operations of one job into a plan whose other operations keep their machines and sequences.

A beam search takes the operations in turn. A second pass then moves each one to where it delays others least, without
delaying its job. Other operations never start earlier than their genes say, so only those behind the job can shift.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.model.resources import MAX_DEMANDS
from paretoshop.planning.solvers.fixed_sequence.bounds import GAP, compute_latest_starts, list_gaps
from paretoshop.planning.solvers.fixed_sequence.evaluator import ABSENT, SequenceEvaluator, Sequencing, move_genes
from paretoshop.planning.solvers.job_shop.graph import DEFERRED_MAINTENANCE
from paretoshop.planning.solvers.job_shop.problem import get_successor
from paretoshop.planning.solvers.job_shop.search.goal import MAX_VIOLATION
from paretoshop.planning.solvers.job_shop.solution import GENE
from paretoshop.runtime.arrays import Floats, Records, create_records
from paretoshop.runtime.tolerances import TIME_TOLERANCE

_MAX_BEAM_WIDTH = 16
_MIN_EVALUATIONS_PER_STATE = 60
_MAX_PRIORITIES_PER_GAP = 5
_MAX_CHOICE_OFFSETS = 3
_COMPARED_DECIMALS = 6


class Trial(NamedTuple):
    """An evaluated insertion. Its first three fields are minimised lexicographically."""

    ready_time: float
    added_tardiness: float  # weighted, beyond the deadlines
    total_delay: float  # of the other operations' starts
    genes: Records

    def get_sort_key(self) -> tuple[float, ...]:
        return tuple(round(value, _COMPARED_DECIMALS) for value in self[:3])


class _Candidate(NamedTuple):
    min_ready_time: float
    position: int  # in the genes; ancestors of the operation from there on move ahead of it
    mode: int
    before: int
    after: int
    choice_offset: int  # rotates the preferred alternative of each resource demand
    follows_maintenance: bool  # whether the maintenance in the gap precedes the operation
    is_primary: bool  # true for one candidate of each gap


class JobInsertion:
    """The insertion of the job with the operation `nodes` into `genes`.

    `deadlines` bounds the ready time by node, and is a hard constraint if `is_safe`. `evaluation_limit` is for each
    operation and pass.
    """

    def __init__(
        self,
        evaluator: SequenceEvaluator,
        genes: Records,
        nodes: Sequence[int],
        deadlines: Floats,
        is_safe: bool,
        evaluation_limit: int,
    ) -> None:
        self._evaluator = evaluator
        self._problem = evaluator.instance.problem
        self._genes = genes
        self._nodes = nodes
        self._deadlines = deadlines
        self._is_safe = is_safe
        self._evaluation_limit = evaluation_limit
        self._weights = self._problem.operations["weight"][: evaluator.operation_count].copy()
        # Evaluation can report a violation for maintenance that it times differently from a valid schedule.
        self._max_violation = evaluator.evaluate_genes(genes) + MAX_VIOLATION
        self._initial_starts = evaluator.get_times("start").copy()
        self._initial_starts[nodes] = math.inf
        self.evaluation_count = 0

    def find_best_trial(self) -> Trial | None:
        """Return the insertion with the earliest completion that was found; None if none is feasible."""
        beam_width = int(np.clip(self._evaluation_limit // _MIN_EVALUATIONS_PER_STATE, 1, _MAX_BEAM_WIDTH))
        beam = [Trial(0.0, 0.0, 0.0, self._genes)]
        for node in self._nodes:
            if not (beam := self._expand_beam(beam, node, 1 if node == self._nodes[-1] else beam_width)):
                return None
        best = beam[0]
        for node in reversed(self._nodes[:-1]):
            best = self._reinsert_operation(best, node)
        return best

    def _expand_beam(self, beam: list[Trial], node: int, beam_width: int) -> list[Trial]:
        """The result has at most one trial for each pair of a mode and a ready time."""
        trials: dict[tuple[int, float], Trial] = {}
        max_ready_time = math.inf
        for parent in beam:
            sequencing = self._evaluator.load_sequencing(parent.genes)
            candidates = self._list_candidates(sequencing, node, max_ready_time)
            for candidate in _sample_candidates(candidates, self._evaluation_limit // len(beam)):
                if candidate.min_ready_time > max_ready_time + TIME_TOLERANCE:
                    break
                if (trial := self._evaluate_candidate(sequencing, node, candidate, node)) is None:
                    continue
                key = (candidate.mode, trial.get_sort_key()[0])
                trials[key] = min(trials.get(key, trial), trial, key=Trial.get_sort_key)
                trials = dict(sorted(trials.items(), key=lambda item: item[1].get_sort_key())[:beam_width])
                if len(trials) == beam_width:
                    max_ready_time = max(kept.ready_time for kept in trials.values())
        return list(trials.values())

    def _reinsert_operation(self, trial: Trial, node: int) -> Trial:
        if trial.total_delay <= TIME_TOLERANCE:
            return trial
        evaluator = self._evaluator
        evaluator.evaluate_genes(trial.genes)
        next_start = float(evaluator.get_times("start")[node + 1])
        sequencing = evaluator.load_sequencing(remove_operations(evaluator, trial.genes, [node]))
        candidates = self._list_candidates(sequencing, node, next_start)
        for candidate in _sample_candidates(candidates, self._evaluation_limit // 2):
            if moved := self._evaluate_candidate(sequencing, node, candidate, self._nodes[-1]):
                trial = min(trial, moved, key=Trial.get_sort_key)
        return trial

    def _list_candidates(self, sequencing: Sequencing, node: int, max_ready_time: float) -> list[_Candidate]:
        """Return them by lower bound, and then from low to high priority. `sequencing` was evaluated last."""
        problem = self._problem
        genes = sequencing.genes
        graph = self._evaluator.get_partial_graph(genes)
        latest_starts = np.full(len(graph.nodes), math.inf)
        deadlines = self._deadlines if self._is_safe else np.full(len(self._deadlines), math.inf)
        compute_latest_starts(problem, graph, deadlines, latest_starts)
        max_ends = self._evaluator.compute_max_ends(genes)
        max_position = min([len(max_ends), *self._list_successor_positions(sequencing, node)])
        maintenance_starts = genes["maintenance_start"]
        operation = problem.operations[node]
        gaps = np.zeros(len(genes), GAP)
        candidates = []
        for mode in range(operation.first_mode, operation.first_mode + operation.mode_count):
            gap_count = list_gaps(problem, graph, node, mode, latest_starts, gaps)
            lag = float(problem.modes[mode].lag)
            choice_count = self._count_choices(mode)
            for before, after, min_start, min_end in gaps[:gap_count].tolist():
                if min_end + lag > max_ready_time + TIME_TOLERANCE:
                    continue
                last_position = min(int(sequencing.positions[after]), max_position)
                first_position = int(max_ends.searchsorted(min_start, side="right")) if choice_count else last_position
                has_maintenance = 0 <= maintenance_starts[sequencing.positions[after]] < DEFERRED_MAINTENANCE
                for position in _list_priorities(min(first_position, last_position), last_position):
                    for offset in range(max(choice_count, 1)):
                        is_primary = position == last_position and offset == 0
                        fields = (min_end + lag, position, mode, before, after, offset)
                        candidates.append(_Candidate(*fields, False, is_primary))
                        if has_maintenance:
                            candidates.append(_Candidate(*fields, True, False))
        return sorted(candidates, key=lambda candidate: (candidate.min_ready_time, -candidate.position))

    def _count_choices(self, mode_index: int) -> int:
        """Return the number of choice offsets to try; 0 if the mode and its setup need no resource and no power."""
        if (resources := self._problem.resources) is None:
            return 0
        mode = self._problem.modes[mode_index]
        requirement = resources.requirements[mode.requirement]
        demands = resources.demands[requirement.first_demand :][: requirement.demand_count]
        has_other_demand = resources.has_power or self._problem.machines[mode.machine].setup_requirement != 0
        return min(int(demands["alternative_count"].max(initial=int(has_other_demand))), _MAX_CHOICE_OFFSETS)

    def _list_successor_positions(self, sequencing: Sequencing, node: int) -> list[int]:
        """Return the positions of the job's next operation and of its assemblies, where the genes have them."""
        problem = self._problem
        operations = problem.operations[[node, self._nodes[-1]]]
        positions = (
            int(sequencing.positions[get_successor(problem, operation, index)])
            for operation in operations
            for index in range(operation.successor_count)
        )
        return [position for position in positions if position != ABSENT]

    def _evaluate_candidate(
        self, sequencing: Sequencing, node: int, candidate: _Candidate, scored_node: int
    ) -> Trial | None:
        """Return None if `candidate` creates a cycle or violates a constraint."""
        evaluator = self._evaluator
        roots = [*evaluator.get_predecessors(node), candidate.before]
        ancestor_positions = evaluator.find_ancestor_positions(sequencing, roots, candidate.position)
        after_position = int(sequencing.positions[candidate.after])
        if {after_position, *self._list_successor_positions(sequencing, node)}.intersection(ancestor_positions):
            return None
        choices = np.arange(MAX_DEMANDS) + candidate.choice_offset
        gene = create_records(
            GENE, 1, node=node, mode=candidate.mode, maintenance_start=DEFERRED_MAINTENANCE, choices=choices
        )
        genes = np.concatenate([sequencing.genes, gene], dtype=GENE)
        if candidate.follows_maintenance:
            genes["maintenance_start"][[-1, after_position]] = genes["maintenance_start"][[after_position, -1]]
        genes = move_genes(genes, [*ancestor_positions, len(genes) - 1], candidate.position)
        self.evaluation_count += 1
        if evaluator.evaluate_genes(genes) > self._max_violation:
            return None
        ready_times = evaluator.get_times("ready")
        excess = np.maximum(ready_times - self._deadlines, 0.0)
        if self._is_safe and excess.any():
            return None
        total_delay = np.maximum(evaluator.get_times("start") - self._initial_starts, 0.0).sum()
        return Trial(float(ready_times[scored_node]), float((excess * self._weights).sum()), float(total_delay), genes)


def _list_priorities(first_position: int, last_position: int) -> set[int]:
    """Return evenly spaced positions, including both bounds."""
    interval_count = _MAX_PRIORITIES_PER_GAP - 1
    return {
        first_position + (last_position - first_position) * index // interval_count
        for index in range(interval_count + 1)
    }


def _sample_candidates(candidates: list[_Candidate], limit: int) -> Iterator[_Candidate]:
    """Yield about `limit` of the sorted `candidates`: the first ones, a sample of the rest, and each mode's last."""
    prefix_length = len(candidates) if len(candidates) <= limit else limit // 2
    yield from candidates[:prefix_length]
    remaining = [candidate for candidate in candidates[prefix_length:] if candidate.is_primary]
    # Appending to a machine delays nothing, so it is the candidate that is most likely to be feasible.
    by_position = sorted(enumerate(remaining), key=lambda item: item[1].position)
    last_indices = {candidate.mode: index for index, candidate in by_position}.values()
    stride = max(1, math.ceil(len(remaining) / max(1, limit - prefix_length)))
    for index in sorted({*range(0, len(remaining), stride), *last_indices}):
        yield remaining[index]


def remove_operations(evaluator: SequenceEvaluator, genes: Records, nodes: Sequence[int]) -> Records:
    """Return `genes` without `nodes`. Their maintenance passes to the next node on the machine."""
    sequencing = evaluator.load_sequencing(genes)
    genes = genes.copy()
    maintenance_starts = genes["maintenance_start"]
    removed_positions = np.sort(sequencing.positions[nodes])
    for position in removed_positions.tolist():
        if 0 <= (start := maintenance_starts[position]) < DEFERRED_MAINTENANCE:
            next_node = evaluator.graph.nodes["after"][genes["node"][position]]
            maintenance_starts[sequencing.positions[next_node]] = start
    return np.delete(genes, removed_positions)
