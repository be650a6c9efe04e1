import functools
import json
import operator
import re

import pytest
from shops import SMALL_SCENARIO

import paretoshop


def learn_with_checkpoint(path, **overrides):
    settings = {"population": 8, "generations": 2, "test_instances": 1} | overrides
    return paretoshop.learn(SMALL_SCENARIO, checkpoint=path, **settings)


@pytest.fixture(scope="module")
def checkpoint_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("learn") / "checkpoint.json"
    learn_with_checkpoint(path)
    return path.read_text()


@pytest.mark.parametrize("value", [None, "text", True])
@pytest.mark.parametrize(
    "keys",
    [
        *((key,) for key in ("format", "identity", "population", "front", "history", "simulations", "jobs", "seconds")),
        ("population", 0, 1),
        ("front", "points", 0, 0),
        ("history", 1, "Fmax"),
    ],
)
def test_a_null_or_mistyped_field_is_named(checkpoint_text, tmp_path, keys, value):
    stored = json.loads(checkpoint_text)
    functools.reduce(operator.getitem, keys[:-1], stored)[keys[-1]] = value
    path = tmp_path / "checkpoint.json"
    path.write_text(json.dumps(stored))
    expected = f"the field '{'.'.join(map(str, keys))}"
    with pytest.raises(paretoshop.InputError, match=re.escape(expected)):
        learn_with_checkpoint(path)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"seed": 2, "objectives": "Fmean"}, "cannot resume: .*objectives=.*Fmean.*seed='1', but seed='2' was given"),
        ({"generations": 1}, "already at generation 2, but generations=1 was given"),
    ],
)
def test_checkpoint_with_other_settings_is_rejected_and_unchanged(checkpoint_text, tmp_path, overrides, message):
    path = tmp_path / "checkpoint.json"
    path.write_text(checkpoint_text)
    with pytest.raises(paretoshop.InputError, match=message):
        learn_with_checkpoint(path, **overrides)
    assert path.read_text() == checkpoint_text


def test_truncated_checkpoint_is_rejected(checkpoint_text, tmp_path):
    path = tmp_path / "checkpoint.json"
    path.write_text(checkpoint_text[:200])
    with pytest.raises(paretoshop.InputError, match="cannot be read as JSON"):
        learn_with_checkpoint(path)


def test_checkpoint_without_the_holdout_key_resumes_without_a_holdout(tmp_path):
    """Release 0.1.0 stored no such key."""
    shop = paretoshop.Scenario(jobs=120, warmup=0).draw()
    path = tmp_path / "checkpoint.json"
    paretoshop.learn(shop, population=8, generations=1, holdout=0, checkpoint=path)
    assert "holdout" not in json.loads(path.read_text())["identity"]
    resumed = paretoshop.learn(shop, population=8, generations=2, checkpoint=path)
    assert resumed.scored_on == "the shop it learned from"
    assert len(resumed.history) == 2
