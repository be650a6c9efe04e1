"""Decides whether and when maintenance precedes an operation."""

import math

from paretoshop.planning.solvers.job_shop.activities import (
    append_work,
    get_switch_on_power,
    place_after_previous,
)
from paretoshop.planning.solvers.job_shop.graph import AUTOMATIC_MAINTENANCE, Graph
from paretoshop.planning.solvers.job_shop.placement import (
    Placement,
    Work,
)
from paretoshop.planning.solvers.job_shop.problem import Problem
from paretoshop.planning.solvers.job_shop.resource_profile import (
    MAINTENANCE_ROW,
)
from paretoshop.runtime.jit import Record, inline, signed, subroutine
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE, TIME_TOLERANCE
from paretoshop.timing import maintenance_windows
from paretoshop.timing.calendar_index import CalendarIndex, find_next_open_time, subtract_working_time

NO_MAINTENANCE = math.inf


@subroutine
def append_maintenance(problem: Problem, graph: Graph, node_index: int, time: float) -> None:
    timing = graph.timings[node_index]
    machine_index = signed(graph.nodes[node_index].machine)
    machine = problem.machines[machine_index]
    work = Work(
        machine_index,
        machine.duration,
        machine.power - machine.idle_power,
        True,
        signed(machine.maintenance_requirement),
        MAINTENANCE_ROW,
        get_switch_on_power(machine, timing),
        problem.planned[node_index].maintenance_end,
        False,
    )
    # A strict window can close within the frozen period, so the freeze does not defer that maintenance.
    ready = time if machine.strict else max(time, problem.frozen_until)
    append_work(problem, graph, node_index, work, place_after_previous(problem, graph, node_index, work, ready))


@inline
def append_stated_maintenance(problem: Problem, graph: Graph, node_index: int) -> None:
    """Strict maintenance is never early, even if the windows have shifted since it was stated."""
    node = graph.nodes[node_index]
    timing = graph.timings[node_index]
    machine = problem.machines[node.machine]
    if not machine.strict:
        append_maintenance(problem, graph, node_index, node.maintenance_start)
    elif not maintenance_windows.needs_more_processing(machine.basis, timing.window_start, timing.end):
        append_maintenance(problem, graph, node_index, max(node.maintenance_start, timing.window_start))


@inline
def is_firm_maintenance_overdue(machine: Record, timing: Record, time: float) -> bool:
    return machine.firm & maintenance_windows.is_overdue(
        machine.basis, timing.window_start, machine.window, timing.end, time
    )


@subroutine
def choose_maintenance_start(
    calendar: CalendarIndex, machine: Record, node: Record, timing: Record, setup_time: float, placement: Placement
) -> tuple[float, bool]:
    """Return when maintenance starts before the placed operation, and whether it fits into idle time."""
    machine_index = signed(node.machine)
    window_start = timing.window_start
    if maintenance_windows.needs_more_processing(machine.basis, window_start, timing.end):
        return NO_MAINTENANCE, False
    start = find_next_open_time(calendar, machine_index, placement.start.time)
    end = find_next_open_time(calendar, machine_index, placement.end.time - TIME_TOLERANCE)
    would_be_late = maintenance_windows.must_precede_work(
        calendar, machine_index, machine, window_start, timing.end, end
    )
    is_required = is_firm_maintenance_overdue(machine, timing, start.time) or (machine.strict and would_be_late)
    if node.maintenance_start != AUTOMATIC_MAINTENANCE and not is_required:
        return NO_MAINTENANCE, False
    earliest = find_next_open_time(calendar, machine_index, max(timing.end, window_start))
    lead_time = machine.duration + setup_time
    if earliest.cumulative_open_time + lead_time <= start.cumulative_open_time + ROUNDING_TOLERANCE:
        if machine.maintenance_requirement != 0:  # leaves the most time to wait for the crew
            return earliest.time, True
        # The latest start postpones the following windows.
        window_end = find_next_open_time(calendar, machine_index, window_start + machine.window)
        latest = min(
            subtract_working_time(calendar, machine_index, start, lead_time).time,
            subtract_working_time(calendar, machine_index, window_end, machine.duration).time,
        )
        return max(earliest.time, latest), True
    opens_early = earliest.cumulative_open_time <= (start.cumulative_open_time + end.cumulative_open_time) / 2
    return (earliest.time if is_required or (would_be_late and opens_early) else NO_MAINTENANCE), False
