"""The queue of runs. They execute one at a time, on all cores. After a restart, unfinished runs are queued again."""

import logging
import queue
import shutil
import threading
from pathlib import Path

from paretoshop.errors import InputError, Stop, UnconfirmedProgressError, quote_value
from paretoshop.web import shops
from paretoshop.web.models import PlanRequest, ReplanRequest, RunContext, RunRequest, RunStatus, RunView, UnreadableRun
from paretoshop.web.run_execution import execute_run
from paretoshop.web.run_inputs import copy_learned_rules, copy_plant_inputs, copy_replan_inputs
from paretoshop.web.store import EntryStore, HttpError, delete_entry, load_entry, save_entry

MAX_ACTIVE_RUNS = 8
_MAX_LISTED_RUNS = 200
_SHUTDOWN_TIMEOUT_SECONDS = 10

_logger = logging.getLogger(__name__)


class _ShutdownRequested(Exception):
    """Aborts a run without changing its stored status, so that the next server queues it again."""


def _load_run(directory: Path) -> RunView:
    run = load_entry(directory, RunView)
    if run.id != directory.name:
        raise InputError(f"the stored entry runs/{directory.name} has the id {quote_value(run.id)} instead of its own")
    return run


def _get_final_fields(status: RunStatus) -> dict[str, object]:
    return {"status": status, "stage": "", "done": None}


