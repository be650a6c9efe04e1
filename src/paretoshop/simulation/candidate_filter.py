"""Withholds from the rules every candidate that would make strict maintenance late, unless all of them would.

`calendar` is a separate argument so that Numba prunes these branches when it is None.
"""

from paretoshop.runtime.jit import inline, signed, subroutine, unsigned
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.simulation.instance import Instance
from paretoshop.simulation.state import SimulationState
from paretoshop.simulation.strict_maintenance import fit_operation
from paretoshop.timing.calendar_index import CalendarIndex
from paretoshop.timing.maintenance_windows import RUNNING, needs_more_processing
from paretoshop.timing.setup_times import get_setup_time

_MAX_SUBSET_ITEMS = 62  # a subset is a bit mask in a signed 64-bit integer
_MAX_SUBSET_ITERATIONS = 500


@inline
def _get_queued_duration(instance: Instance, state: SimulationState, queue_index: int) -> float:
    return instance.modes[state.job_states[state.queues[queue_index]].mode].duration


@subroutine
def _can_reach_window(instance: Instance, state: SimulationState, machine: int, picked_index: int) -> bool:
    """On the running basis: whether, after the picked operation, other queued ones can end inside the window.

    This is a depth-first subset-sum search. It returns True if it reaches its iteration limit.
    """
    spec = instance.machines[machine]
    timeline = state.timelines[machine]
    first = signed(instance.queue_offsets[machine])
    picked_duration = _get_queued_duration(instance, state, picked_index)
    min_total = timeline.window_start - timeline.busy_until - picked_duration - TIME_TOLERANCE
    max_total = min_total + spec.window - spec.duration + 2 * TIME_TOLERANCE
    if min_total <= 0 or state.machines[machine].work - picked_duration <= max_total:
        return True
    item_count = min(signed(state.machines[machine].count), _MAX_SUBSET_ITEMS)
    subset = 0
    total = 0.0
    item = 0
    for _ in range(_MAX_SUBSET_ITERATIONS):
        if item < item_count:
            duration = _get_queued_duration(instance, state, first + item)
            if first + item != picked_index and total + duration <= max_total:
                subset |= 1 << item
                total += duration
                if total >= min_total:
                    return True
        elif subset == 0:
            return False
        else:
            while not subset >> item & 1:
                item -= 1
            subset ^= 1 << item
            total -= _get_queued_duration(instance, state, first + item)
        item += 1
    return True


@subroutine
def _partition_queue(
    instance: Instance, state: SimulationState, now: float, machine: int, checks_successors: bool
) -> int:
    """Move the operations that keep the window to the front of the queue, and return their count."""
    timeline = state.timelines[machine]
    first = signed(instance.queue_offsets[machine])
    kept_count = 0
    for index in range(first, first + signed(state.machines[machine].count)):
        job = state.queues[index]
        setup = get_setup_time(
            instance.setups, machine, timeline.family, instance.modes[state.job_states[job].mode].family
        )
        duration = _get_queued_duration(instance, state, index)
        if (
            fit_operation(instance, machine, timeline.window_start, timeline.busy_until, now, setup, duration).lateness
            > 0
        ):
            continue
        if not checks_successors or _can_reach_window(instance, state, machine, index):
            state.queues[index] = state.queues[first + kept_count]
            state.queues[first + kept_count] = job
            kept_count += 1
    return kept_count


@inline
def filter_queue(
    calendar: CalendarIndex | None, instance: Instance, state: SimulationState, now: float, machine: int
) -> None:
    """Prepare a sequencing decision; `get_candidate_count` then gives the result."""
    if calendar is not None:
        spec = instance.machines[machine]
        queue_length = signed(state.machines[machine].count)
        kept_count = 0
        if instance.protects_windows and spec.strict and queue_length > 1:
            is_running = spec.basis == RUNNING
            kept_count = _partition_queue(instance, state, now, machine, is_running)
            if kept_count == 0 and is_running:
                kept_count = _partition_queue(instance, state, now, machine, not is_running)
        state.timelines[machine].candidate_count = kept_count if kept_count else queue_length


@inline
def get_candidate_count(calendar: CalendarIndex | None, state: SimulationState, machine: int) -> int:
    """Return the number of operations, from the front of the queue, that the sequencing rule may select from."""
    if calendar is None:
        return state.machines[machine].count
    return state.timelines[machine].candidate_count


@inline
def _would_miss_window(
    instance: Instance, state: SimulationState, now: float, machine: int, committed_work: float, duration: float
) -> bool:
    spec = instance.machines[machine]
    timeline = state.timelines[machine]
    free_time = max(now, state.machines[machine].ready)  # `busy_until` would reveal a future breakdown
    window_start = timeline.window_start
    if spec.basis == RUNNING:
        remaining = (
            timeline.window_start - timeline.busy_until
            if needs_more_processing(spec.basis, timeline.window_start, timeline.busy_until)
            else spec.interval
        )
        window_start = free_time + (remaining - committed_work if remaining > committed_work else spec.interval)
    return fit_operation(instance, machine, window_start, free_time, now, 0.0, duration).lateness > 0


@subroutine
def _exclude_machines(instance: Instance, state: SimulationState, now: float, job: int, picked_job: int) -> None:
    operation = instance.operations[state.job_states[job].operation]
    first = signed(operation.first_option)
    end = signed(operation.first_option + operation.options)
    excludes_all = True
    for index in range(first, end):
        machine = signed(instance.modes[index].machine)
        duration = instance.modes[index].duration
        committed_work = state.machines[machine].work + state.machines[machine].inbound
        if picked_job >= 0 and state.job_states[picked_job].machine == machine:
            committed_work += instance.modes[state.job_states[picked_job].mode].duration
        is_excluded = instance.machines[machine].strict and _would_miss_window(
            instance, state, now, machine, committed_work, duration
        )
        state.timelines[machine].is_excluded = is_excluded
        excludes_all = excludes_all and is_excluded
    if excludes_all:
        for index in range(first, end):
            state.timelines[instance.modes[index].machine].is_excluded = False


@inline
def filter_modes(
    calendar: CalendarIndex | None, instance: Instance, state: SimulationState, now: float, job: int, picked_job: int
) -> None:
    """Prepare a routing decision. `picked_job` has left its queue but not started; it is negative if there is none."""
    if calendar is None:
        return
    if instance.protects_windows:
        _exclude_machines(instance, state, now, job, picked_job)


@inline
def is_mode_excluded(calendar: CalendarIndex | None, instance: Instance, state: SimulationState, mode: int) -> bool:
    if calendar is None:
        return False
    return state.timelines[instance.modes[mode].machine].is_excluded


@inline
def count_equal_modes(
    calendar: CalendarIndex | None, instance: Instance, state: SimulationState, first: int, max_count: int
) -> int:
    """Return the length of the run of modes from `first` that are all excluded, or all allowed."""
    if calendar is None:
        return max_count
    if instance.protects_windows:
        is_excluded = is_mode_excluded(calendar, instance, state, first)
        for count in range(1, signed(max_count)):
            if is_mode_excluded(calendar, instance, state, unsigned(first + count)) != is_excluded:
                return unsigned(count)
    return max_count
