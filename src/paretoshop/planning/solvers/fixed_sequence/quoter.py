"""Finds the safe and the earliest insertion of each new job into a plan."""

import graphlib
import math
from collections.abc import Sequence

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.solvers.fixed_sequence.evaluator import SequenceEvaluator
from paretoshop.planning.solvers.fixed_sequence.insertion import JobInsertion, remove_operations
from paretoshop.runtime.arrays import Floats, Records
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE, TIME_TOLERANCE

# The work of a whole run, in evaluated nodes. It is not a time limit, so quotes are reproducible.
_WORK_BUDGET = 6_000_000
_EVALUATION_OVERHEAD = 500  # the cost of the Python code around one evaluation, in nodes
_MIN_EVALUATIONS_PER_OPERATION = 12
_SEARCHES_PER_JOB = 2


class Quoter:
    """Holds the safe plan, to which `add_job` adds the `new_jobs` one by one. All jobs are indices of `shop`."""

    def __init__(self, shop: Shop, state: InitialState, new_jobs: Sequence[int]) -> None:
        self._evaluator = evaluator = SequenceEvaluator(shop, state)
        operations = evaluator.instance.problem.operations[: evaluator.operation_count]
        self._due_dates = operations["due"] + ROUNDING_TOLERANCE
        self._nodes = {job: np.flatnonzero(operations["job"] == job).tolist() for job in new_jobs}
        self._components: dict[int, list[int]] = {job: [] for job in new_jobs}  # only those that are new too
        for component, assembly in () if shop.jobs.precedence is None else shop.jobs.precedence.tolist():
            if component in self._nodes and assembly in self._nodes:
                self._components[assembly].append(component)
        new_nodes = [node for nodes in self._nodes.values() for node in nodes]
        evaluation_cost = evaluator.operation_count + _EVALUATION_OVERHEAD
        self._evaluation_limit = max(
            _MIN_EVALUATIONS_PER_OPERATION, _WORK_BUDGET // (evaluation_cost * _SEARCHES_PER_JOB * len(new_nodes))
        )
        self._genes = self._hold_starts(evaluator.encode_schedule(new_nodes))
        self._deadlines = self._compute_deadlines(self._genes)
        self.misses_pin = bool((evaluator.get_times("start") > operations["pinned_start"] + TIME_TOLERANCE).any())
        self.evaluation_count = 0

    def sort_jobs(self, jobs: Sequence[int]) -> list[int]:
        """Return `jobs` in their order, each preceded by its new components."""
        sorted_jobs: dict[int, None] = {}
        for job in jobs:
            graph: dict[int, list[int]] = {}
            pending_jobs = [job]
            while pending_jobs:
                if (pending_job := pending_jobs.pop()) not in graph:
                    graph[pending_job] = self._components[pending_job]
                    pending_jobs += graph[pending_job]
            sorted_jobs |= dict.fromkeys(graphlib.TopologicalSorter(graph).static_order())
        return list(sorted_jobs)

    def decode_safe_plan(self) -> Records:
        return self._evaluator.decode_genes(self._genes)

    def add_job(self, job: int, is_safe: bool) -> bool:
        """Return whether an insertion was found. Later safe insertions do not delay the completion of `job`."""
        if not all(map(self._is_added, self._components[job])):
            return False
        if (genes := self._insert_job(self._genes, job, self._deadlines, is_safe)) is None:
            return False
        self._genes = self._hold_starts(genes)
        if not is_safe:
            self._deadlines = self._compute_deadlines(self._genes)
        self._update_deadline(job)
        return True

    def find_earliest_plan(self, job: int) -> Records | None:
        """Return the rows of the safe plan with `job` and its new components first; None if that is no earlier.

        A result that meets every deadline becomes the safe plan instead.
        """
        evaluator = self._evaluator
        rushed_jobs = self.sort_jobs([job])
        rushed_nodes = [node for rushed_job in rushed_jobs for node in self._nodes[rushed_job]]
        last_node = self._nodes[job][-1]
        deadlines = self._compute_deadlines(self._genes)
        safe_completion = float(evaluator.get_times("ready")[last_node])
        deadlines[rushed_nodes] = math.inf
        genes = remove_operations(evaluator, self._genes, rushed_nodes)
        for rushed_job in rushed_jobs:
            if (inserted := self._insert_job(genes, rushed_job, deadlines, is_safe=False)) is None:
                return None
            genes = inserted
        genes = self._hold_starts(genes)
        ready_times = evaluator.get_times("ready")
        if ready_times[last_node] >= safe_completion - TIME_TOLERANCE:
            return None
        if (ready_times > self._deadlines).any():
            return evaluator.decode_genes(genes)
        self._genes = genes
        self._update_deadline(job)
        return None

    def _is_added(self, job: int) -> bool:
        return self._nodes[job][0] in self._genes["node"]

    def _insert_job(self, genes: Records, job: int, deadlines: Floats, is_safe: bool) -> Records | None:
        insertion = JobInsertion(self._evaluator, genes, self._nodes[job], deadlines, is_safe, self._evaluation_limit)
        trial = insertion.find_best_trial()
        self.evaluation_count += insertion.evaluation_count
        return trial.genes if trial else None

    def _hold_starts(self, genes: Records) -> Records:
        """Evaluate `genes`, and return a copy in which each operation without an earliest start has its current one."""
        self._evaluator.evaluate_genes(genes)
        genes = genes.copy()
        is_unset = (genes["node"] < self._evaluator.operation_count) & (genes["earliest_start"] == 0)
        genes["earliest_start"][is_unset] = self._evaluator.get_times("start")[genes["node"][is_unset]]
        return genes

    def _compute_deadlines(self, genes: Records) -> Floats:
        """Return by node the latest ready time that adds no tardiness to `genes`; inf for a job that they omit."""
        self._evaluator.evaluate_genes(genes)
        ready_times = self._evaluator.get_times("ready")
        deadlines = np.where(ready_times > self._due_dates, ready_times + TIME_TOLERANCE, self._due_dates)
        return np.where(np.isin(np.arange(len(deadlines)), genes["node"]), deadlines, math.inf)

    def _update_deadline(self, job: int) -> None:
        """Make the completion of `job` in the latest evaluation its deadline."""
        last_node = self._nodes[job][-1]
        self._deadlines[last_node] = self._evaluator.get_times("ready")[last_node] + TIME_TOLERANCE
