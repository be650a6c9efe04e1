"""Executes one run. Its directory holds `shop`, `results`, `variants`, `rules`, and until it ends `earlier`."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import paretoshop
from paretoshop.api.support import plans
from paretoshop.api.support.files import OutputDirectory, create_directory, write_csv_records
from paretoshop.web import models, shops
from paretoshop.web.handouts import EDITED_PLAN_FILE, EDITED_PLAN_ID
from paretoshop.web.models import RunView
from paretoshop.web.run_details import replace_non_finite, write_details
from paretoshop.web.store import EntryStore

_MAX_FRONT_POINTS = 400

type _Observer = Callable[[paretoshop.Progress], None]


def execute_run(store: EntryStore, run: RunView, workers: int | None, check_stop: Callable[[], None]) -> None:
    """Solve and write the results, updating `run` in place. `check_stop` raises an exception to end the search."""

    def record_progress(progress: paretoshop.Progress) -> None:
        run.stage = progress.stage
        run.done = progress.done
        run.front = _sample_front(progress.front) or run.front
        check_stop()

    run.stage = "Reading"
    run_directory = store.root / "runs" / run.id
    output_directory = OutputDirectory(run_directory / "results")
    create_directory(output_directory.path)
    result = _compute_result(run, run_directory, workers, record_progress)

    run.stage = "Writing the report"
    run.done = None
    result = replace(result, notes=tuple(map(store.format_text, result.notes)))
    paretoshop.write(result, output_directory)
    if downtime := shops.read_downtime(run_directory / "shop"):  # as a table for the command line
        write_csv_records(output_directory.path / "downtime.csv", [row.model_dump() for row in downtime])
    _record_result(run, result, output_directory.path)
    write_details(result, run_directory)


def _compute_result(run: RunView, run_directory: Path, workers: int | None, observer: _Observer) -> Any:
    shop = shops.read_shop(run_directory / "shop")
    request = run.request
    options: dict[str, Any] = {"seed": request.seed, "progress": observer}
    budget: dict[str, Any] = options | {"objectives": run.objectives, "time": request.time, "workers": workers}
    search_options: dict[str, Any] = budget | {"method": request.method}
    match request:
        case models.PlanRequest():
            rules = run_directory / "rules" / "front.csv" if request.rules else None
            return paretoshop.plan(shop, now=request.now, rules=rules, **search_options)
        case models.LearnRequest():
            checkpoint = OutputDirectory(run_directory / "results").checkpoint
            return paretoshop.learn(shop, checkpoint=checkpoint, **search_options)
        case models.CompareRequest():
            paths = sorted((run_directory / "variants").iterdir())
            variants = {path.stem: shops.read_variant(run_directory / "shop", path) for path in paths}
            return paretoshop.compare(shop, variants, now=request.now, **budget)
        case models.ReplanRequest():
            earlier = _read_earlier_schedule(run_directory, request.plan)
            limits = request.model_dump(include={"freeze", "pins", "max_moves", "still_listed"})
            return paretoshop.replan(shop, earlier, request.now, **limits, **search_options)
    earlier = paretoshop.read_schedule(run_directory / "earlier")
    if isinstance(request, models.RiskRequest):
        sampling = request.model_dump(include={"spread", "runs"})
        return paretoshop.risk(shop, {request.plan: earlier}, workers=workers, **sampling, **options)
    if not isinstance(shop, paretoshop.Shop):
        raise paretoshop.InputError("a scenario has no order book to re-plan")
    now = _get_plan_start(shop, earlier) if isinstance(request, models.OptimizeRequest) else request.now
    limits = {"freeze": run.context.freeze, "pins": plans.format_pins(shop, earlier, now, run.context.pins)}
    if isinstance(request, models.OptimizeRequest):
        limits |= {"max_moves": len(earlier), "still_listed": "finished"}
        return paretoshop.replan(shop, earlier, now, **limits, **search_options)
    limits["still_listed"] = request.still_listed
    if isinstance(request, models.QuoteRequest):
        return paretoshop.quote(shop, earlier, request.now, **limits, **options)
    return paretoshop.replan(shop, earlier, request.now, max_moves=request.max_moves, **limits, **search_options)


def _get_plan_start(shop: paretoshop.Shop, schedule: list[paretoshop.Activity]) -> Any:
    """Return the argument `now` at which no more of `schedule` has run than when it was made."""
    plan = paretoshop.explain(shop, schedule)
    now = plan.initial_state.now or 0.0
    return plan.shop.clock.date(now) if shop.clock.is_dated else now


def _read_earlier_schedule(run_directory: Path, plan_name: str | int) -> list[paretoshop.Activity]:
    if plan_name == EDITED_PLAN_ID:
        return paretoshop.read_schedule(run_directory / "earlier" / EDITED_PLAN_FILE)
    return paretoshop.read_schedule(run_directory / "earlier", plan_name)


def _record_result(run: RunView, result: Any, output_directory: Path) -> None:
    paths = output_directory.iterdir()
    run.files = sorted(path.name for path in paths if path.is_file() and not path.name.startswith("."))
    if result.run.command in ("plan", "learn"):
        run.front = _sample_front(result.points)
        run.highlights = replace_non_finite(result.get_summary_records())
    else:
        run.front = []
    if isinstance(result, paretoshop.PlanResult):
        run.machines = [machine.name for machine in result.shop.machines]
        run.resources = [resource.name for resource in result.shop.plant.resources]
        run.dated = result.shop.clock.is_dated


def _sample_front(points: Any) -> list[list[float]]:
    if points is None:
        return []
    sampled_points = points[:: 1 + len(points) // _MAX_FRONT_POINTS].tolist()
    return [point for point in sampled_points if all(map(math.isfinite, point))]  # a rule pair can fail its test
