"""Decides whether work that the earlier plan had finished, and that is still listed, is open or finished."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

from paretoshop.errors import UnconfirmedProgressError
from paretoshop.model.schedule import Activity, Schedule, get_rescheduling_time
from paretoshop.model.schedule_metadata import ScheduleMetadata
from paretoshop.model.shop_index import ShopIndex
from paretoshop.model.snapshots import JobSnapshot, StepSnapshot, compute_work_ranges, snapshot_jobs
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.machine_replay import MachineReplay, compute_ready_time, index_operations
from paretoshop.planning.pins import format_pin
from paretoshop.planning.plan_execution import is_unlisted_step
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

STILL_LISTED_CHOICES = ("open", "finished")


@dataclass
class OrderChanges:
    """How the current jobs differ from the earlier plan's. New jobs are ignored, since users add them manually."""

    removed: list[tuple[str, float | None]] = field(default_factory=list)  # job names, with a step or None for all
    # The others are operations.
    progressed: list[int] = field(default_factory=list)  # `done` has changed
    resized: list[int] = field(default_factory=list)  # the quantity or the work has changed
    reduced: list[int] = field(default_factory=list)  # those of `resized` that have decreased and report no progress

    def describe_refresh(self, shop_index: ShopIndex, earlier: Schedule, now: float) -> str:
        """Return the evidence that the export was refreshed; empty if there is none.

        Only a change that production explains counts. Planners also cancel and resize future orders by hand.
        """
        jobs = [activity for activity in earlier if activity.kind == "job"]
        unfinished = {
            (job.job, step)
            for job in jobs
            if job.end > now and not is_unlisted_step(shop_index, job)
            for step in (job.step, None)
        }
        for name, step in self.removed:
            if (name, step) not in unfinished:
                return f"{format_pin(shop_index, name, step)} is no longer listed"
        started = {shop_index.find_operation(job) for job in jobs if job.start < now}
        resized = [operation for operation in self.resized if operation in started]
        evidence = {"reports new progress": self.progressed, "has another quantity or duration": resized}
        for change, operations in evidence.items():
            if operations:
                job_name = shop_index.shop.jobs.names[shop_index.operation_jobs[operations[0]]]
                return f"{format_pin(shop_index, job_name, shop_index.operation_numbers[operations[0]])} {change}"
        return ""


def compare_orders(shop_index: ShopIndex, earlier: Schedule, metadata: ScheduleMetadata) -> OrderChanges:
    """`metadata` has the jobs as they were for the earlier plan, unless that did not record them."""
    if not metadata.jobs:
        return _compare_with_schedule(shop_index, earlier)
    current = snapshot_jobs(shop_index.shop)
    min_works, max_works = (works.tolist() for works in compute_work_ranges(shop_index.shop))
    changes = OrderChanges([(name, None) for name in metadata.jobs if name not in current])
    for job_index, (name, new_job) in enumerate(current.items()):
        if (old_job := metadata.jobs.get(name)) is None:
            continue
        operations = shop_index.get_operations(job_index)
        old_steps: dict[float, JobSnapshot | StepSnapshot] = {old.step: old for old in metadata.steps.get(name, ())}
        old_steps = old_steps or {shop_index.operation_numbers[operations[0]]: old_job}
        for operation in operations:
            if (old := old_steps.pop(shop_index.operation_numbers[operation], None)) is None:
                continue
            done = 0.0 if math.isnan(shop_index.done_fractions[operation]) else shop_index.done_fractions[operation]
            if _is_different(old.done, done):
                changes.progressed.append(operation)
            # Adding or removing a machine can change one end of the range of work.
            max_work = max_works[operation]
            has_new_work = _is_different(old.min_work, min_works[operation]) and _is_different(old.max_work, max_work)
            if has_new_work or _is_different(old_job.quantity, new_job.quantity):
                changes.resized.append(operation)
            if has_new_work and max_work < old.max_work and done == 0:
                changes.reduced.append(operation)
        changes.removed += [(name, step) for step, old in old_steps.items() if old.done < 1]
    return changes


def _is_different(old: float, new: float) -> bool:
    return not math.isclose(old, new, rel_tol=ROUNDING_TOLERANCE, abs_tol=ROUNDING_TOLERANCE)


def _compare_with_schedule(shop_index: ShopIndex, earlier: Schedule) -> OrderChanges:
    previous_now = get_rescheduling_time(earlier)
    done_fractions = shop_index.done_fractions
    changes = OrderChanges(progressed=[operation for operation, done in enumerate(done_fractions) if done > 0])
    replays = {name: MachineReplay(shop_index, index) for name, index in shop_index.machine_indices.items()}
    for activity in earlier:
        if activity.kind != "job" or (previous_now is not None and activity.end <= previous_now):
            continue
        if (operation := shop_index.find_operation(activity)) is None:
            changes.removed.append((activity.job, activity.step if activity.job in shop_index.job_indices else None))
            continue
        replay = replays.get(activity.machine)
        had_started = previous_now is not None and activity.start < previous_now
        # Downtime may have been added since, which would explain a different duration.
        if replay is None or had_started or done_fractions[operation] > 0 or _spans_downtime(replay, activity):
            continue
        if (expected_end := replay.compute_end_time(activity)) is None:
            continue
        difference = replay.get_work_calendar(activity).compute_open_time(*sorted((expected_end, activity.end)))
        if difference > 2 * shop_index.get_tolerance(expected_end):  # both the start and the end may be rounded
            changes.resized.append(operation)
            if expected_end < activity.end:
                changes.reduced.append(operation)
    return changes


