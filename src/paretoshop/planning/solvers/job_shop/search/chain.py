"""The state of one annealing chain, and the edits of its graph that a move makes and a rejection undoes."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.job_shop.graph import (
    AUTOMATIC_MAINTENANCE,
    IN_PLACE,
    MOVED,
    REMOVED,
    Graph,
    link_node,
    unlink_node,
)
from paretoshop.planning.solvers.job_shop.measures import MEASURE_NAMES
from paretoshop.planning.solvers.job_shop.problem import Problem, get_start_node, has_power
from paretoshop.runtime.arrays import Floats, Ints, Records, allocate_padded, define_record_type
from paretoshop.runtime.jit import inline, signed, unsigned
from paretoshop.runtime.rng import RngState

MAX_TASKS = 64  # operations that one move reinserts
WORD_BITS = 64
_MAX_EDITS = 5 * MAX_TASKS
_OPERATIONS_PER_BUCKET = 2

AT_SLOT, FORWARD, BACKWARD = range(3)
# The reinsertion of one operation: at a given slot, or at the cheapest one after its predecessors or before its
# successors. The fields from `mode` on apply to AT_SLOT only.
TASK = define_record_type(
    node="u4",
    kind="i4",
    release="f8",
    is_repair="?",  # see `repair`; the operation's timing is saved already
    mode="u4",
    before="u4",
    key="f8",
    earliest_start="f8",
    changes_choice="?",
)
_REMOVAL, _INSERTION, _GENE_CHANGE = range(3)
_EDIT = define_record_type(
    kind="i4", node="u4", mode="u4", machine="u4", before="u4", earliest_start="f8", maintenance_start="f8"
)

_CONTROL = define_record_type(
    # Parameters:
    temperature="f8",
    cooling_factor="f8",  # for each move
    time_price="f8",  # the weighted cost of a unit of time, for a typical job
    setup_price="f8",  # the weight of setup time, which exceeds that in the objective early in a run
    makespan_width="f8",  # of the soft maximum
    min_makespan="f8",
    tracks_makespan="?",
    tracks_peak_power="?",
    repair_rate="f8",  # the share of moves that may reinsert the operations which they delay
    delays_first_operations="?",  # to save idle energy
    delays_all_operations="?",
    critical_flow="f8",
    noncritical_rate="f8",  # at which operations with at most `critical_flow` are moved
    begin="i8",  # the range of positions that moves may change
    end="i8",
    # State:
    makespan_reference="f8",
    time_buckets_per_time="f8",
    machine_buckets_per_time="f8",
    is_stale="?",
    has_new_solution="?",
    sweep_position="i8",
    excess="f8",  # over the limits
    move_count="i8",
    work="i8",  # evaluated nodes
    drift="i8",  # changed nodes since the sensitivities were computed
    order_drift="i8",  # and since the order was sorted
    work_at_last_store="i8",
    # The current move:
    task_count="i8",
    finished_task_count="i8",
    remaining_repair_count="i8",
    min_key="f8",  # of an inserted node; propagation has passed the nodes before it
    affects_passed_node="?",
    edit_count="i8",
    moved_count="i8",
    touched_count="i8",
    first_position="i8",
    last_seed="i8",  # the last position of a node with a new link or gene
    may_drag="?",  # reinserts the other operations of a job where they conflict
    keeps_power_on_time="?",
    requires_gain="?",  # the move is rejected unless the weighted objective decreases
    urgency_factor="f8",
)


class Chain(NamedTuple):
    graph: Graph
    saved_timings: Records  # by node, from before the current move
    touched: Ints  # the nodes with a saved timing
    moved: Ints  # the reinserted nodes, by key
    dirty: Ints  # a bit for each position whose node needs evaluation
    tasks: Records
    edits: Records
    saved_order: Ints
    time_buckets: Ints  # the first position of each interval of time
    machine_buckets: Ints  # by machine and interval of time: the last node that starts earlier
    weights: Floats  # by measure
    totals: Floats
    trial_totals: Floats
    control: Records  # one record
    rng_state: RngState


def create_chain(problem: Problem, graph: Graph, rng_state: RngState) -> Chain:
    size = len(graph.order)
    machine_count = len(problem.machines)
    bucket_count = 1 + size // (_OPERATIONS_PER_BUCKET * machine_count)
    return Chain(
        graph=graph,
        saved_timings=allocate_padded(size, graph.timings.dtype),
        touched=allocate_padded(size, np.uint32),
        moved=allocate_padded(MAX_TASKS, np.uint32),
        dirty=allocate_padded(size // WORD_BITS + 1, np.int64),
        tasks=allocate_padded(MAX_TASKS, TASK),
        edits=allocate_padded(_MAX_EDITS, _EDIT),
        saved_order=allocate_padded(size, np.uint32),
        time_buckets=allocate_padded(size, np.int32),
        machine_buckets=allocate_padded(machine_count * bucket_count, np.uint32).reshape(machine_count, -1),
        weights=allocate_padded(len(MEASURE_NAMES), float),
        totals=allocate_padded(len(MEASURE_NAMES), float),
        trial_totals=allocate_padded(len(MEASURE_NAMES), float),
        control=allocate_padded(1, _CONTROL),
        rng_state=rng_state,
    )


@inline
def begin_move(chain: Chain) -> None:
    control = chain.control[0]
    control.task_count = control.edit_count = control.moved_count = control.touched_count = control.last_seed = 0
    control.first_position = len(chain.graph.order)
    control.finished_task_count = control.remaining_repair_count = 0
    control.min_key = control.begin - 1.0
    control.may_drag = control.affects_passed_node = control.requires_gain = False
    control.urgency_factor = 1.0


@inline
def is_movable(chain: Chain, node_index: int) -> bool:
    node = chain.graph.nodes[node_index]
    control = chain.control[0]
    return (node.state == IN_PLACE) & (control.begin <= node.position < control.end)


@inline
def add_task(chain: Chain, node_index: int, kind: int, mode_index: int, before: int) -> None:
    control = chain.control[0]
    task = chain.tasks[unsigned(control.task_count)]
    control.task_count += 1
    task.node = node_index
    task.kind = kind
    task.release = 0.0
    task.is_repair = False
    task.mode = mode_index
    task.before = before
    task.key = math.nan
    task.earliest_start = math.nan
    task.changes_choice = False


@inline
def mark_dirty(chain: Chain, node_index: int) -> None:
    """Moved nodes are evaluated anyway."""
    node = chain.graph.nodes[node_index]
    position = unsigned(node.position)
    chain.dirty[position >> 6] |= signed(node.state == IN_PLACE) << signed(position & (WORD_BITS - 1))


@inline
def _mark_seed(chain: Chain, node_index: int) -> None:
    node = chain.graph.nodes[node_index]
    control = chain.control[0]
    if node.state == IN_PLACE:
        mark_dirty(chain, node_index)
        control.first_position = min(control.first_position, node.position)
        control.last_seed = max(control.last_seed, node.position)


@inline
def _mark_neighbours(problem: Problem, chain: Chain, node_index: int) -> None:
    node = chain.graph.nodes[node_index]
    _mark_seed(chain, node.after)
    # A machine's idle power is released by its last operation, and may be reserved before the first position.
    if has_power(problem.resources) and node.after >= problem.operation_count:
        chain.control[0].affects_passed_node |= chain.control[0].min_key >= chain.control[0].begin
        if node.before < problem.operation_count:
            _mark_seed(chain, node.before)
        elif chain.graph.timings[node.before].is_on:
            chain.control[0].first_position = 0


@inline
def save_timing(chain: Chain, node_index: int) -> None:
    control = chain.control[0]
    chain.saved_timings[node_index] = chain.graph.timings[node_index]
    chain.touched[unsigned(control.touched_count)] = node_index
    control.touched_count += 1


@inline
def _log_edit(chain: Chain, kind: int, node_index: int) -> None:
    control = chain.control[0]
    node = chain.graph.nodes[node_index]
    edit = chain.edits[unsigned(control.edit_count)]
    control.edit_count += 1
    edit.kind = kind
    edit.node = node_index
    edit.mode = node.mode
    edit.machine = node.machine
    edit.before = node.before
    edit.earliest_start = node.earliest_start
    edit.maintenance_start = node.maintenance_start


@inline
def change_genes(chain: Chain, node_index: int, earliest_start: float, maintenance_start: float) -> None:
    node = chain.graph.nodes[node_index]
    _log_edit(chain, _GENE_CHANGE, node_index)
    node.earliest_start = earliest_start
    node.maintenance_start = maintenance_start
    _mark_seed(chain, node_index)


@inline
def remove_operation(problem: Problem, chain: Chain, node_index: int) -> None:
    control = chain.control[0]
    node = chain.graph.nodes[node_index]
    _log_edit(chain, _REMOVAL, node_index)
    control.first_position = min(control.first_position, node.position)
    node.state = REMOVED
    unlink_node(problem, chain.graph, node_index)
    _mark_neighbours(problem, chain, node_index)


@inline
def insert_operation(problem: Problem, chain: Chain, node_index: int, mode_index: int, before: int, key: float) -> None:
    control = chain.control[0]
    nodes = chain.graph.nodes
    node = nodes[node_index]
    node.mode = mode_index
    node.key = key
    node.state = MOVED
    node.earliest_start = 0.0
    node.maintenance_start = AUTOMATIC_MAINTENANCE
    link_node(problem, chain.graph, node_index, problem.modes[mode_index].machine, before)
    _log_edit(chain, _INSERTION, node_index)
    _mark_neighbours(problem, chain, node_index)
    control.first_position = min(control.first_position, signed(key + 1))
    control.last_seed = max(control.last_seed, signed(key + 1))
    index = control.moved_count
    while index > 0 and nodes[chain.moved[unsigned(index - 1)]].key > key:
        chain.moved[unsigned(index)] = chain.moved[unsigned(index - 1)]
        index -= 1
    chain.moved[unsigned(index)] = node_index
    control.moved_count += 1


@inline
def undo_move(problem: Problem, chain: Chain) -> None:
    control = chain.control[0]
    graph = chain.graph
    for index in range(control.touched_count):
        node_index = chain.touched[index]
        graph.timings[node_index] = chain.saved_timings[node_index]
        graph.nodes[node_index].shift = 0.0
    for index in range(control.edit_count - 1, -1, -1):
        edit = chain.edits[unsigned(index)]
        node = graph.nodes[edit.node]
        if edit.kind == _INSERTION:
            unlink_node(problem, graph, edit.node)
            continue
        node.earliest_start = edit.earliest_start
        node.maintenance_start = edit.maintenance_start
        if edit.kind == _REMOVAL:
            node.mode = edit.mode
            node.key = node.position
            node.state = IN_PLACE
            link_node(problem, graph, edit.node, edit.machine, edit.before)
    for word in range(control.first_position >> 6, len(chain.dirty)):
        chain.dirty[unsigned(word)] = 0


@inline
def commit_move(chain: Chain) -> None:
    """Merge the moved nodes into the order."""
    control = chain.control[0]
    nodes = chain.graph.nodes
    order = chain.graph.order
    for index in range(control.touched_count):
        nodes[chain.touched[index]].shift = 0.0
    if control.moved_count == 0:
        return
    first = signed(nodes[chain.moved[0]].key + 1)
    end = signed(nodes[chain.moved[unsigned(control.moved_count - 1)]].key + 1)
    for index in range(control.moved_count):
        first = min(first, nodes[chain.moved[index]].position)
        end = max(end, nodes[chain.moved[index]].position + 1)
    count = 0
    index = 0
    for position in range(first, end + 1):
        while index < control.moved_count and nodes[chain.moved[unsigned(index)]].key < position:
            chain.saved_order[unsigned(count)] = chain.moved[unsigned(index)]
            count += 1
            index += 1
        if position < end and nodes[order[unsigned(position)]].state == IN_PLACE:
            chain.saved_order[unsigned(count)] = order[unsigned(position)]
            count += 1
    for offset in range(count):
        order[unsigned(first + offset)] = chain.saved_order[offset]
        node = nodes[chain.saved_order[offset]]
        node.position = first + offset
        node.key = first + offset
        node.state = IN_PLACE


@inline
def skip_earlier_nodes(problem: Problem, graph: Graph, node_index: int, time: float) -> int:
    """Follow the machine's sequence while the next operation starts before `time`."""
    after = graph.nodes[node_index].after
    while after < problem.operation_count and graph.timings[after].start < time:
        node_index = after
        after = graph.nodes[after].after
    return node_index


@inline
def locate_on_machine(problem: Problem, chain: Chain, machine_index: int, time: float) -> int:
    """Return the machine's last node that starts before `time`, which may be its start node."""
    nodes = chain.graph.nodes
    timings = chain.graph.timings
    bucket = signed(min(time * chain.control[0].machine_buckets_per_time, chain.machine_buckets.shape[1] - 1))
    node_index = get_start_node(problem, machine_index)
    while bucket >= 0:
        candidate = chain.machine_buckets[machine_index, unsigned(bucket)]
        if nodes[candidate].machine == machine_index and nodes[candidate].state != REMOVED:
            node_index = candidate
            break
        bucket -= 1
    node_index = skip_earlier_nodes(problem, chain.graph, node_index, time)
    while node_index < problem.operation_count and timings[node_index].start >= time:
        node_index = nodes[node_index].before
    return node_index
