"""Plans and results as the data of the web page: the chart, and titled tables whose first row is the header."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from paretoshop.api.support import analysis, commitments
from paretoshop.api.support.display import DisplayTable, build_log_summary, build_rule_summary
from paretoshop.io.display import format_number
from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.model.shop_index import get_shop_index
from paretoshop.model.time_axis import TimeAxis
from paretoshop.planning.editing import get_operation_key
from paretoshop.planning.moves import Move
from paretoshop.planning.results import ScoredPlan
from paretoshop.reporting.time_cells import create_due_date_formatter, format_time_columns, format_times_for_display

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult
    from paretoshop.planning.comparison_results import CompareResult
    from paretoshop.planning.quote_results import QuoteResult
    from paretoshop.planning.risk_results import RiskResult

type Tables = dict[str, list[list[str | float | None]]]  # by title

_MAX_CLOSED_INTERVALS = 50_000
_MILLISECONDS_PER_SECOND = 1000
_RESULT_FILE_COLUMNS = ("directory", "plan")  # of a comparison; they refer to files on the server


def _convert_tables(tables: Mapping[str, DisplayTable]) -> Tables:
    def convert_cell(cell: Any) -> str | float | None:
        if isinstance(cell, float | int) and not isinstance(cell, bool):
            return float(cell) if math.isfinite(cell) else None
        return None if cell is None else format_number(cell)

    return {title: [list(map(convert_cell, row)) for row in table] for title, table in tables.items()}


def _convert_to_chart_times(times: Any, clock: TimeAxis) -> list[float]:
    """With dates, return the plant's wall time in milliseconds, so that the browser's time zone has no effect."""
    times = np.asarray(times, float).ravel()
    return (np.round(clock.convert_to_wall(times)[0] * _MILLISECONDS_PER_SECOND) if clock.is_dated else times).tolist()


def get_objective_units(plan: ScoredPlan) -> dict[str, str]:
    return {name: PLAN_OBJECTIVES[name].get_unit(plan.shop.clock) for name in plan.values}


def get_finite_values(plan: ScoredPlan) -> dict[str, float]:
    return {name: value for name, value in plan.values.items() if math.isfinite(value)}


def build_chart(plan: ScoredPlan) -> dict[str, Any]:
    """Return the activities that end after the plan's `now`. A machine is an index into `machines`."""
    shop, clock = plan.shop, plan.shop.clock
    shop_index = get_shop_index(shop, [])
    now = plan.initial_state.now or 0.0
    activities = plan.schedule[len(plan.history_activities) :]
    starts = _convert_to_chart_times([activity.start for activity in activities], clock)
    ends = _convert_to_chart_times([activity.end for activity in activities], clock)
    mode_machines, first_modes = shop.routes.machine.tolist(), shop.routes.first_mode.tolist()
    is_late = (plan.timeline.tardiness > 0).tolist()
    records = []
    for activity, start, end in zip(activities, starts, ends, strict=True):
        record = {"kind": activity.kind, "machine": shop_index.machine_indices[activity.machine]}
        record |= {"start": start, "end": end}
        if activity.kind == "job" and (operation := shop_index.find_operation(activity)) is not None:
            record |= {
                "job": activity.job,
                "step": get_operation_key(activity)[1],
                "uses": activity.uses,
                "eligible": sorted(set(mode_machines[first_modes[operation] : first_modes[operation + 1]])),
                "is_late": is_late[shop_index.operation_jobs[operation]],
                "has_begun": activity.start < now,
            }
        records.append(record)
    end_time = max(activity.end for activity in activities)
    closed = {
        calendar: np.clip(calendar.list_closed_intervals(clock, now, end_time), now, end_time)
        for calendar in {machine.calendar for machine in shop.machines}
    }
    max_count = _MAX_CLOSED_INTERVALS // len(shop.machines)
    return {
        "is_dated": clock.is_dated,
        "is_routed": shop.is_routed,
        "now": _convert_to_chart_times([now], clock)[0],
        "machines": [
            {"name": machine.name, "closed": _convert_to_chart_times(closed[machine.calendar][:max_count], clock)}
            for machine in shop.machines
        ],
        "activities": records,
    }


def build_order_tables(plan: ScoredPlan) -> Tables:
    clock = plan.shop.clock
    late_by = f"late by ({clock.unit})" if clock.unit else "late by"
    rows = (
        (order.job, order.start, order.completion, order.due, order.late_by, " > ".join(order.route), order.reason)
        for order in plan.orders()
    )
    table = [("job", "start", "completion", "due", late_by, "route", "why it is late"), *rows]
    formatted = format_time_columns(table, ("start", "completion"), clock, format_times_for_display)
    formatted = format_time_columns(formatted, ("due",), clock, create_due_date_formatter(format_times_for_display))
    return _convert_tables({"Orders": formatted})


def build_load_tables(plan: ScoredPlan, period: str | None) -> Tables:
    bottlenecks, utilisation = analysis.build_load_summaries(plan, period)
    return _convert_tables({"Load": utilisation, "Bottlenecks": bottlenecks})


def build_move_tables(plan: ScoredPlan, moves: Sequence[Move]) -> Tables:
    table = [("job", "step", *Move._fields[1:]), *((move.job, move.step, *move[1:]) for move in moves)]
    time_columns = ("earlier_start", "start")
    return _convert_tables(
        {"Moves": format_time_columns(table, time_columns, plan.shop.clock, format_times_for_display)}
    )


def build_result_tables(result: QuoteResult | RiskResult | CompareResult | LearnResult) -> Tables:
    # Dispatching on the class would import the simulator for every result.
    match result.run.command:
        case "quote":
            return _convert_tables(_build_quote_tables(cast("QuoteResult", result)))
        case "risk":
            summary, jobs = commitments.build_risk_summaries(cast("RiskResult", result))
            return _convert_tables({"Risk": summary, "Orders that can be late": jobs})
        case "compare":
            label, best_plans, effects = analysis.build_comparison_summary(cast("CompareResult", result))
            columns = [index for index, name in enumerate(best_plans[0]) if name not in _RESULT_FILE_COLUMNS]
            best_plans = [[row[index] for index in columns] for row in best_plans]
            effect_table = [("effect",), *((effect,) for effect in effects)]
            return _convert_tables({"Effects": effect_table, f"The {label} plans": best_plans})
        case _:
            tables = {"Rules": build_rule_summary(cast("LearnResult", result))}
            if log_table := build_log_summary(cast("LearnResult", result)):
                tables["The simulation against the log"] = log_table
            return _convert_tables(tables)


def _build_quote_tables(result: QuoteResult) -> dict[str, DisplayTable]:
    unit = result.shop.clock.unit
    header = ("new order", "delayed order", f"added lateness ({unit})" if unit else "added lateness", "already late")
    rows = (
        (quote.job, delayed.job, delayed.added_lateness, "yes" if delayed.was_late else "no")
        for quote in result.quotes
        for delayed in quote.delayed_jobs
    )
    return {"Quotes": commitments.build_quote_summary(result), "What the earliest date costs": [header, *rows]}
