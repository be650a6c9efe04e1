"""Inputs that several tests of the planner and its solvers share."""

import random

from shops import add_side_constraints, draw_order_book

HEURISTICS = ["auto", "pop-mosa", "q-mosa", "q-mosa-multi"]
BASIC_OBJECTIVES = ["tardiness", "job_tardiness", "service_deviation", "energy", "late_jobs", "makespan"]
MAINTAINED_MACHINE = {"machine": "M", "service_every": 10, "service_window": 3, "service_duration": 2}
TWO_JOBS = [{"job": "a", "time": 6}, {"job": "b", "time": 6}]


def generate_constrained_case(seed, has_fractions=False, **options):
    """Return random tables with side constraints, and objectives that they support."""
    rng = random.Random(seed)
    tables = draw_order_book(rng, rng.randint(1, 25), rng.randint(1, 4), has_fractions=has_fractions)
    tables = add_side_constraints(rng, tables, **options)
    objectives = ["tardiness", "service_deviation", "energy", "late_jobs", "makespan"]
    if "tariff" in tables:
        objectives.append("cost")
    return tables, rng.sample(objectives, rng.randint(1, 3))


def generate_strict_case(seed, has_fractions=False):
    """Like `generate_constrained_case`, with strict windows that are narrow enough to constrain the sequence."""
    tables, objectives = generate_constrained_case(seed, has_fractions, rules=("strict",))
    rng = random.Random(seed)
    for table in ("shifts", "downtime"):  # a closure could cover a narrow window, which no plan could then meet
        tables.pop(table, None)
    longest_duration = max(row["time"] for row in tables["operations"])
    for machine in tables["machines"]:
        if "service_every" in machine:
            # Idling cannot reach a window on running time, so that one must leave slack for the longest job.
            slack = longest_duration if machine["service_basis"] == "running" else rng.randint(0, 4)
            machine["service_window"] = machine["service_duration"] + slack
    return tables, objectives
