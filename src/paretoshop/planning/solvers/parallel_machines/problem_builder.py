"""Builds the `Problem` for a shop and its initial state."""

import math

import numpy as np

from paretoshop.errors import InfeasibleError, InputError, quote_value
from paretoshop.model.calendar_extent import build_calendar, estimate_extent
from paretoshop.model.kernel_data import (
    build_machine_records,
    build_setup_times,
    check_maintenance_count,
    require_price_at,
)
from paretoshop.model.shop import MAX_MODES, Shop
from paretoshop.planning.activity_rows import ACTIVITY_ROW
from paretoshop.planning.initial_state import InitialState, create_initial_state
from paretoshop.planning.limits import (
    MAX_MAINTENANCE_COUNT,
    EndLimit,
    find_end_limit,
    list_side_constraints,
    truncate_closures,
)
from paretoshop.planning.solvers.parallel_machines.measures import build_objective_matrix
from paretoshop.planning.solvers.parallel_machines.problem import JOB, MODE, Problem
from paretoshop.planning.solvers.parallel_machines.row_objectives import RowObjectives
from paretoshop.planning.solvers.parallel_machines.side_constraints import (
    INITIAL_MACHINE_STATE,
    INITIAL_MACHINE_STATE_WITH_TOTALS,
    JOB_CONSTRAINTS,
    NEW_JOB,
    SideConstraints,
    is_idle_time_useful,
)
from paretoshop.planning.solvers.parallel_machines.time_totals import needs_time_totals
from paretoshop.runtime.arrays import Floats, Ints, Records, create_records
from paretoshop.runtime.jit import Record
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE, TIME_TOLERANCE
from paretoshop.timing.calendar_index import CalendarIndex, find_next_open_time
from paretoshop.timing.earliest_ends import compute_earliest_ends
from paretoshop.timing.maintenance_windows import compute_window_after_pause
from paretoshop.timing.setup_times import SetupTimes

_MIN_AVAILABILITY = 0.05  # the share of open time that maintenance is assumed to leave for jobs


def create_problem(
    shop: Shop,
    objectives: tuple[str, ...],
    initial_state: InitialState | None = None,
    bounded_objectives: tuple[str, ...] = (),
) -> Problem:
    """The problem's jobs are `initial_state.free_operations`, in that order."""
    relevant_objectives = objectives + bounded_objectives
    initial_state = initial_state or create_initial_state(shop)
    modes = _build_modes(shop)[initial_state.free_operations]
    jobs = create_records(JOB, len(shop.jobs), release=shop.jobs.release, due=shop.jobs.due, weight=shop.jobs.weight)
    jobs = jobs[initial_state.free_operations]
    machines = build_machine_records(shop.plant)
    calendar = setups = side_constraints = None
    times = [shop.routes.remaining, *(machines[key] for key in ("interval", "window", "duration", "last_end"))]
    if list_side_constraints(shop, initial_state) or needs_time_totals(relevant_objectives):
        calendar, setups, side_constraints = _build_side_constraints(
            shop, initial_state, relevant_objectives, jobs, modes, machines
        )
        times += [calendar.segments["start"], calendar.segments["end"], setups.times]
        times += [side_constraints.initial_states["time"], side_constraints.initial_states["window_start"]]
    check_maintenance_count(shop, jobs["release"].max(initial=0.0), MAX_MAINTENANCE_COUNT)
    times += [jobs["release"], jobs["due"]]
    costs = [modes["energy"], jobs["weight"], *(machines[key] for key in ("idle_power", "power", "weight"))]
    has_releases = bool(jobs["release"].any())
    has_maintenance = any(machine.maintenance for machine in shop.machines)
    has_avoidable_idle_energy = (
        "energy" in relevant_objectives and bool(machines["idle_power"].any()) and not shop.on_from_start
    )
    return Problem(
        jobs=jobs,
        machines=machines,
        modes=modes,
        objective_matrix=build_objective_matrix(objectives),
        objective_count=len(objectives),
        on_from_start=shop.on_from_start,
        has_integral_times=_are_integral(times),
        has_integral_costs=_are_integral([*times, *costs]) and not shop.plant.tariff,
        has_releases=has_releases,
        has_maintenance=has_maintenance,
        benefits_from_late_start=(
            has_avoidable_idle_energy
            and (has_releases or has_maintenance)
            and not is_idle_time_useful(side_constraints)
        ),
        calendar=calendar,
        setups=setups,
        side_constraints=side_constraints,
    )


def _are_integral(columns: list[Floats]) -> bool:
    return all((column == np.floor(column)).all() for column in columns)


