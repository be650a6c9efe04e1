import csv
from concurrent.futures import ThreadPoolExecutor

import pytest

import paretoshop
from paretoshop import indicators

LEARN_STUDY = """
command = "learn"
seeds = 2
test_seed = 7
cases = [{name = "a", shop = "paper-0.85"}]
methods = [{method = "sms-mogp"}, {method = "auto"}]
settings = {population = 12, generations = 2, test_instances = 2}
scenario = {jobs = 150, warmup = 20}
"""
APART_METHODS = """
methods = [
  {method = "sms-mogp"},
  {method = "nsgp2"},
  {name = "biased", method = "sms-mogp", frequencies = "out/frequencies.csv", apart = "proposals"},
]
"""
UNSUPPORTED_CASE_STUDY = """
command = "plan"
seeds = 1
cases = [{name = "routed", shop = "machining-shop"}, {name = "parallel", shop = "press-shop"}]
methods = [{method = "auto"}, {method = "pop-mosa"}]
settings = {evaluations = 100}
"""


def list_reproducible_records(result):
    return [{key: value for key, value in row.items() if "seconds" not in key} for row in result.records()]


def read_output_file(result, name):
    return (result.output_directory / name).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def plan_result(tmp_path_factory, plan_study_text):
    """Two variants of one method, and the exact fronts as an imported method."""
    directory = tmp_path_factory.mktemp("plan")
    lines = ["Energy;Case;Tardiness"]
    for case_name, job_count in (("small & 100%", 8), ("larger", 12)):
        points = paretoshop.plan(paretoshop.random_order_book(job_count, 2), method="exact").points
        lines += [f"{energy};{case_name};{tardiness}" for tardiness, energy in points.tolist()]
    (directory / "imported.csv").write_text("\n".join(lines))
    text = plan_study_text.replace("methods = [", 'compare = "long"\nmethods = [{fronts = "imported.csv"},')
    (directory / "study.toml").write_text(text)
    return paretoshop.study(directory / "study.toml", directory / "out")


@pytest.fixture(scope="module")
def learn_result(tmp_path_factory):
    directory = tmp_path_factory.mktemp("learn")
    (directory / "study.toml").write_text(LEARN_STUDY)
    return paretoshop.study(directory / "study.toml", directory / "out")


def test_method_variants_and_an_imported_front_share_a_table(plan_result):
    header, _, larger_row, mark_counts = plan_result.table("hv_ratio")
    assert header == ("case", "imported", "long", "short")
    assert larger_row[1].startswith("1.0000")
    assert larger_row[3].endswith("↑")
    assert mark_counts[3] == "2 | 0 | 0"


def test_run_equals_a_direct_call_with_its_seed(plan_result):
    points = paretoshop.plan(paretoshop.random_order_book(12, 2), method="pop-mosa", evaluations=30_000, seed=3).points
    case = plan_result.cases[1]
    assert case.scores["long"][3]["hv"] == indicators.hypervolume(points, case.pooled_points)


@pytest.mark.parametrize(
    ("file_name", "expected"), [("igd_plus.tex", r"small \& 100\%"), ("report.html", "small &amp; 100%")]
)
def test_case_names_are_escaped(plan_result, file_name, expected):
    assert expected in read_output_file(plan_result, file_name)


def test_results_have_a_row_for_each_run(plan_result):
    rows = list(csv.DictReader(read_output_file(plan_result, "results.csv").splitlines()))
    assert len(rows) == 2 * (5 + 5 + 1) == len(plan_result.to_frame())


def test_summary_has_the_documented_columns(plan_result):
    header = read_output_file(plan_result, "summary.csv").splitlines()[0]
    assert header.endswith("metric,case,method,runs,mean,deviation,p,a12,mark")


def test_all_learning_runs_are_scored_on_the_instances_of_test_seed(learn_result):
    scenario = learn_result.study.load_shop(learn_result.study.design.cases[0])
    for _, _, run in learn_result.cases[0].iterate_runs():
        means = paretoshop.simulate(scenario, tuple(run["rules"][0]), instances=2, seed=7).means()["1"]
        assert [means["Fmax"], means["WTmax"]] == pytest.approx(run["points"][0])


