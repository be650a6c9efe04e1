"""A plant's draft: choosing, editing, undoing and releasing it. Every change appends an immutable revision."""

import datetime as dt
from pathlib import Path
from typing import Any

from paretoshop.api.support import plans
from paretoshop.api.support.files import copy_files
from paretoshop.api.support.plan_views import get_finite_values
from paretoshop.web import handouts, plants, shops, stored_plans
from paretoshop.web.models import EditedPlan, ReplanRequest, RunView
from paretoshop.web.plant_models import (
    DowntimeRecord,
    MoveRequest,
    PinRequest,
    PlantEntry,
    Release,
    ReleaseRequest,
    Revision,
)
from paretoshop.web.store import HttpError

_MAX_REVISIONS = 100


def _append_revision(plant: PlantEntry, revision: Revision) -> None:
    plant.revisions = [*plant.revisions[: plant.revision_count], revision][-_MAX_REVISIONS:]
    plant.revision_count = len(plant.revisions)


def _compute_values(directory: Path, plant: PlantEntry, plan: plans.ScoredPlan) -> dict[str, float]:
    """Return the objective values, with `moved` counted from the released plan."""
    if plant.released is None:
        return get_finite_values(plan)
    moves = plans.compare_plans(plants.load_plan(directory, plant.released), plan)
    return get_finite_values(plan) | {"moved": float(sum(move.change == "moved" for move in moves))}


def _append_edit(
    directory: Path, plant: PlantEntry, source: Revision, plan: plans.ScoredPlan | None, **changes: Any
) -> None:
    """Append a copy of `source` with `changes`, and with the schedule of `plan` unless that is None."""
    if plan:
        changes |= {"schedule": plants.create_id(), "values": _compute_values(directory, plant, plan)}
    elif plant.draft is None:
        changes["values"] = source.values | {"moved": 0.0}
    if plant.draft is None:  # the source is the released plan
        changes |= {"base_release": len(plant.releases), "enquiry_files": []}
    revision = source.model_copy(update={"id": plants.create_id(), **changes})
    if plan:
        stored_plans.save_plan(plan, plants.get_schedule_path(directory, revision))
    _append_revision(plant, revision)


def _require_current_revision(plant: PlantEntry, revision_id: str) -> Revision:
    """Return the draft, or without one the released plan, if the client has seen it."""
    revision = plant.draft or plant.released
    if revision is None or revision.id != revision_id:
        raise HttpError(409, "the plan has changed meanwhile, perhaps in another tab; check it and try again")
    return revision


def choose_run_plan(directory: Path, run: RunView, run_directory: Path, plan_name: str | int) -> None:
    """Copy the plan and its tables into the plant, so that it outlives the run."""
    plan_id = handouts.resolve_plan_id(run_directory, plan_name)
    plan = handouts.load_run_plan(run_directory, plan_id)
    revision = Revision(
        id=plants.create_id(),
        snapshot=plants.create_id(),
        schedule=plants.create_id(),
        description=f"Chose plan {plan_id}",
        run=run.id,
        plan=plan_id,
        objectives=run.objectives,
        values={},
        **run.context.model_dump(),
    )
    revision.pins = plans.select_pending_pins(plan.schedule, plan.initial_state.now or 0.0, revision.pins)
    with plants.update_plant(directory) as plant:
        revision.values = _compute_values(directory, plant, plan)
        snapshot_directory = plants.get_snapshot_directory(directory, revision)
        shops.copy_shop(run_directory / "shop", snapshot_directory / "shop", with_downtime=True)
        copy_files(run_directory / "results", snapshot_directory, ["run.json"])
        stored_plans.save_plan(plan, plants.get_schedule_path(directory, revision))
        if isinstance(run.request, ReplanRequest) and not plant.releases:  # its downtime is known only to the run
            known_starts = {(record.machine, record.start) for record in plant.downtime}
            plant.downtime += [
                DowntimeRecord(id=plants.create_id(), **downtime.model_dump())
                for downtime in shops.read_downtime(run_directory / "shop")
                if (downtime.machine, downtime.start) not in known_starts
            ]
        _append_revision(plant, revision)


