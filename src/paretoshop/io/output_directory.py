"""Locked output directories and atomic file writes, which never overwrite an earlier run's results."""

import contextlib
import errno
import itertools
import os
import secrets
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from paretoshop.errors import InputError

DEFAULT_OUTPUT_ROOT = Path("paretoshop-runs")
_LOCK_FILE_NAME = ".paretoshop-lock"
_TEMPORARY_FILE_PATTERN = ".*.part"
_REPLACE_RETRY_DELAYS_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1.0, 1.0)


@dataclass(frozen=True)
class OutputDirectory:
    """A directory that the current run has locked."""

    path: Path

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.json"


def sync_directory(directory: Path) -> None:
    """Flush the entries of `directory`, so that a created or renamed file survives a power failure."""
    try:
        descriptor = os.open(directory, os.O_RDONLY)
    except PermissionError:  # Windows cannot open any directory, and POSIX cannot open a write-only one
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems lack this operation
            raise
    finally:
        os.close(descriptor)


def create_directory(directory: Path) -> None:
    """Create `directory` and its missing parents, and flush the entry of each."""
    missing_directories = [path for path in (directory, *directory.parents) if not path.exists()]
    directory.mkdir(parents=True, exist_ok=True)
    for path in missing_directories:
        sync_directory(path.parent)


def _replace_file(source: Path, destination: Path) -> None:
    """Windows denies the rename while either file is open, such as in a virus scanner or a concurrent reader."""
    for delay_seconds in _REPLACE_RETRY_DELAYS_SECONDS:
        try:
            source.replace(destination)
        except PermissionError:
            time.sleep(delay_seconds)
        else:
            return
    try:
        source.replace(destination)
    except PermissionError as error:
        message = f"{error.strerror}; if another program has the file open, close it and try again"
        raise PermissionError(error.errno, message, str(source)) from None


def write_atomic(path: Path, content: str | bytes | Iterable[str]) -> None:
    """Write a temporary file and rename it to `path`, so that a crash leaves the old or the new content."""
    temporary_path = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with temporary_path.open("xb") as file:
            for chunk in [content] if isinstance(content, str | bytes) else content:
                file.write(chunk.encode(errors="replace") if isinstance(chunk, str) else chunk)
            file.flush()
            os.fsync(file.fileno())
        _replace_file(temporary_path, path)
        sync_directory(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary_path.unlink(missing_ok=True)


def require_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already; choose another name, or remove it")


def write_new_file(path: Path, content: str | bytes) -> None:
    require_absent(path)
    create_directory(path.parent)
    write_atomic(path, content)


@contextlib.contextmanager
def lock_new_directory(path: Path | None, command: str) -> Iterator[OutputDirectory]:
    """Lock the new or empty directory `path`; if it is None, a timestamped one under `DEFAULT_OUTPUT_ROOT`.

    Directories that this call creates are removed again if they stay empty.
    """
    preferred_path = path or DEFAULT_OUTPUT_ROOT / f"{command}-{time.strftime('%Y-%m-%d-%H%M%S')}"
    created_directories = [parent for parent in preferred_path.parents if not parent.exists()]
    create_directory(preferred_path.parent)
    alternative_paths = () if path else (Path(f"{preferred_path}-{suffix}") for suffix in itertools.count(2))
    for directory in itertools.chain([preferred_path], alternative_paths):
        with contextlib.suppress(FileExistsError):
            directory.mkdir()
            created_directories.insert(0, directory)
            sync_directory(directory.parent)
        if directory.is_dir() and _is_empty(directory):
            try:
                with _acquire_lock(directory) as is_acquired:
                    if is_acquired and _is_empty(directory):
                        yield OutputDirectory(directory)
                        return
            finally:
                with contextlib.suppress(OSError):
                    for created_directory in created_directories:
                        created_directory.rmdir()
    raise InputError(f"{path} is in use or holds files already; choose another folder, or remove it")


@contextlib.contextmanager
def lock_checkpoint_directory(path: Path | None, command: str) -> Iterator[OutputDirectory]:
    """Lock the directory `path`, which must contain the checkpoint of an earlier run of `command`."""
    if path is None or not OutputDirectory(path).checkpoint.is_file():
        raise InputError(f"to resume, give the folder of an earlier {command} run, with its checkpoint.json")
    with lock_directory(path, OutputDirectory(path).checkpoint.name) as directory:
        yield directory


@contextlib.contextmanager
def lock_directory(path: Path, marker: str) -> Iterator[OutputDirectory]:
    """Lock the directory `path`, which must contain a file named `marker`, or else be new or empty."""
    if not (path / marker).is_file():
        with lock_new_directory(path, "") as directory:
            yield directory
        return
    with _acquire_lock(path) as is_acquired:
        if not is_acquired:
            raise InputError(f"{path} is in use by a run that is still going")
        yield OutputDirectory(path)


def _is_empty(directory: Path) -> bool:
    """A killed process can leave its lock file and a temporary file of `write_atomic`. Neither is a result."""
    return all(entry.name == _LOCK_FILE_NAME or entry.match(_TEMPORARY_FILE_PATTERN) for entry in directory.iterdir())


@contextlib.contextmanager
def _acquire_lock(directory: Path) -> Iterator[bool]:
    """Yield whether the lock was acquired. The operating system releases it if the process is killed."""
    import filelock

    lock = filelock.FileLock(directory / _LOCK_FILE_NAME, blocking=False)
    with contextlib.suppress(filelock.Timeout):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        if lock.is_locked:
            lock.release()
            with contextlib.suppress(PermissionError):  # on Windows, if the next run has opened it already
                (directory / _LOCK_FILE_NAME).unlink(missing_ok=True)


def archive_results(directory: Path, names: Iterable[str]) -> None:
    """Move the existing files among `names` into a new subdirectory `earlier-<n>` of `directory`."""
    if existing_files := [directory / name for name in names if (directory / name).exists()]:
        archive_directory = next(
            path for suffix in itertools.count(1) if not (path := directory / f"earlier-{suffix}").exists()
        )
        archive_directory.mkdir()
        for file in existing_files:
            _replace_file(file, archive_directory / file.name)
        sync_directory(archive_directory)
        sync_directory(directory)
