"""The command for the web page."""

import os
from pathlib import Path
from typing import Annotated

import typer

from paretoshop.cli.console import print_line
from paretoshop.cli.options import Workers
from paretoshop.errors import require_extra, require_range


def run_serve(
    port: Annotated[int, typer.Option(help="0 selects a free port.")] = 8000,
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs a token: PARETOSHOP_TOKEN, or a new one.")
    ] = "127.0.0.1",
    data_directory: Annotated[Path, typer.Option("--folder", help="Where uploads and runs are kept.")] = Path(
        "paretoshop-server"
    ),
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name by which browsers reach the server.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Plan, re-plan, learn and dispatch in a browser, or over HTTP."""
    require_extra("web", "fastapi", "uvicorn")
    require_range("port", port, 0, 65535)
    from paretoshop.web.server import run_server

    run_server(
        data_directory,
        host=host,
        port=port,
        configured_token=os.environ.get("PARETOSHOP_TOKEN") or None,
        allowed_hosts=allow_host or (),
        workers=workers,
        on_listening=lambda url: print_line(f"Open {url} (Ctrl-C stops the server)"),
    )
