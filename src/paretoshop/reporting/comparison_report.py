"""The tables, page and workbook of `compare`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paretoshop.io.display import format_number
from paretoshop.io.formats.text_writer import CellGrid, convert_to_grid
from paretoshop.io.tables.changes import get_change_summary
from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.model.schedule_metadata import convert_time
from paretoshop.planning.bottlenecks import describe_bottleneck
from paretoshop.planning.comparison_results import BASE_NAME, CompareResult, Effect
from paretoshop.planning.results import ScoredPlan
from paretoshop.planning.solution_selection import get_anchor_objective, select_choice_range
from paretoshop.reporting import tables
from paretoshop.reporting.chart_spec import Chart
from paretoshop.reporting.charts import create_overlaid_fronts_chart, set_initial_view
from paretoshop.reporting.time_cells import (
    TimeFormatter,
    create_due_date_formatter,
    format_time_columns,
    format_times_for_display,
    format_times_for_workbook,
)

_MIN_VIEW_POINTS_PER_FRONT = 2  # with fewer in the choice range, the chart shows the whole fronts
_NOISE_NOTE = (
    "Noise is how much the last round of search still changed the two values, with nothing changed in the shop. "
    "A change within it may be chance; a longer search reduces it."
)


def name_directories(result: CompareResult) -> dict[str, str]:
    """A variant's name is the user's text, so it is not used in a path."""
    return {name: f"variant-{number}" if number else BASE_NAME for number, name in enumerate(result.fronts)}


def select_best_plans(result: CompareResult) -> dict[str, ScoredPlan]:
    return {name: front.pick(get_best_plan_label(result)) for name, front in result.fronts.items()}


def get_best_plan_label(result: CompareResult) -> str:
    return PLAN_OBJECTIVES[get_anchor_objective(result.objectives)].best_plan_label


def build_best_plans_table(result: CompareResult) -> CellGrid:
    """Return the values of each shop's best plan in the anchor objective."""
    plans = select_best_plans(result)
    columns = list(dict.fromkeys([*result.objectives, "late_jobs", "makespan"]))
    directories = name_directories(result)
    rows = ((name, directories[name], plan.id, *(plan.values[key] for key in columns)) for name, plan in plans.items())
    return [("shop", "directory", "plan", *columns), *rows]


def _describe_effect(result: CompareResult, effect: Effect) -> str:
    unit = PLAN_OBJECTIVES[effect.objective].get_unit(result.shop.clock)
    name = effect.objective.replace("_", " ")
    subject = f"{name} {effect.condition}" if effect.condition else f"the least {name}"
    value = f"{format_number(effect.value)} {unit}".strip()
    if not effect.change:
        return f"{subject} stays at {value}"
    share = f" ({effect.change / effect.base:+.1%})" if effect.base > 0 else ""
    relation = "within" if effect.verdict == "within noise" else "beyond"
    return (
        f"{subject} {'falls' if effect.change < 0 else 'rises'} from {format_number(effect.base)} to {value}{share}, "
        f"{relation} the noise of {format_number(effect.noise)}"
    )


def describe_effects(result: CompareResult) -> list[str]:
    """Return a sentence for each effect, followed by the definition of noise."""
    return [*(f"With {effect.variant}, {_describe_effect(result, effect)}." for effect in result.effects), _NOISE_NOTE]


def build_fronts_table(result: CompareResult) -> CellGrid:
    columns = list(dict.fromkeys([*result.objectives, "late_jobs"]))
    rows = (
        (name, record["id"], record["name"], *(record[column] for column in columns))
        for name, front in result.fronts.items()
        for record in front.records()
    )
    return [("shop", "id", "name", *columns), *rows]


def _build_orders_table(result: CompareResult, format_times: TimeFormatter, is_late_only: bool) -> CellGrid:
    """Return each job's completion and lateness in each shop's best plan. The due date is that of its first shop."""
    due_dates: dict[str, float] = {}
    columns: dict[str, dict[str, Any]] = {}
    clock = result.shop.clock
    for name, plan in select_best_plans(result).items():
        shop = plan.shop
        due, completion = (
            [convert_time(time, shop.clock, clock) for time in times.tolist()]
            for times in (shop.jobs.due, plan.timeline.completion)
        )
        due_dates = dict(zip(shop.jobs.names, due, strict=True)) | due_dates
        columns[f"completion: {name}"] = dict(zip(shop.jobs.names, completion, strict=True))
        lateness = zip(shop.jobs.names, plan.timeline.tardiness.tolist(), strict=True)
        columns[f"late by: {name}"] = {job: tardiness for job, tardiness in lateness if tardiness}
    completion_headers, lateness_headers = list(columns)[::2], list(columns)[1::2]
    table: list[Sequence[Any]] = [("job", "due", *columns)]
    table += (
        (job, due, *(cells.get(job) for cells in columns.values()))
        for job, due in due_dates.items()
        if not is_late_only or any(job in columns[header] for header in lateness_headers)
    )
    formatted_table = format_time_columns(table, completion_headers, clock, format_times)
    return format_time_columns(formatted_table, ("due",), clock, create_due_date_formatter(format_times))


def _create_fronts_chart(result: CompareResult) -> tuple[Chart, Any]:
    """Return the chart, and the limits of its views if it opens on the choice range."""
    axis_labels = [tables.format_heading(name, result.shop.clock) for name in result.objectives]
    choice_points = [
        tables.get_point(plan, result.objectives)
        for front in result.fronts.values()
        for plan in select_choice_range(front.plans, result.objectives, result.fronts[BASE_NAME].baseline)
    ]
    points = {name: front.points for name, front in result.fronts.items()}
    chart = create_overlaid_fronts_chart(axis_labels, points)
    if len(result.objectives) == 1 or len(choice_points) < _MIN_VIEW_POINTS_PER_FRONT * len(points):
        return chart, None
    return chart, set_initial_view(chart, np.array(choice_points), np.concatenate(list(points.values())))


def _build_shops_table(result: CompareResult) -> CellGrid:
    rows = (
        (name, get_change_summary(plan.shop.input_summary), describe_bottleneck(plan.shop, plan.bottlenecks()))
        for name, plan in select_best_plans(result).items()
    )
    return [("shop", "changes", "bottleneck"), *rows]


def render_comparison_page(result: CompareResult) -> str:
    from paretoshop.reporting.html import render_template

    chart, views = _create_fronts_chart(result)
    return render_template(
        "compare.html",
        {"fronts": chart},
        result=result,
        page_data={"frontViews": views},
        sentences=describe_effects(result),
        best_plan_label=get_best_plan_label(result),
        best_plans=build_best_plans_table(result),
        shop_notes=_build_shops_table(result),
        orders=_build_orders_table(result, format_times_for_display, is_late_only=True),
        time_unit=result.shop.clock.unit,
    )


def build_comparison_sheets(result: CompareResult) -> dict[str, CellGrid]:
    notes = ([note] for note in (*describe_effects(result), *result.notes))
    return {
        "summary": [*build_best_plans_table(result), [], *notes],
        "effects": convert_to_grid(result.records()),
        "fronts": build_fronts_table(result),
        "shops": _build_shops_table(result),
        "orders": _build_orders_table(result, format_times_for_workbook, is_late_only=False),
    }
