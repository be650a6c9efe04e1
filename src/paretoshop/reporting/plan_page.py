"""The HTML report on a front of plans."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paretoshop.io.display import format_number
from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.planning.activity_rows import MAINTENANCE, format_resource_uses
from paretoshop.planning.results import PlanResult, ScoredPlan
from paretoshop.reporting import tables
from paretoshop.reporting.chart_spec import Chart
from paretoshop.reporting.charts import PointColumns, create_front_chart, set_initial_view
from paretoshop.reporting.gantt import BAR_KINDS, build_gantt_data, create_gantt_chart, encode_times
from paretoshop.reporting.html import render_template
from paretoshop.reporting.load_charts import (
    MAX_CHARTED_RESOURCES,
    build_power_data,
    build_resource_data,
    compute_bin_edges,
    create_power_chart,
    create_resource_chart,
)
from paretoshop.reporting.load_tables import build_bottleneck_data
from paretoshop.reporting.plan_lists import build_lists, build_order_columns, build_order_data, compute_window_ends
from paretoshop.reporting.time_cells import simplify_numbers
from paretoshop.runtime.arrays import Ints
from paretoshop.runtime.tolerances import TIME_TOLERANCE

# These totals over all plans keep the page under 10 MB, or under 15 MB for the largest shops.
_MAX_PLANS = 250
_MAX_ACTIVITIES = 120_000
_MAX_LIST_ROWS = 12_000
_MIN_LIST_ROWS_PER_PLAN = 40
_MAX_LIST_ROWS_OF_NAMED_PLAN = 1000  # the lists of the chosen plan are whole
# The named plans are always displayed, so a large one is cut off in time.
_MAX_BARS_OF_CHOSEN_PLAN = 200_000
_MAX_BARS_OF_OTHER_PLAN = 25_000
_MAX_LOAD_STEPS = 10_000  # for each plan

_SUMMARY_OBJECTIVES = ("late_jobs", "energy", "cost", "moved")  # shown beside those of the search


class _SummaryRow(NamedTuple):
    plan_index: int  # among the displayed plans
    label: str
    plan: ScoredPlan
    trade_off: str


def render_plan_page(result: PlanResult, chosen: ScoredPlan) -> str:
    shop = result.shop
    initial_state = result.baseline.initial_state
    front_plans = tables.select_displayed_plans(result, chosen, max_plans=_MAX_PLANS, max_activities=_MAX_ACTIVITIES)
    displayed_plans = [*front_plans, result.baseline]
    labels_by_id = {plan.id: label for label, plan in result.named.items()}
    front_labels = [labels_by_id.get(plan.id, "") for plan in front_plans]
    headings = {name: tables.format_heading(name, shop.clock) for name in result.baseline.values}

    end_time = max(map(_get_end_time, displayed_plans))
    kind_indices = np.unique(np.concatenate([_classify_bars(plan) for plan in displayed_plans]))
    marked_times = [] if initial_state.now is None else sorted({initial_state.now, initial_state.frozen_until})
    charts = {
        "front": _create_plan_front_chart(result, front_plans, front_labels, headings),
        "gantt": create_gantt_chart(shop, [BAR_KINDS[index] for index in kind_indices], end_time, marked_times),
    }
    time_range = charts["gantt"].options["x_range"]
    page_data = build_gantt_data(shop) | {"orders": build_order_columns(shop)}
    if (view_points := tables.find_choice_view(result)) is not None:
        all_points = np.vstack([result.points, tables.get_point(result.baseline, result.objectives)])
        page_data["frontViews"] = set_initial_view(charts["front"], view_points, all_points)
    if shop.plant.resources:
        charts["resources"], page_data["resources"] = create_resource_chart(shop, time_range, end_time)
    if shop.routes.power.any() or any(machine.idle_power for machine in shop.machines):
        charts["power"] = create_power_chart(shop, time_range, end_time)
        page_data["powerLimit"] = shop.plant.power_limit if shop.plant.power_limit < math.inf else 0

    max_list_rows = max(_MIN_LIST_ROWS_PER_PLAN, _MAX_LIST_ROWS // len(displayed_plans))
    page_data["plans"] = [
        _build_plan_data(plan, label, plan is chosen, max_list_rows)
        | {"point": np.nan_to_num(tables.get_point(plan, result.objectives)).tolist()}
        for plan, label in zip(displayed_plans, [*front_labels, result.baseline_name], strict=True)
    ]
    page_data["chosenIndex"] = front_plans.index(chosen)

    summary_rows = [
        _SummaryRow(front_plans.index(plan), label, plan, result.trades[label]) for label, plan in result.named.items()
    ]
    summary_rows.append(_SummaryRow(len(front_plans), result.baseline_name, result.baseline, "The baseline."))
    # Attributes of the model are read here, where the type checker sees them, and not in the template.
    is_frozen = initial_state.now is not None and initial_state.frozen_until > initial_state.now
    return render_template(
        "plan.html",
        charts,
        result=result,
        page_data=page_data,
        summary_rows=summary_rows,
        columns=tables.list_objective_columns(result, _SUMMARY_OBJECTIVES),
        headings=headings,
        displayed_count=len(front_plans),
        time_unit=shop.clock.unit,
        omitted_resource_count=max(0, len(shop.plant.resources) - MAX_CHARTED_RESOURCES),
        is_routed=shop.is_routed,
        has_choice_view=view_points is not None,
        has_maintenance=any(machine.maintenance for machine in shop.machines),
        replan_time=None if initial_state.now is None else shop.clock.format_time(initial_state.now),
        frozen_until=shop.clock.format_time(initial_state.frozen_until) if is_frozen else None,
    )


def _create_plan_front_chart(
    result: PlanResult, front_plans: Sequence[ScoredPlan], labels: Sequence[str], headings: dict[str, str]
) -> Chart:
    def build_points(plans: Sequence[ScoredPlan]) -> PointColumns:
        points: PointColumns = {"id": [str(plan.id) for plan in plans]}
        return points | {name: [plan.values[name] for plan in plans] for name in result.objectives}

    omitted_plans = [plan for plan in result.plans if plan not in front_plans]
    return create_front_chart(
        {name: headings[name] for name in result.objectives},
        front_name="plans",
        front=build_points(front_plans) | {"label": labels},
        baselines={result.baseline_name: build_points([result.baseline]) | {"id": [result.baseline_name]}},
        omitted_points=build_points(omitted_plans) if omitted_plans else None,
    )


def _get_start_time(plan: ScoredPlan) -> float:
    return plan.initial_state.now or 0.0


def _get_end_time(plan: ScoredPlan) -> float:
    """The result is after the start time, so that the time axis has a positive length."""
    return max(_get_start_time(plan) + TIME_TOLERANCE, float(plan.rows["end"].max()))


def _classify_bars(plan: ScoredPlan) -> Ints:
    """Return each activity's index in `BAR_KINDS`. Every operation of a late job is a "late job" bar."""
    rows = plan.rows
    is_late = plan.timeline.tardiness[rows["job"]] > 0
    return np.select(
        [rows["job"] == MAINTENANCE, rows["is_setup"], is_late],
        [BAR_KINDS.index(kind) for kind in ("service", "setup", "late job")],
        BAR_KINDS.index("job"),
    )


