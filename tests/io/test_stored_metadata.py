"""A schedule's metadata in `run.json` and in workbooks."""

import json
import subprocess
import sys
from datetime import datetime

import pytest

from paretoshop.errors import InputError
from paretoshop.io.formats.workbook_writer import build_workbook
from paretoshop.io.run_record import RunRecord, read_named_plans
from paretoshop.io.stored_metadata import build_metadata_sheets, read_metadata, serialize_metadata
from paretoshop.model.schedule_metadata import ScheduleMetadata
from paretoshop.model.snapshots import JobSnapshot, StepSnapshot
from paretoshop.model.unlisted_families import FamilySnapshots

METADATA = ScheduleMetadata(
    ("tardiness", "energy"),
    datetime.fromisoformat("2027-01-04T06:00+01:00"),
    True,
    {"007": JobSnapshot(2, 0.5, 60, 90)},
    steps={"007": [StepSnapshot(10, 0.5, 60, 90, 30), StepSnapshot(20, 0, 45, 45, 0)]},
    families=FamilySnapshots(("", "colour"), {"007": {10: ("01", "=red"), 20: ("01", "")}}),
)


def write_record(directory, **changes):
    record = RunRecord("plan", {"objectives": METADATA.objectives}, 1, "digest", {}, False)
    fields = json.loads(record.to_json(named={"chosen": 3}, **serialize_metadata(METADATA)))
    (directory / "run.json").write_text(json.dumps(fields | changes))
    return directory


def test_metadata_round_trips_through_run_json(tmp_path):
    assert read_metadata(write_record(tmp_path)) == METADATA


def test_metadata_round_trips_through_a_workbook(tmp_path):
    (tmp_path / "plan.xlsx").write_bytes(build_workbook(build_metadata_sheets(METADATA)))
    assert read_metadata(tmp_path / "plan.xlsx") == METADATA


def test_plan_ids_are_read_by_name(tmp_path):
    assert read_named_plans(write_record(tmp_path)) == {"chosen": "3"}


def test_record_of_another_command_gives_default_metadata(tmp_path):
    assert read_metadata(write_record(tmp_path, command="simulate", jobs=5)) == ScheduleMetadata()


def test_record_in_a_later_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="format 2 is from a later paretoshop"):
        read_metadata(write_record(tmp_path, format=2))


@pytest.mark.parametrize(
    "change",
    [
        {"start_time": "soon"},
        {"jobs": {"a": [1, 0, 1]}},
        {"settings": None},
        {"is_start_stated": "yes"},
        {"families": {"attributes": [""], "jobs": {"a": [[1, []]]}}},
    ],
)
def test_invalid_field_is_named(change, tmp_path):
    with pytest.raises(InputError, match=f"run.json: the field '{next(iter(change))}"):
        read_metadata(write_record(tmp_path, **change))


def test_importing_the_writers_does_not_load_pydantic():
    code = "import sys, paretoshop.io.stored_metadata; print('pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
