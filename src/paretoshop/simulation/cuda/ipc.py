"""Shares one GPU between processes.

Breeding runs in Python, so a study needs a process for each core to saturate a GPU. But a GPU time-slices between
processes, and runs batches concurrently only if one process submits them all.
"""

import contextlib
import secrets
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

from paretoshop.simulation.simulator import Accelerator, Batch, BatchResult


@dataclass(frozen=True)
class RemoteBackend:
    """A proxy for the backend in another process on this host."""

    address: Any  # a socket in a private directory, or a named pipe
    key: bytes

    def run(self, batch: Batch, should_stop: Callable[[], bool] = bool) -> BatchResult | None:
        with Client(self.address, authkey=self.key) as connection:
            connection.send(batch)
            response = connection.recv()
        if isinstance(response, Exception):
            raise response
        return response


@contextlib.contextmanager
def share_backend(backend: Accelerator) -> Iterator[RemoteBackend]:
    key = secrets.token_bytes(32)
    closing = threading.Event()

    def handle_request(connection: Connection) -> None:
        with connection, contextlib.suppress(EOFError, OSError):  # the client process has exited
            batch = connection.recv()
            try:
                outcome: object = backend.run(batch, closing.is_set)
            except Exception as error:
                outcome = error
            connection.send(outcome)

    def accept_connections() -> None:
        while not closing.is_set():
            with contextlib.suppress(EOFError, OSError):
                threading.Thread(target=handle_request, args=(listener.accept(),), daemon=True).start()

    with Listener(backlog=1024, authkey=key) as listener:
        threading.Thread(target=accept_connections, daemon=True).start()
        try:
            yield RemoteBackend(listener.address, key)
        finally:
            closing.set()
            Client(listener.address).close()  # unblocks `listener.accept`
