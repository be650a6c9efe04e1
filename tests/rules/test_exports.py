import random
import re

import pytest
from hypothesis import given, settings
from reference_simulator import compute_reference_score
from shops import draw_rule
from strategies import TERMINALS, draw_rules, draw_terminal_values

import paretoshop
from paretoshop.io.formats.cells import format_column_letters
from paretoshop.rules.exports import EXPORTERS, export_python, format_excel_formula, format_latex
from paretoshop.rules.parser import parse_formula
from paretoshop.rules.tree import RulePair, evaluate_rule

VALUES = {"PT": 3.0, "W": 2.0, "WIQ": 7.0}
LARGE_RULES = {
    "deep": ("max", "W", "/", "PT") * 70 + ("WIQ",),
    "long": ("+",) * 3000 + ("PT", "W", 0.1234567890123456) * 1000 + ("WIQ",),
    "wide": ("+",) * 40
    + tuple(token for seed in range(41) for token in draw_rule(random.Random(seed), [*VALUES, -2.5], 8)),
}


def compute_function_depth(formula):
    is_function, max_depth = [], 0
    for name, bracket in re.findall(r"([A-Z]*)([()])", formula):
        if bracket == "(":
            is_function.append(bool(name))
        else:
            is_function.pop()
        max_depth = max(max_depth, sum(is_function))
    return max_depth


def evaluate_iferror(attempt, fallback):
    try:
        return attempt()
    except ZeroDivisionError:
        return fallback


@pytest.mark.parametrize("name", LARGE_RULES)
def test_a_large_rule_is_split_into_formulas_within_excel_limits(name):
    rule = LARGE_RULES[name]
    header, row = (line.split("\t") for line in EXPORTERS["excel"](RulePair(rule, ("PT",)), {}).splitlines())
    scope = {"IFERROR": evaluate_iferror, "MIN": min, "MAX": max}
    results = dict(VALUES)
    for column, (title, cell) in enumerate(zip(header, row, strict=True)):
        if cell.startswith("="):
            assert len(re.sub(r"([A-Z])2", r"\g<1>1048576", cell)) <= 8192
            assert compute_function_depth(cell) <= 64
            results[title] = eval(cell[1:].replace("IFERROR(", "IFERROR(lambda: "), scope)
        scope[f"{format_column_letters(column)}2"] = results[title]
    assert "part 1" in header
    assert results["routing"] == evaluate_rule(rule, VALUES)


@pytest.mark.parametrize("seed", range(40))
def test_excel_formula_gives_identical_scores(seed):
    rng = random.Random(seed)
    rule = draw_rule(rng, [*TERMINALS, -2.0], 4)
    values = {name: float(rng.randint(0, 3)) for name in TERMINALS}
    formula = format_excel_formula(rule, {name: name for name in TERMINALS})
    expression = formula.removeprefix("=").replace("IFERROR(", "IFERROR(lambda: ")
    assert eval(expression, {"IFERROR": evaluate_iferror, "MIN": min, "MAX": max, **values}) == compute_reference_score(
        rule, values
    )


def test_excel_export_has_a_header_row_and_a_formula_row():
    assert paretoshop.export_rules(("(PT + W) * WIQ", "PT / (W - 1e-9)"), "excel").splitlines() == [
        "PT\tW\tWIQ\trouting\tsequencing",
        "0\t0\t0\t=(A2+B2)*C2\t=IFERROR((A2)/(B2-1e-09),1)",
    ]


@settings(max_examples=500)
@given(draw_rules(), draw_rules(), draw_terminal_values())
def test_python_export_gives_identical_scores(routing, sequencing, values):
    module = {}
    exec(export_python(RulePair(routing, sequencing), dict.fromkeys(TERMINALS, "two\nlines")), module)
    assert module["routing"](**values, unused=1) == compute_reference_score(routing, values)
    assert module["sequencing"](**values) == compute_reference_score(sequencing, values)


def test_latex_uses_fractions_and_scaled_brackets():
    assert format_latex(parse_formula("(PT + W) * min(W, PT / 2)", TERMINALS)) == (
        r"\left(\mathrm{PT} + \mathrm{W}\right) \cdot \min\left(\mathrm{W}, \frac{\mathrm{PT}}{2}\right)"
    )
