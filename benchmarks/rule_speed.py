"""The simulator and a complete learning run against DEAP with a plain Python simulator, and their scaling."""

import dataclasses

import numpy as np
from common import measure_seconds, print_header, print_row
from peers import deap_gp

import paretoshop
from paretoshop.runtime.execution_context import count_available_cores

PAPER_SCENARIO = paretoshop.read("paper-0.85")
WARMUP = 1000
REPEAT_COUNT = 3
ROUTING = (
    "max(WIQ - min(MWT, 0), TRANT) + PT + TRANT * (NOR + W) / (NOR + W + W) + NIQ * PT / (W + NPT) + min(WIQ, PT * W)"
)
SEQUENCING = (
    "(PT * WKR / W + max(SLACK, rDD - WKR * W)) / (TIS + OWT + PT) + min(PT / W, NPT + PT) - TIS * W / (NOR + PT + W)"
)


def measure_simulation(scenario, pair_count, workers=1):
    """Return the seconds for each simulation, and the objective values."""
    shop = scenario.draw()
    rules = {str(index): (ROUTING, SEQUENCING) for index in range(pair_count)}
    results = [paretoshop.simulate(shop, rules, warmup=WARMUP, workers=workers) for _ in range(REPEAT_COUNT)]
    return min(result.run.work["seconds"] for result in results) / pair_count, results[0].means()["0"]


def benchmark_simulator():
    compiled_seconds, expected = measure_simulation(PAPER_SCENARIO, 200)
    # These rules never divide by zero, so Python can evaluate them without protected division.
    functions = [eval(f"lambda {', '.join(deap_gp.TERMINALS)}: {formula}") for formula in (ROUTING, SEQUENCING)]
    arguments = (*deap_gp.convert_shop(PAPER_SCENARIO.draw()), *functions, WARMUP)
    np.testing.assert_allclose(deap_gp.simulate_rules(*arguments), [expected["Fmax"], expected["WTmax"]])
    python_seconds = min(measure_seconds(deap_gp.simulate_rules, *arguments) for _ in range(REPEAT_COUNT))
    print_header("One simulation", "Time (ms)", "Relative to the first row")
    for name, seconds in {
        "6,000 jobs, 10 machines": compiled_seconds,
        "the same in plain Python": python_seconds,
        "the same, on each of two workers": measure_simulation(PAPER_SCENARIO, 400, workers=2)[0],
        "60,000 jobs": measure_simulation(dataclasses.replace(PAPER_SCENARIO, jobs=60_000), 30)[0],
        "100 machines, at the same load": measure_simulation(
            dataclasses.replace(PAPER_SCENARIO, machines=100, mean_gap=3.6), 100
        )[0],
    }.items():
        print_row(name, f"{1e3 * seconds:.1f}", f"{seconds / compiled_seconds:.2f}")


def benchmark_learning(population_size=100, generations=5):
    settings = {"method": "nsgp2", "population": population_size, "generations": generations, "test_instances": 1}
    compiled_seconds = measure_seconds(paretoshop.learn, PAPER_SCENARIO, **settings)
    deap_seconds = measure_seconds(
        deap_gp.learn_rules, PAPER_SCENARIO, population_size, generations, count_available_cores()
    )
    print_header("NSGP-II on paper-0.85", "paretoshop (s)", "DEAP (s)", "Ratio")
    print_row(
        f"{population_size} × {generations}",
        f"{compiled_seconds:.2f}",
        f"{deap_seconds:.1f}",
        f"{deap_seconds / compiled_seconds:.0f}",
    )


if __name__ == "__main__":
    benchmark_simulator()
    print()
    benchmark_learning()
