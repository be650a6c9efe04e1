import json
import math

import pytest
from scored_rules import create_result

import paretoshop


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    result = create_result([(58, 90), (40, 4), (math.inf, math.inf)], {"A": (50, 8), "B": (80, 2)})
    return paretoshop.write(result, tmp_path_factory.mktemp("learn") / "out")


def test_the_page_opens_with_the_recommendation_units_and_meanings(output_directory):
    opening = (output_directory / "report.html").read_text().partition("<body>")[2].partition("<h2>")[0]
    assert (
        opening.index("Use the classic pair B") < opening.index("Fmax (hours)") < opening.index("the meaning of Fmax")
    )


def test_the_files_separate_the_front_from_the_learned_pairs(output_directory):
    def read_ids(name):
        return [line.split(",")[0] for line in (output_directory / name).read_text().splitlines()[1:]]

    assert (read_ids("front.csv"), read_ids("learned.csv")) == (["1", "B"], ["1", "2", "3"])
    assert "best Fmax,1,Fmax,hours,40,A,50,10,," in (output_directory / "gains.csv").read_text()
    assert json.loads((output_directory / "run.json").read_text())["named"]["recommended"] == "B"
