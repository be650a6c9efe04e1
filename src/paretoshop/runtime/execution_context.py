"""The stopping conditions of a run, and its access to worker threads and progress reports."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, Self

from paretoshop.errors import require_range
from paretoshop.runtime.precompilation import run_warmup
from paretoshop.runtime.progress import Observer, Progress, ProgressReporter
from paretoshop.runtime.worker_pool import WorkerPool

MAX_WORKERS = 4096
SLICE_SECONDS = 0.02  # the target duration of one kernel call, which bounds the latency of a stop request


def count_available_cores() -> int:
    return os.process_cpu_count() or 1


class ExecutionContext:
    """The time limit counts from entering the `with` block, in which Ctrl-C sets `interrupted` instead of raising."""

    def __init__(self, workers: int | None, time_limit: float | None = None, observer: Observer | None = None) -> None:
        require_range("workers", workers, 1, MAX_WORKERS)
        require_range("time", time_limit, 0)
        self.workers = workers or count_available_cores()
        self.time_limit = math.inf if time_limit is None else time_limit
        self.interrupted = False
        self._reporter = ProgressReporter(observer, self.interrupt)
        self._pool = WorkerPool()
        self._start_time = time.perf_counter()
        self._previous_sigint_handler: Any = None

    def __enter__(self) -> Self:
        self._pool.start_threads(self.workers)
        if threading.current_thread() is threading.main_thread():
            self._previous_sigint_handler = signal.signal(signal.SIGINT, lambda *_: self.interrupt())
        self._start_time = time.perf_counter()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is not None:
            self.interrupt()  # so that running tasks end
        self._pool.shutdown()
        if self._previous_sigint_handler is not None:
            signal.signal(signal.SIGINT, self._previous_sigint_handler)

    def interrupt(self) -> None:
        self.interrupted = True

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start_time

    @property
    def stopped(self) -> bool:
        return self.interrupted or self.elapsed >= self.time_limit

    def precompile_kernels(self, warmup: Callable[[ExecutionContext], object]) -> None:
        """Load or compile the kernels that `warmup` uses. Call this before the `with` block, outside the time limit."""
        run_warmup(lambda: warmup(ExecutionContext(1)), self._reporter)

    def set_progress_source(self, get_progress: Callable[[], Progress]) -> None:
        """Report `get_progress()` to the observer now, and periodically during each `map`."""
        self._reporter.source = get_progress
        self._reporter.poll_source()

    def submit[Result](self, function: Callable[[], Result]) -> Callable[[], Result]:
        """Start `function` on a worker, and return a function that waits for its result."""
        return self._pool.submit(function)

    def map[Task, Result](self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        """Run the tasks on the workers, and return their results in order. Long tasks must check `stopped`."""
        return self._pool.map(function, tasks, self._reporter.poll_source)
