import math

import pytest

import paretoshop
from paretoshop.studies.convergence import compute_convergence_metrics

# Each front is one point, whose value stands for its hypervolume ratio.
RUN = {
    "points": [[0.95]],
    "work": 4e6,
    "seconds": 9.0,
    "cpu_seconds": 2.0,
    "curve": [(1e6, [[0.5]]), (2e6, [[0.9]]), (3e6, [[0.92]])],
}


def compute_metrics(run, target):
    return compute_convergence_metrics(run, target, lambda points: points[0][0])


@pytest.mark.parametrize(
    ("target", "expected"),
    [(0.4, (1, 1, 0.5)), (0.9, (1, 2, 1)), (0.95, (1, 4, 2)), (0.96, (0, math.inf, math.inf))],
)
def test_effort_is_that_of_the_first_front_at_the_target(target, expected):
    metrics = compute_metrics(RUN, target)
    assert (metrics["reached"], metrics["work_to_target"], metrics["seconds_to_target"]) == expected


@pytest.mark.parametrize(("stagnated", "expected"), [(True, (4, 2)), (False, (math.inf, math.inf))])
def test_effort_to_stagnation_is_infinite_if_the_budget_ended_the_run(stagnated, expected):
    metrics = compute_metrics(RUN | {"stagnated": stagnated}, 0.9)
    assert (metrics["work_to_stagnation"], metrics["seconds_to_stagnation"]) == expected


def test_run_without_cpu_seconds_uses_its_elapsed_seconds():
    assert compute_metrics(RUN | {"cpu_seconds": None}, 0.9)["seconds_to_target"] == 4.5


@pytest.mark.parametrize("target", [0.9, 0.96])
def test_imported_run_has_no_effort_to_the_target(target):
    metrics = compute_metrics({"points": [[0.95]], "seconds": 3.0}, target)
    assert math.isnan(metrics["work_to_target"]) and math.isnan(metrics["seconds_to_target"])


def test_study_tabulates_the_effort_to_stagnation(write_study_file, tmp_path):
    path = write_study_file(
        {"evaluations = 30000": "evaluations = 2_000_000\nstagnation = 50_000", "seeds = 5": "seeds = 1"}
    )
    result = paretoshop.study(path, tmp_path / "out", report=False)
    shop = paretoshop.random_order_book(8, 2)
    direct = paretoshop.plan(shop, method="pop-mosa", evaluations=2_000_000, stagnation=50_000)
    assert result.table("work_to_stagnation")[1][1:] == (f"{direct.run.work['evaluations'] / 1e6:.3f}", "inf =")
    assert (tmp_path / "out" / "seconds_to_stagnation.tex").exists()


def test_table_of_stagnation_needs_that_setting(write_study_file, tmp_path):
    path = write_study_file({"[settings]": 'tables = {Stop = ["work_to_stagnation"]}\n[settings]'})
    with pytest.raises(paretoshop.InputError, match="not 'work_to_stagnation'"):
        paretoshop.study(path, tmp_path / "out")
