"""The terminal output of the commands explain and compare."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from paretoshop.api.support.display import DisplayTable
from paretoshop.errors import InputError, find_close_match, quote_value

if TYPE_CHECKING:
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.shop import Shop
    from paretoshop.planning.comparison_results import CompareResult
    from paretoshop.planning.results import ScoredPlan


def summarize_bottleneck(plan: ScoredPlan) -> str:
    from paretoshop.planning.bottlenecks import describe_bottleneck

    return describe_bottleneck(plan.shop, plan.bottlenecks())


def build_load_summaries(plan: ScoredPlan, period: str | None) -> tuple[DisplayTable, DisplayTable]:
    """Return the bottlenecks, and the utilisation by `period`, which is "day", "week" or a number as text."""
    from paretoshop.reporting.load_tables import build_bottleneck_table, build_utilisation_table, parse_period

    plan = plan.to_plan_time()
    return build_bottleneck_table(plan), build_utilisation_table(plan, parse_period(period))


def build_late_order_summary(plan: ScoredPlan) -> DisplayTable:
    from paretoshop.reporting.order_tables import build_late_jobs_table

    return build_late_jobs_table(plan.to_plan_time())


def build_order_summaries(plan: ScoredPlan, job_names: Sequence[str]) -> list[tuple[str, DisplayTable]]:
    """Return a sentence and the table of steps for each of `job_names`, ignoring case where that is unambiguous."""
    from paretoshop.io.tables.name_index import NameIndex
    from paretoshop.reporting.order_tables import build_steps_table, describe_order

    plan = plan.to_plan_time()
    known_names = plan.shop.jobs.names
    job_indices = NameIndex({name: index for index, name in enumerate(known_names)})
    orders = plan.orders()
    summaries = []
    for name in job_names:
        if (job_index := job_indices.get(name)) is None:
            suggestion = (
                f"; did you mean {quote_value(match)}?" if (match := find_close_match(name, known_names)) else ""
            )
            raise InputError(f"--job {quote_value(name)} is not a job of the shop{suggestion}")
        summaries.append((describe_order(orders[job_index], plan.shop.clock), build_steps_table(plan, job_index)))
    return summaries


def summarize_changes(shop: Shop | Scenario) -> str:
    from paretoshop.io.tables.changes import get_change_summary

    return get_change_summary(shop.input_summary)


def build_comparison_summary(result: CompareResult) -> tuple[str, DisplayTable, list[str]]:
    """Return the label and the table of each shop's best plan, and sentences on the effects."""
    from paretoshop.reporting.comparison_report import build_best_plans_table, describe_effects, get_best_plan_label

    return get_best_plan_label(result), build_best_plans_table(result), describe_effects(result)
