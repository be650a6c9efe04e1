"""Appends one activity to a machine. The timing of the node under evaluation holds the machine's state meanwhile.

A machine's idle power is charged for its whole span: the first activity subtracts the open time before it, and the
machine's end node adds all open time up to the last.
"""

from paretoshop.model.resources import MAX_DEMANDS, NO_RESOURCE
from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.job_shop.graph import Graph
from paretoshop.planning.solvers.job_shop.placement import (
    Placement,
    Work,
    get_chosen_resource,
    get_demand,
    get_demand_count,
    place_work,
    reserve_work,
    switch_machine,
)
from paretoshop.planning.solvers.job_shop.problem import Problem, Resources
from paretoshop.planning.solvers.job_shop.resource_profile import (
    MAINTENANCE_ROW,
    OPERATION_ROW,
    SETUP_ROW,
)
from paretoshop.runtime.jit import Record, inline, signed, unsigned
from paretoshop.timing import maintenance_windows
from paretoshop.timing.calendar_index import CalendarPosition, find_next_open_time
from paretoshop.timing.energy import compute_energy_cost

_MIN_VIOLATION = 1e-7  # smaller amounts are rounding errors
_DIGEST_MULTIPLIER = 1_000_003


@inline
def add_row(graph: Graph, machine_index: int, node_index: int, is_setup: bool, start: float, end: float) -> Record:
    row = graph.rows[min(graph.row_count[0], len(graph.rows) - 1)]
    graph.row_count[0] += 1
    row.machine = machine_index
    row.operation = node_index
    row.is_setup = is_setup
    row.start = start
    row.end = end
    return row


@inline
def clip_violation(amount: float) -> float:
    return amount if amount > _MIN_VIOLATION else 0.0


@inline
def get_position(timing: Record) -> CalendarPosition:
    return CalendarPosition(timing.end, timing.open_end, timing.cumulative_price, signed(timing.segment))


@inline
def _load_choices(resources: Resources | None, problem: Problem, graph: Graph, node_index: int, work: Work) -> None:
    """An operation prefers its earlier choices, and other work those of the earlier schedule."""
    if resources is None:
        return
    planned = problem.planned[node_index]
    for index in range(get_demand_count(resources, work)):
        choice = signed(graph.timings[node_index].choices[index])
        if work.choice_row != OPERATION_ROW:
            is_setup = work.choice_row == SETUP_ROW
            choice = index + (planned.setup_choices[index] if is_setup else planned.maintenance_choices[index])
        count = get_demand(resources, work, index).alternative_count
        graph.profile.choices[work.choice_row, index] = choice if choice < count else choice % count


@inline
def store_choices(resources: Resources | None, graph: Graph, node_index: int, work: Work) -> None:
    """Make the choices of the operation that was placed last its preferred ones."""
    if resources is not None:
        for index in range(get_demand_count(resources, work)):
            graph.timings[node_index].choices[index] = graph.profile.choices[OPERATION_ROW, index]


@inline
def clear_digest(resources: Resources | None, timing: Record) -> None:
    if resources is not None:
        timing.digest = 0


@inline
def _reserve_resources(
    resources: Resources | None, problem: Problem, graph: Graph, node_index: int, work: Work, placement: Placement
) -> None:
    if resources is None:
        return
    profile = graph.profile
    timing = graph.timings[node_index]
    reserve_work(problem.calendar, resources, profile, work, placement, signed(node_index))  # type: ignore[arg-type]
    if not placement.is_feasible or profile.state[0].has_overflowed:
        timing.violation += work.duration + problem.time_scale
    if work.choice_row == OPERATION_ROW:
        timing.blocker = placement.blocker
    timing.digest = timing.digest * _DIGEST_MULTIPLIER + signed(placement.start.time / _MIN_VIOLATION)
    for index in range(get_demand_count(resources, work)):
        timing.digest = timing.digest * _DIGEST_MULTIPLIER + profile.choices[work.choice_row, index]
    if len(graph.rows):
        row = graph.rows[min(graph.row_count[0], len(graph.rows)) - 1]
        for index in range(MAX_DEMANDS):
            is_demanded = index < get_demand_count(resources, work)
            row.resources[index] = get_chosen_resource(resources, profile, work, index) if is_demanded else NO_RESOURCE


@inline
def append_work(problem: Problem, graph: Graph, node_index: int, work: Work, placement: Placement) -> None:
    """Advance the machine's state in the node's timing, and add the energy and the maintenance window."""
    calendar = problem.calendar
    timing = graph.timings[node_index]
    machine = problem.machines[unsigned(work.machine)]
    start = placement.start
    end = placement.end
    timing.energy += work.extra_power * work.duration
    timing.cost += compute_energy_cost(calendar, work.extra_power, start, end)
    if problem.resources is not None and placement.calendar_index != work.machine:
        start = find_next_open_time(calendar, work.machine, start.time)
        position = find_next_open_time(calendar, work.machine, end.time)
        end = CalendarPosition(end.time, position.cumulative_open_time, position.cumulative_price, position.segment)
    if not timing.is_on:
        timing.energy -= machine.idle_power * (start.cumulative_open_time - timing.open_end)
        timing.cost -= machine.idle_power * (start.cumulative_price - timing.cumulative_price)
        switch_machine(problem.resources, graph.profile, start.time, machine.idle_power)
    window_start = timing.window_start
    deviation = 0.0
    if work.choice_row == MAINTENANCE_ROW:
        deviation = maintenance_windows.compute_deviation(
            calendar, work.machine, machine.basis, window_start, machine.window, timing.end, start.time, end.time
        )
        timing.service_deviation += machine.weight * deviation
        timing.violation += clip_violation(deviation) if machine.strict else 0.0
        timing.maintenance_time += work.duration
        timing.window_start = maintenance_windows.compute_next_window(
            machine.basis, window_start, end.time, machine.interval
        )
    elif work.choice_row == SETUP_ROW:
        timing.window_start = maintenance_windows.compute_window_after_pause(
            machine.basis, window_start, timing.end, end.time
        )
    else:
        timing.window_start = maintenance_windows.compute_window_after_job(
            calendar, placement.calendar_index, machine.basis, window_start, timing.end, placement.start, placement.end
        )
    timing.is_on = True
    timing.start = start.time
    timing.open_start = start.cumulative_open_time
    timing.end = end.time
    timing.open_end = end.cumulative_open_time
    timing.cumulative_price = end.cumulative_price
    timing.segment = end.segment
    if len(graph.rows):
        owner = MAINTENANCE if work.choice_row == MAINTENANCE_ROW else signed(node_index)
        row = add_row(graph, work.machine, owner, work.choice_row == SETUP_ROW, start.time, end.time)
        row.window_start = window_start if work.choice_row == MAINTENANCE_ROW else 0.0
        row.deviation = deviation
    _reserve_resources(problem.resources, problem, graph, node_index, work, placement)


@inline
def place_after_previous(problem: Problem, graph: Graph, node_index: int, work: Work, ready: float) -> Placement:
    timing = graph.timings[node_index]
    _load_choices(problem.resources, problem, graph, node_index, work)
    ready = max(ready, timing.end)
    return place_work(problem.calendar, problem.resources, graph.profile, work, get_position(timing), ready)  # type: ignore[arg-type]


@inline
def get_switch_on_power(machine: Record, timing: Record) -> float:
    return 0.0 if timing.is_on else machine.idle_power
