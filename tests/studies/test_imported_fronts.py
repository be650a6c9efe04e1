import pytest

import paretoshop

STUDY = """
command = "plan"
scale = "reference"
cases = [{name = "a", jobs = 5}]
methods = [{name = "x", fronts = "fronts.csv"}, {name = "y", fronts = "fronts.csv"}]
"""


def run_study(directory, text=STUDY, divisor=1):
    lines = ["method,tardiness,energy", f"x,{10 / divisor},{100 / divisor}", f"y,{12 / divisor},{120 / divisor}"]
    (directory / "fronts.csv").write_text("\n".join(lines))
    (directory / "study.toml").write_text(text)
    return paretoshop.study(directory / "study.toml", directory / "out", report=False)


@pytest.mark.parametrize("divisor", [1, 1000])
def test_methods_in_one_table_are_scored_separately_in_any_unit(tmp_path, divisor):
    assert [row["hv"] for row in run_study(tmp_path, divisor=divisor).records()] == pytest.approx([1, 1 / 121])


def test_legend_warns_that_single_runs_cannot_be_significant(tmp_path):
    assert "So few runs" in run_study(tmp_path).legend[-1]


def test_method_missing_from_the_table_is_rejected(tmp_path):
    with pytest.raises(paretoshop.InputError, match=r"several methods.*not 'z'"):
        run_study(tmp_path, STUDY.replace('"y"', '"z"'))


def test_a_single_objective_is_tabulated_by_its_value(tmp_path):
    result = run_study(tmp_path, f'objectives = "tardiness"\n{STUDY}')
    assert [row["value"] for row in result.records()] == [10, 12]
    assert result.get_summary_records()[0] == {"case": "a", "x": "10.00", "y": "12.00 ="}
