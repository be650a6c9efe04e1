"""The use of each resource over time, as step functions with a stack of reservations that can be undone."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.model.resources import MAX_DEMANDS
from paretoshop.planning.solvers.job_shop.problem import NO_CALENDAR, Resources
from paretoshop.runtime.arrays import Ints, Records, allocate_padded, compute_offsets, define_record_type
from paretoshop.runtime.jit import Record, inline, signed, subroutine, unsigned
from paretoshop.timing.calendar_index import CalendarIndex, find_segment

NO_CONFLICT = -math.inf
NO_OWNER = -1
OPERATION_ROW, SETUP_ROW, MAINTENANCE_ROW = range(3)  # of `Profile.choices`

_TOLERANCE = 1e-8  # of times and amounts
_LINEAR_SEARCH_LENGTH = 4

RESERVATION = define_record_type(resource="i4", start="f8", end="f8", amount="f8")
# `level` holds until the next step. `owner` is a node whose reservation ends at `time`.
_STEP = define_record_type(time="f8", level="f8", owner="i4")
# The steps of one resource. The first and last have infinite times.
_STEP_RANGE = define_record_type(first="i8", last="i8", max_last="i8", max_amount="f8")
_UNDO = define_record_type(resource="i4", first="i8", last="i8", amount="f8", is_first_new="?", is_last_new="?")
# An operation keeps its resources if it ends by `acceptable_end` with them.
_STATE = define_record_type(
    height="i8", fixed_height="i8", position="i8", blocker="i8", acceptable_end="f8", has_overflowed="?"
)


class Profile(NamedTuple):
    """Holds the reservations of the nodes before `state.position` in the graph's order."""

    steps: Records
    ranges: Records  # by resource
    stack: Records
    heights: Ints  # of the stack before each position
    choices: Ints  # the alternatives of the activities that are being placed
    state: Records  # one record


def create_profile(max_reservations: Ints, position_count: int) -> Profile:
    """`max_reservations` is by resource. Memory that stays unused is never touched."""
    offsets = compute_offsets(2 * max_reservations + 4)
    ranges = allocate_padded(len(max_reservations), _STEP_RANGE)
    ranges["first"] = offsets[:-1]
    ranges["max_last"] = offsets[1:] - 1
    ranges["max_amount"] = math.inf
    return Profile(
        np.zeros(offsets[-1], _STEP),
        ranges,
        np.zeros(max_reservations.sum() + 1, _UNDO),
        np.zeros(position_count + 1, np.int64),
        allocate_padded(3 * MAX_DEMANDS, np.int64).reshape(3, MAX_DEMANDS),
        allocate_padded(1, _STATE),
    )


@inline
def _find_last_at_most(records: Records, low: int, high: int, time: float) -> int:
    """Return the last index in [low, high) whose time is at most `time`. Most searches end near `high`."""
    for _ in range(_LINEAR_SEARCH_LENGTH):
        if records[unsigned(high - 1)].time <= time:
            return high - 1
        high -= 1
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if records[unsigned(middle)].time <= time else (low, middle)
    return low


@inline
def _split_step(steps: Records, step_range: Record, time: float) -> tuple[int, bool]:
    """Return the index of the step that starts at `time`, and whether it is new."""
    if time == math.inf:
        return step_range.last, False
    index = _find_last_at_most(steps, step_range.first, step_range.last, time + _TOLERANCE)
    if steps[unsigned(index)].time >= time - _TOLERANCE:
        return index, False
    for source in range(step_range.last, index - 1, -1):
        steps[unsigned(source + 1)] = steps[unsigned(source)]
    step_range.last += 1
    steps[unsigned(index + 1)].time = time
    steps[unsigned(index + 1)].owner = NO_OWNER
    return index + 1, True


@inline
def _delete_step(steps: Records, step_range: Record, index: int) -> None:
    for target in range(index, step_range.last):
        steps[unsigned(target)] = steps[unsigned(target + 1)]
    step_range.last -= 1


@subroutine
def reserve_interval(profile: Profile, resource: int, start: float, end: float, amount: float, owner: int) -> None:
    state = profile.state[0]
    step_range = profile.ranges[unsigned(resource)]
    if end <= start or amount == 0:
        return
    if step_range.last + 2 > step_range.max_last or state.height == len(profile.stack):
        state.has_overflowed = True
        return
    undo = profile.stack[unsigned(state.height)]
    state.height += 1
    undo.resource = resource
    undo.amount = amount
    undo.first, undo.is_first_new = _split_step(profile.steps, step_range, start)
    undo.last, undo.is_last_new = _split_step(profile.steps, step_range, end)
    profile.steps[unsigned(undo.last)].owner = owner
    for index in range(undo.first, undo.last):
        profile.steps[unsigned(index)].level += amount


