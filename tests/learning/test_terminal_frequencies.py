import json
import random
from collections import Counter

import pytest

import paretoshop
from paretoshop.learning.terminal_frequencies import read_frequencies, redraw_leaves
from paretoshop.rules.tree import RulePair

HEADER = "routing PT,routing WIQ,sequencing PT,sequencing WIQ"


@pytest.fixture
def write_table(tmp_path):
    def write_file(text):
        path = tmp_path / "frequencies.csv"
        path.write_text(text)
        return path

    return write_file


def test_leaves_are_drawn_in_proportion_for_each_kind_of_rule():
    frequencies = {"routing PT": 3, "routing W": 1, "sequencing PT": 0, "sequencing W": 0.5}
    pair = RulePair(("+", "W", "W"), ("max", "PT", "PT"))
    rng = random.Random(1)
    pairs = [redraw_leaves(pair, ["PT", "W"], frequencies, rng) for _ in range(500)]
    counts = Counter(token for pair in pairs for token in pair.routing)
    assert counts == {"+": 500, "PT": pytest.approx(750, abs=50), "W": pytest.approx(250, abs=50)}
    assert {pair.sequencing for pair in pairs} == {("max", "W", "W")}


def test_history_of_a_run_gives_its_last_generation(learn_small_scenario, tmp_path):
    result = learn_small_scenario(method="sms-mogp")
    paretoshop.write(result, tmp_path / "out", report=False)
    expected = {name: value for name, value in result.history[-1].items() if " " in name}
    assert read_frequencies(tmp_path / "out" / "history.csv") == expected


def test_case_selects_its_row(write_table):
    assert read_frequencies(write_table("case,routing PT\na,1\nb,2\nc,3\n"), "b") == {"routing PT": 2}


@pytest.mark.parametrize(
    ("text", "case_name", "message"),
    [
        ("case,routing PT\na,1\nb,2\n", None, "2 rows of frequencies apply"),
        ("case,routing PT\na,1\nb,2\n", "c", "no frequencies for the case .c."),
        ("routing PT\n-1\n", None, "A2.*must not be negative"),
        ("routing PT\noften\n", None, "A2.*often"),
        ("id,routing,sequencing\n1,PT,PT\n", None, "expected a row of frequencies"),
    ],
)
def test_invalid_table_is_rejected(write_table, text, case_name, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_frequencies(write_table(text), case_name)


@pytest.mark.parametrize(
    ("text", "method", "message"),
    [
        ("routing PT\n1\n", "nsgp2", "no column .routing WIQ."),
        (f"{HEADER}\n1,1,0,0\n", "nsgp2", "sequencing terminals must have a positive, finite sum"),
        (f"{HEADER}\n1,1,1,1\n", "auto", "not for auto"),
    ],
)
def test_unusable_frequencies_are_rejected(learn_small_scenario, write_table, text, method, message):
    with pytest.raises(paretoshop.InputError, match=message):
        learn_small_scenario(method=method, terminals="PT,WIQ", frequencies=write_table(text))


def test_frequencies_apply_to_random_trees_but_not_to_start_rules(learn_small_scenario, write_table, tmp_path):
    checkpoint = tmp_path / "checkpoint.json"
    learn_small_scenario(
        method="sms-mogp",
        terminals="PT,WIQ",
        generations=1,
        population=16,
        options={"crossover": 0, "mutation": 0, "tournament": 1},
        start=dict.fromkeys("abcdefgh", ("PT", "WIQ")),
        frequencies=write_table(f"{HEADER}\n0,1,1,0\n"),
        checkpoint=checkpoint,
    )
    population = json.loads(checkpoint.read_text())["population"]
    random_pairs = [pair for pair in population if pair != [["PT"], ["WIQ"]]]
    assert 0 < len(random_pairs) < len(population)
    assert all("PT" not in routing and "WIQ" not in sequencing for routing, sequencing in random_pairs)


def test_checkpoint_does_not_resume_without_its_frequencies(learn_small_scenario, write_table, tmp_path):
    settings = {"method": "nsgp2", "terminals": "PT,WIQ", "generations": 1, "checkpoint": tmp_path / "checkpoint.json"}
    learn_small_scenario(frequencies=write_table(f"{HEADER}\n1,1,1,1\n"), **settings)
    with pytest.raises(paretoshop.InputError, match="the checkpoint has frequencies="):
        learn_small_scenario(**settings)
