import math
import random
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
from rescheduling_cases import ROUTED_PLAN, create_downtime, create_job, read_routed_shop, read_shop
from routed_shops import draw_routed_tables
from shops import read_tables

import paretoshop
from paretoshop import Activity, InputError
from paretoshop.planning import risk
from paretoshop.planning.risk import RiskSettings, draw_duration_factors
from paretoshop.simulation.breakdowns import draw_breakdowns

RUN_COUNT = 20
FAILING_MACHINES = [{"machine": name, "breakdown_every": 10, "breakdown_duration": 2} for name in "AB"]
TWO_JOBS = [{"job": name, "machine": "A", "time": 4} for name in "ab"]
TWO_JOB_PLAN = [Activity("A", "job", "a", 1, 0, 4), Activity("A", "job", "b", 1, 4, 8)]


def sample_completions(shop, schedule, spread=0.3):
    """Return the completions by run and job, and the duration factors by run and operation."""
    factors = [draw_duration_factors(shop, RiskSettings(spread, RUN_COUNT, 1), index) for index in range(RUN_COUNT)]
    return paretoshop.risk(shop, schedule, spread=spread, runs=RUN_COUNT).completions["1"], np.array(factors)


def test_undisturbed_plan_has_its_own_completions():
    result = paretoshop.risk(read_routed_shop(jobs={"a": {"due": 10}, "b": {"due": 11}}), ROUTED_PLAN, spread=0)
    rows = [(row["job"], row["on_time_probability"], row["completion_p90"]) for row in result.records()]
    assert rows == [("a", 1, 10), ("b", 0, 12)]
    assert "NOTHING IS RANDOM" in result.notes[0]


def test_completions_do_not_depend_on_the_number_of_workers(monkeypatch):
    monkeypatch.setattr(risk, "_OPERATIONS_PER_THREAD", 1)
    shop = read_shop(TWO_JOBS, {}, machines=FAILING_MACHINES)
    serial, parallel = (
        paretoshop.risk(shop, TWO_JOB_PLAN, spread=0.3, runs=RUN_COUNT, workers=count).completions["1"]
        for count in (1, 3)
    )
    assert parallel.tolist() == serial.tolist()


def test_stop_from_the_observer_interrupts_the_replays():
    def stop_run(_):
        raise paretoshop.Stop

    with pytest.raises(KeyboardInterrupt):
        paretoshop.risk(read_routed_shop(), ROUTED_PLAN, spread=0.3, runs=100_000, progress=stop_run)


def test_spread_is_required_without_breakdowns():
    with pytest.raises(InputError, match=r"nothing is random.*--spread"):
        paretoshop.risk(read_routed_shop(), ROUTED_PLAN)


def test_on_time_probability_is_that_of_no_breakdown_during_the_job():
    shop = read_shop(TWO_JOBS[:1], {"a": {"due": 4}}, machines=FAILING_MACHINES)
    (row,) = paretoshop.risk(shop, TWO_JOB_PLAN[:1], runs=1000).records()
    assert row["on_time_probability"] == pytest.approx(math.exp(-4 / 10), abs=0.045)  # 3 standard errors


def test_spread_gives_lognormal_quantiles():
    (row,) = paretoshop.risk(read_shop(TWO_JOBS[:1], {"a": {"due": 4}}), TWO_JOB_PLAN[:1], spread=0.5).records()
    variance = math.log(1.25)
    log_factor = NormalDist(-variance / 2, math.sqrt(variance))
    assert row["on_time_probability"] == pytest.approx(log_factor.cdf(0), abs=0.066)
    assert row["completion_p90"] == pytest.approx(4 * math.exp(log_factor.inv_cdf(0.9)), rel=0.11)


def test_durations_propagate_along_routes_and_machines():
    completions, factors = sample_completions(read_routed_shop(), ROUTED_PLAN)
    a_1, a_2, b_1, b_2 = (factors * [4, 4, 3, 8]).T
    assert completions[:, 0] == pytest.approx(np.maximum(a_1 + 2, b_1) + a_2)
    assert completions[:, 1] == pytest.approx(np.maximum(a_1, b_1) + b_2)


def test_deliberate_idle_time_is_kept_and_absorbs_delay():
    schedule = [TWO_JOB_PLAN[0], Activity("A", "job", "b", 1, 5, 9)]
    completions, factors = sample_completions(read_shop(TWO_JOBS), schedule)
    assert completions[:, 1] == pytest.approx(np.maximum(4 * factors[:, 0], 5) + 4 * factors[:, 1])


def test_shared_tool_passes_delay_to_another_machine():
    rows = [{"job": job, "machine": machine, "time": 4, "requires": "Mould"} for job, machine in ("aA", "bB")]
    shop = read_shop(rows, secondary_resources=[{"resource": "Mould"}])
    schedule = [create_job("A", "a", 0, 4, "Mould"), create_job("B", "b", 4, 8, "Mould")]
    completions, factors = sample_completions(shop, schedule)
    assert completions[:, 1] == pytest.approx(4 * np.maximum(factors[:, 0], 1) + 4 * factors[:, 1])


def test_remaining_work_of_a_running_step_varies():
    schedule = [Activity("", "now", "", None, 1, 1), *TWO_JOB_PLAN]
    completions, factors = sample_completions(read_shop(TWO_JOBS), schedule)
    assert completions[:, 0] == pytest.approx(1 + 3 * factors[:, 0])
    assert completions[:, 1] == pytest.approx(np.maximum(completions[:, 0], 4) + 4 * factors[:, 1])


