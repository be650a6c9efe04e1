import pytest

from paretoshop.learning.normalization import normalize_rule
from paretoshop.rules.printer import format_infix
from paretoshop.simulation.language import parse_rule


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("PT + W + 2 * PT + 7", "3 * PT + W"),
        ("0.29 * (PT / W)", "PT / W"),
        ("2 * PT - 3 * W", "PT - 1.5 * W"),
        ("0.5 * W - 2 * PT", "W - 4 * PT"),
        ("1 / W * PT", "PT / W"),
        ("PT * (1 / (W + NOR))", "PT / (W + NOR)"),
        ("PT - PT", "0"),
    ],
)
def test_normal_form(formula, expected):
    assert format_infix(normalize_rule(parse_rule(formula, "sequencing"))) == expected
