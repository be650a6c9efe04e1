"""The constraints of a valid schedule.

A constraint is a function from the whole `Timeline` to its violations, so it may span machines, as precedence and
resource capacity do. It computes a mask of the violating rows from the timeline's columns, and a message for each of
those. To add one, write such a function and list it in `CONSTRAINTS`. Those on one machine are here.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.model.calendar_extent import MAX_YEARS
from paretoshop.model.resources import NO_RESOURCE
from paretoshop.model.shop_index import NO_INDEX
from paretoshop.model.work_calendar import measure_open_times
from paretoshop.timing import maintenance_windows
from paretoshop.validation.resource_constraints import check_capacities, check_power_limit, check_resource_use
from paretoshop.validation.routing_constraints import check_completeness, check_precedence, check_unknown_waits
from paretoshop.validation.timeline import Timeline, list_rows
from paretoshop.validation.violations import Violation, create_violation, describe_activity

type Constraint = Callable[[Timeline], Iterator[Violation]]


def check_overlap(timeline: Timeline) -> Iterator[Violation]:
    """A machine performs one activity at a time, from time 0 on."""
    predecessors = timeline.find_previous(timeline.is_timed & (timeline.end >= timeline.previous_end))
    for row in list_rows(timeline.is_checked & (timeline.start < timeline.previous_end - timeline.tolerance)):
        if predecessors[row] != NO_INDEX:
            end = timeline.shop.clock.format_time(timeline.previous_end[row])
            problem = f"starts before {describe_activity(timeline, predecessors[row])} ends at {end}"
            yield create_violation(timeline, row, problem)
        elif not timeline.has_started[row]:
            yield create_violation(timeline, row, "starts before time 0")


def check_horizon(timeline: Timeline) -> Iterator[Violation]:
    """Activities end by the horizon, by their machine's permanent closure, and within the calendar's maximum extent."""
    horizon = timeline.shop.horizon
    format_time = timeline.shop.clock.format_time
    for row in list_rows(timeline.is_checked & (timeline.end > horizon + timeline.tolerance)):
        problem = f"ends at {format_time(timeline.end[row])}, past the horizon at {format_time(horizon)}"
        yield create_violation(timeline, row, problem)
    closure_times = np.array(timeline.shop_index.closure_times)[timeline.machine]
    is_past_closure = timeline.end > closure_times + timeline.tolerance
    for row in list_rows(timeline.is_checked & is_past_closure):
        problem = f"is not done when the machine closes for good at {format_time(closure_times[row])}"
        yield create_violation(timeline, row, problem)
    for row in list_rows(
        timeline.is_checked & ~is_past_closure & (timeline.end > timeline.shop_index.max_calendar_time)
    ):
        problem = f"ends more than {MAX_YEARS} years after the start, past the extent of calendars"
        yield create_violation(timeline, row, problem)


def check_durations(timeline: Timeline) -> Iterator[Violation]:
    """Jobs and maintenance run on an eligible machine, for the open time that the shop specifies."""
    has_no_duration = timeline.is_setup | timeline.is_reversed  # `check_setups` checks the total length of setups
    for row in list_rows(timeline.is_checked & has_no_duration & (timeline.end < timeline.start)):
        yield create_violation(timeline, row, "ends before it starts")
    is_measured = timeline.is_checked & ~has_no_duration
    for row in list_rows(is_measured & ~timeline.is_job & ~timeline.is_service):
        yield create_violation(timeline, row, f"is of the unknown kind {quote_value(timeline.table.kind[row])}")
    # `check_completeness` reports the other jobs.
    is_open_job = timeline.is_job & (timeline.operation != NO_INDEX) & ~timeline.is_done[timeline.operation]
    is_measured &= is_open_job | timeline.is_service
    for row in list_rows(is_measured & np.isnan(timeline.duration)):
        problem = "is on a machine that has no services" if timeline.is_service[row] else "cannot run on this machine"
        yield create_violation(timeline, row, problem)
    shortfalls = timeline.duration - measure_open_times(timeline.duration_start, timeline.end, timeline.calendars)
    for row in list_rows(is_measured & (abs(shortfalls) > timeline.tolerance)):
        if not _has_unknown_calendar(timeline, row):
            yield create_violation(timeline, row, _describe_shortfall(timeline, row, shortfalls[row]))


def _describe_shortfall(timeline: Timeline, row: int, shortfall: float) -> str:
    clock = timeline.shop.clock
    calendar = timeline.calendars[row]
    since, duration, open_time = timeline.duration_start[row], timeline.duration[row], timeline.open_time[row]
    problem = f"lasts {clock.format_duration(open_time)}, but takes {clock.format_duration(open_time + shortfall)}"
    expected_end = calendar.compute_work_end(since, duration)
    if timeline.shop_index.select_resources_with_hours(timeline.placements[row].choice.resources):
        if expected_end >= calendar.max_time:
            return f"{problem}, and its machine and resources are never open together for that long"
        return f"{problem} in which its machine and resources are open, until {clock.format_time(expected_end)}"
    if timeline.shop_index.calendar is None and expected_end == since + duration:
        return problem
    return f"{problem}, until {clock.format_time(expected_end)}"


def _has_unknown_calendar(timeline: Timeline, row: int) -> bool:
    """Return whether the working hours depend on a demand that `uses` does not meet, which is reported already."""
    return any(
        chosen == NO_RESOURCE and timeline.shop_index.select_resources_with_hours(demand.alternatives)
        for demand, chosen in zip(*timeline.placements[row].choice, strict=True)
    )


def check_splitting(timeline: Timeline) -> Iterator[Violation]:
    """A step that is not splittable fits into one open period of its machine and resources, as planned."""
    routes = timeline.shop.routes
    if routes.is_splittable is None:
        return
    ends = timeline.work_start + routes.remaining[timeline.mode]
    for row in list_rows(timeline.is_upcoming & (timeline.mode != NO_INDEX) & ~routes.is_splittable[timeline.mode]):
        period_end = timeline.planned_calendars[row].find_period_end(timeline.work_start.item(row))
        if ends[row] > period_end + timeline.tolerance[row]:
            problem = f"is not splittable, but must pause at {timeline.shop.clock.format_time(period_end)}"
            yield create_violation(timeline, row, problem)


def check_releases(timeline: Timeline) -> Iterator[Violation]:
    """No step starts before the release of its job."""
    releases = timeline.shop.jobs.release[timeline.job]
    for row in list_rows(timeline.is_upcoming & (timeline.work_start < releases - timeline.tolerance)):
        problem = f"starts before its release at {timeline.shop.clock.format_time(releases[row])}"
        yield create_violation(timeline, row, problem)


def check_maintenance(timeline: Timeline) -> Iterator[Violation]:
    """Maintenance whose window opens before the last job ends is scheduled, and follows its firm or strict rule."""
    yield from _check_firm_rule(timeline)
    yield from _check_strict_rule(timeline)
    for machine in timeline.machines:
        last_job_end = machine.last_job_end - timeline.shop_index.get_tolerance(machine.end_time)
        if maintenance_windows.is_maintenance_due(last_job_end, machine.window_start):
            window_start = timeline.shop.clock.format_time(machine.window_start)
            yield Violation(
                f"{machine.name}: the service whose window opens at {window_start} is missing", machine.name
            )


def _check_firm_rule(timeline: Timeline) -> Iterator[Violation]:
    machines = {machine.machine_index: machine for machine in timeline.machines}
    starts = timeline.work_start - timeline.tolerance
    window_ends = timeline.window_end
    for row in list_rows(timeline.is_upcoming & (starts > window_ends)):
        machine = machines[timeline.machine[row]]
        record = machine.record
        times = (timeline.window_start[row], record.window, timeline.previous_end[row], starts[row])
        if not (record.firm and maintenance_windows.is_overdue(record.basis, *times)):
            continue
        if machine.has_breakdowns and machine.calendar.compute_open_time(window_ends[row], starts[row]) == 0:
            continue  # a breakdown delayed the start
        problem = f"starts after an unserved window closed at {timeline.shop.clock.format_time(window_ends[row])}"
        yield create_violation(timeline, row, problem)


def _check_strict_rule(timeline: Timeline) -> Iterator[Violation]:
    clock = timeline.shop.clock
    for row in list_rows((timeline.deviation > timeline.tolerance) & ~timeline.is_reversed):
        if timeline.shop_index.machine_records[timeline.machine.item(row)].strict:
            window = f"{clock.format_time(timeline.window_start[row])} to {clock.format_time(timeline.window_end[row])}"
            deviation = clock.format_duration(timeline.deviation[row])
            yield create_violation(timeline, row, f"is strict, but misses its window from {window} by {deviation}")


def check_setups(timeline: Timeline) -> Iterator[Violation]:
    """The setups before each job add up to its sequence-dependent setup time, and every setup precedes a job."""
    format_duration = timeline.shop.clock.format_duration
    # A group is a job with the rows since the previous one. Its sum is NaN if a setup started before now.
    groups = (timeline.is_first | np.roll(timeline.is_job, 1)).cumsum()
    setup_times = np.where(timeline.is_setup, np.where(timeline.has_started, math.nan, timeline.open_time), 0.0)
    actual = np.bincount(groups, setup_times)[groups]
    required = timeline.required_setup_time
    is_mismatch = abs(actual - required) > 2 * timeline.tolerance  # both the start and the end may be rounded
    for row in list_rows(timeline.is_upcoming & is_mismatch):
        problem = f"needs a setup of {format_duration(required[row])}, but has {format_duration(actual[row])}"
        yield create_violation(timeline, row, problem)
    for machine in timeline.machines:
        last_row = machine.rows.stop - 1
        if not timeline.is_job[last_row] and actual[last_row] > 0:
            yield Violation(f"{machine.name}: the last setup leads to no job", machine.name)


def check_pins(timeline: Timeline) -> Iterator[Violation]:
    """Pinned steps have their pinned machine and start."""
    shop = timeline.shop
    if shop.routes.status is None:
        return
    machines = shop.routes.status["pinned_machine"][timeline.operation]
    for row in list_rows(timeline.is_upcoming & (machines != NO_INDEX) & (machines != timeline.machine)):
        yield create_violation(timeline, row, f"is pinned to {quote_value(shop.machines[machines[row]].name)}")
    starts = shop.routes.status["pinned_start"][timeline.operation]
    for row in list_rows(timeline.is_upcoming & (abs(timeline.work_start - starts) > timeline.tolerance)):
        yield create_violation(timeline, row, f"is pinned to start at {shop.clock.format_time(starts[row])}")


CONSTRAINTS: dict[str, Constraint] = {
    "completeness": check_completeness,
    "overlap": check_overlap,
    "horizon": check_horizon,
    "durations": check_durations,
    "splitting": check_splitting,
    "releases": check_releases,
    "precedence": check_precedence,
    "unknown waits": check_unknown_waits,
    "maintenance": check_maintenance,
    "setups": check_setups,
    "pins": check_pins,
    "resource use": check_resource_use,
    "capacities": check_capacities,
    "power limit": check_power_limit,
}


def find_violations(timeline: Timeline) -> list[str]:
    """Return the messages of all constraints: first those on the whole schedule, then by machine and activity."""
    violations = [violation for check_constraint in CONSTRAINTS.values() for violation in check_constraint(timeline)]
    machine_rows = timeline.list_machine_rows()

    def get_sort_key(violation: Violation) -> tuple[int, float]:
        if violation.machine is None:
            return -1, 0
        return machine_rows[violation.machine].start, math.inf if violation.row is None else violation.row

    return [violation.message for violation in sorted(violations, key=get_sort_key)]
