"""The mutable state of a simulation, and the views of it that terminals and objectives receive."""

from typing import NamedTuple

import numpy as np

from paretoshop.runtime.arrays import Floats, Ints, Records, allocate_padded, define_record_type
from paretoshop.runtime.jit import Record, inline, macro, unsigned
from paretoshop.simulation.event_queue import EventQueue, create_event_queue
from paretoshop.simulation.instance import Instance

# Users' terminals read `work`, `count`, `ready`, `inbound`, `weight` and `soon`, so those names are public.
_MACHINE = define_record_type(
    work="f8",  # the total duration of the queued operations
    count="u4",  # the queue length
    is_busy="?",
    is_on="?",
    ready="f8",  # the expected end of the operation started last
    inbound="f8",  # the total duration of the operations in transit to this machine
    processing_time="f8",  # of all operations started so far
    weight="f8",  # of the queued and inbound jobs
    soon="f8",  # the forecast work from jobs' next operations
)
_JOB_STATE = define_record_type(
    operation="u4",
    mode="u4",
    machine="u4",
    completed_predecessor_count="u4",
    transport_time="f8",
    arrival_time="f8",
    end="f8",
    energy="f8",
    cost="f8",
)
_TIMELINE = define_record_type(  # of one machine; used only with side constraints
    busy_until="f8",  # the actual end of the last scheduled activity, including breakdowns
    window_start="f8",  # of the next maintenance; see `timing.maintenance_windows`
    maintenance_start="f8",  # of the latest maintenance
    operation_start="f8",  # the earliest start of the latest operation
    operation_duration="f8",
    previous_busy_until="f8",  # the values just before that operation
    previous_window_start="f8",
    operation_end="f8",
    end_open_time="f8",  # the cumulative open time at `operation_end`
    is_processing="?",
    energy="f8",  # not yet allocated to a job
    cost="f8",
    cache_valid_until="f8",  # for `ready` and `is_down`
    family="i4",
    is_down="?",
    is_excluded="?",  # from the current routing decision; see `candidate_filter`
    candidate_count="u4",  # in the current sequencing decision
    expected_lateness="f8",  # that the operation in process adds to strict maintenance
    missed_count="u4",  # of strict windows so far
    missed_lateness="f8",  # their total, in open time
    first_missed_window="f8",  # the start of the first and of the last
    last_missed_window="f8",
)
_URGENCY_FIELDS = dict.fromkeys(
    ("flowtime_urgency", "weighted_flowtime_urgency", "tardiness_urgency", "weighted_tardiness_urgency"), "f8"
)
COUNTERS = define_record_type(
    released_count="u4",
    scored_count="i8",
    log_length="i8",
    # The moving averages of `urgency`.
    sample_count="i8",
    mean_flowtime="f8",
    **_URGENCY_FIELDS,
    # The context of the current routing decision; see `reservations`.
    source="u4",
    source_free_time="f8",
    min_remaining_time="f8",
)
_RESERVATION = define_record_type(next="u4", previous="u4", arrival_time="f8", duration="f8", **_URGENCY_FIELDS)
_LOG_ENTRY = define_record_type(machine="u4", kind="u4", operation="u4", start="f8", end="f8")
# Kinds of log entry: activities, as indices into `ACTIVITY_KINDS`, then dispatcher events.
JOB, SETUP, MAINTENANCE, RELEASE, ARRIVAL, FINISH, READY, RESUME = range(8)


class SimulationState(NamedTuple):
    counters: Records
    arrivals: EventQueue
    finishes: EventQueue
    machines: Records
    queues: Ints  # job indices, unordered within each machine's range
    job_states: Records
    timelines: Records
    reservations: Records  # two list heads for each machine, then two entries for each job
    log: Records  # empty if logging is off


def count_reservations(instance: Instance) -> int:
    return 2 * (len(instance.machines) + len(instance.jobs))


