"""Manual changes to a valid plan: one moved operation, or a whole edited schedule. All times are plan times."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

from paretoshop.errors import InputError, find_close_match, quote_value
from paretoshop.model.schedule import Activity, Schedule, attach_resource_use, get_rescheduling_time, has_resource_use
from paretoshop.model.schedule_metadata import attach_metadata, convert_schedule
from paretoshop.model.shop_index import ShopIndex, get_shop_index
from paretoshop.planning.alignment import align_schedule
from paretoshop.planning.machine_replay import index_operations, is_history
from paretoshop.planning.planner import retime_schedule
from paretoshop.planning.results import ScoredPlan, create_plan_from_validation
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.validation.checker import validate_schedule
from paretoshop.validation.violations import describe_operation

type OperationKey = tuple[str, float]  # a job's name and a step number

_SEQUENCE_GAP = 10 * TIME_TOLERANCE  # between two starts that only state an order


class PinConflictError(InputError):
    """An edit would change the start of a pinned operation."""


def get_operation_key(activity: Activity) -> OperationKey:
    return activity.job, 1.0 if activity.step is None else activity.step


def get_movable_activity(plan: ScoredPlan, key: OperationKey) -> Activity:
    """Return the activity of the operation `key`. Raise `InputError` if the plan lacks it or it has begun."""
    label = describe_operation(get_shop_index(plan.shop, []), *key)
    for activity in plan.schedule:
        if activity.kind == "job" and get_operation_key(activity) == key:
            if activity.start < (plan.initial_state.now or 0.0):
                raise InputError(f"{label} has begun, so it cannot be moved or pinned")
            return activity
    raise InputError(f"the plan has no step {key[1]:g} of job {quote_value(key[0])}")


def move_operation(
    plan: ScoredPlan, key: OperationKey, machine: str, start: float, pins: Collection[OperationKey]
) -> ScoredPlan:
    """Return `plan` with the operation `key` on `machine`, before those there that start at `start` or later.

    It starts at `start`, or as soon after as it can. Operations that it displaces start later, and those that were
    waiting for it start earlier. The other `pins` keep their starts, or else `PinConflictError` is raised.
    """
    shop_index = get_shop_index(plan.shop, [])
    moved = get_movable_activity(plan, key)
    _require_eligible_machine(shop_index, moved, machine)
    start = max(start, plan.initial_state.now or 0.0)
    if machine == moved.machine and abs(start - moved.start) <= plan.shop.clock.resolution:
        return plan
    other_pins = set(pins) - {key}
    followers = _find_followers(plan, moved, other_pins)
    new_plan = _apply_move(plan, moved, machine, start, followers)
    plant = plan.shop.plant
    # A follower that starts earlier can take a resource, or power, from an unrelated operation.
    if followers and (plant.resources or plant.power_limit < math.inf):
        candidates = (new_plan, _apply_move(plan, moved, machine, start, set()))
        new_plan = min(candidates, key=lambda candidate: _measure_disruption(plan, candidate, other_pins))
    for activity, _ in _list_shifts(plan, new_plan):
        if get_operation_key(activity) in other_pins:
            label = describe_operation(shop_index, activity.job, activity.step)
            raise PinConflictError(f"this would move {label}, which is pinned; unpin it first")
    return new_plan


def _list_shifts(plan: ScoredPlan, new_plan: ScoredPlan) -> list[tuple[Activity, float]]:
    """Return each operation of `plan` that has another start in `new_plan`, with the difference."""
    shop_index = get_shop_index(plan.shop, [])
    new_activities = index_operations(shop_index, new_plan.schedule)
    shifts = (
        (activity, new_activities[operation].start - activity.start)
        for operation, activity in index_operations(shop_index, plan.schedule).items()
    )
    return [(activity, shift) for activity, shift in shifts if abs(shift) > TIME_TOLERANCE]


def _measure_disruption(plan: ScoredPlan, new_plan: ScoredPlan, pins: Collection[OperationKey]) -> tuple[bool, int]:
    """Return whether a pinned operation shifts, and the number of delayed operations."""
    shifts = _list_shifts(plan, new_plan)
    return any(get_operation_key(activity) in pins for activity, _ in shifts), sum(shift > 0 for _, shift in shifts)


def _require_eligible_machine(shop_index: ShopIndex, activity: Activity, machine: str) -> None:
    shop = shop_index.shop
    modes = shop.routes.get_modes(shop_index.find_operation(activity) or 0)
    eligible_names = list(dict.fromkeys(shop.machines[shop.routes.machine[mode]].name for mode in modes))
    if machine not in eligible_names:
        raise InputError(
            f"{describe_operation(shop_index, activity.job, activity.step)} cannot run on {quote_value(machine)}, "
            f"only on {', '.join(map(quote_value, eligible_names))}"
        )


def _sort_by_start(schedule: Iterable[Activity]) -> Schedule:
    return sorted(schedule, key=lambda activity: (activity.start, activity.end))


def _find_followers(plan: ScoredPlan, moved: Activity, pins: Collection[OperationKey]) -> set[OperationKey]:
    """Return the operations that wait for `moved`, directly or not. One that is delayed on purpose does not."""
    shop_index = get_shop_index(plan.shop, plan.schedule)
    ready_times = plan.timeline.ready_time.tolist()
    followers = {get_operation_key(moved)}
    follower_ends = {moved.machine: moved.end}  # by machine, while a follower or a setup after one is its last activity
    follower_operations = {shop_index.find_operation(moved)}

    def starts_at(activity: Activity, time: float) -> bool:
        if not -math.inf < time <= activity.start + TIME_TOLERANCE:
            return False
        machine_index = shop_index.machine_indices[activity.machine]
        return activity.start <= shop_index.find_position(machine_index, time).time + TIME_TOLERANCE

    for activity in _sort_by_start(plan.schedule):
        if activity.start < moved.end - TIME_TOLERANCE or activity.kind == "now" or activity == moved:
            continue
        waits_for_machine = starts_at(activity, follower_ends.pop(activity.machine, -math.inf))
        if activity.kind == "setup" and waits_for_machine:
            follower_ends[activity.machine] = activity.end
        if activity.kind != "job" or (operation := shop_index.find_operation(activity)) is None:
            continue
        is_first_step = operation == shop_index.first_operations[shop_index.operation_jobs[operation]]
        follows_in_job = not is_first_step and operation - 1 in follower_operations
        waits_for_job = follows_in_job and starts_at(activity, ready_times[operation])
        if (waits_for_machine or waits_for_job) and get_operation_key(activity) not in pins:
            followers.add(get_operation_key(activity))
            follower_operations.add(operation)
            follower_ends[activity.machine] = activity.end
    return followers - {get_operation_key(moved)}


def _apply_move(
    plan: ScoredPlan,
    moved: Activity,
    machine: str,
    start: float,
    followers: Collection[OperationKey],
) -> ScoredPlan:
    """Retiming reads a start both as a position in the sequence and as a lower bound, so this computes such starts."""
    shop = plan.shop
    now = plan.initial_state.now or 0.0
    schedule = convert_schedule(plan.schedule, None, None)
    moved_key = get_operation_key(moved)
    target = moved._replace(machine=machine, start=start, end=None)
    if machine != moved.machine and has_resource_use(target):
        target = attach_resource_use(target, "")
    others = _sort_by_start(
        activity
        for activity in schedule
        if not (activity.kind == "job" and get_operation_key(activity) == moved_key)
        and not _is_outdated_setup(activity, target, followers, now)
    )
    earliest_displaced_start = max(now, start - shop.clock.resolution - TIME_TOLERANCE)
    position = sum(activity.start < earliest_displaced_start for activity in others)
    freed_time = moved.end - moved.start
    last_starts: dict[tuple[str, str], float] = {}  # by machine and by job
    edited = Schedule()
    for activity in (*others[:position], target, *others[position:]):
        if activity.kind in ("job", "service") and activity.start >= now:
            sequences = [("machine", activity.machine), *([("job", activity.job)] if activity.job else [])]
            bound = activity.start
            if activity.kind == "job" and get_operation_key(activity) in followers:
                bound = max(moved.start, bound - freed_time)
            previous_start = max(last_starts.get(sequence, -math.inf) for sequence in sequences)
            if previous_start >= bound and (bound < activity.start or activity.machine == machine):
                bound = previous_start + _SEQUENCE_GAP
            last_starts |= dict.fromkeys(sequences, bound)
            if bound != activity.start:
                activity = activity._replace(start=bound, end=None)
        edited.append(activity)
    return _retime_plan(plan, edited)


def _is_outdated_setup(activity: Activity, target: Activity, followers: Collection[OperationKey], now: float) -> bool:
    if activity.kind != "setup" or activity.start < now:
        return False
    key = get_operation_key(activity)
    is_displaced = activity.machine == target.machine and activity.start <= target.start <= activity.end + _SEQUENCE_GAP
    return is_displaced or key in followers or key == get_operation_key(target)


def _retime_plan(plan: ScoredPlan, schedule: Schedule) -> ScoredPlan:
    validation = validate_schedule(plan.shop, retime_schedule(plan.shop, schedule))
    if not validation.valid:
        raise InputError(*(f"this change leaves no valid plan: {violation}" for violation in validation.violations))
    return create_plan_from_validation(plan.shop, validation, plan.metadata)


def import_schedule(plan: ScoredPlan, schedule: Schedule) -> tuple[ScoredPlan, list[str]]:
    """Return `schedule`, an edited copy of `plan`, as a valid plan; and the violations that retiming removed."""
    shop = plan.shop
    schedule = align_schedule(shop, attach_metadata(schedule, replace(plan.metadata, clock=None)), 0.0).schedule
    now, expected_now = get_rescheduling_time(schedule), plan.initial_state.now
    if abs((now or 0.0) - (expected_now or 0.0)) > shop.clock.resolution + TIME_TOLERANCE:
        times = [shop.clock.format_time(time or 0.0) for time in (now, expected_now)]
        raise InputError(f"this file has a plan from {times[0]}, not from {times[1]}; download the plan again")
    _require_known_names(plan, [activity for activity in schedule if activity.kind == "job"])
    return _retime_plan(plan, schedule), validate_schedule(shop, schedule).violations


def _require_known_names(plan: ScoredPlan, activities: Schedule) -> None:
    """History may name jobs and machines that the shop no longer has."""
    shop_index = get_shop_index(plan.shop, [])
    errors = []
    for activity in activities:
        if is_history(activity._replace(end=activity.start), plan.initial_state.now):
            continue
        for kind, name, known_names in (
            ("machine", activity.machine, shop_index.machine_indices),
            ("job", activity.job, shop_index.job_indices),
        ):
            if name not in known_names:
                owner = f" of job {quote_value(activity.job)}" if kind == "machine" else ""
                match = find_close_match(name, known_names)
                suggestion = f"; did you mean {quote_value(match)}?" if match else ""
                errors.append(f"the {kind} {quote_value(name)}{owner} is not in the tables{suggestion}")
    if errors:
        raise InputError(*dict.fromkeys(errors))
