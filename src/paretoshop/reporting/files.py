"""Writes the files of each kind of result. `run.json` is written after the data, and marks it as complete."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from paretoshop.io.formats.text_writer import CellGrid, convert_to_grid, format_csv, format_json
from paretoshop.io.formats.workbook_writer import MAX_SHEET_ROWS, build_workbook
from paretoshop.io.output_directory import archive_results, create_directory, write_atomic
from paretoshop.io.schedule_reader import CHOSEN_PLAN_ID
from paretoshop.io.stored_metadata import serialize_metadata
from paretoshop.planning.solution_selection import assign_labels
from paretoshop.reporting import tables
from paretoshop.reporting.schedules_csv import generate_schedules_csv
from paretoshop.reporting.time_cells import format_times_for_csv, format_times_for_workbook

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult
    from paretoshop.planning.comparison_results import CompareResult
    from paretoshop.planning.quote_results import QuoteResult
    from paretoshop.planning.results import PlanResult, ScoredPlan
    from paretoshop.planning.risk_results import RiskResult
    from paretoshop.simulation.runner import SimulationResult

_TABLE_NAMES = (
    "front",
    "schedules",
    "moves",
    "results",
    "history",
    "classic",
    "tests",
    "learned",
    "gains",
    "flow_times",
)
_RESULT_FILE_NAMES = ("run.json", "report.html", "results.xlsx", *(f"{name}.csv" for name in _TABLE_NAMES))


def write_result(
    result: PlanResult | LearnResult | SimulationResult | QuoteResult | RiskResult | CompareResult,
    output_directory: Path,
    report: bool,
    chosen: ScoredPlan | None,
) -> None:
    archive_results(output_directory, _RESULT_FILE_NAMES)  # a resumed run has an earlier result
    # Dispatching on the class would import the simulator when writing plans.
    if result.run.command == "plan":
        _write_plan_result(cast("PlanResult", result), output_directory, report, chosen)
    elif result.run.command == "compare":
        _write_comparison_result(cast("CompareResult", result), output_directory, report)
    elif result.run.command == "quote":
        from paretoshop.reporting.quote_report import write_quote_result

        write_quote_result(cast("QuoteResult", result), output_directory, report)
    elif result.run.command == "risk":
        from paretoshop.reporting.risk_report import write_risk_result

        write_risk_result(cast("RiskResult", result), output_directory, report)
    elif result.run.command == "learn":
        _write_learn_result(cast("LearnResult", result), output_directory, report)
    else:
        _write_simulation_result(cast("SimulationResult", result), output_directory, report)


def _write_table(output_directory: Path, name: str, table: CellGrid) -> None:
    write_atomic(output_directory / f"{name}.csv", format_csv(table))


def _write_plan_result(result: PlanResult, output_directory: Path, report: bool, chosen: ScoredPlan | None) -> None:
    chosen_id = (chosen or result.pick()).id
    result = result.to_plan_time()
    chosen = next(plan for plan in (*result.plans, result.baseline) if plan.id == chosen_id)
    write_atomic(output_directory / "schedules.csv", generate_schedules_csv(result.plans))
    _write_table(output_directory, "front", tables.build_plans_table(result.plans, tables.list_front_columns(result)))
    if tables.is_rescheduling_result(result):
        _write_table(output_directory, "moves", tables.build_moves_table(result.plans, format_times_for_csv))
    # A plan is displayed under one label, but each of its labels must select it.
    labeled_plans = assign_labels(result.plans, result.objectives, result.baseline)
    run_json = result.run.to_json(
        reading=result.shop.input_summary,
        proved=result.proved,
        why_not_proved=result.why_not_proved,
        named={label: plan.id for label, plan in (result.named | labeled_plans | {CHOSEN_PLAN_ID: chosen}).items()},
        **serialize_metadata(chosen.metadata),
    )
    write_atomic(output_directory / "run.json", run_json)
    if report:
        from paretoshop.reporting.plan_page import render_plan_page
        from paretoshop.reporting.plan_workbook import build_results_workbook

        write_atomic(output_directory / "report.html", render_plan_page(result, chosen))
        write_atomic(output_directory / "results.xlsx", build_results_workbook(result, chosen))


def _write_comparison_result(result: CompareResult, output_directory: Path, report: bool) -> None:
    from paretoshop.io.shop_tables import build_shop_tables
    from paretoshop.reporting import comparison_report

    directory_names = comparison_report.name_directories(result)
    best_plans = comparison_report.select_best_plans(result)
    for name, front in result.fronts.items():
        create_directory(directory := output_directory / directory_names[name])
        if front.shop is not result.shop:
            write_atomic(directory / "shop.json", format_json(build_shop_tables(front.shop)))
        _write_plan_result(front, directory, False, best_plans[name])
    _write_table(output_directory, "effects", convert_to_grid(result.records()))
    _write_table(output_directory, "fronts", comparison_report.build_fronts_table(result))
    run_json = result.run.to_json(reading=result.shop.input_summary, directories=directory_names, notes=result.notes)
    write_atomic(output_directory / "run.json", run_json)
    if report:
        page = comparison_report.render_comparison_page(result)
        _write_report(output_directory, page, comparison_report.build_comparison_sheets(result))


def _write_learn_result(result: LearnResult, output_directory: Path, report: bool) -> None:
    from paretoshop.reporting.rule_tables import build_gains_table

    sheets = {
        "front": tables.build_rules_table(result.rules, result.objectives),
        "history": convert_to_grid(result.history),
    }
    if result.baselines:
        sheets["gains"] = build_gains_table(result)
        sheets["learned"] = tables.build_rules_table(result.learned, result.objectives)
        sheets["classic"] = tables.build_rules_table(result.baselines, result.objectives)
        sheets["tests"] = tables.build_test_samples_table(result)
    if result.log_comparison:
        sheets["flow_times"] = tables.build_flow_times_table(result.log_comparison)
    for name, table in sheets.items():
        _write_table(output_directory, name, table)
    run_json = result.run.to_json(
        scored_on=result.scored_on,
        named={name: rule.id for name, rule in result.named.items()},
        summary=result.summary,
        notes=result.notes,
    )
    write_atomic(output_directory / "run.json", run_json)
    if report and result.rules:
        from paretoshop.reporting.rule_pages import render_learn_page

        _write_report(output_directory, render_learn_page(result), sheets)


def _write_simulation_result(result: SimulationResult, output_directory: Path, report: bool) -> None:
    sheets: dict[str, CellGrid] = {
        "results": [("id", "instance", *result.columns), *(list(row.values()) for row in result.rows())]
    }
    if result.log_comparison:
        sheets["flow_times"] = tables.build_flow_times_table(result.log_comparison)
    for name, table in sheets.items():
        _write_table(output_directory, name, table)
    if result.schedule:
        schedules = {next(iter(result.rules)): result.schedule}
        shop = result.shop
        _write_table(output_directory, "schedules", tables.build_schedules_table(schedules, shop, format_times_for_csv))
        if report:
            sheets["schedules"] = tables.build_schedules_table(schedules, shop, format_times_for_workbook)
    write_atomic(output_directory / "run.json", result.run.to_json(rules=result.format_rules(), notes=result.notes))
    if report:
        from paretoshop.reporting.rule_pages import render_simulation_page

        _write_report(output_directory, render_simulation_page(result), sheets)


def _write_report(output_directory: Path, html: str, sheets: dict[str, CellGrid]) -> None:
    write_atomic(output_directory / "report.html", html)
    writable_sheets = {name: table for name, table in sheets.items() if table[0] and len(table) <= MAX_SHEET_ROWS}
    write_atomic(output_directory / "results.xlsx", build_workbook(writable_sheets))
