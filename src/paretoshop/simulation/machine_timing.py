"""Machine timing under side constraints: shifts, setups, maintenance and breakdowns.

Each machine has two calendars. Operations use the actual calendar, which includes breakdowns. Setups, maintenance and
terminals use the planned calendar, so that no rule can anticipate a breakdown.
"""

import math

from paretoshop.runtime.jit import inline, signed, subroutine
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.simulation import event_queue
from paretoshop.simulation.instance import Instance
from paretoshop.simulation.route_constraints import RouteConstraints
from paretoshop.simulation.state import JOB, MAINTENANCE, SETUP, SimulationState, log_event
from paretoshop.simulation.strict_maintenance import compute_lateness, find_maintenance_start, fit_operation
from paretoshop.timing import maintenance_windows
from paretoshop.timing.calendar_index import (
    CalendarIndex,
    CalendarPosition,
    add_working_time,
    compute_end_time,
    find_next_open_time,
    find_segment,
)
from paretoshop.timing.energy import meter_activity, meter_interval
from paretoshop.timing.setup_times import get_setup_time


@inline
def get_actual_calendar(instance: Instance, machine: int) -> int:
    """Return the id of the machine's actual calendar. The id of its planned calendar is `machine`."""
    return machine + len(instance.machines)


@inline
def reset_timelines(instance: Instance, state: SimulationState) -> None:
    for machine_index in range(len(state.timelines)):
        timeline = state.timelines[machine_index]
        spec = instance.machines[machine_index]
        timeline.busy_until = 0.0
        timeline.operation_start = 0.0
        timeline.operation_duration = 0.0
        timeline.operation_end = 0.0
        timeline.energy = 0.0
        timeline.cost = 0.0
        timeline.cache_valid_until = 0.0
        timeline.maintenance_start = -math.inf
        timeline.missed_count = 0
        timeline.missed_lateness = 0.0
        timeline.expected_lateness = 0.0
        timeline.is_excluded = False
        timeline.window_start = spec.last_end + spec.interval
        timeline.family = spec.family
        timeline.is_down = False
        timeline.is_processing = False


@inline
def _occupy_machine(
    instance: Instance,
    state: SimulationState,
    machine: int,
    calendar_id: int,
    time: float,
    duration: float,
    power: float,
) -> tuple[CalendarPosition, CalendarPosition]:
    """Schedule an activity at `time` or later, and meter its energy and that of the idle time before it."""
    timeline = state.timelines[machine]
    calendar = instance.calendar
    actual_calendar = get_actual_calendar(instance, machine)
    start = find_next_open_time(calendar, calendar_id, time)
    end = add_working_time(calendar, calendar_id, start, duration)
    idle_power = instance.machines[machine].idle_power * state.machines[machine].is_on
    if idle_power > 0 and start.time > timeline.busy_until:
        idle_start = find_next_open_time(calendar, actual_calendar, timeline.busy_until)
        idle_end = find_next_open_time(calendar, actual_calendar, start.time)
        idle_use = meter_interval(calendar, idle_power, idle_start, idle_end)
        timeline.energy += idle_use.energy
        timeline.cost += idle_use.cost
    use = meter_activity(calendar, power, duration, start, end)
    timeline.energy += use.energy
    timeline.cost += use.cost
    timeline.busy_until = end.time
    state.machines[machine].ready = end.time
    state.machines[machine].is_on = True
    timeline.cache_valid_until = 0.0
    return start, end


@subroutine
def _run_maintenance(instance: Instance, state: SimulationState, machine: int, not_before: float) -> None:
    timeline = state.timelines[machine]
    spec = instance.machines[machine]
    time = find_maintenance_start(instance, machine, timeline.window_start, max(timeline.busy_until, not_before))[0]
    lateness = compute_lateness(instance, machine, timeline.window_start, time) if spec.strict else 0.0
    if lateness > TIME_TOLERANCE:
        if timeline.missed_count == 0:
            timeline.first_missed_window = timeline.window_start
        timeline.last_missed_window = timeline.window_start
        timeline.missed_count += 1
        timeline.missed_lateness += lateness
    start, end = _occupy_machine(instance, state, machine, machine, time, spec.duration, spec.power)
    timeline.window_start = maintenance_windows.compute_next_window(
        spec.basis, timeline.window_start, end.time, spec.interval
    )
    timeline.maintenance_start = start.time
    log_event(state, machine, MAINTENANCE, 0, start.time, end.time)


