"""Infers how an earlier plan was executed until now, and which of its later activities are fixed.

The plan is replayed in order of time. An activity waits for its machine, its job and its resources, so a delay reaches
everything that depends on it. What would then start after now is movable, as is everything behind it.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from paretoshop.model.schedule import Activity, Schedule, group_by_machine
from paretoshop.model.shop_index import ShopIndex
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.machine_replay import MachineReplay, is_history
from paretoshop.planning.resource_substitution import ResourceSubstitution
from paretoshop.planning.shop_replay import ShopReplay, create_machine_histories, merge_sequences
from paretoshop.timing.setup_times import UNKNOWN_FAMILY


@dataclass(frozen=True)
class ExecutionSettings:
    previous_now: float | None  # the rescheduling time of the earlier plan
    now: float
    frozen_until: float
    restarted_operations: Collection[int]  # those that are in progress have their full duration left
    skipped_operations: Collection[int]  # did not run as planned, but delay nothing on their machines


@dataclass
class _MachinePlan:
    """The earlier plan of one machine, split as far as it has been replayed."""

    retained: Schedule = field(default_factory=list)  # history and fixed activities, with their actual times
    movable: Schedule = field(default_factory=list)
    last_known_start: float = -math.inf  # of the latest operation that is known to have run
    pending_setup_index: int | None = None  # in `retained`, of a setup whose operation has not followed yet
    is_blocked: bool = False  # then all later activities are movable


def is_unlisted_step(shop_index: ShopIndex, activity: Activity) -> bool:
    """Return whether `activity` is of a step before the first that its job still lists, which is therefore finished."""
    job_index = shop_index.job_indices.get(activity.job)
    if job_index is None or activity.step is None:
        return False
    return activity.step < shop_index.operation_numbers[shop_index.first_operations[job_index]]


class PlanExecution:
    """`state` has the progress that the tables report. `earlier` is numeric and has every end and step."""

    def __init__(
        self, shop_index: ShopIndex, state: InitialState, earlier: Schedule, settings: ExecutionSettings
    ) -> None:
        self._shop_index = shop_index
        self._state = state
        self._earlier = earlier
        self._settings = settings
        self._is_coupled = shop_index.is_coupled
        self._open_operations = set(state.free_operations.tolist())
        self._replay = ShopReplay(shop_index, state, settings.now, earlier)
        self._substitution = ResourceSubstitution(shop_index, self._replay, earlier, settings.now)
        self._pinned_machine = state.pinned_machine.copy()
        self._fixed_jobs: set[str] = set()  # those with an operation that ends after now

    def infer_state(self) -> InitialState:
        """Return the state at now. Call this once."""
        shop_index = self._shop_index
        now = self._settings.now
        sequences = group_by_machine(self._earlier)
        plans = {name: _MachinePlan() for name in (*shop_index.machine_indices, *sequences)}
        for name in sequences.keys() & shop_index.machine_indices.keys():
            sequences[name] = self._remove_overtaken_operations(plans[name], sequences[name])
        for activity in merge_sequences(shop_index, sequences.values()):
            plan = plans[activity.machine]
            if activity.machine not in shop_index.machine_indices:
                self._replay_on_removed_machine(plan, activity)
            elif plan.is_blocked:
                plan.movable.append(activity)
            elif activity.kind != "service" and shop_index.find_operation(activity) not in self._open_operations:
                self._replay_closed_activity(plan, activity)
            else:
                self._replay_open_activity(plan, activity)
        for plan in plans.values():
            self._release_pending_setup(plan)
        retained = [activity for plan in plans.values() for activity in plan.retained]
        return replace(
            self._replay.jobs.update_state(self._state),
            pinned_machine=self._pinned_machine,
            now=now,
            frozen_until=self._settings.frozen_until,
            history=[activity for activity in retained if is_history(activity, now)],
            fixed_activities=[activity for activity in retained if not is_history(activity, now)],
            movable_activities=[
                activity
                for plan in plans.values()
                for activity in plan.movable
                if activity.kind == "service"
                or (activity.kind == "job" and shop_index.find_operation(activity) is not None)
            ],
            movable_setups=[
                activity for plan in plans.values() for activity in plan.movable if activity.kind == "setup"
            ],
            machine_histories=create_machine_histories(shop_index, now, retained),
        )

    def _get_done_fraction(self, activity: Activity) -> float:
        """Return NaN if the operation reports no progress, or is cancelled."""
        if (operation := self._shop_index.find_operation(activity)) is None:
            return 1.0 if is_unlisted_step(self._shop_index, activity) else math.nan
        return self._shop_index.done_fractions[operation] if operation in self._open_operations else 1.0

    def _was_history(self, activity: Activity) -> bool:
        return self._settings.previous_now is not None and activity.end <= self._settings.previous_now

    def _remove_overtaken_operations(self, plan: _MachinePlan, planned: Schedule) -> Schedule:
        """Return the activities that keep their sequence, and add the others to `plan.movable`.

        An operation that is reported unfinished delays those behind it, unless one of them is known to have run.
        """
        find_operation = self._shop_index.find_operation
        settings = self._settings

        def is_known_to_have_run(activity: Activity) -> bool:
            done_fraction = self._get_done_fraction(activity)
            is_restarted = find_operation(activity) in settings.restarted_operations
            return is_restarted or done_fraction > 0 or (self._was_history(activity) and done_fraction != 0)

        started = [activity for activity in planned if activity.kind == "job" and activity.start < settings.now]
        plan.last_known_start = max((job.start for job in filter(is_known_to_have_run, started)), default=-math.inf)
        overtaken = {
            operation
            for activity in started
            if (operation := find_operation(activity)) in settings.skipped_operations
            or (activity.start < plan.last_known_start and self._get_done_fraction(activity) < 1)
        }
        if not overtaken:
            return planned
        plan.movable += [activity for activity in planned if find_operation(activity) in overtaken]
        return [activity for activity in planned if find_operation(activity) not in overtaken]

    def _replay_on_removed_machine(self, plan: _MachinePlan, activity: Activity) -> None:
        assignment = self._shop_index.resolve_activity(activity)
        has_ended = activity.end <= self._settings.now
        if has_ended and activity.kind == "job" and assignment.operation in self._open_operations:
            has_ended = math.isnan(self._get_done_fraction(activity)) and self._follows_history(activity)
            if has_ended:
                self._replay.jobs.append_operation(assignment, activity.end)
        (plan.retained if has_ended else plan.movable).append(activity)

    def _replay_closed_activity(self, plan: _MachinePlan, activity: Activity) -> None:
        """The operation is finished or cancelled."""
        now = self._settings.now
        machine = self._replay.machines[activity.machine]
        is_finished = self._get_done_fraction(activity) == 1
        # Whether it finished early or was cancelled, an operation that had started leaves its family on the machine.
        sets_family = activity.kind == "job" and self._shop_index.find_family(activity) != UNKNOWN_FAMILY
        if activity.start < now and machine.end_time < now and (is_finished or sets_family or activity.end <= now):
            plan.retained.append(activity._replace(end=min(activity.end, now)))
            machine.append_activity(plan.retained[-1])

    def _replay_open_activity(self, plan: _MachinePlan, activity: Activity) -> None:
        now = self._settings.now
        actual = self._infer_actual_times(plan, activity)
        # An operation behind this activity is known to have run, so this one cannot still occupy the machine.
        is_overtaken = self._is_coupled and activity.start < plan.last_known_start
        if actual is None or not self._replay.can_append(actual) or (is_overtaken and actual.end > now):
            plan.movable.append(activity)
            plan.is_blocked = not is_overtaken
            return
        self._replay.append_activity(actual)
        if activity.kind == "setup":
            plan.pending_setup_index = len(plan.retained)
        elif activity.kind == "job":
            plan.pending_setup_index = None
            if not is_history(actual, now):
                self._fixed_jobs.add(activity.job)
        plan.retained.append(actual)

    def _release_pending_setup(self, plan: _MachinePlan) -> None:
        """In a coupled shop, a setup that has started stays, since its operation may only be waiting for others."""
        if plan.pending_setup_index is None:
            return
        if not self._is_coupled or plan.retained[plan.pending_setup_index].start >= self._settings.now:
            del plan.retained[plan.pending_setup_index]

    def _has_pending_setup(self, plan: _MachinePlan, activity: Activity) -> bool:
        """Return whether `activity` lies between a retained setup and the end of that setup's operation."""
        if plan.pending_setup_index is None:
            return False
        find_operation = self._shop_index.find_operation
        setup = plan.retained[plan.pending_setup_index]
        if activity.kind == "service":
            return not (self._is_coupled and self._was_history(setup))
        return find_operation(activity) == find_operation(setup)

    def _follows_history(self, activity: Activity) -> bool:
        """Return whether every earlier step of the job has ended by now."""
        operation = self._shop_index.find_operation(activity)
        return operation is not None and self._replay.jobs.is_next(operation) and activity.job not in self._fixed_jobs

    def _infer_actual_times(self, plan: _MachinePlan, activity: Activity) -> Activity | None:
        """Return `activity` with the times that it had or must keep, or None if it is movable."""
        settings = self._settings
        machine = self._replay.machines[activity.machine]
        ready_time = self._find_ready_time(machine, activity)
        if ready_time == math.inf:
            return None
        if activity.kind != "job" or math.isnan(self._get_done_fraction(activity)):
            # An activity for which the machine is no longer eligible cannot be retimed, but may have run there.
            if self._was_history(activity) or (activity.end <= settings.now and machine.get_duration(activity) is None):
                return activity if activity.kind != "job" or self._follows_history(activity) else None
            is_restarted = self._shop_index.find_operation(activity) in settings.restarted_operations
            if activity.kind == "job" and is_restarted and activity.start < settings.now:
                restarted = activity._replace(start=settings.now)
                return self._retime_activity(machine, restarted, ready_time, math.inf, may_slip=True)
        if self._has_pending_setup(plan, activity):
            return self._retime_activity(machine, activity, ready_time, math.inf, may_slip=not self._is_coupled)
        return self._retime_activity(machine, activity, ready_time, settings.frozen_until, may_slip=False)

    def _find_ready_time(self, machine: MachineReplay, activity: Activity) -> float:
        """Return when the job of `activity` arrives; inf if that is unknown, and -inf if it does not matter."""
        operation = self._shop_index.find_operation(activity)
        if activity.kind != "job" or operation is None:
            return -math.inf
        previous_now = self._settings.previous_now
        had_started = previous_now is not None and activity.start < previous_now
        if had_started or (machine.has_partial_progress(activity) and activity.start < self._settings.now):
            return -math.inf if self._follows_history(activity) else math.inf
        return self._replay.jobs.compute_arrival_time(operation, machine.machine_index)

    def _retime_activity(
        self, machine: MachineReplay, activity: Activity, ready_time: float, frozen_until: float, may_slip: bool
    ) -> Activity | None:
        """Return `activity` at its earliest start from the planned one on, or None if it is movable.

        From now on, it is fixed only if it was to start before `frozen_until`, and if it starts on time or `may_slip`.
        """
        now = self._settings.now
        ready_time = max(activity.start, ready_time, machine.end_time if machine.last_activity else -math.inf)
        while (actual := self._place_activity(machine, activity, ready_time)) is not None:
            if actual.start >= now:
                is_fixed = activity.start < frozen_until and (may_slip or actual.start == activity.start)
                return actual if is_fixed else None
            if self._get_done_fraction(activity) == 0:  # reported as not started
                return None
            if (pause_time := machine.find_forbidden_pause(actual)) is not None:
                if machine.has_partial_progress(actual) or pause_time >= now:
                    return self._substitute_resources(actual, pause_time)
                ready_time = pause_time
                continue
            # Conflicts before the last report of progress have been resolved on the floor.
            since = now if machine.has_partial_progress(actual) else self._settings.previous_now or -math.inf
            if (overload := self._replay.find_overload(actual, since)) is None:
                substitute = self._substitute_resources(actual, now)
                is_valid = machine.resolve_activity(actual).meets_requirement
                return substitute if substitute and (substitute.end < actual.end or not is_valid) else actual
            if overload.end > now:
                substitute = self._substitute_resources(actual, overload.start)
                if substitute is None and overload.start > actual.start:
                    self._pin_interrupted_operation(machine, actual)
                return substitute
            ready_time = overload.end
        return None

    def _place_activity(self, machine: MachineReplay, activity: Activity, ready_time: float) -> Activity | None:
        """Return `activity` at the first open time from `ready_time` on; None if it cannot run on the machine."""
        shop_index = self._shop_index
        start = machine.find_next_work_time(activity, ready_time)
        if abs(start - activity.start) <= shop_index.get_tolerance(start):
            start = activity.start
        # Where several modes fit the resources, the length of the activity selects one.
        shifted = activity._replace(start=start, end=activity.end + start - activity.start)
        if (end := machine.compute_end_time(shifted)) is None:
            return None
        operation = shop_index.find_operation(activity)
        status = shop_index.shop.routes.status
        pinned_machine = -1 if operation is None or status is None else status["pinned_machine"][operation]
        if end > self._settings.now and pinned_machine not in (-1, machine.machine_index):
            return None
        return activity._replace(start=start, end=end)

    def _substitute_resources(self, activity: Activity, stop_time: float) -> Activity | None:
        return self._substitution.find_substitute(activity, stop_time) if activity.end > self._settings.now else None

    def _pin_interrupted_operation(self, machine: MachineReplay, activity: Activity) -> None:
        """Work that stops for lack of a resource is on its machine, and resumes there."""
        operation = self._shop_index.find_operation(activity)
        if activity.kind == "job" and operation is not None and machine.can_append(activity):
            self._pinned_machine[operation] = machine.machine_index
