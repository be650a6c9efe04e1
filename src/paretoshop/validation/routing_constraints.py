"""The constraints on each job's route: every step runs once, and after what precedes it."""

from collections.abc import Iterator

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.model.shop_index import NO_INDEX
from paretoshop.model.unknown_waits import compute_unknown_waits
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.validation.timeline import Timeline, list_rows
from paretoshop.validation.violations import Violation, create_violation, describe_activity, describe_operation

_OUTSIDE = -1  # the entry as a row of `Plant.transport`, and the exit as a column


def check_completeness(timeline: Timeline) -> Iterator[Violation]:
    """Every unfinished step of the shop is scheduled once, and no other step or machine appears outside history."""
    shop_index = timeline.shop_index
    job_names = timeline.shop.jobs.names
    is_listed = timeline.operation != NO_INDEX
    is_counted = timeline.is_job & is_listed & (~timeline.is_history | _is_unreported(timeline)[timeline.operation])
    operations = timeline.operation[is_counted]
    counts = np.bincount(operations, minlength=len(timeline.is_done))

    def describe(operation: int) -> str:
        job_name = job_names[shop_index.operation_jobs[operation]]
        return describe_operation(shop_index, job_name, shop_index.operation_numbers[operation])

    is_missing = (counts == 0) & ~timeline.is_done
    for job_index in dict.fromkeys(shop_index.operation_jobs[operation] for operation in list_rows(is_missing)):
        missing = [operation for operation in shop_index.get_operations(job_index) if is_missing[operation]]
        if len(missing) == len(shop_index.get_operations(job_index)):
            yield Violation(f"job {quote_value(job_names[job_index])} is not scheduled")
        else:
            yield from (Violation(f"{describe(operation)} is not scheduled") for operation in missing)
    for operation in dict.fromkeys(operations[(timeline.is_done | (counts > 1))[operations]].tolist()):
        problem = "is done already" if timeline.is_done[operation] else f"is scheduled {counts[operation]} times"
        yield Violation(f"{describe(operation)} {problem}")
    unknown_rows = list_rows(timeline.is_job & ~is_listed & ~timeline.is_history)
    yield from map(Violation, dict.fromkeys(_describe_unknown_operation(timeline, row) for row in unknown_rows))
    for name, rows in timeline.list_machine_rows().items():
        if name not in shop_index.machine_indices and (timeline.now is None or timeline.end[rows][-1] > timeline.now):
            yield Violation(f"machine {quote_value(name)} is not in the shop", name)


def _is_unreported(timeline: Timeline) -> np.ndarray:
    """Return a mask of the operations without reported progress. History finishes only those."""
    return np.isnan(timeline.shop.routes.done) & ~timeline.is_done


def _describe_unknown_operation(timeline: Timeline, row: int) -> str:
    activity = timeline.table.get_activity(row)
    job = f"job {quote_value(activity.job)}"
    if timeline.job[row] == NO_INDEX:
        return f"{job} is not in the shop"
    if activity.step is not None:
        return f"{job} has no step {activity.step:.12g}"
    start = timeline.shop.clock.format_time(activity.start)
    return f"{job} has no step left that {quote_value(activity.machine)} can run at {start}; fill in the step"


def check_precedence(timeline: Timeline) -> Iterator[Violation]:
    """A step starts after the previous one, its wait and the transport; a first step after the jobs in `after`."""
    if not timeline.shop_index.is_coupled or not len(timeline):
        return
    operation_rows = _find_operation_rows(timeline)
    is_pending = timeline.is_checked & ~timeline.has_started
    entry_rows = operation_rows[timeline.shop.routes.first_operation[:-1]]  # by job
    entry_rows[~is_pending[entry_rows]] = NO_INDEX
    # A job has also begun if it has history in a step that the shop no longer lists.
    is_unlisted_history = timeline.is_job & timeline.is_history & (timeline.operation == NO_INDEX)
    entry_rows[timeline.job[is_unlisted_history & (timeline.job != NO_INDEX)]] = NO_INDEX
    yield from _check_arrivals(timeline, entry_rows[entry_rows != NO_INDEX])
    yield from _check_job_order(timeline, entry_rows, operation_rows)
    yield from _check_step_order(timeline, operation_rows[operation_rows != NO_INDEX], is_pending)


def _find_operation_rows(timeline: Timeline) -> Ints:
    """Return by operation the row that completes it, or NO_INDEX. Of several, it is the last that is checked."""
    is_operation = timeline.is_job & (timeline.operation != NO_INDEX)
    is_final = (timeline.is_done | _is_unreported(timeline))[timeline.operation]
    unchecked_rows = np.flatnonzero(is_operation & ~timeline.is_checked & is_final)
    unchecked_rows = unchecked_rows[np.argsort(timeline.end[unchecked_rows], kind="stable")]
    rows = np.append(unchecked_rows, np.flatnonzero(is_operation & timeline.is_checked))
    operation_rows = np.full(len(timeline.is_done), NO_INDEX)
    operation_rows[timeline.operation[rows]] = rows
    return operation_rows


def _get_entry_times(timeline: Timeline, rows: Ints) -> Floats:
    return timeline.shop.plant.transport[_OUTSIDE, timeline.machine[rows]]


