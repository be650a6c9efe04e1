"""The marginal cost of delaying each node, by one backward pass over the graph.

`flow` is a subgradient: each cost slope passes to the critical predecessor, the node's `parent`. It bounds the cost of
a move before the move has been fully propagated. `price` splits the slopes among all nearly critical predecessors, so
it also reflects a delay of typical length, and guides where operations are inserted.
"""

import math

from paretoshop.planning.solvers.job_shop.graph import (
    NO_BLOCKER,
    convert_to_open_time,
    get_blocker,
    get_open_end,
    get_open_start,
)
from paretoshop.planning.solvers.job_shop.measures import (
    COST,
    ENERGY,
    FLOWTIME,
    JOB_TARDINESS,
    LATE_JOBS,
    MAKESPAN,
    SERVICE_DEVIATION,
    SETUP_TIME,
    VIOLATION,
    compute_soft_maximum_term,
    count_node_measures,
    get_node_measures,
)
from paretoshop.planning.solvers.job_shop.problem import Problem, get_start_node
from paretoshop.planning.solvers.job_shop.search.chain import Chain, skip_earlier_nodes
from paretoshop.planning.solvers.job_shop.solution import compute_makespan
from paretoshop.planning.solvers.job_shop.transition import compute_arrival, find_latest_predecessor
from paretoshop.runtime.jit import Record, inline, signed, subroutine, unsigned
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.timing.calendar_index import CalendarIndex

_SMOOTHING_WIDTH = 1.2  # in typical durations


@inline
def compute_value(problem: Problem, chain: Chain, operation: Record, timing: Record) -> float:
    """Return the node's share of the weighted objective."""
    control = chain.control[0]
    measures = get_node_measures(problem.calendar, operation, timing)
    value = (control.setup_price - chain.weights[SETUP_TIME]) * timing.setup_time
    for index in range(count_node_measures(problem.calendar)):
        value += chain.weights[index] * measures[index]
    if chain.weights[MAKESPAN] > 0 and operation.is_last:
        excess = (timing.ready - control.makespan_reference) / control.makespan_width
        value += chain.weights[MAKESPAN] * control.makespan_width * compute_soft_maximum_term(excess)
    return value


@inline
def get_energy_price(problem: Problem, chain: Chain) -> float:
    return chain.weights[ENERGY] + chain.weights[COST] * problem.mean_price


@inline
def _compute_constraint_slope(calendar: CalendarIndex | None, chain: Chain, machine: Record, timing: Record) -> float:
    if calendar is None:
        return 0.0
    deviation_slope = chain.weights[SERVICE_DEVIATION] * machine.weight * (timing.service_deviation > 0)
    return deviation_slope + chain.weights[VIOLATION] * (timing.violation > 0)


@inline
def _get_maintenance_time(calendar: CalendarIndex | None, timing: Record) -> float:
    if calendar is None:
        return 0.0
    return timing.maintenance_time


@inline
def _update_makespan_reference(problem: Problem, chain: Chain) -> None:
    """Set it to the soft maximum of the completions, at which the slopes of all jobs add up to 1."""
    control = chain.control[0]
    makespan = max(compute_makespan(problem, chain.graph), control.min_makespan)
    total = math.exp((control.min_makespan - makespan) / control.makespan_width)
    for node_index in range(problem.operation_count):
        if problem.operations[node_index].is_last:
            total += math.exp((chain.graph.timings[node_index].ready - makespan) / control.makespan_width)
    control.makespan_reference = makespan + control.makespan_width * math.log(total)


@inline
def _add_own_slopes(problem: Problem, chain: Chain, node_index: int, width: float) -> None:
    control = chain.control[0]
    weights = chain.weights
    operation = problem.operations[node_index]
    node = chain.graph.nodes[node_index]
    timing = chain.graph.timings[node_index]
    machine = problem.machines[node.machine]
    idle_slope = machine.idle_power * get_energy_price(problem, chain)
    slope = _compute_constraint_slope(problem.calendar, chain, machine, timing)
    if node_index >= problem.operation_count:
        slope += idle_slope
    elif operation.is_last:
        slope += weights[FLOWTIME] * operation.weight
        if weights[MAKESPAN] > 0:
            excess = (timing.ready - control.makespan_reference) / control.makespan_width
            slope += weights[MAKESPAN] * math.exp(excess)
        lateness = timing.ready - operation.due
        node.flow += weights[JOB_TARDINESS] * operation.weight * (lateness > 0)
        node.price += weights[JOB_TARDINESS] * operation.weight * min(1.0, max(0.0, 0.5 + lateness / (2 * width)))
        node.price += weights[LATE_JOBS] * max(0.0, 1 - abs(lateness) / (2 * width)) / (2 * width)
    node.flow += slope
    node.price += slope
    if node_index < problem.operation_count and not chain.graph.timings[node.before].is_on:
        node.flow -= idle_slope


