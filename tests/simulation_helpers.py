"""Shops and rules that the tests of the simulator and of the dispatcher share."""

import random

from shops import add_side_constraints, draw_job_shop, draw_order_book, draw_rule, read_tables

import paretoshop
from paretoshop.rules.printer import format_infix
from paretoshop.simulation.language import get_terminal_descriptions

DAY_SHIFT = [{"start": 8, "end": 16}]


def draw_rule_pair(rng):
    return tuple(format_infix(draw_rule(rng, list(get_terminal_descriptions()), 3)) for _ in range(2))


def create_strict_machine(name="M", every=10, window=3, duration=2, basis="elapsed", **columns):
    service = {"service_every": every, "service_window": window, "service_duration": duration, "service_basis": basis}
    return {"machine": name, "service_rule": "strict"} | service | columns


def create_jobs(*durations):
    return [{"job": f"J{index}", "time": duration} for index, duration in enumerate(durations)]


def create_tight_shop(rng):
    tables = add_side_constraints(rng, draw_order_book(rng, rng.randint(1, 30), rng.randint(1, 4)), ("strict",))
    for machine in tables["machines"]:
        if "service_every" in machine:
            machine["service_every"] -= rng.choice([0, 15])
            machine["service_window"] -= rng.choice([45, 60])
    return read_tables(tables)


def create_tables_with_breakdowns(job_count):
    tables = draw_job_shop(random.Random(1), job_count, 3, 4 * job_count)
    for machine in tables["machines"]:
        machine |= {"breakdown_every": 40, "breakdown_duration": 10}
    return tables


def add_route_constraints(rng, tables):
    """Add waits, precedence and finished steps to the tables of `draw_job_shop`. The first three jobs stay open."""
    names = [job["job"] for job in tables["jobs"]]
    for index, job in enumerate(tables["jobs"]):
        if rng.random() < 0.3:
            job["after"] = "|".join(rng.sample(names[:index], min(index, rng.randint(1, 3))))
    done_counts = {name: rng.choice([0, 0, 0, 1, 2]) for name in names[3:]}
    for row in tables["operations"]:
        row["wait"] = rng.choice([0, 0, rng.randint(1, 9)])
        if row["step"] <= done_counts.get(row["job"], 0):
            row["done"] = "yes"
    tables["operations"][0]["wait"] = 1
    return tables


def draw_constrained_routed_shop(rng):
    """Return a shop with every side constraint and route constraint that the simulator supports together."""
    tables = add_route_constraints(rng, draw_job_shop(rng, rng.randint(3, 25), rng.randint(1, 4), rng.choice([0, 99])))
    for machine in tables["machines"]:
        if rng.random() < 0.6:
            machine |= {"service_every": 9, "service_window": 3, "service_duration": 2, "last_service": 0}
    tables = add_side_constraints(rng, tables, ("firm", "soft"))
    step_columns = {}
    for row in tables["operations"]:
        columns = {"splittable": rng.choice(["yes", "no"]), "family": rng.choice(["", "a", "b", "c"])}
        row |= step_columns.setdefault((row["job"], row["step"]), columns)
    return read_tables(tables)


def simulate_valid_schedule(shop, rules=("PT", "FIFO")):
    result = paretoshop.simulate(shop, rules)
    assert paretoshop.check(shop, result.schedule).violations == []
    assert result.means()["1"]["missed_windows"] == 0
    assert result.notes == ()
    return result.schedule
