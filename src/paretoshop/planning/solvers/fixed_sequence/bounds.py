"""Bounds on the times of an evaluated graph that has a calendar. They ignore resources and new maintenance."""

import math

from paretoshop.planning.solvers.job_shop.graph import Graph, convert_to_open_time
from paretoshop.planning.solvers.job_shop.problem import Problem, get_setup_between, get_start_node, get_successor
from paretoshop.planning.solvers.job_shop.transition import compute_arrival
from paretoshop.runtime.arrays import Floats, Records, define_record_type
from paretoshop.runtime.jit import inline, kernel, signed
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.timing.calendar_index import add_working_time, find_next_open_time, subtract_working_time

# An insertion point between two nodes of a machine. The operation and its setup use no resource before `min_start`.
GAP = define_record_type(before="i8", after="i8", min_start="f8", min_end="f8")


@inline
def _compute_latest_start(problem: Problem, machine_index: int, end: float, duration: float) -> float:
    if end == math.inf:
        return end
    position = find_next_open_time(problem.calendar, machine_index, end)
    return subtract_working_time(problem.calendar, machine_index, position, duration).time


@kernel
def compute_latest_starts(problem: Problem, graph: Graph, deadlines: Floats, latest_starts: Floats) -> None:
    """Fill `latest_starts`, which is infinite on entry, from the `deadlines` for the nodes' ready times."""
    for position in range(len(graph.order) - len(problem.machines) - 1, -1, -1):
        node_index = graph.order[position]
        node = graph.nodes[node_index]
        operation = problem.operations[node_index]
        mode = problem.modes[node.mode]
        machine_index = signed(node.machine)
        latest_ready = deadlines[node_index]
        for index in range(operation.successor_count):
            successor = get_successor(problem, operation, index)
            origin = graph.nodes[problem.operations[successor].previous].machine
            transport_time = problem.transport[origin, graph.nodes[successor].machine]
            latest_ready = min(latest_ready, latest_starts[successor] - transport_time)
        setup_time = graph.nodes[node.after].setup_time
        latest_setup = _compute_latest_start(problem, machine_index, latest_starts[node.after], setup_time)
        latest_end = min(latest_ready - mode.lag, latest_setup)
        latest_start = _compute_latest_start(problem, machine_index, latest_end, mode.duration)
        latest_starts[node_index] = min(latest_start, operation.pinned_start)


@inline
def _compute_setup_end(problem: Problem, graph: Graph, machine_index: int, before: int, node_index: int) -> float:
    """Return the earliest end of the setup between two nodes, in open time."""
    return graph.timings[before].open_end + get_setup_between(problem, machine_index, before, node_index)


@kernel
def list_gaps(
    problem: Problem, graph: Graph, node_index: int, mode_index: int, latest_starts: Floats, gaps: Records
) -> int:
    """Fill `gaps` for an operation that `graph` omits, and return their count.

    A gap is skipped if the next one is as early, or if its successor would miss its entry in `latest_starts`.
    """
    calendar = problem.calendar
    operation = problem.operations[node_index]
    mode = problem.modes[mode_index]
    machine_index = signed(mode.machine)
    arrival_time = max(operation.release, compute_arrival(problem, graph, operation, machine_index))
    arrival = find_next_open_time(calendar, machine_index, arrival_time)
    gap_count = 0
    after = signed(get_start_node(problem, machine_index))
    is_last_gap = False
    while not is_last_gap:
        before = after
        after = signed(graph.nodes[before].after)
        is_last_gap = after >= problem.operation_count
        setup_end = _compute_setup_end(problem, graph, machine_index, before, node_index)
        wait = max(0.0, setup_end - arrival.cumulative_open_time)
        end = add_working_time(calendar, machine_index, arrival, wait + mode.duration)
        if not is_last_gap:
            if _compute_setup_end(problem, graph, machine_index, after, node_index) <= arrival.cumulative_open_time:
                continue
            next_start = end.cumulative_open_time + get_setup_between(problem, machine_index, node_index, after)
            if next_start > convert_to_open_time(calendar, machine_index, latest_starts[after]) + TIME_TOLERANCE:
                continue
        previous_end = graph.timings[before].end
        has_setup = get_setup_between(problem, machine_index, before, node_index) > 0
        gap = gaps[gap_count]
        gap.before = before
        gap.after = after
        gap.min_start = previous_end if has_setup else max(previous_end, arrival.time)
        gap.min_end = end.time
        gap_count += 1
    return gap_count


@kernel
def compute_idle_times(problem: Problem, graph: Graph, idle_times: Floats) -> None:
    """Fill `idle_times` with the open time for which each operation waits after its job and its machine are ready."""
    for node_index in range(problem.operation_count):
        node = graph.nodes[node_index]
        timing = graph.timings[node_index]
        operation = problem.operations[node_index]
        machine_index = signed(node.machine)
        arrival_time = max(operation.release, compute_arrival(problem, graph, operation, machine_index))
        machine_ready = graph.timings[node.before].open_end + node.setup_time + timing.maintenance_time
        job_ready = convert_to_open_time(problem.calendar, machine_index, arrival_time)
        idle_times[node_index] = timing.open_start - max(machine_ready, job_ready)
