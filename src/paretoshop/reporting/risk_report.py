"""The files of `risk`: its tables, its page and its workbook."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from paretoshop.io.formats.text_writer import CellGrid, convert_to_grid, format_csv
from paretoshop.io.formats.workbook_writer import MAX_SHEET_ROWS, build_workbook
from paretoshop.io.output_directory import write_atomic
from paretoshop.planning.risk_results import RiskResult
from paretoshop.reporting.chart_spec import Chart
from paretoshop.reporting.charts import BLUE, ORANGE, add_legend_above, create_figure, set_number_format
from paretoshop.reporting.time_cells import (
    TimeFormatter,
    create_due_date_formatter,
    format_time_columns,
    format_times_for_csv,
    format_times_for_display,
    format_times_for_workbook,
)

_COMPLETION_COLUMNS = ("planned_completion", "completion_p50", "completion_p90")
_MAX_CHARTED_PLANS = 6
_CHART_HEIGHT_PX = 320
_LINE_DASHES = ("solid", "dashed", "dotted")


def _format_records(result: RiskResult, records: list[dict[str, Any]], format_times: TimeFormatter) -> CellGrid:
    clock = result.shop.clock
    table = format_time_columns(convert_to_grid(records), _COMPLETION_COLUMNS, clock, format_times)
    format_due_dates = format_times if format_times is format_times_for_csv else create_due_date_formatter(format_times)
    return format_time_columns(table, ("due",), clock, format_due_dates)


def build_job_risk_tables(result: RiskResult) -> dict[str, CellGrid]:
    """Return the jobs of each plan for display, by increasing on-time probability."""
    records_by_plan: dict[str, list[dict[str, Any]]] = {name: [] for name in result.completions}
    for record in sorted(result.records(), key=lambda record: record["on_time_probability"]):
        records_by_plan[record.pop("plan")].append(record)
    return {
        name: _format_records(result, records, format_times_for_display) for name, records in records_by_plan.items()
    }


def _create_late_jobs_chart(result: RiskResult) -> Chart:
    """Plot the cumulative distribution of the number of late jobs."""
    chart = create_figure(_CHART_HEIGHT_PX, "late orders, at most", "share of runs", tools="box_zoom,reset,save")
    set_number_format(chart, "yaxis", number_format="0%")
    chart.configure("xticker", min_interval=1, num_minor_ticks=0)
    counts_by_plan = dict(itertools.islice(result.late_job_counts.items(), _MAX_CHARTED_PLANS))
    all_counts = np.concatenate(list(counts_by_plan.values()))
    limits = np.arange(max(0, all_counts.min() - 1), all_counts.max() + 2)
    styles = itertools.product(_LINE_DASHES, (BLUE, ORANGE))
    for (name, counts), (dash, color) in zip(counts_by_plan.items(), styles, strict=False):
        shares = np.searchsorted(np.sort(counts), limits, side="right") / len(counts)
        chart.add_glyph(
            "step", x=limits, y=shares, mode="after", color=color, line_dash=dash, line_width=2, legend_label=name
        )
    add_legend_above(chart)
    return chart


def write_risk_result(result: RiskResult, output_directory: Path, report: bool) -> None:
    records = result.records()
    summary = convert_to_grid(result.get_summary_records())
    write_atomic(output_directory / "risk.csv", format_csv(_format_records(result, records, format_times_for_csv)))
    write_atomic(output_directory / "risk_summary.csv", format_csv(summary))
    run_json = result.run.to_json(reading=result.shop.input_summary, notes=result.notes)
    write_atomic(output_directory / "run.json", run_json)
    if report:
        from paretoshop.reporting.html import render_template

        charts = {"late_jobs": _create_late_jobs_chart(result)}
        page = render_template(
            "risk.html",
            charts,
            result=result,
            summary=[[name.replace("_", " ") for name in summary[0]], *summary[1:]],  # headers can then wrap
            job_tables=build_job_risk_tables(result),
            max_charted_plans=_MAX_CHARTED_PLANS,
        )
        write_atomic(output_directory / "report.html", page)
        settings = result.run.settings
        notes = (
            f"{settings['runs']:,} runs with a spread of {settings['spread']:g}",
            *result.notes,
            *result.shop.notes,
        )
        sheets: dict[str, CellGrid] = {
            "summary": summary,
            "risk": _format_records(result, records, format_times_for_workbook),
            "notes": [("note",), *((note,) for note in notes)],
        }
        writable_sheets = {name: table for name, table in sheets.items() if len(table) <= MAX_SHEET_ROWS}
        write_atomic(output_directory / "results.xlsx", build_workbook(writable_sheets))
