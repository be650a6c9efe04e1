"""Moves that change the start of jobs or maintenance, but not the sequence."""

import math

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import (
    MachineSequences,
    Segment,
    get_start_time,
)
from paretoshop.planning.solvers.parallel_machines.search.moves import (
    UNCHANGED,
    Change,
    create_or_opt,
    create_relocation,
)
from paretoshop.planning.solvers.parallel_machines.side_constraints import NEW_JOB, SideConstraints
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY
from paretoshop.runtime.jit import inline, subroutine
from paretoshop.runtime.rng import RngState, draw_integer, draw_uniform
from paretoshop.timing.calendar_index import CalendarIndex, find_next_open_time, find_segment, subtract_working_time

_MAX_SKIPPED_SEGMENTS = 24  # of the calendar
_MAX_SHIFTED_JOBS = 12

# One integer draw selects what the shifted items align with. The lowest values align their start with a price change.
_ALIGNMENT_DRAWS = 8
_ALIGN_END_FROM = 3  # their end with a price change, except for the next two values
_ALIGN_WITH_SUCCESSOR = 5
_ALIGN_WITH_DUE_DATE = 6
_RESET_START_FROM = 7  # as early as possible, or as in the earlier plan


@inline
def _draw_segment_boundary(
    calendar: CalendarIndex | None, rng: RngState, machine_index: int, time: float, is_later: bool
) -> float:
    """Draw a time at which the price changes or the machine opens, most often the nearest in the given direction."""
    if calendar is None:
        return time
    machine_calendar = calendar.calendars[machine_index]
    segment = find_segment(calendar, machine_index, time)
    distance = int(_MAX_SKIPPED_SEGMENTS ** (draw_uniform(rng) ** 2))
    segment += distance if is_later else (calendar.segments[segment].start < time) - distance
    last_segment = machine_calendar.first + machine_calendar.count - 1
    return calendar.segments[min(max(segment, machine_calendar.first), last_segment)].start


@inline
def _get_earlier_start(side_constraints: SideConstraints | None, job_index: int) -> float:
    """Return the job's start in the earlier plan, or NO_DELAY if it has none."""
    if side_constraints is None:
        return NO_DELAY
    job = side_constraints.jobs[job_index]
    return NO_DELAY if job.earlier_machine == NEW_JOB else job.earlier_start


@subroutine
def draw_start_shift(
    problem: Problem, sequences: MachineSequences, rng: RngState, machine_index: int, position: int, is_later: bool
) -> Change:
    """Shift one item or a few jobs. An optimal timing usually aligns one of their ends with a price change."""
    items = sequences.items[machine_index]
    calendar = problem.calendar
    job_index = items[position].job
    alignment = draw_integer(rng, _ALIGNMENT_DRAWS)
    max_jobs = 1 + int(_MAX_SHIFTED_JOBS * draw_uniform(rng) ** 2)
    end_position = position + 1
    while job_index >= 0 and end_position < position + max_jobs and items[end_position].job >= 0:
        if items[end_position].earliest_start != NO_DELAY:
            break
        end_position += 1
    successor = items[end_position].job
    start = get_start_time(sequences, machine_index, position)
    end = sequences.prefix_states[machine_index, end_position].time
    duration = (
        find_next_open_time(calendar, machine_index, end).cumulative_open_time
        - find_next_open_time(calendar, machine_index, start).cumulative_open_time
    )
    if alignment < _ALIGN_END_FROM:
        start = _draw_segment_boundary(calendar, rng, machine_index, start, is_later)
    elif alignment < _RESET_START_FROM:
        end = _draw_segment_boundary(calendar, rng, machine_index, end, is_later)
        if alignment == _ALIGN_WITH_SUCCESSOR and successor >= MAINTENANCE:
            end = get_start_time(sequences, machine_index, end_position)
        elif (
            alignment == _ALIGN_WITH_DUE_DATE
            and job_index >= 0
            and problem.jobs[items[end_position - 1].job].due < math.inf
        ):
            end = problem.jobs[items[end_position - 1].job].due
        start = subtract_working_time(
            calendar, machine_index, find_next_open_time(calendar, machine_index, end), duration
        ).time
    else:
        start = _get_earlier_start(problem.side_constraints, job_index) if job_index >= 0 and is_later else NO_DELAY
    if job_index == MAINTENANCE:
        offset = start - sequences.prefix_states[machine_index, position].window_start
        return create_relocation(machine_index, position, position, MAINTENANCE, offset)
    successor_start = UNCHANGED
    if successor >= 0 and draw_integer(rng, 2):
        successor_start = get_start_time(sequences, machine_index, end_position)
    return create_or_opt(Segment(machine_index, position, end_position), position, start, successor_start)
