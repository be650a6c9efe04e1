"""Keeps frozen operations on their machines and in their order where they cannot keep their times."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from paretoshop.model.schedule import Activity, Schedule, group_by_machine
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import ShopIndex, get_shop_index
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.machine_replay import index_operations
from paretoshop.planning.planner import decode_sequences
from paretoshop.planning.shop_replay import JobReplay, ShopReplay, create_machine_histories, merge_sequences


def delay_frozen_operations(shop: Shop, state: InitialState, earlier: Schedule) -> InitialState:
    """Return `state` with the frozen activities that are still movable fixed at their earliest feasible times."""
    if (now := state.now) is None or state.frozen_until <= now:
        return state
    shop_index = get_shop_index(shop, earlier)
    candidates = _select_frozen_activities(shop_index, state, earlier)
    frozen = _remove_blocked_operations(shop_index, state, candidates)
    while frozen:
        operations = np.array(sorted(index_operations(shop_index, frozen)), np.int64)
        delayed = decode_sequences(shop, replace(state, free_operations=operations, frozen_until=now), frozen)
        shop_index = get_shop_index(shop, delayed)
        if not (stalled := _find_stalled_operations(shop_index, state, frozen, delayed)):
            state = _fix_feasible_prefixes(shop_index, state, frozen, delayed)
            break
        remaining = [activity for activity in frozen if shop_index.find_operation(activity) not in stalled]
        frozen = _remove_blocked_operations(shop_index, state, remaining)
    return state


def _select_frozen_activities(shop_index: ShopIndex, state: InitialState, earlier: Schedule) -> Schedule:
    """Return the movable activities that were to start, or have their setup start, before `state.frozen_until`."""
    movable = set(state.movable_activities)
    free_operations = set(state.free_operations.tolist())
    planned_by_machine = group_by_machine(earlier)
    frozen = Schedule()
    for machine in shop_index.shop.machines:
        planned = planned_by_machine.get(machine.name, [])
        for activity in planned[: _count_frozen_activities(planned, state.frozen_until)]:
            if activity not in movable:
                continue
            assignment = shop_index.resolve_activity(activity)
            if activity.kind == "service":
                is_feasible = machine.maintenance is not None
            else:
                is_eligible = assignment.operation in free_operations and assignment.mode is not None
                is_feasible = is_eligible and not _has_pin_conflict(shop_index, state, activity)
            if is_feasible:
                frozen.append(activity)
    return frozen


def _count_frozen_activities(planned: Schedule, frozen_until: float) -> int:
    """Count the activities that start before `frozen_until`, or else lead from such a setup to its operation."""
    count = sum(activity.start < frozen_until for activity in planned)
    indices = [index for index, activity in enumerate(planned) if activity.kind != "service"]
    last = next((planned[index] for index in reversed(indices) if index < count), None)
    if last is None or last.kind != "setup":
        return count
    for index in indices:
        if index >= count and (planned[index].job, planned[index].step) != (last.job, last.step):
            break
        if index >= count and planned[index].kind == "job":
            return index + 1
    return count


def _has_pin_conflict(shop_index: ShopIndex, state: InitialState, activity: Activity) -> bool:
    operation = shop_index.find_operation(activity)
    if state.pinned_machine[operation] not in (-1, shop_index.machine_indices[activity.machine]):
        return True
    pinned_start = float(state.pinned_start[operation])
    if math.isnan(pinned_start):
        return False
    return abs(activity.start - pinned_start) > shop_index.get_tolerance(pinned_start)


def _remove_blocked_operations(shop_index: ShopIndex, state: InitialState, frozen: Schedule) -> Schedule:
    """Return `frozen` without the operations that have a predecessor which is neither finished, fixed nor frozen."""
    jobs = JobReplay(shop_index, state)
    remaining = Schedule()
    for activity in merge_sequences(shop_index, group_by_machine(frozen).values()):
        assignment = shop_index.resolve_activity(activity)
        if assignment.operation is not None:
            machine_index = shop_index.machine_indices[activity.machine]
            if jobs.compute_arrival_time(assignment.operation, machine_index) == math.inf:
                continue
            jobs.append_operation(assignment, activity.end)
        remaining.append(activity)
    return remaining


def _find_stalled_operations(
    shop_index: ShopIndex, state: InitialState, frozen: Schedule, delayed: Schedule
) -> set[int]:
    """Return the operations that would keep an open machine idle for long after the frozen period.

    Otherwise a breakdown would stop every machine that waits for one of its jobs. An operation is left out while it may
    only be waiting for another one that is returned.
    """
    if not shop_index.is_coupled:
        return set()
    max_idle_time = max(state.frozen_until - (state.now or 0.0), state.tolerance)
    planned = index_operations(shop_index, frozen)
    end_times = [history.end_time for history in state.machine_histories]
    idle_times = [0.0] * len(end_times)  # since the machine's last operation
    stalled: set[int] = set()
    affected: set[tuple[str, int | None]] = set()  # the machines, jobs and resources that a stalled operation delays
    for activity in merge_sequences(shop_index, group_by_machine(delayed).values()):
        machine_index = shop_index.machine_indices[activity.machine]
        _, job_index, operation, _, _, resources, _ = shop_index.resolve_activity(activity)
        idle_start = max(end_times[machine_index], state.frozen_until)
        if operation in planned:
            idle_start = max(idle_start, planned[operation].start)
        calendar = shop_index.get_work_calendar(machine_index)
        idle_times[machine_index] += calendar.compute_open_time(idle_start, activity.start)
        end_times[machine_index] = activity.end
        if activity.kind != "job" or operation is None:
            continue
        inputs = {("job", job_index), *(("resource", resource) for resource in resources)}
        is_affected = not affected.isdisjoint(inputs)
        if idle_times[machine_index] > max_idle_time and not is_affected:
            stalled.add(operation)
        if is_affected or operation in stalled or ("machine", machine_index) in affected:
            affected |= {("machine", machine_index), *inputs}
        idle_times[machine_index] = 0.0
    return stalled


def _fix_feasible_prefixes(
    shop_index: ShopIndex, state: InitialState, frozen: Schedule, delayed: Schedule
) -> InitialState:
    """Fix `delayed` on each machine up to its first infeasible activity, without a final setup or unplanned service."""
    now = state.now or 0.0
    replay = ShopReplay(shop_index, state, now, state.movable_activities)
    maintenance_counts = Counter(activity.machine for activity in frozen if activity.kind == "service")
    accepted = Schedule()
    pending: dict[str, Schedule] = {name: [] for name in shop_index.machine_indices}  # until an operation follows
    for activity in merge_sequences(shop_index, group_by_machine(delayed).values()):
        if (machine_pending := pending.get(activity.machine)) is None:
            continue
        has_pin_conflict = activity.kind == "job" and _has_pin_conflict(shop_index, state, activity)
        if has_pin_conflict or not replay.can_append(activity):
            del pending[activity.machine]
            continue
        replay.append_activity(activity)
        machine_pending.append(activity)
        if activity.kind == "service":
            maintenance_counts[activity.machine] -= 1
        is_planned_maintenance = activity.kind == "service" and maintenance_counts[activity.machine] >= 0
        if activity.kind == "job" or (is_planned_maintenance and len(machine_pending) == 1):
            accepted += machine_pending
            machine_pending.clear()
    fixed = state.fixed_activities + accepted
    return replace(
        replay.jobs.update_state(state),
        fixed_activities=fixed,
        movable_activities=_remove_fixed_maintenance(state.movable_activities, frozen, accepted),
        machine_histories=create_machine_histories(shop_index, now, state.history + fixed),
    )


def _remove_fixed_maintenance(movable: Schedule, frozen: Schedule, accepted: Schedule) -> Schedule:
    """Each maintenance of `accepted` replaces the next one of `frozen` on its machine."""
    counts = Counter(activity.machine for activity in accepted if activity.kind == "service")
    replaced = set()
    for activity in frozen:
        if activity.kind == "service" and counts[activity.machine] > 0:
            counts[activity.machine] -= 1
            replaced.add(activity)
    return [activity for activity in movable if activity not in replaced]
