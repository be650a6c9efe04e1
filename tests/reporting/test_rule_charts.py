from scored_rules import create_result

from paretoshop.reporting.rule_charts import create_score_charts

CLASSIC_SCORES = {"A": (150, 680), "B": (300, 610), "C": (9000, 700)}


def test_extreme_pairs_do_not_stretch_the_first_chart():
    charts = create_score_charts(create_result([(110, 650), (125, 600), (5000, 560), (25000, 400)], CLASSIC_SCORES))
    assert 300 < charts["Near the recommended pair"].options["x_range"][1] < 400
    assert charts["The whole front"].options["x_range"][1] > 25000
    assert charts["The whole front"].options["x_axis_type"] == "log"


def test_a_front_far_from_the_classic_pairs_gets_a_close_up():
    charts = create_score_charts(create_result([(50, 201), (51, 200)], CLASSIC_SCORES))
    assert list(charts) == ["Near the recommended pair", "The front, enlarged"]
    assert 51 < charts["The front, enlarged"].options["x_range"][1] < 52


def test_one_objective_gives_a_row_for_each_pair():
    (chart,) = create_score_charts(create_result([(100, 0)], CLASSIC_SCORES, ("Fmax",))).values()
    assert chart.options["y_range"] == ["A", "1 (recommended)"]
