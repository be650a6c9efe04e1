"""The neighbourhoods. A move only lists tasks or changes genes; `insertion.run_tasks` edits the sequences."""

import math

from paretoshop.planning.solvers.job_shop.graph import (
    AUTOMATIC_MAINTENANCE,
    DEFERRED_MAINTENANCE,
    NO_BLOCKER,
    convert_to_open_time,
    convert_to_time,
    get_open_end,
    get_open_start,
)
from paretoshop.planning.solvers.job_shop.measures import COST
from paretoshop.planning.solvers.job_shop.problem import Problem, Resources, find_mode, get_start_node
from paretoshop.planning.solvers.job_shop.search.chain import (
    AT_SLOT,
    FORWARD,
    Chain,
    add_task,
    change_genes,
    is_movable,
    locate_on_machine,
)
from paretoshop.planning.solvers.job_shop.search.repair import MAX_REPAIRS
from paretoshop.planning.solvers.job_shop.search.sensitivities import get_energy_price
from paretoshop.runtime.jit import inline, signed, unsigned
from paretoshop.runtime.rng import draw_integer, draw_uniform
from paretoshop.timing.calendar_index import CalendarIndex, find_segment

MOVE_NAMES = (
    *("relocate", "swap", "relocate_job", "swap_jobs", "reinsert_job"),
    *("retime", "maintenance", "priority", "restore"),
)
RELOCATE, SWAP, RELOCATE_JOB, SWAP_JOBS, REINSERT_JOB = range(5)
RETIME, MAINTENANCE, PRIORITY, RESTORE = range(5, len(MOVE_NAMES))

# Distances are in typical durations.
_OPERATION_RANGE = 2.0
_JOB_RANGE = 5.0
_FAR_FACTOR = 4.0
_RELEASE_RATE = 0.65
_POWER_ON_RATE = 0.75
_FAR_RATE = 0.25
_MAX_REINSERTED = 12
_FAMILY_SEARCH_LENGTH = 8
_FAMILY_RATE = 0.75
_URGENCY_LOG_RANGE = 1.5
_DELAY_LOG_RANGE = (-4.0, 3.0)
_MAX_SEGMENT_STEP = 4
_MAX_TEMPERATURES = 3.0
_FIRST_OPERATION_RATE = 0.25
_BLOCKER_RATE = 0.75
# The kinds of retiming, by a uniform draw. Those between the second and the third shift by a random amount.
_NO_DELAY, _LATEST_START, _AT_PRICE_CHANGE, _RETIMING_COUNT = 0, 1, 5, 8


@inline
def _draw_symmetric(chain: Chain) -> float:
    return 2 * draw_uniform(chain.rng_state) - 1


@inline
def _flip_coin(chain: Chain) -> bool:
    return draw_integer(chain.rng_state, 2) == 0


@inline
def _draw_mode(problem: Problem, chain: Chain, node_index: int) -> int:
    """A mode that takes much more energy than the present one would be rejected, so it is drawn again once."""
    operation = problem.operations[node_index]
    mode_index = unsigned(operation.first_mode + draw_integer(chain.rng_state, operation.mode_count))
    node = chain.graph.nodes[node_index]
    old, new = problem.modes[node.mode], problem.modes[mode_index]
    extra_energy = new.extra_power * new.duration - old.extra_power * old.duration
    max_gain = node.price * old.duration + _MAX_TEMPERATURES * chain.control[0].temperature
    if extra_energy * get_energy_price(problem, chain) > max_gain:
        return unsigned(operation.first_mode + draw_integer(chain.rng_state, operation.mode_count))
    return mode_index


@inline
def _draw_nearby_time(problem: Problem, chain: Chain, node_index: int, distance: float) -> float:
    """The distance counts open time."""
    machine_index = chain.graph.nodes[node_index].machine
    open_start = get_open_start(problem.calendar, chain.graph.timings[node_index])
    offset = distance * problem.time_scale * _draw_symmetric(chain)
    return convert_to_time(problem.calendar, machine_index, open_start + offset)


