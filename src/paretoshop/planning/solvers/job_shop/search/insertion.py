"""Carries out the tasks of a move: removes operations, and reinserts them where the estimated cost is least.

Estimates use the times from before the move, in the open time of each machine.
"""

import math
from typing import NamedTuple

from paretoshop.planning.solvers.job_shop.graph import (
    REMOVED,
    convert_to_open_time,
    convert_to_time,
    get_open_end,
    get_open_start,
)
from paretoshop.planning.solvers.job_shop.measures import FLOWTIME, JOB_TARDINESS, LATE_JOBS, MAKESPAN
from paretoshop.planning.solvers.job_shop.problem import (
    Problem,
    Resources,
    get_predecessor,
    get_setup_between,
    get_successor,
)
from paretoshop.planning.solvers.job_shop.search.chain import (
    AT_SLOT,
    BACKWARD,
    FORWARD,
    MAX_TASKS,
    Chain,
    add_task,
    change_genes,
    insert_operation,
    is_movable,
    locate_on_machine,
    remove_operation,
    save_timing,
)
from paretoshop.planning.solvers.job_shop.search.sensitivities import get_energy_price
from paretoshop.planning.solvers.job_shop.transition import compute_arrival
from paretoshop.runtime.jit import Record, inline, signed, unsigned
from paretoshop.runtime.rng import draw_integer
from paretoshop.timing.calendar_index import CalendarIndex, find_next_open_time

_MAX_MODES_SCANNED = 8
_MAX_SLOTS_SCANNED = 6  # on each machine
_MIN_PRICE = 0.07  # of any delay, as a share of `time_price`
_NO_SLOT = -1


class _Slot(NamedTuple):
    mode: int
    before: int
    open_start: float


@inline
def _compute_key_range(problem: Problem, chain: Chain, node_index: int) -> tuple[float, float]:
    """Return the keys of the latest predecessor and the earliest successor in its job that are in the graph."""
    nodes = chain.graph.nodes
    operation = problem.operations[node_index]
    low = chain.control[0].begin - 1.0
    high = 1.0 * chain.control[0].end
    for index in range(operation.predecessor_count):
        predecessor = nodes[get_predecessor(problem, operation, index)]
        low = low if predecessor.state == REMOVED else max(low, predecessor.key)
    for index in range(operation.successor_count):
        successor = nodes[get_successor(problem, operation, index)]
        high = high if successor.state == REMOVED else min(high, successor.key)
    return low, high


@inline
def _compute_deadline(problem: Problem, chain: Chain, operation: Record, mode: Record) -> float:
    """Return the latest end in `mode` that delays no successor in its job."""
    deadline = math.inf
    for index in range(operation.successor_count):
        successor = get_successor(problem, operation, index)
        transport_time = problem.transport[mode.machine, chain.graph.nodes[successor].machine] * (not operation.is_last)
        deadline = min(deadline, chain.graph.timings[successor].start - transport_time - mode.lag)
    return deadline


@inline
def _compute_urgency(problem: Problem, chain: Chain, operation: Record) -> tuple[float, float]:
    """Return the cost of a unit of time by which the operation ends after a target, and that target."""
    control = chain.control[0]
    weights = chain.weights
    due_slope = weights[JOB_TARDINESS] * operation.urgency + weights[LATE_JOBS] / (2 * problem.time_scale)
    flow_slope = weights[FLOWTIME] * operation.urgency
    target = operation.target if due_slope > flow_slope + weights[MAKESPAN] else 0.0
    if weights[MAKESPAN] > due_slope + flow_slope:
        target = control.makespan_reference - 2 * operation.tail - problem.time_scale
    return (due_slope + flow_slope + weights[MAKESPAN] / 2) * control.urgency_factor, target


