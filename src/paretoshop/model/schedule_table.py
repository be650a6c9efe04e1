"""A schedule as columns. Files are read into this form, and schedules are aligned and checked in it."""

import datetime as dt
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from paretoshop.errors import InputError
from paretoshop.model.categorical import Categorical, categorize
from paretoshop.model.schedule import (
    Activity,
    PossibleDateSerial,
    Schedule,
    attach_resource_use,
    convert_wall_times,
    create_date,
    has_resource_use,
    split_dates,
)
from paretoshop.model.time_axis import SERIAL_EPOCH, TimeAxis
from paretoshop.runtime.arrays import Floats, Ints


class DateCells(NamedTuple):
    """The starts and ends that are dates, or may be. Each array is parallel to `ScheduleTable.times`."""

    wall_times: Floats  # NaN unless it is a date
    utc_offsets: Floats  # NaN unless the date has one
    is_serial: np.ndarray  # whether the number is a `PossibleDateSerial`


@dataclass(frozen=True, eq=False)
class ScheduleTable:
    """The fields of `Activity`, with one row for each activity."""

    machine: Categorical[str]
    kind: Categorical[str]
    job: Categorical[str]
    uses: Categorical[str | None]  # None for an activity without that field
    step: Floats  # NaN if blank
    times: Floats  # rows of start and end; NaN if blank or a date
    dates: DateCells | None = None  # None after `convert_dates`

    def __len__(self) -> int:
        return len(self.step)

    @property
    def rescheduling_time(self) -> float | None:
        """The time at which the numeric schedule was last re-planned, or None if it never was."""
        return max(self.times[self.kind.find_equal("now"), 0].tolist(), default=None)

    def select_rows(self, rows: Ints) -> ScheduleTable:
        machine, kind, job = (column.select_rows(rows) for column in (self.machine, self.kind, self.job))
        dates = self.dates and DateCells(*(cells.take(rows, axis=0) for cells in self.dates))
        times = self.times.take(rows, axis=0)
        return ScheduleTable(machine, kind, job, self.uses.select_rows(rows), self.step[rows], times, dates)

    def convert_dates(self, clock: TimeAxis) -> ScheduleTable:
        """Return the schedule with every date converted to a time on `clock`."""
        if self.dates is None:
            return self
        wall_times, utc_offsets, is_serial = self.dates
        if clock.is_dated and is_serial.any():
            serial = float(self.times[is_serial][0])
            raise InputError(
                f"the schedule has the number {serial:.12g}, which is how a spreadsheet stores "
                f"{SERIAL_EPOCH + dt.timedelta(days=serial):%Y-%m-%d %H:%M}; format start and end as dates"
            )
        times = self.times.copy()
        if (is_date := ~np.isnan(wall_times)).any():
            times[is_date] = convert_wall_times(wall_times[is_date], utc_offsets[is_date], clock)
        return replace(self, times=times, dates=None)

    def get_activity(self, row: int) -> Activity:
        """Return one row of a numeric schedule."""
        step, start, end = map(_replace_nan, (self.step.item(row), *self.times[row].tolist()))
        return _add_uses(Activity(self.machine[row], self.kind[row], self.job[row], step, start, end), self.uses[row])

    def list_activities(self) -> Schedule:
        times = _convert_to_objects(self.times)
        if self.dates is not None:
            wall_times, utc_offsets, is_serial = self.dates
            is_date = ~np.isnan(wall_times)
            dates = map(create_date, wall_times[is_date].tolist(), utc_offsets[is_date].tolist(), strict=True)
            times[is_date] = np.fromiter(dates, object)
            times[is_serial] = np.fromiter(map(PossibleDateSerial, times[is_serial]), object)
        texts = (column.list_cells() for column in (self.machine, self.kind, self.job))
        rows = zip(*texts, _convert_to_objects(self.step).tolist(), *times.T.tolist(), strict=True)
        return list(map(_add_uses, map(Activity._make, rows), self.uses.list_cells(), strict=True))


def _replace_nan(number: float) -> float | None:
    return None if math.isnan(number) else number


def _convert_to_objects(numbers: Floats) -> np.ndarray:
    objects = numbers.astype(object)
    objects[np.isnan(numbers)] = None
    return objects


def _add_uses(activity: Activity, uses: str | None) -> Activity:
    return activity if uses is None else attach_resource_use(activity, uses)


def tabulate_schedule(schedule: Schedule) -> ScheduleTable:
    columns: list[list[Any]] = [[activity[index] for activity in schedule] for index in range(len(Activity._fields))]
    machines, kinds, jobs, steps, starts, ends = columns
    uses = [(activity.uses or "") if has_resource_use(activity) else None for activity in schedule]
    times, *dates = (cells.reshape(2, -1).T for cells in _split_times(starts + ends))
    texts = (categorize(machines), categorize(kinds), categorize(jobs), categorize(uses))
    return ScheduleTable(*texts, np.array(steps, float), times, DateCells(*dates))


def _split_times(cells: Sequence[Any]) -> tuple[Floats, Floats, Floats, np.ndarray]:
    """Return the numbers, followed by the fields of `DateCells`."""
    cell_types = categorize(list(map(type, cells)))
    is_date = cell_types.map_to_array(lambda cell_type: issubclass(cell_type, dt.datetime), bool)
    is_number = ~is_date & ~cell_types.find_equal(NoneType)
    numbers, wall_times, utc_offsets = np.full((3, len(cells)), math.nan)
    numbers[is_number] = list(itertools.compress(cells, is_number.tolist()))
    numbers[is_number & np.isnan(numbers)] = math.inf  # which is rejected, whereas NaN means blank
    wall_times[is_date], utc_offsets[is_date] = split_dates(list(itertools.compress(cells, is_date.tolist())))
    return numbers, wall_times, utc_offsets, cell_types.find_equal(PossibleDateSerial)
