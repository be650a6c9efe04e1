"""A plan's bottlenecks and its loads by period, as tables for the terminal, the workbook and the page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.model.time_axis import SECONDS_PER_UNIT, TimeAxis
from paretoshop.planning.bottlenecks import describe_bottleneck
from paretoshop.planning.capacity_loads import DAYS_BY_PERIOD, LoadMatrix, Period, round_period_length
from paretoshop.planning.results import ScoredPlan
from paretoshop.reporting.time_cells import format_time_columns, format_times_for_workbook

BOTTLENECK_SHEET_NAME = "bottlenecks"
LOAD_SHEET_NAMES = ("load by day", "load by week", "load by period")
_MAX_CELLS = 20_000  # of one table of loads
_MAX_PERIODS = 200
_MIN_PERIODS = 4


def parse_period(text: str | None) -> Any:
    """Return `text` as a number if it is one. `PlanLoads` validates the result."""
    try:
        return text and float(text)
    except ValueError:
        return str(text).casefold()


def _name_period(period: Period) -> str:
    return period if isinstance(period, str) else "period"


def _get_load_unit(clock: TimeAxis) -> tuple[str, float]:
    """Return the displayed unit of loads, and the factor from the shop's unit to it."""
    return ("hours", clock.seconds_per_unit / SECONDS_PER_UNIT["hours"]) if clock.unit else ("", 1.0)


def _add_unit(header: str, unit: str | None) -> str:
    return f"{header} ({unit})" if unit else header


def _list_reported_periods(plan: ScoredPlan) -> list[Period]:
    """Return the periods whose tables are within the size limits. The default period comes first."""
    profiles = plan.load_profiles
    max_periods = int(np.clip(_MAX_CELLS // len(profiles.subjects), _MIN_PERIODS, _MAX_PERIODS))
    candidates = dict.fromkeys([profiles.choose_period(), *(DAYS_BY_PERIOD if plan.shop.clock.unit else ())])
    periods = [period for period in candidates if profiles.count_periods(period) <= max_periods]
    return periods or [round_period_length(profiles.count_periods(1.0) / max_periods)]


def _format_period_starts(matrix: LoadMatrix, period: Period, clock: TimeAxis) -> list[str]:
    starts = matrix.edges[:-1].tolist()
    if not isinstance(period, str):
        return [clock.format_time(start, with_seconds=False) for start in starts]
    if clock.is_dated:
        return [f"{clock.date(start):%a %d %b}" for start in starts]
    first_number = (clock.date(starts[0]) - clock.date(0.0)).days // DAYS_BY_PERIOD[period] + 1
    return [f"{period} {first_number + index}" for index in range(len(starts))]


def _convert_to_percent(fraction: float) -> float | None:
    return None if np.isnan(fraction) else round(100 * fraction, 1)


def build_bottleneck_table(plan: ScoredPlan) -> CellGrid:
    header = ("name", "kind", _add_unit("lateness owed", plan.shop.clock.unit), "share (%)", "utilisation (%)")
    rows = (
        (name, kind, lateness, _convert_to_percent(share), _convert_to_percent(utilisation))
        for name, kind, lateness, share, utilisation in plan.bottlenecks()
    )
    return [header, *rows]


def build_utilisation_table(plan: ScoredPlan, period: Period | None) -> CellGrid:
    """Return percentages, with a row for each machine, resource or group and a column for each period."""
    period = plan.load_profiles.choose_period() if period is None else period
    matrix = plan.load_profiles.compute_by_period(period)
    rows = (
        (subject.name, *("-" if np.isnan(value) else f"{value:.0%}" for value in values))
        for subject, values in zip(matrix.subjects, matrix.utilisation.tolist(), strict=True)
    )
    return [("name", *_format_period_starts(matrix, period, plan.shop.clock)), *rows]


def build_load_sheets(plan: ScoredPlan) -> dict[str, CellGrid]:
    clock = plan.shop.clock
    unit, factor = _get_load_unit(clock)
    header = ("name", "kind", "start", "end", _add_unit("load", unit), _add_unit("capacity", unit), "utilisation (%)")
    sheets = {BOTTLENECK_SHEET_NAME: build_bottleneck_table(plan)}
    for period in _list_reported_periods(plan):
        table: list[Sequence[Any]] = [header]
        table += (
            (*row[:4], factor * row.load, factor * row.capacity, _convert_to_percent(row.utilisation))
            for row in plan.loads(period)
        )
        sheets[f"load by {_name_period(period)}"] = format_time_columns(
            table, ("start", "end"), clock, format_times_for_workbook
        )
    return sheets


def build_bottleneck_data(plan: ScoredPlan) -> dict[str, Any]:
    """Return the fields that bottlenecks.js reads. `loadIndex` is a row of each period's arrays."""
    clock = plan.shop.clock
    unit, factor = _get_load_unit(clock)
    bottlenecks = plan.bottlenecks()
    subject_indices = {subject[:2]: index for index, subject in enumerate(plan.load_profiles.subjects)}
    periods = []
    for period in _list_reported_periods(plan):
        matrix = plan.load_profiles.compute_by_period(period)
        periods.append(
            {
                "name": _name_period(period),
                "labels": _format_period_starts(matrix, period, clock),
                "load": np.round(factor * matrix.load, 4).tolist(),
                "capacity": np.round(factor * matrix.capacity, 4).tolist(),
            }
        )
    rows = [
        {
            "name": row.name,
            "kind": row.kind,
            "share": _convert_to_percent(row.share),
            "utilisation": _convert_to_percent(row.utilisation),
            "loadIndex": subject_indices.get(row[:2]),
        }
        for row in bottlenecks
    ]
    return {"summary": describe_bottleneck(plan.shop, bottlenecks), "rows": rows, "periods": periods, "unit": unit}
