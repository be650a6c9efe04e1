"""The problem data that the kernels read.

A solution is a graph. Its nodes are numbered: first the free operations, then the end of each machine, the start of
each machine, and the source of each job. Only operations and machine ends are evaluated.

`calendar` is None without side constraints, and `resources` without secondary resources or a limit on power. Numba
then compiles separate kernels that omit the code for them.
"""

import math
from typing import NamedTuple

from paretoshop.model.resources import MAX_DEMANDS
from paretoshop.runtime.arrays import Floats, Ints, Records, create_records, define_record_type
from paretoshop.runtime.jit import Record, inline, unsigned
from paretoshop.timing.calendar_index import CalendarIndex
from paretoshop.timing.setup_times import SetupTimes, get_setup_time

NEW_OPERATION = -1  # as `earlier_machine` of an operation that is not in the earlier plan
NO_CALENDAR = -1  # as a calendar index: always open

# One for each node.
OPERATION = define_record_type(
    family="i4",
    job="i4",
    # The first predecessor is the previous operation or the job's source, and the first successor the next operation.
    # Those of assemblies follow in `Problem.links`; see `get_predecessor`.
    previous="u4",
    next="u4",
    predecessor_count="i4",
    successor_count="i4",
    first_link="i4",
    first_mode="i4",
    mode_count="i4",
    earlier_machine="i4",
    release="f8",  # includes the frozen period and a pinned start
    # Only the last operation of a job has a due date and a weight.
    is_last="?",
    due="f8",
    weight="f8",
    job_release="f8",
    pinned_start="f8",  # infinite without a pin
    earlier_start="f8",
    # Estimates that guide moves and dispatching rules:
    head="f8",  # a lower bound on the start
    tail="f8",  # the time from its end to the completion of its job and the assemblies that need it
    target="f8",  # the end that is needed for all due dates and pins
    urgency="f8",  # the weight of the job and of those assemblies
)
MODE = define_record_type(
    machine="u4",
    requirement="i4",
    duration="f8",
    lag="f8",  # the wait, and after a job's last operation the transport to the exit
    extra_power="f8",  # beyond the machine's idle power, in energy for each unit of time
    is_splittable="?",
)
# The fields up to `basis` are those of `model.kernel_data.build_machine_records`.
MACHINE = define_record_type(
    idle_power="f8",
    interval="f8",
    window="f8",
    duration="f8",
    power="f8",
    weight="f8",
    firm="?",
    strict="?",
    basis="i1",
    has_setups="?",
    setup_requirement="i4",
    maintenance_requirement="i4",
    end_limit="f8",
)
_PLANNED_TIMES = ("start", "end", "setup_start", "setup_end", "maintenance_end")
# What an earlier schedule had for a node, or NaN. Where a node keeps those times, it keeps its setup and its resources
# too, which other work may rely on. The choices are offsets from the index of each demand.
_PLANNED = define_record_type(
    **dict.fromkeys(_PLANNED_TIMES, "f8"),
    setup_choices=("i2", MAX_DEMANDS),
    maintenance_choices=("i2", MAX_DEMANDS),
)

REQUIREMENT = define_record_type(first_demand="i4", demand_count="i4")
DEMAND = define_record_type(first_alternative="i4", alternative_count="i4", amount="f8")
RESOURCE = define_record_type(hours_index="i4", first_capacity="i4", capacity_count="i4")
CAPACITY = define_record_type(time="f8", amount="f8")  # holds until the next one; each resource's last time is infinite


class Resources(NamedTuple):
    """Power is the last resource."""

    requirements: Records  # REQUIREMENT; the first has no demand
    demands: Records  # DEMAND
    alternatives: Ints  # resource indices
    resources: Records  # RESOURCE; `hours_index` is NO_CALENDAR without working hours
    capacities: Records  # CAPACITY
    work_calendars: Ints  # by calendar index and `hours_index`: the index of their intersection
    fixed_loads: Records  # see `resource_profile.RESERVATION`; of the activities that are not free
    has_power: bool


class Problem(NamedTuple):
    operations: Records  # OPERATION
    modes: Records  # MODE
    machines: Records  # MACHINE
    planned: Records  # by node, up to the machine ends
    links: Ints
    transport: Floats  # from a machine, the entry or an unknown location; to a machine
    setups: SetupTimes
    operation_count: int
    time_scale: float  # a typical duration
    mean_price: float
    on_from_start: bool
    has_integral_times: bool  # then all starts must be integers too
    frozen_until: float
    move_tolerance: float  # by which a start may shift before its operation counts as moved
    calendar: CalendarIndex | None = None
    resources: Resources | None = None


def create_planned_records(count: int) -> Records:
    return create_records(_PLANNED, count, **dict.fromkeys(_PLANNED_TIMES, math.nan))


@inline
def has_power(resources: Resources | None) -> bool:
    if resources is None:
        return False
    return resources.has_power


@inline
def get_end_node(problem: Problem, machine_index: int) -> int:
    return unsigned(problem.operation_count + machine_index)


@inline
def get_start_node(problem: Problem, machine_index: int) -> int:
    return unsigned(problem.operation_count + len(problem.machines) + machine_index)


@inline
def get_predecessor(problem: Problem, operation: Record, index: int) -> int:
    return operation.previous if index == 0 else problem.links[unsigned(operation.first_link + index - 1)]


@inline
def get_successor(problem: Problem, operation: Record, index: int) -> int:
    offset = operation.first_link + operation.predecessor_count - 2
    return operation.next if index == 0 else problem.links[unsigned(offset + index)]


@inline
def find_mode(problem: Problem, node_index: int, machine_index: int) -> int:
    """Return the operation's first mode on the machine, or -1."""
    operation = problem.operations[node_index]
    for mode_index in range(operation.first_mode, operation.first_mode + operation.mode_count):
        if problem.modes[unsigned(mode_index)].machine == machine_index:
            return mode_index
    return -1


@inline
def get_setup_between(problem: Problem, machine_index: int, first: int, second: int) -> float:
    """Return the setup time between two nodes on a machine."""
    if not problem.machines[machine_index].has_setups or second >= problem.operation_count:
        return 0.0
    operations = problem.operations
    return get_setup_time(problem.setups, machine_index, operations[first].family, operations[second].family)
