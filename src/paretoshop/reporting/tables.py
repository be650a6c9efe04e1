"""Results as tables with a header row, shared by the CSV files, workbooks and pages."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.model.schedule import Schedule
from paretoshop.model.shop import Shop
from paretoshop.model.time_axis import TimeAxis
from paretoshop.planning.activity_rows import MAINTENANCE, format_resource_uses
from paretoshop.reporting.time_cells import (
    TimeFormatter,
    format_time_cells,
    format_time_columns,
    format_times_for_display,
)
from paretoshop.runtime.arrays import Floats, Ints, Records

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult
    from paretoshop.learning.testing import ScoredRules
    from paretoshop.planning.moves import Move
    from paretoshop.planning.results import PlanResult, ScoredPlan
    from paretoshop.simulation.log_comparison import LogComparison

ACTIVITY_KINDS = np.array(["job", "setup", "service"], object)
_ACTIVITY_COLUMNS = ("machine", "kind", "job", "step", "start", "end")
_MOVE_COLUMNS = ("job", "change", "earlier_machine", "earlier_start", "machine", "start")
_MOVE_TIME_COLUMNS = ("earlier_start", "start")
_MIN_CHOICE_VIEW_PLANS = 2
_MAX_CHOICE_VIEW_SHARE = 0.6  # of the front's range; a wider view would gain little


def is_rescheduling_result(result: PlanResult) -> bool:
    return result.baseline.initial_state.now is not None


def list_objective_columns(result: PlanResult, other_names: Iterable[str]) -> list[str]:
    """Return the objectives of the search, followed by those of `other_names` for which the plans have values."""
    return [name for name in dict.fromkeys([*result.objectives, *other_names]) if name in result.baseline.values]


def list_front_columns(result: PlanResult) -> list[str]:
    """Return the objective columns of front.csv."""
    return list_objective_columns(result, [*PLAN_OBJECTIVES["tardiness"].components, "moved"])


def build_plans_table(plans: Sequence[ScoredPlan], columns: Sequence[str]) -> CellGrid:
    return [("id", *columns), *((plan.id, *(plan.values[name] for name in columns)) for plan in plans)]


def build_rules_table(rules: Sequence[ScoredRules], columns: Sequence[str]) -> CellGrid:
    rows = ((rule.id, *(rule.values[name] for name in columns), rule.routing, rule.sequencing) for rule in rules)
    return [("id", *columns, "routing", "sequencing"), *rows]


def build_test_samples_table(result: LearnResult) -> CellGrid:
    rules = (*result.learned, *result.baselines)
    rows = (
        (rule.id, instance_number, *values)
        for rule in rules
        for instance_number, values in enumerate(rule.samples.tolist(), 1)
    )
    return [("id", "instance", *rules[0].values), *rows]


def build_flow_times_table(comparison: LogComparison) -> CellGrid:
    columns = [times.tolist() for times in comparison.flow_times.values()]
    return [("job", *comparison.flow_times), *zip(comparison.jobs, *columns, strict=True)]


def list_activity_columns(shop: Shop) -> tuple[str, ...]:
    return (*_ACTIVITY_COLUMNS, "uses") if shop.plant.resources else _ACTIVITY_COLUMNS


def build_activity_columns(shop: Shop, schedule: Schedule) -> dict[str, Sequence[Any]]:
    """Return the cells of each of `list_activity_columns`, whether or not the activities have the field `uses`."""
    return {name: list(map(operator.attrgetter(name), schedule)) for name in list_activity_columns(shop)}


def build_plan_columns(plan: ScoredPlan) -> dict[str, Sequence[Any]]:
    """Return `build_activity_columns` of the plan's history and rows, without an `Activity` for each row."""
    shop, rows = plan.shop, plan.rows
    operation_numbers = np.append(shop.routes.operation_number.astype(object), np.array([None]))
    # MAINTENANCE, as an index, selects the last element.
    row_columns = {
        "machine": np.array([machine.name for machine in shop.machines], object)[rows["machine"]],
        "kind": ACTIVITY_KINDS[classify_rows(rows)],
        "job": np.array([*shop.jobs.names, ""], object)[rows["job"]],
        "step": operation_numbers[rows["operation"]],
        "start": rows["start"],
        "end": rows["end"],
    }
    if shop.plant.resources:
        texts, text_indices = format_resource_uses(shop, rows)
        row_columns["uses"] = np.array(texts, object)[text_indices]
    history_columns = build_activity_columns(shop, plan.history_activities)
    return {name: [*cells, *row_columns[name].tolist()] for name, cells in history_columns.items()}


