"""Charts of the test scores of rule pairs, and of logged and simulated flow times."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from paretoshop.learning.recommendation import collect_points, find_best_pairs
from paretoshop.learning.testing import ScoredRules
from paretoshop.reporting.chart_spec import Chart, Model, create_source
from paretoshop.reporting.charts import (
    BLUE,
    GREY,
    NUMBER_FORMAT,
    ORANGE,
    SERIES_COLORS,
    TEXT_COLOR,
    add_legend_above,
    create_figure,
    set_number_format,
)
from paretoshop.reporting.rule_tables import format_objective_label, list_key_pairs
from paretoshop.runtime.arrays import Floats
from paretoshop.simulation.log_comparison import LogComparison

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult

_MAX_RANGE_GROWTH = 2.0  # a pair that is further from the key pairs than this multiple of their range is an outlier
_MIN_RANGE_SHARE = 0.05  # of the median classic score; the range of the key pairs counts as at least this
_PADDING = 0.12  # as a fraction of the range
_MAX_CLOSE_UP_SHARE = 0.3  # of an axis of the first chart; a wider close-up would gain little
_MIN_LOGARITHMIC_RATIO = 20
_MAX_LABELED_PAIRS = 14
_LABEL_SHARES = (0.018, 0.05)  # the width and the height of a character, as shares of the axes
_MAX_LABEL_END_SHARE = 0.97
_POINT_STYLES = {True: ("classic pairs", "diamond", ORANGE), False: ("learned pairs", "circle", BLUE)}  # by is_classic
_CHART_HEIGHT = 380
_QUANTILE_COUNT = 201


def find_inliers(points: Floats, key_points: Floats, classic_points: Floats) -> np.ndarray:
    """Return a mask of the `points` that fit on a chart of `key_points` without squeezing those into a corner."""
    ranges = np.maximum(np.ptp(key_points, axis=0), _MIN_RANGE_SHARE * np.median(abs(classic_points), axis=0))
    margins = _MAX_RANGE_GROWTH * ranges
    is_inlier: np.ndarray = (points >= key_points.min(axis=0) - margins) & (points <= key_points.max(axis=0) + margins)
    return is_inlier.all(axis=1)


def create_score_charts(result: LearnResult) -> dict[str, Chart]:
    """Return charts by title. Each objective after the first is plotted against the first."""
    if result.recommended is None or not (best_classics := find_best_pairs(result.baselines, result.objectives)):
        return {}
    key_pairs = [result.recommended, *best_classics.values()]
    first_name, *other_names = result.objectives
    if not other_names:
        return {
            "Near the recommended pair": _create_ranking_chart(result, _select_inliers(result, key_pairs, [first_name]))
        }
    charts = {}
    for names in ((first_name, other_name) for other_name in other_names):
        suffix = f": {' and '.join(names)}" if len(other_names) > 1 else ""
        for title, pairs in select_views(result, key_pairs, names).items():
            charts[title + suffix] = _create_scatter_chart(result, pairs, names)
    return charts


def select_views(
    result: LearnResult, key_pairs: Sequence[ScoredRules], names: Sequence[str]
) -> dict[str, list[ScoredRules]]:
    """Return the pairs of each chart by title: those near `key_pairs`, and where it helps a close-up or all."""
    inliers = _select_inliers(result, key_pairs, names)
    views = {"Near the recommended pair": inliers}
    near_front = [rule for rule in inliers if rule in result.rules]
    front_ranges, ranges = (np.ptp(collect_points(pairs, names), axis=0) for pairs in (near_front, inliers))
    if front_ranges.any() and (front_ranges < _MAX_CLOSE_UP_SHARE * ranges).all():
        views["The front, enlarged"] = near_front
    if any(rule not in inliers for rule in _select_scored(result.rules, names)):
        views["The whole front"] = _select_scored((*result.rules, *key_pairs), names)
    return views


def _select_scored(rules: Sequence[ScoredRules], names: Sequence[str]) -> list[ScoredRules]:
    return [rule for rule in dict.fromkeys(rules) if all(math.isfinite(rule.values[name]) for name in names)]


def _select_inliers(result: LearnResult, key_pairs: Sequence[ScoredRules], names: Sequence[str]) -> list[ScoredRules]:
    pairs = _select_scored((*result.rules, *result.baselines), names)
    groups = (pairs, key_pairs, [rule for rule in pairs if rule.is_classic])
    return list(itertools.compress(pairs, find_inliers(*(collect_points(group, names) for group in groups))))


def _format_point_label(result: LearnResult, rule: ScoredRules) -> str:
    return f"{rule.id} (recommended)" if rule is result.recommended else rule.id


def _create_axis(values: Floats) -> tuple[dict[str, Any], Floats]:
    """Return the `range` and the `axis_type` for `values`, and the position of each as a share of that range."""
    is_logarithmic = 0 < _MIN_LOGARITHMIC_RATIO * values.min() < values.max()
    positions = np.log(values) if is_logarithmic else values
    padding = _PADDING * (np.ptp(positions) or abs(positions[0]) or 1.0)
    limits = np.array([positions.min() - padding, positions.max() + padding])
    options = {
        "range": (np.exp(limits) if is_logarithmic else limits).tolist(),
        "axis_type": "log" if is_logarithmic else "linear",
    }
    return options, (positions - limits[0]) / np.ptp(limits)


def _create_scatter_chart(result: LearnResult, pairs: Sequence[ScoredRules], names: Sequence[str]) -> Chart:
    points = collect_points(pairs, names)
    axes = dict(zip("xy", map(_create_axis, points.T), strict=True))
    options = {f"{axis}_{name}": value for axis, (values, _) in axes.items() for name, value in values.items()}
    labels = (format_objective_label(result, name) for name in names)
    chart = create_figure(_CHART_HEIGHT, *labels, tools="box_zoom,reset,save", **options)
    set_number_format(chart, "xaxis", "yaxis")
    chart.configure("xticker", desired_num_ticks=4)  # more would overlap on a phone
    tooltips = [("pair", "@id"), *((name, f"@{{{name}}}{{{NUMBER_FORMAT}}}") for name in result.objectives)]
    for is_classic, (legend, marker, color) in _POINT_STYLES.items():
        if rules := [rule for rule in pairs if rule.is_classic == is_classic]:
            columns: dict[str, Any] = {name: [rule.values[name] for rule in rules] for name in result.objectives}
            columns["id"] = [rule.id for rule in rules]
            position: dict[str, Any] = {"x": names[0], "y": names[1], "source": create_source(columns)}
            renderer = chart.add_glyph("scatter", marker=marker, size=11, color=color, legend_label=legend, **position)
            chart.add_hover_tool([renderer], tooltips, limit=3, visible=False)
    x, y = points[[rule is result.recommended for rule in pairs]].T
    chart.add_glyph("scatter", x=x, y=y, size=19, fill_color=None, line_color=TEXT_COLOR, line_width=2)
    _add_labels(chart, result, pairs, points, np.column_stack([shares for _, shares in axes.values()]))
    add_legend_above(chart)
    return chart


def _add_labels(
    chart: Chart, result: LearnResult, pairs: Sequence[ScoredRules], points: Floats, shares: Floats
) -> None:
    """Label the key pairs first, each above or else below its point. A label that would cover another is left out."""
    key_pairs = [rule for rule in list_key_pairs(result) if rule in pairs]
    other_pairs = pairs if len(result.rules) <= _MAX_LABELED_PAIRS else ()
    character_width, height = _LABEL_SHARES
    boxes: list[tuple[float, float, float]] = []  # left, right and bottom, as shares of the axes
    for rule in dict.fromkeys((*key_pairs, *other_pairs)):
        row = pairs.index(rule)
        text = _format_point_label(result, rule)
        x_share, y_share = shares[row]
        width = character_width * (len(text) + 1)
        is_flipped = x_share + width > _MAX_LABEL_END_SHARE
        left = x_share - width if is_flipped else x_share
        for bottom, y_offset in ((y_share, 5), (y_share - height, -17)):
            if not any(left < box[1] and box[0] < left + width and abs(box[2] - bottom) < height for box in boxes):
                boxes.append((left, left + width, bottom))
                x, y = points[row].tolist()
                alignment = {"x_offset": -9, "text_align": "right"} if is_flipped else {"x_offset": 9}
                label = Model("Label", x=x, y=y, text=text, y_offset=y_offset, text_font_size="12px", **alignment)
                chart.add_layout(label)
                break


def _create_ranking_chart(result: LearnResult, pairs: Sequence[ScoredRules]) -> Chart:
    """With one objective, each pair has a row."""
    (name,) = result.objectives
    pairs = sorted(pairs, key=lambda rule: -rule.values[name])
    labels = [_format_point_label(result, rule) for rule in pairs]
    chart = create_figure(80 + 24 * len(pairs), format_objective_label(result, name), y_range=labels, tools="save")
    set_number_format(chart, "xaxis")
    _, markers, colors = map(list, zip(*(_POINT_STYLES[rule.is_classic] for rule in pairs), strict=True))
    chart.add_glyph("scatter", x=[rule.values[name] for rule in pairs], y=labels, color=colors, marker=markers, size=12)
    return chart


def create_flow_time_chart(comparison: LogComparison) -> Chart:
    """Plot the empirical distribution function of each series of flow times."""
    x_label = f"flow time ({comparison.unit})" if comparison.unit else "flow time"
    chart = create_figure(300, x_label, "share of jobs done within it", tools="box_zoom,reset,save")
    set_number_format(chart, "xaxis")
    set_number_format(chart, "yaxis", number_format="0%")
    shares = np.linspace(0, 1, _QUANTILE_COUNT)
    colors = (GREY, ORANGE, BLUE, *SERIES_COLORS[2:])
    for (label, flow_times), color in zip(comparison.flow_times.items(), colors, strict=False):
        times = np.quantile(flow_times, shares, method="inverted_cdf")
        chart.add_glyph(
            "line", x=times, y=shares, color=color, line_width=4 if color == GREY else 2, legend_label=label
        )
    chart.add_layout(Model("Legend", location="bottom_right"))
    return chart
