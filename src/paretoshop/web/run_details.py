"""What the page shows of a finished run: every plan's values, or the tables of its answer."""

import csv
import math
from pathlib import Path
from typing import Any

import paretoshop
from paretoshop.api.support.display import list_rule_sentences
from paretoshop.api.support.files import read_json_model, write_versioned_json
from paretoshop.api.support.plan_views import build_result_tables, get_finite_values
from paretoshop.web.handouts import EDITED_PLAN_FILE, EDITED_PLAN_ID, load_run_plan
from paretoshop.web.models import RunDetails, RunView

_DETAILS_FILE = "details.json"


def replace_non_finite(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {name: None if isinstance(cell, float) and not math.isfinite(cell) else cell for name, cell in record.items()}
        for record in records
    ]


def write_details(result: Any, run_directory: Path) -> None:
    details = RunDetails(notes=list(result.notes))
    if isinstance(result, paretoshop.PlanResult):
        details.plans = replace_non_finite(result.records())
        details.trades = result.trades
    else:
        details.tables = build_result_tables(result)
    if result.run.command == "learn":
        details.summary = list_rule_sentences(result)
    if result.run.command == "quote":
        records = [{"id": plan.id, "name": name} | plan.values for name, plan in result.named.items()]
        details.plans = replace_non_finite(records)
    write_versioned_json(run_directory / _DETAILS_FILE, details)


def read_details(run: RunView, run_directory: Path) -> RunDetails:
    details = _read_stored_details(run, run_directory)
    if (run_directory / EDITED_PLAN_FILE).exists():
        values = get_finite_values(load_run_plan(run_directory, EDITED_PLAN_ID))
        details.plans.append({"id": EDITED_PLAN_ID, "name": "handed in", **values})
    return details


def _read_stored_details(run: RunView, run_directory: Path) -> RunDetails:
    """A run of release 0.2 has no details file, so they come from its entry and its front."""
    if (path := run_directory / _DETAILS_FILE).exists():
        return read_json_model(path, RunDetails)
    if run.request.command == "learn" and run.highlights:
        return RunDetails(tables={"Rules": [list(run.highlights[0]), *(list(row.values()) for row in run.highlights)]})
    if "schedules.csv" not in run.files or "front.csv" not in run.files:
        return RunDetails()
    with (run_directory / "results" / "front.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    names = {str(record["id"]): record["name"] for record in run.highlights}
    values = [{name: float(row[name]) for name in run.objectives} for row in rows]
    labels = [{"id": int(row["id"]), "name": names.get(row["id"], "")} for row in rows]
    return RunDetails(plans=[label | plan_values for label, plan_values in zip(labels, values, strict=True)])
