"""Plants. A plant is a stored shop with `plant.json`, which holds its name, downtime, draft and releases."""

import contextlib
import secrets
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

import paretoshop
from paretoshop.api.support import plans
from paretoshop.api.support.files import read_json_model, write_versioned_json
from paretoshop.api.support.objectives import get_default_objectives, list_objectives_by_command
from paretoshop.errors import InputError, find_close_match, quote_value
from paretoshop.web import shops, stored_plans
from paretoshop.web.models import Downtime
from paretoshop.web.plant_models import (
    AttachmentKind,
    DowntimeRecord,
    DowntimeRequest,
    PlantEntry,
    PlantInputs,
    PlantSummary,
    PlantView,
    Revision,
)
from paretoshop.web.store import EntryStore, HttpError

PLANT_FILE = "plant.json"

_MAX_DOWNTIME_RECORDS = 5000
_ID_BYTES = 6

_locks: dict[Path, threading.RLock] = {}


def create_id() -> str:
    return secrets.token_hex(_ID_BYTES)


def get_lock(directory: Path) -> threading.RLock:
    """Return the lock that serialises changes to the plant's state and files."""
    return _locks.setdefault(directory, threading.RLock())


def load_plant(directory: Path) -> PlantEntry:
    """A shop of release 0.2 has no `plant.json`, and is a plant without a history."""
    path = directory / PLANT_FILE
    return read_json_model(path, PlantEntry) if path.exists() else PlantEntry()


@contextlib.contextmanager
def update_plant(directory: Path) -> Iterator[PlantEntry]:
    """Yield the state, and save it unless the block raises an exception."""
    with get_lock(directory):
        plant = load_plant(directory)
        yield plant
        write_versioned_json(directory / PLANT_FILE, plant)
        _delete_unused_plans(directory, plant)


def _delete_unused_plans(directory: Path, plant: PlantEntry) -> None:
    revisions = [*plant.revisions, *(release.revision for release in plant.releases)]
    used_paths = {get_schedule_path(directory, revision) for revision in revisions}
    used_snapshots = {path.parent for path in used_paths}
    for snapshot in set(directory.glob("plans/*")) - used_snapshots:
        shutil.rmtree(snapshot, ignore_errors=True)
    for path in set(directory.glob("plans/*/*.csv")) - used_paths:
        path.unlink()


def get_snapshot_directory(directory: Path, revision: Revision) -> Path:
    return directory / "plans" / revision.snapshot


def get_schedule_path(directory: Path, revision: Revision) -> Path:
    return get_snapshot_directory(directory, revision) / f"{revision.schedule}.csv"


def load_plan(directory: Path, revision: Revision) -> plans.ScoredPlan:
    shop_directory = get_snapshot_directory(directory, revision) / "shop"
    return stored_plans.load_plan(shop_directory, get_schedule_path(directory, revision))


def find_revision(plant: PlantEntry, plan_name: str) -> tuple[Revision, Revision | None]:
    """Return the plan "draft", "released", "current" or of a release number; and the release before it, if any."""
    if plan_name == "current":
        plan_name = "draft" if plant.draft else "released"
    if plan_name == "draft":
        if plant.draft is None:
            raise HttpError(404, "there is no draft: it was released or discarded, or no plan has been chosen")
        return plant.draft, plant.released
    for index, release in enumerate(plant.releases):
        if plan_name == str(release.number) or (plan_name == "released" and release is plant.releases[-1]):
            return release.revision, plant.releases[index - 1].revision if index else None
    raise HttpError(404, "no plan has been released" if plan_name == "released" else f"there is no release {plan_name}")


def list_attachments(directory: Path, kind: AttachmentKind) -> list[str]:
    return sorted(path.name for path in directory.glob(f"{kind}/*") if not path.name.startswith("."))


def get_plant_name(directory: Path, plant: PlantEntry) -> str:
    return plant.name or ", ".join(shops.list_file_names(directory)) or "Unnamed plant"


def list_downtime(plant: PlantEntry) -> list[Downtime]:
    return [Downtime(machine=record.machine, start=record.start, end=record.end) for record in plant.downtime]


def _has_outdated_inputs(directory: Path, plant: PlantEntry, revision: Revision, is_released: bool) -> bool:
    shop_directory = get_snapshot_directory(directory, revision) / "shop"
    excluded_names = [] if is_released else revision.enquiry_files
    if shops.compute_digests(shop_directory, excluded_names) != shops.compute_digests(directory):
        return True
    return shops.read_downtime(shop_directory) != list_downtime(plant)


def list_draft_warnings(directory: Path, plant: PlantEntry) -> list[str]:
    warnings = []
    if plant.draft and _has_outdated_inputs(directory, plant, plant.draft, is_released=False):
        warnings.append("The tables or the downtime have changed since this plan was made.")
    if plant.draft and plant.draft.base_release != len(plant.releases):
        warnings.append(f"This plan does not continue from release {len(plant.releases)}, which the floor is running.")
    return warnings


