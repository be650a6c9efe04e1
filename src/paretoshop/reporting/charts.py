"""Charts of fronts and of training."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from paretoshop.pareto.front import compute_ranges
from paretoshop.reporting.chart_spec import Chart, Model, RendererReference, create_source
from paretoshop.runtime.arrays import Floats

BLUE = "#1f6fb4"
LIGHT_BLUE = "#a9cdea"
ORANGE = "#c2600a"
LIGHT_ORANGE = "#f5b979"
GREY = "#8a939c"
TEXT_COLOR = "#1d2830"
SERIES_COLORS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f", "#bcbd22")
NUMBER_FORMAT = "0,0.[00]"

# The columns are `id`, each objective, and optionally `label`.
type PointColumns = dict[str, Sequence[Any]]

_ZERO_COLUMN = "zero"  # the y coordinate if there is one objective
_MARKERS = ("circle", "square", "triangle", "diamond", "inverted_triangle", "hex", "star", "plus", "square_pin")
_RANGE_PADDING = 0.2  # as a fraction of the range
_MIN_DENSE_FRONT_POINTS = 60  # from this size, markers are smaller


def create_figure(height: int, x_label: str = "", y_label: str = "", **options: Any) -> Chart:
    chart = Chart(height=height, sizing_mode="stretch_width", **options)
    for axis, label in (("xaxis", x_label), ("yaxis", y_label)):
        axis_label = create_plain_text(label) if label else None
        chart.configure(axis, axis_label=axis_label, axis_label_text_font_style="normal")
    return chart


def create_plain_text(text: str) -> Model:
    """Bokeh would parse a bare string with TeX delimiters as a formula."""
    return Model("PlainText", text=text)


def set_number_format(chart: Chart, *axis_names: str, number_format: str = NUMBER_FORMAT) -> None:
    chart.configure(*axis_names, formatter=Model("NumeralTickFormatter", format=number_format))


def add_legend_above(chart: Chart) -> None:
    legend = Model(
        "Legend",
        orientation="horizontal",
        location="left",
        border_line_color=None,
        spacing=12,
        padding=2,
        label_text_font_size="12px",
    )
    chart.add_layout(legend, "above")


def create_front_chart(
    axis_labels: Mapping[str, str],
    front_name: str,
    front: PointColumns,
    baselines: Mapping[str, PointColumns],
    omitted_points: PointColumns | None = None,
) -> Chart:
    """Plot the first two objectives of `axis_labels`. Only `front` is selectable; its source is named "front"."""
    x_name, y_name = [*axis_labels, _ZERO_COLUMN][:2]
    chart = create_figure(380, axis_labels[x_name], axis_labels.get(y_name, ""), tools="box_zoom,reset,save")
    chart.configure("yaxis", "ygrid", visible=y_name != _ZERO_COLUMN)
    set_number_format(chart, "xaxis", "yaxis")
    chart.configure("xticker", desired_num_ticks=4)  # more would overlap on a phone

    def add_points(name: str, points: PointColumns, source_name: str | None = None, **style: Any) -> RendererReference:
        source = create_source({**points, _ZERO_COLUMN: [0] * len(points["id"])}, source_name)
        position: dict[str, Any] = {"x": x_name, "y": y_name, "source": source}
        if "label" in points:
            chart.add_layout(Model("LabelSet", text="label", x_offset=8, y_offset=5, text_font_size="12px", **position))
        return chart.add_glyph("scatter", legend_label=name, nonselection_alpha=0.85, **position, **style)

    for axis in "xy":
        chart.options[f"{axis}_range"] = Model("DataRange1d", range_padding=_RANGE_PADDING)
    renderers = []
    if omitted_points:
        renderers.append(add_points("other plans", omitted_points, marker="circle", size=3, color=GREY))
    for name, points in baselines.items():
        renderers.append(add_points(name, points, marker="diamond", size=13, color=ORANGE))
    front_renderer = add_points(
        front_name,
        front,
        source_name="front",
        marker="circle",
        size=10 if len(front["id"]) < _MIN_DENSE_FRONT_POINTS else 7,
        color=BLUE,
        selection_attributes={"size": 17, "line_color": "black", "line_width": 2},
    )
    chart.tools.append(Model("TapTool", renderers=[front_renderer]))
    tooltips = [("id", "@id"), *((name, f"@{{{name}}}{{{NUMBER_FORMAT}}}") for name in axis_labels)]
    chart.add_hover_tool([*renderers, front_renderer], tooltips, limit=3)
    add_legend_above(chart)
    return chart


def create_overlaid_fronts_chart(axis_labels: Sequence[str], fronts: Mapping[str, Floats]) -> Chart:
    """Plot the first two objectives of each front. With one objective, each front has a row of its own."""
    chart = create_figure(420, *axis_labels[:2], tools="box_zoom,reset,save")
    set_number_format(chart, "xaxis", "yaxis")
    chart.configure("yaxis", "ygrid", visible=len(axis_labels) > 1)
    for index, ((name, points), color, marker) in enumerate(zip(fronts.items(), SERIES_COLORS, _MARKERS, strict=False)):
        x, y = np.column_stack([points, np.full(len(points), -index)]).T[:2]
        source = create_source({"x": x, "y": y, "plan": [f"{name}, plan {row + 1}" for row in range(len(x))]})
        series: dict[str, Any] = {"x": "x", "y": "y", "source": source, "color": color}
        if len(axis_labels) == 2:
            chart.add_glyph("step", mode="after", alpha=0.6, **series)
        renderer = chart.add_glyph("scatter", marker=marker, size=8, legend_label=name, **series)
        values = (f"@{column}{{{NUMBER_FORMAT}}}" for column in "xy")
        tooltips = [("", "@plan"), *zip(axis_labels, values, strict=False)]
        chart.add_hover_tool([renderer], tooltips, limit=1, visible=False)
    add_legend_above(chart)
    return chart


def set_initial_view(chart: Chart, view_points: Floats, all_points: Floats) -> dict[str, list[list[float]]]:
    """Open the front chart on `view_points`. Return the x and y limits of that view and of the whole, for front.js."""

    def compute_limits(points: Floats) -> list[list[float]]:
        low, span = compute_ranges(points[:, :2])
        margin = _RANGE_PADDING / 2 * span
        return np.column_stack([low - margin, low + span + 2 * margin]).tolist()  # labels extend right and up

    views = {"choice": compute_limits(view_points), "whole": compute_limits(all_points)}
    for axis, (start, end) in zip("xy", views["choice"], strict=True):
        chart.options[f"{axis}_range"] = Model("Range1d", start=start, end=end, name=f"front {axis} range")
    return views


def create_convergence_chart(objective: str, best_values: Floats) -> Chart:
    chart = create_figure(220, "generation", f"best {objective}", tools="box_zoom,reset")
    generations = np.arange(1, len(best_values) + 1)
    finite_values = np.where(np.isfinite(best_values), best_values, np.nan)
    chart.add_glyph("line", x=generations, y=finite_values, color=BLUE, line_width=2)
    return chart


def create_terminal_usage_chart(routing: Mapping[str, float], sequencing: Mapping[str, float]) -> Chart:
    """Each argument holds the mean number of occurrences in a rule, for the same terminals."""
    names = sorted(routing, key=lambda name: -routing[name] - sequencing[name])
    chart = create_figure(260, "", "mean uses in a rule", x_range=names, tools="save")
    for rule_kind, counts, offset, color, hatch_pattern in (
        ("routing", routing, -0.2, LIGHT_BLUE, " "),
        ("sequencing", sequencing, 0.2, LIGHT_ORANGE, "/"),
    ):
        chart.add_glyph(
            "vbar",
            x=[(name, offset) for name in names],
            width=0.38,
            top=[counts[name] for name in names],
            fill_color=color,
            hatch_pattern=hatch_pattern,
            line_color=TEXT_COLOR,
            line_width=0.5,
            legend_label=rule_kind,
        )
    chart.configure("yrange", start=0)
    chart.configure("xgrid", visible=False)
    chart.configure("xaxis", major_label_orientation=0.9)
    add_legend_above(chart)
    return chart
