"""Scores any schedule and lists its violations, independently of the solvers and of re-planning."""

import functools
from dataclasses import dataclass, field, replace

import numpy as np

from paretoshop.model.kernel_data import require_price_at
from paretoshop.model.schedule import MaintenanceWindows, Schedule
from paretoshop.model.schedule_metadata import ScheduleMetadata, attach_metadata, convert_table_times
from paretoshop.model.schedule_table import ScheduleTable, tabulate_schedule
from paretoshop.model.shop import Shop
from paretoshop.model.time_axis import TimeAxis
from paretoshop.validation.constraints import find_violations
from paretoshop.validation.objectives import evaluate_objectives
from paretoshop.validation.timeline import Timeline, list_rows


@dataclass(frozen=True)
class ValidationResult:
    """The objective values and constraint violations of a schedule, as returned by `paretoshop.check`.

    The schedule is scored as written, even if it is invalid. In a re-planned schedule, activities that ended by the
    re-planning time are history: they determine each machine's state, but are neither checked nor scored.

    Attributes
    ----------
    objectives
        The value of every objective that the shop supports, by name. Times are in the shop's time unit, and energy
        is in kWh if the shop has dates. ``cost`` is present only with a tariff, and is NaN if the schedule runs past
        the tariff's end.
    violations
        One message for each violation: first missing, repeated and unknown steps and overloads of resources and
        power, then the rest by machine and start.
    schedule
        The schedule with numeric times and every blank end filled in, sorted by machine and start. In a job with
        several steps, blank steps are filled in too.
    maintenance_windows
        For each service, keyed by machine name and start: the start of its window, and its earliness plus lateness
        in open time. These times count from the start of the plan.
    """

    objectives: dict[str, float]
    violations: list[str]
    maintenance_windows: MaintenanceWindows = field(repr=False)
    _table: ScheduleTable = field(repr=False, compare=False)
    _metadata: ScheduleMetadata | None = field(default=None, repr=False, compare=False)

    @functools.cached_property
    def schedule(self) -> Schedule:
        activities = self._table.list_activities()
        return activities if self._metadata is None else attach_metadata(activities, self._metadata)

    @property
    def valid(self) -> bool:
        """Whether there are no violations."""
        return not self.violations


def validate_schedule(shop: Shop, schedule: Schedule, priced_from: float = 0.0) -> ValidationResult:
    """Check and score `schedule`. A tariff must have a price at `priced_from`, or at the rescheduling time if later."""
    return validate_table(shop, tabulate_schedule(schedule), priced_from)


def validate_table(shop: Shop, table: ScheduleTable, priced_from: float = 0.0) -> ValidationResult:
    """Like `validate_schedule`, for a schedule as columns."""
    table = table.convert_dates(shop.clock)
    timeline = Timeline(shop, table)
    priced_from = max(priced_from, timeline.now or 0.0)
    require_price_at(shop.plant, priced_from)
    windows = {
        (timeline.table.machine[row], timeline.start.item(row)): (
            timeline.window_start.item(row),
            timeline.deviation.item(row),
        )
        for row in list_rows(timeline.is_checked & timeline.is_service & np.isfinite(timeline.window_start))
    }
    objectives = evaluate_objectives(timeline, priced_from)
    return ValidationResult(objectives, find_violations(timeline), windows, _build_filled_table(table, timeline))


def export_validation(validation: ValidationResult, source: TimeAxis, metadata: ScheduleMetadata) -> ValidationResult:
    """Return `validation` with its schedule as `export_schedule` returns it."""
    table = convert_table_times(validation._table, source, metadata.clock or source)
    return replace(validation, _table=table, _metadata=metadata)


def _build_filled_table(table: ScheduleTable, timeline: Timeline) -> ScheduleTable:
    """Return the rows of kind "now", followed by those of `timeline`."""
    now_rows = np.flatnonzero(table.kind.find_equal("now"))
    filled = table.select_rows(np.append(now_rows, timeline.source_rows))
    filled.step[len(now_rows) :] = timeline.table.step
    filled.times[len(now_rows) :] = timeline.table.times
    return filled