def test_rules_are_initial_solutions_and_cannot_change_on_resuming(tmp_path):
    (tmp_path / "rules.csv").write_text("routing,sequencing\nECT,0 - PT\n")
    path = tmp_path / "study.toml"
    path.write_text(
        'command = "plan"\nseeds = 1\ncases = [{name = "a", jobs = 12}]\n'
        'methods = [{method = "auto", rules = "rules.csv", evaluations = 1}]'
    )
    result = paretoshop.study(path, tmp_path / "out", report=False)
    shop = result.study.load_shop(result.study.design.cases[0])
    expected = paretoshop.plan(shop, rules=tmp_path / "rules.csv", evaluations=1, workers=1)
    assert [run["points"] for _, _, run in result.cases[0].iterate_runs()] == [expected.points.tolist()]

    (tmp_path / "rules.csv").write_text("routing,sequencing\nECT,PT\n")
    with pytest.raises(paretoshop.InputError, match="rules"):
        paretoshop.study(path, tmp_path / "out", report=False)


def test_learning_report_plots_terminal_frequencies(learn_result):
    assert "Terminals in the routing rules of sms-mogp" in read_output_file(learn_result, "report.html")


def test_method_apart_changes_no_score_of_the_main_comparison(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text(LEARN_STUDY.replace('methods = [{method = "sms-mogp"}, {method = "auto"}]', APART_METHODS))
    expected = paretoshop.study(path, tmp_path / "out", settings={"only": "nsgp2"}, report=False)
    result = paretoshop.study(path, tmp_path / "out")
    assert result.records() == expected.records()
    assert result.apart["proposals"].labels == ["sms-mogp", "biased"]
    assert "biased" in read_output_file(result, "apart-proposals/hv.tex")
    assert "On a separate scale: proposals" in read_output_file(result, "report.html")


def test_seeds_count_from_first_seed(write_study_file, tmp_path):
    settings = {"first_seed": 101, "only": "sms-mogp"}
    result = paretoshop.study(write_study_file(text=LEARN_STUDY), tmp_path / "out", settings=settings, report=False)
    assert list(result.cases[0].runs["sms-mogp"]) == [101, 102]


def test_learning_report_has_the_terminal_tables(learn_result):
    assert "Terminals by kind of rule" in read_output_file(learn_result, "report.html")


def test_interrupted_study_resumes_without_losing_or_repeating_runs(write_study_file, tmp_path):
    def interrupt_study(progress):
        if progress.done and progress.done > 0.3:
            raise KeyboardInterrupt

    path = write_study_file()
    output_directory = tmp_path / "interrupted"
    with pytest.raises(KeyboardInterrupt):
        paretoshop.study(path, output_directory, progress=interrupt_study, workers=1, report=False)
    modification_times = {file: file.stat().st_mtime_ns for file in (output_directory / "runs").iterdir()}
    updates = []
    resumed = paretoshop.study(path, output_directory, progress=updates.append, report=False)
    assert 0 < len(modification_times) < 22
    assert all(file.stat().st_mtime_ns == expected for file, expected in modification_times.items())
    assert updates[1].stage.startswith(f"Running {22 - len(modification_times)} of 22 runs, in about")
    with ThreadPoolExecutor(3) as executor:
        uninterrupted = paretoshop.study(path, tmp_path / "uninterrupted", executor=executor, report=False)
    assert list_reproducible_records(resumed) == list_reproducible_records(uninterrupted)


def test_an_unsupported_case_is_refused_before_any_run(tmp_path):
    (tmp_path / "study.toml").write_text(UNSUPPORTED_CASE_STUDY)
    with pytest.raises(
        paretoshop.InputError, match=r"^case .routed.: pop-mosa does not support jobs with several steps"
    ):
        paretoshop.study(tmp_path / "study.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_output_directory_with_other_files_is_rejected(write_study_file, tmp_path):
    with pytest.raises(paretoshop.InputError, match="holds files already"):
        paretoshop.study(write_study_file(), tmp_path)
