"""The Gantt chart, and the time axis of all charts. Named data sources start empty; the page's scripts fill them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.model.time_axis import TimeAxis
from paretoshop.reporting.chart_spec import Chart, Model, RendererReference, create_map, create_source
from paretoshop.reporting.charts import (
    LIGHT_BLUE,
    LIGHT_ORANGE,
    TEXT_COLOR,
    add_legend_above,
    create_figure,
    create_plain_text,
    set_number_format,
)
from paretoshop.reporting.time_cells import simplify_numbers
from paretoshop.runtime.arrays import Floats


class _BarStyle(NamedTuple):
    color: str
    hatch_pattern: str
    height: float  # as a fraction of a machine's row


# No two styles differ only in colour.
_BAR_STYLES = {
    "job": _BarStyle(LIGHT_BLUE, " ", 0.62),
    "late job": _BarStyle(LIGHT_ORANGE, "/", 0.62),
    "setup": _BarStyle("#46525c", " ", 0.3),
    "service": _BarStyle("#d7e8c8", "x", 0.62),
    "breakdown": _BarStyle("#a3242b", "v", 0.9),
}
BAR_KINDS = tuple(_BAR_STYLES)
_HIGHLIGHT_COLOR = "#ffe14d"
_HIGHLIGHT_HEIGHT = 0.8

MAX_DRAWN_INTERVALS = 20_000  # of closures, or of prices
_MAX_ROW_LABEL_LENGTH = 18
_AXIS_UNITS_PER_SECOND = 1000  # Bokeh's date axes count milliseconds
_DATE_TICK_FORMATS = {"minutes": "%H:%M", "hourmin": "%a %H:%M", "hours": "%a %H:%M", "days": "%a %d %b"}
_PREFERRED_PLOT_HEIGHT_PX = 900
_MIN_ROW_HEIGHT_PX = 14
_MAX_ROW_HEIGHT_PX = 40
_AXIS_AND_LEGEND_HEIGHT_PX = 100
_CHARACTER_WIDTH_PX = 7


def convert_to_axis(times: Any, clock: TimeAxis) -> Floats:
    """For a shop with dates, the axis shows the plant's wall-clock time."""
    times = np.asarray(times, float)
    return clock.convert_to_wall(times)[0] * _AXIS_UNITS_PER_SECOND if clock.is_dated else times


def encode_times(times: Any, clock: TimeAxis) -> list[float]:
    """Return compact numbers for `decodeTime` in gantt.js. With dates, they are wall-clock seconds after time 0."""
    if clock.is_dated:
        offsets = convert_to_axis(times, clock) - convert_to_axis([0.0], clock)
        return np.round(offsets / _AXIS_UNITS_PER_SECOND).astype(np.int64).tolist()
    return simplify_numbers(np.round(times, 4))


def build_gantt_data(shop: Shop) -> dict[str, Any]:
    """Return the fields of the page's data that gantt.js reads."""
    clock = shop.clock
    return {
        "isDated": clock.is_dated,
        "origin": float(convert_to_axis([0.0], clock)[0]),
        "barKinds": BAR_KINDS,
        "jobNames": shop.jobs.names,
        "machineNames": [machine.name for machine in shop.machines],
    }


def create_time_figure(shop: Shop, height: int, time_range: Model, **options: Any) -> Chart:
    names = [*(machine.name for machine in shop.machines), *(resource.name for resource in shop.plant.resources)]
    label_length = min(_MAX_ROW_LABEL_LENGTH, max(map(len, names)))
    chart = create_figure(
        height,
        x_range=time_range,
        x_axis_type="datetime" if shop.clock.is_dated else "linear",
        tools="xpan,xwheel_zoom,reset,save",
        # Equal borders align the time axes of all charts.
        min_border_left=max(70, 25 + _CHARACTER_WIDTH_PX * label_length),
        min_border_right=100,
        **options,
    )
    if shop.clock.is_dated:
        chart.configure("xaxis", formatter=Model("DatetimeTickFormatter", **_DATE_TICK_FORMATS))
    else:
        set_number_format(chart, "xaxis")
    return chart


def create_empty_source(name: str, *columns: str) -> Model:
    return create_source({column: [] for column in columns}, name)


