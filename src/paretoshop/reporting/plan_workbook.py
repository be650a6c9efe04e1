"""The workbooks for plans: a summary, the chosen plan, its orders, its loads and its work lists."""

import math

from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.io.formats.workbook_writer import build_workbook, make_unique_sheet_names
from paretoshop.io.schedule_reader import CHOSEN_SHEET_NAME
from paretoshop.io.stored_metadata import (
    FAMILIES_SHEET_NAME,
    JOBS_SHEET_NAME,
    RUN_SHEET_NAME,
    STEPS_SHEET_NAME,
    build_metadata_sheets,
)
from paretoshop.planning.bottlenecks import describe_bottleneck
from paretoshop.planning.results import PlanResult, ScoredPlan
from paretoshop.reporting import tables
from paretoshop.reporting.load_tables import BOTTLENECK_SHEET_NAME, LOAD_SHEET_NAMES, build_load_sheets
from paretoshop.reporting.time_cells import format_times_for_workbook
from paretoshop.reporting.work_lists import build_orders_table, build_plan_table, build_work_lists

_MAX_PLANS = 25
_MAX_ACTIVITIES = 25_000  # over all plans
_MAX_SCHEDULE_ROWS = 150_000  # the named plans can exceed _MAX_ACTIVITIES; beyond this, only schedules.csv has them
_RESERVED_SHEET_NAMES = (
    "summary",
    "orders",
    BOTTLENECK_SHEET_NAME,
    *LOAD_SHEET_NAMES,
    "moves",
    "front",
    "schedules",
    "chosenplan",
    CHOSEN_SHEET_NAME,
    RUN_SHEET_NAME,
    JOBS_SHEET_NAME,
    STEPS_SHEET_NAME,
    FAMILIES_SHEET_NAME,
)
_EDITING_INSTRUCTIONS = (
    f"To change the plan, edit jobs' machines and starts on the sheet '{CHOSEN_SHEET_NAME}'. Then hand this file in on "
    "the web page, or retime it with the handout command, to have ends, setups and work lists recomputed. The work "
    "lists here are copies, and are locked."
)


def build_results_workbook(result: PlanResult, chosen: ScoredPlan) -> bytes:
    shop = result.shop
    columns = result.list_summary_objectives()
    rows = [[*record.values(), result.trades.get(record["name"])] for record in result.get_summary_records()]
    if chosen not in result.named.values():
        rows.insert(-1, [chosen.id, "your choice", *(chosen.values[name] for name in columns), None])  # above baseline
    notes = _build_note_rows(
        f"The chosen plan is number {chosen.id}.",
        describe_bottleneck(shop, chosen.bottlenecks()),
        f"{shop}. {shop.input_summary}",
        *result.notes,
        *shop.notes,
    )
    plans = tables.select_displayed_plans(result, chosen, max_plans=_MAX_PLANS, max_activities=_MAX_ACTIVITIES)
    front_sheets = {"front": tables.build_plans_table(plans, columns)}
    if sum(len(plan.rows) + len(plan.history_activities) for plan in plans) <= _MAX_SCHEDULE_ROWS:
        columns_by_plan = {plan.id: tables.build_plan_columns(plan) for plan in plans}
        front_sheets["schedules"] = tables.join_schedule_columns(columns_by_plan, shop, format_times_for_workbook)
    return _build_plan_workbook(chosen, [("id", "name", *columns, "trade"), *rows, *notes], front_sheets)


def build_handout_workbook(plan: ScoredPlan) -> bytes:
    rows = [(name, value) for name, value in plan.values.items() if not math.isnan(value)]
    notes = _build_note_rows(f"{plan.shop}. {plan.shop.input_summary}")
    return _build_plan_workbook(plan, [("objective", "value"), *rows, *notes], {})


def _build_note_rows(*notes: str) -> list[list[str]]:
    return [[], *([note] for note in notes), [_EDITING_INSTRUCTIONS]]


def _build_plan_workbook(plan: ScoredPlan, summary: CellGrid, front_sheets: dict[str, CellGrid]) -> bytes:
    late_jobs = plan.late_jobs()
    plan_table = build_plan_table(plan, late_jobs)
    sheets = {"summary": summary, CHOSEN_SHEET_NAME: plan_table, "orders": build_orders_table(plan, late_jobs)}
    if plan.moves:
        sheets["moves"] = tables.build_moves_table([plan], format_times_for_workbook)
    named_lists = build_work_lists(plan, plan_table)
    sheet_names = make_unique_sheet_names((name for name, _ in named_lists), _RESERVED_SHEET_NAMES)
    work_lists = {sheet_name: table for sheet_name, (_, table) in zip(sheet_names, named_lists, strict=True)}
    metadata_sheets = build_metadata_sheets(plan.metadata)
    return build_workbook(
        sheets | build_load_sheets(plan) | work_lists | front_sheets | metadata_sheets,
        locked=work_lists | metadata_sheets,
    )
