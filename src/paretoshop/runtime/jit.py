"""The decorators through which all compiled code is declared.

Kernels never allocate, so Numba's reference counting is disabled; it would cost more than the arithmetic
in a small helper. Fast-math is off, so results are reproducible bit for bit.
"""

import contextlib
from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

import numba
from numba.extending import register_jitable

from paretoshop.runtime.helper_pipeline import HelperPipeline
from paretoshop.runtime.jit_helpers import Record, inline, set_registrar, signed, subroutine, unsigned
from paretoshop.runtime.kernel_cache import KernelCache
from paretoshop.runtime.kernel_pipeline import KernelPipeline

__all__ = [
    "INLINE_OPTIONS",
    "MACROS",
    "Record",
    "copy_function",
    "inline",
    "kernel",
    "macro",
    "signed",
    "subroutine",
    "unsigned",
]

INLINE_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": HelperPipeline,
}
_KERNEL_OPTIONS = INLINE_OPTIONS | {"forceinline": False, "nogil": True, "pipeline_class": KernelPipeline}
MACROS: set[Callable[..., Any]] = set()


def _register_helper(function: Callable[..., Any], is_inlined: bool) -> None:
    register_jitable(**INLINE_OPTIONS | {"forceinline": is_inlined})(function)


set_registrar(_register_helper)


def copy_function[Function: Callable[..., Any]](function: Function) -> Function:
    """Return a new function object with the same code, so that a second decorator can register it."""
    return cast(Function, FunctionType(function.__code__, function.__globals__))


def macro[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inline`, but expanded before typing. Slower to compile, and the only way to return records in a tuple."""
    MACROS.add(function)
    return cast(Function, register_jitable(inline="always", **INLINE_OPTIONS)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Declare an entry point from Python: compiled on first use, cached on disk, and run without the GIL."""
    compiled = numba.njit(**_KERNEL_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable cache directory: compile in every process instead
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)
