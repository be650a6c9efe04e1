import itertools
import math
import random

import numpy as np
import pytest
from shops import draw_order_book, read_tables

from paretoshop.planning.solvers.parallel_machines.exact import tardiness_table
from paretoshop.planning.solvers.parallel_machines.exact.tardiness_table import (
    NO_ROW,
    allocate_tardiness_table,
    compute_row,
    interpolate_tardiness,
    reset_table,
)
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.runtime.jit import kernel

pytestmark = pytest.mark.kernel


@kernel
def compute_root_row(problem, table, assignment):
    reset_table(problem, table, 0, assignment)
    return compute_row(problem, table, 0)


def build_table(tables):
    problem = create_problem(read_tables(tables), ("tardiness",))
    table = allocate_tardiness_table(problem)
    return table, compute_root_row(problem, table, np.zeros(len(problem.jobs), np.int64))


def enumerate_relaxed_tardiness(tables, first_deadline, delay):
    machine = tables["machines"][0]
    durations = {row["job"]: row["time"] for row in tables["operations"]}

    def compute_tardiness(job, processing_time):
        end = processing_time + delay
        if "service_every" in machine and processing_time > first_deadline:
            cycle = machine["service_every"] + machine["service_window"] - machine["service_duration"]
            end += math.ceil((processing_time - first_deadline) / cycle) * machine["service_duration"]
        return job["weight"] * max(0, max(end, job["release"] + durations[job["job"]]) - job.get("due", math.inf))

    return min(
        sum(map(compute_tardiness, jobs, itertools.accumulate(durations[job["job"]] for job in jobs), strict=True))
        for jobs in itertools.permutations(tables["jobs"])
    )


@pytest.mark.parametrize("seed", range(40))
def test_the_dominance_rule_keeps_the_minimum_over_all_permutations(seed):
    rng = random.Random(seed)
    tables = draw_order_book(rng, 6, 1)
    table, row = build_table(tables)
    column = rng.randrange(len(table.first_deadlines))
    assert table.tardiness[row, column] == enumerate_relaxed_tardiness(tables, table.first_deadlines[column], 0)


@pytest.mark.parametrize("seed", range(40))
def test_the_interpolation_is_a_lower_bound_for_a_delay(seed):
    rng = random.Random(seed)
    tables = draw_order_book(rng, 5, 1)
    table, row = build_table(tables)
    column = rng.randrange(len(table.first_deadlines))
    delay_share = rng.choice([0.25, 0.5, 1.0])
    delay = delay_share * table.header[0].max_delay
    minimum = enumerate_relaxed_tardiness(tables, table.first_deadlines[column], delay)
    assert interpolate_tardiness(table, row, column, delay_share) <= minimum


def test_jobs_with_agreeable_due_dates_take_one_row_each():
    jobs = [{"job": f"J{index}", "time": index + 1, "due": index} for index in range(50)]
    table, _ = build_table({"machines": [{"machine": "A"}], "jobs": jobs})
    assert table.header[0].row_count == 51


def test_an_overflow_gives_no_row(monkeypatch):
    monkeypatch.setattr(tardiness_table, "MAX_ROWS", 3)
    _, row = build_table(draw_order_book(random.Random(0), 6, 1))
    assert row == NO_ROW
