"""The HTTP API of plants. A plant has the id of its shop, whose routes manage its tables and delete it."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from paretoshop.api.support.files import create_directory, write_atomic
from paretoshop.web import drafts, exports, plants, shops
from paretoshop.web.models import EditedPlan
from paretoshop.web.plant_models import (
    AttachmentKind,
    DowntimeRequest,
    MoveRequest,
    PinRequest,
    PlantInputs,
    PlantRequest,
    PlantSummary,
    PlantView,
    ReleaseChoice,
    ReleaseRequest,
    RenameRequest,
    RevisionRequest,
    RunPlanChoice,
)
from paretoshop.web.responses import Upload
from paretoshop.web.run_queue import RunQueue
from paretoshop.web.store import EntryStore, HttpError, validate_file_name


def create_plant_router(store: EntryStore, run_queue: RunQueue) -> APIRouter:
    router = APIRouter(prefix="/plants", tags=["plants"])

    def find_plant(plant: str) -> Path:
        return store.find_entry("shops", plant, label="plant")

    plant_directory = Depends(find_plant)

    @router.get("")
    def list_plants() -> list[PlantSummary]:
        return plants.list_plants(store)

    @router.post("", status_code=201)
    def create_plant(request: PlantRequest) -> PlantView:
        directory = store.create_entry_directory("shops")
        shops.initialize_shop(directory, request.example)
        with plants.update_plant(directory) as plant:
            plant.name = request.name.strip() or request.example or ""
        return plants.build_plant_view(directory)

    @router.get("/{plant}")
    def get_plant(directory: Annotated[Path, plant_directory]) -> PlantView:
        return plants.build_plant_view(directory)

    @router.put("/{plant}/name", status_code=204)
    def rename_plant(directory: Annotated[Path, plant_directory], request: RenameRequest) -> None:
        with plants.update_plant(directory) as plant:
            plant.name = request.name.strip()

    @router.get("/{plant}/inputs")
    def get_inputs(directory: Annotated[Path, plant_directory]) -> PlantInputs:
        return plants.build_plant_inputs(store, directory)

    @router.put("/{plant}/export/files/{name}")
    def upload_export(
        directory: Annotated[Path, plant_directory],
        name: str,
        content: Upload,
        keep: Annotated[list[str] | None, Query(description="The other files of the same export.")] = None,
    ) -> list[str]:
        """Replaces the files that hold the earlier orders, and returns their names."""
        shops.require_upload_capacity(store, shops.list_file_names(directory), name, content)
        with plants.get_lock(directory):
            return exports.add_export(directory, validate_file_name(name), content, keep or [])

    @router.post("/{plant}/downtime", status_code=204)
    def add_downtime(directory: Annotated[Path, plant_directory], request: DowntimeRequest) -> None:
        plants.save_downtime(directory, request)

    @router.put("/{plant}/downtime/{record}", status_code=204)
    def change_downtime(directory: Annotated[Path, plant_directory], record: str, request: DowntimeRequest) -> None:
        plants.save_downtime(directory, request, record)

    @router.delete("/{plant}/downtime/{record}", status_code=204)
    def delete_downtime(directory: Annotated[Path, plant_directory], record: str) -> None:
        plants.delete_downtime(directory, record)

    @router.put("/{plant}/draft", status_code=204)
    def choose_plan(directory: Annotated[Path, plant_directory], choice: RunPlanChoice | ReleaseChoice) -> None:
        """Makes a plan of a run, or an earlier release, the draft."""
        if isinstance(choice, ReleaseChoice):
            drafts.restore_release(directory, choice.release)
            return
        run = run_queue.get_run(choice.run)
        if run.plant != directory.name:
            raise HttpError(409, f"run {run.id} belongs to another plant")
        drafts.choose_run_plan(directory, run, run_queue.find_run_with_plans(run.id), choice.plan)

    @router.delete("/{plant}/draft", status_code=204)
    def discard_draft(directory: Annotated[Path, plant_directory]) -> None:
        drafts.discard_draft(directory)

    @router.post("/{plant}/draft/move", status_code=204)
    def move_operation(directory: Annotated[Path, plant_directory], request: MoveRequest) -> None:
        """Without a draft, this and the other edits start one from the released plan."""
        drafts.move_operation(directory, request)

    @router.post("/{plant}/draft/pin", status_code=204)
    def set_pin(directory: Annotated[Path, plant_directory], request: PinRequest) -> None:
        drafts.set_pin(directory, request)

    @router.post("/{plant}/draft/undo", status_code=204)
    def undo_revision(directory: Annotated[Path, plant_directory], request: RevisionRequest) -> None:
        drafts.undo_revision(directory, request.revision)

    @router.post("/{plant}/draft/redo", status_code=204)
    def redo_revision(directory: Annotated[Path, plant_directory]) -> None:
        drafts.redo_revision(directory)

    @router.put("/{plant}/draft/files/{name}")
    def upload_edited_plan(directory: Annotated[Path, plant_directory], name: str, content: Upload) -> EditedPlan:
        return drafts.import_edited_plan(directory, validate_file_name(name), content)

    @router.post("/{plant}/releases", status_code=204)
    def release_draft(directory: Annotated[Path, plant_directory], request: ReleaseRequest) -> None:
        drafts.release_draft(directory, request)

    @router.put("/{plant}/{kind}/files/{name}", status_code=204)
    def upload_attachment(
        directory: Annotated[Path, plant_directory], kind: AttachmentKind, name: str, content: Upload
    ) -> None:
        """Stores new orders to quote, or a variant to compare. Neither is part of the plant's tables."""
        shops.require_upload_capacity(store, plants.list_attachments(directory, kind), name, content)
        create_directory(directory / kind)
        write_atomic(directory / kind / validate_file_name(name), content)

    @router.delete("/{plant}/{kind}/files/{name}", status_code=204)
    def delete_attachment(directory: Annotated[Path, plant_directory], kind: AttachmentKind, name: str) -> None:
        (directory / kind / validate_file_name(name)).unlink(missing_ok=True)

    return router
