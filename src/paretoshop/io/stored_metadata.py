"""Stores a schedule's metadata in `run.json` and in workbooks, and reads it back."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paretoshop.io.formats.sheets import WORKBOOK_SUFFIXES, open_sheets
from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.io.run_record import RUN_RECORD_FILE_NAME
from paretoshop.io.stored_json import parse_stored_json, read_stored_json
from paretoshop.model.schedule_metadata import ScheduleMetadata
from paretoshop.model.snapshots import JobSnapshot, StepSnapshot
from paretoshop.model.unlisted_families import FamilySnapshots

if TYPE_CHECKING:
    from paretoshop.io.run_record_models import MetadataFields

RUN_SHEET_NAME = "run"
JOBS_SHEET_NAME = "run jobs"
STEPS_SHEET_NAME = "run steps"
FAMILIES_SHEET_NAME = "run families"
_METADATA_SHEET_NAMES = (RUN_SHEET_NAME, JOBS_SHEET_NAME, STEPS_SHEET_NAME, FAMILIES_SHEET_NAME)
_FAMILY_HEADER = "(family)"  # for the attribute "", and unlike any other attribute key
JOB_COLUMNS = ("quantity", "done", "min_work", "max_work")  # the stored names of the fields of JobSnapshot
STEP_COLUMNS = ("step", "done", "min_work", "max_work", "wait")  # likewise for StepSnapshot

# Release 0.2.0 recorded an inferred time 0 only in the field `reading`.
_LEGACY_START = re.compile(r"from \w+ (\d{4}-\d\d-\d\d [\d:]+)[^;]* \(the earliest release\)")


def serialize_metadata(metadata: ScheduleMetadata) -> dict[str, Any]:
    """Return the fields for `run.json`, except the objectives, which are stored under `settings`."""
    fields = _serialize_start(metadata) | {"jobs": dict(metadata.jobs)}
    if metadata.steps:
        fields["steps"] = dict(metadata.steps)
    if families := metadata.families:
        jobs = {name: list(steps.items()) for name, steps in families.jobs.items()}
        fields["families"] = {"attributes": families.attributes, "jobs": jobs}
    return fields


def _serialize_start(metadata: ScheduleMetadata) -> dict[str, Any]:
    return {
        "start_time": metadata.start_time and metadata.start_time.isoformat(),
        "is_start_stated": metadata.is_start_stated,
    }


def build_metadata_sheets(metadata: ScheduleMetadata) -> dict[str, CellGrid]:
    fields = {"objectives": ",".join(metadata.objectives)} | _serialize_start(metadata)
    sheets: dict[str, CellGrid] = {
        RUN_SHEET_NAME: [("field", "value"), *fields.items()],
        JOBS_SHEET_NAME: [("name", *JOB_COLUMNS), *((name, *snapshot) for name, snapshot in metadata.jobs.items())],
    }
    if step_rows := [(name, *step) for name, steps in metadata.steps.items() for step in steps]:
        sheets[STEPS_SHEET_NAME] = [("name", *STEP_COLUMNS), *step_rows]
    if families := metadata.families:
        sheets[FAMILIES_SHEET_NAME] = [
            ("name", "step", *(key or _FAMILY_HEADER for key in families.attributes)),
            *((name, step, *values) for name, steps in families.jobs.items() for step, values in steps.items()),
        ]
    return sheets


def read_metadata(path: Path) -> ScheduleMetadata:
    """Read the metadata sheets of the workbook `path`, or else the `run.json` in or beside `path`."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES and path.is_file():
        sheets = {sheet.name: sheet.rows for sheet in open_sheets(path, lambda _: _METADATA_SHEET_NAMES)}
        if RUN_SHEET_NAME in sheets and JOBS_SHEET_NAME in sheets:
            return _parse_metadata_sheets(sheets, path)
    record_path = (path if path.is_dir() else path.parent) / RUN_RECORD_FILE_NAME
    return _read_record_metadata(record_path) if record_path.is_file() else ScheduleMetadata()


def _parse_metadata_sheets(sheets: Mapping[str, CellGrid], path: Path) -> ScheduleMetadata:
    from paretoshop.io.run_record_models import WorkbookMetadata

    cells = {str(row[0]): row[1] for row in sheets[RUN_SHEET_NAME][1:] if len(row) > 1 and row[1] != ""}
    cells["jobs"] = {str(row[0]): row[1:] for row in sheets[JOBS_SHEET_NAME][1:] if row and row[0] != ""}
    cells["steps"] = {}
    for row in sheets.get(STEPS_SHEET_NAME, [])[1:]:
        if row and row[0] != "":
            cells["steps"].setdefault(str(row[0]), []).append(row[1:])
    if family_rows := sheets.get(FAMILIES_SHEET_NAME):
        cells["families"] = _parse_family_rows(family_rows)
    fields = parse_stored_json(json.dumps(cells, default=str), WorkbookMetadata, str(path), is_versioned=False)
    return _build_metadata(fields, fields.objectives.split(",") if fields.objectives else [])


def _parse_family_rows(rows: CellGrid) -> dict[str, Any]:
    attributes = ["" if header == _FAMILY_HEADER else header for header in rows[0][2:] if header != ""]
    jobs: dict[str, list[Any]] = {}
    for row in rows[1:]:
        if row and row[0] != "":
            cells = [*row, *[""] * (len(attributes) + 1)]  # a row may omit its last blank cells
            jobs.setdefault(str(cells[0]), []).append((cells[1], cells[2 : 2 + len(attributes)]))
    return {"attributes": attributes, "jobs": jobs}


def _read_record_metadata(path: Path) -> ScheduleMetadata:
    from paretoshop.io.run_record_models import PlanRecord, RunHeader

    header = read_stored_json(path, RunHeader, is_versioned=False)
    if header.command not in ("plan", "quote"):
        return ScheduleMetadata()
    record = read_stored_json(path, PlanRecord, is_versioned=header.format is not None)
    if "start_time" not in record.model_fields_set and (match := _LEGACY_START.search(record.reading)):
        legacy_fields = json.dumps({**record.model_dump(), "start_time": match[1]})
        record = parse_stored_json(legacy_fields, PlanRecord, str(path), is_versioned=False)
    return _build_metadata(record, record.settings.objectives)


def _build_metadata(fields: MetadataFields, objectives: Sequence[str]) -> ScheduleMetadata:
    families = None
    if stored := fields.families:
        families = FamilySnapshots(stored.attributes, {name: dict(steps) for name, steps in stored.jobs.items()})
    return ScheduleMetadata(
        objectives=tuple(objectives),
        start_time=None if fields.start_time is None else datetime.fromisoformat(fields.start_time),
        is_start_stated=fields.is_start_stated,
        jobs={name: JobSnapshot(*values) for name, values in fields.jobs.items()},
        steps={name: list(map(StepSnapshot._make, steps)) for name, steps in fields.steps.items()},
        families=families,
    )
