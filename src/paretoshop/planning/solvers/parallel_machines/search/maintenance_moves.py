"""Moves that shift, insert or remove maintenance, or change when a machine powers on."""

import math

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.evaluator import (
    append_item,
    compute_job_start,
    compute_maintenance_start,
    is_final_maintenance_due,
)
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import (
    MachineSequences,
    choose_window_offset,
    find_next_job,
    get_prefix_state,
)
from paretoshop.planning.solvers.parallel_machines.search.moves import (
    NO_INDEX,
    Change,
    Edit,
    create_empty_change,
    create_relocation,
    create_removal,
)
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY, POWER_OFF, POWER_ON
from paretoshop.runtime.jit import inline, subroutine, unsigned
from paretoshop.runtime.rng import RngState, draw_integer, draw_uniform
from paretoshop.timing.calendar_index import add_working_time

# One draw in so many:
_RANDOM_OFFSET_PERIOD = 4  # ignores `choose_window_offset`
_POWER_ON_PERIOD = 4  # shifts POWER_ON in place of maintenance
_OPTIONAL_MAINTENANCE_PERIOD = 16  # inserts final maintenance that is not due
_REORDER_PERIOD = 3  # passes a job although the maintenance has slack

# A shift uses all of the slack, a uniform share, or a small share.
_SHIFT_DRAWS = 4
_UNIFORM_SHIFT_DRAW = 2
_SMALL_SHIFT_DIVISOR = 8


@inline
def _draw_shift(problem: Problem, rng: RngState, slack: float) -> float:
    draw = draw_integer(rng, _SHIFT_DRAWS)
    share = 1.0
    if draw == _UNIFORM_SHIFT_DRAW:
        share = draw_uniform(rng)
    elif draw > _UNIFORM_SHIFT_DRAW:
        share = draw_uniform(rng) ** 4 / _SMALL_SHIFT_DIVISOR
    return max(1.0, math.floor(share * slack)) if problem.has_integral_times else share * slack


@inline
def draw_maintenance_relocation(
    problem: Problem,
    sequences: MachineSequences,
    rng: RngState,
    machine_index: int,
    remove_position: int,
    insert_position: int,
) -> Change:
    if draw_integer(rng, _RANDOM_OFFSET_PERIOD):
        offset = choose_window_offset(problem, sequences, machine_index, insert_position)
    else:
        offset = NO_DELAY if draw_integer(rng, 2) else 0.0
    return create_relocation(machine_index, remove_position, insert_position, MAINTENANCE, offset)


@subroutine
def draw_maintenance_shift(
    problem: Problem, sequences: MachineSequences, rng: RngState, machine_index: int, is_later: bool
) -> Change:
    """Shift maintenance or POWER_ON, by changing its `earliest_start` or by passing a job.

    Maintenance is removed when it passes the last job, and may be when it has no job to pass. Maintenance that the
    evaluator inserted becomes an item when it is shifted. So these moves also change the number of items.
    """
    if problem.benefits_from_late_start and (not problem.has_maintenance or draw_integer(rng, _POWER_ON_PERIOD) == 0):
        return _draw_power_on_shift(problem, sequences, rng, machine_index, is_later)
    machine = problem.machines[machine_index]
    if machine.interval == math.inf:
        return create_empty_change()
    items = sequences.items[machine_index]
    states = sequences.prefix_states[machine_index]
    end_position = sequences.end_positions[machine_index]
    position = states[1 + draw_integer(rng, end_position)].next_maintenance
    item = items[position]
    state = get_prefix_state(sequences, machine_index, position)
    if item.job == POWER_OFF:
        if not is_later and (
            is_final_maintenance_due(problem, state) or draw_integer(rng, _OPTIONAL_MAINTENANCE_PERIOD) == 0
        ):
            return draw_maintenance_relocation(problem, sequences, rng, machine_index, NO_INDEX, position - 1)
        return create_empty_change()
    remove_position = position if item.job == MAINTENANCE else NO_INDEX
    start = compute_maintenance_start(problem, machine, state, item.earliest_start if item.job == MAINTENANCE else 0.0)
    slack = state.window_start - start if is_later else start - state.time
    if is_later and slack <= 0 and problem.has_releases:  # a start after the window opens can only use idle time
        next_job = items[find_next_job(sequences, machine_index, position)].job
        slack = problem.jobs[next_job].release - start - machine.duration
        if slack <= 0:
            slack = states[end_position].idle_time - states[position].idle_time
    direction = 1 if is_later else -1
    if slack > 0 and draw_integer(rng, _REORDER_PERIOD):
        start += _draw_shift(problem, rng, slack) * direction
        offset = start - state.window_start if start > state.time else NO_DELAY
        return create_relocation(machine_index, remove_position, position, MAINTENANCE, offset)
    if remove_position != NO_INDEX and items[position + direction].job < 0 and draw_integer(rng, 2):
        return create_removal(machine_index, remove_position)
    insert_position = min(position + 2 if is_later else max(1, position - 1), end_position)
    return draw_maintenance_relocation(problem, sequences, rng, machine_index, remove_position, insert_position)


