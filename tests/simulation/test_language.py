import numpy as np
import pytest
from shops import SMALL_SCENARIO, read_tables

import paretoshop
from paretoshop.rules import classic


@pytest.mark.parametrize(
    ("name", "order"),
    [("fifo", "ABCD"), ("SPT", "ACDB"), ("EDD", "ADBC"), ("WSPT", "ABCD"), ("ATC", "ABDC"), ("LPT", "ABDC")],
)
def test_a_classic_rule_name_gives_its_job_order(name, order):
    jobs = [("A", 0, 10, 99, 1), ("B", 1, 6, 30, 9), ("C", 2, 2, 90, 1), ("D", 3, 4, 12, 1)]
    rows = [dict(zip(("job", "release", "time", "due", "weight"), job, strict=True)) for job in jobs]
    result = paretoshop.simulate(
        read_tables({"machines": [{"machine": "M"}], "jobs": rows}), ("least work in queue", name)
    )
    assert "".join(activity.job for activity in result.schedule) == order


def test_every_classic_rule_runs():
    rules = {f"{a}+{b}": (a, b) for a in classic.ROUTING_RULES for b in classic.SEQUENCING_RULES}
    result = paretoshop.simulate(SMALL_SCENARIO, rules)
    assert np.isfinite(np.delete(result.values, result.columns.index("cost"), axis=2)).all()


def test_all_errors_in_a_rule_table_are_reported_by_cell(tmp_path):
    (tmp_path / "rules.csv").write_text("id;Routing;Sequencing\na;WIQQ;PT\nb;WIQ;PT +\nc;WIQ;SPT\nc;WIQ;EDD\n")
    with pytest.raises(paretoshop.InputError, match=r"(?s)cell B2.*did you mean WIQ.*cell C3.*the end.*cell A5.*twice"):
        paretoshop.simulate(SMALL_SCENARIO, tmp_path / "rules.csv")
