"""The connection to a Dask scheduler, with the checks that Dask leaves to its caller."""

import contextlib
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

from paretoshop.errors import InputError
from paretoshop.studies.tasks import get_code_version

_CONNECT_TIMEOUT_SECONDS = 10
_POLL_INTERVAL_SECONDS = 1.0


class Cluster:
    def __init__(self, client: Any, address: str, worker_timeout: float) -> None:
        self._client = client
        self._address = address
        self._worker_timeout = worker_timeout
        self._last_worker_time = time.monotonic()
        self.executor: Executor = client.get_executor(pure=False)

    def count_threads(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def check_workers(self) -> None:
        """Dask queues tasks indefinitely while it has no worker, so raise `InputError` after `worker_timeout`."""
        if time.monotonic() - self._last_worker_time >= _POLL_INTERVAL_SECONDS:
            self._poll_workers()

    def wait_for_worker(self) -> None:
        while not self._poll_workers():
            time.sleep(_POLL_INTERVAL_SECONDS)

    def _poll_workers(self) -> bool:
        if self._client.scheduler_info(n_workers=0)["n_workers"]:
            self._last_worker_time = time.monotonic()
            return True
        if time.monotonic() - self._last_worker_time >= self._worker_timeout:
            raise InputError(
                f"the scheduler {self._address} has had no workers for {self._worker_timeout:g} seconds; start one "
                f"with `dask worker {self._address}`, or raise --worker-timeout. The same command resumes the study"
            )
        return False

    def check_installations(self) -> None:
        """The scheduler unpickles every task too, so it needs the same release as the workers."""
        try:
            scheduler_release = self._client.run_on_scheduler(get_code_version, "plan")
        except (ImportError, AttributeError) as error:
            scheduler_release = error
        releases = {f"the scheduler {self._address}": scheduler_release}
        for address, release in self._client.run(get_code_version, "plan", on_error="return").items():
            if not isinstance(release, OSError):  # the worker has disconnected, and gets no task
                releases[f"the worker {address}"] = release
        expected_release = get_code_version("plan")
        messages = []
        for process, release in releases.items():
            if release != expected_release:
                cause = f"runs paretoshop {release}" if isinstance(release, str) else f"lacks paretoshop ({release})"
                messages.append(f"{process} {cause}; install paretoshop {expected_release} there and restart it")
        if messages:
            raise InputError(*messages)


@contextlib.contextmanager
def connect_cluster(address: str, worker_timeout: float) -> Iterator[Cluster]:
    """Yield a cluster that has at least one worker, and this release of paretoshop in every process."""
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"the scheduler {address} cannot be reached ({error})") from None
    with client:
        cluster = Cluster(client, address, worker_timeout)
        cluster.wait_for_worker()
        cluster.check_installations()
        yield cluster