def classify_rows(rows: Records) -> Ints:
    """Return the index of each row's kind in `ACTIVITY_KINDS`."""
    return np.where(rows["job"] == MAINTENANCE, -1, rows["is_setup"])


def build_schedules_table(schedules: dict[Any, Schedule], shop: Shop, format_times: TimeFormatter) -> CellGrid:
    columns_by_plan = {plan_id: build_activity_columns(shop, schedule) for plan_id, schedule in schedules.items()}
    return join_schedule_columns(columns_by_plan, shop, format_times)


def join_schedule_columns(
    columns_by_plan: dict[Any, dict[str, Sequence[Any]]], shop: Shop, format_times: TimeFormatter
) -> CellGrid:
    table: list[Sequence[Any]] = [("plan", *list_activity_columns(shop))]
    for plan_id, columns in columns_by_plan.items():
        times = {name: format_time_cells(columns[name], shop.clock, format_times) for name in ("start", "end")}
        table += zip(itertools.repeat(plan_id), *(columns | times).values())
    return table


def _build_move_rows(shop: Shop, moves: Iterable[Move]) -> CellGrid:
    """Return the header and a row for each move. Only a shop with routed jobs has the column `step`."""
    if not shop.is_routed:
        return [_MOVE_COLUMNS, *moves]
    return [("job", "step", *_MOVE_COLUMNS[1:]), *((move.job, move.step, *move[1:]) for move in moves)]


def build_moves_table(plans: Sequence[ScoredPlan], format_times: TimeFormatter) -> CellGrid:
    header, *rows = _build_move_rows(plans[0].shop, (move for plan in plans for move in plan.moves))
    plan_ids = (plan.id for plan in plans for _ in plan.moves)
    table: CellGrid = [("plan", *header), *((plan_id, *row) for plan_id, row in zip(plan_ids, rows, strict=True))]
    return format_time_columns(table, _MOVE_TIME_COLUMNS, plans[0].shop.clock, format_times)


def build_significant_moves_table(plan: ScoredPlan, max_rows: int | None = None) -> CellGrid:
    """Return the moved and new jobs for display, without those that only shift within the tolerance."""
    moves = [move for move in plan.moves if move.change != "shifted"]
    table = _build_move_rows(plan.shop, moves[:max_rows])
    return format_time_columns(table, _MOVE_TIME_COLUMNS, plan.shop.clock, format_times_for_display)


def format_heading(objective: str, clock: TimeAxis) -> str:
    title = objective.replace("_", " ")
    unit = PLAN_OBJECTIVES[objective].get_unit(clock)
    return f"{title} ({unit})" if unit else title


def get_point(plan: ScoredPlan, objectives: Sequence[str]) -> list[float]:
    return [plan.values[name] for name in objectives]


def find_choice_view(result: PlanResult) -> Floats | None:
    """Return the points of the choice range and the baseline, or None if the chart should open on the whole front."""
    from paretoshop.planning.solution_selection import get_anchor_objective, select_choice_range

    plans = select_choice_range(result.plans, result.objectives, result.baseline)
    column = result.objectives.index(get_anchor_objective(result.objectives))
    points = np.array([get_point(plan, result.objectives) for plan in (*plans, result.baseline)])
    is_narrow = np.ptp(points[:, column]) < _MAX_CHOICE_VIEW_SHARE * np.ptp(result.points[:, column])
    return points if is_narrow and len(plans) >= _MIN_CHOICE_VIEW_PLANS and np.isfinite(points).all() else None


def select_displayed_plans(
    result: PlanResult, chosen: ScoredPlan, *, max_plans: int, max_activities: int
) -> list[ScoredPlan]:
    """Return the named plans and `chosen`, and within the limits further plans that preserve the front's shape.

    Up to half of those are sampled from the choice range.
    """
    from paretoshop.pareto.front import truncate_front
    from paretoshop.planning.solution_selection import select_choice_range

    selected_ids = {plan.id for plan in (*result.named.values(), chosen)}
    activity_count = len(result.baseline.rows) + len(result.baseline.history_activities)
    max_count = min(max_plans, max_activities // max(1, activity_count))
    choice_range = select_choice_range(result.plans, result.objectives, result.baseline)
    for candidates, divisor in ((choice_range, 2), (result.plans, 1)):
        ids = np.array([plan.id for plan in candidates if plan.id not in selected_ids], np.int64)
        if (sample_size := (max_count - len(selected_ids)) // divisor) > 0:
            selected_ids.update(ids[truncate_front(result.points[ids - 1], sample_size)].tolist())
    return [result.plans[plan_id - 1] for plan_id in sorted(selected_ids)]
