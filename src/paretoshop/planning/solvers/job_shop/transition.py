"""Evaluates one node from its predecessors: the maintenance and the setup before an operation, and the operation.

Every graph decodes to a valid plan, apart from its `violation`.
"""

import math

from paretoshop.planning.solvers.job_shop.activities import (
    add_row,
    append_work,
    clear_digest,
    clip_violation,
    get_position,
    get_switch_on_power,
    place_after_previous,
    store_choices,
)
from paretoshop.planning.solvers.job_shop.graph import AUTOMATIC_MAINTENANCE, DEFERRED_MAINTENANCE, Graph
from paretoshop.planning.solvers.job_shop.maintenance import (
    NO_MAINTENANCE,
    append_maintenance,
    append_stated_maintenance,
    choose_maintenance_start,
    is_firm_maintenance_overdue,
)
from paretoshop.planning.solvers.job_shop.placement import (
    PLANNED_TOLERANCE,
    Placement,
    Work,
    switch_machine,
)
from paretoshop.planning.solvers.job_shop.problem import NEW_OPERATION, Problem, get_predecessor
from paretoshop.planning.solvers.job_shop.resource_profile import (
    OPERATION_ROW,
    SETUP_ROW,
    exceeds_power_limit,
)
from paretoshop.runtime.jit import Record, inline, signed, unsigned
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE, TIME_TOLERANCE
from paretoshop.timing import maintenance_windows
from paretoshop.timing.calendar_index import CalendarIndex, CalendarPosition, find_next_open_time, subtract_working_time

_MAX_DELAYING_MAINTENANCE = 4  # activities in search of a gap that is long enough for an operation
_MAX_CONSECUTIVE_MAINTENANCE = 200_000


@inline
def find_latest_predecessor(problem: Problem, graph: Graph, operation: Record) -> int:
    latest = operation.previous
    for index in range(1, operation.predecessor_count):
        predecessor = get_predecessor(problem, operation, index)
        if graph.timings[predecessor].ready > graph.timings[latest].ready:
            latest = predecessor
    return latest


@inline
def compute_arrival(problem: Problem, graph: Graph, operation: Record, machine_index: int) -> float:
    ready = graph.timings[find_latest_predecessor(problem, graph, operation)].ready
    return ready + problem.transport[graph.nodes[operation.previous].machine, machine_index]


@inline
def _compute_earliest_start(problem: Problem, graph: Graph, node_index: int) -> float:
    operation = problem.operations[node_index]
    node = graph.nodes[node_index]
    return max(compute_arrival(problem, graph, operation, node.machine), max(operation.release, node.earliest_start))


@inline
def _evaluate_without_side_constraints(problem: Problem, graph: Graph, node_index: int) -> None:
    node = graph.nodes[node_index]
    timing = graph.timings[node_index]
    previous = graph.timings[node.before]
    idle_power = problem.machines[node.machine].idle_power
    if node_index >= problem.operation_count:
        timing.start = previous.end
        timing.end = previous.end
        timing.energy = idle_power * previous.end
        return
    mode = problem.modes[node.mode]
    start = max(_compute_earliest_start(problem, graph, node_index), previous.end + node.setup_time)
    timing.start = start
    timing.end = start + mode.duration
    timing.ready = start + mode.duration + mode.lag
    timing.setup_time = node.setup_time
    timing.energy = mode.extra_power * mode.duration - (0.0 if previous.is_on else idle_power) * (
        start - node.setup_time
    )
    timing.is_on = True
    if len(graph.rows):
        if node.setup_time > 0:
            add_row(graph, node.machine, node_index, True, start - node.setup_time, start)
        add_row(graph, node.machine, node_index, False, start, timing.end)


