"""What a schedule records about the run that produced it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, cast

import numpy as np

from paretoshop.model.schedule import Activity, ResourceActivity, Schedule, attach_resource_use, has_resource_use
from paretoshop.model.schedule_table import ScheduleTable
from paretoshop.model.snapshots import JobSnapshot, StepSnapshots
from paretoshop.model.time_axis import TimeAxis
from paretoshop.model.unlisted_families import FamilySnapshots


@dataclass(frozen=True)
class ScheduleMetadata:
    objectives: tuple[str, ...] = ()
    start_time: datetime | None = None  # time 0 of the plan, in a dated shop
    is_start_stated: bool = False  # whether `start_time` is the setting `start`
    jobs: Mapping[str, JobSnapshot] = field(default_factory=dict, repr=False)
    clock: TimeAxis | None = None  # to which numeric times refer; None for the clock of whichever shop is given
    steps: StepSnapshots = field(default_factory=dict, repr=False)  # of jobs with several
    families: FamilySnapshots | None = field(default=None, repr=False)  # in a shop with setups


class _MetadataMixin:
    """Each activity holds the metadata, so that it survives filtering, sorting and editing of the list."""

    metadata: ScheduleMetadata

    def _replace(self, /, **changes: Any) -> Any:
        activity = super()._replace(**changes)  # type: ignore[misc]
        activity.metadata = self.metadata
        return activity

    __replace__ = _replace

    def __repr__(self) -> str:
        return repr(_strip_metadata(cast(Activity, self)))


class _AnnotatedActivity(_MetadataMixin, Activity):
    pass


class _AnnotatedResourceActivity(_MetadataMixin, ResourceActivity):
    pass


def _strip_metadata(activity: Activity) -> Activity:
    return attach_resource_use(activity, activity.uses) if has_resource_use(activity) else Activity._make(activity)


def attach_metadata(schedule: Schedule, metadata: ScheduleMetadata) -> Schedule:
    activities: list[Any] = [
        (_AnnotatedResourceActivity if has_resource_use(activity) else _AnnotatedActivity)._make(activity)
        for activity in schedule
    ]
    for activity in activities:
        activity.metadata = metadata
    return activities


def get_metadata(schedule: Schedule) -> ScheduleMetadata:
    """Return the defaults for a schedule from another tool."""
    candidates = (cast(_MetadataMixin, entry).metadata for entry in schedule if isinstance(entry, _MetadataMixin))
    return next(candidates, ScheduleMetadata())


def convert_time(time: Any, source: TimeAxis | None, target: TimeAxis | None) -> Any:
    """Return a numeric time on `source` as one on `target`. Dates, None and undated times are returned unchanged."""
    if source is None or target is None or source.start is None or target.start is None:
        return time
    if time is None or isinstance(time, datetime) or (source.start, source.unit) == (target.start, target.unit):
        return time
    return (source.start - target.start + time * source.seconds_per_unit) / target.seconds_per_unit


def convert_schedule(schedule: Schedule, source: TimeAxis | None, target: TimeAxis | None) -> Schedule:
    """Return the activities, without metadata, with their numeric times on `target`."""
    converted = Schedule()
    for activity in schedule:
        start = convert_time(activity.start, source, target)
        plain = Activity(*activity[:4], start, convert_time(activity.end, source, target))
        converted.append(attach_resource_use(plain, activity.uses) if has_resource_use(activity) else plain)
    return converted


def convert_table_times(table: ScheduleTable, source: TimeAxis | None, target: TimeAxis) -> ScheduleTable:
    """Return `table` with its dates, and its numeric times on `source`, as times on `target`."""
    converted = table.convert_dates(target)
    times = np.where(np.isnan(table.times), converted.times, convert_time(table.times, source, target))
    return replace(converted, times=times)


def export_schedule(schedule: Schedule, source: TimeAxis, metadata: ScheduleMetadata) -> Schedule:
    """Return the schedule as the API returns it: on `metadata.clock`, and with the metadata attached."""
    return attach_metadata(convert_schedule(schedule, source, metadata.clock), metadata)
