"""Changes to one machine sequence, and the edits that they expand to."""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.solvers.parallel_machines.problem import Problem, has_side_constraints
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import (
    MachineSequences,
    Segment,
    update_prefix_states,
)
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY, Solution
from paretoshop.runtime.arrays import Records
from paretoshop.runtime.jit import inline, subroutine, unsigned

NO_INDEX = -1  # as a machine index or a position
RELOCATE, SWAP, CROSS_EXCHANGE, REINSERT_MAINTENANCE, OR_OPT, TIMED_EXCHANGE = range(6)  # values of `Change.kind`
UNCHANGED = np.nan  # as an `earliest_start`


class Edit(NamedTuple):
    """Replaces the items from `first` up to `end` by the first `item_count` items of a scratch row."""

    machine_index: int  # NO_INDEX for no edit
    first: int
    end: int
    item_count: int
    scratch_row: int


class NeighbourTiming(NamedTuple):
    """New values of `earliest_start` for the items around a change."""

    successor_start: float  # for the job after the replaced segment
    head_position: int  # at or before the replaced segment
    head_start: float


class Change(NamedTuple):
    """The meaning of the fields depends on `kind`; see the `create_*` functions."""

    kind: int
    machine_index: int
    remove_position: int
    insert_position: int
    job: int
    earliest_start: float
    source: Segment
    timing: NeighbourTiming


type Move = tuple[Change, Change]  # the second is empty unless the move is between machines

_NO_SOURCE = Segment(NO_INDEX, 0, 0)
_SAME_TIMING = NeighbourTiming(UNCHANGED, 0, UNCHANGED)


@inline
def create_relocation(
    machine_index: int, remove_position: int, insert_position: int, job: int, earliest_start: float
) -> Change:
    """Remove the item at `remove_position` and insert one before `insert_position`. Either may be NO_INDEX."""
    return Change(
        RELOCATE, machine_index, remove_position, insert_position, job, earliest_start, _NO_SOURCE, _SAME_TIMING
    )


@inline
def create_empty_change() -> Change:
    return Change(RELOCATE, NO_INDEX, NO_INDEX, NO_INDEX, MAINTENANCE, NO_DELAY, _NO_SOURCE, _SAME_TIMING)


@inline
def create_empty_move() -> Move:
    return create_empty_change(), create_empty_change()


@inline
def create_removal(machine_index: int, position: int) -> Change:
    return Change(RELOCATE, machine_index, position, NO_INDEX, MAINTENANCE, NO_DELAY, _NO_SOURCE, _SAME_TIMING)


@inline
def create_swap(machine_index: int, position: int, other_position: int) -> Change:
    first = min(position, other_position)
    second = max(position, other_position)
    return Change(SWAP, machine_index, first, second, MAINTENANCE, NO_DELAY, _NO_SOURCE, _SAME_TIMING)


@inline
def create_cross_exchange(target: Segment, source: Segment) -> Change:
    """Replace `target` by a copy of `source`."""
    return Change(
        CROSS_EXCHANGE, target.machine_index, target.first, target.end, MAINTENANCE, NO_DELAY, source, _SAME_TIMING
    )


@inline
def create_or_opt(segment: Segment, insert_position: int, earliest_start: float, successor_start: float) -> Change:
    """Move a segment of jobs to before `insert_position` on the same machine."""
    timing = NeighbourTiming(successor_start, 0, UNCHANGED)
    return Change(
        OR_OPT, segment.machine_index, segment.first, insert_position, MAINTENANCE, earliest_start, segment, timing
    )


@inline
def create_timed_exchange(target: Segment, source: Segment, earliest_start: float, timing: NeighbourTiming) -> Change:
    """Like `create_cross_exchange`, with a new `earliest_start` for the first inserted job and for its neighbours."""
    return Change(
        TIMED_EXCHANGE, target.machine_index, target.first, target.end, MAINTENANCE, earliest_start, source, timing
    )


@inline
def create_maintenance_reinsertion(machine_index: int) -> Change:
    """See `maintenance_moves.reinsert_maintenance`."""
    return Change(
        REINSERT_MAINTENANCE, machine_index, NO_INDEX, NO_INDEX, MAINTENANCE, NO_DELAY, _NO_SOURCE, _SAME_TIMING
    )


@inline
def is_applicable(problem: Problem, sequences: MachineSequences, change: Change) -> bool:
    """Whether the machine is eligible for all inserted items, and its sequence has capacity for them."""
    machine_index = unsigned(change.machine_index)
    source = change.source
    for position in range(source.first, source.end):
        job_index = sequences.items[source.machine_index, position].job
        if job_index >= 0:
            if problem.modes[job_index, machine_index].duration == np.inf:
                return False
        elif problem.machines[machine_index].interval == np.inf:
            return False
    new_end = sequences.end_positions[machine_index] + 1 + source.end - source.first
    has_capacity = new_end < sequences.items.shape[1] or change.insert_position == NO_INDEX
    return has_capacity and (change.job < 0 or problem.modes[change.job, machine_index].duration < np.inf)


@inline
def _copy_items(source: Records, first: int, end: int, target: Records, target_first: int) -> None:
    for offset in range(end - first):
        target[unsigned(target_first + offset)] = source[unsigned(first + offset)]