@inline
def _postpone_setup(
    problem: Problem, graph: Graph, node_index: int, setup: Work, earliest: Placement, start: CalendarPosition
) -> Placement:
    """Return the setup as planned or directly before the operation's `start` if feasible, or else `earliest`."""
    planned = problem.planned[node_index]
    # On a machine that is on, a setup draws the same power at any time.
    if problem.resources is None and graph.timings[node_index].is_on and not len(graph.rows):
        return earliest
    end = start
    if problem.resources is not None:
        end = find_next_open_time(problem.calendar, earliest.calendar_index, start.time)
    target = subtract_working_time(problem.calendar, earliest.calendar_index, end, setup.duration).time
    if abs(start.time - planned.start) <= PLANNED_TOLERANCE and planned.setup_start >= 0:
        target = planned.setup_start
    elif target <= earliest.start.time:
        return earliest
    placement = place_after_previous(problem, graph, node_index, setup, max(target, earliest.start.time))
    if placement.is_feasible and placement.end.time <= start.time + ROUNDING_TOLERANCE:
        return placement
    return place_after_previous(problem, graph, node_index, setup, earliest.start.time)  # restores the choices too


@inline
def _append_operation(problem: Problem, graph: Graph, node_index: int) -> None:
    operation = problem.operations[node_index]
    planned = problem.planned[node_index]
    node = graph.nodes[node_index]
    timing = graph.timings[node_index]
    mode = problem.modes[node.mode]
    machine_index = signed(node.machine)
    machine = problem.machines[node.machine]
    earliest_start = _compute_earliest_start(problem, graph, node_index)
    setup_release = problem.frozen_until if operation.pinned_start == math.inf else 0.0
    setup_time = node.setup_time
    has_stated_maintenance = AUTOMATIC_MAINTENANCE < node.maintenance_start < DEFERRED_MAINTENANCE
    has_chosen = False  # the resources are chosen once, so that evaluating the stored choices gives the same result
    attempts_left = _MAX_DELAYING_MAINTENANCE
    for _ in range(_MAX_CONSECUTIVE_MAINTENANCE):
        power = get_switch_on_power(machine, timing)
        requirement = signed(machine.setup_requirement)
        setup = Work(machine_index, setup_time, 0.0, True, requirement, SETUP_ROW, power, planned.setup_end, False)
        requirement = signed(mode.requirement)
        work = Work(
            machine_index,
            mode.duration,
            mode.extra_power,
            mode.is_splittable,
            requirement,
            OPERATION_ROW,
            power,
            planned.end,
            has_chosen,
        )
        is_setup_first = has_stated_maintenance and setup_time > 0 and planned.setup_end <= node.maintenance_start
        if has_stated_maintenance and not is_setup_first:
            append_stated_maintenance(problem, graph, node_index)
            has_stated_maintenance = False
            continue
        position = get_position(timing)
        setup_placement = Placement(position, position, machine_index, 0, True)
        if setup_time > 0:
            ready = max(setup_release, planned.setup_start) if is_setup_first else setup_release
            setup_placement = place_after_previous(problem, graph, node_index, setup, ready)
        placement = place_after_previous(
            problem, graph, node_index, work, max(earliest_start, setup_placement.end.time)
        )
        store_choices(problem.resources, graph, node_index, work)
        has_chosen = True
        needs_maintenance = is_setup_first
        if timing.window_start < placement.end.time and not is_setup_first:
            time, is_in_idle_time = choose_maintenance_start(
                problem.calendar,  # type: ignore[arg-type]
                machine,
                node,
                timing,
                setup_time,
                placement,
            )
            needs_maintenance = time != NO_MAINTENANCE
            is_free = is_in_idle_time or is_firm_maintenance_overdue(machine, timing, timing.end)
            # An earlier plan may have the setup between two maintenance activities.
            follows_setup = setup_time > 0 and timing.end <= planned.setup_start and planned.setup_end <= time
            may_precede = (is_free or attempts_left > 0) and timing.end < machine.end_limit and not follows_setup
            if needs_maintenance and may_precede:
                attempts_left -= not is_free
                append_maintenance(problem, graph, node_index, time)
                continue
        if setup_time > 0:
            if not needs_maintenance:
                setup_placement = _postpone_setup(problem, graph, node_index, setup, setup_placement, placement.start)
            append_work(problem, graph, node_index, setup, setup_placement)
            if needs_maintenance:  # the setup and the operation do not fit between two maintenance activities
                setup_time = 0.0
                attempts_left = 1
                continue
        if (
            is_firm_maintenance_overdue(machine, timing, placement.start.time)
            or timing.end > placement.start.time + TIME_TOLERANCE
        ):
            timing.violation += problem.time_scale
        append_work(problem, graph, node_index, work, placement)
        return
    timing.violation += problem.time_scale


