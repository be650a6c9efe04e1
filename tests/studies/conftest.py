import pytest

PLAN_STUDY = """
command = "plan"
seeds = 5
reference = "exact"
cases = [{name = "small & 100%", jobs = 8}, {name = "larger", jobs = 12}]
methods = [
  {name = "long", method = "pop-mosa"},
  {name = "short", method = "pop-mosa", evaluations = 40, options = {population = 2}},
]
[settings]
evaluations = 30000
"""


@pytest.fixture(scope="session")
def plan_study_text():
    return PLAN_STUDY


@pytest.fixture
def write_study_file(tmp_path):
    """Return a function that writes `text` to study.toml with each key of `replacements` replaced by its value."""

    def write_file(replacements=None, text=PLAN_STUDY):
        for old, new in (replacements or {}).items():
            assert old in text
            text = text.replace(old, new)
        path = tmp_path / "study.toml"
        path.write_text(text, encoding="utf-8")
        return path

    return write_file
