"""Simulations on the GPU give the same bits as on the CPU."""

import random

import numpy as np
import pytest
from shops import add_side_constraints, draw_job_shop, draw_rule, read_tables
from simulation_helpers import create_tight_shop, draw_constrained_routed_shop

import paretoshop
from paretoshop.rules.printer import format_infix
from paretoshop.simulation.language import get_terminal_descriptions

pytest.importorskip("numba_cuda", reason="needs the extra gpu")

from paretoshop.simulation.cuda import backend

pytestmark = [pytest.mark.gpu, pytest.mark.slow]

SCENARIO = paretoshop.Scenario(jobs=30, warmup=5, machines=4)


def draw_rule_pairs(rng, count):
    leaves = [*get_terminal_descriptions(), 0.0, 2.5, 1e300]
    return {str(index): tuple(format_infix(draw_rule(rng, leaves, 4)) for _ in range(2)) for index in range(count)}


def create_rule_with_constants(count):
    return " + ".join(f"min(PT, {index / 8}) * W" for index in range(1, count + 1))


def assert_cpu_equals_gpu(shop, rules, **options):
    cpu_result, gpu_result = (paretoshop.simulate(shop, rules, device=device, **options) for device in ("cpu", "cuda"))
    assert cpu_result.values.tobytes() == gpu_result.values.tobytes()
    assert np.isfinite(np.delete(cpu_result.values, cpu_result.columns.index("cost"), axis=2)).all()
    assert gpu_result.run.settings["device"] == "cuda"


def test_shops_with_route_constraints_give_the_same_bits(gpu):
    rng = random.Random(1)
    assert_cpu_equals_gpu(draw_constrained_routed_shop(rng), draw_rule_pairs(rng, 3))


@pytest.mark.parametrize(("jobs", "machines", "spread"), [(15, 4, 30), (30, 1, 0), (8, 20, 5)])
def test_shops_without_side_constraints_give_the_same_bits(gpu, jobs, machines, spread):
    rng = random.Random(jobs)
    assert_cpu_equals_gpu(read_tables(draw_job_shop(rng, jobs, machines, spread)), draw_rule_pairs(rng, 12))


def test_urgency_terminals_give_the_same_bits(gpu):
    rules = {kind: (f"COST_{kind}", f"PT / URG_{kind}") for kind in ("F", "WF", "T", "WT")}
    assert_cpu_equals_gpu(SCENARIO, rules)


def test_shops_with_side_constraints_give_the_same_bits(gpu):
    for seed in range(6):
        rng = random.Random(seed)
        assert_cpu_equals_gpu(
            read_tables(add_side_constraints(rng, draw_job_shop(rng, 12, 3, 30))), draw_rule_pairs(rng, 4)
        )


def test_strict_maintenance_gives_the_same_bits(gpu):
    for seed in range(3):
        rng = random.Random(seed)
        assert_cpu_equals_gpu(create_tight_shop(rng), draw_rule_pairs(rng, 2))


@pytest.mark.parametrize("method", ["auto", "sms-mogp"])
def test_a_seed_gives_the_same_front(gpu, method):
    settings = {"method": method, "population": 8, "generations": 2, "test_instances": 2}
    cpu_result, gpu_result = (
        paretoshop.learn(paretoshop.Scenario(jobs=8, warmup=2, machines=3), device=device, **settings)
        for device in ("cpu", "cuda")
    )
    assert (cpu_result.records(), cpu_result.history) == (gpu_result.records(), gpu_result.history)


def test_simulations_resume_after_a_pause(emulator, monkeypatch):
    monkeypatch.setattr(backend, "DEFAULT_WORK_LIMIT", 100)
    assert_cpu_equals_gpu(SCENARIO, draw_rule_pairs(random.Random(1), 4))
    assert emulator.launches.count((4, 32)) > 2


def test_queues_longer_than_a_warp_give_the_same_bits(gpu):
    rules = {"ties": ("PT", "W"), "all tie": ("PT", "NIQ"), "few lanes": ("PT", create_rule_with_constants(90))}
    assert_cpu_equals_gpu(read_tables(draw_job_shop(random.Random(3), 40, 1, 0)), rules)


def test_quotients_with_zeros_give_the_same_bits(gpu):
    infinite = "(1e300 * PT * 1e300)"
    rules = ["NIQ / WIQ", "NIQ / (WIQ - PT)", f"NIQ / {infinite}", f"NIQ / ({infinite} - {infinite} * W) - NIQ"]
    assert_cpu_equals_gpu(SCENARIO, {rule: (rule, "PT") for rule in rules})


def test_a_batch_larger_than_device_memory_is_split(emulator):
    emulator.memory = 200_000
    assert_cpu_equals_gpu(SCENARIO, draw_rule_pairs(random.Random(2), 12))
    assert len(emulator.launches) > 2


def test_a_gpu_that_differs_from_the_cpu_is_rejected(emulator, monkeypatch):
    run_batch = backend.CudaBackend.run

    def run_with_rounding_error(*arguments):
        result = run_batch(*arguments)
        return result._replace(totals=result.totals + 1e-9)

    monkeypatch.setattr(backend.CudaBackend, "run", run_with_rounding_error)
    with pytest.raises(paretoshop.InputError, match="differ from the CPU's"):
        paretoshop.simulate(SCENARIO, ("ECT", "SPT"), device="cuda")
