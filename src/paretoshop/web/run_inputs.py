"""Copies everything that a run reads into its directory, so that later changes to the plant do not affect it."""

from pathlib import Path

from paretoshop.api.support.files import copy_files, write_atomic
from paretoshop.api.support.objectives import DEFAULT_OBJECTIVES_BY_COMMAND, get_default_objectives
from paretoshop.errors import InputError, quote_value
from paretoshop.web import plants, shops
from paretoshop.web.handouts import EDITED_PLAN_FILE, EDITED_PLAN_ID
from paretoshop.web.models import (
    CompareRequest,
    LearnRequest,
    OptimizeRequest,
    PlantRunRequest,
    QuoteRequest,
    ReplanRequest,
    RiskRequest,
    RunContext,
    RunView,
    UpdateRequest,
)
from paretoshop.web.plant_models import PlantEntry, Revision


def copy_replan_inputs(
    request: ReplanRequest, earlier_directory: Path, shop_directory: Path, run_directory: Path
) -> None:
    """The downtime of all earlier re-plans holds, unless `request` has a row with the same machine and start."""
    shops.copy_shop(shop_directory, run_directory / "shop")
    copy_files(earlier_directory / "results", run_directory / "earlier", ("schedules.csv", "run.json"))
    if request.plan == EDITED_PLAN_ID:
        if not (earlier_directory / EDITED_PLAN_FILE).exists():
            raise InputError(f"no edited plan has been handed in for run {earlier_directory.name}")
        copy_files(earlier_directory, run_directory / "earlier", (EDITED_PLAN_FILE,))
    rows = (*shops.read_downtime(earlier_directory / "shop"), *request.down)
    shops.write_downtime(run_directory / "shop", list({(row.machine, row.start): row for row in rows}.values()))


def copy_learned_rules(learn_run: RunView, learn_directory: Path, run_directory: Path) -> None:
    if learn_run.request.command != "learn" or "front.csv" not in learn_run.files:
        raise InputError(f"rules must be the id of a finished learn run, but run {learn_run.id} has no rules")
    copy_files(learn_directory / "results", run_directory / "rules", ["front.csv"])


def copy_plant_inputs(request: PlantRunRequest, directory: Path, run_directory: Path) -> tuple[list[str], RunContext]:
    """Return the default objectives, and what a draft inherits from the run."""
    with plants.get_lock(directory):
        plant = plants.load_plant(directory)
        if isinstance(request, OptimizeRequest | RiskRequest):
            return _copy_plan_inputs(request, directory, plant, run_directory)
        shops.copy_shop(directory, run_directory / "shop")
        if isinstance(request, LearnRequest):
            return request.objectives or _find_learn_objectives(directory), RunContext()
        shops.write_downtime(run_directory / "shop", plants.list_downtime(plant))
        if isinstance(request, CompareRequest):
            if not (names := plants.list_attachments(directory, "variants")):
                raise InputError("add a file with the changed rows of a variant")
            copy_files(directory / "variants", run_directory / "variants", names)
        if not isinstance(request, UpdateRequest | QuoteRequest):
            return list(DEFAULT_OBJECTIVES_BY_COMMAND["plan"]), RunContext()
        released = plants.find_revision(plant, "released")[0]
        _copy_schedule(directory, released, run_directory)
        context = RunContext(
            base_release=len(plant.releases), pins=released.pins if request.keep_pins else [], freeze=request.freeze
        )
        if isinstance(request, QuoteRequest):
            context.enquiry_files = _copy_enquiries(directory, run_directory)
        return released.objectives, context


def _find_learn_objectives(directory: Path) -> list[str]:
    try:
        return get_default_objectives("learn", shops.read_shop(directory))
    except InputError:  # the run fails with this error when it reads the shop
        return list(DEFAULT_OBJECTIVES_BY_COMMAND["learn"])


def _copy_plan_inputs(
    request: OptimizeRequest | RiskRequest, directory: Path, plant: PlantEntry, run_directory: Path
) -> tuple[list[str], RunContext]:
    """These runs use the tables with which the plan was made."""
    revision = plants.find_revision(plant, request.plan)[0]
    shop_directory = plants.get_snapshot_directory(directory, revision) / "shop"
    shops.copy_shop(shop_directory, run_directory / "shop", with_downtime=True)
    _copy_schedule(directory, revision, run_directory)
    context = RunContext(**revision.model_dump(include=set(RunContext.model_fields)))
    if request.plan == "released":
        context.base_release, context.enquiry_files = len(plant.releases), []
    return revision.objectives, context


def _copy_schedule(directory: Path, revision: Revision, run_directory: Path) -> None:
    path = plants.get_schedule_path(directory, revision)
    copy_files(path.parent, run_directory / "earlier", ["run.json"])
    write_atomic(run_directory / "earlier" / "schedules.csv", path.read_bytes())


def _copy_enquiries(directory: Path, run_directory: Path) -> list[str]:
    names = plants.list_attachments(directory, "enquiries")
    if conflicts := sorted(set(names) & set(shops.list_file_names(directory))):
        raise InputError(f"the plant's tables already have a file {quote_value(conflicts[0])}; rename the enquiry")
    shops.add_enquiries(run_directory / "shop", [directory / "enquiries" / name for name in names])
    return names
