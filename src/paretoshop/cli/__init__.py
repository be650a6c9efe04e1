"""The command line. It calls only the public API."""

import gc
import os
import sys
from typing import Annotated

import typer

from paretoshop.cli import analysis, commitments, demo, examples, planning, rules, server, studies
from paretoshop.cli.console import ExitCode, print_error
from paretoshop.errors import InputError

# A large table is a million small lists, and scanning them for cycles at the default threshold costs seconds.
_GC_ALLOCATION_THRESHOLD = 100_000

app = typer.Typer(
    help="Pareto fronts of production plans and of dispatching rules. Start with: paretoshop demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("demo")(demo.run_demo)
app.command("generate")(examples.run_generate)
app.command("plan")(planning.run_plan)
app.command("replan")(planning.run_replan)
app.command("check")(planning.run_check)
app.command("handout")(planning.run_handout)
app.command("explain")(analysis.run_explain)
app.command("compare")(analysis.run_compare)
app.command("quote")(commitments.run_quote)
app.command("risk")(commitments.run_risk)
app.command("learn", cls=rules.LearnCommand)(rules.run_learn)
app.command("simulate")(rules.run_simulate)
app.command("study")(studies.run_study)
app.command("serve")(server.run_serve)
app.command("rules")(rules.run_rules)
app.command("q-table")(planning.run_q_table)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(version("paretoshop"))
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True)] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(_GC_ALLOCATION_THRESHOLD)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="paretoshop")
    except InputError as error:
        print_error(str(error))
        sys.exit(ExitCode.INVALID_INPUT)
    except OSError as error:
        print_error(f"{error.filename}: {error.strerror}")
        sys.exit(ExitCode.FAILURE)
    except MemoryError:
        print_error("out of memory")
        sys.exit(ExitCode.FAILURE)
    except SystemExit as exit_request:
        if exit_request.code == ExitCode.INTERRUPTED:  # a normal exit would join a thread that is still compiling
            sys.stdout.flush()
            os._exit(ExitCode.INTERRUPTED)
        raise
    finally:
        gc.freeze()  # skips the final collection of all the objects of Numba
