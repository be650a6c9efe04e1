"""The command demo."""

import subprocess
import sys
from pathlib import Path

import paretoshop
from paretoshop.cli import options
from paretoshop.cli.console import print_line, print_output_path, read_and_summarize, show_progress
from paretoshop.cli.planning import save_plans
from paretoshop.cli.rules import print_rule_front

_LEARN_OBJECTIVES = "WTmean,energy"
_PLAN_OBJECTIVES = "tardiness,cost"
_LEARN_SECONDS = 4
_PLAN_SECONDS = 2
_BREAKDOWN_TIME = "2027-03-02 09:00"  # as in breakdown.csv; also the time of Tuesday's export
_PRECOMPILATION_SCRIPT = f"""
import paretoshop
paretoshop.plan(paretoshop.read("gear-shop"), objectives="{_PLAN_OBJECTIVES}", evaluations=1).baseline.late_jobs()
"""


def run_demo(seed: options.Seed = 1, workers: options.Workers = None, out: options.Out = None) -> None:
    """Learn dispatching rules, plan a week in a gear shop, and re-plan it after a breakdown."""
    # On a first run, the planner compiles on a second core while the rules are learned on the first.
    with (
        paretoshop.results_folder(out, "demo") as output_directory,
        subprocess.Popen([sys.executable, "-c", _PRECOMPILATION_SCRIPT], stderr=subprocess.DEVNULL) as compiler_process,
    ):
        _, scenario_path = paretoshop.write_examples(output_directory.path)
        _learn_rules(scenario_path, output_directory.path, seed, workers)
        if compiler_process.poll() is None:
            with show_progress() as progress:
                progress(paretoshop.Progress("Compiling for this computer (first run only)", None))
                compiler_process.wait()
        plan = _plan_week(output_directory.path, seed, workers)
        _replan_after_breakdown(plan, output_directory.path, seed, workers)


def _learn_rules(scenario_path: Path, demo_directory: Path, seed: int, workers: int | None) -> None:
    print_line(f"1. Rules for a live machining shop: paretoshop learn {scenario_path} --objectives {_LEARN_OBJECTIVES}")
    shop = read_and_summarize([scenario_path])
    with show_progress() as progress:
        rules = paretoshop.learn(
            shop, objectives=_LEARN_OBJECTIVES, time=_LEARN_SECONDS, seed=seed, workers=workers, progress=progress
        )
    print_rule_front(rules)
    print_output_path(paretoshop.write(rules, demo_directory / "learn"), rules.run.interrupted)


def _plan_week(demo_directory: Path, seed: int, workers: int | None) -> paretoshop.ScoredPlan:
    """Return the plan whose work lists were written."""
    sources = [demo_directory / "gear-shop" / name for name in ("plant", "monday.csv")]
    print_line(
        f"\n2. Late hours against the power bill, in a gear shop: "
        f"paretoshop plan {' '.join(map(str, sources))} --objectives {_PLAN_OBJECTIVES}"
    )
    shop = read_and_summarize(sources)
    with show_progress() as progress:
        plans = paretoshop.plan(
            shop, objectives=_PLAN_OBJECTIVES, time=_PLAN_SECONDS, seed=seed, workers=workers, progress=progress
        )
    with paretoshop.results_folder(demo_directory / "plan") as plan_directory:
        save_plans(plans, plan_directory)
    print_line(f"The work lists are in {demo_directory / 'plan' / 'results.xlsx'}")
    return plans.pick()


def _replan_after_breakdown(plan: paretoshop.ScoredPlan, demo_directory: Path, seed: int, workers: int | None) -> None:
    sources = [demo_directory / "gear-shop" / name for name in ("plant", "tuesday.csv", "breakdown.csv")]
    print_line(
        f"\n3. On Tuesday a lathe breaks down: paretoshop replan {' '.join(map(str, sources))} "
        f'--from {demo_directory / "plan" / "results.xlsx"} --now "{_BREAKDOWN_TIME}"'
    )
    shop = read_and_summarize(sources)
    with show_progress() as progress:
        plans = paretoshop.replan(
            shop, plan.schedule, _BREAKDOWN_TIME, time=_PLAN_SECONDS, seed=seed, workers=workers, progress=progress
        )
    with paretoshop.results_folder(demo_directory / "replan") as replan_directory:
        save_plans(plans, replan_directory)