@inline
def run_due_maintenance(instance: Instance, state: SimulationState, now: float, machine: int) -> None:
    """Run each maintenance whose window has opened by `now`. An idle machine's maintenance is evaluated lazily."""
    timeline = state.timelines[machine]
    basis = instance.machines[machine].basis
    while timeline.window_start <= now and not maintenance_windows.needs_more_processing(
        basis, timeline.window_start, timeline.busy_until
    ):
        _run_maintenance(instance, state, machine, 0.0)


@inline
def allocate_energy(state: SimulationState, machine: int, job: int) -> None:
    """Charge the machine's unallocated energy and cost to `job`."""
    timeline = state.timelines[machine]
    job_state = state.job_states[job]
    job_state.energy += timeline.energy
    job_state.cost += timeline.cost
    timeline.energy = 0.0
    timeline.cost = 0.0


@inline
def can_start(instance: Instance, state: SimulationState, now: float, machine: int) -> bool:
    """Return whether an idle machine is available at `now`. If not, mark it busy and schedule a wake-up event."""
    run_due_maintenance(instance, state, now, machine)
    free_at = find_next_open_time(
        instance.calendar, get_actual_calendar(instance, machine), max(now, state.timelines[machine].busy_until)
    ).time
    if free_at > now:
        state.machines[machine].is_busy = True
        event_queue.push_event(state.finishes, free_at, len(instance.jobs) + machine)
    return free_at <= now


@inline
def set_operation_times(
    instance: Instance, state: SimulationState, machine: int, start: CalendarPosition, end: CalendarPosition
) -> None:
    """Set the times of the operation in process. A dispatcher calls this again whenever the calendar changes."""
    timeline = state.timelines[machine]
    basis = instance.machines[machine].basis
    actual_calendar = get_actual_calendar(instance, machine)
    timeline.window_start = maintenance_windows.compute_window_after_job(
        instance.calendar,
        actual_calendar,
        basis,
        timeline.previous_window_start,
        timeline.previous_busy_until,
        start,
        end,
    )
    timeline.busy_until = end.time
    timeline.operation_end = end.time
    timeline.end_open_time = end.cumulative_open_time
    timeline.cache_valid_until = 0.0


@inline
def _delay_unsplittable(constraints: RouteConstraints | None, instance: Instance, mode: int, time: float) -> float:
    """Return `time`, or for an unsplittable `mode` the first time from then on at which it runs without a pause."""
    if constraints is None:
        return time
    return (
        _find_unbroken_start(instance.calendar, instance, mode, time)
        if constraints.modes[mode].is_unsplittable
        else time
    )


@subroutine
def _find_unbroken_start(calendar: CalendarIndex | None, instance: Instance, mode: int, time: float) -> float:
    if calendar is None:
        return time
    machine = signed(instance.modes[mode].machine)
    duration = instance.modes[mode].duration
    while True:
        start = find_next_open_time(calendar, machine, time)
        segment_end = calendar.segments[start.segment].end
        end = add_working_time(calendar, machine, start, duration)
        if end.time <= start.time + duration + TIME_TOLERANCE or segment_end == math.inf:
            return start.time
        time = segment_end


