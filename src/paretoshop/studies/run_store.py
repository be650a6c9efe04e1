"""The stored runs of a study: a manifest of their settings, and a file for each finished run."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from paretoshop.errors import InputError, quote_value
from paretoshop.io.output_directory import create_directory, write_atomic
from paretoshop.io.stored_json import add_format_version, read_stored_json
from paretoshop.studies.tasks import RunOutcome, Task, compute_definition_fingerprints

MANIFEST_FILE_NAME = "study.json"

_FILE_PREFIX_LENGTH = 16
_MAX_REPORTED_CONFLICTS = 3


# The field names of these models are the files' keys.
class _StoredManifest(BaseModel):
    settings: dict[str, dict[str, Any]]


class _StoredRun(BaseModel):
    paretoshop: Annotated[str, Field(pattern=r"^\S")]
    points: list[list[float]]
    seconds: float
    work: float


class _StoredPlanRun(_StoredRun):
    proved: bool
    curve: list[tuple[float, list[list[float]]]]
    cpu_seconds: float | None = None
    stagnated: bool | None = None  # None without the setting `stagnation`


class _StoredLearnRun(_StoredRun):
    history: dict[str, list[float]]
    rules: list[tuple[str, str]]


def _read_run_file(path: Path, task: Task) -> RunOutcome:
    model = _StoredPlanRun if task.command == "plan" else _StoredLearnRun
    outcome = read_stored_json(path, model).model_dump()
    objective_count = len(task.settings["objectives"])
    fronts = [outcome["points"], *(front for _, front in outcome.get("curve", ()))]
    if any(len(point) != objective_count for front in fronts for point in front):
        raise InputError(f"{path}: every point must have {objective_count} values, one for each objective")
    if "rules" in outcome and len(outcome["rules"]) != len(outcome["points"]):
        raise InputError(f"{path}: the fields 'rules' and 'points' must have the same length")
    return outcome


def _compute_file_prefix(case_name: str, label: str) -> str:
    return hashlib.sha256(json.dumps([case_name, label]).encode()).hexdigest()[:_FILE_PREFIX_LENGTH]


def _collect_settings(tasks: Sequence[Task]) -> dict[str, dict[str, Any]]:
    """Return the manifest entry of each case and method, as it would be read back from JSON."""
    entries = {}
    for task in tasks:
        key = json.dumps([task.case_name, task.label])
        if key not in entries:
            inputs = {"command": task.command, "shop": task.shop.digest()}
            entries[key] = inputs | task.settings | compute_definition_fingerprints(task)
    return json.loads(json.dumps(entries))


class RunStore:
    """Cases, methods and seeds can be added later. The settings of a case and method are fixed once they have runs."""

    def __init__(self, output_directory: Path, tasks: Sequence[Task]) -> None:
        """Raise `InputError` if the settings of `tasks` differ from those of stored runs."""
        self._runs_directory = output_directory / "runs"
        self._manifest_path = output_directory / MANIFEST_FILE_NAME
        self._settings: dict[str, dict[str, Any]] = {}
        if self._manifest_path.exists():
            self._settings = read_stored_json(self._manifest_path, _StoredManifest).settings
        stored_prefixes = {path.name.split("-")[0] for path in self._runs_directory.glob("*.json")}
        conflicts = []
        for key, given in _collect_settings(tasks).items():
            case_name, label = json.loads(key)
            if _compute_file_prefix(case_name, label) not in stored_prefixes:
                self._settings[key] = given
            stored = self._settings.setdefault(key, given)
            conflicts += [
                f"{output_directory}: the runs of {quote_value(label or 'the reference')} on {quote_value(case_name)} "
                f"have {name}={quote_value(stored.get(name))}, but {name}={quote_value(given.get(name))} was given"
                for name in stored | given
                if stored.get(name) != given.get(name)
            ]
        if conflicts:
            raise InputError(
                *conflicts[:_MAX_REPORTED_CONFLICTS], "use another output directory, or rename the method or case"
            )

    def write_manifest(self) -> None:
        """Call this after the pilot runs have validated the settings, and before `write_outcome`."""
        write_atomic(self._manifest_path, json.dumps(add_format_version({"settings": self._settings}), indent=1))
        create_directory(self._runs_directory)

    def has_outcome(self, task: Task) -> bool:
        return self._get_run_path(task).exists()

    def write_outcome(self, task: Task, outcome: RunOutcome) -> None:
        header = {"case": task.case_name, "method": task.label, "seed": task.seed, "paretoshop": task.code_version}
        write_atomic(self._get_run_path(task), json.dumps(add_format_version(header | outcome)))

    def read_outcome(self, task: Task) -> RunOutcome:
        try:
            return _read_run_file(self._get_run_path(task), task)
        except InputError as error:
            raise InputError(*error.problems, "delete that file to have the study repeat its run") from None

    def _get_run_path(self, task: Task) -> Path:
        return self._runs_directory / f"{_compute_file_prefix(task.case_name, task.label)}-{task.seed}.json"