def restore_release(directory: Path, number: int) -> None:
    with plants.update_plant(directory) as plant:
        revision = plants.find_revision(plant, str(number))[0]
        changes = {"description": f"Restored release {number}", "base_release": number, "enquiry_files": []}
        values = _compute_values(directory, plant, plants.load_plan(directory, revision))
        _append_revision(plant, revision.model_copy(update={"id": plants.create_id(), "values": values, **changes}))


def _describe_operation(plan: plans.ScoredPlan, job: str, step: float) -> str:
    return f"{job}, step {step:g}" if plan.shop.is_routed else job


def move_operation(directory: Path, request: MoveRequest) -> None:
    with plants.update_plant(directory) as plant:
        source = _require_current_revision(plant, request.revision)
        plan = plants.load_plan(directory, source)
        start = plans.parse_time_argument("the start", request.start, plan.shop.clock)
        new_plan = plans.move_operation(plan, (request.job, request.step), request.machine, start, source.pins)
        activity = plans.get_movable_activity(new_plan, (request.job, request.step))
        position = f"{activity.machine} at {plan.shop.clock.format_time(activity.start, with_seconds=False)}"
        description = f"Moved {_describe_operation(plan, request.job, request.step)} to {position}"
        _append_edit(directory, plant, source, new_plan, description=description)


def set_pin(directory: Path, request: PinRequest) -> None:
    with plants.update_plant(directory) as plant:
        source = _require_current_revision(plant, request.revision)
        plan = plants.load_plan(directory, source)
        key = (request.job, request.step)
        pins = [pin for pin in source.pins if pin != key]
        if request.is_pinned:
            plans.get_movable_activity(plan, key)
            pins.append(key)
        description = f"{'Pinned' if request.is_pinned else 'Unpinned'} {_describe_operation(plan, *key)}"
        _append_edit(directory, plant, source, None, description=description, pins=pins)


def import_edited_plan(directory: Path, file_name: str, content: bytes) -> EditedPlan:
    with plants.update_plant(directory) as plant:
        source = plant.draft or plants.find_revision(plant, "released")[0]
        plan, violations = stored_plans.import_plan(plants.load_plan(directory, source), file_name, content)
        _append_edit(directory, plant, source, plan, description=f"Handed in {file_name}")
    return EditedPlan(mended=violations[: handouts.MAX_REPORTED_VIOLATIONS], values=get_finite_values(plan))


def undo_revision(directory: Path, revision_id: str) -> None:
    with plants.update_plant(directory) as plant:
        _require_current_revision(plant, revision_id)
        if plant.draft is None:
            raise HttpError(409, "there is nothing to undo")
        plant.revision_count -= 1


def redo_revision(directory: Path) -> None:
    with plants.update_plant(directory) as plant:
        if plant.revision_count >= len(plant.revisions):
            raise HttpError(409, "there is nothing to redo")
        plant.revision_count += 1


def discard_draft(directory: Path) -> None:
    with plants.update_plant(directory) as plant:
        plant.revisions, plant.revision_count = [], 0


def release_draft(directory: Path, request: ReleaseRequest) -> None:
    with plants.update_plant(directory) as plant:
        if plant.draft is None and plant.released and plant.released.id == request.revision:
            return  # a repeated request
        draft = _require_current_revision(plant, request.revision)
        if (warnings := plants.list_draft_warnings(directory, plant)) and not request.accept_outdated:
            raise HttpError(409, f"{' '.join(warnings)} Re-plan, or confirm that it is to be released anyway.")
        snapshot_files = plants.get_snapshot_directory(directory, draft) / "shop" / "files"
        shops.add_enquiries(directory, [snapshot_files / name for name in draft.enquiry_files])
        for name in draft.enquiry_files:
            (directory / "enquiries" / name).unlink(missing_ok=True)
        time = dt.datetime.now().astimezone().isoformat(timespec="seconds")
        plant.releases.append(Release(number=len(plant.releases) + 1, time=time, note=request.note, revision=draft))
        plant.revisions, plant.revision_count = [], 0
