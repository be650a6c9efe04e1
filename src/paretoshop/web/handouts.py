"""The plans of a run, and the edited plan that can be handed in for it."""

from pathlib import Path

from paretoshop.api.support import plans
from paretoshop.api.support.files import write_atomic
from paretoshop.api.support.plan_views import get_finite_values
from paretoshop.errors import InputError
from paretoshop.web import stored_plans
from paretoshop.web.models import EditedPlan

EDITED_PLAN_ID = "edited"
EDITED_PLAN_FILE = "edited.xlsx"
MAX_REPORTED_VIOLATIONS = 50


def resolve_plan_id(run_directory: Path, plan_name: str | int) -> str:
    return plans.read_named_plans(run_directory / "results").get(str(plan_name), str(plan_name))


def load_run_plan(run_directory: Path, plan_id: str) -> plans.ScoredPlan:
    if plan_id == EDITED_PLAN_ID:
        if not (run_directory / EDITED_PLAN_FILE).exists():
            raise InputError(f"no edited plan has been handed in for run {run_directory.name}")
        return stored_plans.load_plan(run_directory / "shop", run_directory / EDITED_PLAN_FILE)
    if not plan_id.isdecimal():
        raise InputError(f"run {run_directory.name} has no plan of that name")
    return stored_plans.load_plan(run_directory / "shop", run_directory / "results", int(plan_id))


def list_run_moves(run_directory: Path, plan_id: str, plan: plans.ScoredPlan) -> list[plans.Move]:
    if plan_id != EDITED_PLAN_ID:
        return plans.read_run_moves(run_directory / "results", int(plan_id), plan) or []
    first_plan = load_run_plan(run_directory, "1")
    first_moves = plans.read_run_moves(run_directory / "results", 1, first_plan)
    return [] if first_moves is None else plans.update_moves(first_plan, first_moves, plan)


def import_edited_plan(run_directory: Path, content: bytes) -> EditedPlan:
    """Check the plan against the run's copy of the shop, retime it if it has violations, and store it."""
    plan, violations = stored_plans.import_plan(load_run_plan(run_directory, "1"), "your plan.xlsx", content)
    moves = list_run_moves(run_directory, EDITED_PLAN_ID, plan)
    write_atomic(run_directory / EDITED_PLAN_FILE, plans.build_plan_workbook(plan, moves))
    return EditedPlan(mended=violations[:MAX_REPORTED_VIOLATIONS], values=get_finite_values(plan))
