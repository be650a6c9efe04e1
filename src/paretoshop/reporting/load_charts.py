"""The charts of a plan's power and of its secondary resources, with the data that plan.js puts into them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.model.step_function import StepFunction, compute_capacity
from paretoshop.model.time_axis import TimeAxis
from paretoshop.planning.results import ScoredPlan
from paretoshop.reporting.chart_spec import Chart, Model
from paretoshop.reporting.charts import BLUE, GREY, ORANGE, add_legend_above
from paretoshop.reporting.gantt import (
    MAX_DRAWN_INTERVALS,
    convert_to_axis,
    create_empty_source,
    create_row_figure,
    create_time_figure,
    encode_times,
)
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import MIN_DIVISOR, TIME_TOLERANCE

MAX_CHARTED_RESOURCES = 400

_MAX_BINS = 600  # for each plan
_MIN_STEPS_PER_RESOURCE = 20
_DATED_BIN_WIDTHS_SECONDS = (60, 300, 900, 1800, 3600, 7200, 21_600, 86_400)
_DECIMAL_BIN_WIDTHS = (1, 2, 5, 10)
_LIMIT_COLOR = "#a3242b"
_POWER_CHART_HEIGHT_PX = 230
_MAX_RESOURCE_ROW_HEIGHT_PX = 28
_FULL_CAPACITY_HEIGHT = 0.8  # as a fraction of a resource's row


def compute_bin_edges(start: float, end: float, clock: TimeAxis) -> Floats:
    """The bins have a round width, so that they align with shifts and tariff periods."""
    min_width = (end - start) / _MAX_BINS
    if clock.is_dated:
        widths = [seconds * (1 / clock.seconds_per_unit) for seconds in _DATED_BIN_WIDTHS_SECONDS]
    else:
        widths = [factor * 10 ** np.floor(np.log10(min_width)) for factor in _DECIMAL_BIN_WIDTHS]
    width = next((width for width in widths if width >= min_width), min_width)
    return start + width * np.arange(np.ceil((end - start) / width) + 1)


def compute_bin_peaks(function: StepFunction, bin_edges: Floats) -> Floats:
    """Return the highest level in each bin. Steps that are shorter than the time tolerance are rounding errors."""
    times = np.union1d(function.times, bin_edges)
    times = times[(times >= bin_edges[0]) & (times <= bin_edges[-1])]
    levels = np.where(np.diff(times) > TIME_TOLERANCE, function.get_levels(times[:-1]), 0.0)
    return np.maximum.reduceat(levels, np.searchsorted(times, bin_edges[:-1]))


def _round_levels(levels: Floats) -> list[float]:
    return [int(level) if level.is_integer() else float(f"{level:.5g}") for level in levels.tolist()]


def build_power_data(plan: ScoredPlan, bin_edges: Floats) -> dict[str, list[float]]:
    profile = plan.profiles.power
    return {
        "mean": _round_levels(np.diff(profile.compute_integrals(bin_edges)) / np.diff(bin_edges)),
        "peak": _round_levels(compute_bin_peaks(profile, bin_edges)),
    }


def create_power_chart(shop: Shop, time_range: Model, end_time: float) -> Chart:
    chart = create_time_figure(
        shop,
        _POWER_CHART_HEIGHT_PX,
        time_range,
        y_label="kW" if shop.clock.is_dated else "power",
        y_range=Model("Range1d", start=0, end=1, name="power range"),
    )
    source = create_empty_source("power", "start", "end", "mean", "peak")
    mean_bars = chart.add_glyph(
        "quad",
        left="start",
        right="end",
        top="mean",
        bottom=0,
        source=source,
        color=BLUE,
        fill_alpha=0.45,
        line_color=None,
        legend_label="mean power",
    )
    chart.add_glyph("step", x="start", y="peak", source=source, mode="after", color=BLUE, legend_label="peak power")
    if (limit := shop.plant.power_limit) < math.inf:
        chart.add_glyph("hspan", y=[limit], color=_LIMIT_COLOR, line_width=2, line_dash="dashed", legend_label="limit")
    chart.add_hover_tool([mean_bars], [("mean", "@mean"), ("peak", "@peak")], limit=1)
    _add_prices(chart, shop, end_time)
    add_legend_above(chart)
    return chart


def _add_prices(chart: Chart, shop: Shop, end_time: float) -> None:
    tariff = shop.plant.tariff
    if not tariff:
        return
    times, prices = tariff.list_price_changes(shop.clock, 0.0, end_time)
    tariff_end = end_time if tariff.weekly else tariff.periods[-1][1]
    # A final point extends the last step.
    times = np.append(times, min(tariff_end, max(times[-1], end_time)))[:MAX_DRAWN_INTERVALS]
    prices = np.append(prices, prices[-1])[:MAX_DRAWN_INTERVALS]
    price_range = Model("Range1d", start=min(0.0, 1.1 * prices.min()), end=1.1 * max(prices.max(), MIN_DIVISOR))
    chart.options["extra_y_ranges"] = {"price": price_range}
    price_axis = Model("LinearAxis", y_range_name="price", axis_label="price", axis_label_text_font_style="normal")
    chart.add_layout(price_axis, "right")
    chart.add_glyph(
        "step",
        x=convert_to_axis(times, shop.clock),
        y=prices,
        mode="after",
        y_range_name="price",
        color=ORANGE,
        line_width=1.5,
        legend_label="price",
    )


def _limit_steps(function: StepFunction, max_step_count: int) -> StepFunction:
    """Return `function`, or if it has too many steps, its peaks in equal bins."""
    if len(function.times) <= max_step_count:
        return function
    bin_edges = np.linspace(function.times[0], function.times[-1], max_step_count)
    return StepFunction(bin_edges, np.append(compute_bin_peaks(function, bin_edges), 0.0))


def _list_steps(functions: Mapping[int, StepFunction], max_step_count: int) -> Floats:
    """Return the columns key, start, end and level, for the steps above 0."""
    if sum(len(function.times) for function in functions.values()) > max_step_count:
        steps_per_function = max(_MIN_STEPS_PER_RESOURCE, max_step_count // len(functions))
        functions = {key: _limit_steps(function, steps_per_function) for key, function in functions.items()}
    step_arrays = (
        np.column_stack([np.full(len(times[1:]), key), times[:-1], times[1:], levels[:-1]])
        for key, (times, levels) in functions.items()
    )
    steps = np.concatenate([np.empty((0, 4)), *step_arrays])
    return steps[steps[:, -1] > 0].T


def build_resource_data(plan: ScoredPlan, max_step_count: int) -> dict[str, list[float]]:
    loads = plan.profiles.resource_use
    charted_loads = {resource: load for resource, load in loads.items() if resource < MAX_CHARTED_RESOURCES}
    resource, start, end, level = _list_steps(charted_loads, max_step_count)
    return {
        "resource": resource.astype(int).tolist(),
        "start": encode_times(start, plan.shop.clock),
        "end": encode_times(end, plan.shop.clock),
        "level": _round_levels(level),
    }


def create_resource_chart(shop: Shop, time_range: Model, end_time: float) -> tuple[Chart, dict[str, Any]]:
    """Return a chart with a row for each resource, scaled to its highest capacity, and the scales for plan.js."""
    resources = shop.plant.resources[:MAX_CHARTED_RESOURCES]
    names = [resource.name for resource in resources]
    chart = create_row_figure(shop, names, time_range, _MAX_RESOURCE_ROW_HEIGHT_PX)
    capacities = [compute_capacity(resource, shop.clock, 0.0, end_time) for resource in resources]
    max_capacities = np.array([capacity.find_peak() or 1.0 for capacity in capacities])
    unit_heights = _FULL_CAPACITY_HEIGHT / max_capacities
    resource, start, end, level = _list_steps(dict(enumerate(capacities)), MAX_DRAWN_INTERVALS)
    bottom = resource + _FULL_CAPACITY_HEIGHT / 2
    chart.add_glyph(
        "quad",
        left=convert_to_axis(start, shop.clock),
        right=convert_to_axis(end, shop.clock),
        bottom=bottom,
        top=bottom - level * unit_heights[resource.astype(int)],
        fill_color="#e6e9ec",
        line_color=GREY,
        line_width=0.5,
        legend_label="capacity",
    )
    load_bars = chart.add_glyph(
        "quad",
        left="start",
        right="end",
        bottom="bottom",
        top="top",
        source=create_empty_source("loads", "start", "end", "bottom", "top", "name", "interval"),
        fill_color=BLUE,
        fill_alpha=0.75,
        line_color=None,
        legend_label="in use",
    )
    chart.add_hover_tool([load_bars], [("", "@name"), ("", "@interval")], limit=1)
    add_legend_above(chart)
    scales = {"names": names, "maxCapacities": max_capacities.tolist(), "fullHeight": _FULL_CAPACITY_HEIGHT}
    return chart, scales
