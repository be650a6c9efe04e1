"""`auto` with and without the urgency terminals, on one objective at a time, at about equal processor time."""

from dataclasses import replace

from common import print_header, print_row

import paretoshop
from paretoshop.simulation.terminals import URGENCY_TERMINALS

GENERATIONS = 5
JOB_COUNT = 1000
CASES = [
    ("paper-0.95", "Fmax"),
    ("paper-0.95", "WTmean"),
    ("machining-shop", "Tmax"),
    ("machining-shop", "WTmean"),
]


def compare_terminal_sets():
    print_header("Scenario", "Objective", "Without", "With", "Gain")
    for name, objective in CASES:
        scenario = replace(paretoshop.read(name), jobs=JOB_COUNT, warmup=JOB_COUNT // 10)
        options = {"objectives": objective, "population": 160, "test_instances": 30}
        result = paretoshop.learn(scenario, generations=GENERATIONS, **options)
        terminals = [terminal for terminal in result.run.settings["terminals"] if terminal not in URGENCY_TERMINALS]
        baseline = paretoshop.learn(scenario, generations=2 * GENERATIONS, terminals=terminals, **options)
        value, baseline_value = result.points[0, 0], baseline.points[0, 0]
        gain = f"{1 - value / baseline_value:.1%}"
        print_row(f"`{name}`", f"`{objective}`", f"{baseline_value:,.1f}", f"{value:,.1f}", gain)


if __name__ == "__main__":
    compare_terminal_sets()
