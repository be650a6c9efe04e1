"""Encodes a schedule as genes, and evaluates variants of them with the kernels of the job shop solver."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.solvers.job_shop.graph import Graph
from paretoshop.planning.solvers.job_shop.instance import Instance
from paretoshop.planning.solvers.job_shop.measures import MEASURE_NAMES, VIOLATION
from paretoshop.planning.solvers.job_shop.problem import get_predecessor
from paretoshop.planning.solvers.job_shop.solution import Solution
from paretoshop.planning.solvers.job_shop.solver import JobShopSolver
from paretoshop.planning.solvers.protocol import SolverRequest
from paretoshop.runtime.arrays import Floats, Ints, Records
from paretoshop.runtime.tolerances import TIME_TOLERANCE

ABSENT = -1  # the position of a node that the genes omit


class Sequencing(NamedTuple):
    """`genes` with two arrays by node: its index in `genes`, and its predecessor on its machine."""

    genes: Records
    positions: Ints
    machine_predecessors: Ints


class SequenceEvaluator(JobShopSolver):
    """Genes may omit operations. The order of the genes is topological, and is also the priority for resources."""

    def __init__(self, shop: Shop, initial_state: InitialState) -> None:
        super().__init__(SolverRequest(shop, initial_state, ("tardiness",)))
        self.retime_schedule(initial_state.movable_activities, keep_final_maintenance=True)  # extends the calendars
        self.operation_count = len(initial_state.free_operations)
        self.time_tolerance = shop.clock.resolution + TIME_TOLERANCE
        problem = self._instance.problem
        self._predecessors = [
            [int(get_predecessor(problem, operation, index)) for index in range(operation.predecessor_count)]
            for operation in problem.operations[: self.operation_count]
        ]

    @property
    def instance(self) -> Instance:
        return self._instance

    @property
    def graph(self) -> Graph:
        return self._graph

    def get_times(self, field_name: str) -> Floats:
        """Return a view of a field of the latest evaluation, by operation node."""
        return self._graph.timings[field_name][: self.operation_count]

    def get_partial_graph(self, genes: Records) -> Graph:
        return self._graph._replace(order=self._graph.order[: len(genes)])

    def evaluate_genes(self, genes: Records) -> float:
        """Write the timings to `graph`, and return the violation. Omitted operations get times of 0."""
        for field_name in ("start", "ready"):
            self.get_times(field_name)[:] = 0.0
        totals = np.zeros(len(MEASURE_NAMES))
        self._instance.evaluate_solution(self.get_partial_graph(genes), Solution(genes), totals)
        return float(totals[VIOLATION])

    def decode_genes(self, genes: Records) -> Records:
        """Return the activity rows, without the fixed activities."""
        return self._instance.decode_solution(self.get_partial_graph(genes), Solution(genes))[0]

    def load_sequencing(self, genes: Records) -> Sequencing:
        """Evaluate `genes`, and return their structure."""
        self.evaluate_genes(genes)
        positions = np.full(len(self._graph.nodes), ABSENT)
        positions[genes["node"]] = np.arange(len(genes))
        return Sequencing(genes, positions, self._graph.nodes["before"].copy())

    def get_predecessors(self, node: int) -> list[int]:
        return self._predecessors[node]

    def find_ancestor_positions(self, sequencing: Sequencing, roots: Iterable[int], min_position: int) -> list[int]:
        """Return the sorted positions, from `min_position` on, of `roots` and of all nodes that precede them."""
        ancestor_positions: set[int] = set()
        pending_nodes = list(roots)
        while pending_nodes:
            node = pending_nodes.pop()
            position = int(sequencing.positions[node])
            if position >= min_position and position not in ancestor_positions:
                ancestor_positions.add(position)
                pending_nodes += [*self._predecessors[node], int(sequencing.machine_predecessors[node])]
        return sorted(ancestor_positions)

    def encode_schedule(self, omitted_nodes: Collection[int] = ()) -> Records:
        """Return genes in which no activity starts earlier than in `InitialState.movable_activities`."""
        encoder = self._encode_earlier_plan(self._instance.initial_state.movable_activities)
        genes = encoder.create_solution(keep_times=True, keep_final_maintenance=True).genes
        return genes[~np.isin(genes["node"], list(omitted_nodes))]

    def compute_max_ends(self, genes: Records) -> Floats:
        """Return the running maximum of the ends in the latest evaluation, by position of an operation."""
        operation_nodes = genes["node"][: len(genes) - len(self._instance.problem.machines)]
        return np.maximum.accumulate(self.get_times("end")[operation_nodes])


def move_genes(genes: Records, source_positions: list[int], target_position: int) -> Records:
    """Return a copy in which the genes at the sorted `source_positions` come first from `target_position` on."""
    indices = np.arange(len(genes))
    remaining = np.delete(indices, source_positions)[target_position:]
    return genes.take(np.concatenate([indices[:target_position], np.array(source_positions, np.int64), remaining]))
