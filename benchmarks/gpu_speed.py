"""An NVIDIA GPU against all CPU cores: simulation throughput, a complete learning run and a study."""

import random
import tempfile
from pathlib import Path

from common import print_header, print_row, time_call

import paretoshop
from paretoshop.learning.variation import Breeder, BreedingOptions
from paretoshop.rules.printer import format_infix
from paretoshop.runtime.execution_context import count_available_cores

PAPER_SCENARIO = paretoshop.read("paper-0.85")
STUDY = """
command = "learn"
methods = [{method = "sms-mogp"}]
cases = [{name = "paper", shop = "paper-0.85", objectives = ["Fmax", "WTmax"]}]
settings = {population = 1000, generations = 50, test_instances = 50}
"""
BREEDER = Breeder(["WIQ", "NIQ", "MWT", "PT", "NPT", "W", "TIS", "WKR"], BreedingOptions(), random.Random(1))


def draw_rule_pairs(count):
    """Rules have about 35 nodes, and the routing rule keeps queues short."""

    def draw_formula():
        return format_infix(BREEDER.draw_tree(5, is_full=True))

    return {str(index): (f"PT + WIQ + min(1, max(0, {draw_formula()}))", draw_formula()) for index in range(count)}


def print_comparison(label, simulation_count, cpu_seconds, gpu_seconds):
    speedup = cpu_seconds / gpu_seconds
    throughput = simulation_count / gpu_seconds
    print_row(label, f"{cpu_seconds:.2f}", f"{gpu_seconds:.2f}", f"{speedup:.1f}", f"{throughput:,.0f}")


def benchmark_simulate(pair_count, instance_count):
    rules = draw_rule_pairs(pair_count)
    cpu_result = paretoshop.simulate(PAPER_SCENARIO, rules, instances=instance_count, device="cpu")
    gpu_result = paretoshop.simulate(PAPER_SCENARIO, rules, instances=instance_count, device="cuda")
    assert cpu_result.values.tobytes() == gpu_result.values.tobytes()
    label = f"`simulate`, {pair_count:,} rule pairs × {instance_count}"
    print_comparison(label, pair_count * instance_count, cpu_result.run.work["seconds"], gpu_result.run.work["seconds"])


def benchmark_learn():
    cpu_result, cpu_seconds = time_call(paretoshop.learn, PAPER_SCENARIO, method="sms-mogp", device="cpu")
    gpu_result, gpu_seconds = time_call(paretoshop.learn, PAPER_SCENARIO, method="sms-mogp", device="cuda")
    assert cpu_result.records() == gpu_result.records()
    print_comparison("`learn`, SMS-MOGP, 1,000 × 50", gpu_result.run.work["simulations"], cpu_seconds, gpu_seconds)


def benchmark_study(run_count):
    """The CPU is not measured, because it would take many minutes."""
    with tempfile.TemporaryDirectory() as directory:
        study_path = Path(directory, "study.toml")
        study_path.write_text(f"seeds = {run_count}{STUDY}")
        result, seconds = time_call(paretoshop.study, study_path, Path(directory, "out"), device="cuda", report=False)
    simulation_count = sum(run["history"]["simulations"][-1] for run in result.cases[0].runs["sms-mogp"].values())
    print_row(f"`study`, {run_count} such runs", "", f"{seconds:.0f}", "", f"{simulation_count / seconds:,.0f}")


if __name__ == "__main__":
    for device in ("cpu", "cuda"):
        paretoshop.learn(paretoshop.Scenario(jobs=50), method="sms-mogp", population=10, generations=1, device=device)
    print_header("Work", "Processor (s)", "GPU (s)", "Ratio", "Simulations a second on the GPU")
    benchmark_simulate(1000, 1)
    benchmark_simulate(2000, 16)
    benchmark_learn()
    benchmark_study(2 * count_available_cores())
