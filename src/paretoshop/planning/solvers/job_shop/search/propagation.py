"""Evaluates a move by propagating its changes through the graph, in topological order."""

import math
from typing import NamedTuple

from paretoshop.planning.solvers.job_shop.graph import IN_PLACE, MOVED, Graph, get_open_end
from paretoshop.planning.solvers.job_shop.placement import set_acceptable_end
from paretoshop.planning.solvers.job_shop.problem import Problem, Resources, get_successor
from paretoshop.planning.solvers.job_shop.resource_profile import (
    get_stack_height,
    record_profile_position,
    rewind_profile,
    undo_reservations,
)
from paretoshop.planning.solvers.job_shop.search.chain import WORD_BITS, Chain, mark_dirty, save_timing
from paretoshop.planning.solvers.job_shop.search.insertion import run_tasks
from paretoshop.planning.solvers.job_shop.search.repair import add_repair_task, needs_repair
from paretoshop.planning.solvers.job_shop.search.sensitivities import compute_value
from paretoshop.planning.solvers.job_shop.solution import reserve_initial_power
from paretoshop.planning.solvers.job_shop.transition import evaluate_node
from paretoshop.runtime.jit import Record, inline, signed, unsigned
from paretoshop.runtime.simd import find_first_lane
from paretoshop.timing.calendar_index import CalendarIndex

# Flows age, and calendars and maintenance make the objective non-convex. So the bound gets a margin, in temperatures.
_BOUND_MARGIN = 1.0
_UNREPAIRED_SHARE = 0.5  # of the estimated cost of delays, which repairs are not expected to avoid

_ACCEPTED, _REJECTED, _NEEDS_REPAIR = range(3)


class _Progress(NamedTuple):
    """The state of a propagation, from which it resumes after a repair."""

    position: int
    moved_index: int
    change: float  # of the weighted objective, in the evaluated nodes
    future_change: float  # its first-order estimate in the other nodes
    changed_until: float  # the latest end of a reservation that has changed


@inline
def _find_next_position(resources: Resources | None, chain: Chain, position: int) -> int:
    """Return the next position to evaluate. With resources none is skipped, since each restores its reservations."""
    if resources is not None:
        return position
    word = position >> 6
    bits = chain.dirty[unsigned(word)]
    while bits == 0:
        word += 1
        if word == len(chain.dirty):
            return len(chain.graph.order)
        bits = chain.dirty[unsigned(word)]
    return word * WORD_BITS + find_first_lane(bits)


@inline
def _has_changed(calendar: CalendarIndex | None, resources: Resources | None, old: Record, new: Record) -> bool:
    if calendar is None:
        return old.end != new.end
    has_new_state = (old.end != new.end) | (old.window_start != new.window_start)
    if resources is None:
        return has_new_state
    return has_new_state | (old.digest != new.digest)


@inline
def _prepare_profile(resources: Resources | None, problem: Problem, chain: Chain) -> int:
    """Return the position from which nodes are evaluated. Those before the move only restore their reservations."""
    first_position = chain.control[0].first_position
    if resources is None:
        return first_position
    profile = chain.graph.profile
    position = min(first_position, profile.state[0].position)
    profile.heights[0] = profile.state[0].fixed_height  # the initial power depends on the move too
    rewind_profile(profile, position)
    if position == 0:
        reserve_initial_power(resources, problem, chain.graph)
    return position


@inline
def _update_bound(problem: Problem, chain: Chain, node_index: int) -> float:
    """Return the change of the first-order cost of all nodes that are not evaluated yet."""
    nodes = chain.graph.nodes
    operation = problem.operations[node_index]
    node = nodes[node_index]
    old = chain.saved_timings[node_index]
    new = chain.graph.timings[node_index]
    outflow = node.outflow
    node.shift = get_open_end(problem.calendar, new) - get_open_end(problem.calendar, old)
    if node.state == MOVED:
        # It has left its machine successor, and the open times of two machines need not be comparable.
        node.shift = new.ready - old.ready if problem.calendar is None else 0.0
        outflow = nodes[operation.next].flow if nodes[operation.next].parent == node_index else 0.0
    parent = nodes[node.parent]
    is_linked = (parent.state != MOVED) | (node.parent == operation.previous)
    return outflow * node.shift - node.flow * parent.shift * is_linked


@inline
def _discount_estimate(chain: Chain, future_change: float) -> float:
    may_be_repaired = (chain.control[0].remaining_repair_count > 0) & (future_change > 0)
    return future_change * (_UNREPAIRED_SHARE if may_be_repaired else 1.0)