@inline
def _pass_slopes_back(problem: Problem, chain: Chain, node_index: int, width: float) -> None:
    graph = chain.graph
    nodes = graph.nodes
    operation = problem.operations[node_index]
    node = nodes[node_index]
    timing = graph.timings[node_index]
    predecessor = find_latest_predecessor(problem, graph, operation)
    start = get_open_start(problem.calendar, timing)
    arrival = compute_arrival(problem, graph, operation, node.machine)
    job_gap = start - convert_to_open_time(problem.calendar, node.machine, arrival)
    machine_gap = start - get_open_end(problem.calendar, graph.timings[node.before])
    machine_gap -= timing.setup_time + _get_maintenance_time(problem.calendar, timing)
    node.parent = node.before if machine_gap <= job_gap else predecessor
    gap = min(machine_gap, job_gap)
    other_share = 0.0
    if gap > TIME_TOLERANCE:
        blocker = get_blocker(problem.resources, timing)
        is_blocked = blocker != NO_BLOCKER and nodes[unsigned(blocker)].position < node.position
        if is_blocked or timing.start <= max(operation.release, node.earliest_start) + TIME_TOLERANCE:
            # A start node absorbs the slopes of an operation that waits for a fixed time.
            node.parent = blocker if is_blocked else get_start_node(problem, node.machine)
            other_share = width
            gap = 0.0
    machine_share = max(0.0, width - (machine_gap - gap))
    job_share = max(0.0, width - (job_gap - gap))
    price = node.price / (machine_share + job_share + other_share)
    nodes[node.before].price += machine_share * price
    nodes[predecessor].price += job_share * price
    if other_share:
        nodes[node.parent].price += other_share * price


@inline
def _update_buckets(problem: Problem, chain: Chain) -> None:
    control = chain.control[0]
    graph = chain.graph
    span = 0.0
    for node_index in range(problem.operation_count):
        span = max(span, graph.timings[node_index].start)
    span += problem.time_scale
    control.time_buckets_per_time = len(chain.time_buckets) / span
    control.machine_buckets_per_time = chain.machine_buckets.shape[1] / span
    position = 0
    for bucket in range(len(chain.time_buckets)):
        time = bucket / control.time_buckets_per_time
        while position < problem.operation_count and graph.timings[graph.order[unsigned(position)]].start < time:
            position += 1
        chain.time_buckets[bucket] = position
    for machine_index in range(len(problem.machines)):
        last = get_start_node(problem, machine_index)
        for bucket in range(chain.machine_buckets.shape[1]):
            last = skip_earlier_nodes(problem, graph, last, bucket / control.machine_buckets_per_time)
            chain.machine_buckets[machine_index, bucket] = last


@subroutine
def update_sensitivities(problem: Problem, chain: Chain) -> None:
    """If the order or the weights have changed, also recompute the positions, the values and the buckets."""
    is_stale = chain.control[0].is_stale
    graph = chain.graph
    nodes = graph.nodes
    width = _SMOOTHING_WIDTH * problem.time_scale
    if is_stale:
        _update_buckets(problem, chain)
        for position in range(len(graph.order)):
            nodes[graph.order[position]].position = position
            nodes[graph.order[position]].key = position
    if chain.weights[MAKESPAN] > 0:
        _update_makespan_reference(problem, chain)
    for node_index in range(len(graph.order)):
        nodes[node_index].flow = nodes[node_index].price = 0.0
        if is_stale or chain.weights[MAKESPAN] > 0:
            timing = graph.timings[node_index]
            timing.value = compute_value(problem, chain, problem.operations[node_index], timing)
    for position in range(len(graph.order) - 1, -1, -1):
        node_index = graph.order[unsigned(position)]
        node = nodes[node_index]
        node.outflow = node.flow
        _add_own_slopes(problem, chain, node_index, width)
        if node_index < problem.operation_count:
            _pass_slopes_back(problem, chain, node_index, width)
        else:
            node.parent = node.before
            nodes[node.before].price += node.price
        nodes[node.parent].flow += node.flow


@inline
def sort_by_start(chain: Chain) -> int:
    """Sort the movable range of the order, which stays topological. Return the first position that changed."""
    control = chain.control[0]
    order = chain.graph.order
    timings = chain.graph.timings
    first_changed = len(order)
    for position in range(control.begin, control.end):
        node_index = order[unsigned(position)]
        chain.saved_order[unsigned(position)] = node_index
        target = signed(position)
        while target > control.begin and timings[order[unsigned(target - 1)]].start > timings[node_index].start:
            order[unsigned(target)] = order[unsigned(target - 1)]
            target -= 1
            first_changed = min(first_changed, target)
        order[unsigned(target)] = node_index
    return first_changed
