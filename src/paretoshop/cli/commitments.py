"""The commands quote and risk."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import paretoshop
from paretoshop.api.commitments import DEFAULT_RISK_RUNS
from paretoshop.api.support.commitments import build_quote_summary, build_risk_summaries, read_compared_plans
from paretoshop.cli.console import (
    print_line,
    print_notes,
    print_output_path,
    print_table,
    read_and_summarize,
    show_progress,
)
from paretoshop.cli.options import (
    ColumnMapping,
    Out,
    Report,
    Routing,
    RulesFile,
    Seed,
    Sequencing,
    Sources,
    Workers,
    resolve_rule_options,
)
from paretoshop.cli.planning import PlanName

_MAX_PRINTED_JOBS = 10


def run_quote(
    sources: Sources,
    earlier: Annotated[Path, typer.Option("--from", help="The results folder, workbook or schedule in use.")],
    now: Annotated[str, typer.Option(help="Like '2027-03-02 10:30', or a number in the shop's time.")],
    plan: PlanName = None,
    freeze: Annotated[str, typer.Option(help="The plan is fixed for so long, like '4 h'.")] = "0",
    pin: Annotated[list[str] | None, typer.Option(help="A job, or JOB:STEP, that keeps its start.")] = None,
    still_listed: Annotated[
        Literal["open", "finished"] | None,
        typer.Option(help="The status of listed orders that the plan had finished by now."),
    ] = None,
    column_mapping: ColumnMapping = None,
    seed: Seed = 1,
    out: Out = None,
    report: Report = True,
) -> None:
    """When can the orders that a plan lacks ship: without harm to others, and at the earliest?"""
    with paretoshop.results_folder(out, "quote") as output_directory:
        shop = read_and_summarize(sources, column_mapping)
        schedule = paretoshop.read_schedule(earlier, plan)
        with show_progress() as progress:
            result = paretoshop.quote(
                shop,
                schedule,
                now,
                freeze=freeze,
                pins=pin or (),
                still_listed=still_listed,
                seed=seed,
                progress=progress,
            )
        paretoshop.write(result, output_directory, report=report)
        print_line("A safe completion adds no lateness to any other order:")
        print_table(build_quote_summary(result), max_rows=len(result.quotes))
        print_notes(result.notes)
        print_output_path(output_directory.path, is_interrupted=False)


def run_risk(
    sources: Sources,
    schedule: Annotated[
        list[Path], typer.Option(help="A results folder, its workbook, or a table like schedules.csv. Repeatable.")
    ],
    plan: Annotated[
        list[str] | None, typer.Option(help="An id or a name. Repeatable. Default: the chosen plan, or else all.")
    ] = None,
    spread: Annotated[
        float | None,
        typer.Option(help="The standard deviation of durations: 0.2 means 20%. Required without breakdowns."),
    ] = None,
    runs: Annotated[int, typer.Option(help="Replays of each plan.")] = DEFAULT_RISK_RUNS,
    routing: Routing = None,
    sequencing: Sequencing = None,
    rules_file: RulesFile = None,
    column_mapping: ColumnMapping = None,
    seed: Seed = 1,
    workers: Workers = None,
    out: Out = None,
    report: Report = True,
) -> None:
    """Will a plan hold? Replay it under breakdowns and varying durations."""
    has_rules = any(option is not None for option in (routing, sequencing, rules_file))
    rules = resolve_rule_options(routing, sequencing, rules_file) if has_rules else None
    with paretoshop.results_folder(out, "risk") as output_directory:
        shop = read_and_summarize(sources, column_mapping)
        schedules = read_compared_plans(schedule, plan or ())
        with show_progress() as progress:
            result = paretoshop.risk(
                shop, schedules, spread=spread, runs=runs, rules=rules, seed=seed, workers=workers, progress=progress
            )
        paretoshop.write(result, output_directory, report=report)
        plan_table, job_table = build_risk_summaries(result)
        print_line(f"Over {runs:,} runs:")
        print_table(plan_table, max_rows=len(plan_table))
        if len(job_table) > 1:
            print_line(f"The orders most at risk in plan {next(iter(schedules))}:")
            print_table(job_table, max_rows=_MAX_PRINTED_JOBS)
        print_notes(result.notes)
        print_output_path(output_directory.path, is_interrupted=False)