@inline
def _copy_job_block(sequences: MachineSequences, change: Change, scratch: Records, scratch_first: int) -> int:
    """Copy the jobs of `change.source` without idle time between them. Return the scratch position after them."""
    machine_index, first, end = change.source
    for offset in range(end - first):
        scratch[scratch_first + offset].job = sequences.items[machine_index, first + offset].job
        scratch[scratch_first + offset].earliest_start = NO_DELAY if offset else change.earliest_start
    return scratch_first + end - first


@inline
def _expand_timed_change(sequences: MachineSequences, change: Change, scratch: Records) -> tuple[int, int, int]:
    """Return the edit's `first`, `end` and `item_count`."""
    items = sequences.items[change.machine_index]
    successor_start, head_position, head_start = change.timing
    removed_first = change.remove_position
    removed_end = change.insert_position
    insert_position = removed_first
    if change.kind == OR_OPT:
        removed_end = change.source.end
        insert_position = change.insert_position
        head_position = min(removed_first, insert_position)
    end = max(removed_end + (not math.isnan(successor_start)), insert_position)
    item_count = 0
    for position in range(head_position, end + 1):
        if position == insert_position:
            item_count = _copy_job_block(sequences, change, scratch, item_count)
        if position < end and not removed_first <= position < removed_end:
            scratch[item_count] = items[position]
            new_start = UNCHANGED
            if position == removed_end:
                new_start = successor_start
            elif position == head_position:
                new_start = head_start
            if not math.isnan(new_start):
                scratch[item_count].earliest_start = new_start
            item_count += 1
    return head_position, end, item_count


@inline
def expand_change(problem: Problem, sequences: MachineSequences, change: Change, scratch_row: int) -> Edit:
    """Write the items that `change` inserts to a scratch row."""
    items = sequences.items[unsigned(change.machine_index)]
    scratch = sequences.scratch[unsigned(scratch_row)]
    remove = change.remove_position
    insert = change.insert_position
    if change.kind == RELOCATE:
        first = insert if remove == NO_INDEX else remove if insert == NO_INDEX else min(remove, insert)
        end = max(remove + 1, insert)
        item_count = end - first - (remove != NO_INDEX) + (insert != NO_INDEX)
        is_inserted_first = insert == first  # then the other items move back by one position
        _copy_items(
            items, first + 1 - is_inserted_first, first + item_count - is_inserted_first, scratch, is_inserted_first
        )
        inserted = scratch[unsigned(0 if is_inserted_first else max(0, item_count - 1))]
        inserted.job = change.job
        inserted.earliest_start = change.earliest_start
    elif change.kind == SWAP:
        first = remove
        end = insert + 1
        item_count = end - first
        _copy_items(items, first, end, scratch, 0)
        scratch[0] = items[unsigned(insert)]
        scratch[unsigned(item_count - 1)] = items[unsigned(remove)]
        if has_side_constraints(problem) and min(items[remove].job, items[insert].job) >= 0:
            # Idle time stays at its position.
            scratch[0].earliest_start = items[remove].earliest_start
            scratch[item_count - 1].earliest_start = items[insert].earliest_start
    elif has_side_constraints(problem) and change.kind != CROSS_EXCHANGE:
        first, end, item_count = _expand_timed_change(sequences, change, scratch)
    else:
        source = change.source
        first = remove
        end = insert
        item_count = source.end - source.first
        _copy_items(sequences.items[source.machine_index], source.first, source.end, scratch, 0)
    if end == sequences.end_positions[unsigned(change.machine_index)]:  # a sequence never ends with maintenance
        while item_count > 0 and scratch[item_count - 1].job == MAINTENANCE:
            item_count -= 1
        while item_count == 0 and items[first - 1].job == MAINTENANCE:
            first -= 1
    return Edit(change.machine_index, first, end, item_count, scratch_row)


@subroutine
def apply_edit(problem: Problem, sequences: MachineSequences, edit: Edit) -> None:
    items = sequences.items[edit.machine_index]
    end_position = sequences.end_positions[edit.machine_index]
    shift = edit.first + edit.item_count - edit.end
    if shift:
        for step in range(end_position + 1 - edit.end):
            position = end_position - step if shift > 0 else edit.end + step
            items[unsigned(position + shift)] = items[unsigned(position)]
    _copy_items(sequences.scratch[edit.scratch_row], 0, edit.item_count, items, edit.first)
    sequences.end_positions[edit.machine_index] = end_position + shift
    update_prefix_states(problem, sequences, edit.machine_index, edit.first)


@subroutine
def write_edited_solution(sequences: MachineSequences, first_edit: Edit, second_edit: Edit, solution: Solution) -> int:
    """Write the result of both edits to `solution` without applying them. Return its length."""
    length = 0
    for machine_index in range(len(sequences.end_positions)):
        edit = Edit(machine_index, 0, 0, 0, 0)
        if machine_index == first_edit.machine_index:
            edit = first_edit
        elif machine_index == second_edit.machine_index:
            edit = second_edit
        items = sequences.items[machine_index]
        item_count = sequences.end_positions[machine_index] + 1
        _copy_items(items, 0, edit.first, solution, length)
        _copy_items(sequences.scratch[edit.scratch_row], 0, edit.item_count, solution, length + edit.first)
        length += edit.first + edit.item_count - edit.end
        _copy_items(items, edit.end, item_count, solution, length + edit.end)
        length += item_count
    return length
