import pytest

import paretoshop
from paretoshop.studies.reader import BUILT_IN_STUDY_PATHS, read_study

DATED_STUDY = """
command = "plan"
seeds = 1
objectives = "tardiness"
cases = [{name = "week", shop = ["machines.csv", "orders.csv"]}]
methods = [{method = "auto"}]
settings = {evaluations = 100}
"""


def run_dated_study(directory, orders):
    (directory / "study.toml").write_text(DATED_STUDY)
    (directory / "machines.csv").write_text("machine,power\nA,1\n")
    (directory / "orders.csv").write_text(orders)
    return paretoshop.study(directory / "study.toml", directory / "out", report=False)


def test_case_without_start_begins_at_its_earliest_release(tmp_path):
    result = run_dated_study(tmp_path, "job,time (h),release,due\nx,3,2021-03-01 08:00,2021-03-01 10:00\n")
    assert result.cases[0].runs["auto"][1]["points"] == [[1.0]]


def test_case_without_start_or_release_is_rejected(tmp_path):
    with pytest.raises(paretoshop.InputError, match="setting start"):
        run_dated_study(tmp_path, "job,time (h),due\nx,3,2021-03-01 10:00\n")


def test_built_in_studies_have_the_sizes_of_the_papers():
    design = read_study(BUILT_IN_STUDY_PATHS["sms-mogp"], False, None, {}, False).design
    assert len(design.cases) * 3 * design.seeds * design.settings.population * design.settings.generations == 27_000_000
    assert len(read_study(BUILT_IN_STUDY_PATHS["q-mosa"], False, None, {}, False).design.cases) == 15


@pytest.mark.parametrize("name", BUILT_IN_STUDY_PATHS)
@pytest.mark.parametrize("quick", [False, True])
def test_only_a_quick_study_reports_overrides(name, quick):
    assert bool(read_study(BUILT_IN_STUDY_PATHS[name], quick, None, {}, False).override_description) == quick


def test_budget_override_replaces_the_budget_of_every_method(write_study_file):
    design = read_study(write_study_file(), False, None, {"time": "0.5"}, False).design
    assert [design.resolve_settings(method).get("evaluations") for method in design.methods] == [None, None]
    assert design.settings.time == 0.5


def test_top_level_key_can_be_overridden(write_study_file):
    design = read_study(write_study_file(), False, None, {"reference_evaluations": "9"}, False).design
    assert design.reference_evaluations == 9