@inline
def _align_with_family(problem: Problem, chain: Chain, node_index: int, before: int) -> int:
    """Return a nearby slot beside another operation of the family, or else one that splits no batch."""
    nodes = chain.graph.nodes
    operations = problem.operations
    family = operations[node_index].family
    left = before
    right = before
    for _ in range(_FAMILY_SEARCH_LENGTH):
        if operations[left].family == family and left != node_index:
            return left
        after = nodes[right].after
        if after < problem.operation_count:
            if operations[after].family == family and after != node_index:
                return right
            right = after
        if left < problem.operation_count:
            left = nodes[left].before
    while before < problem.operation_count and operations[before].family == operations[nodes[before].after].family:
        before = nodes[before].before
    return before


@inline
def _relocate_operation(problem: Problem, chain: Chain, node_index: int, mode_index: int, time: float) -> None:
    control = chain.control[0]
    nodes = chain.graph.nodes
    machine_index = problem.modes[mode_index].machine
    before = locate_on_machine(problem, chain, machine_index, time)
    if control.may_drag and problem.machines[machine_index].has_setups and draw_uniform(chain.rng_state) < _FAMILY_RATE:
        before = _align_with_family(problem, chain, node_index, before)
    if mode_index == nodes[node_index].mode and (before == node_index or before == nodes[node_index].before):
        return
    add_task(chain, node_index, AT_SLOT, mode_index, before)
    if control.delays_all_operations and _flip_coin(chain):
        chain.tasks[0].earliest_start = nodes[node_index].earliest_start


@inline
def _swap_operations(problem: Problem, chain: Chain, node_index: int, mode_index: int, time: float) -> None:
    nodes = chain.graph.nodes
    node = nodes[node_index]
    other = locate_on_machine(problem, chain, problem.modes[mode_index].machine, time)
    if _flip_coin(chain):
        other = nodes[other].after
    if other >= problem.operation_count or problem.operations[other].job == problem.operations[node_index].job:
        return
    other_mode = signed(nodes[other].mode)
    if nodes[other].machine != node.machine:
        other_mode = find_mode(problem, other, node.machine)
    if other_mode < 0:
        return
    if other == node.before:
        add_task(chain, other, AT_SLOT, other_mode, node_index)
    elif other == node.after:
        add_task(chain, node_index, AT_SLOT, mode_index, other)
    else:
        add_task(chain, node_index, AT_SLOT, mode_index, nodes[other].before)
        add_task(chain, other, AT_SLOT, other_mode, node.before)


