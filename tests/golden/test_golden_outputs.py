"""Under a work budget, every method writes the same files as when they were recorded.

After a change that is meant to alter results, record them again with `pytest tests/golden --record-golden`.
"""

import hashlib
import json
from pathlib import Path

import pytest
from csv_shops import read_csv_shop

import paretoshop

EXPECTED_PATH = Path(__file__).with_name("expected.json")
DATED = Path(__file__).parents[1] / "stored" / "format-1-dated"
SCENARIO = paretoshop.Scenario(jobs=150, warmup=20, machines=5)
RULES = {"classic": ("ECT", "ATC"), "typed": ("WIQ + PT * TRANT / max(W, NOR)", "min(SLACK, 3) - OWT / NPT")}


def plan_random_shop(method, job_count=25, **options):
    return paretoshop.plan(paretoshop.random_order_book(job_count, 2), method=method, evaluations=60_000, **options)


def plan_press_shop(**options):
    return paretoshop.plan(paretoshop.read("press-shop"), evaluations=60_000, **options)


def plan_routed_shop(features, objectives):
    shop = paretoshop.random_routed_shop(20, 6, 4, features=features)
    return paretoshop.plan(shop, objectives=objectives, evaluations=20_000)


def replan_press_shop():
    shop = paretoshop.read("press-shop")
    result = paretoshop.plan(shop, objectives="tardiness,cost", evaluations=20_000)
    schedule = result.pick(at_most={"cost": result.points[[0, -1], 1].mean()}).schedule
    return paretoshop.replan(
        shop, schedule, "2027-03-02 10:00", freeze="4 h", still_listed="finished", evaluations=30_000
    )


def plan_one_machine_with_setups():
    jobs = [f"J{index},F{index % 5},{3 + index * 7 % 11},{index * 13 % 90},{1 + index % 3}" for index in range(18)]
    setups = [f"F{a},F{b},{1 + (3 * a + 5 * b) % 7}" for a in range(5) for b in range(5) if a != b]
    shop = read_csv_shop(
        machines="machine / M",
        settings=None,
        jobs=" / ".join(["job,family,time,due,weight", *jobs]),
        setups=" / ".join(["from,to,time", *setups]),
    )
    return paretoshop.plan(shop, objectives="tardiness", evaluations=60_000)


def plan_makespan_against_cost():
    shop = read_csv_shop(
        machines="machine,power / A,1 / B,3",
        settings=None,
        jobs=" / ".join(["job,time", *(f"J{index},{1 + index % 4}" for index in range(10))]),
        tariff=" / ".join(["start,end,price", *(f"{hour},{hour + 4},{1 + hour * 5 % 7}" for hour in range(0, 32, 4))]),
    )
    return paretoshop.plan(shop, objectives="makespan,cost", evaluations=60_000)


def learn_rules(method, shop=SCENARIO, **options):
    return paretoshop.learn(shop, method=method, population=16, generations=3, test_instances=2, **options)


def plan_with_trained_q_table():
    table = paretoshop.train_q_table([paretoshop.random_order_book(8, 2)], method="q-mosa-multi", evaluations=5_000)
    return plan_random_shop("q-mosa-multi", q_table=table)


RUNS = {
    "plan auto": lambda: plan_random_shop("auto"),
    "plan auto, three objectives": lambda: plan_random_shop("auto", objectives="makespan,late_jobs,energy"),
    "plan auto, bounded": lambda: plan_random_shop("auto", at_most={"late_jobs": 15}),
    "plan auto, dated": lambda: plan_press_shop(objectives="tardiness,cost"),
    "plan auto, strict": lambda: paretoshop.plan(
        paretoshop.read(DATED / "plant.json", DATED / "jobs.csv"), evaluations=20_000
    ),
    "plan auto, setups": plan_one_machine_with_setups,
    "plan auto, tariff": plan_makespan_against_cost,
    "plan exact": lambda: plan_random_shop("exact", job_count=9),
    "plan pop-mosa": lambda: plan_random_shop("pop-mosa"),
    "plan pop-mosa, dated": lambda: plan_press_shop(method="pop-mosa"),
    "plan q-mosa": lambda: plan_random_shop("q-mosa"),
    "plan q-mosa-multi": lambda: plan_random_shop("q-mosa-multi"),
    "plan trained q-table": plan_with_trained_q_table,
    "plan auto, routed": lambda: plan_routed_shop("setups,transport", "makespan,energy"),
    "plan auto, routed with resources": lambda: plan_routed_shop("all", "tardiness,cost"),
    "replan": replan_press_shop,
    "simulate plain": lambda: paretoshop.simulate(SCENARIO, RULES, instances=2),
    "simulate dated": lambda: paretoshop.simulate(paretoshop.read("machining-shop"), RULES["classic"]),
    "simulate strict": lambda: paretoshop.simulate(paretoshop.read(DATED / "scenario.toml"), RULES["typed"]),
    "learn auto": lambda: learn_rules("auto"),
    "learn auto, dated": lambda: learn_rules(
        "auto", paretoshop.read(DATED / "scenario.toml"), objectives="WTmean,cost"
    ),
    "learn sms-mogp": lambda: learn_rules("sms-mogp"),
    "learn nsgp2": lambda: learn_rules("nsgp2"),
    "learn spgp2": lambda: learn_rules("spgp2"),
    "learn mogpd": lambda: learn_rules("mogpd"),
}


def compute_file_digests(result, output_directory):
    paths = sorted(paretoshop.write(result, output_directory, report=False).glob("*.csv"))
    # history.csv holds the elapsed time.
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in paths if path.stem != "history"}


@pytest.mark.parametrize("name", RUNS)
def test_result_files_equal_the_recorded_ones(name, tmp_path, request):
    actual = compute_file_digests(RUNS[name](), tmp_path)
    expected = json.loads(EXPECTED_PATH.read_text())
    if request.config.getoption("--record-golden"):
        EXPECTED_PATH.write_text(json.dumps(expected | {name: actual}, indent=1) + "\n")
        pytest.skip("recorded")
    assert actual == expected[name]
