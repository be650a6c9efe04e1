import pytest
from shops import read_tables

import paretoshop
from paretoshop.planning.solvers.parallel_machines.decoder import decode_solution
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.search.construction import build_edd_solution

NOW = "2031-05-05 06:00"
DATED_SHIFT = {"machine": "Saw", "date": "2031-05-05", "start": "06:00", "end": "12:00"}
CLOSURE_MESSAGE = r"^'Saw' has no open hours after Mon 2031-05-05 12:00"


def read_shop(job_count, **tables):
    jobs = [{"job": f"J{index}", "time": 2, "machine": "Saw", "family": f"F{index}"} for index in range(job_count)]
    settings = [{"setting": "time_unit", "value": "hours"}, {"setting": "start", "value": NOW}]
    machines = [{"machine": "Saw"}, {"machine": "Drill"}]
    return read_tables({"machines": machines, "jobs": jobs, "settings": settings} | tables)


def test_work_that_exceeds_the_dated_shifts_is_rejected_with_both_totals():
    with pytest.raises(paretoshop.InputError, match=CLOSURE_MESSAGE) as raised:
        paretoshop.plan(read_shop(4, shifts=[DATED_SHIFT]), evaluations=100)
    assert "need at least 8 hours, but only 6 hours are available" in str(raised.value)


def test_work_that_exactly_fills_the_dated_shifts_is_planned():
    assert paretoshop.plan(read_shop(3, shifts=[DATED_SHIFT]), evaluations=100).plans[0].values["makespan"] == 6


def test_a_closure_is_named_first_when_setups_exceed_the_dated_shifts():
    with pytest.raises(paretoshop.InputError, match=CLOSURE_MESSAGE):
        paretoshop.plan(read_shop(3, shifts=[DATED_SHIFT], setups=[{"to": "F*", "time": 1}]), evaluations=100)


def test_an_expired_tariff_is_reported_with_its_own_end():
    shop = read_shop(1, tariff=[{"start": "2031-04-01 00:00", "end": "2031-04-02 00:00", "price": 1}])
    with pytest.raises(paretoshop.InputError, match=r"^the tariff is too short: it ends at Wed 2031-04-02 00:00"):
        paretoshop.plan(shop, objectives="cost", evaluations=100)


def test_overrunning_a_permanent_closure_does_not_evaluate_a_century_of_maintenance():
    machine = {"machine": "Saw", "service_every": 48, "service_window": 8, "service_duration": 1}
    shop = read_shop(4, shifts=[DATED_SHIFT], machines=[machine | {"service_basis": "fixed"}])
    problem = create_problem(shop, ("tardiness",))
    rows, measures = decode_solution(problem, build_edd_solution(problem))
    assert measures.violation > 0
    assert len(rows) < 50
