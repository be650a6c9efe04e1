"""The files of `quote`: its tables, its page and its workbook."""

from pathlib import Path
from typing import Any

from paretoshop.io.formats.text_writer import CellGrid, convert_to_grid, format_csv
from paretoshop.io.formats.workbook_writer import MAX_SHEET_ROWS, build_workbook
from paretoshop.io.output_directory import write_atomic
from paretoshop.io.stored_metadata import serialize_metadata
from paretoshop.model.schedule import Schedule
from paretoshop.planning.quote_results import DelayedJob, Quote, QuoteResult
from paretoshop.planning.results import ScoredPlan
from paretoshop.reporting import tables
from paretoshop.reporting.schedules_csv import generate_schedules_csv
from paretoshop.reporting.time_cells import (
    TimeFormatter,
    create_due_date_formatter,
    format_time_columns,
    format_times_for_csv,
    format_times_for_display,
    format_times_for_workbook,
)

_COMPLETION_COLUMNS = ("safe_completion", "earliest_completion", "completion")


def _format_times(result: QuoteResult, table: CellGrid, format_times: TimeFormatter) -> CellGrid:
    clock = result.shop.clock
    table = format_time_columns(table, _COMPLETION_COLUMNS, clock, format_times)
    format_due_dates = format_times if format_times is format_times_for_csv else create_due_date_formatter(format_times)
    return format_time_columns(table, ("due",), clock, format_due_dates)


def _build_delayed_jobs_table(result: QuoteResult, quotes: list[Quote], format_times: TimeFormatter) -> CellGrid:
    rows = (
        (quote.job, *delayed[:-1], "yes" if delayed.was_late else "no")
        for quote in quotes
        for delayed in quote.delayed_jobs
    )
    return _format_times(result, [("quoted_job", *DelayedJob._fields), *rows], format_times)


def build_quote_summary_table(result: QuoteResult) -> CellGrid:
    """Return the quotes for display, with counts instead of the lists of delayed jobs."""
    header = ("job", "due", "safe_completion", "earliest_completion", "orders_made_late", "orders_made_later")
    rows = []
    for quote in result.quotes:
        already_late_count = sum(delayed.was_late for delayed in quote.delayed_jobs)
        counts = (len(quote.delayed_jobs) - already_late_count, already_late_count)
        rows.append((quote.job, quote.due, quote.safe_completion, quote.earliest_completion, *map(float, counts)))
    return _format_times(result, [header, *rows], format_times_for_display)


def _build_steps_table(result: QuoteResult, quotes: list[Quote], format_times: TimeFormatter) -> CellGrid:
    """Return the activities of the quoted jobs in their safe and their earliest plans."""

    def select_activities(plan: ScoredPlan, job_name: str) -> Schedule:
        return sorted((entry for entry in plan.schedule if entry.job == job_name), key=lambda entry: entry.start)

    schedules: dict[str, Schedule] = {"safe": [], "earliest": []}
    for quote in quotes:
        if result.safe_plan:
            schedules["safe"] += select_activities(result.safe_plan, quote.job)
        if quote.earliest_plan is not result.safe_plan:
            schedules["earliest"] += select_activities(quote.earliest_plan, quote.job)
    return tables.build_schedules_table(schedules, result.shop, format_times)


def _describe_quote(result: QuoteResult, quote: Quote) -> dict[str, Any]:
    header, *rows = _build_delayed_jobs_table(result, [quote], format_times_for_display)
    return {
        "quote": quote,
        "steps": _build_steps_table(result, [quote], format_times_for_display),
        "delayed_jobs": [header[1:], *(row[1:] for row in rows)],
        "shifted_count": _count_shifted_steps(quote.earliest_plan),
    }


def _count_shifted_steps(plan: ScoredPlan) -> int:
    return sum(move.change != "new" for move in plan.moves)


def _render_page(result: QuoteResult) -> str:
    from paretoshop.reporting.html import render_template

    first_plan = result.plans[0]
    return render_template(
        "quote.html",
        {},
        result=result,
        now=first_plan.shop.clock.format_time(first_plan.initial_state.now or 0.0),
        summary=build_quote_summary_table(result),
        safe_shifted_count=_count_shifted_steps(first_plan),
        sections=[_describe_quote(result, quote) for quote in result.quotes],
    )


def write_quote_result(result: QuoteResult, output_directory: Path, report: bool) -> None:
    plans = [plan.to_plan_time() for plan in result.plans]
    quotes = list(result.quotes)

    def build_tables(format_times: TimeFormatter) -> dict[str, CellGrid]:
        return {
            "quotes": _format_times(result, convert_to_grid(result.records()), format_times),
            "delayed_jobs": _build_delayed_jobs_table(result, quotes, format_times),
            "moves": tables.build_moves_table(plans, format_times),
        }

    write_atomic(output_directory / "schedules.csv", generate_schedules_csv(plans))
    for name, table in build_tables(format_times_for_csv).items():
        write_atomic(output_directory / f"{name}.csv", format_csv(table))
    run_json = result.run.to_json(
        reading=result.shop.input_summary,
        named={name: plan.id for name, plan in result.named.items()},
        notes=result.notes,
        **serialize_metadata(plans[0].metadata),
    )
    write_atomic(output_directory / "run.json", run_json)
    if report:
        write_atomic(output_directory / "report.html", _render_page(result))
        sheets = build_tables(format_times_for_workbook)
        sheets["steps"] = _build_steps_table(result, quotes, format_times_for_workbook)
        sheets["notes"] = [("note",), *((note,) for note in (f"{result.shop}", *result.notes, *result.shop.notes))]
        writable_sheets = {name: table for name, table in sheets.items() if len(table) <= MAX_SHEET_ROWS}
        write_atomic(output_directory / "results.xlsx", build_workbook(writable_sheets))
