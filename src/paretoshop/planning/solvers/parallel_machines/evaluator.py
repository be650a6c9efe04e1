"""Machine transitions: the state after appending one item to a sequence.

Mandatory activities need no item. The evaluator inserts setups, maintenance that must precede a job, and
maintenance that is due after the last job. So every solution decodes to a valid plan, apart from its `violation`.
"""

import math

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.machine_state import NO_EXTENDED_STATE, ExtendedState, MachineState
from paretoshop.planning.solvers.parallel_machines.problem import ActivityLog, Problem, has_side_constraints
from paretoshop.planning.solvers.parallel_machines.side_constraints import (
    SideConstraints,
    clip_violation,
    compute_displacement,
    compute_overrun,
    get_family,
    get_frozen_until,
    get_initial_machine_state,
)
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY, POWER_OFF
from paretoshop.planning.solvers.parallel_machines.time_totals import TimeTotals, add_to_totals
from paretoshop.runtime.jit import Record, copy_function, inline, subroutine, unsigned
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.timing import maintenance_windows
from paretoshop.timing.calendar_index import (
    CalendarPosition,
    add_working_time,
    find_next_open_time,
    find_next_open_time_near,
    subtract_working_time,
)
from paretoshop.timing.energy import compute_energy_cost, get_idle_power, meter_activity, meter_interval
from paretoshop.timing.setup_times import get_setup_time

MAX_CONSECUTIVE_MAINTENANCE = 4  # strict ones, inserted in search of a gap that is long enough for a job
_MIN_DURATION = 1e-300  # as a divisor


@inline
def _log_activity(
    log: ActivityLog | None,
    machine_index: int,
    job_index: int,
    is_setup: bool,
    start: CalendarPosition,
    end: CalendarPosition,
    window_start: float,
    deviation: float,
) -> None:
    if log is not None:
        if log.row_count[0] < len(log.rows):
            row = log.rows[log.row_count[0]]
            row.machine = machine_index
            row.job = job_index
            row.is_setup = is_setup
            row.start = start.time
            row.end = end.time
            row.window_start = window_start
            row.deviation = deviation
        log.row_count[0] += 1


@inline
def get_basis(problem: Problem, machine: Record) -> int:
    return machine.basis if has_side_constraints(problem) else maintenance_windows.ELAPSED


@inline
def has_strict_maintenance(problem: Problem, machine: Record) -> bool:
    return has_side_constraints(problem) and machine.strict


@inline
def get_calendar_position(problem: Problem, state: MachineState) -> CalendarPosition:
    open_time = state.extended.cumulative_open_time if has_side_constraints(problem) else state.time
    return CalendarPosition(state.time, open_time, state.extended.cumulative_price, state.extended.segment)


@inline
def _advance_extended_state(
    previous: ExtendedState, end: CalendarPosition, activity_start: float, cost: float, violation: float
) -> ExtendedState:
    """Return the extended state after an activity that is not a job."""
    return ExtendedState(
        end.cumulative_open_time,
        end.cumulative_price,
        end.segment,
        activity_start,
        previous.last_job_end,
        previous.family,
        cost,
        previous.moved,
        violation,
    )


@inline
def power_on_machine(problem: Problem, machine_index: int, earliest_start: float) -> MachineState:
    machine = problem.machines[machine_index]
    state = get_initial_machine_state(problem.side_constraints, machine_index, machine)
    if state.is_used or earliest_start <= state.time:
        return state
    window_start = maintenance_windows.compute_window_after_pause(
        get_basis(problem, machine), state.window_start, state.time, earliest_start
    )
    position = find_next_open_time(problem.calendar, machine_index, earliest_start)
    previous = state.extended
    extended = NO_EXTENDED_STATE
    if has_side_constraints(problem):
        extended = _advance_extended_state(
            previous, position, previous.activity_start, previous.cost, previous.violation
        )
    return MachineState(earliest_start, window_start, False, 0.0, 0.0, 0.0, 0.0, extended, state.totals)


@inline
def _add_idle_energy(
    problem: Problem, machine: Record, state: MachineState, until: CalendarPosition
) -> tuple[float, float]:
    """Return the cumulative energy and cost after idling up to `until`."""
    power = get_idle_power(machine.idle_power, state.is_used, problem.on_from_start)
    use = meter_interval(problem.calendar, power, get_calendar_position(problem, state), until)
    return state.energy + use.energy, state.extended.cost + use.cost


@inline
def compute_maintenance_start(problem: Problem, machine: Record, state: MachineState, window_offset: float) -> float:
    if has_strict_maintenance(problem, machine):
        window_offset = min(max(window_offset, 0.0), machine.window - machine.duration)
    if maintenance_windows.needs_more_processing(get_basis(problem, machine), state.window_start, state.time):
        window_offset = NO_DELAY  # idle time does not bring this window closer
    start = max(state.time, state.window_start + window_offset)
    # A strict window can close within the frozen period, so the freeze does not defer that maintenance.
    if has_side_constraints(problem) and not machine.strict:
        return max(start, get_frozen_until(problem.side_constraints))
    return start


