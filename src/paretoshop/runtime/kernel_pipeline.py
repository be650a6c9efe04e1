"""The Numba pipeline for kernels, which can leave optimisation and code generation to a child process."""

import contextlib
import gc
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any

import numba
from llvmlite import binding
from numba.core.environment import lookup_environment

from paretoshop.runtime import llvm_backend
from paretoshop.runtime.execution_context import count_available_cores
from paretoshop.runtime.helper_pipeline import LoweringPipeline, UnoptimizedLibrary
from paretoshop.runtime.precompilation import start_daemon_thread

_is_deferring = ContextVar("is_deferring", default=False)
# By function and argument types: Numba's result without machine code, and the output of the child process.
_deferred_kernels: dict[tuple[Any, ...], tuple[Any, Future[tuple[bytes, bytes] | None]]] = {}


class _DeferredCompilationError(Exception):
    """Leaves Numba's dispatcher without registering a kernel whose machine code is not ready."""


class _KernelLibrary(UnoptimizedLibrary):
    _final_module: Any

    def _optimize_final_module(self) -> None:
        """Do nothing: `llvm_backend` optimises it."""

    def _finalize_final_module(self) -> None:
        """Do nothing until `load_machine_code`."""

    def get_backend_arguments(self) -> tuple[bytes, dict[str, Any]]:
        target_options = {"opt": int(numba.config.OPT)}
        self.codegen._customize_tm_options(target_options)
        return self._final_module.as_bitcode(), target_options

    def load_machine_code(self, object_code: bytes, bitcode: bytes) -> None:
        self._final_module = binding.parse_bitcode(bitcode)
        self.enable_object_caching()
        self._compiled_object = object_code
        super()._finalize_final_module()
        self._compiled_object = object_code  # the JIT engine has cleared it, but the disk cache needs it
        for variable in self._final_module.global_variables:
            if (environment := lookup_environment(variable.name)) is not None:
                self.codegen.set_env(variable.name, environment)


class KernelPipeline(LoweringPipeline):
    library_class = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        key = (function, *self.state.args)
        if _is_deferring.get():
            if key not in _deferred_kernels:
                result = self._lower_kernel(function)
                arguments = result.library.get_backend_arguments()
                _deferred_kernels[key] = result, start_daemon_thread(lambda: _compile_in_child_process(arguments))
            raise _DeferredCompilationError
        result, future = _deferred_kernels.pop(key, None) or (self._lower_kernel(function), None)
        library = result.library
        output = (future and future.result()) or llvm_backend.compile_module(*library.get_backend_arguments())
        library.load_machine_code(*output)
        entry_point = self.state.targetctx.get_executable(library, result.fndesc, result.environment)
        self.state.targetctx.insert_user_function(entry_point, result.fndesc, [library])
        return result._replace(entry_point=entry_point)

    def _lower_kernel(self, function: Any) -> Any:
        # A kernel that this one calls must be compiled to the end.
        with _is_deferring.set(False), _pause_garbage_collector():
            return super().compile_extra(function)


def start_compilation(kernel: Callable[..., Any], *arguments: Any) -> None:
    """Load `kernel` for the types of `arguments`, or start compiling it on another core. Its first call waits for that.

    Call this for the largest kernel of a run, before the first call of the others.
    """
    # In a frozen application, `sys.executable` is not an interpreter.
    if count_available_cores() > 1 and not getattr(sys, "frozen", False) and not numba.config.DISABLE_JIT:
        dispatcher: Any = kernel
        with _is_deferring.set(True), contextlib.suppress(_DeferredCompilationError):
            dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments)))


def _compile_in_child_process(arguments: tuple[bytes, dict[str, Any]]) -> tuple[bytes, bytes] | None:
    """Return the result of `compile_module`, or None on failure. A thread would hold llvmlite's global lock."""
    command = [sys.executable, "-P", llvm_backend.__file__]
    try:
        process = subprocess.run(command, input=pickle.dumps(arguments), capture_output=True, check=True)
        return pickle.loads(process.stdout)
    except Exception:
        return None


@contextlib.contextmanager
def _pause_garbage_collector() -> Iterator[None]:
    """Numba creates millions of objects, which the collector would traverse repeatedly."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