def _build_modes(shop: Shop) -> Records:
    shape = (len(shop.jobs), len(shop.machines))
    if math.prod(shape) > MAX_MODES:
        raise InputError(f"jobs times machines may be {MAX_MODES:,} at most in a plan, not {math.prod(shape):,}")
    routes = shop.routes
    modes = create_records(MODE, shape, duration=math.inf)
    eligible = (routes.get_mode_operations(), routes.machine)
    modes["duration"][eligible] = routes.remaining
    modes["energy"][eligible] = routes.remaining * routes.power * shop.clock.energy_factor
    return modes


def _build_side_constraints(
    shop: Shop,
    initial_state: InitialState,
    objectives: tuple[str, ...],
    jobs: Records,
    modes: Records,
    machines: Records,
) -> tuple[CalendarIndex, SetupTimes, SideConstraints]:
    """Also restricts the releases in `jobs` and the durations in `modes` to what pins and end limits allow."""
    require_price_at(shop.plant, initial_state.now or 0.0)
    setups = build_setup_times(shop.plant)
    _apply_pins(shop, initial_state, jobs["release"], modes["duration"])
    extent = _estimate_calendar_extent(shop, initial_state, jobs, modes["duration"], machines, setups)
    calendar = build_calendar(truncate_closures(shop.plant, extent), 0.0, extent).calendar_index
    state_type = INITIAL_MACHINE_STATE_WITH_TOTALS if needs_time_totals(objectives) else INITIAL_MACHINE_STATE
    initial_states = _build_initial_states(calendar, initial_state, machines, state_type)
    if needs_time_totals(objectives):
        _add_constant_terms(shop, initial_state, calendar, jobs, initial_states[0])
    has_weekly_tariff = bool(shop.plant.tariff and shop.plant.tariff.weekly)
    end_limit = find_end_limit(shop, objectives, initial_state.now)
    initial_states["end_limit"] = [
        min(
            end_limit.time,
            machine.calendar.find_permanent_closure(shop.clock),
            extent if has_weekly_tariff or machine.calendar.shifts else math.inf,
        )
        for machine in shop.machines
    ]
    _remove_infeasible_modes(
        shop,
        end_limit,
        initial_state.free_operations,
        calendar,
        initial_states["end_limit"],
        jobs["release"],
        modes["duration"],
        machines,
    )
    side_constraints = SideConstraints(
        jobs=_build_job_constraints(shop, initial_state),
        initial_states=initial_states,
        frozen_until=float(initial_state.frozen_until),
        tolerance=float(initial_state.tolerance),
        max_moves=math.inf,
        benefits_from_idle_time="cost" in objectives or initial_state.now is not None,
        has_setups=bool(setups.times.any()),
    )
    return calendar, setups, side_constraints


def _build_job_constraints(shop: Shop, initial_state: InitialState) -> Records:
    records = create_records(JOB_CONSTRAINTS, len(shop.jobs), family=shop.jobs.families, earlier_machine=NEW_JOB)
    records["pinned_start"] = np.nan_to_num(initial_state.pinned_start + shop.clock.resolution, nan=math.inf)
    machine_indices = {machine.name: index for index, machine in enumerate(shop.machines)}
    if earlier_activities := {activity.job: activity for activity in initial_state.movable_activities}:
        for job_index in initial_state.free_operations.tolist():
            if activity := earlier_activities.get(shop.jobs.names[job_index]):
                records[job_index].earlier_machine = machine_indices.get(activity.machine, len(machine_indices))
                records[job_index].earlier_start = activity.start
    return records[initial_state.free_operations]


def _apply_pins(shop: Shop, initial_state: InitialState, release: Floats, duration: Floats) -> None:
    """Restrict `release` and `duration` in place to the pins and the frozen period."""
    for row, job_index in enumerate(initial_state.free_operations.tolist() if initial_state.job_progress else ()):
        if progress := initial_state.job_progress.get(job_index):  # the wait after a step that is no longer listed
            release[row] = max(release[row], progress.ready_time)
    _require_feasible_pins(shop, initial_state, release, duration)
    pinned_start = initial_state.pinned_start[initial_state.free_operations]
    pinned_machine = initial_state.pinned_machine[initial_state.free_operations, None]
    release[:] = np.where(np.isnan(pinned_start), np.maximum(release, initial_state.frozen_until), pinned_start)
    duration[(pinned_machine >= 0) & (pinned_machine != np.arange(len(shop.machines)))] = math.inf


def _require_feasible_pins(shop: Shop, initial_state: InitialState, release: Floats, duration: Floats) -> None:
    errors = []
    for row, job_index in enumerate(initial_state.free_operations.tolist()):
        machine_index = initial_state.pinned_machine[job_index]
        start = initial_state.pinned_start[job_index]
        name = shop.jobs.names[job_index]
        if machine_index >= 0 and duration[row, machine_index] == math.inf:
            machine_name = quote_value(shop.machines[machine_index].name)
            errors.append(f"job {quote_value(name)} is pinned to {machine_name}, which cannot run it")
        earliest_start = max(release[row], initial_state.now or 0.0)
        if start < earliest_start - shop.clock.resolution - TIME_TOLERANCE:
            errors.append(
                f"job {quote_value(name)} is pinned to {shop.clock.format_time(start)}, "
                f"but cannot start before {shop.clock.format_time(earliest_start)}"
            )
    if errors:
        raise InputError(*errors)


