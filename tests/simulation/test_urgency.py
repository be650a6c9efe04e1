import random

import numpy as np
import pytest
from shops import draw_job_shop, read_tables

import paretoshop
from paretoshop.rules.tree import RulePair
from paretoshop.simulation.simulator import Simulator
from paretoshop.simulation.terminals import URGENCY_TERMINALS

PLAIN_RULES = RulePair(("PT",), ("PT",))
KINDS = ("F", "WF", "T", "WT")


def test_urgencies_are_relative_to_the_jobs_routed_before():
    tables = {
        "machines": [{"machine": "A"}, {"machine": "B"}],
        "jobs": [
            {"job": "a", "release": 0, "due": 14, "weight": 1},
            {"job": "b", "release": 20, "due": 44, "weight": 2},
        ],
        "operations": [
            {"job": job, "step": 1, "machine": machine, "time": time}
            for job, machine, time in (("a", "A", 10), ("b", "A", 20), ("b", "B", 30))
        ],
    }
    routing, _ = Simulator(read_tables(tables), 0).trace_decisions(PLAIN_RULES, 10)
    # Projected flowtimes: 10 + 0.4 * 10 = 14, and 20 + 0.4 * 25 = 30. Projected lateness: 0 and 6.
    ratios = {"F": (30 / 14) ** 8, "WF": (60 / 14) ** 8, "T": (16.5 / 10.5) ** 8, "WT": 2 * 0.75 / 0.5}
    for kind, ratio in ratios.items():
        assert routing.values[f"URG_{kind}"].tolist() == pytest.approx([0.3 + ratio] * 2)


@pytest.mark.parametrize("seed", range(5))
def test_urgencies_do_not_depend_on_the_units_of_time_and_weight(seed):
    def trace_urgencies(factor):
        tables = draw_job_shop(random.Random(seed), 30, 3, 40)
        for row in (*tables["jobs"], *tables["operations"], *tables["transport"]):
            row |= {column: row[column] * factor for column in ("release", "due", "weight", "time") if column in row}
        traces = Simulator(read_tables(tables), 0).trace_decisions(PLAIN_RULES, 1000)
        return np.concatenate([trace.values[f"URG_{kind}"] for trace in traces for kind in KINDS])

    assert trace_urgencies(64) == pytest.approx(trace_urgencies(1))


def test_terminals_are_finite_with_zero_durations_and_without_due_dates():
    tables = draw_job_shop(random.Random(1), 20, 3, 0)
    for row in tables["operations"][:20]:
        row["time"] = 0
    for job in tables["jobs"]:
        del job["due"]
    del tables["transport"]
    for trace in Simulator(read_tables(tables), 0).trace_decisions(PLAIN_RULES, 1000):
        assert np.isfinite([trace.values[name] for name in URGENCY_TERMINALS]).all()


def test_each_urgency_beats_the_others_on_its_objective():
    rules = {kind: (f"COST_{kind}", f"PT / URG_{kind}") for kind in KINDS}
    means = paretoshop.simulate(paretoshop.Scenario(jobs=1500, warmup=100), rules, instances=4).means()
    for kind, objective in zip(KINDS, ("Fmax", "WFmax", "Tmax", "WTmean"), strict=True):
        assert min(means, key=lambda name: means[name][objective]) == kind