def create_row_figure(
    shop: Shop, labels: Sequence[str], time_range: Model, max_row_height: int, **options: Any
) -> Chart:
    """Return a chart with a row for each of `labels`, from the top. Row `i` is centred on y = `i`."""
    row_height = int(np.clip(_PREFERRED_PLOT_HEIGHT_PX / len(labels), _MIN_ROW_HEIGHT_PX, max_row_height))
    height = _AXIS_AND_LEGEND_HEIGHT_PX + row_height * len(labels)
    row_range = Model("Range1d", start=len(labels) - 0.5, end=-0.5)
    chart = create_time_figure(shop, height, time_range, y_range=row_range, **options)
    tick_labels = {index: create_plain_text(label[:_MAX_ROW_LABEL_LENGTH]) for index, label in enumerate(labels)}
    ticker = Model("FixedTicker", ticks=list(tick_labels))
    chart.configure("yaxis", ticker=ticker, major_label_overrides=create_map(tick_labels))
    chart.configure("ygrid", visible=False)
    return chart


def create_gantt_chart(
    shop: Shop, bar_kinds: Sequence[str], end_time: float, marked_times: Sequence[float] = ()
) -> Chart:
    """The chart shades the closed intervals up to `end_time`, and has a vertical line at each of `marked_times`."""
    machine_names = [machine.name for machine in shop.machines]
    time_range = Model("Range1d", start=0, end=1, name="time range")
    chart = create_row_figure(shop, machine_names, time_range, _MAX_ROW_HEIGHT_PX, name="gantt")
    bar_renderers = [_add_bars(chart, kind) for kind in bar_kinds]
    _add_closed_intervals(chart, shop, end_time)  # over the bars, since work pauses in them
    if "service" in bar_kinds:
        chart.add_glyph(
            "segment",
            x0="start",
            y0="y",
            x1="end",
            y1="y",
            source=create_empty_source("windows", "y", "start", "end"),
            color="#2f6b1c",
            line_width=3,
            legend_label="its window",
        )
    _add_highlight(chart)
    chart.add_glyph(
        "text",
        x="x",
        y="machine",
        text="name",
        source=create_empty_source("labels", "x", "machine", "name"),
        text_font_size="10px",
        text_baseline="middle",
        x_offset=3,
        text_color=TEXT_COLOR,
    )
    for location in convert_to_axis(marked_times, shop.clock).tolist():
        chart.add_layout(Model("Span", location=location, dimension="height", line_dash="dashed", line_width=2))
    chart.add_hover_tool(bar_renderers, [("", "@name"), ("", "@interval")], limit=3)
    add_legend_above(chart)
    return chart


def _add_bars(chart: Chart, kind: str) -> RendererReference:
    style = _BAR_STYLES[kind]
    return chart.add_glyph(
        "hbar",
        y="machine",
        height=style.height,
        left="start",
        right="end",
        source=create_empty_source(kind, "machine", "start", "end", "name", "interval"),
        name=f"{kind} bars",
        legend_label=kind,
        fill_color=style.color,
        hatch_pattern=style.hatch_pattern,
        hatch_alpha=0.4,
        line_color=TEXT_COLOR,
        line_width=0.4,
    )


def _add_highlight(chart: Chart) -> None:
    """Add the bars of the selected job, and the links between its consecutive operations."""
    links = create_empty_source("highlight links", "x0", "y0", "x1", "y1")
    chart.add_glyph(
        "segment",
        x0="x0",
        y0="y0",
        x1="x1",
        y1="y1",
        source=links,
        color=TEXT_COLOR,
        line_width=1.5,
        line_dash="dotted",
    )
    chart.add_glyph(
        "hbar",
        y="machine",
        height=_HIGHLIGHT_HEIGHT,
        left="start",
        right="end",
        source=create_empty_source("highlight", "machine", "start", "end"),
        fill_color=_HIGHLIGHT_COLOR,
        line_color=TEXT_COLOR,
        line_width=2,
    )
    chart.options["js_event_callbacks"] = {"tap": [Model("CustomJS", code="highlightJobAt(cb_obj.x, cb_obj.y)")]}


def _add_closed_intervals(chart: Chart, shop: Shop, end_time: float) -> None:
    calendars = [machine.calendar for machine in shop.machines]
    intervals = {calendar: calendar.list_closed_intervals(shop.clock, 0.0, end_time) for calendar in set(calendars)}
    interval_counts = [len(intervals[calendar]) for calendar in calendars]
    if not 0 < sum(interval_counts) <= MAX_DRAWN_INTERVALS:
        return
    starts, ends = np.concatenate([intervals[calendar] for calendar in calendars]).T
    chart.add_glyph(
        "hbar",
        y=np.repeat(np.arange(len(calendars)), interval_counts),
        height=1,
        left=convert_to_axis(starts, shop.clock),
        right=convert_to_axis(np.minimum(ends, 2 * end_time), shop.clock),  # a permanent closure ends at infinity
        legend_label="closed",
        fill_color="#eef0f2",
        fill_alpha=0.85,
        line_color=None,
        hatch_pattern=".",
        hatch_alpha=0.15,
        hatch_scale=5,
    )