def _estimate_calendar_extent(
    shop: Shop, initial_state: InitialState, jobs: Records, duration: Floats, machines: Records, setups: SetupTimes
) -> float:
    """Allow twice the time in which any machine could process all its eligible jobs."""
    workload = np.where(duration < math.inf, duration + setups.times.max(), 0.0).sum(axis=0)
    open_share = np.array([machine.calendar.open_share for machine in shop.machines])
    maintenance_share = machines["duration"] / open_share / (machines["interval"] + machines["duration"])
    available_share = open_share * np.maximum(_MIN_AVAILABILITY, 1 - maintenance_share)
    closures = [machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines]
    downtime = [
        sum(end - max(start, 0) for start, end in machine.calendar.downtime if 0 < end <= closure)
        for machine, closure in zip(shop.machines, closures, strict=True)
    ]
    last_release = jobs["release"].max(initial=initial_state.frozen_until)
    last_ready_time = max(last_release, *(history.end_time for history in initial_state.machine_histories), 0.0)
    return estimate_extent(shop.plant, last_ready_time, (2 * workload / available_share + downtime).max())


def _build_initial_states(
    calendar: CalendarIndex, initial_state: InitialState, machines: Records, state_type: np.dtype
) -> Records:
    states = create_records(
        state_type,
        len(machines),
        window_start=machines["last_end"] + machines["interval"],
        family=machines["family"],
        last_job_end=-math.inf,
    )
    for state, history, machine in zip(states, initial_state.machine_histories, machines, strict=False):
        state.time = max(history.end_time, initial_state.now or 0.0)
        state.is_used = history.is_used
        state.family = history.family
        state.window_start = compute_window_after_pause(
            machine.basis, history.window_start, history.end_time, state.time
        )
        state.last_job_end = history.last_job_end
        for name in ("job_tardiness", "service_deviation", "energy", "late_jobs", "cost"):
            state[name] = history.totals[name]
    for machine_index, state in enumerate(states):
        position = find_next_open_time(calendar, machine_index, state.time)
        state.cumulative_open_time = position.cumulative_open_time
        state.cumulative_price = position.cumulative_price
        state.segment = position.segment
    return states


def _add_constant_terms(
    shop: Shop, initial_state: InitialState, calendar: CalendarIndex, jobs: Records, state: Record
) -> None:
    """Add to one machine's `state` the flowtime and setup time that the evaluator does not see."""
    fixed = RowObjectives(shop, initial_state, calendar).compute_values(np.empty(0, ACTIVITY_ROW))
    release_delays = jobs["release"] - shop.jobs.release[initial_state.free_operations]  # from pins and the freeze
    state.flowtime = fixed["flowtime"] + jobs["weight"] @ release_delays
    state.setup_time = fixed["setup_time"]


def _remove_infeasible_modes(
    shop: Shop,
    end_limit: EndLimit,
    free_jobs: Ints,
    calendar: CalendarIndex,
    machine_limits: Floats,
    release: Floats,
    duration: Floats,
    machines: Records,
) -> None:
    """Set `duration` to infinity where a job ends too late on an empty machine, or exceeds a strict interval."""
    ends = np.empty(duration.shape)
    compute_earliest_ends(calendar, release.copy(), duration.copy(), ends)
    max_gap = machines["interval"] + machines["window"] - machines["duration"] + np.maximum(machines["last_end"], 0)
    is_too_long = machines["strict"] & (duration > max_gap + ROUNDING_TOLERANCE)
    is_infeasible = is_too_long | (ends > machine_limits + ROUNDING_TOLERANCE)
    format_time = shop.clock.format_time
    errors = []
    causes: tuple[str, ...] = ()
    for row in np.flatnonzero((is_infeasible | (duration == math.inf)).all(axis=1)).tolist():
        machine_index = int(np.where(duration[row] < math.inf, ends[row], math.inf).argmin())
        name = quote_value(shop.machines[machine_index].name)
        if is_too_long[row, machine_index]:
            reason = f"it is longer than the time between two strict services on {name}"
        elif machine_limits[machine_index] < end_limit.time:
            closure = format_time(machine_limits[machine_index])
            reason = f"{name} is closed from {closure}, and no other machine can finish it"
        else:
            causes = end_limit.causes
            end = format_time(ends[row, machine_index])
            reason = f"even alone it ends at {end}, past {end_limit.name} at {format_time(end_limit.time)}"
        errors.append(f"job {quote_value(shop.jobs.names[free_jobs[row]])} cannot be planned: {reason}")
    if errors:
        raise InfeasibleError(*causes, *errors)
    duration[is_infeasible] = math.inf
