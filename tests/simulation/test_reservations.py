"""`COST_T` worked out by hand. Without due dates every `URG_T` is equal, so their ratio is in time units."""

import random

import pytest
from shops import draw_job_shop, read_tables

import paretoshop
from paretoshop.rules.tree import RulePair
from paretoshop.simulation.simulator import Simulator

RULES = RulePair(("+", "COST_F", "COST_WT"), ("/", "PT", "+", "URG_WF", "URG_T"))
CHOICE = {"A": 5, "B": 8}


def compute_costs(*jobs, transport=()):
    """A job is its release, then the durations of each step. Return the cost of A and of B in the only decision."""
    tables = {
        "machines": [{"machine": name} for name in "ABC"],
        "jobs": [{"job": f"J{index}", "release": job[0]} for index, job in enumerate(jobs)],
        "operations": [
            {"job": f"J{index}", "step": step, "machine": machine, "time": time}
            for index, job in enumerate(jobs)
            for step, durations in enumerate(job[1:], 1)
            for machine, time in durations.items()
        ],
    }
    if transport:
        tables["transport"] = transport
    routing, _ = Simulator(read_tables(tables), 0).trace_decisions(RulePair(("PT",), ("PT",)), 10)
    return (routing.values["COST_T"] / routing.values["URG_T"]).tolist()


def test_cost_includes_the_wait_for_the_operation_in_process():
    assert compute_costs((0, {"A": 10}), (2, CHOICE)) == pytest.approx([8 + 5, 8])


@pytest.mark.parametrize(("queued_duration", "delay"), [(4, 4), (9, 5)])
def test_a_queued_operation_adds_the_delay_of_the_cheaper_order(queued_duration, delay):
    costs = compute_costs((0, {"A": 10}), (1, {"A": queued_duration}), (2, CHOICE))
    assert costs == pytest.approx([8 + 5 + delay + 0.15 * 5, 8])


def test_an_inbound_operation_that_arrives_first_blocks_the_machine():
    costs = compute_costs((0, {"A": 10}), (2, CHOICE), transport=[{"from": "IN", "to": "A", "time": 6}])
    assert costs == pytest.approx([6 + 8 + 5 + 0.15 * 5, 8])


def test_an_inbound_operation_that_arrives_later_is_delayed():
    costs = compute_costs((0, {"C": 1}, {"A": 10}), (2, CHOICE), transport=[{"from": "C", "to": "A", "time": 3}])
    assert costs == pytest.approx([5 + (7 - 4) + 0.15 * 5, 8])


def test_a_conflict_with_the_next_operation_of_another_job_is_discounted():
    costs = compute_costs((0, {"C": 3}, {"A": 4}), (2, CHOICE))
    assert costs == pytest.approx([5 + 0.25 * (7 - 3) + 0.15 * 5, 8])


def test_the_operation_that_the_source_machine_just_picked_counts_as_in_process():
    assert compute_costs((0, {"A": 10}, CHOICE), (1, {"A": 7})) == pytest.approx([7 + 5, 8])


def test_finished_jobs_leave_no_reservation():
    assert compute_costs((0, {"C": 3}, {"A": 4}), (1, {"A": 9}), (50, CHOICE)) == pytest.approx([5, 8])


def test_work_beyond_the_visited_reservations_counts_as_queued():
    costs = compute_costs((0, {"A": 10}), *[(1, {"A": 1})] * 40, (2, CHOICE))
    assert costs == pytest.approx([8 + 5 + 40 + 32 * 0.15 * 5, 8])


def test_a_run_after_an_overflow_equals_a_fresh_run():
    shop = read_tables(draw_job_shop(random.Random(1), 60, 3, 30))
    simulator = Simulator(shop, 0)
    assert simulator.run(RULES, queue_limit=2)[0] == float("inf")
    assert simulator.run(RULES)[:8].tolist() == Simulator(shop, 0).run(RULES)[:8].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_unreleased_jobs_do_not_affect_decisions(seed):
    tables = draw_job_shop(random.Random(seed), 60, 4, 100)
    early_jobs = {job["job"] for job in tables["jobs"] if job["release"] < 50}
    early_tables = tables | {
        name: [row for row in tables[name] if row["job"] in early_jobs] for name in ("jobs", "operations")
    }

    def list_early_activities(tables):
        rules = ("COST_F + COST_WF + COST_T + COST_WT", "PT / (URG_F + URG_WF + URG_T + URG_WT)")
        schedule = paretoshop.simulate(read_tables(tables), rules).schedule
        return [(row.machine, row.job, row.step, row.start) for row in schedule if row.start < 50]

    assert list_early_activities(tables) == list_early_activities(early_tables) != []