@inline
def _find_cheapest_slot(problem: Problem, chain: Chain, task: Record, low_key: float, high_key: float) -> _Slot:
    calendar = problem.calendar
    control = chain.control[0]
    nodes = chain.graph.nodes
    timings = chain.graph.timings
    operation = problem.operations[task.node]
    is_forward = task.kind == FORWARD
    min_price = _MIN_PRICE * control.time_price
    energy_price = get_energy_price(problem, chain)
    slope, target = _compute_urgency(problem, chain, operation)
    if not is_forward:
        slope += nodes[nodes[get_successor(problem, operation, 0)].after].price + min_price
    best = _Slot(_NO_SLOT, 0, 0.0)
    best_cost = math.inf
    offset = draw_integer(chain.rng_state, operation.mode_count)
    for _ in range(min(operation.mode_count, _MAX_MODES_SCANNED)):
        offset = offset + 1 if offset + 1 < operation.mode_count else 0
        mode = problem.modes[unsigned(operation.first_mode + offset)]
        machine_index = mode.machine
        ready = operation.head
        if is_forward:
            ready = max(ready, max(task.release, compute_arrival(problem, chain.graph, operation, machine_index)))
        else:
            target = _compute_deadline(problem, chain, operation, mode)
        position = find_next_open_time(calendar, machine_index, ready)
        open_target = convert_to_open_time(calendar, machine_index, target)
        closed_time = position.time - ready
        mode_cost = slope * max(0.0, position.time - max(target, ready)) + min_price * closed_time * is_forward
        mode_cost += (energy_price * mode.extra_power + min_price) * mode.duration
        before = locate_on_machine(problem, chain, machine_index, ready if is_forward else target)
        for _ in range(_MAX_SLOTS_SCANNED):
            after = nodes[before].after
            setup_time = get_setup_between(problem, machine_index, before, task.node)
            start = max(position.cumulative_open_time, get_open_end(calendar, timings[before]) + setup_time)
            end = start + mode.duration
            wait = start - position.cumulative_open_time if is_forward else max(0.0, open_target - end)
            cost = mode_cost + slope * max(0.0, end - open_target) + min_price * wait
            if is_forward and cost > best_cost:
                break
            next_setup_time = get_setup_between(problem, machine_index, task.node, after)
            if after < problem.operation_count:
                delay = end + next_setup_time - get_open_start(calendar, timings[after])
                cost += (nodes[after].price + min_price) * max(0.0, delay)
                if control.delays_first_operations and not timings[before].is_on:
                    cost += (
                        energy_price * problem.machines[machine_index].idle_power * (mode.duration + next_setup_time)
                    )
            else:
                span_start = get_open_end(calendar, timings[before]) if timings[before].is_on else start
                cost += nodes[after].price * (end - span_start)
            cost += control.setup_price * (setup_time + next_setup_time - nodes[after].setup_time)
            if (cost < best_cost) & (nodes[after].key > low_key) & (nodes[before].key < high_key):
                best = _Slot(signed(operation.first_mode + offset), signed(before), start)
                best_cost = cost
            if is_forward:
                if after >= problem.operation_count:
                    break
                before = after
            else:
                if before >= problem.operation_count or timings[before].start < ready:
                    break
                before = nodes[before].before
    return best


@inline
def _estimate_given_slot(problem: Problem, chain: Chain, task: Record) -> _Slot:
    """With dragging, the start may precede the arrival, so that the operation delays nothing on its machine."""
    calendar = problem.calendar
    graph = chain.graph
    operation = problem.operations[task.node]
    mode = problem.modes[task.mode]
    before = task.before
    while graph.nodes[before].state == REMOVED:
        before = graph.nodes[before].before
    after = graph.nodes[before].after
    start = convert_to_open_time(calendar, mode.machine, compute_arrival(problem, graph, operation, mode.machine))
    if chain.control[0].may_drag and after < problem.operation_count:
        start = min(start, get_open_start(calendar, graph.timings[after]) - mode.duration)
    start = max(start, convert_to_open_time(calendar, mode.machine, operation.head))
    setup_time = get_setup_between(problem, mode.machine, before, task.node)
    start = max(start, get_open_end(calendar, graph.timings[before]) + setup_time)
    return _Slot(signed(task.mode), signed(before), start)


@inline
def _store_open_times(calendar: CalendarIndex | None, timing: Record, open_start: float, open_end: float) -> None:
    if calendar is not None:
        timing.open_start = open_start
        timing.open_end = open_end


@inline
def _redraw_choice(resources: Resources | None, chain: Chain, mode: Record, timing: Record) -> None:
    if resources is not None:
        requirement = resources.requirements[mode.requirement]
        if requirement.demand_count > 0:
            index = draw_integer(chain.rng_state, requirement.demand_count)
            count = resources.demands[requirement.first_demand + index].alternative_count
            timing.choices[index] = draw_integer(chain.rng_state, count)


@inline
def _choose_key(chain: Chain, task: Record, start: float, low: float, high: float) -> float:
    """Return a fraction strictly between `low` and `high`, near the position of the nodes that start at `start`."""
    bucket = signed(min(max(start, 0.0) * chain.control[0].time_buckets_per_time, len(chain.time_buckets) - 1))
    key = chain.time_buckets[unsigned(bucket)] - 0.5 if math.isnan(task.key) else task.key
    margin = min(0.25, (high - low) / 2)
    key = min(max(key, low + margin), high - margin)
    return key + margin / 4 if key == math.floor(key) else key