def create_simulation_state(instance: Instance, log_capacity: int = 0) -> SimulationState:
    return SimulationState(
        allocate_padded(1, COUNTERS),
        create_event_queue(len(instance.jobs)),
        create_event_queue(len(instance.machines)),
        allocate_padded(len(instance.machines), _MACHINE),
        np.zeros(len(instance.modes), np.uint32),
        np.zeros(len(instance.jobs), _JOB_STATE),
        allocate_padded(len(instance.machines), _TIMELINE),
        np.zeros(count_reservations(instance), _RESERVATION),
        np.zeros(log_capacity, _LOG_ENTRY),
    )


@inline
def log_event(state: SimulationState, machine: int, kind: int, operation: int, start: float, end: float) -> None:
    """Append an entry if logging is on. `log_length` keeps counting when the log is full."""
    if len(state.log):
        counters = state.counters[0]
        entry = state.log[min(counters.log_length, len(state.log) - 1)]
        entry.machine = machine
        entry.kind = kind
        entry.operation = operation
        entry.start = start
        entry.end = end
        counters.log_length += 1


class Candidate(NamedTuple):
    """One step of a job on one machine: the argument of a terminal. Times are in the shop's time unit.

    Attributes
    ----------
    now
        The simulation time.
    routing
        True in a routing decision, False in a sequencing decision.
    job
        A record with `release`, `due`, `weight` and `family` (an index).
    step
        A record with `done` and `left` (the job's step counts before and after this one), `next_median` (NPT) and
        `remaining` (WKR).
    option
        A record with `duration`, `power`, `path` (PATH), `machine` and the step's `family` (indices).
    machine
        A record with `work` (WIQ), `count` (NIQ), `ready`, `inbound`, `weight` (WSUM) and `soon` (SOON).
    trip
        The transport time to this machine, whether it is still ahead or already spent.
    waited
        The time spent in this machine's queue; 0 in routing.
    upcoming
        The job's next step, or this one if `step.left` is 0. It has `upcoming.options` records in `options`, from
        index `upcoming.first_option`.
    options, machines
        The records of all options and of all machines.
    trips
        The transport times, by origin and destination machine. The last index is the entry or the exit.
    instance, floor
        The simulator's internal data and state, for built-in terminals. Their fields may change between releases.
    """

    now: float
    routing: bool
    job: Record
    step: Record
    option: Record
    machine: Record
    trip: float
    waited: float
    upcoming: Record
    options: Records
    machines: Records
    trips: Floats
    instance: Instance
    floor: SimulationState


@macro
def create_candidate(
    instance: Instance,
    state: SimulationState,
    now: float,
    routing: bool,
    job: int,
    mode: int,
    transport_time: float,
    waited: float,
) -> Candidate:
    operation_index = state.job_states[job].operation
    mode_record = instance.modes[mode]
    operation = instance.operations[operation_index]
    return Candidate(
        now,
        routing,
        instance.jobs[job],
        operation,
        mode_record,
        state.machines[mode_record.machine],
        transport_time,
        waited,
        instance.operations[unsigned(operation_index + (operation.left > 0))],
        instance.modes,
        state.machines,
        instance.transport_times,
        instance,
        state,
    )


class Finished(NamedTuple):
    """A completed job: the argument of an objective. Times are in the shop's time unit.

    Attributes
    ----------
    release, due, weight
        The job's data. A job without a due date is due 10⁹ after its release.
    end
        The time at which it reaches the exit.
    flowtime
        `end - release`.
    tardiness
        `max(0, end - due)`.
    energy
        The energy of its steps, of the idle time, setup and services before each, and of a service right after.
    cost
        The cost of `energy` under the tariff.
    """

    release: float
    due: float
    weight: float
    end: float
    flowtime: float
    tardiness: float
    energy: float
    cost: float


@inline
def create_finished_job(job: Record, job_state: Record) -> Finished:
    end = job_state.end
    tardiness = max(0.0, end - job.due)
    return Finished(
        job.release, job.due, job.weight, end, end - job.release, tardiness, job_state.energy, job_state.cost
    )
