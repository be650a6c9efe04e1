"""A write-ahead log of a dispatcher's events, in JSON Lines. Each event is synced to disk before it is answered."""

import errno
import json
import os
from pathlib import Path
from typing import NamedTuple

import filelock
from pydantic import BaseModel, Field, ValidationError

from paretoshop.dispatching.events import Event, parse_event_json
from paretoshop.errors import InputError
from paretoshop.io.output_directory import write_new_file
from paretoshop.io.stored_json import add_format_version, parse_stored_json


class _Header(BaseModel):
    shop: str
    rule_pair: str = Field(alias="rule pair")
    # Absent in journals of release 0.2. Such a journal replays only under the decisions that it was written with.
    protects_windows: bool = False
    uses_progress: bool = False  # whether work that the tables report as done is skipped


class _Withdrawal(BaseModel):
    withdraw: int = Field(strict=True)  # the number of an earlier event


class JournalEntry(NamedTuple):
    line_number: int
    event: Event


class Journal:
    """Events are numbered from 1. A withdrawn event stays in the file and keeps its number, but is not in `entries`."""

    def __init__(self, path: Path, identity: dict[str, str]) -> None:
        """Open or create the journal. `identity` maps "shop" and "rule pair" to the values its header must have."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = filelock.FileLock(f"{path}.lock", blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise InputError(f"{path} is in use by another dispatcher") from None
        try:
            if not path.exists():
                flags = {"protects_windows": True, "uses_progress": True}
                write_new_file(path, json.dumps(add_format_version(flags | identity)) + "\n")
            complete_lines = path.read_bytes().rpartition(b"\n")[0]  # drops a torn write, which was never answered
            self.header, self.entries, self.event_count = _parse_lines(path, complete_lines, identity)
            self._file = path.open("r+b", buffering=0)
            self._size = len(complete_lines) + 1
        except BaseException:
            self._lock.release()
            raise

    def append(self, event: str) -> None:
        line = event.encode() + b"\n"
        self._file.seek(self._size)
        try:
            if self._file.write(line) < len(line):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self._file.name)
            os.fsync(self._file.fileno())
        except OSError:
            self._file.truncate(self._size)
            raise
        self._size += len(line)

    def append_withdrawal(self, number: int) -> None:
        self.append(_Withdrawal(withdraw=number).model_dump_json())

    def close(self) -> None:
        self._file.close()
        self._lock.release()


def _parse_lines(path: Path, lines: bytes, identity: dict[str, str]) -> tuple[_Header, dict[int, JournalEntry], int]:
    """Return the header, the entries in effect by event number, and the count of all events."""
    context = f"{path}: this is not a journal that can be read"
    header_line, *event_lines = lines.split(b"\n")
    header = parse_stored_json(header_line, _Header, str(path))
    stored_identity = header.model_dump(by_alias=True)
    if differing := [key for key, value in identity.items() if stored_identity[key] != value]:
        raise InputError(f"{path}: this journal was kept with another {' and '.join(differing)}")
    entries: dict[int, JournalEntry] = {}
    event_count = 0
    for line_number, line in enumerate(event_lines, 2):
        try:
            if line.startswith(b'{"withdraw"'):
                del entries[_Withdrawal.model_validate_json(line).withdraw]
            else:
                event_count += 1
                entries[event_count] = JournalEntry(line_number, parse_event_json(line))
        except KeyError, ValidationError:
            raise InputError(f"{context} (line {line_number}: withdraw is not the number of an event)") from None
        except InputError as error:
            raise InputError(f"{context} (line {line_number}: {error.problems[0]})") from None
    return header, entries, event_count
