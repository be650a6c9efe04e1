"""Creates the FastAPI application and serves it."""

import contextlib
import socket
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException

from paretoshop.errors import InputError
from paretoshop.web import plan_routes, plant_routes, routes
from paretoshop.web.dispatchers import DispatcherPool
from paretoshop.web.media_types import get_media_type
from paretoshop.web.models import ErrorResponse
from paretoshop.web.run_queue import RunQueue
from paretoshop.web.security import SecurityMiddleware, is_loopback, resolve_token
from paretoshop.web.store import EntryStore, HttpError

_STATIC_DIRECTORY = Path(__file__).parent / "static"
_MAX_VALIDATION_ERRORS = 50
_GRACEFUL_SHUTDOWN_SECONDS = 5


def create_app(
    data_directory: Path, token: str | None = None, allowed_hosts: Collection[str] = (), workers: int | None = None
) -> FastAPI:
    store = EntryStore(data_directory)
    lock = filelock.FileLock(store.root / "server.lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"{data_directory} is in use by another server") from None
    run_queue = RunQueue(store, workers)
    dispatcher_pool = DispatcherPool(store)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        run_queue.close()
        dispatcher_pool.close()
        lock.release()

    # FastAPI's documentation pages load their scripts from a CDN, so only the OpenAPI description is served.
    app = FastAPI(title="paretoshop", version=version("paretoshop"), lifespan=lifespan, docs_url=None, redoc_url=None)
    for router in (
        routes.create_dispatcher_router(dispatcher_pool),
        routes.create_shop_router(store, token),
        routes.create_run_router(store, run_queue),
        plant_routes.create_plant_router(store, run_queue),
        plan_routes.create_run_plan_router(run_queue),
        plan_routes.create_plant_plan_router(store),
    ):
        app.include_router(router, prefix="/api", responses={"4XX": {"model": ErrorResponse}})
    static_files = _list_static_files()
    for url_path, file_name in static_files.items():
        app.get(url_path, include_in_schema=False)(_create_static_endpoint(file_name))

    def handle_error(_: Request, error: Exception) -> Response:
        status, messages = _describe_error(store, error)
        # A message can quote a lone surrogate from the request, which UTF-8 cannot encode.
        return JSONResponse({"problems": [message.encode(errors="replace").decode() for message in messages]}, status)

    for error_type in (InputError, RequestValidationError, HTTPException, OSError):
        app.add_exception_handler(error_type, handle_error)
    host_names = {host.lower() for host in allowed_hosts}
    app.add_middleware(SecurityMiddleware, token=token, allowed_hosts=host_names, public_paths=set(static_files))
    return app


def _describe_error(store: EntryStore, error: Exception) -> tuple[int, list[str]]:
    """Return the HTTP status and the messages."""
    match error:
        case RequestValidationError():
            return 422, [_describe_validation_error(detail) for detail in error.errors()[:_MAX_VALIDATION_ERRORS]]
        case HTTPException():
            return error.status_code, [error.detail]
        case OSError():
            return 507, [f"the server could not access its data directory: {error.strerror}"]
        case HttpError():
            return error.status, store.format_error(error)
        case _:
            return 422, store.format_error(error)


def _describe_validation_error(detail: Mapping[str, Any]) -> str:
    if detail["type"] == "json_invalid":
        return "the request is not valid JSON"
    if field_name := ".".join(map(str, detail["loc"][1:])):
        return f"{field_name}: {detail['msg']}"
    return "the file or request is empty" if detail["type"] == "missing" else f"the request: {detail['msg']}"


def _list_static_files() -> dict[str, str]:
    """Return the relative file names by URL path."""
    paths = (path for path in _STATIC_DIRECTORY.rglob("*") if path.suffix in (".js", ".css"))
    names = (path.relative_to(_STATIC_DIRECTORY).as_posix() for path in paths)
    return {"/": "index.html"} | {f"/{name}": name for name in names}


def _create_static_endpoint(file_name: str) -> Callable[[], FileResponse]:
    return lambda: FileResponse(_STATIC_DIRECTORY / file_name, media_type=get_media_type(file_name))


def _format_url(host: str, port: int) -> str:
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}/"


def run_server(
    data_directory: Path,
    *,
    host: str,
    port: int,
    configured_token: str | None,
    allowed_hosts: Collection[str],
    workers: int | None,
    on_listening: Callable[[str], None],
) -> None:
    """Serve until interrupted. `on_listening` receives the URL of the page."""
    token = resolve_token(host, allowed_hosts, configured_token)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not is_loopback(host):
            allowed_hosts = (*allowed_hosts, host, socket.gethostname())
        app = create_app(data_directory, token, allowed_hosts, workers)
        url = _format_url(host, listener.getsockname()[1])
        if token and not configured_token:
            url += f"#token={token}"  # browsers do not send the fragment, so it appears in no log
        on_listening(url)
        config = uvicorn.Config(
            app, log_level="warning", ws="none", timeout_graceful_shutdown=_GRACEFUL_SHUTDOWN_SECONDS
        )
        uvicorn.Server(config).run([listener])
