"""Restores the earlier times and resources of setups and maintenance that a change to a plan does not affect.

A solver derives them from the operations, so its choices can differ from those of the earlier plan.
"""

import math
from collections.abc import Iterator

from paretoshop.model.schedule import Activity, Schedule, group_by_machine
from paretoshop.model.shop import Shop
from paretoshop.planning.initial_state import InitialState
from paretoshop.runtime.tolerances import TIME_TOLERANCE

type _Block = Schedule  # an operation with the setup and maintenance before it, or a machine's final maintenance


def restore_unaffected_activities(
    shop: Shop, state: InitialState, earlier: Schedule, decoded: Schedule
) -> Iterator[Schedule]:
    """Yield distinct variants of `decoded`, from the most restored one to itself. The caller must validate them.

    `decoded` has neither history nor fixed activities. A block is restored if its operation and the previous one are
    unchanged. A shifted maintenance window can make that invalid, so the second variant stops at the first change.
    """
    start_times = {
        machine.name: max(history.end_time, state.now or 0.0) - TIME_TOLERANCE
        for machine, history in zip(shop.machines, state.machine_histories, strict=True)
    }
    planned = group_by_machine([entry for entry in earlier if entry.start >= start_times.get(entry.machine, math.inf)])
    all_restored, prefixes_restored, unchanged = Schedule(), Schedule(), Schedule()
    for name, activities in group_by_machine(decoded).items():
        planned_blocks = _index_blocks(planned.get(name, []))
        is_prefix = True
        for key, block in _index_blocks(activities).items():
            is_prefix &= key in planned_blocks
            all_restored += planned_blocks.get(key, block)
            prefixes_restored += planned_blocks[key] if is_prefix else block
            unchanged += block
    yield all_restored
    if prefixes_restored != all_restored:
        yield prefixes_restored
    if unchanged != prefixes_restored:
        yield unchanged


def _index_blocks(activities: Schedule) -> dict[tuple[object, object], _Block]:
    """Return the blocks of one machine, keyed by the previous operation and their own. None marks either end."""
    blocks: dict[tuple[object, object], _Block] = {}
    previous_key = None
    block = Schedule()
    for activity in activities:
        block.append(activity)
        if activity.kind == "job":
            key = _get_operation_key(activity)
            blocks[previous_key, key] = block
            previous_key, block = key, []
    blocks[previous_key, None] = block
    return blocks


def _get_operation_key(activity: Activity) -> tuple[object, ...]:
    times = (round(time / TIME_TOLERANCE) for time in (activity.start, activity.end))
    return activity.job, activity.step, activity.uses, *times