@inline
def _hand_over_first_start(problem: Problem, chain: Chain, node_index: int, is_inserted: bool) -> None:
    """Keep a machine off for as long as possible when its first operation changes."""
    graph = chain.graph
    node = graph.nodes[node_index]
    if graph.timings[node.before].is_on or node.after >= problem.operation_count:
        return
    following = graph.nodes[node.after]
    start = graph.timings[node.after].start
    if is_inserted:
        lead_time = problem.modes[node.mode].duration + following.setup_time
        open_start = get_open_start(problem.calendar, graph.timings[node.after]) - lead_time
        node.earliest_start = max(0.0, convert_to_time(problem.calendar, node.machine, open_start))
        start = 0.0
    change_genes(chain, node.after, start, following.maintenance_start)


@inline
def _drag_neighbours(problem: Problem, chain: Chain, task: Record) -> None:
    """Add a task for each neighbour in the job that conflicts with the inserted operation."""
    control = chain.control[0]
    nodes = chain.graph.nodes
    timings = chain.graph.timings
    operation = problem.operations[task.node]
    timing = timings[task.node]
    key = nodes[task.node].key
    for index in range(operation.predecessor_count if task.kind != FORWARD else 0):
        neighbour = get_predecessor(problem, operation, index)
        has_conflict = timings[neighbour].ready > timing.start or nodes[neighbour].key > key
        if has_conflict and is_movable(chain, neighbour) and control.task_count < MAX_TASKS:
            add_task(chain, neighbour, BACKWARD, 0, 0)
    for index in range(operation.successor_count if task.kind != BACKWARD else 0):
        neighbour = get_successor(problem, operation, index)
        has_conflict = timing.ready > timings[neighbour].start or nodes[neighbour].key < key
        if has_conflict and is_movable(chain, neighbour) and control.task_count < MAX_TASKS:
            add_task(chain, neighbour, FORWARD, 0, 0)


@inline
def _run_task(problem: Problem, chain: Chain, task: Record) -> bool:
    control = chain.control[0]
    nodes = chain.graph.nodes
    job_low, job_high = _compute_key_range(problem, chain, task.node)
    # On a side where neighbours can be dragged, only the movable range limits the key.
    low = max(control.min_key, -math.inf if control.may_drag and task.kind != FORWARD else job_low)
    high = 1.0 * control.end if control.may_drag and task.kind != BACKWARD else job_high
    if task.kind == AT_SLOT:
        slot = _estimate_given_slot(problem, chain, task)
    else:
        slot = _find_cheapest_slot(problem, chain, task, low, high)
    if slot.mode == _NO_SLOT or nodes[unsigned(slot.before)].machine != problem.modes[unsigned(slot.mode)].machine:
        return False
    before = unsigned(slot.before)
    low = max(low, nodes[before].key)
    high = min(high, nodes[nodes[before].after].key)
    if max(low, job_low) < min(high, job_high):
        low = max(low, job_low)
        high = min(high, job_high)
    if low >= high:
        return False
    mode = problem.modes[unsigned(slot.mode)]
    timing = chain.graph.timings[task.node]
    timing.start = convert_to_time(problem.calendar, mode.machine, slot.open_start)
    timing.end = convert_to_time(problem.calendar, mode.machine, slot.open_start + mode.duration)
    timing.ready = timing.end + mode.lag
    _store_open_times(problem.calendar, timing, slot.open_start, slot.open_start + mode.duration)
    key = _choose_key(chain, task, timing.start, low, high)
    insert_operation(problem, chain, task.node, unsigned(slot.mode), before, key)
    if not math.isnan(task.earliest_start):
        nodes[task.node].earliest_start = task.earliest_start
    elif control.keeps_power_on_time:
        _hand_over_first_start(problem, chain, task.node, True)
    if task.changes_choice:
        _redraw_choice(problem.resources, chain, mode, timing)
    if control.may_drag:
        _drag_neighbours(problem, chain, task)
    return True


@inline
def run_tasks(problem: Problem, chain: Chain) -> bool:
    """Run the unfinished tasks. Return whether the result has a topological order, and differs from the solution."""
    control = chain.control[0]
    nodes = chain.graph.nodes
    removed_count = index = control.finished_task_count
    while index < control.task_count:
        while removed_count < control.task_count:
            node_index = chain.tasks[unsigned(removed_count)].node
            if not is_movable(chain, node_index):
                return False
            if not chain.tasks[unsigned(removed_count)].is_repair:
                save_timing(chain, node_index)
            remove_operation(problem, chain, node_index)
            if control.keeps_power_on_time:
                _hand_over_first_start(problem, chain, node_index, False)
            removed_count += 1
        if not _run_task(problem, chain, chain.tasks[unsigned(index)]):
            return False
        index += 1
    control.finished_task_count = index
    for index in range(control.moved_count):
        node = nodes[chain.moved[index]]
        low, high = _compute_key_range(problem, chain, chain.moved[index])
        if not max(low, nodes[node.before].key) < node.key < min(high, nodes[node.after].key):
            return False
    return control.edit_count > 0 and not control.affects_passed_node