@inline
def _reinsert_job(problem: Problem, chain: Chain, node_index: int) -> None:
    """Reinsert the rest of a job, or all of it, with a random urgency and perhaps from another time."""
    control = chain.control[0]
    operations = problem.operations
    if _flip_coin(chain):
        for _ in range(_MAX_REINSERTED // 2):
            if is_movable(chain, operations[node_index].previous):
                node_index = operations[node_index].previous
    release = (
        _draw_nearby_time(problem, chain, node_index, _JOB_RANGE)
        if draw_uniform(chain.rng_state) < _RELEASE_RATE
        else 0.0
    )
    while control.task_count < _MAX_REINSERTED and is_movable(chain, node_index):
        add_task(chain, node_index, FORWARD, 0, 0)
        if operations[node_index].is_last:
            break
        node_index = operations[node_index].next
    chain.tasks[0].release = release
    control.urgency_factor = math.exp(_URGENCY_LOG_RANGE * _draw_symmetric(chain))


@inline
def _draw_price_boundary(calendar: CalendarIndex | None, problem: Problem, chain: Chain, node_index: int) -> float:
    """Return an open time at which the operation starts or ends with a nearby segment of the calendar."""
    if calendar is None:
        return 0.0
    node = chain.graph.nodes[node_index]
    header = calendar.calendars[node.machine]
    index = find_segment(calendar, node.machine, chain.graph.timings[node_index].start)
    index += draw_integer(chain.rng_state, 2 * _MAX_SEGMENT_STEP) - _MAX_SEGMENT_STEP // 2
    boundary = calendar.segments[min(max(index, header.first), header.first + header.count - 1)].cumulative_open_time
    return boundary - problem.modes[node.mode].duration * _flip_coin(chain)


@inline
def _compute_latest_open_start(problem: Problem, chain: Chain, node_index: int) -> float:
    """Return the latest start that delays no successor, and makes its job no later than due."""
    graph = chain.graph
    operation = problem.operations[node_index]
    node = graph.nodes[node_index]
    mode = problem.modes[node.mode]
    deadline = operation.due
    if not operation.is_last and operation.next < problem.operation_count:
        transport_time = problem.transport[node.machine, graph.nodes[operation.next].machine]
        deadline = graph.timings[operation.next].start - transport_time
    end = get_open_end(problem.calendar, graph.timings[node_index])
    if node.after < problem.operation_count:
        end = get_open_start(problem.calendar, graph.timings[node.after]) - graph.nodes[node.after].setup_time
    if deadline < math.inf and (node.after >= problem.operation_count or _flip_coin(chain)):
        end = convert_to_open_time(problem.calendar, node.machine, deadline - mode.lag)
    return end - mode.duration


@inline
def _retime_operation(problem: Problem, chain: Chain, node_index: int) -> None:
    """Change deliberate idle time. Only that before a machine's first operation saves energy."""
    nodes = chain.graph.nodes
    is_delayed = nodes[node_index].earliest_start > 0 and _flip_coin(chain)
    may_be_any = chain.control[0].delays_all_operations and draw_uniform(chain.rng_state) > _FIRST_OPERATION_RATE
    if not (is_delayed or may_be_any):
        node_index = nodes[get_start_node(problem, nodes[node_index].machine)].after
    if not is_movable(chain, node_index):
        return
    node = nodes[node_index]
    kind = draw_integer(chain.rng_state, _RETIMING_COUNT if chain.weights[COST] > 0 else _AT_PRICE_CHANGE)
    start = 0.0
    if kind != _NO_DELAY:
        if kind == _LATEST_START:
            open_start = _compute_latest_open_start(problem, chain, node_index)
        elif kind < _AT_PRICE_CHANGE:
            low, high = _DELAY_LOG_RANGE
            delay = problem.time_scale * math.exp(low + (high - low) * draw_uniform(chain.rng_state))
            delay = math.ceil(delay) if problem.has_integral_times else delay
            open_start = get_open_start(problem.calendar, chain.graph.timings[node_index])
            open_start += delay if _flip_coin(chain) else -delay
        else:
            open_start = _draw_price_boundary(problem.calendar, problem, chain, node_index)
        start = max(0.0, convert_to_time(problem.calendar, node.machine, open_start))
        # A delay that saves neither energy nor cost would otherwise remain wherever it does no harm.
        saves_energy = chain.control[0].delays_first_operations and problem.machines[node.machine].idle_power > 0
        chain.control[0].requires_gain = not (saves_energy or chain.weights[COST] > 0)
    if start != node.earliest_start:
        change_genes(chain, node_index, start, node.maintenance_start)


@inline
def _move_maintenance(calendar: CalendarIndex | None, problem: Problem, chain: Chain, node_index: int) -> None:
    """Change whether and when maintenance precedes an operation near the machine's next window."""
    if calendar is None:
        return
    nodes = chain.graph.nodes
    timings = chain.graph.timings
    machine = problem.machines[nodes[node_index].machine]
    if machine.interval == math.inf:
        return
    offset = machine.window * draw_uniform(chain.rng_state)
    if nodes[node_index].maintenance_start == AUTOMATIC_MAINTENANCE:
        time = timings[nodes[node_index].before].window_start + offset + problem.time_scale * _draw_symmetric(chain)
        node_index = nodes[locate_on_machine(problem, chain, nodes[node_index].machine, time)].after
        if node_index >= problem.operation_count or _flip_coin(chain):
            node_index = nodes[node_index].before
    if not is_movable(chain, node_index):
        return
    node = nodes[node_index]
    window_start = max(0.0, timings[node.before].window_start)
    offset = min(offset, machine.window - machine.duration)
    late_start = window_start + (math.floor(offset) if problem.has_integral_times else offset)
    lead_time = machine.duration + node.setup_time
    open_start = get_open_start(calendar, timings[node_index]) - lead_time
    start_without_delay = max(0.0, convert_to_time(calendar, node.machine, open_start))
    options = (AUTOMATIC_MAINTENANCE, DEFERRED_MAINTENANCE, 0.0, window_start, late_start, start_without_delay)
    maintenance_start = options[draw_integer(chain.rng_state, len(options))]
    if maintenance_start != node.maintenance_start:
        change_genes(chain, node_index, node.earliest_start, maintenance_start)


@inline
def _change_priority(resources: Resources | None, problem: Problem, chain: Chain, node_index: int) -> None:
    """Let an operation take its resources before the one that blocks it, or at another position."""
    if resources is None:
        return
    nodes = chain.graph.nodes
    blocker = chain.graph.timings[node_index].blocker
    key = nodes[node_index].key + math.floor(len(problem.machines) * _draw_symmetric(chain)) + 0.5
    if blocker != NO_BLOCKER and blocker < problem.operation_count and draw_uniform(chain.rng_state) < _BLOCKER_RATE:
        key = nodes[blocker].key - 0.5
        if _flip_coin(chain):
            key = nodes[node_index].key + 0.5
            node_index = unsigned(blocker)
    add_task(chain, node_index, AT_SLOT, nodes[node_index].mode, nodes[node_index].before)
    chain.tasks[0].key = key
    chain.tasks[0].earliest_start = nodes[node_index].earliest_start
    chain.tasks[0].changes_choice = _flip_coin(chain)


@inline
def _restore_operation(problem: Problem, chain: Chain, node_index: int) -> None:
    """Return an operation to its machine and start in the earlier plan, or to its pinned start."""
    operation = problem.operations[node_index]
    is_pinned = operation.pinned_start < math.inf
    mode = signed(chain.graph.nodes[node_index].mode)
    if not is_pinned:
        mode = find_mode(problem, node_index, operation.earlier_machine)
    if mode >= 0:
        start = operation.release if is_pinned else operation.earlier_start
        time = start - problem.time_scale * draw_uniform(chain.rng_state) * _flip_coin(chain)
        add_task(chain, node_index, AT_SLOT, mode, locate_on_machine(problem, chain, problem.modes[mode].machine, time))
        chain.tasks[0].earliest_start = start
        chain.control[0].may_drag = _flip_coin(chain)


@inline
def propose_move(problem: Problem, chain: Chain, kind: int, node_index: int) -> None:
    control = chain.control[0]
    control.keeps_power_on_time = control.delays_first_operations and draw_uniform(chain.rng_state) < _POWER_ON_RATE
    control.may_drag = RELOCATE_JOB <= kind <= REINSERT_JOB
    if draw_uniform(chain.rng_state) < control.repair_rate:
        control.remaining_repair_count = MAX_REPAIRS
    if kind == REINSERT_JOB:
        _reinsert_job(problem, chain, node_index)
    elif kind == RETIME:
        _retime_operation(problem, chain, node_index)
    elif kind == MAINTENANCE:
        _move_maintenance(problem.calendar, problem, chain, node_index)
    elif kind == PRIORITY:
        _change_priority(problem.resources, problem, chain, node_index)
    elif kind == RESTORE:
        _restore_operation(problem, chain, node_index)
    else:
        distance = _JOB_RANGE if control.may_drag else _OPERATION_RANGE
        if draw_uniform(chain.rng_state) < _FAR_RATE and kind != SWAP_JOBS:
            distance *= _FAR_FACTOR
        mode_index = _draw_mode(problem, chain, node_index)
        time = _draw_nearby_time(problem, chain, node_index, distance)
        if kind == SWAP or kind == SWAP_JOBS:  # noqa: SIM109
            _swap_operations(problem, chain, node_index, mode_index, time)
        elif time > problem.operations[node_index].head - problem.time_scale:
            _relocate_operation(problem, chain, node_index, mode_index, time)
