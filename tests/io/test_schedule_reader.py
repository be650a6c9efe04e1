import io
import zipfile

import pytest

import paretoshop
from paretoshop.io.formats.workbook_writer import build_workbook
from paretoshop.model.schedule_metadata import ScheduleMetadata, attach_metadata, convert_schedule, get_metadata


@pytest.fixture
def schedule(tmp_path):
    path = tmp_path / "schedule.csv"
    path.write_text("machine,job,step,start,end,uses\nA,a,10,0,4,Ann*0.5 + Mould 7\nB,a,,4,6,\n")
    return paretoshop.read_schedule(path)


def test_steps_and_uses_are_read(schedule):
    assert schedule == [("A", "job", "a", 10, 0, 4, "Ann*0.5 + Mould 7"), ("B", "job", "a", None, 4, 6, "")]


def test_uses_and_metadata_survive_an_edit(schedule):
    metadata = ScheduleMetadata(("makespan",))
    edited = attach_metadata(convert_schedule(schedule, None, None), metadata)[0]._replace(end=5)
    assert (edited.uses, get_metadata([edited])) == ("Ann*0.5 + Mould 7", metadata)


def test_work_lists_of_a_workbook_are_not_parsed(tmp_path):
    table = [("machine", "job", "start", "end"), ("A", "a", 0, 4)]
    source = zipfile.ZipFile(io.BytesIO(build_workbook({"A": table, "Chosen plan": table})))
    with zipfile.ZipFile(path := tmp_path / "plan.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, b"<truncated" if name == "xl/worksheets/sheet1.xml" else source.read(name))
    assert [activity.job for activity in paretoshop.read_schedule(path)] == ["a"]
