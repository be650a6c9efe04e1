"""A graph with constant arc lengths, in which heads and tails give the effect of a move on the makespan.

It keeps releases, setups, waits, transport and assemblies. Calendars only stretch the durations, and maintenance,
resources and pins are left out; the solutions are therefore evaluated again before they reach the front.
"""

from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.job_shop.graph import Graph
from paretoshop.planning.solvers.job_shop.problem import (
    Problem,
    get_end_node,
    get_predecessor,
    get_setup_between,
    get_start_node,
    get_successor,
)
from paretoshop.runtime.arrays import Floats, Ints, Records, allocate_padded, compute_offsets, define_record_type
from paretoshop.runtime.jit import inline, unsigned

_MIN_RELATIVE_DURATION = 1e-6  # the tests for cycles need positive durations

# `tail` is the longest path from the node's start. `lag` is the wait and the transport after it.
_NODE = define_record_type(
    **dict.fromkeys(("end", "tail", "duration", "lag", "setup_time"), "f8"),
    **dict.fromkeys(("previous", "next", "before", "after", "mode"), "u4"),
    position="i4",
)


class Relaxation(NamedTuple):
    problem: Problem  # without calendar and resources, so that all shops share the kernels
    nodes: Records  # numbered as in `Problem`
    machines: Ints  # by node
    order: Ints  # topological
    sequences: Ints  # of all machines, each with its start node and end node
    sequence_starts: Ints  # by machine
    sequence_indices: Ints  # by node
    last_operations: Ints
    is_marked: np.ndarray  # scratch, by node
    deferred: Ints  # scratch


def relax_problem(problem: Problem, open_shares: Floats) -> Problem:
    modes = problem.modes.copy()
    if problem.resources is not None:
        # Modes on one machine differ in their resources, which are chosen later.
        nodes = np.repeat(np.arange(len(problem.operations)), problem.operations["mode_count"])
        groups = np.unique(nodes * len(problem.machines) + modes["machine"], return_inverse=True)[1]
        durations = np.full(len(modes), np.inf)
        np.minimum.at(durations, groups, modes["duration"])
        modes["duration"] = durations[groups]
    min_duration = _MIN_RELATIVE_DURATION * problem.time_scale
    modes["duration"] = np.maximum(modes["duration"] / open_shares[modes["machine"]], min_duration)
    setups = problem.setups._replace(times=problem.setups.times / open_shares.mean())
    return problem._replace(modes=modes, setups=setups, calendar=None, resources=None)


def create_relaxation(problem: Problem, graph: Graph) -> Relaxation:
    """`graph` supplies the constant nodes."""
    count = problem.operation_count
    size = count + len(problem.machines)
    nodes = allocate_padded(len(problem.operations), _NODE)
    nodes["previous"] = problem.operations["previous"]
    nodes["next"] = problem.operations["next"]
    nodes["end"][size:] = np.maximum(graph.timings["end"], graph.timings["ready"])[size:].clip(problem.frozen_until)
    nodes["position"][count:size] = count
    nodes["position"][size:] = -1
    offsets = compute_offsets(np.bincount(problem.modes["machine"], minlength=len(problem.machines)) + 2)
    return Relaxation(
        problem=problem,
        nodes=nodes,
        machines=graph.nodes["machine"].copy(),
        order=allocate_padded(count, np.uint32),
        sequences=allocate_padded(offsets[-1], np.uint32),
        sequence_starts=offsets[:-1],
        sequence_indices=allocate_padded(len(nodes), np.int64),
        last_operations=np.flatnonzero(problem.operations["is_last"]).astype(np.uint32),
        is_marked=allocate_padded(len(nodes), bool),
        deferred=allocate_padded(count, np.uint32),
    )


@inline
def get_job_head(graph: Relaxation, node_index: int) -> float:
    """Return the earliest start that the predecessors in the job allow."""
    nodes = graph.nodes
    previous = nodes[nodes[node_index].previous]
    head = previous.end + previous.lag
    if len(graph.problem.links):
        operation = graph.problem.operations[node_index]
        for index in range(1, operation.predecessor_count):
            component = nodes[get_predecessor(graph.problem, operation, index)]
            head = max(head, component.end + component.lag)
    return head


@inline
def get_successor_tail(graph: Relaxation, node_index: int) -> float:
    nodes = graph.nodes
    tail = nodes[nodes[node_index].next].tail
    if len(graph.problem.links):
        operation = graph.problem.operations[node_index]
        for index in range(1, operation.successor_count):
            tail = max(tail, nodes[get_successor(graph.problem, operation, index)].tail)
    return tail


@inline
def get_job_tail(graph: Relaxation, node_index: int) -> float:
    """Return the longest path from the node's end through its successors in the job."""
    return get_successor_tail(graph, node_index) + graph.nodes[node_index].lag


@inline
def update_times(graph: Relaxation, first_position: int, last_position: int) -> None:
    """Recompute the ends from `first_position` on, and the tails up to `last_position`."""
    nodes = graph.nodes
    for position in range(first_position, len(graph.order)):
        node_index = graph.order[unsigned(position)]
        node = nodes[node_index]
        node.end = max(get_job_head(graph, node_index), nodes[node.before].end + node.setup_time) + node.duration
    for position in range(last_position, -1, -1):
        node_index = graph.order[unsigned(position)]
        node = nodes[node_index]
        after = nodes[node.after]
        node.tail = max(get_job_tail(graph, node_index), after.tail + after.setup_time) + node.duration


