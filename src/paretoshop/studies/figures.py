"""A study's charts. Methods differ in marker and dash as well as in colour.

Each `plot_` function returns None if the case has no data for it.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import moocore
import numpy as np
from bokeh.palettes import Category20

from paretoshop.reporting.chart_spec import Chart, Model
from paretoshop.reporting.charts import GREY, create_figure
from paretoshop.studies.results import CaseResult

_COLOURS = ("#1f6fb4", "#d9730d", "#2f8f46", "#a3242b", "#7a4fb0", "#1d2830")
_MARKERS = ("circle", "triangle", "square", "diamond", "inverted_triangle")
_DASHES = ("solid", "dashed", "dotted", "dashdot")
_DEFAULT_HEIGHT = 300
_TERMINAL_CHART_HEIGHT = 340


class _SeriesStyle(NamedTuple):
    label: str
    colour: str
    dash: str
    marker: str = ""

    @property
    def line_options(self) -> dict[str, Any]:
        return {"color": self.colour, "line_dash": self.dash, "line_width": 2, "legend_label": self.label}


def plot_median_fronts(case: CaseResult) -> Chart | None:
    if len(case.objectives) < 2:
        return None
    chart = _create_chart(case.objectives[0], case.objectives[1])
    if case.exact_run:
        label = "exact" if case.is_reference_proved else "best known"
        x, y = case.reference_front.T[:2]
        chart.add_glyph("scatter", x=x, y=y, marker="cross", size=12, color=GREY, legend_label=label)
    for style in _iterate_method_styles(case):
        x, y = np.array(case.find_median_run(style.label)["points"]).T[:2]
        chart.add_glyph(
            "scatter",
            x=x,
            y=y,
            marker=style.marker,
            size=8,
            color=style.colour,
            fill_alpha=0.25,
            legend_label=style.label,
        )
    return chart


def plot_median_attainment(case: CaseResult) -> Chart | None:
    """Plot each method's 50% empirical attainment surface."""
    if len(case.objectives) != 2:
        return None
    chart = _create_chart(case.objectives[0], case.objectives[1])
    max_x, max_y = case.pooled_points.max(axis=0)
    for style in _iterate_method_styles(case):
        fronts = [np.array(run["points"], float) for run in case.runs[style.label].values()]
        set_ids = np.repeat(np.arange(1, len(fronts) + 1), list(map(len, fronts)))
        surface = moocore.eaf(np.concatenate(fronts), set_ids, percentiles=[50])
        x = np.sort(surface[:, 0])
        y = np.sort(surface[:, 1])[::-1]
        chart.add_glyph("step", x=[x[0], *x, max_x], y=[max_y, *y, y[-1]], mode="after", **style.line_options)
    return chart


def plot_plan_convergence(case: CaseResult) -> Chart | None:
    chart = _create_chart("evaluations", "median HV", x_axis_type="log")
    for style in _iterate_method_styles(case):
        curves = [run.get("curve") or [] for run in case.runs[style.label].values()]
        if not all(curves):
            continue
        counts_by_run = [[evaluation_count for evaluation_count, _ in curve] for curve in curves]
        evaluation_counts = np.unique(np.concatenate(counts_by_run))
        evaluation_counts = evaluation_counts[evaluation_counts >= max(counts[0] for counts in counts_by_run)]
        hypervolumes = []
        for curve, counts in zip(curves, counts_by_run, strict=True):
            values = np.array([case.compute_hv(points) for _, points in curve])
            hypervolumes.append(values[np.searchsorted(counts, evaluation_counts, "right") - 1])
        chart.add_glyph("line", x=evaluation_counts, y=np.median(hypervolumes, axis=0), **style.line_options)
    return chart if chart.glyphs else None


def plot_rule_convergence(case: CaseResult) -> Chart | None:
    objective = case.objectives[0]
    chart = _create_chart("generation", f"median best {objective} in training")
    for style in _iterate_method_styles(case):
        best_values = _stack_history_column(case, style.label, objective)
        if best_values.size:
            medians = np.median(best_values, axis=0)
            medians[~np.isfinite(medians)] = np.nan
            chart.add_glyph("line", x=1 + np.arange(len(medians)), y=medians, **style.line_options)
    return chart if chart.glyphs else None


def plot_terminal_frequencies(case: CaseResult, label: str, kind: str) -> Chart | None:
    history = next(iter(case.runs[label].values())).get("history", {})
    columns = [column for column in history if column.startswith(f"{kind} ")]
    if not columns:
        return None
    chart = _create_chart("generation", f"uses in a {kind} rule", _TERMINAL_CHART_HEIGHT)
    # Three dashes and twenty colours give sixty distinct combinations.
    for column, colour, dash in zip(columns, itertools.cycle(Category20[20]), itertools.cycle(_DASHES[:3])):
        frequencies = _stack_history_column(case, label, column).mean(axis=0)
        style = _SeriesStyle(column.split()[1], colour, dash)
        chart.add_glyph("line", x=1 + np.arange(len(frequencies)), y=frequencies, **style.line_options)
    return chart


def _iterate_method_styles(case: CaseResult) -> Iterator[_SeriesStyle]:
    return map(_SeriesStyle, case.runs, itertools.cycle(_COLOURS), itertools.cycle(_DASHES), itertools.cycle(_MARKERS))


def _create_chart(x_label: str, y_label: str, height: int = _DEFAULT_HEIGHT, **options: Any) -> Chart:
    chart = create_figure(height, x_label, y_label, tools="box_zoom,reset,save", **options)
    legend = Model(
        "Legend", location="top", label_text_font_size="11px", spacing=0, padding=2, margin=0, border_line_color=None
    )
    chart.add_layout(legend, "right")
    return chart


def _stack_history_column(case: CaseResult, label: str, column: str) -> np.ndarray:
    """Return `column` by run and generation, truncated to the shortest run."""
    rows = [run.get("history", {}).get(column, []) for run in case.runs[label].values()]
    generation_count = min(map(len, rows))
    return np.array([row[:generation_count] for row in rows], float)
