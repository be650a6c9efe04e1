"""Console output. Results go to standard output, and progress and errors to standard error."""

import contextlib
import enum
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import typer

import paretoshop
from paretoshop.api.support.display import DisplayTable, format_cells
from paretoshop.cli.options import parse_assignments

type ProgressCallback = Callable[[paretoshop.Progress], None]

_DEFAULT_MAX_ROWS = 30
_CONTROL_CHARACTER = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class ExitCode(enum.IntEnum):
    FAILURE = 1
    INVALID_INPUT = 2
    INTERRUPTED = 130


def _replace_control_characters(text: str) -> str:
    """Names come from users' files, and must not inject terminal escape sequences."""
    return _CONTROL_CHARACTER.sub("?", text)


def print_line(text: str = "") -> None:
    print(_replace_control_characters(text), flush=True)


def print_paragraph(text: str) -> None:
    """Wrap `text` between words on a terminal. Redirected output keeps it on one line."""
    print_line(textwrap.fill(text, shutil.get_terminal_size().columns) if sys.stdout.isatty() else text)


def print_error(text: str) -> None:
    for line in _replace_control_characters(text).splitlines():
        print(f"error: {line}", file=sys.stderr)


def print_table(table: DisplayTable, max_rows: int = _DEFAULT_MAX_ROWS) -> None:
    """Print the header and up to `max_rows` further rows. Columns that end in a float are right-aligned."""
    rows = format_cells(table[: max_rows + 1])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligners = [str.rjust if isinstance(cell, float) else str.ljust for cell in table[-1]]
    for row in rows:
        cells = (align(text, width) for text, width, align in zip(row, widths, aligners, strict=True))
        print_line("  " + "  ".join(cells).rstrip())
    if omitted_count := len(table) - len(rows):
        print_line(f"  ... and {omitted_count:,} more")


def print_notes(notes: Sequence[str]) -> None:
    for note in notes:
        print_line(f"  note: {note}")


def read_and_summarize(
    sources: Sequence[Path], column_mapping: list[str] | None = None
) -> paretoshop.Shop | paretoshop.Scenario:
    shop = paretoshop.read(*sources, columns=parse_assignments("--map", column_mapping))
    # --now or an earlier plan replaces this provisional time 0.
    summary = re.sub(r" from [^;(]* \(now\)", "", shop.input_summary, count=1)
    print_line(f"Read {shop}.\n{summary}")
    print_notes(shop.notes)
    return shop


def print_output_path(output_directory: Path, is_interrupted: bool) -> None:
    """Also exit with `ExitCode.INTERRUPTED` if the run was interrupted."""
    message = f"Saved in {output_directory}"
    if (report_path := output_directory / "report.html").exists():
        message += f"; open {report_path}"
    if is_interrupted:
        print_line(f"Interrupted. {message}")
        raise typer.Exit(ExitCode.INTERRUPTED)
    print_line(message)


def show_progress() -> contextlib.AbstractContextManager[ProgressCallback]:
    """Provide a `progress` callback that draws a bar, or without a terminal prints one line for each stage."""
    return _open_progress_bar() if sys.stderr.isatty() else contextlib.nullcontext(_create_stage_printer())


def _create_stage_printer() -> ProgressCallback:
    printed_stages: set[str] = set()

    def print_stage(progress: paretoshop.Progress) -> None:
        if progress.stage not in printed_stages:
            printed_stages.add(progress.stage)
            print(f"{progress.stage}...", file=sys.stderr, flush=True)

    return print_stage


@contextlib.contextmanager
def _open_progress_bar() -> Iterator[ProgressCallback]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TimeRemainingColumn(compact=True),
        TextColumn("{task.fields[detail]}"),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=5,
    )
    current_stage = None

    def update_bar(progress: paretoshop.Progress) -> None:
        nonlocal current_stage
        if progress.stage != current_stage:
            current_stage = progress.stage
            for task_id in bar.task_ids:
                bar.remove_task(task_id)
            bar.add_task(progress.stage, total=None if progress.done is None else 1.0, detail="")
        bar.update(bar.task_ids[0], completed=progress.done, detail=progress.detail)

    with bar:
        yield update_bar
