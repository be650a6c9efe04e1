"""The disk cache of compiled kernels, keyed on every source file that they depend on."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_IMPORT_PATTERN = re.compile(
    rb"^ *(?:from (paretoshop[\w.]*) import (\([^)]*\)|.*)|import (paretoshop[\w.]*))", re.MULTILINE
)


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        # Numba reads CACHE_DIR only in this constructor, so restoring it leaves other Numba code unaffected.
        previous_directory = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(get_cache_directory(function.__module__))
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = previous_directory

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Skip Numba's refresh of the target context, which imports SciPy and doubles the start-up time."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Lock the cache: concurrent processes could otherwise save different overloads under one file name."""
        from filelock import FileLock

        with contextlib.suppress(OSError), FileLock(Path(self.cache_path) / "lock"):  # a failed write means a recompile
            super().save_overload(signature, compiled)


def get_cache_directory(module_name: str) -> Path:
    """Return the directory for the compiled code of a module.

    Numba misses a change to a callee or a constant in another file, so the name is a digest of every source file
    that the module can reach through imports.
    """
    configured = numba.config.CACHE_DIR
    root = Path(configured) / "paretoshop" if configured else platformdirs.user_cache_path("paretoshop")
    return root / _compute_source_digest(module_name)


@functools.cache
def _compute_source_digest(module_name: str) -> str:
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for name in sorted(find_reachable_modules(module_name)):
        digest.update(name.encode() + _read_module(name)[0])
    return f"{module_name.removeprefix('paretoshop.')}-{digest.hexdigest()[:16]}"


def find_reachable_modules(module_name: str) -> set[str]:
    """Return the module, its packages and all that they import from paretoshop, directly or not."""
    reached: set[str] = set()
    pending = [module_name]
    while pending:
        name = pending.pop()
        # The top-level package imports the whole API, which no kernel calls.
        if name not in reached and name != "paretoshop" and _read_module(name)[0]:
            reached.add(name)
            pending += [name.rpartition(".")[0], *_read_module(name)[1]]
    return reached


@functools.cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """Return the digest of a module's source and the names that it imports; nothing if `name` is not a module."""
    stem = _PACKAGE_DIRECTORY.joinpath(*name.split(".")[1:])
    path = next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)
    if path is None:
        return b"", []
    source = path.read_bytes()
    imported = []
    # A regular expression, because parsing every file would slow down each start.
    for package, members, module in _IMPORT_PATTERN.findall(source):
        imported.append((package or module).decode())
        if _PACKAGE_DIRECTORY.joinpath(*imported[-1].split(".")[1:]).is_dir():  # then its members may be modules
            imported += [f"{package.decode()}.{member}" for member in re.findall(r"\w+", members.decode())]
    return hashlib.sha256(source).digest(), imported
