"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from paretoshop.errors import InputError, quote_value

Sources = Annotated[
    list[Path], typer.Argument(metavar="SHOP...", help="Workbooks, CSV files or folders, JSON files; or a scenario.")
]
Out = Annotated[Path | None, typer.Option(help="A new or empty folder. Default: a new one under paretoshop-runs.")]
ColumnMapping = Annotated[
    list[str] | None, typer.Option("--map", metavar="HEADER=COLUMN", help="What one of your headers means.")
]
Seed = Annotated[int, typer.Option(help="The seed of all random choices.")]
Workers = Annotated[int | None, typer.Option(help="Threads. Default: all cores.")]
Report = Annotated[bool, typer.Option("--report/--no-report", help="Also write report.html and results.xlsx.")]
Warmup = Annotated[
    int | None, typer.Option(help="Jobs that run first and do not count. Default: the scenario's, or 0.")
]
Device = Annotated[str, typer.Option(help="cpu, or cuda for an NVIDIA GPU. Results are the same.")]
MethodOptions = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="One of the method's options.")
]
Routing = Annotated[str | None, typer.Option(help="A formula, or a name such as LWIQ or ECT.")]
Sequencing = Annotated[str | None, typer.Option(help="A formula, or a name such as FIFO, SPT, EDD, WSPT or ATC.")]
RulesFile = Annotated[Path | None, typer.Option("--rules", help="A table with id, routing and sequencing columns.")]


def parse_assignments(option_name: str, assignments: list[str] | None) -> dict[str, str]:
    """Parse the NAME=VALUE arguments of a repeated option. A name may contain "="."""
    values = {}
    for assignment in assignments or ():
        name, separator, value = assignment.rpartition("=")
        if not separator:
            raise InputError(f"write {option_name} NAME=VALUE, not {quote_value(assignment)}")
        values[name] = value
    return values


def parse_method_options(assignments: list[str] | None) -> dict[str, str]:
    return parse_assignments("--set", assignments)


def resolve_rule_options(routing: str | None, sequencing: str | None, path: Path | None) -> Path | tuple[str, str]:
    if path and routing is None and sequencing is None:
        return path
    if not path and routing is not None and sequencing is not None:
        return routing, sequencing
    raise InputError("give --routing and --sequencing, or else --rules")


def describe_objectives(names: list[str]) -> str:
    return f"One to three of {', '.join(names)}."