@inline
def _get_earliest_use(problem: Problem, graph: Graph, node_index: int) -> float:
    """Return a lower bound on the times at which the node's evaluation reads the profile."""
    node = graph.nodes[node_index]
    machine_end = graph.timings[node.before].end
    if node.setup_time > 0 or problem.machines[node.machine].interval < math.inf:
        return machine_end
    if node_index >= problem.operation_count:
        return math.inf
    return max(machine_end, graph.timings[problem.operations[node_index].previous].ready)


@inline
def _find_affected_position(problem: Problem, chain: Chain, position: int, changed_until: float) -> int:
    """Return the first position from `position` on whose node is dirty or may use a resource before `changed_until`."""
    graph = chain.graph
    while position < len(graph.order):
        node_index = graph.order[unsigned(position)]
        node = graph.nodes[node_index]
        is_dirty = chain.dirty[unsigned(position >> 6)] >> (position & (WORD_BITS - 1)) & 1
        if is_dirty or (node.state == IN_PLACE and _get_earliest_use(problem, graph, node_index) < changed_until):
            break
        position += 1
    return position


@inline
def _mark_successors(problem: Problem, chain: Chain, node_index: int) -> None:
    operation = problem.operations[node_index]
    mark_dirty(chain, chain.graph.nodes[node_index].after)
    mark_dirty(chain, operation.next)
    for index in range(1, signed(operation.successor_count)):
        mark_dirty(chain, get_successor(problem, operation, index))


@inline
def _propagate_changes(problem: Problem, chain: Chain, threshold: float, progress: _Progress) -> tuple[int, _Progress]:
    """Evaluate nodes until the move is accepted or rejected, or until one needs a repair."""
    control = chain.control[0]
    graph = chain.graph
    nodes = graph.nodes
    position, moved_index, change, future_change, changed_until = progress
    first_position = control.first_position
    max_bound = threshold + _BOUND_MARGIN * control.temperature
    affected_position = len(graph.order) if control.tracks_peak_power else control.last_seed
    while True:
        if problem.resources is not None and position > affected_position and moved_index == control.moved_count:
            affected_position = _find_affected_position(problem, chain, position, changed_until)
            position = affected_position if affected_position == len(graph.order) else position
        next_position = _find_next_position(problem.resources, chain, position)
        is_moved = moved_index < control.moved_count and nodes[chain.moved[unsigned(moved_index)]].key < next_position
        if is_moved:
            node_index = chain.moved[unsigned(moved_index)]
            moved_index += 1
        elif next_position == len(graph.order):
            return (_ACCEPTED if change <= threshold else _REJECTED), progress
        elif next_position > control.last_seed and change + _discount_estimate(chain, future_change) > max_bound:
            return _REJECTED, progress
        else:
            chain.dirty[unsigned(next_position >> 6)] &= ~(1 << (next_position & (WORD_BITS - 1)))
            position = next_position + (problem.resources is not None)
            node_index = graph.order[unsigned(next_position)]
            if nodes[node_index].state != IN_PLACE:
                continue
            save_timing(chain, node_index)
        old = chain.saved_timings[node_index]
        new = graph.timings[node_index]
        stack_height = get_stack_height(graph.profile)
        set_acceptable_end(graph.profile, -math.inf if is_moved else new.end)
        evaluate_node(problem.calendar, problem, graph, node_index)
        control.work += 1
        if not is_moved and needs_repair(problem, chain, node_index):
            undo_reservations(graph.profile, stack_height)
            add_repair_task(problem, chain, node_index)
            return _NEEDS_REPAIR, _Progress(position, moved_index, change, future_change, changed_until)
        if problem.resources is not None and not is_moved and position <= first_position:
            record_profile_position(graph.profile, position)
        new.value = compute_value(problem, chain, problem.operations[node_index], new)
        change += new.value - old.value
        future_change += _update_bound(problem, chain, node_index)
        if is_moved or _has_changed(problem.calendar, problem.resources, old, new):
            changed_until = max(changed_until, max(old.end, new.end))
            if node_index < problem.operation_count:
                _mark_successors(problem, chain, node_index)


@inline
def evaluate_move(problem: Problem, chain: Chain, threshold: float, is_sorting: bool) -> bool:
    """Run the tasks. Return whether the weighted objective increases by at most `threshold`; if not, it stops early."""
    progress = _Progress(-1, 0, 0.0, 0.0, 0.0)
    status = _NEEDS_REPAIR
    while status == _NEEDS_REPAIR:
        if not (is_sorting or run_tasks(problem, chain)):
            return False
        if progress.position < 0:
            progress = _Progress(_prepare_profile(problem.resources, problem, chain), 0, 0.0, 0.0, 0.0)
        status, progress = _propagate_changes(problem, chain, threshold, progress)
    return status == _ACCEPTED
