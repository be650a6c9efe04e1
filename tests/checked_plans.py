"""Plans from schedules that are written by hand."""

import paretoshop
from paretoshop import Activity
from paretoshop.model.schedule import attach_resource_use
from paretoshop.model.schedule_metadata import ScheduleMetadata
from paretoshop.planning.results import create_plan_from_validation


def create_activity(machine, job, step, start, uses=None, kind="job", end=None):
    """Without `end`, the checker computes it."""
    activity = Activity(machine, kind, job, step, start, end)
    return activity if uses is None else attach_resource_use(activity, uses)


def create_checked_plan(shop, schedule):
    validation = paretoshop.check(shop, schedule)
    assert validation.violations == []
    return create_plan_from_validation(shop, validation, ScheduleMetadata())
