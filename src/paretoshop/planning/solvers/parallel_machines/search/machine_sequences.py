"""The current solution of a chain: one sequence of items for each machine, with the state before every item."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.evaluator import (
    append_item,
    get_basis,
    get_calendar_position,
    get_required_setup_time,
)
from paretoshop.planning.solvers.parallel_machines.machine_state import (
    EXTENDED_STATE_FIELDS,
    NO_EXTENDED_STATE,
    STATE_FIELDS,
    MachineState,
    load_state,
    store_state,
)
from paretoshop.planning.solvers.parallel_machines.problem import Problem, has_side_constraints, has_time_totals
from paretoshop.planning.solvers.parallel_machines.side_constraints import is_idle_time_useful
from paretoshop.planning.solvers.parallel_machines.solution import ITEM, NO_DELAY, POWER_OFF, POWER_ON, Solution
from paretoshop.planning.solvers.parallel_machines.time_totals import TIME_TOTAL_FIELDS
from paretoshop.runtime.arrays import Ints, Records, allocate_padded, define_record_type
from paretoshop.runtime.jit import Record, inline, subroutine, unsigned
from paretoshop.runtime.rng import RngState, draw_integer
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.timing.maintenance_windows import RUNNING

_SPARE_CAPACITY = 64  # items in each sequence, beyond twice the longest one
_IDLE_TIME_TOLERANCE = 1e-7  # absorbs rounding errors in differences of cumulative open time

_ESTIMATE_FIELDS = {
    "idle_time": "f8",  # cumulative open time without a job or a setup
    "late_weight": "f8",  # total weight of the late jobs that a delay at this position would delay
    "next_maintenance": "i8",  # position of the next item that includes maintenance, or of POWER_OFF
}
_PREFIX_STATE = define_record_type(**STATE_FIELDS, **_ESTIMATE_FIELDS)
_EXTENDED_PREFIX_STATE = define_record_type(**STATE_FIELDS, **_ESTIMATE_FIELDS, **EXTENDED_STATE_FIELDS)
_PREFIX_STATE_WITH_TOTALS = define_record_type(
    **STATE_FIELDS, **_ESTIMATE_FIELDS, **EXTENDED_STATE_FIELDS, **TIME_TOTAL_FIELDS
)


class MachineSequences(NamedTuple):
    items: Records  # by machine and position
    prefix_states: Records  # by machine and position, with one more after POWER_OFF
    end_positions: Ints  # by machine: the position of POWER_OFF
    job_machines: Ints  # by job: its machine index
    scratch: Records  # two rows for the items that a move inserts


class Segment(NamedTuple):
    """The items of one machine from position `first` up to, but excluding, `end`."""

    machine_index: int
    first: int
    end: int


def allocate_prefix_states(problem: Problem, *shape: int) -> Records:
    if has_time_totals(problem):
        return np.empty(shape, _PREFIX_STATE_WITH_TOTALS)
    return np.empty(shape, _EXTENDED_PREFIX_STATE if has_side_constraints(problem) else _PREFIX_STATE)


def allocate_sequences(problem: Problem, solutions: Solution) -> MachineSequences:
    """Return uninitialised sequences in which any of the concatenated `solutions` has capacity to grow."""
    max_length = int(np.diff(np.flatnonzero(solutions["job"] == POWER_OFF), prepend=-1).max())
    capacity = 2 * max_length + _SPARE_CAPACITY
    machine_count = len(problem.machines)
    return MachineSequences(
        np.empty((machine_count, capacity), ITEM),
        allocate_prefix_states(problem, machine_count, capacity + 1),
        allocate_padded(machine_count, np.int64),
        allocate_padded(len(problem.jobs), np.int64),
        np.empty((2, capacity + 2), ITEM),
    )


@inline
def get_prefix_state(sequences: MachineSequences, machine_index: int, position: int) -> MachineState:
    return load_state(sequences.prefix_states[unsigned(machine_index), unsigned(position)])


@inline
def get_final_state(sequences: MachineSequences, machine_index: int) -> MachineState:
    return get_prefix_state(sequences, machine_index, sequences.end_positions[unsigned(machine_index)] + 1)


@inline
def get_start_time(sequences: MachineSequences, machine_index: int, position: int) -> float:
    """Return the start of the item at `position`. Requires side constraints."""
    return get_prefix_state(sequences, machine_index, position + 1).extended.activity_start


@subroutine
def load_solution(problem: Problem, sequences: MachineSequences, solution: Solution) -> None:
    machine_index = -1
    position = 0
    for item in solution:
        position += 1
        if item.job == POWER_ON:
            machine_index += 1
            position = 0
        sequences.items[machine_index, position] = item
        if item.job == POWER_OFF:
            sequences.end_positions[machine_index] = position
            first_state = sequences.prefix_states[machine_index, 0]
            first_state.idle_time = 0.0
            store_state(first_state, MachineState(0.0, 0.0, False, 0.0, 0.0, 0.0, 0.0, NO_EXTENDED_STATE, None))
            update_prefix_states(problem, sequences, machine_index, 0)


@subroutine
def update_prefix_states(problem: Problem, sequences: MachineSequences, machine_index: int, first: int) -> None:
    """Call this after the items of a machine have changed from position `first` on."""
    _propagate_forward(problem, sequences, unsigned(machine_index), first)
    _propagate_backward(problem, sequences, unsigned(machine_index))


@inline
def _propagate_forward(problem: Problem, sequences: MachineSequences, machine_index: int, first: int) -> None:
    items = sequences.items[machine_index]
    states = sequences.prefix_states[machine_index]
    state = get_prefix_state(sequences, machine_index, first)
    idle_time = states[first].idle_time
    for position in range(max(0, first), sequences.end_positions[machine_index] + 1):
        previous = state
        job_index = items[position].job
        state = append_item(problem, machine_index, state, items[position])
        if job_index >= 0:
            sequences.job_machines[job_index] = machine_index
            if has_side_constraints(problem) or problem.has_releases | problem.has_maintenance:
                busy_time = problem.modes[job_index, machine_index].duration
                if has_side_constraints(problem):
                    busy_time += (
                        get_required_setup_time(problem, machine_index, previous, job_index) + _IDLE_TIME_TOLERANCE
                    )
                earliest_end = get_calendar_position(problem, previous).cumulative_open_time + busy_time
                idle_time += max(0.0, get_calendar_position(problem, state).cumulative_open_time - earliest_end)
                # Without its inactive `earliest_start`, the job joins the preceding block and moves with it.
                if is_idle_time_useful(problem.side_constraints) and (
                    items[position].earliest_start <= max(previous.time, problem.jobs[job_index].release)
                ):
                    items[position].earliest_start = NO_DELAY
        store_state(states[position + 1], state)
        states[position + 1].idle_time = idle_time


@inline
def _propagate_backward(problem: Problem, sequences: MachineSequences, machine_index: int) -> None:
    items = sequences.items[machine_index]
    states = sequences.prefix_states[machine_index]
    end_position = sequences.end_positions[machine_index]
    late_weight = 0.0
    next_maintenance = end_position
    states[end_position + 1].late_weight = 0.0
    for step in range(end_position + 1):
        position = unsigned(end_position - step)
        before = states[position]
        after = states[position + 1]
        job_index = items[position].job
        added_weight = (after.late_jobs - before.late_jobs) * problem.jobs[max(0, job_index)].weight
        late_weight = 0.0 if after.idle_time > before.idle_time else late_weight + added_weight
        if _includes_maintenance(problem, machine_index, before, after):
            next_maintenance = position
        before.late_weight = late_weight
        before.next_maintenance = next_maintenance
        if job_index == MAINTENANCE and items[position].earliest_start <= 0 and before.time >= before.window_start:
            # The offset is inactive now, but affects the cost of the next move.
            items[position].earliest_start = choose_window_offset(problem, sequences, machine_index, position)


@inline
def _includes_maintenance(problem: Problem, machine_index: int, before: Record, after: Record) -> bool:
    if get_basis(problem, problem.machines[machine_index]) == RUNNING:  # every pause also moves this window
        return after.window_start - after.time > before.window_start - before.time + ROUNDING_TOLERANCE
    return after.window_start != before.window_start


@inline
def choose_window_offset(problem: Problem, sequences: MachineSequences, machine_index: int, position: int) -> float:
    """Maintenance at `position` waits for its window only if earliness costs more than delaying the late jobs."""
    late_weight = sequences.prefix_states[machine_index, position].late_weight
    return 0.0 if late_weight < problem.machines[machine_index].weight else NO_DELAY


@inline
def find_position(sequences: MachineSequences, machine_index: int, time: float) -> int:
    """Return the last position, from 1 to that of POWER_OFF, that the machine reaches by `time`."""
    low = 1
    width = sequences.end_positions[unsigned(machine_index)]
    while width > 1:
        half = width >> 1
        slack = time - sequences.prefix_states[unsigned(machine_index), unsigned(low + half)].time
        low += int(math.copysign(0.5, slack) + 0.5) * half  # a branch would be unpredictable
        width -= half
    return low


@inline
def find_next_job(sequences: MachineSequences, machine_index: int, position: int) -> int:
    """Return the first position from `position` on that does not hold maintenance."""
    while sequences.items[unsigned(machine_index), unsigned(position)].job == MAINTENANCE:
        position += 1
    return position


@inline
def find_segment_end(sequences: MachineSequences, machine_index: int, first: int, max_jobs: int) -> int:
    """Return the position after at most `max_jobs` consecutive jobs from `first`."""
    end = first
    while end < first + max_jobs and sequences.items[machine_index, end].job >= 0:
        end += 1
    return end


@inline
def draw_machine(sequences: MachineSequences, rng: RngState) -> int:
    """Draw a machine index in proportion to the machine's number of jobs."""
    return sequences.job_machines[unsigned(draw_integer(rng, len(sequences.job_machines)))]


@inline
def draw_position(sequences: MachineSequences, rng: RngState, machine_index: int) -> int:
    """Draw a position between POWER_ON and POWER_OFF. The sequence must not be empty."""
    return 1 + draw_integer(rng, sequences.end_positions[unsigned(machine_index)] - 1)


@inline
def draw_job_position(sequences: MachineSequences, rng: RngState, machine_index: int) -> int:
    return find_next_job(sequences, machine_index, draw_position(sequences, rng, machine_index))
