"""`auto` against `sms-mogp` at equal time, on the paper's six scenarios. Usage: learners.py [SECONDS]"""

import sys

import numpy as np
from common import print_header, print_row

import paretoshop
from paretoshop import indicators

DEFAULT_TIME_LIMIT = 60


def compare_learners():
    time_limit = float(sys.argv[1]) if sys.argv[1:] else DEFAULT_TIME_LIMIT
    print_header(
        "Scenario",
        "HV, auto",
        "HV, sms-mogp",
        "Best values, auto",
        "Best values, sms-mogp",
        "Its points that auto dominates",
    )
    for objectives in ("Fmax,WTmax", "WFmax,Tmax", "Fmean,WTmean"):
        for name in ("paper-0.85", "paper-0.95"):
            scenario = paretoshop.read(name)
            fronts = []
            for method in ("auto", "sms-mogp"):
                result = paretoshop.learn(
                    scenario, method=method, objectives=objectives, time=time_limit, test_instances=5
                )
                # Both fronts are scored on the same 50 instances, which neither run has used.
                rules = {rule.id: (rule.routing, rule.sequencing) for rule in result.learned}
                means = paretoshop.simulate(scenario, rules, instances=50, seed=1000).means().values()
                fronts.append(np.array([[values[key] for key in result.objectives] for values in means]))
            hypervolumes = (f"{indicators.hypervolume(front, np.concatenate(fronts)):.2f}" for front in fronts)
            best_values = (", ".join(f"{value:,.0f}" for value in front.min(axis=0)) for front in fronts)
            print_row(
                f"{objectives} on {name}",
                *hypervolumes,
                *best_values,
                f"{indicators.zitzler(fronts[1], fronts[0]):.0%}",
            )


if __name__ == "__main__":
    compare_learners()