def _build_plan_data(plan: ScoredPlan, label: str, is_chosen: bool, max_list_rows: int) -> dict[str, Any]:
    """Return the fields that plan.js reads."""
    clock = plan.shop.clock
    rows = plan.rows
    maintenance_rows = rows[rows["job"] == MAINTENANCE]
    if is_chosen or label:
        max_list_rows = len(rows) if is_chosen else max(max_list_rows, _MAX_LIST_ROWS_OF_NAMED_PLAN)
    bin_edges = compute_bin_edges(_get_start_time(plan), _get_end_time(plan), clock)
    return {
        "id": plan.id,
        "label": label,
        "values": [
            f"{name.replace('_', ' ')} {format_number(value)} {PLAN_OBJECTIVES[name].get_unit(clock)}".strip()
            for name, value in plan.values.items()
        ],
        "bars": _build_bar_data(plan, _MAX_BARS_OF_CHOSEN_PLAN if is_chosen else _MAX_BARS_OF_OTHER_PLAN),
        "windows": {
            "machine": maintenance_rows["machine"].tolist(),
            "start": encode_times(maintenance_rows["window_start"], clock),
            "end": encode_times(compute_window_ends(plan, maintenance_rows), clock),
        },
        "power": build_power_data(plan, bin_edges),
        "loads": build_resource_data(plan, _MAX_LOAD_STEPS) if plan.shop.plant.resources else None,
        "binEdges": encode_times(bin_edges, clock),
        "orders": build_order_data(plan, max_list_rows),
        "lists": build_lists(plan, max_list_rows),
        "bottlenecks": build_bottleneck_data(plan) if is_chosen or label else None,
    }


def _build_bar_data(plan: ScoredPlan, max_bars: int) -> dict[str, Any]:
    """Return the `max_bars` activities that start first, for `drawBars` in gantt.js."""
    shop = plan.shop
    row_indices = np.sort(np.argsort(plan.rows["start"], kind="stable")[:max_bars])
    rows = plan.rows[row_indices]
    bars: dict[str, Any] = {
        "machine": rows["machine"].tolist(),
        "kindIndex": _classify_bars(plan)[row_indices].tolist(),
        "job": rows["job"].tolist(),
        "start": encode_times(rows["start"], shop.clock),
        "end": encode_times(rows["end"], shop.clock),
        "totalCount": len(plan.rows),
    }
    if shop.is_routed:
        bars["step"] = simplify_numbers(shop.routes.operation_number[rows["operation"]])
    if shop.plant.resources:
        texts, text_indices = format_resource_uses(shop, rows)
        bars |= {"useTexts": texts, "useIndex": text_indices.tolist()}
    return bars
