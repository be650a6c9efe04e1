"""A study's HTML report."""

import functools
import math
from collections.abc import Callable
from typing import Any

from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.reporting.html import render_template
from paretoshop.studies import figures
from paretoshop.studies.design import StudyDesign
from paretoshop.studies.metrics import METRICS
from paretoshop.studies.results import CaseResult, StudyResult
from paretoshop.studies.statistics import Summary

_MAX_PLOTTED_CASES = 30


def render_report(result: StudyResult) -> str:
    design = result.study.design
    charts: dict[str, Any] = {}
    sections: dict[str, list[tuple[str, str]]] = {}  # by title, each chart's case name and key
    for title, plot_case in _select_plot_functions(design).items():
        for case in result.cases[:_MAX_PLOTTED_CASES]:
            if chart := plot_case(case):
                chart_key = str(len(charts))
                charts[chart_key] = chart
                sections.setdefault(title, []).append((case.name, chart_key))
    tables = {
        title: [(METRICS[name].title, result.table(name)) for name in metric_names]
        for title, metric_names in _group_metrics(design).items()
    }
    for name, comparison in result.apart.items():
        metric_names = comparison.study.design.tabulated_metric_names
        tables[f"On a separate scale: {name}"] = [(METRICS[key].title, comparison.table(key)) for key in metric_names]
    effects = _create_effect_size_table(result)
    return render_template(
        "study.html", charts, result=result, design=design, tables=tables, effects=effects, sections=sections
    )


def _select_plot_functions(design: StudyDesign) -> dict[str, Callable[[CaseResult], Any]]:
    """Return the function of each section, by title. It returns None for a case that it does not apply to."""
    functions: dict[str, Callable[[CaseResult], Any]] = {
        "The run of median HV": figures.plot_median_fronts,
        "What half of the runs attain": figures.plot_median_attainment,
        "Convergence": figures.plot_plan_convergence if design.command == "plan" else figures.plot_rule_convergence,
    }
    if design.command == "learn":
        for kind in ("sequencing", "routing"):
            title = f"Terminals in the {kind} rules of {design.compared_label}"
            functions[title] = functools.partial(
                figures.plot_terminal_frequencies, label=design.compared_label, kind=kind
            )
    return functions


def _group_metrics(design: StudyDesign) -> dict[str, list[str]]:
    listed_names = {name for metric_names in design.tables.values() for name in metric_names}
    other_names = [name for name in design.metric_names if name not in listed_names]
    return design.tables | {"Other metrics" if listed_names else "Metrics": other_names}


def _create_effect_size_table(result: StudyResult) -> CellGrid:
    summaries = result.summaries["hv"]
    labels = [label for label in result.labels if label != result.study.design.compared_label]
    rows = [("case", *labels)]
    for case in result.cases:
        rows.append((case.name, *(_format_effect_size(summaries[case.name, label]) for label in labels)))
    return rows


def _format_effect_size(summary: Summary) -> str:
    return "" if math.isnan(summary.a12) else f"{summary.a12:.2f} (p = {summary.p_value:.2g})"