def _append_maintenance(problem: Problem, machine_index: int, state: MachineState, time: float) -> MachineState:
    machine = problem.machines[machine_index]
    calendar = problem.calendar
    basis = get_basis(problem, machine)
    start = find_next_open_time(calendar, machine_index, time)
    end = add_working_time(calendar, machine_index, start, machine.duration)
    deviation = maintenance_windows.compute_deviation(
        calendar, machine_index, basis, state.window_start, machine.window, state.time, start.time, end.time
    )
    energy, cost = _add_idle_energy(problem, machine, state, start)
    use = meter_activity(calendar, machine.power, machine.duration, start, end)
    violation = state.extended.violation + (clip_violation(deviation) if machine.strict else 0.0)
    extended = _advance_extended_state(state.extended, end, start.time, cost + use.cost, violation)
    _log_activity(problem.log, machine_index, MAINTENANCE, False, start, end, state.window_start, deviation)
    return MachineState(
        end.time,
        maintenance_windows.compute_next_window(basis, state.window_start, end.time, machine.interval),
        True,
        state.job_tardiness,
        state.service_deviation + machine.weight * deviation,
        energy + use.energy,
        state.late_jobs,
        extended if has_side_constraints(problem) else NO_EXTENDED_STATE,
        state.totals,
    )


_append_maintenance_inline = inline(_append_maintenance)
_append_maintenance_subroutine = subroutine(copy_function(_append_maintenance))


@inline
def _dispatch_maintenance(
    side_constraints: SideConstraints | None, problem: Problem, machine_index: int, state: MachineState, time: float
) -> MachineState:
    """With side constraints, the code is too long to be inlined into every caller."""
    if side_constraints is None:
        return _append_maintenance_inline(problem, machine_index, state, time)
    return _append_maintenance_subroutine(problem, machine_index, state, time)


@inline
def append_maintenance(problem: Problem, machine_index: int, state: MachineState, time: float) -> MachineState:
    return _dispatch_maintenance(problem.side_constraints, problem, unsigned(machine_index), state, time)


@inline
def _append_setup(
    problem: Problem, machine_index: int, state: MachineState, job_index: int, ready: CalendarPosition, duration: float
) -> MachineState:
    """The setup ends at `ready`, or as soon after it as possible."""
    machine = problem.machines[machine_index]
    calendar = problem.calendar
    start = ready
    if ready.cumulative_open_time > state.extended.cumulative_open_time:
        start = find_next_open_time(
            calendar, machine_index, max(state.time, get_frozen_until(problem.side_constraints))
        )
        if ready.cumulative_open_time - duration > start.cumulative_open_time:
            start = subtract_working_time(calendar, machine_index, ready, duration)
    end = add_working_time(calendar, machine_index, start, duration)
    energy, cost = _add_idle_energy(problem, machine, state, start)
    use = meter_activity(calendar, machine.idle_power, duration, start, end)
    _log_activity(problem.log, machine_index, job_index, True, start, end, 0.0, 0.0)
    return MachineState(
        end.time,
        maintenance_windows.compute_window_after_pause(machine.basis, state.window_start, state.time, end.time),
        True,
        state.job_tardiness,
        state.service_deviation,
        energy + use.energy,
        state.late_jobs,
        _advance_extended_state(state.extended, end, start.time, cost + use.cost, state.extended.violation),
        add_to_totals(state.totals, TimeTotals(0.0, duration, 0.0)),
    )


@inline
def compute_job_start(
    problem: Problem, machine_index: int, state: MachineState, job_index: int, earliest_start: float
) -> CalendarPosition:
    """Ignores any setup or maintenance that must precede the job."""
    ready = max(state.time, max(problem.jobs[job_index].release, earliest_start))
    return find_next_open_time_near(problem.calendar, machine_index, get_calendar_position(problem, state), ready)


@inline
def get_required_setup_time(problem: Problem, machine_index: int, state: MachineState, job_index: int) -> float:
    family = get_family(problem.side_constraints, job_index)
    return get_setup_time(problem.setups, machine_index, state.extended.family, family)


@inline
def is_firm_maintenance_overdue(problem: Problem, machine: Record, state: MachineState, job_start: float) -> bool:
    return machine.firm & maintenance_windows.is_overdue(
        get_basis(problem, machine), state.window_start, machine.window, state.time, job_start
    )


