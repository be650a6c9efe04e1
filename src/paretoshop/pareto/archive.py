"""A non-dominated archive for kernels. It stores points, and assigns each a slot for the caller's solution."""

from typing import NamedTuple

import numpy as np

from paretoshop.runtime.arrays import Floats, Ints, Records, create_records, define_record_type
from paretoshop.runtime.jit import inline, subroutine
from paretoshop.runtime.tolerances import RELATIVE_SUM_TOLERANCE

Point = tuple[float, float, float]  # objectives that are not in use are 0

EXTERNAL_SLOT = -1  # the slot of a point from the initial front, whose solution is stored elsewhere

_ENTRY = define_record_type(first="f8", second="f8", third="f8", slot="i8")
_HEADER = define_record_type(entry_count="i8", free_count="i8", objective_count="i8", tolerance="f8")


class Archive(NamedTuple):
    entries: Records  # sorted by the first objective
    free_slots: Ints
    header: Records  # one record


def create_archive(front: Floats, slot_count: int, exact: bool = False) -> Archive:
    """Return an archive that holds the sorted `front`, with capacity for `slot_count` new points.

    Unless the sums are `exact`, a point must improve on the front by more than their rounding error.
    """
    entries = create_records(_ENTRY, len(front) + slot_count, slot=EXTERNAL_SLOT)
    for name, column in zip(("first", "second", "third"), front.T, strict=False):
        entries[name][: len(front)] = column
    header = create_records(
        _HEADER,
        1,
        entry_count=len(front),
        free_count=slot_count,
        objective_count=front.shape[1],
        tolerance=0.0 if exact else RELATIVE_SUM_TOLERANCE,
    )
    return Archive(entries, np.arange(slot_count)[::-1].copy(), header)


def get_entries(archive: Archive) -> tuple[Floats, Ints]:
    """Return the points in the archive, and the slot of each."""
    header = archive.header[0]
    entries = archive.entries[: header.entry_count]
    points = np.column_stack([entries["first"], entries["second"], entries["third"]])
    return points[:, : header.objective_count], entries["slot"]


@inline
def is_full(archive: Archive) -> bool:
    return archive.header[0].free_count == 0


@inline
def _find_upper_bound(archive: Archive, first: float) -> int:
    """Return how many entries are no worse than `first` in the first objective."""
    low = 0
    width = archive.header[0].entry_count
    while width > 0:
        half = width >> 1
        is_no_worse = archive.entries[low + half].first <= first
        low = low + half + 1 if is_no_worse else low
        width = width - half - 1 if is_no_worse else half
    return low


@inline
def is_weakly_dominated(archive: Archive, point: Point) -> bool:
    """Return whether some entry is no worse than `point` in every objective."""
    tolerance = archive.header[0].tolerance
    first = point[0] + abs(point[0]) * tolerance  # a cost may be negative
    second = point[1] + abs(point[1]) * tolerance
    third = point[2] + abs(point[2]) * tolerance
    for i in range(_find_upper_bound(archive, first) - 1, -1, -1):
        if archive.entries[i].second <= second and archive.entries[i].third <= third:
            return True
        if archive.header[0].objective_count < 3:  # this entry has the lowest second objective
            break
    return False


@subroutine
def insert_point(archive: Archive, point: Point) -> int:
    """Insert `point`, remove the entries that it dominates, and return its slot.

    `point` must not be weakly dominated, and `archive` must not be full.
    """
    entries = archive.entries
    header = archive.header[0]
    kept_count = 0
    for i in range(header.entry_count):
        entry = entries[i]
        if entry.first < point[0] or entry.second < point[1] or entry.third < point[2]:
            entries[kept_count] = entry
            kept_count += 1
        elif entry.slot != EXTERNAL_SLOT:
            archive.free_slots[header.free_count] = entry.slot
            header.free_count += 1
    header.entry_count = kept_count + 1
    index = kept_count
    while index > 0 and entries[index - 1].first > point[0]:
        entries[index] = entries[index - 1]
        index -= 1
    header.free_count -= 1
    entry = entries[index]
    entry.first = point[0]
    entry.second = point[1]
    entry.third = point[2]
    entry.slot = archive.free_slots[header.free_count]
    return entry.slot
