"""The public schedule type, shared by plans and simulations."""

import functools
import math
from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple, cast

import numpy as np

from paretoshop.errors import InputError
from paretoshop.model.time_axis import EPOCH, TimeAxis
from paretoshop.runtime.arrays import Floats

ACTIVITY_KINDS = ("job", "setup", "service", "breakdown", "now")


class Activity(NamedTuple):
    """One interval of a schedule on one machine.

    Attributes
    ----------
    machine
        The name of the machine.
    kind
        "job", "setup" or "service"; in a simulation also "breakdown". A re-planned schedule has one entry of kind
        "now", at the time of re-planning; the activities before it are history.
    job
        The name of the job that is processed or set up for; otherwise empty.
    step
        The step number within that job, or None.
    start, end
        Times in the shop's unit, from its time 0. In a schedule read from a file with dates, they are datetimes.
    """

    machine: str
    kind: str
    job: str
    step: float | None
    start: Any
    end: Any

    @property
    def uses(self) -> str:
        """The secondary resources in use. In a shop that has any, this is a seventh field."""
        return ""


class ResourceActivity(NamedTuple):
    """An `Activity` in a shop with secondary resources. `uses` is text such as "Operators*0.5 + Mould 7"."""

    machine: str
    kind: str
    job: str
    step: float | None
    start: Any
    end: Any
    uses: str


def attach_resource_use(activity: Activity, uses: str) -> Activity:
    """Return `activity` with the field `uses`. Change other fields with `_replace`, which keeps it."""
    return cast(Activity, ResourceActivity(*activity[:6], uses))


def has_resource_use(activity: Activity) -> bool:
    """Return whether `activity` has the field `uses`, even if that is blank."""
    return len(activity) > len(Activity._fields)


Schedule = list[Activity]


class PossibleDateSerial(float):
    """A number in a schedule file that is also the spreadsheet serial of a date from 2000 to 2099."""


def split_dates(dates: list[datetime]) -> tuple[Floats, Floats]:
    """Return the wall times and the UTC offsets in seconds. The offset of a naive datetime is NaN."""
    wall_times = np.array([(date.replace(tzinfo=None) - EPOCH).total_seconds() for date in dates])
    offsets = np.array([np.nan if (offset := date.utcoffset()) is None else offset.total_seconds() for date in dates])
    return wall_times, offsets


@functools.cache
def _get_epoch(utc_offset: float) -> datetime:
    return EPOCH.replace(tzinfo=timezone(timedelta(seconds=utc_offset)))


def create_date(wall_time: float, utc_offset: float) -> datetime:
    """The inverse of `split_dates`."""
    return (EPOCH if math.isnan(utc_offset) else _get_epoch(utc_offset)) + timedelta(0, wall_time)


def convert_wall_times(wall_times: Floats, offsets: Floats, clock: TimeAxis) -> Floats:
    """Return the results of `split_dates` as times on `clock`. Without an offset, a date is in the plant's zone."""
    if not clock.is_dated:
        date = create_date(wall_times.item(0), offsets.item(0))
        raise InputError(f"{date.isoformat()} is a date, but the shop's tables have plain numbers for times")
    if clock.zone is None and not np.isnan(offsets).all():
        raise InputError("these dates have time zones, so the shop needs the setting timezone")
    return clock.convert_utc_to_times(
        np.where(np.isnan(offsets), clock.convert_wall_to_utc(wall_times), wall_times - offsets)
    )


def convert_dates(dates: list[datetime], clock: TimeAxis) -> list[float]:
    """Return `dates` as times on `clock`. A naive datetime is in the plant's time zone."""
    return convert_wall_times(*split_dates(dates), clock).tolist()


# From the machine name and start of a maintenance activity to the start of its window and its deviation from it.
type MaintenanceWindows = dict[tuple[str, float], tuple[float, float]]


def get_rescheduling_time(schedule: Schedule) -> float | None:
    """Return the time at which `schedule` was last re-planned, or None if it never was."""
    return max((activity.start for activity in schedule if activity.kind == "now"), default=None)


def group_by_machine(schedule: Schedule) -> dict[str, Schedule]:
    """Return the activities by machine name, sorted by start and end. The entry of kind "now" is left out."""
    activities_by_machine: dict[str, Schedule] = {}
    for activity in sorted(schedule, key=lambda entry: (entry.start, math.inf if entry.end is None else entry.end)):
        if activity.kind != "now":
            activities_by_machine.setdefault(activity.machine, []).append(activity)
    return activities_by_machine
