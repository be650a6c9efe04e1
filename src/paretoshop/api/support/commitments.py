"""The inputs and the terminal tables of the commands quote and risk."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paretoshop.api.inputs import read_schedule, read_schedules
from paretoshop.api.support.display import DisplayTable

if TYPE_CHECKING:
    from paretoshop.model.schedule import Schedule
    from paretoshop.planning.quote_results import QuoteResult
    from paretoshop.planning.risk_results import RiskResult


def read_compared_plans(paths: Sequence[Path], plan_names: Sequence[str]) -> dict[str, Schedule]:
    """Return the plans `plan_names` of each of `paths`, by label. With several paths, a label starts with its path."""
    schedules = {}
    for path in paths:
        plans = {name: read_schedule(path, name) for name in plan_names} or _read_default_plans(path)
        for name, schedule in plans.items():
            schedules[f"{path}: {name}" if len(paths) > 1 else name] = schedule
    return schedules


def _read_default_plans(path: Path) -> dict[str, Schedule]:
    """Return the chosen plan of a workbook or a run, or else all plans, by name where they have one."""
    from paretoshop.io.run_record import read_named_plans
    from paretoshop.io.schedule_reader import CHOSEN_PLAN_ID

    ids_by_name = read_named_plans(path)
    if CHOSEN_PLAN_ID in ids_by_name:
        return {ids_by_name[CHOSEN_PLAN_ID]: read_schedule(path, CHOSEN_PLAN_ID)}
    plans = read_schedules(path)
    if CHOSEN_PLAN_ID in plans:
        return {CHOSEN_PLAN_ID: plans[CHOSEN_PLAN_ID]}
    names_by_id = {plan_id: name for name, plan_id in reversed(ids_by_name.items())}
    return {names_by_id.get(plan_id, plan_id): schedule for plan_id, schedule in plans.items()}


def build_quote_summary(result: QuoteResult) -> DisplayTable:
    from paretoshop.reporting.quote_report import build_quote_summary_table

    return build_quote_summary_table(result)


def build_risk_summaries(result: RiskResult) -> tuple[DisplayTable, DisplayTable]:
    """Return a row for each plan, and the jobs of the first plan that can be late, least likely to be on time first."""
    from paretoshop.io.formats.text_writer import convert_to_grid
    from paretoshop.reporting.risk_report import build_job_risk_tables

    header, *rows = next(iter(build_job_risk_tables(result).values()))
    index = header.index("on_time_probability")
    return convert_to_grid(result.get_summary_records()), [header, *(row for row in rows if row[index] < 1)]
