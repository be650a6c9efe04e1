"""Converts times on a shop's time axis to table cells."""

import datetime as dt
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from paretoshop.io.formats.text_writer import CellGrid, simplify_number
from paretoshop.model.time_axis import DAY, EPOCH, TimeAxis
from paretoshop.runtime.arrays import Floats

type TimeFormatter = Callable[[Floats, TimeAxis], list[Any]]

_MAX_EXACT_INTEGER = 1e15
# Excel has no dates before 1900, and treats that year as a leap year.
_FIRST_RELIABLE_EXCEL_TIME = (dt.datetime(1901, 1, 1) - EPOCH).total_seconds()


def simplify_numbers(numbers: Floats) -> list[Any]:
    """Apply `simplify_number` to each of `numbers`."""
    is_integral = (numbers == np.floor(numbers)).all() and abs(numbers).max(initial=0) < _MAX_EXACT_INTEGER
    return numbers.astype(np.int64).tolist() if is_integral else list(map(simplify_number, numbers.tolist()))


def format_times_for_csv(times: Floats, clock: TimeAxis) -> list[Any]:
    return clock.format_iso(times) if clock.is_dated else simplify_numbers(times)


def format_times_for_workbook(times: Floats, clock: TimeAxis) -> list[Any]:
    """Date cells have no time zone, so a time that is ambiguous at a clock change becomes text with its offset."""
    if not clock.is_dated:
        return times.tolist()
    wall_seconds = clock.convert_to_wall(times)[0]
    cells: list[Any] = np.round(wall_seconds * 1000).astype("datetime64[ms]").tolist()
    is_ambiguous = clock.convert_wall_to_utc(wall_seconds) != clock.convert_wall_to_utc(wall_seconds, fold=1)
    for index in np.flatnonzero(is_ambiguous).tolist():
        cells[index] = clock.format_iso(times[index : index + 1])[0]
    for index in np.flatnonzero(wall_seconds < _FIRST_RELIABLE_EXCEL_TIME).tolist():
        if isinstance(cells[index], dt.datetime):
            cells[index] = cells[index].isoformat()
    return cells


def format_times_for_display(times: Floats, clock: TimeAxis) -> list[Any]:
    return clock.format_times(times, with_seconds=False) if clock.is_dated else times.tolist()


def create_due_date_formatter(format_times: TimeFormatter) -> TimeFormatter:
    """Wrap `format_times` so that midnight becomes the previous day's date, which is how such a due date is entered."""

    def format_due_dates(times: Floats, clock: TimeAxis) -> list[Any]:
        cells = format_times(times, clock)
        if clock.is_dated:
            wall_seconds = clock.convert_to_wall(times)[0]
            for index in np.flatnonzero(wall_seconds % DAY == 0).tolist():
                cells[index] = (EPOCH + dt.timedelta(seconds=wall_seconds[index] - DAY)).date()
        return cells

    return format_due_dates


def format_time_cells(cells: Sequence[float | None], clock: TimeAxis, format_times: TimeFormatter) -> list[Any]:
    """None and infinite times become None."""
    times = np.array(cells, float)
    finite_mask = np.isfinite(times)
    if finite_mask.all():
        return format_times(times, clock)
    formatted = iter(format_times(times[finite_mask], clock))
    return [next(formatted) if is_finite else None for is_finite in finite_mask.tolist()]


def format_time_columns(
    table: CellGrid, column_names: Collection[str], clock: TimeAxis, format_times: TimeFormatter
) -> CellGrid:
    """Return `table` with the named columns formatted by `format_time_cells`."""
    header = table[0]
    columns = [list(column) for column in zip(*table[1:], strict=True)]
    for column, name in zip(columns, header, strict=False):
        if name in column_names:
            column[:] = format_time_cells(column, clock, format_times)
    return [header, *zip(*columns, strict=True)]
