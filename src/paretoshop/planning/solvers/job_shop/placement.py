"""Finds the earliest interval for one activity, given calendars and the resources that are already reserved."""

import math
from typing import NamedTuple

from paretoshop.planning.solvers.job_shop.graph import NO_BLOCKER
from paretoshop.planning.solvers.job_shop.problem import NO_CALENDAR, Resources
from paretoshop.planning.solvers.job_shop.resource_profile import (
    NO_CONFLICT,
    OPERATION_ROW,
    Profile,
    find_conflict_end,
    reserve_interval,
    reserve_open_time,
)
from paretoshop.runtime.jit import Record, inline, signed, subroutine, unsigned
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.timing.calendar_index import (
    CalendarIndex,
    CalendarPosition,
    add_working_time,
    find_next_open_time,
    find_next_open_time_near,
)

PLANNED_TOLERANCE = 100 * TIME_TOLERANCE


class Work(NamedTuple):
    """An operation, a setup or maintenance."""

    machine: int
    duration: float
    extra_power: float
    is_splittable: bool
    requirement: int
    choice_row: int  # of `Profile.choices`
    switch_on_power: float  # the machine's idle power if it is still off; otherwise 0
    planned_end: float
    keeps_choices: bool  # unless they are never available


class Placement(NamedTuple):
    start: CalendarPosition
    end: CalendarPosition
    calendar_index: int  # of the positions: the machine's, intersected with the working hours of its resources
    blocker: int
    is_feasible: bool  # otherwise the resources are never available, and the interval ignores them


@inline
def _find_open_interval(
    calendar: CalendarIndex, calendar_index: int, work: Work, start: CalendarPosition
) -> tuple[CalendarPosition, CalendarPosition]:
    end = add_working_time(calendar, calendar_index, start, work.duration)
    while not work.is_splittable and end.time - start.time > work.duration + TIME_TOLERANCE:
        start = find_next_open_time(calendar, calendar_index, calendar.segments[unsigned(start.segment)].end)
        end = add_working_time(calendar, calendar_index, start, work.duration)
    return start, end


@inline
def get_demand(resources: Resources, work: Work, index: int) -> Record:
    return resources.demands[unsigned(resources.requirements[unsigned(work.requirement)].first_demand + index)]


@inline
def get_demand_count(resources: Resources, work: Work) -> int:
    return signed(resources.requirements[unsigned(work.requirement)].demand_count)


@inline
def get_chosen_resource(resources: Resources, profile: Profile, work: Work, index: int) -> int:
    choice = profile.choices[unsigned(work.choice_row), unsigned(index)]
    return signed(resources.alternatives[unsigned(get_demand(resources, work, index).first_alternative + choice)])


@inline
def _get_holding_calendar(resources: Resources, resource: int, calendar_index: int) -> int:
    """A resource without working hours is also held while the work pauses."""
    return NO_CALENDAR if resources.resources[unsigned(resource)].hours_index == NO_CALENDAR else calendar_index


@inline
def _find_first_conflict(
    calendar: CalendarIndex,
    resources: Resources,
    profile: Profile,
    work: Work,
    calendar_index: int,
    start: float,
    end: float,
) -> float:
    """Check each demand, then the power of the work, then the idle power for as long as the machine may stay on."""
    demand_count = get_demand_count(resources, work)
    power_check_count = resources.has_power * (2 if work.switch_on_power > 0 else 1)
    for index in range(demand_count + power_check_count):
        resource = len(resources.resources) - 1
        holding_calendar = calendar_index
        amount = work.switch_on_power + max(work.extra_power, 0.0)
        if index < demand_count:
            resource = get_chosen_resource(resources, profile, work, index)
            holding_calendar = _get_holding_calendar(resources, resource, calendar_index)
            amount = get_demand(resources, work, index).amount
            for other in range(index):
                if get_chosen_resource(resources, profile, work, other) == resource:
                    amount += get_demand(resources, work, other).amount
        elif index > demand_count:
            holding_calendar = NO_CALENDAR
            amount = work.switch_on_power
            end = math.inf
        if amount > 0:
            conflict_end = find_conflict_end(
                calendar, resources, profile, resource, holding_calendar, start, end, amount
            )
            if conflict_end != NO_CONFLICT:
                return conflict_end
    return NO_CONFLICT


