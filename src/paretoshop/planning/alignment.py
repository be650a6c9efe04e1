"""Chooses time 0 for a new plan, and recovers the time 0 of an existing schedule."""

from dataclasses import replace
from typing import NamedTuple

from paretoshop.errors import InputError
from paretoshop.model.origin import get_current_time, get_release_mask, move_origin
from paretoshop.model.schedule import Schedule, convert_dates
from paretoshop.model.schedule_metadata import ScheduleMetadata, convert_table_times, get_metadata
from paretoshop.model.schedule_table import ScheduleTable, tabulate_schedule
from paretoshop.model.shop import Shop
from paretoshop.model.snapshots import StepSnapshots, snapshot_jobs, snapshot_steps
from paretoshop.model.unlisted_families import restore_unlisted_families, snapshot_families
from paretoshop.planning.rounding import restore_exact_times


class AlignedSchedule(NamedTuple):
    """A shop with its time 0 moved, and a numeric schedule with exact times on that shop's clock."""

    shop: Shop
    schedule: Schedule


def choose_origin(shop: Shop, now: float | None, start: Schedule | None = None) -> float:
    """Return time 0 for a new plan, as a time on the clock of `shop`. `start` is the starting schedule, if any."""
    if not shop.clock.is_dated:
        if now:
            raise InputError("now needs a shop with dates; with plain numbers, use releases or replan")
        return 0.0
    if now is None and start and (recorded_origin := _get_recorded_origin(shop, get_metadata(start))) is not None:
        return recorded_origin
    if shop.has_stated_start:
        return max(0.0, now or 0.0)
    origin = get_current_time(shop.clock) if now is None else now
    if get_release_mask(shop).all():
        origin = max(origin, float(shop.jobs.release.min()))
    if now is None and start:
        table = convert_table_times(tabulate_schedule(start), get_metadata(start).clock, shop.clock)
        origin = min(origin, float(table.times[:, 0].min()))
    return origin


def find_origin(shop: Shop, schedule: Schedule) -> float:
    """Return the time 0 with which `schedule` was planned, as a time on the clock of `shop`."""
    return find_table_origin(shop, tabulate_schedule(schedule), get_metadata(schedule))


def find_table_origin(shop: Shop, table: ScheduleTable, metadata: ScheduleMetadata) -> float:
    """Like `find_origin`, for a table and its metadata."""
    if (recorded_origin := _get_recorded_origin(shop, metadata)) is not None:
        return recorded_origin
    if shop.has_stated_start or not len(table):
        return 0.0
    table = convert_table_times(table, metadata.clock, shop.clock)
    has_release = get_release_mask(shop)
    first_start = float(table.times[:, 0].min())
    if not has_release.any():  # the reader took the current time
        return first_start
    if (now := table.rescheduling_time) is not None:
        return min(0.0, now)
    return 0.0 if has_release.all() else min(0.0, first_start)


def align_schedule(shop: Shop, schedule: Schedule, origin: float | None = None) -> AlignedSchedule:
    """Move time 0 to `origin`, by default that of `schedule`, and express the schedule on that clock."""
    moved_shop, table = align_table(shop, tabulate_schedule(schedule), get_metadata(schedule), origin)
    return AlignedSchedule(moved_shop, table.list_activities())


def align_table(
    shop: Shop, table: ScheduleTable, metadata: ScheduleMetadata, origin: float | None = None
) -> tuple[Shop, ScheduleTable]:
    """Like `align_schedule`, for a table and its metadata."""
    moved_shop = move_origin(shop, find_table_origin(shop, table, metadata) if origin is None else origin)
    table = convert_table_times(table, metadata.clock or shop.clock, moved_shop.clock)
    moved_shop = restore_unlisted_families(moved_shop, table, metadata.families)
    return moved_shop, restore_exact_times(moved_shop, table)


def build_metadata(
    input_shop: Shop, moved_shop: Shop, objectives: tuple[str, ...], earlier_steps: StepSnapshots
) -> ScheduleMetadata:
    """Return the metadata for schedules that were computed on `moved_shop` for a caller who holds `input_shop`."""
    clock = moved_shop.clock
    is_start_stated = input_shop.has_stated_start and clock == input_shop.clock
    start_time = clock.date(0.0) if clock.is_dated else None
    jobs = snapshot_jobs(input_shop)
    steps = snapshot_steps(input_shop, earlier_steps)
    families = snapshot_families(moved_shop)
    return ScheduleMetadata(objectives, start_time, is_start_stated, jobs, input_shop.clock, steps, families)


def inherit_metadata(input_shop: Shop, schedule: Schedule) -> ScheduleMetadata:
    """Return the metadata for the same plan after it was checked or retimed against `input_shop`."""
    return replace(get_metadata(schedule), clock=input_shop.clock)


def _get_recorded_origin(shop: Shop, metadata: ScheduleMetadata) -> float | None:
    """The setting `start` takes precedence, unless the plan was made with a later `now`."""
    if metadata.start_time is None or not shop.clock.is_dated or (shop.has_stated_start and metadata.is_start_stated):
        return None
    origin = convert_dates([metadata.start_time], shop.clock)[0]
    return max(0.0, origin) if shop.has_stated_start else origin
