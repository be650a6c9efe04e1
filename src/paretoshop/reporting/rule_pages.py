"""The HTML reports on learned rules and on simulations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from paretoshop.io.formats.text_writer import CellGrid, convert_to_grid, simplify_number
from paretoshop.model.schedule import Schedule
from paretoshop.reporting.charts import (
    create_convergence_chart,
    create_terminal_usage_chart,
)
from paretoshop.reporting.gantt import BAR_KINDS, build_gantt_data, create_gantt_chart, encode_times
from paretoshop.reporting.html import render_template
from paretoshop.reporting.rule_charts import create_flow_time_chart, create_score_charts
from paretoshop.reporting.rule_tables import (
    build_score_table,
    describe_objectives,
    format_gain,
    format_objective_label,
    label_pairs,
    list_key_pairs,
)
from paretoshop.rules.drawing import draw_tree_svg
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.simulation.language import get_terminal_descriptions
from paretoshop.simulation.log_comparison import LogComparison
from paretoshop.simulation.runner import SimulationResult

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult
    from paretoshop.learning.testing import ScoredRules

_MAX_GANTT_BARS = 5000
_MAX_TABLE_ROWS = 200


def _build_log_views(comparison: LogComparison | None) -> tuple[dict[str, Any], CellGrid]:
    """Return the charts and the table for the macro `render_log_comparison`."""
    if comparison is None:
        return {}, []
    return {"flow times": create_flow_time_chart(comparison)}, convert_to_grid(comparison.records())


def _format_gains(result: LearnResult, rule: ScoredRules) -> dict[str, str]:
    gains = result.compute_gains(rule) if rule in result.rules else {}
    return {name: format_gain(gain) for name, gain in gains.items() if gain.baseline is not rule}


def render_learn_page(result: LearnResult) -> str:
    objectives = result.objectives
    rules = result.rules
    score_charts = create_score_charts(result)
    charts, log_table = _build_log_views(result.log_comparison)
    charts |= score_charts
    used_terminals = {
        name: description
        for name, description in get_terminal_descriptions().items()
        if any(name in tree for rule in rules for tree in rule.pair)
    }
    if used_terminals:
        charts["terminal usage"] = create_terminal_usage_chart(
            {name: sum(rule.pair.routing.count(name) for rule in rules) / len(rules) for name in used_terminals},
            {name: sum(rule.pair.sequencing.count(name) for rule in rules) / len(rules) for name in used_terminals},
        )
    if len(result.history) > 1:
        for name in objectives:
            charts[f"best {name}"] = create_convergence_chart(name, np.array([row[name] for row in result.history]))
    excluded_rules = [rule for rule in result.learned if rule not in rules]
    return render_template(
        "learn.html",
        charts,
        result=result,
        labels=label_pairs(result),
        key_pairs={rule: _format_gains(result, rule) for rule in list_key_pairs(result)},
        objective_labels=[format_objective_label(result, name) for name in objectives],
        objective_sentences=describe_objectives(result),
        score_chart_titles=list(score_charts),
        log_table=log_table,
        front_table=build_score_table(result, rules),
        other_tables={
            "All classic pairs, on the same instances": build_score_table(result, result.baselines),
            "Learned pairs that did no better than a classic pair": build_score_table(result, excluded_rules),
        },
        tree_drawings={rule.id: [Markup(draw_tree_svg(tree)) for tree in rule.pair] for rule in rules},
        terminal_table=[("terminal", "meaning"), *used_terminals.items()],
    )


def render_simulation_page(result: SimulationResult) -> str:
    rule_texts = result.format_rules()
    rows = [(rule_id, *means.values(), *rule_texts[rule_id]) for rule_id, means in result.means().items()]
    charts, log_table = _build_log_views(result.log_comparison)
    page_data = {}
    if activities := sorted(result.schedule, key=lambda activity: activity.start)[:_MAX_GANTT_BARS]:
        bar_kinds = _classify_bars(result, activities)
        page_data = _build_schedule_data(result, activities, bar_kinds)
        end_time = max(activity.end for activity in activities)
        charts["gantt"] = create_gantt_chart(result.shop, [kind for kind in BAR_KINDS if kind in bar_kinds], end_time)
    return render_template(
        "simulate.html",
        charts,
        result=result,
        table=[("id", *result.columns, "routing", "sequencing"), *rows[:_MAX_TABLE_ROWS]],
        log_table=log_table,
        max_bars=_MAX_GANTT_BARS,
        page_data=page_data,
    )


def _classify_bars(result: SimulationResult, activities: Schedule) -> list[str]:
    """Every operation of a late job is a "late job" bar."""
    due_dates = dict(zip(result.shop.jobs.names, result.shop.jobs.due, strict=True))
    late_jobs = {
        activity.job
        for activity in result.schedule
        if activity.kind == "job" and activity.end > due_dates[activity.job] + ROUNDING_TOLERANCE
    }
    return [
        "late job" if activity.kind == "job" and activity.job in late_jobs else activity.kind for activity in activities
    ]


def _build_schedule_data(result: SimulationResult, activities: Schedule, bar_kinds: Sequence[str]) -> dict[str, Any]:
    clock = result.shop.clock
    machine_indices = {machine.name: machine_index for machine_index, machine in enumerate(result.shop.machines)}
    job_indices = {name: job_index for job_index, name in enumerate(result.shop.jobs.names)}
    bars = {
        "machine": [machine_indices[activity.machine] for activity in activities],
        "kindIndex": list(map(BAR_KINDS.index, bar_kinds)),
        "job": [job_indices.get(activity.job, -1) for activity in activities],
        "step": [simplify_number(activity.step) for activity in activities],
        "start": encode_times([activity.start for activity in activities], clock),
        "end": encode_times([activity.end for activity in activities], clock),
    }
    return build_gantt_data(result.shop) | {"bars": bars}
