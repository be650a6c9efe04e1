"""The command generate."""

from pathlib import Path
from typing import Annotated, Any

import typer

import paretoshop
from paretoshop.api.examples import EXAMPLE_DIRECTORIES
from paretoshop.api.outputs import copy_example_directory
from paretoshop.cli import options
from paretoshop.cli.console import print_line
from paretoshop.errors import InputError

_KIND_HELP = (
    "template: an empty workbook, explained. orders: a random order book. routed: a random shop with routings. "
    "gear-shop, moulding-plant: an example. Or a scenario, such as paper-0.85."
)
_FEATURES_HELP = (
    "For routed: all, or a comma-separated list of setups, transport, waits, assemblies, shifts, unsplittable, "
    "services, tariff, resources, power_limit."
)
_DEFAULT_JOB_COUNT = 30
_DEFAULT_MACHINE_COUNT = 2
_DEFAULT_ROUTED_MACHINE_COUNT = 12
_DEFAULT_STEP_COUNT = 5
_MACHINES_HELP = f"Default: {_DEFAULT_MACHINE_COUNT} for orders, {_DEFAULT_ROUTED_MACHINE_COUNT} for routed."


def run_generate(
    kind: Annotated[str, typer.Argument(help=_KIND_HELP)],
    out: Annotated[Path, typer.Option(help="A new .xlsx or .json file, or a folder for CSV files.")],
    jobs: Annotated[int | None, typer.Option(help=f"For orders and routed. Default: {_DEFAULT_JOB_COUNT}.")] = None,
    machines: Annotated[int | None, typer.Option(help=_MACHINES_HELP)] = None,
    steps: Annotated[int | None, typer.Option(help=f"For routed: per job. Default: {_DEFAULT_STEP_COUNT}.")] = None,
    features: Annotated[str | None, typer.Option(help=_FEATURES_HELP)] = None,
    centre_size: Annotated[int | None, typer.Option(help="For routed: machines per work centre. Default: 3.")] = None,
    due_factor: Annotated[float | None, typer.Option(help="For routed: lead time over work. Default: 2.")] = None,
    seed: options.Seed = 1,
) -> None:
    """Write a template workbook, a random shop or an example."""
    sizes = _omit_unset(jobs=jobs, machines=machines)
    routed_options = _omit_unset(steps=steps, features=features, centre_size=centre_size, due_factor=due_factor)
    if kind == "routed":
        defaults: dict[str, Any] = {
            "jobs": _DEFAULT_JOB_COUNT,
            "machines": _DEFAULT_ROUTED_MACHINE_COUNT,
            "steps": _DEFAULT_STEP_COUNT,
        }
        paretoshop.write_shop(paretoshop.random_routed_shop(**defaults | sizes | routed_options, seed=seed), out)
    elif routed_options:
        raise InputError("--steps, --features, --centre-size and --due-factor are for routed")
    elif kind == "orders":
        defaults = {"jobs": _DEFAULT_JOB_COUNT, "machines": _DEFAULT_MACHINE_COUNT}
        paretoshop.write_shop(paretoshop.random_order_book(**defaults | sizes, seed=seed), out)
    elif sizes:
        raise InputError("--jobs and --machines are for orders and routed; a scenario has its own sizes")
    elif kind in EXAMPLE_DIRECTORIES and not out.suffix:
        copy_example_directory(kind, out)
    elif kind == "template":
        paretoshop.write_template(out)
    else:
        paretoshop.write_shop(paretoshop.read(kind), out, seed=seed)
    print_line(f"Saved {out}")


def _omit_unset(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