def test_breakdown_pauses_only_its_own_machine_under_shared_working_hours():
    rows = [{"job": job, "machine": machine, "time": 4, "requires": "Crew"} for job, machine in ("aA", "bB")]
    crew = [{"resource": "Crew", "capacity": 2, "start": "00:00", "end": "23:00"}]
    shop = read_shop(rows, machines=[FAILING_MACHINES[0], {"machine": "B"}], secondary_resources=crew)
    schedule = [create_job("A", "a", 0, 4, "Crew"), create_job("B", "b", 0, 4, "Crew")]
    completions, _ = sample_completions(shop, schedule, spread=0)
    expected = []
    for run_index in range(RUN_COUNT):
        end = 4
        for failure_time, repair_time in draw_breakdowns(replace(shop, breakdown_seed=(1, "test", run_index)), 0, 23):
            end += repair_time - failure_time if failure_time < end else 0
        expected.append((end, 4))
    assert 4 < max(expected)[0] < 23
    assert completions == pytest.approx(np.array(expected))


def test_unsplittable_step_that_outgrows_every_shift_pauses():
    shop = read_shop([TWO_JOBS[0] | {"splittable": "no"}], shifts=[{"start": "00:00", "end": "04:00"}])
    completions, factors = sample_completions(shop, TWO_JOB_PLAN[:1], spread=0.1)
    assert completions[:, 0] == pytest.approx(4 * factors[:, 0] + 20 * (factors[:, 0] > 1))


def test_repair_far_longer_than_the_plan_extends_the_shifts():
    machines = [{"machine": "A", "breakdown_every": 2, "breakdown_duration": 1000}]
    shop = read_shop(TWO_JOBS, machines=machines, shifts=[{"start": "00:00", "end": "08:00"}])
    completions, _ = sample_completions(shop, TWO_JOB_PLAN, spread=0)
    assert completions.max() > 2000
    assert (completions % 24 <= 8).all()


def test_job_is_never_complete_if_it_overruns_a_permanent_closure():
    shop = read_shop(TWO_JOBS[:1], downtime=create_downtime("A", 4, 100_000))
    completions, factors = sample_completions(shop, TWO_JOB_PLAN[:1])
    assert completions[:, 0] == pytest.approx(np.where(factors[:, 0] > 1, math.inf, 4 * factors[:, 0]))


def test_plans_are_compared_on_the_same_draws():
    shop = read_shop(TWO_JOBS, {"a": {"due": 0.01}, "b": {"due": 1000}}, machines=FAILING_MACHINES)
    reversed_plan = [Activity("A", "job", "b", 1, 0, 4), Activity("A", "job", "a", 1, 4, 8)]
    result = paretoshop.risk(shop, {"ab": TWO_JOB_PLAN, "ba": reversed_plan}, spread=0.3, runs=RUN_COUNT)
    assert result.completions["ab"][:, 1] == pytest.approx(result.completions["ba"][:, 0])
    summary = result.get_summary_records()[1]
    assert (summary["mean_late_jobs"], summary["late_jobs_difference"], summary["difference_margin"]) == (1, 0, 0)


def test_rule_that_makes_the_plans_decisions_has_its_completions():
    rows = [
        {"job": job, "step": step, "machine": machine, "time": 4, "wait": 1}
        for job in "ab"
        for step, machine in enumerate("AB", 1)
    ]
    shop = read_shop(rows, machines=FAILING_MACHINES, transport=[{"from": "B", "to": "OUT", "time": 2}])
    schedule = [*TWO_JOB_PLAN, Activity("B", "job", "a", 2, 5, 9), Activity("B", "job", "b", 2, 9, 13)]
    result = paretoshop.risk(shop, schedule, spread=0.3, runs=RUN_COUNT, rules=("LWIQ", "FIFO"))
    assert result.planned_completions["rule 1"].tolist() == [12, 16]
    assert result.completions["rule 1"] == pytest.approx(result.completions["1"])


@pytest.mark.parametrize(
    ("schedule", "options", "message"),
    [
        (TWO_JOB_PLAN[:1], {}, "is not valid"),
        ([], {}, "at least one plan"),
        (TWO_JOB_PLAN, {"spread": 20}, "like 0.2 for 20%"),
        (TWO_JOB_PLAN, {"runs": 1}, "runs must be at least 10"),
        ([Activity("", "now", "", None, 1, 1), *TWO_JOB_PLAN], {"rules": ("LWIQ", "FIFO")}, "starts at time 0"),
    ],
)
def test_invalid_input_is_an_error(schedule, options, message):
    with pytest.raises(InputError, match=message):
        paretoshop.risk(read_shop(TWO_JOBS), schedule, **{"spread": 0.1} | options)


@pytest.mark.parametrize("seed", range(8))
def test_random_plan_is_reproduced_without_disturbance(seed):
    rng = random.Random(seed)
    shop = read_tables(draw_routed_tables(rng, job_count=6))
    plan = rng.choice(paretoshop.plan(shop, evaluations=2000, workers=1).plans)
    completions = paretoshop.risk(shop, plan.schedule, spread=0, runs=10).completions["1"]
    assert completions[0] == pytest.approx(plan.timeline.completion, nan_ok=True)