@inline
def reserve_open_time(
    calendar: CalendarIndex,
    profile: Profile,
    resource: int,
    calendar_index: int,
    start: float,
    end: float,
    amount: float,
    owner: int,
) -> None:
    """Reserve the open parts of an interval that starts in open time."""
    if calendar_index != NO_CALENDAR:
        index = find_segment(calendar, calendar_index, start)
        while calendar.segments[unsigned(index)].end < end - _TOLERANCE:
            segment_end = calendar.segments[unsigned(index)].end
            index += 1
            next_start = calendar.segments[unsigned(index)].start
            if next_start > segment_end:
                reserve_interval(profile, resource, start, segment_end, amount, owner)
                start = next_start
    reserve_interval(profile, resource, start, end, amount, owner)


@inline
def record_profile_position(profile: Profile | None, position: int) -> None:
    """Note that the profile holds the reservations of the nodes before `position`."""
    if profile is not None:
        profile.state[0].position = position
        profile.heights[unsigned(position)] = profile.state[0].height


@inline
def get_stack_height(profile: Profile | None) -> int:
    if profile is None:
        return 0
    return profile.state[0].height


@subroutine
def undo_reservations(profile: Profile | None, height: int) -> None:
    """Undo the latest reservations, until `height` of them are left."""
    if profile is None:
        return
    state = profile.state[0]
    while state.height > height:
        state.height -= 1
        undo = profile.stack[unsigned(state.height)]
        step_range = profile.ranges[unsigned(undo.resource)]
        for index in range(undo.first, undo.last):
            profile.steps[unsigned(index)].level -= undo.amount
        if undo.is_last_new:
            _delete_step(profile.steps, step_range, undo.last)
        if undo.is_first_new:
            _delete_step(profile.steps, step_range, undo.first)
    state.has_overflowed = False


@inline
def rewind_profile(profile: Profile | None, position: int) -> None:
    """Undo the reservations of the nodes from `position` on."""
    if profile is not None:
        undo_reservations(profile, profile.heights[position])
        profile.state[0].position = position


@subroutine
def reset_profile(resources: Resources, profile: Profile) -> None:
    """Leave only the fixed loads."""
    state = profile.state[0]
    for step_range in profile.ranges:
        step_range.last = step_range.first + 1
        profile.steps[step_range.first].time = -math.inf
        profile.steps[step_range.first].level = 0.0
        profile.steps[step_range.last].time = math.inf
    state.height = 0
    state.position = 0
    state.has_overflowed = False
    for load in resources.fixed_loads:
        reserve_interval(profile, signed(load.resource), load.start, load.end, load.amount, signed(NO_OWNER))
    state.fixed_height = state.height


@inline
def find_conflict_end(
    calendar: CalendarIndex,
    resources: Resources,
    profile: Profile,
    resource: int,
    calendar_index: int,
    start: float,
    end: float,
    amount: float,
) -> float:
    """Return the end of the last shortage of `amount` that overlaps open time in [start, end), or NO_CONFLICT."""
    steps = profile.steps
    capacities = resources.capacities
    step_range = profile.ranges[unsigned(resource)]
    record = resources.resources[unsigned(resource)]
    step = _find_last_at_most(steps, step_range.first, step_range.last, start)
    level = _find_last_at_most(capacities, record.first_capacity, record.first_capacity + record.capacity_count, start)
    segment = 0 if calendar_index == NO_CALENDAR else find_segment(calendar, calendar_index, start)
    time = start
    segment_end = math.inf
    conflict_end = NO_CONFLICT
    is_short = False
    while time < end - _TOLERANCE or (is_short and time < math.inf):
        if calendar_index != NO_CALENDAR:
            segment += time >= calendar.segments[unsigned(segment)].end
            time = max(time, calendar.segments[unsigned(segment)].start)
            segment_end = calendar.segments[unsigned(segment)].end
        while steps[unsigned(step + 1)].time <= time + _TOLERANCE:
            step += 1
        while capacities[unsigned(level + 1)].time <= time + _TOLERANCE:
            level += 1
        capacity = min(capacities[unsigned(level)].amount, step_range.max_amount)
        is_relevant = is_short | (time < end - _TOLERANCE)
        is_short = is_relevant & (steps[unsigned(step)].level + amount > capacity + _TOLERANCE)
        time = min(min(steps[unsigned(step + 1)].time, capacities[unsigned(level + 1)].time), segment_end)
        if is_short:
            conflict_end = time
            profile.state[0].blocker = steps[unsigned(step + 1)].owner
            if steps[unsigned(step + 1)].time == math.inf and capacities[unsigned(level + 1)].time == math.inf:
                return math.inf
    return conflict_end


@inline
def get_peak_power(profile: Profile | None) -> float:
    if profile is None:
        return 0.0
    step_range = profile.ranges[len(profile.ranges) - 1]
    peak = 0.0
    for index in range(step_range.first, step_range.last):
        peak = max(peak, profile.steps[unsigned(index)].level)
    return peak


@inline
def exceeds_power_limit(resources: Resources | None, profile: Profile) -> bool:
    """Placement checks all power but that of the machines which are on from the start."""
    if resources is None:
        return False
    limit = resources.capacities[resources.resources[len(resources.resources) - 1].first_capacity].amount
    return get_peak_power(profile) > limit + _TOLERANCE
