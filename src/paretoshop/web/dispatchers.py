"""Live dispatchers. Each is stored as its shop, rules and journal, and is restored from them on first use."""

import shutil
import threading
from pathlib import Path

import paretoshop
from paretoshop.errors import InputError
from paretoshop.web import shops
from paretoshop.web.models import DispatcherRequest, ErrorResponse
from paretoshop.web.store import EntryStore, HttpError, delete_entry, load_entry, save_entry

MAX_DISPATCHERS = 50


class DispatcherPool:
    def __init__(self, store: EntryStore) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._open_dispatchers: dict[str, paretoshop.Dispatcher] = {}

    def create_dispatcher(self, request: DispatcherRequest) -> str:
        """Return the new dispatcher's id."""
        with self._lock:
            if len(self._store.list_entries("dispatchers")) >= MAX_DISPATCHERS:
                raise HttpError(429, f"there are {MAX_DISPATCHERS} dispatchers already; delete one")
            source_directory = self._store.find_entry("shops", request.shop)
            directory = self._store.create_entry_directory("dispatchers")
            try:
                shops.copy_shop(source_directory, directory / "shop")
                shops.fix_start_time(directory / "shop")  # the journal's shop digest includes time 0
                self._open_dispatchers[directory.name] = _open_dispatcher(directory, request)
            except BaseException:
                shutil.rmtree(directory)
                raise
            save_entry(directory, request)
            return directory.name

    def get_dispatcher(self, dispatcher_id: str) -> paretoshop.Dispatcher:
        if dispatcher_id not in self._open_dispatchers:
            with self._lock:
                directory = self._store.find_entry("dispatchers", dispatcher_id)
                if dispatcher_id not in self._open_dispatchers:
                    request = load_entry(directory, DispatcherRequest)
                    self._open_dispatchers[dispatcher_id] = _open_dispatcher(directory, request)
        return self._open_dispatchers[dispatcher_id]

    def list_dispatchers(self) -> dict[str, DispatcherRequest | ErrorResponse]:
        entries: dict[str, DispatcherRequest | ErrorResponse] = {}
        for directory in self._store.list_entries("dispatchers"):
            try:
                entries[directory.name] = load_entry(directory, DispatcherRequest)
            except InputError as error:
                entries[directory.name] = ErrorResponse(problems=self._store.format_error(error))
        return entries

    def delete_dispatcher(self, dispatcher_id: str) -> None:
        with self._lock:
            directory = self._store.find_entry("dispatchers", dispatcher_id)
            if dispatcher := self._open_dispatchers.pop(dispatcher_id, None):
                dispatcher.close()
            delete_entry(directory)

    def close(self) -> None:
        for dispatcher in self._open_dispatchers.values():
            dispatcher.close()


def _open_dispatcher(directory: Path, request: DispatcherRequest) -> paretoshop.Dispatcher:
    shop = shops.read_shop(directory / "shop")
    return paretoshop.Dispatcher(shop, (request.routing, request.sequencing), journal=directory / "events.jsonl")
