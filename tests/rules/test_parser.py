import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paretoshop
from paretoshop.rules.parser import parse_formula
from paretoshop.rules.printer import format_infix

TERMINALS = ("PT", "W", "SLACK")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(- PT -0.5)", ("-", "PT", -0.5)),
        ("(\u2212 PT \u22120.5)", ("-", "PT", -0.5)),
        ("(- (- PT -1) -2.5E-1)", ("-", "-", "PT", -1.0, -0.25)),
        ("(- PT W)", ("-", "PT", "W")),
        ("(min (* PT W) W)", ("min", "*", "PT", "W", "W")),
        ("(- 3 -2)", ("-", 3.0, -2.0)),
        ("SL", ("SLACK",)),
        (" sl\n", ("SLACK",)),
        ("(- sl PT)", ("-", "SLACK", "PT")),
    ],
)
def test_valid_lisp_is_read_as_lisp(text, expected):
    assert parse_formula(text, TERMINALS) == expected


@pytest.mark.parametrize("text", ["(- PT - 0.5)", "(-PT -0.5)", "- PT -0.5"])
def test_similar_infix_keeps_its_meaning(text):
    assert parse_formula(text, TERMINALS) == ("-", "-", 0.0, "PT", 0.5)


def test_invalid_lisp_falls_back_to_infix():
    assert parse_formula("(- PT - W)", TERMINALS) == ("-", "-", 0.0, "PT", "W")


def test_lisp_terminals_have_their_sms_mogp_meanings():
    lisp = "(Max (- SL OWT)\n  (/ PT 0.5))"
    assert paretoshop.export_rules((lisp, lisp)).splitlines() == [
        "routing:    max(SLACK - NOW * min(NOD, 1), PT / 0.5)",
        "sequencing: max(SLACK - OWT, PT / 0.5)",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found the end"),
        ("PT W", "an operator or the end"),
        ("min(PT)", "expected ','"),
        ("PT ** 2", "found '\\*'"),
        ("1e999", "too large"),
        ("__import__('os')", "unknown terminal"),
        ("(" * 10_000 + "PT" + ")" * 10_000, "nested 100 deep"),
        ("-" * 10_000 + "PT", "nested 100 deep"),
        ("(+ PT " * 4000 + "W" + ")" * 4000, "nested 100 deep"),
        ("PT+" * 20_000, "30,000 characters"),
    ],
    ids=range(10),
)
def test_invalid_text_raises_a_specific_error(text, message):
    with pytest.raises(paretoshop.InputError, match=message):
        parse_formula(text, TERMINALS)


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"()+-*/,. e1²", "PT", "min", "max", "\x00"]), max_size=12).map("".join))
def test_any_text_parses_or_raises_input_error(text):
    try:
        rule = parse_formula(text, TERMINALS)
    except paretoshop.InputError as error:
        assert str(error)
    else:
        assert parse_formula(format_infix(rule), TERMINALS) == rule
