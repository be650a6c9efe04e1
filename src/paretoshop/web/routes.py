"""The HTTP API. FastAPI derives the OpenAPI summaries from the names of these functions."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Path, Request, Response
from fastapi.responses import FileResponse

import paretoshop
from paretoshop.api.support.dispatching import Event, list_latest_events, process_event
from paretoshop.api.support.tables import build_mapping_workbook, list_table_columns
from paretoshop.errors import quote_value
from paretoshop.web import messages, plants, shops
from paretoshop.web.dispatchers import DispatcherPool
from paretoshop.web.handouts import EDITED_PLAN_FILE, import_edited_plan
from paretoshop.web.media_types import get_media_type
from paretoshop.web.models import (
    DispatcherAnswer,
    DispatcherEvent,
    DispatcherRequest,
    EditedPlan,
    ErrorResponse,
    ReadOptions,
    RunDetails,
    RunRequest,
    RunView,
    ShopRequest,
    ShopView,
    UnreadableRun,
)
from paretoshop.web.responses import Upload, create_download_response
from paretoshop.web.run_details import read_details
from paretoshop.web.run_queue import RunQueue
from paretoshop.web.security import TOKEN_COOKIE
from paretoshop.web.store import EntryStore, HttpError, delete_entry, validate_file_name

# A report is self-contained, so it may fetch nothing. Bokeh requires 'unsafe-eval'.
_REPORT_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:; "
    "frame-ancestors 'self'"
)
# Hides the hints for the command line, also in stored reports.
_REPORT_STYLE = "<style>#handout, .command-line, :has(> .explain-command) { display: none !important }</style>"
_RuleId = Annotated[str, Path(pattern=r"^[A-Z0-9 +]+$")]  # safe in the name of a download
_RULE_FILE_SUFFIXES = {"text": "txt", "python": "py", "excel": "txt", "latex": "tex", "svg": "svg"}
_MAX_LISTED_EVENTS = 200


def create_shop_router(store: EntryStore, token: str | None) -> APIRouter:
    router = APIRouter(tags=["shops"])

    @router.post("/session", status_code=204)
    def set_token_cookie(request: Request, response: Response) -> None:
        if token:
            is_https = request.url.scheme == "https"
            response.set_cookie(TOKEN_COOKIE, token, httponly=True, samesite="strict", secure=is_https)

    @router.get("/tables")
    def list_tables() -> dict[str, list[str]]:
        """The columns of each table."""
        return list_table_columns()

    @router.post("/shops", status_code=201)
    def create_shop(request: ShopRequest) -> ShopView:
        directory = store.create_entry_directory("shops")
        shops.initialize_shop(directory, request.example)
        return shops.build_shop_view(store, directory)

    @router.get("/shops/{shop}")
    def get_shop(shop: str) -> ShopView:
        """How the shop's files are read."""
        return shops.build_shop_view(store, store.find_entry("shops", shop))

    @router.delete("/shops/{shop}", status_code=204)
    def delete_shop(shop: str) -> None:
        delete_entry(store.find_entry("shops", shop))

    @router.put("/shops/{shop}/files/{name}", status_code=204)
    def upload_file(shop: str, name: str, content: Upload) -> None:
        """Replaces any file of the same name."""
        directory = store.find_entry("shops", shop)
        shops.require_upload_capacity(store, shops.list_file_names(directory), name, content)
        with plants.get_lock(directory):
            shops.add_file(directory, validate_file_name(name), content)

    @router.delete("/shops/{shop}/files/{name}", status_code=204)
    def delete_file(shop: str, name: str) -> None:
        directory = store.find_entry("shops", shop)
        with plants.get_lock(directory):
            shops.remove_file(directory, validate_file_name(name))

    @router.put("/shops/{shop}/choices")
    def set_read_options(shop: str, choices: ReadOptions) -> ShopView:
        """Sets the column mapping and the settings."""
        directory = store.find_entry("shops", shop)
        with plants.get_lock(directory):
            shops.set_read_options(directory, choices)
        return shops.build_shop_view(store, directory)

    @router.get("/shops/{shop}/columns.xlsx", response_class=Response)
    def download_read_options(shop: str) -> Response:
        """The column mapping and the settings, as a workbook to upload with later files."""
        options = shops.export_read_options(store.find_entry("shops", shop))
        rows = [(row.sheet, row.header, row.means) for row in options.columns]
        return create_download_response(build_mapping_workbook(rows, options.settings), "columns.xlsx")

    return router