@inline
def schedule_operation(instance: Instance, state: SimulationState, now: float, job: int) -> float:
    """Schedule the job's operation, with any setup and maintenance before it, and return its end time."""
    job_state = state.job_states[job]
    calendar = instance.calendar
    machine = signed(job_state.machine)
    mode = instance.modes[job_state.mode]
    family = mode.family
    timeline = state.timelines[machine]
    spec = instance.machines[machine]
    setup = get_setup_time(instance.setups, machine, timeline.family, family)
    earliest_start = now
    maintenance_after_setup = False
    if spec.strict:
        timing = fit_operation(instance, machine, timeline.window_start, timeline.busy_until, now, setup, mode.duration)
        earliest_start = max(now, timing.earliest_start)
        maintenance_after_setup = timing.maintenance_after_setup
        timeline.expected_lateness = timing.lateness
        for _ in range(timing.maintenance_before_setup):
            _run_maintenance(instance, state, machine, now)
    if setup > 0:
        previous_end = timeline.busy_until
        start, end = _occupy_machine(instance, state, machine, machine, max(now, previous_end), setup, spec.idle_power)
        timeline.window_start = maintenance_windows.compute_window_after_pause(
            spec.basis, timeline.window_start, previous_end, end.time
        )
        log_event(state, machine, SETUP, job_state.operation, start.time, end.time)
    if maintenance_after_setup:
        _run_maintenance(instance, state, machine, now)
    while spec.firm and maintenance_windows.is_overdue(
        spec.basis,
        timeline.window_start,
        spec.window,
        timeline.busy_until,
        find_next_open_time(
            calendar,
            machine,
            _delay_unsplittable(instance.constraints, instance, job_state.mode, max(now, timeline.busy_until)),
        ).time,
    ):
        _run_maintenance(instance, state, machine, now)
    timeline.operation_start = _delay_unsplittable(
        instance.constraints, instance, job_state.mode, max(earliest_start, timeline.busy_until)
    )
    timeline.operation_duration = mode.duration
    timeline.family = family
    timeline.is_processing = True
    timeline.previous_busy_until = timeline.busy_until
    timeline.previous_window_start = timeline.window_start
    start, end = _occupy_machine(
        instance,
        state,
        machine,
        get_actual_calendar(instance, machine),
        timeline.operation_start,
        mode.duration,
        mode.power,
    )
    set_operation_times(instance, state, machine, start, end)
    log_event(state, machine, JOB, job_state.operation, start.time, end.time)
    allocate_energy(state, machine, job)
    return end.time


@inline
def _find_next_boundary(calendar: CalendarIndex | None, calendar_id: int, now: float) -> float:
    if calendar is None:
        return math.inf
    segment = calendar.segments[find_segment(calendar, calendar_id, now)]
    return segment.start if segment.start > now else segment.end


@subroutine
def _refresh_machine(instance: Instance, state: SimulationState, now: float, machine_index: int) -> None:
    """Update the machine's `ready` and `is_down`. A repair is expected to take its mean time from `now`."""
    machine = state.machines[machine_index]
    timeline = state.timelines[machine_index]
    calendar = instance.calendar
    actual_calendar = get_actual_calendar(instance, machine_index)
    if not timeline.is_processing:
        run_due_maintenance(instance, state, now, machine_index)
    free_at = timeline.busy_until
    next_open_time = find_next_open_time(calendar, machine_index, now).time
    timeline.cache_valid_until = min(
        _find_next_boundary(calendar, machine_index, now),
        _find_next_boundary(calendar, actual_calendar, now),
    )
    if instance.mean_repair_times[machine_index] > 0:
        timeline.is_down = next_open_time <= now < find_next_open_time(calendar, actual_calendar, now).time
        resume_time = now + instance.mean_repair_times[machine_index] * timeline.is_down
        if timeline.is_processing and timeline.busy_until > now:
            remaining_work = min(
                timeline.operation_duration,
                timeline.end_open_time - find_next_open_time(calendar, actual_calendar, now).cumulative_open_time,
            )
            free_at = compute_end_time(
                calendar, machine_index, max(resume_time, timeline.operation_start), max(remaining_work, 0.0)
            )
        elif timeline.is_down:
            free_at = max(free_at, resume_time)
    machine.ready = max(free_at, next_open_time) if next_open_time > now else free_at


@inline
def refresh_availability(instance: Instance, state: SimulationState, now: float) -> None:
    """Refresh every machine whose cached availability has expired, because a terminal may read any of them."""
    for machine_index in range(len(state.machines)):
        timeline = state.timelines[machine_index]
        if (
            now >= timeline.cache_valid_until
            or timeline.is_down
            or (now >= timeline.window_start and not timeline.is_processing)
        ):
            _refresh_machine(instance, state, now, machine_index)