def list_plants(store: EntryStore) -> list[PlantSummary]:
    summaries = []
    for directory in reversed(store.list_entries("shops")):
        try:
            plant = load_plant(directory)
            name, files = get_plant_name(directory, plant), shops.list_file_names(directory)
        except (InputError, OSError) as error:
            summaries.append(
                PlantSummary(id=directory.name, name="Unreadable plant", problems=store.format_error(error))
            )
        else:
            released_at = plant.releases[-1].time if plant.releases else None
            summaries.append(PlantSummary(id=directory.name, name=name, files=files, released_at=released_at))
    return summaries


def build_plant_view(directory: Path) -> PlantView:
    with get_lock(directory):
        plant = load_plant(directory)
        return PlantView(
            id=directory.name,
            name=get_plant_name(directory, plant),
            files=shops.list_file_names(directory),
            enquiries=list_attachments(directory, "enquiries"),
            variants=list_attachments(directory, "variants"),
            downtime=plant.downtime,
            draft=plant.draft,
            draft_warnings=list_draft_warnings(directory, plant),
            previous_values=plant.revisions[plant.revision_count - 2].values if plant.revision_count > 1 else None,
            can_redo=plant.revision_count < len(plant.revisions),
            releases=plant.releases,
            is_release_outdated=bool(plant.released and _has_outdated_inputs(directory, plant, plant.released, True)),
        )


def build_plant_inputs(store: EntryStore, directory: Path) -> PlantInputs:
    plant = load_plant(directory)
    try:
        shop = shops.read_shop(directory)
    except InputError as error:
        return PlantInputs(problems=store.format_error(error))
    objectives = list_objectives_by_command(shop)
    inputs = PlantInputs(
        summary=shops.summarize_shop(store, shop),
        objectives=objectives,
        default_objectives={command: get_default_objectives(command, shop) for command in objectives},
    )
    if not isinstance(shop, paretoshop.Shop):
        return inputs
    inputs.machines = [machine.name for machine in shop.machines]
    inputs.resources = [resource.name for resource in shop.plant.resources]
    inputs.dated = shop.clock.is_dated
    for record in plant.downtime:
        try:
            _validate_downtime(shop, record)
        except InputError as error:
            inputs.problems.append(f"Downtime and absences: {error}")
    released_plan = load_plan(directory, plant.released) if plant.released else None
    inputs.now = _format_default_now(shop, released_plan)
    if released_plan and plant.released:
        earlier_shop = shops.read_shop(get_snapshot_directory(directory, plant.released) / "shop")
        if isinstance(earlier_shop, paretoshop.Shop):
            inputs.changes = list(plans.list_shop_changes(earlier_shop, shop))
    return inputs


def _format_default_now(shop: paretoshop.Shop, released_plan: plans.ScoredPlan | None) -> str:
    plan_start = (released_plan and released_plan.initial_state.now) or 0.0
    if not shop.clock.is_dated:
        return f"{plan_start:.12g}"
    dates = [shop.clock.date(plans.get_current_time(shop.clock))]
    if released_plan:
        dates.append(released_plan.shop.clock.date(plan_start))
    elif shop.has_stated_start:
        dates.append(shop.clock.date(0.0))
    return max(date.replace(tzinfo=None) for date in dates).isoformat(timespec="minutes")


def _validate_downtime(shop: paretoshop.Shop, downtime: Downtime) -> None:
    names = [machine.name for machine in shop.machines] + [resource.name for resource in shop.plant.resources]
    if downtime.machine not in names:
        match = find_close_match(downtime.machine, names)
        suggestion = f"; did you mean {quote_value(match)}?" if match else ""
        raise InputError(f"the tables have no machine, person or tool {quote_value(downtime.machine)}{suggestion}")
    start = plans.parse_time_argument("the start", downtime.start, shop.clock)
    end = plans.parse_time_argument("the end", downtime.end, shop.clock, use_end_of_day=True)
    if end <= start:
        raise InputError(
            f"the end, {shop.clock.format_time(end)}, must be after the start, {shop.clock.format_time(start)}"
        )


def save_downtime(directory: Path, request: DowntimeRequest, record_id: str | None = None) -> None:
    """Add a record, or replace the record `record_id`. A duplicate of an existing record is not added."""
    shop = shops.read_shop(directory)
    if not isinstance(shop, paretoshop.Shop):
        raise InputError("a scenario takes its downtime from its plant's own tables")
    _validate_downtime(shop, request)
    record = DowntimeRecord(id=record_id or create_id(), **request.model_dump())
    with update_plant(directory) as plant:
        if record_id:
            plant.downtime[_find_downtime_index(plant, record_id)] = record
        elif len(plant.downtime) >= _MAX_DOWNTIME_RECORDS:
            raise InputError(f"a plant may have {_MAX_DOWNTIME_RECORDS:,} periods of downtime at most; remove some")
        elif Downtime(**request.model_dump(exclude={"reason"})) not in list_downtime(plant):
            plant.downtime.append(record)


def delete_downtime(directory: Path, record_id: str) -> None:
    with update_plant(directory) as plant:
        del plant.downtime[_find_downtime_index(plant, record_id)]


def _find_downtime_index(plant: PlantEntry, record_id: str) -> int:
    for index, record in enumerate(plant.downtime):
        if record.id == record_id:
            return index
    raise HttpError(404, "this downtime has been removed")
