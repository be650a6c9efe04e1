"""Declares helpers for kernels without importing Numba, so that commands which only call them from Python start sooner.

Every kernel's module imports `runtime.jit`, which registers them with Numba.
"""

import threading
from collections.abc import Callable
from typing import Any, cast

import numpy as np

type Record = Any  # one row of a structured array, with its fields as attributes
type _Registrar = Callable[[Callable[..., Any], bool], object]  # takes a helper, and whether to force its inlining

# An unsigned index skips Numba's wraparound check for negative indices.
unsigned = cast(Callable[[Any], int], np.uint32)
signed = cast(Callable[[Any], int], np.int64)

_lock = threading.RLock()
_pending_helpers: list[tuple[Callable[..., Any], bool]] = []
_registrar: _Registrar | None = None


def set_registrar(registrar: _Registrar) -> None:
    """Pass `registrar` every helper that has been declared, and every later one."""
    global _registrar
    with _lock:
        _registrar = registrar
        for helper in _pending_helpers:
            registrar(*helper)
        _pending_helpers.clear()


def _declare_helper[Function: Callable[..., Any]](function: Function, is_inlined: bool) -> Function:
    with _lock:
        if _registrar is None:
            _pending_helpers.append((function, is_inlined))
        else:
            _registrar(function, is_inlined)
    return function


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Declare a helper that is inlined into calling kernels, and stays plain Python for other callers."""
    return _declare_helper(function, True)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inline`, for a large or rarely called helper that need not be copied into every caller."""
    return _declare_helper(function, False)
