"""The commands explain and compare."""

from pathlib import Path
from typing import Annotated

import typer

import paretoshop
from paretoshop.api.support import analysis
from paretoshop.cli.console import (
    print_line,
    print_notes,
    print_output_path,
    print_table,
    read_and_summarize,
    show_progress,
)
from paretoshop.cli.options import ColumnMapping, Out, Report, Seed, Sources, Workers, parse_assignments
from paretoshop.cli.planning import Evaluations, PlanName, PlanObjectives, PlanStart
from paretoshop.errors import InputError, quote_value


def run_explain(
    sources: Sources,
    schedule: Annotated[Path, typer.Option(help="A results folder, its workbook, or a table like schedules.csv.")],
    plan: PlanName = None,
    job: Annotated[list[str] | None, typer.Option(help="Show this order's steps instead. Repeatable.")] = None,
    late: Annotated[bool, typer.Option("--late", help="List every late order with its reason instead.")] = False,
    by: Annotated[str | None, typer.Option(help="The period of the loads: day, week or a length.")] = None,
    column_mapping: ColumnMapping = None,
    seed: Seed = 1,
) -> None:
    """What is the bottleneck of a plan, and where is an order?"""
    shop = read_and_summarize(sources, column_mapping)
    scored_plan = paretoshop.explain(shop, paretoshop.read_schedule(schedule, plan), seed=seed)
    sections = analysis.build_order_summaries(scored_plan, job) if job else []
    if late:
        late_orders = analysis.build_late_order_summary(scored_plan)
        sections.append((f"Late orders: {len(late_orders) - 1 or 'none'}", late_orders))
    if by or not sections:
        bottlenecks, utilisation = analysis.build_load_summaries(scored_plan, by)
        sections += [(analysis.summarize_bottleneck(scored_plan), bottlenecks), ("Load over capacity:", utilisation)]
    for title, table in sections:
        print_line(title)
        if len(table) > 1:
            print_table(table, max_rows=len(table))


def _parse_variants(arguments: list[str]) -> dict[str, list[Path]]:
    """Return the paths by variant name. An argument is NAME=PATH, or a path, whose stem is then the name."""
    paths_by_name: dict[str, list[Path]] = {}
    for argument in arguments:
        name, separator, path = argument.partition("=")
        if not separator or Path(argument).exists():
            name, path = Path(argument).stem, argument
            if name in paths_by_name:
                raise InputError(f"two variants are named {quote_value(name)}; write --variant NAME={argument}")
        paths_by_name.setdefault(name, []).append(Path(path))
    return paths_by_name


def run_compare(
    sources: Sources,
    variant: Annotated[
        list[str],
        typer.Option(metavar="[NAME=]PATH", help="A file or folder of changed rows. Repeatable; equal names combine."),
    ],
    objectives: PlanObjectives = None,
    time: Annotated[float | None, typer.Option(help="Seconds to search in all. Default: up to 3 a shop.")] = None,
    evaluations: Evaluations = None,
    now: PlanStart = None,
    column_mapping: ColumnMapping = None,
    seed: Seed = 1,
    workers: Workers = None,
    out: Out = None,
    report: Report = True,
) -> None:
    """Is a Saturday shift or another machine worth it? Plan a shop and its variants together."""
    paths_by_name = _parse_variants(variant)
    with paretoshop.results_folder(out, "compare") as output_directory:
        base = read_and_summarize(sources, column_mapping)
        variants = {}
        for name, paths in paths_by_name.items():
            try:
                shop = paretoshop.read(*sources, columns=parse_assignments("--map", column_mapping), changes=paths)
            except InputError as error:
                raise InputError(*(f"variant {quote_value(name)}: {text}" for text in error.problems)) from None
            print_line(f"Variant {name}: {analysis.summarize_changes(shop)}.")
            print_notes([note for note in shop.notes if note not in base.notes])
            variants[name] = shop
        with show_progress() as progress:
            result = paretoshop.compare(
                base,
                variants,
                objectives=objectives,
                time=time,
                evaluations=evaluations,
                now=now,
                seed=seed,
                workers=workers,
                progress=progress,
            )
        paretoshop.write(result, output_directory, report=report)
        label, best_plans, sentences = analysis.build_comparison_summary(result)
        print_line(f'The plan "{label}" of each shop:')
        print_table(best_plans)
        for sentence in sentences:
            print_line(sentence)
        print_notes(result.notes)
        print_output_path(output_directory.path, is_interrupted=False)