@inline
def append_job(
    problem: Problem, machine_index: int, state: MachineState, job_index: int, start: CalendarPosition
) -> MachineState:
    machine = problem.machines[machine_index]
    mode = problem.modes[job_index, machine_index]
    job = problem.jobs[job_index]
    calendar = problem.calendar
    end = add_working_time(calendar, machine_index, start, mode.duration)
    tardiness = max(0.0, end.time - job.due)
    energy, cost = _add_idle_energy(problem, machine, state, start)
    extended = NO_EXTENDED_STATE
    if has_side_constraints(problem):
        cost += compute_energy_cost(calendar, mode.energy, start, end) / max(mode.duration, _MIN_DURATION)
        moved, pin_delay = compute_displacement(problem.side_constraints, machine_index, job_index, start.time)
        extended = ExtendedState(
            end.cumulative_open_time,
            end.cumulative_price,
            end.segment,
            start.time,
            end.time,
            get_family(problem.side_constraints, job_index),
            cost,
            state.extended.moved + moved,
            state.extended.violation + pin_delay,
        )
    _log_activity(problem.log, machine_index, job_index, False, start, end, 0.0, 0.0)
    return MachineState(
        end.time,
        maintenance_windows.compute_window_after_job(
            calendar, machine_index, get_basis(problem, machine), state.window_start, state.time, start, end
        ),
        True,
        state.job_tardiness + job.weight * tardiness,
        state.service_deviation,
        energy + mode.energy,
        state.late_jobs + (tardiness > ROUNDING_TOLERANCE),
        extended,
        add_to_totals(state.totals, TimeTotals(job.weight * (end.time - job.release), 0.0, job.weight)),
    )


@subroutine
def _would_miss_window(
    problem: Problem,
    machine_index: int,
    state: MachineState,
    job_index: int,
    start: CalendarPosition,
    setup_time: float,
) -> bool:
    setup_delay = max(0.0, state.extended.cumulative_open_time + setup_time - start.cumulative_open_time)
    duration = problem.modes[job_index, machine_index].duration + setup_delay
    end = add_working_time(problem.calendar, machine_index, start, duration)
    return maintenance_windows.must_precede_work(
        problem.calendar, machine_index, problem.machines[machine_index], state.window_start, state.time, end
    )


@inline
def append_job_item(
    problem: Problem, machine_index: int, state: MachineState, job_index: int, earliest_start: float
) -> MachineState:
    """Append the job together with the maintenance and the setup that must precede it."""
    machine = problem.machines[machine_index]
    setup_time = get_required_setup_time(problem, machine_index, state, job_index)
    attempts_left = MAX_CONSECUTIVE_MAINTENANCE
    while True:
        start = compute_job_start(problem, machine_index, state, job_index, earliest_start)
        if is_firm_maintenance_overdue(problem, machine, state, start.time) or (
            has_strict_maintenance(problem, machine)
            and attempts_left > 0
            and _would_miss_window(problem, machine_index, state, job_index, start, setup_time)
        ):
            # Maintenance before the job is ready does not delay it, so it does not count as an attempt.
            if start.cumulative_open_time <= state.extended.cumulative_open_time:
                attempts_left -= 1
            time = compute_maintenance_start(problem, machine, state, 0.0)
            state = append_maintenance(problem, machine_index, state, time)
        elif has_side_constraints(problem) and setup_time > 0:
            state = _append_setup(problem, machine_index, state, job_index, start, setup_time)
            setup_time = 0.0
            attempts_left = 1
        else:
            return append_job(problem, machine_index, state, job_index, start)


@inline
def _get_last_job_end(problem: Problem, state: MachineState) -> float:
    if has_side_constraints(problem):
        return state.extended.last_job_end
    return state.time if state.is_used else -math.inf


@inline
def is_final_maintenance_due(problem: Problem, state: MachineState) -> bool:
    return maintenance_windows.is_maintenance_due(_get_last_job_end(problem, state), state.window_start)


@inline
def power_off_machine(problem: Problem, machine_index: int, state: MachineState) -> MachineState:
    last_job_end = _get_last_job_end(problem, state)
    while maintenance_windows.is_maintenance_due(last_job_end, state.window_start):
        time = compute_maintenance_start(problem, problem.machines[machine_index], state, NO_DELAY)
        state = append_maintenance(problem, machine_index, state, time)
    previous = state.extended
    overrun = compute_overrun(problem.side_constraints, machine_index, state.time) if state.is_used else 0.0
    position = CalendarPosition(state.time, previous.cumulative_open_time, previous.cumulative_price, previous.segment)
    return MachineState(
        max(last_job_end, 0.0),
        state.window_start,
        state.is_used,
        state.job_tardiness,
        state.service_deviation,
        state.energy,
        state.late_jobs,
        _advance_extended_state(
            previous, position, previous.activity_start, previous.cost, previous.violation + overrun
        ),
        state.totals,
    )


@inline
def append_item(problem: Problem, machine_index: int, state: MachineState, item: Record) -> MachineState:
    if item.job >= 0:
        return append_job_item(problem, machine_index, state, item.job, item.earliest_start)
    if item.job == MAINTENANCE:
        time = compute_maintenance_start(problem, problem.machines[machine_index], state, item.earliest_start)
        return append_maintenance(problem, machine_index, state, time)
    if item.job == POWER_OFF:
        return power_off_machine(problem, machine_index, state)
    return power_on_machine(problem, machine_index, item.earliest_start)
