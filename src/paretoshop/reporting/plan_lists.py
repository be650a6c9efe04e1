"""The orders, moves and services of a plan, as data for the tables of its page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paretoshop.io.display import format_number
from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.io.tables.cell_text import format_cell
from paretoshop.model.shop import Shop
from paretoshop.model.time_axis import SECONDS_PER_UNIT, TimeAxis
from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.results import ScoredPlan
from paretoshop.reporting import tables
from paretoshop.reporting.gantt import encode_times
from paretoshop.reporting.time_cells import create_due_date_formatter, format_time_columns, format_times_for_display
from paretoshop.runtime.arrays import Floats, Records
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

_MAX_DETAIL_COLUMNS = 8  # of the user's own; the workbook has all
_MINOR_DETAILS = ("family", "quantity")  # these come last
_MAX_DETAIL_LENGTH = 40
_LATENESS_DIGITS = 5


def _encode_optional_times(times: Floats, clock: TimeAxis) -> list[float | None]:
    is_known = np.isfinite(times)
    encoded_times = encode_times(np.where(is_known, times, 0.0), clock)
    return [time if known else None for time, known in zip(encoded_times, is_known.tolist(), strict=True)]


def build_order_columns(shop: Shop) -> dict[str, Any]:
    """Return the fields for orders.js that all plans share."""
    due_table: CellGrid = [("due",), *((due,) for due in shop.jobs.due.tolist())]
    due_table = format_time_columns(
        due_table, ("due",), shop.clock, create_due_date_formatter(format_times_for_display)
    )
    detail_columns = sorted(shop.jobs.details.items(), key=lambda column: column[0] in _MINOR_DETAILS)
    details = [
        [header, [format_cell("" if cell is None else cell)[:_MAX_DETAIL_LENGTH] for cell in cells]]
        for header, cells in detail_columns[:_MAX_DETAIL_COLUMNS]
    ]
    units = [[name, seconds / shop.clock.seconds_per_unit] for name, seconds in SECONDS_PER_UNIT.items()]
    return {
        "due": _encode_optional_times(shop.jobs.due, shop.clock),
        "dueTexts": [format_number(due) for (due,) in due_table[1:]],
        "details": details,
        "durationUnits": units if shop.clock.unit else [],
    }


def build_order_data(plan: ScoredPlan, max_reasons: int) -> dict[str, Any]:
    """Return the times of every job, and the reasons of the `max_reasons` latest."""
    shop, timeline = plan.shop, plan.timeline
    starts = np.fmin.reduceat(timeline.start, shop.routes.first_operation[:-1])
    return {
        "start": _encode_optional_times(starts, shop.clock),
        "completion": _encode_optional_times(timeline.completion, shop.clock),
        "lateBy": [float(f"{time:.{_LATENESS_DIGITS}g}") if time else 0 for time in timeline.tardiness.tolist()],
        "reasons": [[late_job.job, late_job.reason] for late_job in plan.late_jobs(max_reasons)],
    }


def build_lists(plan: ScoredPlan, max_rows: int) -> dict[str, Any]:
    """Return up to `max_rows` moves and early or late services, by the id of their section."""
    deviating_rows = plan.rows[(plan.rows["job"] == MAINTENANCE) & (plan.rows["deviation"] > ROUNDING_TOLERANCE)]
    move_count = sum(move.change != "shifted" for move in plan.moves)
    return {
        "services": _build_list_data(_build_maintenance_table(plan, deviating_rows[:max_rows]), len(deviating_rows)),
        "moves": _build_list_data(tables.build_significant_moves_table(plan, max_rows), move_count),
    }


def _build_list_data(table: CellGrid, total_count: int) -> dict[str, Any]:
    return {"rows": [list(map(format_number, row)) for row in table[1:]], "totalCount": total_count}


def compute_window_ends(plan: ScoredPlan, maintenance_rows: Records) -> Floats:
    lengths = np.array([machine.maintenance.window if machine.maintenance else 0.0 for machine in plan.shop.machines])
    return maintenance_rows["window_start"] + lengths[maintenance_rows["machine"]]


def _build_maintenance_table(plan: ScoredPlan, maintenance_rows: Records) -> CellGrid:
    time_columns = ("start", "window_start", "window_end")
    table: list[Sequence[Any]] = [("machine", *time_columns, "direction", "deviation")]
    for row, window_end in zip(maintenance_rows, compute_window_ends(plan, maintenance_rows), strict=True):
        machine_name = plan.shop.machines[row["machine"]].name
        direction = "early" if row["start"] < row["window_start"] else "late"
        table.append((machine_name, row["start"], row["window_start"], window_end, direction, float(row["deviation"])))
    return format_time_columns(table, time_columns, plan.shop.clock, format_times_for_display)
