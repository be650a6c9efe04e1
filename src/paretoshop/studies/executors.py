"""Worker pools for a study's tasks: local threads, GPU-sharing processes, a Dask cluster, or a given executor."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from dataclasses import dataclass
from typing import Any

from paretoshop.errors import InputError, Stop, require_extra, require_range
from paretoshop.runtime.execution_context import count_available_cores
from paretoshop.runtime.progress import Progress
from paretoshop.studies.cluster import connect_cluster
from paretoshop.studies.tasks import Device, RunOutcome, Task, run_task

_MAX_PENDING_TASKS = 5000
_MAX_WORKER_COUNT = 1_000_000
_POLL_INTERVAL_SECONDS = 0.2


@dataclass
class WorkerPool:
    executor: Executor
    core_count: int
    device: Device
    is_in_process: bool = False  # then an observer can stop the running tasks
    check_available: Callable[[], None] = lambda: None  # raises if no worker is left to run the pending tasks
    worker_death_errors: tuple[type[Exception], ...] = (BrokenExecutor,)

    def run_tasks(
        self,
        tasks: Sequence[Task],
        save_outcome: Callable[[Task, RunOutcome], None],
        report_progress: Callable[[], None],
    ) -> None:
        """Call `save_outcome` for each finished task, also after an error or Ctrl-C, and poll `report_progress`."""
        unsubmitted_tasks = iter(tasks)
        pending_tasks: dict[Future[RunOutcome | None], Task] = {}
        is_stopping = False

        def raise_if_stopping(_: Progress) -> None:
            if is_stopping:
                raise Stop

        observer = raise_if_stopping if self.is_in_process else None
        try:
            while True:
                for task in itertools.islice(unsubmitted_tasks, _MAX_PENDING_TASKS - len(pending_tasks)):
                    pending_tasks[self.executor.submit(run_task, task, observer, self.device)] = task
                if not pending_tasks:
                    return
                for future in wait(pending_tasks, _POLL_INTERVAL_SECONDS, FIRST_COMPLETED).done:
                    if outcome := self._get_outcome(future, pending_tasks[future]):
                        save_outcome(pending_tasks[future], outcome)
                    del pending_tasks[future]
                self.check_available()
                report_progress()
        finally:
            is_stopping = True
            for future, task in pending_tasks.items():
                if not future.cancel() and future.done() and not future.exception() and (outcome := future.result()):
                    save_outcome(task, outcome)

    def _get_outcome(self, future: Future[RunOutcome | None], task: Task) -> RunOutcome | None:
        task_name = f"{task.label or 'the reference'} on {task.case_name}"
        try:
            return future.result()
        except InputError as error:
            raise InputError(*(f"{task_name}: {message}" for message in error.problems)) from None
        except ImportError as error:
            raise InputError(f"{task_name}: a worker lacks a package ({error}); install it there") from None
        except self.worker_death_errors:
            raise InputError(
                f"{task_name}, seed {task.seed}: the worker processes that ran it died; check their logs, memory "
                "limits and installed packages. Finished runs are saved, and the same command resumes the study"
            ) from None
        except CancelledError:
            message = "a run was cancelled, or the scheduler disconnected. The same command resumes the study"
            raise ConnectionError(0, message, "the cluster") from None


@contextlib.contextmanager
def open_worker_pool(
    workers: int | None, scheduler: str | None, executor: Executor | None, device: str, worker_timeout: float
) -> Iterator[WorkerPool]:
    """The parameters are those of `paretoshop.study`."""
    require_range("workers", workers, 1, _MAX_WORKER_COUNT)
    require_range("worker_timeout", worker_timeout, 0)
    if scheduler and executor:
        raise InputError("give a scheduler or an executor, not both")
    core_count = workers or count_available_cores()
    if executor:
        yield WorkerPool(executor, core_count, device)
    elif scheduler:
        require_extra("cluster", "distributed")
        from distributed import KilledWorker

        with connect_cluster(scheduler, worker_timeout) as cluster:
            yield WorkerPool(
                cluster.executor,
                cluster.count_threads(),
                device,
                check_available=cluster.check_workers,
                worker_death_errors=(KilledWorker,),
            )
    elif device == "cpu":
        with ThreadPoolExecutor(core_count) as thread_pool:
            yield WorkerPool(thread_pool, core_count, device, is_in_process=True)
    else:
        with _open_gpu_pool(core_count, device) as pool:
            yield pool


@contextlib.contextmanager
def _open_gpu_pool(core_count: int, device: str) -> Iterator[WorkerPool]:
    """Start worker processes that share this process's CUDA backend."""
    from paretoshop.learning.generation import USER_METHODS
    from paretoshop.simulation.cuda.devices import open_device
    from paretoshop.simulation.cuda.ipc import share_backend
    from paretoshop.simulation.registry import OBJECTIVES, TERMINALS

    backend = open_device(device)
    assert backend
    import loky  # unlike the standard pool, it can pickle functions defined in a script or a notebook

    with share_backend(backend) as backend_proxy:
        pool = loky.ProcessPoolExecutor(
            core_count, initializer=_initialize_worker, initargs=(TERMINALS, OBJECTIVES, USER_METHODS)
        )
        try:
            yield WorkerPool(pool, core_count, backend_proxy)
        finally:
            pool.shutdown(kill_workers=True)


def _initialize_worker(terminals: Any, objectives: Any, methods: Any) -> None:
    """Copy the parent process's user-defined terminals, objectives and methods into a new worker."""
    from paretoshop.learning.generation import USER_METHODS
    from paretoshop.simulation.registry import replace_registry

    replace_registry(terminals, objectives)
    USER_METHODS.update(methods)