@inline
def _join_nodes(graph: Relaxation, machine_index: int, first: int, second: int) -> None:
    graph.nodes[first].after = second
    graph.nodes[second].before = first
    graph.nodes[second].setup_time = get_setup_between(graph.problem, machine_index, first, second)


@inline
def _update_lag(graph: Relaxation, node_index: int, next_index: int) -> None:
    problem = graph.problem
    node = graph.nodes[node_index]
    node.lag = problem.modes[node.mode].lag if node_index < problem.operation_count else 0.0
    if next_index < problem.operation_count and graph.nodes[next_index].previous == node_index:
        node.lag += problem.transport[graph.machines[node_index], graph.machines[next_index]]


@inline
def _insert_node(graph: Relaxation, node_index: int, mode_index: int, before: int) -> None:
    mode = graph.problem.modes[mode_index]
    node = graph.nodes[node_index]
    node.mode = mode_index
    node.duration = mode.duration
    graph.machines[node_index] = mode.machine
    after = graph.nodes[before].after
    _join_nodes(graph, mode.machine, before, node_index)
    _join_nodes(graph, mode.machine, node_index, after)
    _update_lag(graph, node.previous, node_index)
    _update_lag(graph, node_index, node.next)


@inline
def _index_sequence(graph: Relaxation, first: int, last: int) -> None:
    """Store the machine's nodes after `first`, up to `last`, in `sequences`."""
    index = graph.sequence_indices[first]
    while first != last:
        first = graph.nodes[first].after
        index += 1
        graph.sequences[unsigned(index)] = first
        graph.sequence_indices[first] = index


@inline
def load_order(graph: Relaxation, order: Ints, modes: Ints) -> None:
    """`modes` is by node."""
    problem = graph.problem
    for machine_index in range(len(problem.machines)):
        _join_nodes(graph, machine_index, get_start_node(problem, machine_index), get_end_node(problem, machine_index))
    for position in range(len(order)):
        node_index = order[position]
        graph.order[position] = node_index
        graph.nodes[node_index].position = position
        end_node = get_end_node(problem, problem.modes[modes[node_index]].machine)
        _insert_node(graph, node_index, modes[node_index], graph.nodes[end_node].before)
    for machine_index in range(len(problem.machines)):
        start_node = get_start_node(problem, machine_index)
        graph.sequence_indices[start_node] = graph.sequence_starts[machine_index]
        graph.sequences[graph.sequence_starts[machine_index]] = start_node
        _index_sequence(graph, start_node, get_end_node(problem, machine_index))
    update_times(graph, 0, len(order) - 1)


@inline
def _has_marked_neighbour(graph: Relaxation, node_index: int, is_forward: bool) -> bool:
    """Test the predecessors if `is_forward`, and otherwise the successors."""
    node = graph.nodes[node_index]
    is_marked = graph.is_marked
    result = (
        is_marked[node.before if is_forward else node.after] | is_marked[node.previous if is_forward else node.next]
    )
    if len(graph.problem.links):
        operation = graph.problem.operations[node_index]
        for index in range(1, operation.predecessor_count if is_forward else 0):
            result |= is_marked[get_predecessor(graph.problem, operation, index)]
        for index in range(1, 0 if is_forward else operation.successor_count):
            result |= is_marked[get_successor(graph.problem, operation, index)]
    return result


@inline
def _shift_in_order(graph: Relaxation, node_index: int, target: int) -> None:
    """Move the node past the position `target`, together with the nodes on the way that depend on it."""
    nodes = graph.nodes
    free_position = 0 + nodes[node_index].position
    step = 1 if target > free_position else -1
    graph.is_marked[node_index] = True
    graph.deferred[0] = node_index
    deferred_count = 1
    for position in range(free_position + step, target + step, step):
        other = graph.order[unsigned(position)]
        if _has_marked_neighbour(graph, other, step > 0):
            graph.is_marked[other] = True
            graph.deferred[unsigned(deferred_count)] = other
            deferred_count += 1
        else:
            graph.order[unsigned(free_position)] = other
            nodes[other].position = free_position
            free_position += step
    for index in range(deferred_count):
        other = graph.deferred[index]
        graph.is_marked[other] = False
        graph.order[unsigned(free_position)] = other
        nodes[other].position = free_position
        free_position += step


@inline
def move_node(graph: Relaxation, node_index: int, mode_index: int, before: int) -> None:
    """Insert the node after `before`, which must leave the graph acyclic."""
    problem = graph.problem
    nodes = graph.nodes
    node = nodes[node_index]
    old_machine = graph.machines[node_index]
    old_before = node.before
    old_after = node.after
    first_position = last_position = 0 + node.position
    _join_nodes(graph, old_machine, old_before, old_after)
    _insert_node(graph, node_index, mode_index, before)
    if graph.machines[node_index] != old_machine:
        _index_sequence(graph, old_before, get_end_node(problem, old_machine))
        _index_sequence(graph, before, get_end_node(problem, graph.machines[node_index]))
    elif graph.sequence_indices[before] > graph.sequence_indices[old_before]:
        _index_sequence(graph, old_before, node_index)
    else:
        _index_sequence(graph, before, old_after)
    if nodes[before].position > node.position:
        last_position = nodes[before].position
    elif nodes[node.after].position < node.position:
        first_position = nodes[node.after].position
    if first_position < last_position:
        _shift_in_order(graph, node_index, first_position + last_position - node.position)
    update_times(graph, first_position, last_position)
