import json
import shutil
from pathlib import Path

import pytest

import paretoshop
from paretoshop.learning import generation

FORMAT_1 = Path(__file__).parents[1] / "stored/format-1"


def get_resume_error(tmp_path, pattern, changes):
    output_directory = shutil.copytree(FORMAT_1 / "study", tmp_path / "study")
    (path,) = output_directory.glob(pattern)
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(paretoshop.InputError) as raised:
        paretoshop.study(FORMAT_1 / "study.toml", output_directory, seeds=1)
    assert str(raised.value).startswith(str(path))
    return str(raised.value)


@pytest.mark.parametrize("value", [None, {"a": 1}])
@pytest.mark.parametrize("field", ["format", "paretoshop", "points", "seconds", "proved", "work", "curve"])
def test_invalid_field_of_a_run_is_named(tmp_path, field, value):
    assert f"the field '{field}'" in get_resume_error(tmp_path, "runs/*.json", {field: value})


def test_point_with_too_few_values_is_rejected(tmp_path):
    assert "must have 2 values" in get_resume_error(tmp_path, "runs/*.json", {"points": [[1, 2], [3]]})


@pytest.mark.parametrize("value", [None, [], {"key": None}])
def test_invalid_settings_are_named(tmp_path, value):
    assert "the field 'settings" in get_resume_error(tmp_path, "study.json", {"settings": value})


def test_seeds_can_be_added(write_study_file, tmp_path):
    paretoshop.study(write_study_file(), tmp_path / "out", seeds=1, report=False)
    assert len(paretoshop.study(write_study_file(), tmp_path / "out", seeds=2, report=False).records()) == 8


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        ({"30000": "5"}, "have evaluations='30000', but evaluations='5' was given"),
        ({"jobs = 12": "jobs = 11"}, "on 'larger' have shop="),
    ],
)
def test_changed_settings_of_stored_runs_are_rejected(write_study_file, tmp_path, replacements, message):
    paretoshop.study(write_study_file(), tmp_path / "out", seeds=1, report=False)
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.study(write_study_file(replacements), tmp_path / "out")


def test_settings_without_stored_runs_can_change(write_study_file, tmp_path):
    replacements = {'reference = "exact"': "", "seeds = 5": "seeds = 1"}
    invalid_path = write_study_file(replacements | {"jobs = 8": 'jobs = 8, objectives = "cost"'})
    with pytest.raises(paretoshop.InputError, match="tariff"):
        paretoshop.study(invalid_path, tmp_path / "out")
    assert len(paretoshop.study(write_study_file(replacements), tmp_path / "out", report=False).records()) == 4


def test_changed_user_method_is_rejected(write_study_file, tmp_path, monkeypatch):
    (tmp_path / "scenario.toml").write_text("jobs = 30")
    path = write_study_file(
        text="""
        command = "learn"
        seeds = 1
        cases = [{name = "a", shop = "scenario.toml"}]
        methods = [{method = "custom"}]
        settings = {population = 6, generations = 1, test_instances = 1}
        """
    )
    monkeypatch.setitem(generation.USER_METHODS, "custom", generation.TournamentMethod(lambda fitness: fitness[:, 0]))
    paretoshop.study(path, tmp_path / "out", report=False)
    monkeypatch.setitem(generation.USER_METHODS, "custom", generation.TournamentMethod(lambda fitness: fitness[:, 1]))
    with pytest.raises(paretoshop.InputError, match="have definition of custom="):
        paretoshop.study(path, tmp_path / "out", report=False)
