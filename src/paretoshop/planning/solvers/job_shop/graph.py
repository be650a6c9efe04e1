"""The disjunctive graph of a solution: machine sequences as linked lists, and a topological order of all nodes."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.model.resources import MAX_DEMANDS
from paretoshop.planning.solvers.job_shop.problem import (
    Problem,
    Resources,
    get_end_node,
    get_setup_between,
    get_start_node,
)
from paretoshop.planning.solvers.job_shop.resource_profile import Profile
from paretoshop.runtime.arrays import Ints, Records, define_record_type
from paretoshop.runtime.jit import Record, inline
from paretoshop.timing.calendar_index import CalendarIndex, add_working_time, find_next_open_time

# Values of `maintenance_start`. Any other value is the earliest start of one maintenance activity before the node,
# and defers any others.
AUTOMATIC_MAINTENANCE = -1.0
DEFERRED_MAINTENANCE = math.inf  # only what a firm or strict rule enforces

# The state of a node during a move.
IN_PLACE, REMOVED, MOVED, CONSTANT = range(4)

NODE = define_record_type(
    mode="u4",
    machine="u4",  # of a job's source: its row in `Problem.transport`
    before="u4",
    after="u4",
    position="i4",  # in `Graph.order`
    state="i4",
    key="f8",  # the position; for a moved node, a fraction between those of its new neighbours
    setup_time="f8",
    earliest_start="f8",
    maintenance_start="f8",
    # See `search.sensitivities`.
    parent="u4",
    flow="f8",
    outflow="f8",
    price="f8",
    shift="f8",
)

# The result of evaluating a node, and the state of its machine afterwards. Amounts are those of this node alone.
_BASIC_FIELDS = dict.fromkeys(("start", "end", "ready", "setup_time", "energy", "value"), "f8") | {"is_on": "?"}
_CALENDAR_FIELDS = {"segment": "i4"} | dict.fromkeys(
    (
        *("open_start", "open_end", "cumulative_price", "window_start", "maintenance_time"),
        *("cost", "service_deviation", "moved", "violation"),
    ),
    "f8",
)
# `choices` has the index of an alternative for each demand. `blocker` is the node that held a resource until `start`.
# `digest` is a hash of the starts and resources of the node's activities.
_RESOURCE_FIELDS = {"digest": "i8", "blocker": "i4", "choices": ("i2", MAX_DEMANDS)}
NO_BLOCKER = -1


def get_timing_type(problem: Problem) -> np.dtype:
    fields: dict[str, object] = dict(_BASIC_FIELDS)
    if problem.calendar is not None:
        fields |= _CALENDAR_FIELDS
    if problem.resources is not None:
        fields |= _RESOURCE_FIELDS
    return define_record_type(**fields)


class Graph(NamedTuple):
    nodes: Records  # NODE
    timings: Records  # see `get_timing_type`
    order: Ints  # the operations in a topological order, which is also their priority for resources; then machine ends
    rows: Records  # ACTIVITY_ROW; unless it is empty, evaluation records every activity
    row_count: Ints  # one counter, which includes the activities that did not fit into `rows`
    profile: Profile  # None if `Problem.resources` is


@inline
def link_node(problem: Problem, graph: Graph, node_index: int, machine_index: int, before: int) -> None:
    nodes = graph.nodes
    node = nodes[node_index]
    after = nodes[before].after
    node.machine = machine_index
    node.before = before
    node.after = after
    node.setup_time = get_setup_between(problem, machine_index, before, node_index)
    nodes[before].after = node_index
    nodes[after].before = node_index
    nodes[after].setup_time = get_setup_between(problem, machine_index, node_index, after)


@inline
def unlink_node(problem: Problem, graph: Graph, node_index: int) -> None:
    """The node keeps its own links."""
    nodes = graph.nodes
    node = nodes[node_index]
    nodes[node.before].after = node.after
    nodes[node.after].before = node.before
    nodes[node.after].setup_time = get_setup_between(problem, node.machine, node.before, node.after)


@inline
def clear_sequences(problem: Problem, graph: Graph) -> None:
    for machine_index in range(len(problem.machines)):
        start_node = get_start_node(problem, machine_index)
        end_node = get_end_node(problem, machine_index)
        graph.nodes[start_node].after = end_node
        graph.nodes[end_node].before = start_node


@inline
def get_blocker(resources: Resources | None, timing: Record) -> int:
    if resources is None:
        return NO_BLOCKER
    return timing.blocker


@inline
def get_open_start(calendar: CalendarIndex | None, timing: Record) -> float:
    """Return the start in the cumulative open time of the node's machine."""
    if calendar is None:
        return timing.start
    return timing.open_start


@inline
def get_open_end(calendar: CalendarIndex | None, timing: Record) -> float:
    if calendar is None:
        return timing.end
    return timing.open_end


@inline
def convert_to_open_time(calendar: CalendarIndex | None, machine_index: int, time: float) -> float:
    return find_next_open_time(calendar, machine_index, time).cumulative_open_time


@inline
def convert_to_time(calendar: CalendarIndex | None, machine_index: int, open_time: float) -> float:
    """Return the time at which the machine's cumulative open time is `open_time`."""
    if calendar is None:
        return open_time
    origin = find_next_open_time(calendar, machine_index, 0.0)
    return add_working_time(calendar, machine_index, origin, open_time - origin.cumulative_open_time).time
