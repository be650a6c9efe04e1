"""A plan by job: where and when each operation runs, when it was ready, and when its job is complete."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.model.schedule import Schedule
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import get_shop_index
from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.runtime.arrays import Floats, Ints, Records
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

NO_INDEX = -1
_ENTRY_AND_EXIT_INDEX = -1  # in `Plant.transport`


class JobTimeline(NamedTuple):
    """An operation that is reported done and is not in the history has NO_INDEX as its machine, and NaN times."""

    # By operation.
    row: Ints  # NO_INDEX unless it is in the plan's rows
    machine: Ints
    start: Floats
    end: Floats
    wait: Floats
    ready_time: Floats  # its arrival at its machine; -inf if the previous operation's end is unknown
    # By job.
    completion: Floats
    tardiness: Floats  # 0 for a job that is on time, or that was finished before the plan
    critical_predecessor: Ints  # the job in `after` whose completion is the last and after the release, or NO_INDEX


def get_operation_mask(rows: Records) -> np.ndarray:
    return (rows["job"] != MAINTENANCE) & ~rows["is_setup"]


def build_job_timeline(shop: Shop, rows: Records, history: Schedule) -> JobTimeline:
    """An operation in both `history` and `rows` was planned again, so `rows` take precedence."""
    routes = shop.routes
    operation_count = len(routes.operation_number)
    row, machine, mode = np.full((3, operation_count), NO_INDEX)
    start, end = np.full((2, operation_count), math.nan)
    if history:
        shop_index = get_shop_index(shop, [])
        for activity in sorted(history, key=lambda activity: activity.start):
            if activity.kind == "job" and (operation := shop_index.find_operation(activity)) is not None:
                machine[operation] = shop_index.machine_indices.get(activity.machine, NO_INDEX)
                mode_on_machine = shop_index.find_mode(operation, int(machine[operation]))
                mode[operation] = routes.first_mode[operation] if mode_on_machine is None else mode_on_machine
                start[operation], end[operation] = activity.start, activity.end
    row_indices = np.flatnonzero(get_operation_mask(rows))
    operations = rows["operation"][row_indices]
    row[operations] = row_indices
    for column, name in ((machine, "machine"), (mode, "mode"), (start, "start"), (end, "end")):
        column[operations] = rows[name][row_indices]

    transport = shop.plant.transport
    wait = np.where(mode == NO_INDEX, 0.0, routes.waits[mode])
    departure = end + wait
    first, last = routes.first_operation[:-1], routes.first_operation[1:] - 1
    completion = (departure + np.where(machine == NO_INDEX, 0.0, transport[machine, _ENTRY_AND_EXIT_INDEX]))[last]
    previous_machine = np.roll(machine, 1)
    ready_time = np.roll(departure, 1) + np.where(
        previous_machine == NO_INDEX, 0.0, transport[previous_machine, machine]
    )
    available_time, critical_predecessor = _apply_precedence(shop, completion)
    ready_time[first] = available_time + transport[_ENTRY_AND_EXIT_INDEX, machine[first]]
    ready_time[np.isnan(ready_time)] = -math.inf
    is_late = (row[last] != NO_INDEX) & (completion > shop.jobs.due + ROUNDING_TOLERANCE)
    tardiness = np.where(is_late, completion - shop.jobs.due, 0.0)
    return JobTimeline(row, machine, start, end, wait, ready_time, completion, tardiness, critical_predecessor)


def _apply_precedence(shop: Shop, completion: Floats) -> tuple[Floats, Ints]:
    """Return when each job may enter the shop, and the predecessor that determines that time."""
    available_time = shop.jobs.release.copy()
    critical_predecessor = np.full(len(shop.jobs), NO_INDEX)
    if shop.jobs.precedence is not None:
        predecessors, successors = shop.jobs.precedence.T
        np.fmax.at(available_time, successors, completion[predecessors])
        is_critical = (completion[predecessors] == available_time[successors]) & (
            completion[predecessors] > shop.jobs.release[successors]
        )
        critical_predecessor[successors[is_critical]] = predecessors[is_critical]
    return available_time, critical_predecessor
