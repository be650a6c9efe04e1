"""Reports the machines on which a log has several jobs at once, which the model of a machine excludes."""

import itertools
from collections.abc import Sequence

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.io.tables.diagnostics import Diagnostics, format_name_list
from paretoshop.io.tables.readers.logs.bookings import Booking
from paretoshop.io.tables.table import Table
from paretoshop.model.calendar import merge_intervals
from paretoshop.model.shop import Machine

SIMULTANEOUS_SHARE = 0.9  # two intervals that share this much of the longer one are simultaneous

_MAX_OVERLAP_SHARE = 0.05  # of a machine's booked time; less is imprecise clocking
_MIN_OVERLAP_COUNT = 3  # fewer overlaps may be late clock-outs


def report_overbooked_machines(
    bookings: list[Booking], machines: Sequence[Machine], machine_tables: list[Table], diagnostics: Diagnostics
) -> None:
    """Repeated overlaps and batches are errors, unless the machine has a stated `count`."""
    counted_names = {
        name
        for table in machine_tables
        for name in itertools.compress(table.read_texts("machine"), table.get_filled_mask("count"))
    }
    bookings_by_machine: dict[int, list[Booking]] = {}
    for booking in sorted(bookings, key=lambda booking: booking.start):
        if len(booking.machine_indices) == 1:
            bookings_by_machine.setdefault(booking.machine_indices[0], []).append(booking)
    noted_names = []
    for machine_index, machine_bookings in sorted(bookings_by_machine.items()):
        name = machines[machine_index].name
        overlaps = _list_overlaps(machine_bookings)
        booked_time = sum(booking.end - booking.start for booking in machine_bookings)
        if sum(itertools.starmap(_measure_overlap, overlaps)) <= _MAX_OVERLAP_SHARE * booked_time:
            continue
        has_batch = any(itertools.starmap(_is_simultaneous, overlaps))
        if name in counted_names or not (has_batch or len(overlaps) >= _MIN_OVERLAP_COUNT):
            noted_names.append(name)
            continue
        booking = overlaps[0][1]
        job_count = _count_peak_jobs(machine_bookings)
        diagnostics.add_root_cause(
            f"{booking.table.format_address(booking.row)}: the log has up to {job_count} jobs at once on "
            f"{quote_value(name)}, as in this row, but a machine does one thing at a time. In the table machines, "
            f"give it the count {job_count} if it holds that many jobs or stands for that many machines, "
            "or the count 1 to run them one after another"
        )
    if noted_names:
        diagnostics.warnings.append(
            f"the log has several jobs at once on {format_name_list(noted_names)}, which run one after another; "
            "if such a name stands for several machines, give it that count in the table machines"
        )


def _list_overlaps(bookings: list[Booking]) -> list[tuple[Booking, Booking]]:
    """Pair each of the sorted `bookings` with the earlier one that ends last, if two jobs overlap in them."""
    overlaps = []
    latest = bookings[0]
    for booking in bookings[1:]:
        if latest.job_index != booking.job_index and _measure_overlap(latest, booking) > 0:
            overlaps.append((latest, booking))
        if booking.end > latest.end:
            latest = booking
    return overlaps


def _measure_overlap(earlier: Booking, later: Booking) -> float:
    return min(earlier.end, later.end) - later.start


def _is_simultaneous(earlier: Booking, later: Booking) -> bool:
    longer_time = max(earlier.end - earlier.start, later.end - later.start)
    return _measure_overlap(earlier, later) >= SIMULTANEOUS_SHARE * longer_time


def _count_peak_jobs(bookings: list[Booking]) -> int:
    intervals_by_job: dict[int, list[tuple[float, float]]] = {}
    for booking in bookings:
        intervals_by_job.setdefault(booking.job_index, []).append((booking.start, booking.end))
    intervals = np.concatenate([merge_intervals(np.array(intervals)) for intervals in intervals_by_job.values()])
    starts, ends = np.sort(intervals, axis=0).T
    return int((np.arange(1, len(starts) + 1) - np.searchsorted(ends, starts, side="right")).max())