@inline
def _draw_power_on_shift(
    problem: Problem, sequences: MachineSequences, rng: RngState, machine_index: int, is_later: bool
) -> Change:
    first_item = sequences.items[machine_index, 1]
    state = get_prefix_state(sequences, machine_index, 1)
    states = sequences.prefix_states[machine_index]
    start = compute_maintenance_start(problem, problem.machines[machine_index], state, first_item.earliest_start)
    if first_item.job >= 0:
        start = compute_job_start(
            problem, unsigned(machine_index), state, first_item.job, first_item.earliest_start
        ).time
    if is_later:
        # A later start can remove the idle time up to some position, or the earliness of the first maintenance.
        position = 1 + draw_integer(rng, sequences.end_positions[machine_index])
        slack = max(states[position].idle_time - states[2].idle_time, 0.0)
        before_maintenance = states[states[1].next_maintenance]
        if problem.machines[machine_index].interval < math.inf and (slack == 0 or draw_integer(rng, 2)):
            slack = before_maintenance.window_start - before_maintenance.time
    else:
        slack = state.time
    if slack <= 0:
        return create_empty_change()
    shift = _draw_shift(problem, rng, slack)
    return create_relocation(machine_index, 0, 0, POWER_ON, start + shift if is_later else state.time - shift)


@subroutine
def reinsert_maintenance(problem: Problem, sequences: MachineSequences, rng: RngState, machine_index: int) -> Edit:
    """Shift one maintenance, and reinsert all later ones near the ends of their windows. The machine must have jobs.

    Each window depends on the previous maintenance, so single shifts would converge slowly, and could change the
    number of items only through much worse solutions.
    """
    machine = problem.machines[machine_index]
    items = sequences.items[machine_index]
    states = sequences.prefix_states[machine_index]
    end_position = sequences.end_positions[machine_index]
    scratch = sequences.scratch[0]
    first = 1 + draw_integer(rng, end_position - 1) * draw_integer(rng, 2)
    while items[first - 1].job >= 0:
        first -= 1
    state = get_prefix_state(sequences, machine_index, first)
    # The latest start of the next maintenance, as an offset from its window. The first is near its current offset.
    current = states[states[first].next_maintenance]
    max_offset = (
        current.time - current.window_start + machine.interval * (2 * draw_uniform(rng) - 1) * draw_uniform(rng)
    )
    end_time = states[end_position].time
    overrun = end_time / end_position * draw_uniform(rng) * draw_integer(rng, 2)
    later_max_offset = machine.window - machine.duration + overrun
    # From this time on, the maintenance that the evaluator adds after the last job is sufficient.
    last_insertion_time = end_time - machine.interval * draw_uniform(rng) ** 2
    item_count = 0
    for position in range(first, end_position):
        job_index = items[position].job
        if job_index == MAINTENANCE:
            continue
        start = compute_job_start(problem, unsigned(machine_index), state, job_index, items[position].earliest_start)
        duration = problem.modes[job_index, machine_index].duration
        end = add_working_time(problem.calendar, unsigned(machine_index), start, duration).time
        has_capacity = first + item_count + end_position - position + 2 < sequences.items.shape[1]
        if end > state.window_start + max_offset and states[position].time < last_insertion_time and has_capacity:
            scratch[item_count].job = MAINTENANCE
            scratch[item_count].earliest_start = choose_window_offset(problem, sequences, machine_index, position)
            state = append_item(problem, unsigned(machine_index), state, scratch[item_count])
            item_count += 1
            max_offset = later_max_offset
        scratch[item_count] = items[position]
        state = append_item(problem, unsigned(machine_index), state, scratch[item_count])
        item_count += 1
    return Edit(machine_index, first, end_position, item_count, 0)
