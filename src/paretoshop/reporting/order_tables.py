"""A plan's late orders, and the steps of one order, for the terminal."""

import math

from paretoshop.io.display import format_number
from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.model.time_axis import TimeAxis
from paretoshop.planning.orders import Order, list_machine_names
from paretoshop.planning.results import ScoredPlan
from paretoshop.planning.tardiness_causes import LateJob
from paretoshop.reporting.time_cells import create_due_date_formatter, format_time_columns, format_times_for_display


def build_late_jobs_table(plan: ScoredPlan) -> CellGrid:
    clock = plan.shop.clock
    table: CellGrid = [LateJob._fields, *plan.late_jobs()]
    table = format_time_columns(table, ("due",), clock, create_due_date_formatter(format_times_for_display))
    return format_time_columns(table, ("end",), clock, format_times_for_display)


def build_steps_table(plan: ScoredPlan, job_index: int) -> CellGrid:
    shop, timeline = plan.shop, plan.timeline
    operations = slice(*shop.routes.first_operation[job_index : job_index + 2])
    columns = {
        "step": shop.routes.operation_number[operations].tolist(),
        "machine": list_machine_names(shop, timeline)[operations],
        "ready": timeline.ready_time[operations].tolist(),
        "start": timeline.start[operations].tolist(),
        "end": timeline.end[operations].tolist(),
    }
    table: CellGrid = [list(columns), *zip(*columns.values(), strict=True)]
    return format_time_columns(table, ("ready", "start", "end"), shop.clock, format_times_for_display)


def describe_order(order: Order, clock: TimeAxis) -> str:
    if math.isnan(order.completion):
        return f"{order.job} is reported done."
    text = f"{order.job} is complete at {clock.format_time(order.completion, with_seconds=False)}"
    if order.late_by:
        return f"{text}, {format_number(order.late_by)} {clock.unit or 'units'} late: {order.reason}."
    return f"{text}." if math.isinf(order.due) else f"{text}, on time."
