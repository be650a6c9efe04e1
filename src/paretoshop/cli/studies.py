"""The command for studies."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import paretoshop
from paretoshop.cli import options
from paretoshop.cli.console import ExitCode, print_line, print_output_path, print_table, show_progress


def run_study(
    source: Annotated[
        Path, typer.Argument(metavar="STUDY", help="A TOML file, q-mosa, q-mosa-stagnation, q-mosa-large or sms-mogp.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The same folder resumes. Default: paretoshop-runs/study-NAME.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="The study's reduced form.")] = False,
    seeds: Annotated[int | None, typer.Option(help="Runs of each method on each case.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Like generations=20.")
    ] = None,
    holm: Annotated[bool, typer.Option("--holm", help="Correct for the number of tests.")] = False,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler.")] = None,
    worker_timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="Stop if the scheduler has no worker for this long.")
    ] = 30,
    workers: options.Workers = None,
    device: options.Device = "cpu",
    report: Annotated[bool, typer.Option("--report/--no-report", help="Also write report.html.")] = True,
) -> None:
    """Compare methods over cases and seeds, or reproduce one of the two papers."""
    # These log tracebacks when the scheduler disconnects, which the study reports in one line.
    for logger_name in ("distributed.batched", "distributed.client"):
        logging.getLogger(logger_name).disabled = True
    try:
        with show_progress() as progress:
            result = paretoshop.study(
                source,
                out,
                quick=quick,
                seeds=seeds,
                settings=options.parse_method_options(settings),
                holm=holm,
                workers=workers,
                scheduler=scheduler,
                worker_timeout=worker_timeout,
                device=device,
                report=report,
                progress=progress,
            )
    except KeyboardInterrupt:
        print_line("Interrupted. Every finished run is kept, and the same command resumes the study.")
        raise typer.Exit(ExitCode.INTERRUPTED) from None
    from paretoshop.studies.metrics import METRICS

    comparisons = {"": result} | {f", {name}": comparison for name, comparison in result.apart.items()}
    for title_suffix, comparison in comparisons.items():
        for name in comparison.study.design.tabulated_metric_names:
            print_line(f"{METRICS[name].title}{title_suffix}:")
            print_table(comparison.table(name))
    print_line("\n".join(result.legend))
    print_output_path(result.output_directory, is_interrupted=False)
