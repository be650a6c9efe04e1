"""The commands for dispatching rules: learn, simulate and rules."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

import paretoshop
from paretoshop.api.support.display import build_log_summary, build_rule_summary, list_rule_sentences
from paretoshop.api.support.files import write_new_file
from paretoshop.api.support.objectives import (
    DEFAULT_OBJECTIVES_BY_COMMAND,
    LEARN_OBJECTIVES_WITHOUT_DUE_DATES,
    list_simulation_objectives,
)
from paretoshop.cli import options
from paretoshop.cli.console import (
    print_line,
    print_notes,
    print_output_path,
    print_paragraph,
    print_table,
    read_and_summarize,
    show_progress,
)

_DEFAULT_OBJECTIVES_HELP = (
    f"Default: {','.join(DEFAULT_OBJECTIVES_BY_COMMAND['learn'])}, "
    f"or without due dates {','.join(LEARN_OBJECTIVES_WITHOUT_DUE_DATES)}."
)
_MAX_RULE_CHARACTERS = 45


class LearnCommand(TyperCommand):
    """Lists the objectives only when its help is displayed, because the simulation registry imports Numba."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        for parameter in self.params:
            if isinstance(parameter, TyperOption) and parameter.name == "objectives":
                parameter.help = (
                    f"{options.describe_objectives(list_simulation_objectives())} {_DEFAULT_OBJECTIVES_HELP}"
                )
        super().format_help(ctx, formatter)


def run_learn(
    sources: options.Sources,
    method: Annotated[str, typer.Option(help="auto, sms-mogp, nsgp2, spgp2 or mogpd.")] = "auto",
    objectives: Annotated[str | None, typer.Option()] = None,
    population: Annotated[int | None, typer.Option(help="Default: 320 for auto, else 1000.")] = None,
    generations: Annotated[int | None, typer.Option(help="Repeats exactly. Default: 50, but not for auto.")] = None,
    time: Annotated[float | None, typer.Option(help="Seconds, the test included. Default for auto: 60.")] = None,
    warmup: options.Warmup = None,
    test_instances: Annotated[int | None, typer.Option(help="Default: 50, or as many as --time allows.")] = None,
    holdout: Annotated[
        float | None, typer.Option(help="Share of an order history kept for the test. Default: 0.25.")
    ] = None,
    terminals: Annotated[str | None, typer.Option(help="Names joined by commas; paper and auto name sets.")] = None,
    start: Annotated[Path | None, typer.Option(help="A table of rules for the first population.")] = None,
    frequencies: Annotated[
        Path | None, typer.Option(help="An earlier history.csv, whose terminal frequencies draw the first trees.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Resume the run in --out, given the same options.")] = False,
    method_options: options.MethodOptions = None,
    column_mapping: options.ColumnMapping = None,
    device: options.Device = "cpu",
    seed: options.Seed = 1,
    workers: options.Workers = None,
    out: options.Out = None,
    report: options.Report = True,
) -> None:
    """From a job shop to a front of routing and sequencing rules."""
    with paretoshop.results_folder(out, "learn", resume=resume) as output_directory:
        shop = read_and_summarize(sources, column_mapping)
        with show_progress() as progress:
            result = paretoshop.learn(
                shop,
                method=method,
                objectives=objectives,
                population=population,
                generations=generations,
                time=time,
                warmup=warmup,
                test_instances=test_instances,
                terminals=terminals,
                start=start,
                frequencies=frequencies,
                options=options.parse_method_options(method_options),
                holdout=holdout,
                checkpoint=output_directory.checkpoint,
                seed=seed,
                workers=workers,
                device=device,
                progress=progress,
            )
        paretoshop.write(result, output_directory, report=report and not result.run.interrupted)
    print_rule_front(result)
    print_notes(result.notes)
    print_output_path(output_directory.path, result.run.interrupted)


def print_rule_front(result: paretoshop.LearnResult) -> None:
    print_line()
    for paragraph in list_rule_sentences(result):
        print_paragraph(paragraph)
    print_line()
    _print_log_table(result)
    title = f"The front after {len(result.history):,} generations"
    print_line(f"{title}, and the best classic rules:" if result.baselines else f"{title}:")
    table = [[_truncate_cell(cell) for cell in row] for row in build_rule_summary(result)]
    print_table(table, max_rows=len(table))
    if rule := result.recommended:
        print_line(
            f"Under the recommended pair, machines are busy {rule.values['utilisation']:.0%} of their open time."
        )


def _print_log_table(result: paretoshop.LearnResult | paretoshop.SimulationResult) -> None:
    if table := build_log_summary(result):
        print_table(table)


def _truncate_cell(cell: Any) -> Any:
    if isinstance(cell, str) and len(cell) > _MAX_RULE_CHARACTERS:
        return cell[: _MAX_RULE_CHARACTERS - len("...")] + "..."
    return cell


def run_simulate(
    sources: options.Sources,
    routing: options.Routing = None,
    sequencing: options.Sequencing = None,
    rules: options.RulesFile = None,
    warmup: options.Warmup = None,
    instances: Annotated[int, typer.Option(help="How many to draw from a scenario, or with other breakdowns.")] = 1,
    column_mapping: options.ColumnMapping = None,
    device: options.Device = "cpu",
    seed: options.Seed = 1,
    workers: options.Workers = None,
    out: options.Out = None,
    report: options.Report = True,
) -> None:
    """Run routing and sequencing rules on a job shop."""
    rule_source = options.resolve_rule_options(routing, sequencing, rules)
    with paretoshop.results_folder(out, "simulate") as output_directory:
        shop = read_and_summarize(sources, column_mapping)
        with show_progress() as progress:
            result = paretoshop.simulate(
                shop,
                rule_source,
                warmup=warmup,
                instances=instances,
                seed=seed,
                workers=workers,
                device=device,
                progress=progress,
            )
        paretoshop.write(result, output_directory, report=report and not result.run.interrupted)
    print_table([("id", *result.columns), *((name, *means.values()) for name, means in result.means().items())])
    if result.log_comparison:
        print_paragraph(result.log_comparison.summary)
    _print_log_table(result)
    print_notes(result.notes)
    print_output_path(output_directory.path, result.run.interrupted)


def run_rules(
    rules: Annotated[Path | None, typer.Argument(help="A table of rules, such as the front.csv of learn.")] = None,
    routing: options.Routing = None,
    sequencing: options.Sequencing = None,
    id: Annotated[str | None, typer.Option(help="Which rule pair of the table.")] = None,
    form: Annotated[str, typer.Option("--as", help="text, python, excel, latex or svg.")] = "text",
    shop: Annotated[list[Path] | None, typer.Option(help="Also report which terminals drive decisions here.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new file. Default: standard output.")] = None,
    seed: options.Seed = 1,
) -> None:
    """Simplify, draw or export a rule pair."""
    rule_source = options.resolve_rule_options(routing, sequencing, rules)
    text = paretoshop.export_rules(rule_source, form, id=id)
    if out:
        write_new_file(out, text)
    else:
        print(text, end="")
    if shop:
        for rule_kind, shares in paretoshop.drivers(paretoshop.read(*shop), rule_source, id=id, seed=seed).items():
            terminals = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
            print_line(f"{rule_kind} is driven by {terminals or 'nothing'}")
