"""Runs batches of simulations on a GPU. Thread-safe: each call uses a separate stream."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

import numba
import numpy as np

from paretoshop.io.output_directory import write_atomic
from paretoshop.runtime.kernel_cache import get_cache_directory
from paretoshop.simulation.cuda import compiler
from paretoshop.simulation.cuda.driver import WARP_SIZE, Gpu
from paretoshop.simulation.cuda.memory import allocate_rows, count_bytes, flatten_arguments, upload_arrays
from paretoshop.simulation.cuda.programs import pack_programs
from paretoshop.simulation.engine import DEFAULT_WORK_LIMIT, PAUSED
from paretoshop.simulation.instance import Instance
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.simulator import Batch, BatchResult
from paretoshop.simulation.state import create_simulation_state


def _get_kernel_variant(instance: Instance) -> str:
    """Return a name for the optional parts of `instance`, since each combination has its own kernel."""
    variant = "unconstrained" if instance.calendar is None else "constrained"
    return variant if instance.constraints is None else f"{variant}-routed"


class CudaBackend:
    def __init__(self, gpu: Gpu, definitions: Definitions) -> None:
        self._gpu = gpu
        self._definitions = definitions
        self._kernels: dict[str, Any] = {}
        self._lock = threading.Lock()

    def run(self, batch: Batch, should_stop: Callable[[], bool] = bool) -> BatchResult | None:
        """Run `batch` in as many chunks as the GPU's memory requires. Return None if stopped."""
        chunks = list[BatchResult]()
        remaining_codes = batch.bytecodes
        while remaining_codes:
            if (chunk := self._run_chunk(batch._replace(bytecodes=remaining_codes), should_stop)) is None:
                return None
            chunks.append(chunk)
            remaining_codes = remaining_codes[len(chunk.statuses) :]
        return BatchResult(*(np.concatenate(column, dtype=column[0].dtype) for column in zip(*chunks, strict=True)))

    def _run_chunk(self, batch: Batch, should_stop: Callable[[], bool]) -> BatchResult | None:
        state = create_simulation_state(batch.instance)
        with self._gpu.open_stream() as stream:
            with self._lock:  # use half of the free memory, to leave some for other threads
                count = max(1, min(len(batch.bytecodes), stream.get_free_bytes() // 2 // count_bytes(state)))
                states = allocate_rows(stream, state, count)
            instance = upload_arrays(stream, batch.instance)
            programs = upload_arrays(stream, pack_programs(batch.bytecodes[:count]))
            totals = upload_arrays(stream, np.tile(batch.initial_totals, (count, 1)))
            statuses = upload_arrays(stream, np.full(count, PAUSED))
            arguments = (instance, states, programs, batch.queue_limit, DEFAULT_WORK_LIMIT, totals, statuses)
            kernel = self._get_kernel(_get_kernel_variant(batch.instance), arguments)
            parameters = list(flatten_arguments(arguments))
            while (statuses.download(stream) == PAUSED).any():
                if should_stop():
                    return None
                stream.launch(kernel, count, WARP_SIZE, parameters)
            return BatchResult(
                *(array.download(stream) for array in (statuses, totals, states.machines, states.timelines))
            )

    def _get_kernel(self, variant: str, arguments: Sequence[Any]) -> Any:
        with self._lock:
            if variant not in self._kernels:
                self._kernels[variant] = self._gpu.load_kernel(
                    self._get_cubin(variant, arguments), compiler.KERNEL_NAME
                )
            return self._kernels[variant]

    def _get_cubin(self, variant: str, arguments: Sequence[Any]) -> bytes:
        definitions = self._definitions
        capability = self._gpu.capability
        key_parts = (
            definitions.fingerprint,
            variant,
            *capability,
            version("numba-cuda"),
        )
        path = get_cache_directory(__name__) / f"{'-'.join(map(str, key_parts))}.cubin"
        if path.exists():
            return path.read_bytes()
        modules = compiler.compile_to_llvm(definitions, [numba.typeof(argument) for argument in arguments], capability)
        cubin = compiler.compile_to_cubin(compiler.compile_to_ptx(modules, capability), capability)
        with contextlib.suppress(OSError):  # without a writable cache, each process compiles again
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomic(path, cubin)
        return cubin


_BACKENDS: dict[str, CudaBackend] = {}


def get_backend(definitions: Definitions) -> CudaBackend:
    if definitions.fingerprint not in _BACKENDS:
        _BACKENDS[definitions.fingerprint] = CudaBackend(Gpu(), definitions)
    return _BACKENDS[definitions.fingerprint]
