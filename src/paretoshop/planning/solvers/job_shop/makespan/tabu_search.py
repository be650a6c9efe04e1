"""Tabu search over one critical path.

Moves within a critical block form the neighbourhood N7 of Zhang et al. (2007), with the estimate of Balas and
Vazacopoulos (1998). Moves to another machine follow Mastrolilli and Gambardella (2000).
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.job_shop.makespan.relaxation import (
    Relaxation,
    get_job_head,
    get_job_tail,
    get_successor_tail,
    load_order,
    move_node,
)
from paretoshop.planning.solvers.job_shop.problem import get_end_node, get_predecessor, get_setup_between
from paretoshop.runtime.arrays import Floats, Ints, Records, allocate_padded, define_record_type
from paretoshop.runtime.jit import inline, kernel, signed, unsigned
from paretoshop.runtime.rng import RngState, draw_integer
from paretoshop.runtime.tolerances import TIME_TOLERANCE

# In iterations:
_MIN_TENURE = 6
_TENURE_RANGE = 8
_EXTRA_MACHINE_TENURE = 16
_TABU_SIZE = 1 << 13  # entries of a hash table; a collision only forbids another move
_HASH_FACTOR = 0x9E3779B1

_MOVE = define_record_type(estimate="f8", tie_count="i8", node="u4", mode="u4", before="u4")
_BEST, _FALLBACK = range(2)  # the best allowed move, and a random tabu one
_STATE = define_record_type(
    iteration="i8",
    last_improvement="i8",
    best_makespan="f8",
)


class TabuSearch(NamedTuple):
    graph: Relaxation
    expiries: Ints  # the iteration until which an arc or an assignment is tabu
    path: Ints
    heads: Floats  # scratch
    moves: Records
    best_order: Ints
    best_modes: Ints  # by node
    best_starts: Floats  # by node
    state: Records  # one record
    rng_state: RngState


def create_tabu_search(graph: Relaxation, rng_state: RngState) -> TabuSearch:
    count = len(graph.order)
    return TabuSearch(
        graph=graph,
        expiries=allocate_padded(_TABU_SIZE, np.int32),
        path=allocate_padded(count, np.uint32),
        heads=allocate_padded(count + 1, float),
        moves=allocate_padded(2, _MOVE),
        best_order=allocate_padded(count, np.uint32),
        best_modes=allocate_padded(count, np.uint32),
        best_starts=allocate_padded(count, float),
        state=allocate_padded(1, _STATE),
        rng_state=rng_state,
    )


@inline
def _hash_pair(first: int, second: int) -> int:
    return unsigned((((signed(first) * _HASH_FACTOR + signed(second)) * _HASH_FACTOR) >> 20) & (_TABU_SIZE - 1))


@inline
def _trace_critical_path(search: TabuSearch) -> tuple[float, int]:
    """Return the makespan, and the index in `path` at which a random critical path starts. It ends with `path`."""
    graph = search.graph
    problem = graph.problem
    nodes = graph.nodes
    makespan = -1.0
    tie_count = 0
    node_index = graph.last_operations[0]
    for last in graph.last_operations:
        completion = nodes[last].end + nodes[last].lag
        if completion >= makespan:
            tie_count = 1 if completion > makespan else tie_count + 1
            makespan = completion
            node_index = last if tie_count == 1 or draw_integer(search.rng_state, tie_count) == 0 else node_index
    first = len(search.path)
    while node_index < problem.operation_count:
        first -= 1
        search.path[unsigned(first)] = node_index
        node = nodes[node_index]
        job_head = get_job_head(graph, node_index)
        machine_head = nodes[node.before].end + node.setup_time
        if machine_head > job_head or (machine_head == job_head and draw_integer(search.rng_state, 2) == 0):
            node_index = node.before
            continue
        operation = problem.operations[node_index]
        node_index = node.previous
        for index in range(1, operation.predecessor_count if len(problem.links) else 0):
            component = get_predecessor(problem, operation, index)
            if nodes[component].end + nodes[component].lag == job_head:
                node_index = component
    return makespan, first


@inline
def _consider_move(search: TabuSearch, estimate: float, is_tabu: bool, node_index: int, mode: int, before: int) -> None:
    is_allowed = not is_tabu or estimate < search.state[0].best_makespan
    move = search.moves[_BEST if is_allowed else _FALLBACK]
    if is_allowed and estimate < move.estimate:
        move.estimate = estimate
        move.tie_count = 0
    if not is_allowed or estimate == move.estimate:
        move.tie_count += 1
        if move.tie_count == 1 or draw_integer(search.rng_state, move.tie_count) == 0:
            move.node = node_index
            move.mode = mode
            move.before = before


@inline
def _consider_shift(search: TabuSearch, first: int, last: int, is_forward: bool) -> None:
    """Move `path[first]` after `path[last]` if `is_forward`, and otherwise `path[last]` before `path[first]`."""
    graph = search.graph
    problem = graph.problem
    nodes = graph.nodes
    path = search.path
    front = path[unsigned(first)]
    back = path[unsigned(last)]
    # These conditions exclude a cycle. Swapping a critical arc makes none, unless a setup hides another path.
    if is_forward:
        successor_tail = get_successor_tail(graph, front)
        is_plain_swap = last == first + 1 and nodes[back].setup_time == 0
        if successor_tail == nodes[back].tail or (successor_tail > nodes[back].tail and not is_plain_swap):
            return
    elif nodes[front].end <= get_job_head(graph, back):
        return
    moved = front if is_forward else back
    machine_index = graph.machines[front]
    iteration = search.state[0].iteration
    max_estimate = search.moves[_BEST].estimate
    is_tabu = False
    previous = nodes[front].before
    end = nodes[previous].end
    for index in range(first, last + 1):
        node_index = _get_shifted_node(path, first, last, is_forward, index)
        if node_index != moved:
            arc = _hash_pair(node_index, moved) if is_forward else _hash_pair(moved, node_index)
            is_tabu |= search.expiries[arc] > iteration
        head = max(
            get_job_head(graph, node_index), end + get_setup_between(problem, machine_index, previous, node_index)
        )
        search.heads[unsigned(index)] = head
        end = head + nodes[node_index].duration
        previous = node_index
    following = nodes[back].after
    tail = nodes[following].tail
    estimate = 0.0
    for index in range(last, first - 1, -1):
        node_index = _get_shifted_node(path, first, last, is_forward, index)
        tail += get_setup_between(problem, machine_index, node_index, following)
        tail = max(get_job_tail(graph, node_index), tail) + nodes[node_index].duration
        estimate = max(estimate, search.heads[unsigned(index)] + tail)
        if estimate > max_estimate:
            return
        following = node_index
    _consider_move(search, estimate, is_tabu, moved, nodes[moved].mode, back if is_forward else nodes[front].before)


@inline
def _get_shifted_node(path: Ints, first: int, last: int, is_forward: bool, index: int) -> int:
    if is_forward:
        return path[unsigned(first if index == last else index + 1)]
    return path[unsigned(last if index == first else index - 1)]


@inline
def _consider_block(search: TabuSearch, first: int, last: int, may_change_first: bool, may_change_last: bool) -> None:
    """Only a move that changes the first or last operation of a block can shorten the path through it."""
    for index in range(first + 1, last + 1):
        # Each interval starts at `first` or ends at `last`, and is shifted both ways.
        for variant in range(4):
            low, high = (first, index) if variant < 2 else (index, last)
            is_useful = ((low == first) & may_change_first) | ((high == last) & may_change_last)
            if is_useful and high - low > variant & 1:
                _consider_shift(search, low, high, variant & 1 == 0)


@inline
def _consider_other_modes(search: TabuSearch, node_index: int) -> None:
    graph = search.graph
    problem = graph.problem
    nodes = graph.nodes
    operation = problem.operations[node_index]
    job_head = get_job_head(graph, node_index)
    job_tail = get_job_tail(graph, node_index)
    state = search.state[0]
    for mode_index in range(operation.first_mode, operation.first_mode + operation.mode_count):
        mode = problem.modes[unsigned(mode_index)]
        machine_index = mode.machine
        duration = mode.duration
        if machine_index == graph.machines[node_index] or job_head + duration + job_tail > search.moves[_BEST].estimate:
            continue
        # No operation that ends after `job_head` precedes the node, and none with a longer tail follows it.
        low = graph.sequence_starts[machine_index]
        high = graph.sequence_indices[get_end_node(problem, machine_index)]
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if nodes[graph.sequences[unsigned(middle)]].end <= job_head else (low, middle)
        before = graph.sequences[unsigned(low)]
        is_tabu = search.expiries[_hash_pair(node_index, get_end_node(problem, machine_index))] > state.iteration
        while True:
            after = nodes[before].after
            head = max(job_head, nodes[before].end + get_setup_between(problem, machine_index, before, node_index))
            tail = max(job_tail, nodes[after].tail + get_setup_between(problem, machine_index, node_index, after))
            if head + duration + tail <= search.moves[_BEST].estimate:
                _consider_move(search, head + duration + tail, is_tabu, node_index, unsigned(mode_index), before)
            if nodes[after].tail <= job_tail:
                break
            before = after


@inline
def _forbid_reversal(search: TabuSearch, node_index: int, mode_index: int, before: int) -> None:
    graph = search.graph
    state = search.state[0]
    expiry = state.iteration + _MIN_TENURE + draw_integer(search.rng_state, _TENURE_RANGE)
    if mode_index != graph.nodes[node_index].mode:
        assignment = _hash_pair(node_index, get_end_node(graph.problem, graph.machines[node_index]))
        search.expiries[assignment] = expiry + draw_integer(search.rng_state, _EXTRA_MACHINE_TENURE)
        return
    index = graph.sequence_indices[node_index]
    target = graph.sequence_indices[before]
    for other in range(index + 1, target + 1):
        search.expiries[_hash_pair(node_index, graph.sequences[unsigned(other)])] = expiry
    for other in range(target + 1, index):
        search.expiries[_hash_pair(graph.sequences[unsigned(other)], node_index)] = expiry


@kernel
def start_tabu_search(search: TabuSearch, order: Ints, modes: Ints) -> None:
    load_order(search.graph, order, modes)
    state = search.state[0]
    state.iteration = state.last_improvement = 0
    state.best_makespan = math.inf
    for index in range(len(search.expiries)):
        search.expiries[index] = 0


@kernel
def continue_tabu_search(search: TabuSearch, max_iteration: int, max_stalled_iterations: int) -> bool:
    """Return whether the search has stalled, or has no move left."""
    graph = search.graph
    nodes = graph.nodes
    path = search.path
    state = search.state[0]
    has_alternatives = len(graph.problem.modes) > len(graph.order)
    while state.iteration < max_iteration:
        makespan, path_start = _trace_critical_path(search)
        if makespan < state.best_makespan - TIME_TOLERANCE:
            state.best_makespan = makespan
            state.last_improvement = state.iteration
            for index in range(len(graph.order)):
                search.best_order[index] = graph.order[index]
                search.best_modes[index] = nodes[index].mode
                search.best_starts[index] = nodes[index].end - nodes[index].duration
        state.iteration += 1
        for move in search.moves:
            move.estimate = math.inf
            move.tie_count = 0
        first = path_start
        for index in range(path_start, len(path)):
            node_index = path[unsigned(index)]
            if has_alternatives:
                _consider_other_modes(search, node_index)
            if index + 1 == len(path) or nodes[node_index].after != path[unsigned(index + 1)]:
                may_change_first = first > path_start or get_job_head(graph, path[unsigned(first)]) > 0
                _consider_block(
                    search, first, index, may_change_first, index + 1 < len(path) or nodes[node_index].lag > 0
                )
                first = index + 1
        move = search.moves[_BEST if search.moves[_BEST].tie_count else _FALLBACK]
        if move.tie_count == 0 or state.iteration - state.last_improvement > max_stalled_iterations:
            return True
        _forbid_reversal(search, move.node, move.mode, move.before)
        move_node(graph, move.node, move.mode, move.before)
    return False