@inline
def _place_with_choices(
    calendar: CalendarIndex, resources: Resources, profile: Profile, work: Work, ready: float, max_end: float
) -> Placement:
    """The result is infeasible unless it ends before `max_end`."""
    calendar_index = work.machine
    for index in range(get_demand_count(resources, work)):
        hours_index = resources.resources[unsigned(get_chosen_resource(resources, profile, work, index))].hours_index
        if hours_index != NO_CALENDAR:
            calendar_index = signed(resources.work_calendars[unsigned(calendar_index), unsigned(hours_index)])
    profile.state[0].blocker = NO_BLOCKER
    while True:
        position = find_next_open_time(calendar, calendar_index, ready)
        start, end = _find_open_interval(calendar, calendar_index, work, position)
        ready = math.inf
        if end.time < max_end:
            ready = _find_first_conflict(calendar, resources, profile, work, calendar_index, start.time, end.time)
        if ready == NO_CONFLICT or ready == math.inf:
            return Placement(start, end, calendar_index, profile.state[0].blocker, ready == NO_CONFLICT)


@subroutine
def _place_with_resources(
    calendar: CalendarIndex, resources: Resources, profile: Profile, work: Work, unconstrained: Placement
) -> Placement:
    """Start from the given choices, and change one at a time while that gives an earlier end."""
    choices = profile.choices[unsigned(work.choice_row)]
    best = Placement(unconstrained.start, unconstrained.end, work.machine, NO_BLOCKER, False)
    acceptable_end = math.inf if work.keeps_choices else unconstrained.end.time
    if work.choice_row == OPERATION_ROW:
        acceptable_end = max(acceptable_end, profile.state[0].acceptable_end)
    max_end = math.inf
    index = 0
    best_choice = choices[0]
    tried_count = 0
    while True:
        placement = _place_with_choices(calendar, resources, profile, work, unconstrained.start.time, max_end)
        if placement.is_feasible:
            best = placement
            best_choice = choices[index]
            max_end = placement.end.time - TIME_TOLERANCE
            if max_end <= acceptable_end or abs(placement.end.time - work.planned_end) <= PLANNED_TOLERANCE:
                return best
        tried_count += 1
        while index < get_demand_count(resources, work):
            if tried_count < get_demand(resources, work, index).alternative_count:
                break
            choices[index] = best_choice
            index += 1
            best_choice = choices[min(index, len(choices) - 1)]
            tried_count = 1
        if index == get_demand_count(resources, work):
            return best
        choices[index] = (choices[index] + 1) % get_demand(resources, work, index).alternative_count


@inline
def place_work(
    calendar: CalendarIndex,
    resources: Resources | None,
    profile: Profile,
    work: Work,
    hint: CalendarPosition,
    ready: float,
) -> Placement:
    """Return the earliest placement from `ready` on. `hint` is a position on the machine no later than that."""
    position = find_next_open_time_near(calendar, work.machine, hint, ready)
    start, end = _find_open_interval(calendar, work.machine, work, position)
    placement = Placement(start, end, work.machine, NO_BLOCKER, True)
    if resources is None:
        return placement
    if work.requirement == 0 and not resources.has_power:
        return placement
    return _place_with_resources(calendar, resources, profile, work, placement)


@subroutine
def reserve_work(
    calendar: CalendarIndex, resources: Resources, profile: Profile, work: Work, placement: Placement, owner: int
) -> None:
    start = placement.start.time
    demand_count = get_demand_count(resources, work)
    for index in range(demand_count + resources.has_power):
        resource = len(resources.resources) - 1
        holding_calendar = placement.calendar_index
        amount = max(work.extra_power, 0.0)
        if index < demand_count:
            resource = get_chosen_resource(resources, profile, work, index)
            holding_calendar = _get_holding_calendar(resources, resource, placement.calendar_index)
            amount = get_demand(resources, work, index).amount
        reserve_open_time(calendar, profile, resource, holding_calendar, start, placement.end.time, amount, owner)


@inline
def switch_machine(resources: Resources | None, profile: Profile, time: float, power_change: float) -> None:
    """Add `power_change` from `time` on. Idle power stays reserved while a machine is closed, which is safe."""
    if resources is None:
        return
    if resources.has_power:
        reserve_interval(profile, len(resources.resources) - 1, time, math.inf, power_change, signed(NO_BLOCKER))


@inline
def set_acceptable_end(profile: Profile | None, time: float) -> None:
    if profile is not None:
        profile.state[0].acceptable_end = time