def _describe_entry(timeline: Timeline, entry_time: float) -> str:
    return f", and transport from IN takes {timeline.shop.clock.format_duration(entry_time)}" if entry_time else ""


def _check_arrivals(timeline: Timeline, rows: Ints) -> Iterator[Violation]:
    """`check_releases` reports a start before the release itself."""
    format_time = timeline.shop.clock.format_time
    entry_times = _get_entry_times(timeline, rows)
    releases = timeline.shop.jobs.release[timeline.job[rows]]
    arrivals = releases + entry_times
    is_released = (timeline.work_start + timeline.tolerance)[rows] >= releases
    for index in list_rows((entry_times != 0) & is_released & ((timeline.start + timeline.tolerance)[rows] < arrivals)):
        problem = (
            f"starts before it arrives at {format_time(arrivals[index])}: "
            f"its release is at {format_time(releases[index])}{_describe_entry(timeline, entry_times[index])}"
        )
        yield create_violation(timeline, rows[index], problem)


def _check_job_order(timeline: Timeline, entry_rows: Ints, operation_rows: Ints) -> Iterator[Violation]:
    shop = timeline.shop
    if shop.jobs.precedence is None:
        return
    format_time = shop.clock.format_time
    earlier_jobs, later_jobs = shop.jobs.precedence.T
    pairs = np.array([operation_rows[shop.routes.first_operation[earlier_jobs + 1] - 1], entry_rows[later_jobs]])
    last_rows, rows = pairs[:, (pairs != NO_INDEX).all(axis=0)]
    sources = timeline.machine[last_rows]
    exit_times = np.where(sources == NO_INDEX, 0.0, shop.plant.transport[sources, _OUTSIDE])
    completions = timeline.ready_time[last_rows] + exit_times
    entry_times = _get_entry_times(timeline, rows)
    ready_times = completions + entry_times
    for index in list_rows((timeline.start + timeline.tolerance)[rows] < ready_times):
        problem = (
            f"starts before it is ready at {format_time(ready_times[index])}: it comes after job "
            f"{quote_value(timeline.table.job[last_rows[index]])}, which is complete at "
            f"{format_time(completions[index])}{_describe_entry(timeline, entry_times[index])}"
        )
        yield create_violation(timeline, rows[index], problem)


def _check_step_order(timeline: Timeline, route_rows: Ints, is_pending: np.ndarray) -> Iterator[Violation]:
    """`route_rows` is in order of operation. `is_pending` is a mask of the checked rows that have not started."""
    clock = timeline.shop.clock
    is_same_job = np.diff(timeline.job[route_rows]) == 0
    previous_rows, rows = route_rows[:-1][is_same_job], route_rows[1:][is_same_job]
    sources = timeline.machine[previous_rows]
    # Past a step that is missing or done elsewhere, the order still holds, but the job's location is unknown.
    is_located = (sources != NO_INDEX) & (timeline.operation[rows] == timeline.operation[previous_rows] + 1)
    transport_times = np.where(is_located, timeline.shop.plant.transport[sources, timeline.machine[rows]], 0.0)
    ready_times = timeline.ready_time[previous_rows] + transport_times
    for index in list_rows(is_pending[rows] & (timeline.start[rows] < ready_times - timeline.tolerance[rows])):
        earlier = timeline.table.get_activity(previous_rows[index])
        causes = [f"step {earlier.step:.12g} ends on {earlier.machine} at {clock.format_time(earlier.end)}"]
        if wait := timeline.wait[previous_rows[index]]:
            causes.append(f"its wait takes {clock.format_duration(wait)}")
        if transport_times[index]:
            causes.append(f"transport takes {clock.format_duration(transport_times[index])}")
        problem = f"starts before it is ready at {clock.format_time(ready_times[index])}: {', then '.join(causes)}"
        yield create_violation(timeline, rows[index], problem)
    # What began before now is a fact, but no earlier step can still be waiting to start.
    for index in list_rows(is_pending[previous_rows] & ~is_pending[rows]):
        problem = f"is planned after {describe_activity(timeline, rows[index])} has started"
        yield create_violation(timeline, previous_rows[index], problem)


def check_unknown_waits(timeline: Timeline) -> Iterator[Violation]:
    """The wait after a finished step that the schedule lacks runs from time 0, unless the next step is pinned.

    In a re-planned schedule it began at a time that only the earlier plan shows, so it is not checked.
    """
    shop = timeline.shop
    if shop.routes.status is None or timeline.now is not None:
        return
    is_exempt = shop.routes.status["pinned"] | np.roll(_find_operation_rows(timeline) != NO_INDEX, 1)
    waits = np.where(is_exempt, 0.0, compute_unknown_waits(shop))[timeline.operation]
    for row in list_rows(timeline.is_upcoming & (waits > 0) & (timeline.start < waits - timeline.tolerance)):
        step = shop.routes.operation_number[timeline.operation[row] - 1]
        problem = (
            f"starts before it is ready at {shop.clock.format_time(waits[row])}: the wait of "
            f"{shop.clock.format_duration(waits[row])} after the finished step {step:.12g} counts from the start of "
            "the plan; if it ends sooner, shorten or clear that step's wait"
        )
        yield create_violation(timeline, row, problem)