@inline
def _evaluate_with_side_constraints(problem: Problem, graph: Graph, node_index: int) -> None:
    operation = problem.operations[node_index]
    node = graph.nodes[node_index]
    timing = graph.timings[node_index]
    previous = graph.timings[node.before]
    machine = problem.machines[node.machine]
    timing.end = previous.end
    timing.open_end = previous.open_end
    timing.cumulative_price = previous.cumulative_price
    timing.segment = previous.segment
    timing.window_start = previous.window_start
    timing.is_on = previous.is_on
    timing.setup_time = node.setup_time
    timing.maintenance_time = timing.energy = timing.cost = timing.service_deviation = timing.violation = 0.0
    clear_digest(problem.resources, timing)
    is_operation = node_index < problem.operation_count
    is_empty = not is_operation and node.before >= problem.operation_count
    # A machine's start node has the end of its last fixed operation as `start`.
    last_operation_end = previous.start if is_empty else previous.end
    if not (is_operation or maintenance_windows.is_maintenance_due(last_operation_end, timing.window_start)):
        # The last operation has released the idle power. This cancels the release below.
        switch_machine(problem.resources, graph.profile, timing.end, machine.idle_power * timing.is_on)
    if is_operation:
        _append_operation(problem, graph, node_index)
        timing.ready = timing.end + problem.modes[node.mode].lag
        timing.violation += clip_violation(timing.start - operation.pinned_start)
        is_shifted = abs(timing.start - operation.earlier_start) > problem.move_tolerance + TIME_TOLERANCE
        is_moved = (operation.earlier_machine != node.machine) | is_shifted
        timing.moved = is_moved & (operation.earlier_machine != NEW_OPERATION)
        is_last = problem.resources is not None and node.after >= problem.operation_count
        if is_last and not maintenance_windows.is_maintenance_due(timing.end, timing.window_start):
            switch_machine(problem.resources, graph.profile, timing.end, -machine.idle_power)
        return
    if AUTOMATIC_MAINTENANCE < node.maintenance_start < DEFERRED_MAINTENANCE:
        append_stated_maintenance(problem, graph, node_index)
    while maintenance_windows.is_maintenance_due(last_operation_end, timing.window_start):
        append_maintenance(problem, graph, node_index, timing.end)
    switch_machine(problem.resources, graph.profile, timing.end, -machine.idle_power * timing.is_on)
    initial = graph.timings[unsigned(node_index + len(problem.machines))]
    timing.energy += machine.idle_power * (timing.open_end - initial.open_end)
    timing.cost += machine.idle_power * (timing.cumulative_price - initial.cumulative_price)
    if timing.end > initial.end:
        timing.violation += clip_violation(timing.end - machine.end_limit)
    if node_index == len(graph.order) - 1:
        timing.violation += problem.time_scale * exceeds_power_limit(problem.resources, graph.profile)
    timing.start = timing.end
    timing.open_start = timing.open_end


@inline
def evaluate_node(calendar: CalendarIndex | None, problem: Problem, graph: Graph, node_index: int) -> None:
    """Compute the node's timing, apart from its `value`. With resources, this also reserves them."""
    if calendar is None:
        _evaluate_without_side_constraints(problem, graph, node_index)
    else:
        _evaluate_with_side_constraints(problem, graph, node_index)