def _spans_downtime(replay: MachineReplay, activity: Activity) -> bool:
    shop_index = replay.shop_index
    plant = shop_index.shop.plant
    calendars = [plant.machines[replay.machine_index].calendar]
    for resource in shop_index.select_resources_with_hours(replay.resolve_activity(activity).resources):
        calendars += [capacity.calendar for capacity in plant.resources[resource].capacities]
    downtime = (interval for calendar in calendars for interval in calendar.downtime)
    return any(start < activity.end and end > activity.start for start, end in downtime)


class StillListedWork:
    """Finds the operations that the earlier plan had finished by `now`, but that must be planned again.

    An order stays in an export until it is complete. So its steps are judged singly only if the tables report finished
    steps; otherwise they count as run until the whole order is overdue.
    """

    def __init__(
        self, shop_index: ShopIndex, earlier: Schedule, metadata: ScheduleMetadata, now: float, choice: str | None
    ) -> None:
        self._shop_index = shop_index
        self._now = now
        self._choice = choice
        self._planned = index_operations(shop_index, earlier)
        # Only a re-plan that stored job snapshots had its history confirmed; release 0.2.0 assumed that it was run.
        self._confirmed_until = get_rescheduling_time(earlier) if metadata.jobs else None
        self._confirmed_jobs = metadata.jobs.keys()
        self.changes = compare_orders(shop_index, earlier, metadata)
        self.refresh_evidence = self.changes.describe_refresh(shop_index, earlier, now)
        self.is_by_step = len(shop_index.operation_jobs) == len(shop_index.job_indices) or self._has_step_reports()
        self.is_by_step |= any(is_unlisted_step(shop_index, activity) for activity in earlier)
        self._implied_operations = self._find_implied_operations()

    def select_restarted_operations(self) -> set[int]:
        """An export of open orders may show the progress of work under way as a smaller quantity."""
        return {
            operation
            for operation in self.changes.reduced
            if (activity := self._planned.get(operation)) and activity.start < self._now < activity.end
        }

    def select_open_operations(self, state: InitialState, reopened: Collection[int]) -> list[int]:
        """Return those in addition to `reopened`. Only a refreshed export reopens what an earlier re-plan confirmed."""
        if self._choice == "finished":
            return []
        ended = index_operations(self._shop_index, state.history)
        if self.refresh_evidence:  # an operation whose duration has increased need not have started either
            resized = (operation for operation in self.changes.resized if operation in self._planned)
            ended = {operation: self._planned[operation] for operation in resized} | ended
        unconfirmed = {
            operation: removal_time
            for operation in sorted(ended.keys() - self._implied_operations)
            if math.isnan(self._shop_index.done_fractions[operation])
            and operation not in reopened
            and (removal_time := self._find_removal_time(operation, ended)) <= self._now
        }
        if self.refresh_evidence:
            return list(unconfirmed)
        job_names = self._shop_index.shop.jobs.names
        undecided = {
            operation: name
            for operation, removal_time in unconfirmed.items()
            if (name := job_names[self._shop_index.operation_jobs[operation]]) not in self._confirmed_jobs
            or self._confirmed_until is None
            or removal_time > self._confirmed_until
        }
        if undecided and self._choice is None:
            raise UnconfirmedProgressError(dict.fromkeys(undecided.values()))
        return list(undecided)

    def _find_removal_time(self, operation: int, ended: dict[int, Activity]) -> float:
        """Return from when the tables should no longer list `operation` as open; inf if that is not in `ended`."""
        shop_index = self._shop_index
        operations = shop_index.get_operations(shop_index.operation_jobs[operation])
        if self.is_by_step and operation != operations[-1]:
            return ended[operation].end
        if (last := ended.get(operations[-1])) is None:
            return math.inf
        return compute_ready_time(shop_index, shop_index.resolve_activity(last), last.end)

    def _has_step_reports(self) -> bool:
        """Return whether some step is done, and that follows neither from the next one nor from its whole order."""
        done_fractions = self._shop_index.done_fractions
        return any(
            done_fractions[operation] == 1 and not done_fractions[operation + 1] > 0
            for job_index in self._shop_index.job_indices.values()
            for operation in self._shop_index.get_operations(job_index)[:-1]
        )

    def _find_implied_operations(self) -> set[int]:
        """Return the operations that precede one with reported progress, in their job or in an assembly."""
        shop_index = self._shop_index
        implied: set[int] = set()
        started_jobs = set()
        for operation, done_fraction in enumerate(shop_index.done_fractions):
            if done_fraction > 0:
                started_jobs.add(job_index := shop_index.operation_jobs[operation])
                implied.update(range(shop_index.first_operations[job_index], operation))
        if (precedence := shop_index.shop.jobs.precedence) is not None:
            for predecessor, successor in precedence.tolist():
                if successor in started_jobs:
                    implied.update(shop_index.get_operations(predecessor))
        return implied
