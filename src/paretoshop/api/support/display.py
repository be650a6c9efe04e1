"""Results as short tables for a terminal. Each table starts with its header row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult
    from paretoshop.planning.results import PlanResult, ScoredPlan
    from paretoshop.simulation.runner import SimulationResult

type DisplayTable = Sequence[Sequence[Any]]


def format_cells(table: DisplayTable) -> list[list[str]]:
    """Format every cell as the reports do."""
    from paretoshop.io.display import format_number

    return [[format_number(cell) for cell in row] for row in table]


def build_rule_summary(result: LearnResult) -> DisplayTable:
    """Return the named rule pairs, the best classic pair for each objective, and the rest of the front."""
    from paretoshop.reporting.rule_tables import build_summary_table

    return build_summary_table(result)


def list_rule_sentences(result: LearnResult) -> list[str]:
    """Return the result's summary, the meaning of its objectives, and how the simulation compares with a log."""
    from paretoshop.reporting.rule_tables import describe_objectives

    sentences = [*result.summary, *describe_objectives(result)]
    return [*sentences, result.log_comparison.summary] if result.log_comparison else sentences


def build_log_summary(result: LearnResult | SimulationResult) -> DisplayTable | None:
    """Return statistics of the logged and the simulated flow times, or None if the shop is not from a machine log."""
    from paretoshop.io.formats.text_writer import convert_to_grid

    return convert_to_grid(result.log_comparison.records()) if result.log_comparison else None


def build_move_summary(result: PlanResult, plan: ScoredPlan) -> DisplayTable | None:
    """Return the moved and new jobs of `plan`, or None if `result` is not from a re-plan."""
    from paretoshop.reporting.tables import build_significant_moves_table, is_rescheduling_result

    return build_significant_moves_table(plan.to_plan_time()) if is_rescheduling_result(result) else None
