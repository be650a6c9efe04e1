"""A priority queue of events, stored as a sorted array.

About one event is pending for each machine. At that size, a SIMD shift is faster than both a heap and a scalar
insertion, whose branches are mispredicted.
"""

from typing import NamedTuple

import numpy as np

from paretoshop.runtime.arrays import Floats, Records, allocate_padded, define_record_type
from paretoshop.runtime.jit import inline, signed, unsigned
from paretoshop.runtime.simd import WIDTH, load, select_where_greater, store

BOUNDS = define_record_type(first="u4", end="u4")
_MARGIN = WIDTH + 1  # entries before the first event, so that a shift never reads out of bounds
_MAX_DRIFT = 256  # the offset of the first event beyond which the array is compacted


class EventQueue(NamedTuple):
    times: Floats  # terminated by infinity
    jobs: Floats  # stored as doubles, so that they shift in the same lanes as `times`
    bounds: Records


def create_event_queue(capacity: int) -> EventQueue:
    size = 2 * (capacity + _MAX_DRIFT + _MARGIN)
    return EventQueue(np.zeros(size), np.zeros(size), allocate_padded(1, BOUNDS))


@inline
def clear_events(queue: EventQueue) -> None:
    queue.bounds[0].first = _MARGIN
    queue.bounds[0].end = _MARGIN
    queue.times[_MARGIN] = np.inf


def replace_events(queue: EventQueue, time: float, job: int) -> None:
    """Replace all pending events by one, or by none if `time` is infinite."""
    queue.bounds[0] = _MARGIN, _MARGIN + (time < np.inf)
    queue.times[_MARGIN] = time
    queue.times[_MARGIN + 1] = np.inf
    queue.jobs[_MARGIN] = job


def peek_event(queue: EventQueue) -> tuple[float, int]:
    """Return the time and job of the next event without removing it."""
    first = queue.bounds["first"].item()
    return queue.times.item(first), int(queue.jobs.item(first))


@inline
def get_next_time(queue: EventQueue) -> float:
    """Return the time of the next event, or infinity if the queue is empty."""
    return queue.times[queue.bounds[0].first]


@inline
def push_event(queue: EventQueue, time: float, job: int) -> None:
    """Insert an event after those with the same time. `time` must be at least 0 and that of the last popped event."""
    times, jobs, bounds = queue
    bounds[0].end += 1
    times[bounds[0].end] = np.inf
    index = signed(bounds[0].end)
    while True:
        # Shift later events up by one, and write the new event into the gap.
        index -= WIDTH
        previous_times = load(times, index - 1, WIDTH)
        current_times = load(times, index, WIDTH)
        unshifted_jobs = select_where_greater(current_times, time, float(job), load(jobs, index, WIDTH))
        store(jobs, index, select_where_greater(previous_times, time, load(jobs, index - 1, WIDTH), unshifted_jobs))
        store(
            times,
            index,
            select_where_greater(
                previous_times, time, previous_times, select_where_greater(current_times, time, time, current_times)
            ),
        )
        if times[unsigned(index - 1)] <= time:
            break


@inline
def pop_event(queue: EventQueue) -> int:
    """Remove the next event, and return its job."""
    times = queue.times
    jobs = queue.jobs
    bounds = queue.bounds[0]
    job = unsigned(signed(jobs[bounds.first]))
    bounds.first += 1
    if bounds.first > _MAX_DRIFT and bounds.end < 2 * bounds.first:
        source = bounds.first
        target = unsigned(_MARGIN)
        while source <= bounds.end:
            times[target] = times[source]
            jobs[target] = jobs[source]
            source = unsigned(source + 1)
            target = unsigned(target + 1)
        bounds.first = _MARGIN
        bounds.end = target - 1
    return job
