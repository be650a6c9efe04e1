"""The views of one plan, which are the same for a run's plans and for a plant's."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Depends, Response

from paretoshop.api.support import analysis, plan_views, plans
from paretoshop.web import handouts, plants
from paretoshop.web.models import PlanTables
from paretoshop.web.plant_models import Revision
from paretoshop.web.responses import create_download_response
from paretoshop.web.run_queue import RunQueue
from paretoshop.web.store import EntryStore


class _OpenPlan(NamedTuple):
    plan: plans.ScoredPlan
    list_moves: Callable[[], list[plans.Move]]
    file_stem: str
    number: int
    revision: Revision | None = None


def _create_router(prefix: str, open_plan: Callable[..., _OpenPlan]) -> APIRouter:
    router = APIRouter(prefix=prefix, tags=["plans"])
    dependency = Depends(open_plan)

    @router.get("/chart")
    def get_chart(source: Annotated[_OpenPlan, dependency]) -> dict[str, Any]:
        """The objective values and the activities. With dates, a time is the plant's wall time in ms since 1970."""
        plan = source.plan
        values = source.revision.values if source.revision else plan_views.get_finite_values(plan)
        summary = {"values": values, "units": plan_views.get_objective_units(plan)}
        return plan_views.build_chart(plan) | summary | {"revision": source.revision}

    @router.get("/orders")
    def list_orders(source: Annotated[_OpenPlan, dependency]) -> PlanTables:
        return PlanTables(tables=plan_views.build_order_tables(source.plan))

    @router.get("/load")
    def get_load(source: Annotated[_OpenPlan, dependency], period: Literal["day", "week"] | None = None) -> PlanTables:
        notes = [analysis.summarize_bottleneck(source.plan)]
        return PlanTables(tables=plan_views.build_load_tables(source.plan, period), notes=notes)

    @router.get("/moves")
    def list_moves(source: Annotated[_OpenPlan, dependency]) -> PlanTables:
        """The differences from the run's earlier plan, or from the plant's preceding release."""
        return PlanTables(tables=plan_views.build_move_tables(source.plan, source.list_moves()))

    @router.get("/xlsx", response_class=Response)
    def download_work_lists(source: Annotated[_OpenPlan, dependency]) -> Response:
        workbook = plans.build_plan_workbook(source.plan, source.list_moves(), source.number)
        return create_download_response(workbook, f"{source.file_stem}.xlsx")

    return router


def create_run_plan_router(run_queue: RunQueue) -> APIRouter:
    def open_plan(run: str, plan: str) -> _OpenPlan:
        directory = run_queue.find_run_with_plans(run)
        plan_id = handouts.resolve_plan_id(directory, plan)
        scored_plan = handouts.load_run_plan(directory, plan_id)
        number = 0 if plan_id == handouts.EDITED_PLAN_ID else int(plan_id)
        file_stem = f"{run}-plan-{number or handouts.EDITED_PLAN_ID}"
        return _OpenPlan(
            scored_plan, lambda: handouts.list_run_moves(directory, plan_id, scored_plan), file_stem, number
        )

    return _create_router("/runs/{run}/plans/{plan}", open_plan)


def create_plant_plan_router(store: EntryStore) -> APIRouter:
    def open_plan(plant: str, plan: str) -> _OpenPlan:
        directory = store.find_entry("shops", plant)
        with plants.get_lock(directory):
            entry = plants.load_plant(directory)
            revision, earlier_revision = plants.find_revision(entry, plan)
            scored_plan = plants.load_plan(directory, revision)

        def list_moves() -> list[plans.Move]:
            if earlier_revision is None:
                return []
            return plans.compare_plans(plants.load_plan(directory, earlier_revision), scored_plan)

        number = next((release.number for release in entry.releases if release.revision is revision), 0)
        return _OpenPlan(scored_plan, list_moves, f"release-{number}" if number else "draft", number, revision)

    return _create_router("/plants/{plant}/plans/{plan}", open_plan)