class RunQueue:
    def __init__(self, store: EntryStore, workers: int | None) -> None:
        self._store = store
        self._workers = workers
        self._lock = threading.Lock()
        self._queued_ids: queue.Queue[str | None] = queue.Queue()  # None ends the worker thread
        self._active_runs: dict[str, RunView] = {}  # queued or running
        self._cancelled_ids: set[str] = set()
        self._run_ids_by_key: dict[str, str] = {}
        self._is_closing = False
        for directory in store.list_entries("runs"):
            try:
                run = _load_run(directory)
            except InputError as error:
                _logger.warning("%s", error)
                continue
            if run.status in ("queued", "running"):
                self._enqueue_run(run)
        self._thread = threading.Thread(target=self._process_queue, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closing = True
        self._queued_ids.put(None)
        self._thread.join(_SHUTDOWN_TIMEOUT_SECONDS)

    def get_run(self, run_id: str) -> RunView:
        run = self._active_runs.get(run_id) or _load_run(self._store.find_entry("runs", run_id))
        run.plant = run.plant or self._find_plant_id(run.request)
        return run

    def find_run_with_plans(self, run_id: str) -> Path:
        if "schedules.csv" not in self.get_run(run_id).files:
            raise HttpError(404, f"run {run_id} has no plans")
        return self._store.find_entry("runs", run_id)

    def list_latest_runs(self) -> list[RunView | UnreadableRun]:
        """Return the runs, newest first, without their large fields."""
        runs: list[RunView | UnreadableRun] = []
        for directory in reversed(self._store.list_entries("runs")[-_MAX_LISTED_RUNS:]):
            try:
                run = self.get_run(directory.name)
            except InputError as error:
                runs.append(UnreadableRun(id=directory.name, problems=self._store.format_error(error)))
            else:
                runs.append(run.model_copy(update={"front": [], "highlights": [], "machines": [], "resources": []}))
        return runs

    def submit_run(self, request: RunRequest, idempotency_key: str | None = None) -> RunView:
        """A request that repeats an earlier `idempotency_key` gets that run instead of a new one."""
        with self._lock:
            if idempotency_key and idempotency_key in self._run_ids_by_key:
                return self.get_run(self._run_ids_by_key[idempotency_key])
            if len(self._active_runs) >= MAX_ACTIVE_RUNS:
                raise HttpError(429, f"{MAX_ACTIVE_RUNS} runs are waiting already; let one finish, or cancel one")
            run = self._create_run(request)
            save_entry(self._get_run_directory(run), run)
            self._enqueue_run(run)
            if idempotency_key:
                self._run_ids_by_key[idempotency_key] = run.id
            return run

    def cancel_run(self, run_id: str) -> RunView:
        """A running search keeps the front that it has found."""
        with self._lock:
            run = self.get_run(run_id)
            if run.status == "queued":
                self._finish_run(run, "cancelled")
            elif run.status == "running":
                # Stored at once, so that the run is not repeated if the server dies before the search ends.
                save_entry(self._get_run_directory(run), run.model_copy(update=_get_final_fields("cancelled")))
                self._cancelled_ids.add(run_id)
            return run

    def delete_run(self, run_id: str) -> None:
        with self._lock:
            if run_id in self._active_runs:
                raise HttpError(409, "cancel the run first")
            delete_entry(self._store.find_entry("runs", run_id))

    def _get_run_directory(self, run: RunView) -> Path:
        return self._store.root / "runs" / run.id

    def _create_run(self, request: RunRequest) -> RunView:
        directory = self._store.create_entry_directory("runs")
        try:
            if isinstance(request, ReplanRequest):
                earlier_run = self.get_run(request.run)
                if "schedules.csv" not in earlier_run.files or earlier_run.request.command == "learn":
                    raise InputError(f"run {earlier_run.id} has no plans to re-plan from")
                earlier_directory = self._get_run_directory(earlier_run)
                source = self._store.find_entry("shops", request.shop) if request.shop else earlier_directory / "shop"
                copy_replan_inputs(request, earlier_directory, source, directory)
                objectives, context, plant_id = earlier_run.objectives, RunContext(), request.shop or earlier_run.plant
            else:
                objectives, context = copy_plant_inputs(
                    request, self._store.find_entry("shops", request.shop), directory
                )
                plant_id = request.shop
            if isinstance(request, PlanRequest) and request.rules:
                learn_run = self.get_run(request.rules)
                copy_learned_rules(learn_run, self._get_run_directory(learn_run), directory)
        except BaseException:
            shutil.rmtree(directory)
            raise
        return RunView(
            id=directory.name,
            request=request,
            status="queued",
            title=f"{request.command} {', '.join(shops.list_file_names(directory / 'shop'))}",
            objectives=request.objectives or objectives,
            plant=plant_id,
            context=context,
        )

    def _find_plant_id(self, request: RunRequest) -> str | None:
        """A run of release 0.2 records no plant, and a re-plan may name only its earlier run."""
        visited_ids = set()
        while isinstance(request, ReplanRequest) and not request.shop and request.run not in visited_ids:
            visited_ids.add(request.run)
            try:
                request = _load_run(self._store.find_entry("runs", request.run)).request
            except InputError:
                return None
        return request.shop

    def _enqueue_run(self, run: RunView) -> None:
        run.status = "queued"
        self._active_runs[run.id] = run
        self._queued_ids.put(run.id)

    def _finish_run(self, run: RunView, status: RunStatus) -> None:
        directory = self._get_run_directory(run)
        try:
            save_entry(directory, run.model_copy(update=_get_final_fields(status)))
        except OSError as error:  # the run is listed as failed, but its stored status is still queued
            run.problems = [f"the run could not be saved: {error.strerror}"]
            run.status = "failed"
        else:
            del self._active_runs[run.id]
            shutil.rmtree(directory / "earlier", ignore_errors=True)
            run.status = status

    def _process_queue(self) -> None:
        while (run_id := self._queued_ids.get()) is not None and not self._is_closing:
            with self._lock:
                run = self._active_runs.get(run_id)
                if run is None:  # cancelled while it was queued
                    continue
                run.status = "running"
            try:
                status = self._attempt_run(run)
            except _ShutdownRequested:
                return
            with self._lock:
                self._finish_run(run, "cancelled" if run_id in self._cancelled_ids else status)
                self._cancelled_ids.discard(run_id)

    def _attempt_run(self, run: RunView) -> RunStatus:
        """Execute `run`, and record any error in its `problems`."""

        def check_stop() -> None:
            if self._is_closing:
                raise _ShutdownRequested
            if run.id in self._cancelled_ids:
                raise Stop

        try:
            execute_run(self._store, run, self._workers, check_stop)
        except _ShutdownRequested:
            raise
        except UnconfirmedProgressError as error:
            run.unconfirmed_jobs = list(error.jobs)
            run.problems = [error.problems[0], 'repeat the request with still_listed set to "open" or "finished"']
        except KeyboardInterrupt:  # cancelled before it had a result
            return "cancelled"
        except (InputError, OSError, MemoryError) as error:
            run.problems = self._store.format_error(error)
        except Exception as error:
            _logger.exception("run %s failed", run.id)
            run.problems = [f"an unexpected {type(error).__name__}; the server's log has the details"]
        else:
            return "done"
        return "failed"
