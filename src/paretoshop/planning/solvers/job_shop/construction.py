"""Initial solutions from dispatching rules.

A ready operation waits in the queue of each eligible machine. The machine that can start first takes the operation with
the lowest score, which is then timed with all side constraints. If those delay it, the machine may take another one.
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.job_shop.graph import (
    AUTOMATIC_MAINTENANCE,
    Graph,
    clear_sequences,
    convert_to_open_time,
    convert_to_time,
    get_open_end,
    link_node,
    unlink_node,
)
from paretoshop.planning.solvers.job_shop.placement import set_acceptable_end
from paretoshop.planning.solvers.job_shop.problem import Problem, get_end_node, get_setup_between, get_successor
from paretoshop.planning.solvers.job_shop.resource_profile import record_profile_position, rewind_profile
from paretoshop.planning.solvers.job_shop.solution import Solution, clear_profile, create_genes
from paretoshop.planning.solvers.job_shop.transition import compute_arrival, evaluate_node
from paretoshop.runtime.arrays import Floats, Ints, Records, compute_offsets, create_records, define_record_type
from paretoshop.runtime.jit import Record, inline, kernel, signed, unsigned
from paretoshop.runtime.tolerances import TIME_TOLERANCE

# These two limits keep the time linear in the number of operations.
_MAX_WAITING_JOBS = 1000  # that have not started, plus `_WAITING_JOBS_PER_MACHINE`
_WAITING_JOBS_PER_MACHINE = 10
_MAX_QUEUE_SCAN = 2000
_MAX_TRIALS = 8  # for one position
_NO_DELAY = 1e6  # a weight of waiting that overrides all others


class DispatchingRule(NamedTuple):
    """The weights of the terms of a score. Times count in typical durations."""

    due: float = 0.0  # the job's due date
    slack: float = 0.0  # the time that is left until the operation must start, if any
    ratio: float = 0.0  # the logarithm of remaining work over weight
    tail: float = 0.0  # the remaining work, which raises the priority
    setup: float = 0.0
    wait: float = _NO_DELAY  # the machine's idle time until the operation arrives
    duration: float = 0.0  # beyond the operation's shortest
    max_extra_duration: float = math.inf  # modes that are slower than this are not used
    max_extra_energy: float = math.inf  # likewise, as a share of the operation's least energy


_ENTRY = define_record_type(node="u4", mode="u4", arrival="f8", last_trial="i8")
_QUEUE = define_record_type(first="i8", end="i8", min_arrival="f8")
_SCHEDULED = -1  # as a count of pending predecessors


class _Queues(NamedTuple):
    entries: Records  # of all machines
    queues: Records  # by machine
    pending_counts: Ints  # by node
    mode_scores: Floats  # the constant part of the score; infinite for a mode that is not used
    jobs: Ints  # the operations without predecessors, by release


def dispatch_operations(problem: Problem, graph: Graph, rule: DispatchingRule) -> Solution:
    """This overwrites `graph`."""
    count = problem.operation_count
    operations = problem.operations[:count]
    offsets = compute_offsets(np.bincount(problem.modes["machine"], minlength=len(problem.machines)))
    pending_counts = operations["predecessor_count"] - (operations["previous"] >= count).astype(np.int64)
    first_operations = np.flatnonzero(pending_counts == 0)
    keys = (operations["target"][first_operations], operations["head"][first_operations])
    queues = _Queues(
        np.zeros(len(problem.modes), _ENTRY),
        create_records(_QUEUE, len(problem.machines), first=offsets[:-1], end=offsets[:-1], min_arrival=math.inf),
        pending_counts,
        _compute_mode_scores(problem, rule),
        first_operations[np.lexsort(keys)],
    )
    _dispatch_all_operations(problem, graph, rule, queues)
    order = graph.order[:count]
    return Solution(create_genes(problem, order, graph.nodes["mode"][order]))


def _compute_mode_scores(problem: Problem, rule: DispatchingRule) -> Floats:
    operations = problem.operations[: problem.operation_count]
    modes = problem.modes

    def repeat_minimum(values: Floats) -> Floats:
        return np.repeat(np.minimum.reduceat(values, operations["first_mode"]), operations["mode_count"])

    scale = problem.time_scale
    tail, target, urgency = (
        np.repeat(operations[name], operations["mode_count"]) for name in ("tail", "target", "urgency")
    )
    min_duration = repeat_minimum(modes["duration"])
    extra_duration = (modes["duration"] - min_duration) / scale
    energy = modes["duration"] * (modes["extra_power"] + problem.machines["idle_power"][modes["machine"]])
    is_used = np.ones(len(modes), bool)
    if rule.max_extra_energy < math.inf:
        is_used = energy <= (1 + rule.max_extra_energy) * repeat_minimum(energy)
    is_used &= extra_duration <= repeat_minimum(np.where(is_used, extra_duration, math.inf)) + rule.max_extra_duration
    log_ratio = np.log(np.maximum((min_duration + tail) / scale, 1e-3) / np.maximum(urgency, 1e-9))
    scores = (rule.due * (target + tail) - rule.tail * (min_duration + tail)) / scale
    return np.where(is_used, scores + rule.ratio * log_ratio + rule.duration * extra_duration, math.inf)


@inline
def _enqueue_operation(problem: Problem, graph: Graph, queues: _Queues, node_index: int) -> None:
    operation = problem.operations[node_index]
    for mode_index in range(operation.first_mode, operation.first_mode + operation.mode_count):
        if queues.mode_scores[mode_index] < math.inf:
            machine_index = problem.modes[mode_index].machine
            queue = queues.queues[machine_index]
            entry = queues.entries[queue.end]
            entry.node = node_index
            entry.mode = mode_index
            entry.arrival = max(operation.release, compute_arrival(problem, graph, operation, machine_index))
            entry.last_trial = -1
            queue.end += 1
            queue.min_arrival = min(queue.min_arrival, entry.arrival)


@inline
def _remove_scheduled_entries(queues: _Queues, queue: Record) -> None:
    """Compact the scanned part of the queue towards its end."""
    scan_end = min(queue.end, queue.first + _MAX_QUEUE_SCAN)
    first = scan_end
    queue.min_arrival = math.inf if scan_end == queue.end else queues.entries[scan_end].arrival
    for index in range(scan_end - 1, queue.first - 1, -1):
        entry = queues.entries[unsigned(index)]
        if queues.pending_counts[entry.node] != _SCHEDULED:
            queue.min_arrival = min(queue.min_arrival, entry.arrival)
            first -= 1
            queues.entries[unsigned(first)] = entry
    queue.first = first


@inline
def _get_last_node(problem: Problem, graph: Graph, machine_index: int) -> int:
    return graph.nodes[get_end_node(problem, machine_index)].before


@inline
def _select_machine(problem: Problem, graph: Graph, queues: _Queues) -> tuple[int, float]:
    """Return the machine that can start first, and that time. A `min_arrival` may be that of a scheduled operation."""
    while True:
        selected = 0
        min_time = math.inf
        for machine_index in range(len(queues.queues)):
            end = graph.timings[_get_last_node(problem, graph, machine_index)].end
            time = max(end, queues.queues[machine_index].min_arrival)
            if time < min_time:
                selected = machine_index
                min_time = time
        queue = queues.queues[selected]
        _remove_scheduled_entries(queues, queue)
        if queue.min_arrival <= min_time and queues.pending_counts[queues.entries[queue.first].node] != _SCHEDULED:
            return selected, min_time


@inline
def _select_entry(
    problem: Problem,
    graph: Graph,
    rule: DispatchingRule,
    queues: _Queues,
    machine_index: int,
    time: float,
    min_trial: int,
) -> int:
    """Consider the entries with a trial from `min_trial` on. A pinned operation precedes one that would delay it."""
    queue = queues.queues[machine_index]
    last = _get_last_node(problem, graph, machine_index)
    selected = pinned = queue.first
    min_score = pinned_start = end = math.inf
    for index in range(queue.first, min(queue.end, queue.first + _MAX_QUEUE_SCAN)):
        entry = queues.entries[unsigned(index)]
        operation = problem.operations[entry.node]
        if queues.pending_counts[entry.node] == _SCHEDULED or entry.last_trial < min_trial:
            continue
        duration = problem.modes[entry.mode].duration
        setup_time = get_setup_between(problem, machine_index, last, entry.node)
        wait = max(0.0, entry.arrival - time)
        slack = max(0.0, operation.target - duration - time)
        time_terms = rule.slack * slack + rule.setup * setup_time + rule.wait * wait
        score = queues.mode_scores[entry.mode] + time_terms / problem.time_scale
        if score < min_score:
            selected = index
            min_score = score
            end = time + wait + setup_time + duration
        if operation.pinned_start - setup_time < pinned_start:
            pinned = index
            pinned_start = operation.pinned_start - setup_time
    return pinned if end > pinned_start else selected


@inline
def _append_entry(problem: Problem, graph: Graph, machine_index: int, entry: Record) -> None:
    node = graph.nodes[entry.node]
    node.mode = entry.mode
    node.earliest_start = 0.0
    node.maintenance_start = AUTOMATIC_MAINTENANCE
    link_node(problem, graph, entry.node, unsigned(machine_index), _get_last_node(problem, graph, machine_index))
    # It must not pass for the machine's last operation, which would release the idle power.
    end_node = node.after
    node.after = entry.node
    evaluate_node(problem.calendar, problem, graph, entry.node)
    node.after = end_node


@inline
def _delay_entry(problem: Problem, graph: Graph, entry: Record, time: float) -> bool:
    """If side constraints have delayed the appended operation, count that as a later arrival and return True."""
    calendar = problem.calendar
    node = graph.nodes[entry.node]
    open_start = get_open_end(calendar, graph.timings[entry.node]) - problem.modes[entry.mode].duration
    expected = convert_to_open_time(calendar, node.machine, max(time, entry.arrival)) + node.setup_time
    if open_start <= expected + TIME_TOLERANCE:
        return False
    entry.arrival = convert_to_time(calendar, node.machine, open_start - node.setup_time)
    return True


@inline
def _append_best_entry(problem: Problem, graph: Graph, rule: DispatchingRule, queues: _Queues, position: int) -> int:
    """Return the appended operation."""
    record_profile_position(graph.profile, position)
    machine_index, time = _select_machine(problem, graph, queues)
    trial_count = 0
    while True:
        trial_count += 1
        is_final = trial_count == _MAX_TRIALS
        index = _select_entry(problem, graph, rule, queues, machine_index, time, position if is_final else -1)
        entry = queues.entries[index]
        _append_entry(problem, graph, machine_index, entry)
        if is_final or entry.last_trial == position or not _delay_entry(problem, graph, entry, time):
            return entry.node
        entry.last_trial = position
        unlink_node(problem, graph, entry.node)
        rewind_profile(graph.profile, position)


@kernel
def _dispatch_all_operations(problem: Problem, graph: Graph, rule: DispatchingRule, queues: _Queues) -> None:
    clear_sequences(problem, graph)
    clear_profile(problem.resources, graph)
    set_acceptable_end(graph.profile, -math.inf)
    max_waiting_jobs = _MAX_WAITING_JOBS + _WAITING_JOBS_PER_MACHINE * len(problem.machines)
    admitted_count = 0
    started_count = 0
    for position in range(problem.operation_count):
        while admitted_count < min(len(queues.jobs), started_count + max_waiting_jobs):
            _enqueue_operation(problem, graph, queues, unsigned(queues.jobs[admitted_count]))
            admitted_count += 1
        node_index = _append_best_entry(problem, graph, rule, queues, position)
        operation = problem.operations[node_index]
        graph.order[position] = node_index
        queues.pending_counts[node_index] = _SCHEDULED
        started_count += (operation.predecessor_count == 1) & (operation.previous >= problem.operation_count)
        for index in range(signed(operation.successor_count)):
            successor = get_successor(problem, operation, index)
            queues.pending_counts[successor] -= 1
            if queues.pending_counts[successor] == 0:
                _enqueue_operation(problem, graph, queues, successor)
