"""Loads or compiles kernels before a run, in a way that Ctrl-C can interrupt."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from paretoshop.runtime.progress import POLL_SECONDS, Progress, ProgressReporter


def run_warmup(warmup: Callable[[], object], reporter: ProgressReporter) -> None:
    """Call `warmup` and wait for it, with progress reports once Numba starts compiling."""
    from numba.core import event

    compile_events = event.RecordingListener()
    # LLVM cannot be interrupted, so it runs on a daemon thread, which does not delay the exit after Ctrl-C.
    with event.install_listener("numba:compile", compile_events):
        future = start_daemon_thread(warmup)
        while wait([future], POLL_SECONDS).not_done:
            if compile_events.buffer:
                reporter.send_report(Progress("Compiling for this computer (first run only)", None))
    future.result()


def start_daemon_thread[Result](function: Callable[[], Result]) -> Future[Result]:
    future = Future[Result]()

    def resolve_future() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=resolve_future, daemon=True).start()
    return future
