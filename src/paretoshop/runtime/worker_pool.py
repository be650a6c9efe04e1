"""A thread pool whose tasks may submit tasks themselves."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait

from paretoshop.runtime.progress import POLL_SECONDS


class WorkerPool:
    """Only the thread that called `start_threads` uses the workers.

    Any other thread runs its tasks itself, since a worker that waited for its own pool could deadlock. So does every
    thread before `start_threads`.
    """

    def __init__(self) -> None:
        self._executor: ThreadPoolExecutor | None = None
        self._owner_thread_id: int | None = None

    def start_threads(self, thread_count: int) -> None:
        self._executor = ThreadPoolExecutor(thread_count)
        self._owner_thread_id = threading.get_ident()

    def shutdown(self) -> None:
        """Cancel the pending tasks and wait for the running ones."""
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def submit[Result](self, function: Callable[[], Result]) -> Callable[[], Result]:
        executor = self._get_executor()
        return executor.submit(function).result if executor else function

    def map[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task], on_poll: Callable[[], None]
    ) -> list[Result]:
        """Return the results in order. If workers are used, `on_poll` is called while waiting and at the end."""
        executor = self._get_executor()
        if executor is None:
            return [function(task) for task in tasks]
        futures = [executor.submit(function, task) for task in tasks]
        while wait(futures, POLL_SECONDS).not_done:
            on_poll()
        on_poll()
        return [future.result() for future in futures]

    def _get_executor(self) -> ThreadPoolExecutor | None:
        return self._executor if threading.get_ident() == self._owner_thread_id else None
