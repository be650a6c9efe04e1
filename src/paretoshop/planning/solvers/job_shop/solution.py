"""Solutions as arrays, and their evaluation from scratch."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.model.resources import MAX_DEMANDS
from paretoshop.planning.solvers.job_shop.graph import AUTOMATIC_MAINTENANCE, Graph, clear_sequences, link_node
from paretoshop.planning.solvers.job_shop.measures import MAKESPAN, PEAK_POWER, add_node_measures
from paretoshop.planning.solvers.job_shop.placement import switch_machine
from paretoshop.planning.solvers.job_shop.problem import Problem, Resources, get_end_node, get_start_node
from paretoshop.planning.solvers.job_shop.resource_profile import (
    get_peak_power,
    record_profile_position,
    reset_profile,
    rewind_profile,
)
from paretoshop.planning.solvers.job_shop.transition import evaluate_node
from paretoshop.runtime.arrays import Floats, Ints, Records, create_records, define_record_type
from paretoshop.runtime.jit import Record, inline, kernel, signed, unsigned
from paretoshop.timing.maintenance_windows import is_maintenance_due

# The decisions for one node; see `graph.NODE`.
GENE = define_record_type(
    node="u4", mode="u4", earliest_start="f8", maintenance_start="f8", choices=("i2", MAX_DEMANDS)
)


class Solution(NamedTuple):
    genes: Records  # GENE, in the order of `Graph.order`
    power_cap: float = math.inf  # a limit below the shop's, which lowers the peak
    has_fixed_choices: bool = False  # otherwise evaluation takes other resources where they give an earlier end
    has_fixed_modes: bool = True  # likewise, for other modes on the same machine


def create_genes(problem: Problem, operations: Ints, modes: Ints) -> Records:
    """Return genes without deliberate idle time. `operations` is a topological order, and `modes` is parallel to it."""
    count = problem.operation_count
    genes = create_records(
        GENE, count + len(problem.machines), maintenance_start=AUTOMATIC_MAINTENANCE, choices=np.arange(MAX_DEMANDS)
    )
    genes["node"] = np.append(operations, np.arange(count, len(genes)))
    genes["mode"][:count] = modes
    return genes


@inline
def _copy_choices(resources: Resources | None, source: Record, target: Record) -> None:
    if resources is not None:
        for index in range(MAX_DEMANDS):
            target.choices[index] = source.choices[index]


@inline
def store_genes(problem: Problem, graph: Graph, genes: Records) -> None:
    for position in range(len(genes)):
        node_index = graph.order[position]
        node = graph.nodes[node_index]
        gene = genes[position]
        gene.node = node_index
        gene.mode = node.mode
        gene.earliest_start = node.earliest_start
        gene.maintenance_start = node.maintenance_start
        _copy_choices(problem.resources, graph.timings[node_index], gene)


@inline
def reserve_initial_power(resources: Resources | None, problem: Problem, graph: Graph) -> None:
    """Reserve the idle power of the machines that are on already and have work left. This precedes position 0."""
    if resources is None:
        return
    for machine_index in range(len(problem.machines)):
        start_node = get_start_node(problem, machine_index)
        timing = graph.timings[start_node]
        has_operations = graph.nodes[start_node].after < problem.operation_count
        if timing.is_on and (has_operations or is_maintenance_due(timing.start, timing.window_start)):
            switch_machine(resources, graph.profile, timing.end, problem.machines[machine_index].idle_power)


@inline
def clear_profile(resources: Resources | None, graph: Graph) -> None:
    if resources is not None:
        reset_profile(resources, graph.profile)


@inline
def compute_makespan(problem: Problem, graph: Graph) -> float:
    """Return the latest completion of a job with free operations."""
    makespan = 0.0
    for node_index in range(problem.operation_count):
        makespan = max(makespan, graph.timings[node_index].ready)
    return makespan


@kernel
def load_genes(problem: Problem, graph: Graph, genes: Records) -> None:
    clear_sequences(problem, graph)
    for position in range(len(genes)):
        gene = genes[position]
        node = graph.nodes[gene.node]
        graph.order[position] = gene.node
        node.mode = gene.mode
        node.earliest_start = gene.earliest_start
        node.maintenance_start = gene.maintenance_start
        _copy_choices(problem.resources, gene, graph.timings[gene.node])
        if gene.node < problem.operation_count:
            machine_index = problem.modes[gene.mode].machine
            last = graph.nodes[get_end_node(problem, machine_index)].before
            link_node(problem, graph, gene.node, machine_index, last)


@kernel
def save_genes(problem: Problem, graph: Graph, genes: Records) -> None:
    store_genes(problem, graph, genes)


@inline
def _evaluate_best_mode(problem: Problem, graph: Graph, position: int, has_fixed_mode: bool) -> None:
    """Unless `has_fixed_mode`, try the operation's other modes on its machine, which differ in their resources."""
    node_index = graph.order[position]
    operation = problem.operations[node_index]
    node = graph.nodes[node_index]
    record_profile_position(graph.profile, position)
    end_mode = operation.first_mode + operation.mode_count
    best_mode = signed(node.mode)
    min_end = math.inf
    for mode_index in range(end_mode if has_fixed_mode else operation.first_mode, end_mode + 1):
        is_final = mode_index == end_mode
        if not is_final and problem.modes[mode_index].machine != node.machine:
            continue
        node.mode = best_mode if is_final else mode_index
        evaluate_node(problem.calendar, problem, graph, node_index)
        if not is_final:
            rewind_profile(graph.profile, position)
            end = graph.timings[node_index].end
            best_mode = mode_index if end < min_end else best_mode
            min_end = min(min_end, end)


@kernel
def evaluate_graph(problem: Problem, graph: Graph, has_fixed_modes: bool, totals: Floats) -> None:
    """Evaluate every node, and write the measures of the free operations to `totals`."""
    clear_profile(problem.resources, graph)
    reserve_initial_power(problem.resources, problem, graph)
    graph.row_count[0] = 0
    for index in range(len(totals)):
        totals[index] = 0.0
    for position in range(len(graph.order)):
        node_index = unsigned(graph.order[position])
        _evaluate_best_mode(problem, graph, position, has_fixed_modes or problem.resources is None)
        add_node_measures(problem.calendar, problem.operations[node_index], graph.timings[node_index], 1.0, totals)
    totals[MAKESPAN] = compute_makespan(problem, graph)
    totals[PEAK_POWER] = get_peak_power(graph.profile)