def create_run_router(store: EntryStore, run_queue: RunQueue) -> APIRouter:
    router = APIRouter(prefix="/runs", tags=["runs"])

    @router.post("", status_code=202)
    def submit_run(
        request: RunRequest, idempotency_key: Annotated[str | None, Header(max_length=200)] = None
    ) -> RunView:
        return run_queue.submit_run(request, idempotency_key)

    @router.get("")
    def list_latest_runs() -> list[RunView | UnreadableRun]:
        return run_queue.list_latest_runs()

    @router.get("/{run}")
    def get_run(run: str) -> RunView:
        return run_queue.get_run(run)

    @router.post("/{run}/cancel")
    def cancel_run(run: str) -> RunView:
        """The run keeps the front that it has found."""
        return run_queue.cancel_run(run)

    @router.delete("/{run}", status_code=204)
    def delete_run(run: str) -> None:
        run_queue.delete_run(run)

    @router.put(f"/{{run}}/files/{EDITED_PLAN_FILE}")
    def upload_edited_plan(run: str, content: Upload) -> EditedPlan:
        return import_edited_plan(run_queue.find_run_with_plans(run), content)

    @router.get(f"/{{run}}/files/{EDITED_PLAN_FILE}", response_class=Response)
    def download_edited_plan(run: str) -> Response:
        """The edited plan with its work lists."""
        path = run_queue.find_run_with_plans(run) / EDITED_PLAN_FILE
        if not path.exists():
            raise HttpError(404, f"no edited plan has been handed in for run {run}")
        # Streaming would keep the file open, and on Windows that blocks the next upload from replacing it.
        return create_download_response(path.read_bytes(), f"{run}-{EDITED_PLAN_FILE}")

    @router.get("/{run}/files/{name}", response_class=FileResponse)
    def download_result_file(run: str, name: str) -> Response:
        if name not in run_queue.get_run(run).files:
            raise HttpError(404, f"run {run} has no file {quote_value(name)}")
        path = store.find_entry("runs", run) / "results" / name
        if name == "report.html":
            headers = {"content-security-policy": _REPORT_CONTENT_SECURITY_POLICY}
            html = messages.remove_server_paths(path.read_text(encoding="utf-8"), str(store.root)) + _REPORT_STYLE
            return Response(html, media_type=get_media_type(name), headers=headers)
        return FileResponse(path, media_type=get_media_type(name), filename=name)

    @router.get("/{run}/details")
    def get_run_details(run: str) -> RunDetails:
        """Every plan of a finished run, or the tables of its answer."""
        return read_details(run_queue.get_run(run), store.find_entry("runs", run))

    @router.get("/{run}/rules/{rule}", response_class=Response)
    def download_rules(
        run: str, rule: _RuleId, form: Literal["text", "python", "excel", "latex", "svg"] = "text"
    ) -> Response:
        view = run_queue.get_run(run)
        if view.request.command != "learn" or "front.csv" not in view.files:
            raise HttpError(404, f"run {run} has no rules")
        file_name = "front.csv" if rule.isdecimal() else "classic.csv"
        text = paretoshop.export_rules(store.find_entry("runs", run) / "results" / file_name, form, id=rule)
        return create_download_response(text, f"rules-{rule}.{_RULE_FILE_SUFFIXES[form]}")

    return router


def create_dispatcher_router(pool: DispatcherPool) -> APIRouter:
    router = APIRouter(prefix="/dispatchers", tags=["live dispatching"])

    @router.post("/{dispatcher}/events")
    def send_event(dispatcher: str, event: Event) -> DispatcherAnswer:
        return DispatcherAnswer(**process_event(pool.get_dispatcher(dispatcher), event))

    @router.get("/{dispatcher}/events")
    def list_events(dispatcher: str) -> list[DispatcherEvent]:
        """The latest events that are in effect, newest first."""
        records = list_latest_events(pool.get_dispatcher(dispatcher), _MAX_LISTED_EVENTS)
        return [DispatcherEvent(**record) for record in records]

    @router.delete("/{dispatcher}/events/{number}", status_code=204)
    def withdraw_event(dispatcher: str, number: int) -> None:
        pool.get_dispatcher(dispatcher).withdraw(number)

    @router.post("", status_code=201)
    def create_dispatcher(request: DispatcherRequest) -> dict[str, str]:
        return {"id": pool.create_dispatcher(request)}

    @router.get("")
    def list_dispatchers() -> dict[str, DispatcherRequest | ErrorResponse]:
        return pool.list_dispatchers()

    @router.get("/{dispatcher}")
    def get_dispatcher_state(dispatcher: str) -> dict[str, Any]:
        return pool.get_dispatcher(dispatcher).state()

    @router.delete("/{dispatcher}", status_code=204)
    def delete_dispatcher(dispatcher: str) -> None:
        pool.delete_dispatcher(dispatcher)

    return router
