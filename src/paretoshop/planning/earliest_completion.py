"""A lower bound on a job's completion: its time through an empty shop, without setups, services or resources."""

import math

from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.jit import kernel
from paretoshop.timing.calendar_index import CalendarIndex, compute_end_time


@kernel
def compute_earliest_completions(
    calendar: CalendarIndex,
    transport: Floats,
    mode_machine: Ints,
    mode_duration: Floats,
    mode_wait: Floats,
    mode_ranges: Ints,
    operation_ranges: Ints,
    origin: Ints,
    origin_time: Floats,
    min_start: float,
    departure: Floats,
    completion: Floats,
    last_machine: Ints,
) -> None:
    """Fill `completion` and `last_machine` for each row of `operation_ranges`, by dynamic programming over modes.

    A row has the first operation and the end of its range, and `mode_ranges` likewise has the allowed modes of each
    operation. The job leaves the row `origin` of `transport` at `origin_time`. `departure` is scratch space, by mode.
    """
    exit_index = transport.shape[1] - 1
    for index in range(len(operation_ranges)):
        first_operation, end_operation = operation_ranges[index, 0], operation_ranges[index, 1]
        completion[index] = math.inf
        last_machine[index] = mode_machine[mode_ranges[end_operation - 1, 0]]
        for operation in range(first_operation, end_operation):
            for mode in range(mode_ranges[operation, 0], mode_ranges[operation, 1]):
                machine_index = mode_machine[mode]
                arrival = math.inf
                if operation == first_operation:
                    arrival = origin_time[index] + transport[origin[index], machine_index]
                else:
                    for previous in range(mode_ranges[operation - 1, 0], mode_ranges[operation - 1, 1]):
                        arrival = min(arrival, departure[previous] + transport[mode_machine[previous], machine_index])
                end = compute_end_time(calendar, machine_index, max(arrival, min_start), mode_duration[mode])
                departure[mode] = end + mode_wait[mode]
                exit_time = departure[mode] + transport[machine_index, exit_index]
                if operation == end_operation - 1 and exit_time < completion[index]:
                    completion[index] = exit_time
                    last_machine[index] = machine_index
