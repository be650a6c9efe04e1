"""The CUDA driver API calls that a batch needs."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from paretoshop.errors import InputError

WARP_SIZE = 32  # threads
WARPS_PER_MULTIPROCESSOR = 32  # resident at once; this leaves each thread 64 registers
_MIN_CAPABILITY = (7, 0)  # introduced warp-level barriers
_MIN_DRIVER_VERSION = 12_000
_DRIVER_REQUIREMENT = "the device cuda needs an NVIDIA GPU and its driver, version 525 or later"


def _check_result(result: tuple[Any, ...]) -> Any:
    """Raise for a failed driver call. `result` is its status followed by its outputs; return the first output."""
    status, *results = result
    if status == cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise MemoryError
    if status != cu.CUresult.CUDA_SUCCESS:
        raise OSError(0, status.name, "the GPU")
    return results[0] if results else None


class Gpu:
    """The first GPU in `CUDA_VISIBLE_DEVICES`."""

    def __init__(self) -> None:
        try:
            _check_result(cu.cuInit(0))
            self._device = _check_result(cu.cuDeviceGet(0))
            version = _check_result(cu.cuDriverGetVersion())
        except (RuntimeError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else "no driver is installed"
            raise InputError(f"{_DRIVER_REQUIREMENT} ({cause}); install that, or use the device cpu") from None
        self.capability = (
            self._get_attribute("COMPUTE_CAPABILITY_MAJOR"),
            self._get_attribute("COMPUTE_CAPABILITY_MINOR"),
        )
        if version < _MIN_DRIVER_VERSION:
            raise InputError(f"{_DRIVER_REQUIREMENT}; install a newer one, or use the device cpu")
        if self.capability < _MIN_CAPABILITY or not self._get_attribute("MEMORY_POOLS_SUPPORTED"):
            raise InputError(
                "the device cuda needs compute capability 7.0 or later, and memory pools; use the device cpu"
            )
        self._context = _check_result(cu.cuDevicePrimaryCtxRetain(self._device))
        # By default, the pool would release its memory after each batch and map it again for the next.
        release_threshold = cu.cuuint64_t(_check_result(cu.cuDeviceTotalMem(self._device)) // 4)
        pool = _check_result(cu.cuDeviceGetDefaultMemPool(self._device))
        _check_result(
            cu.cuMemPoolSetAttribute(pool, cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, release_threshold)
        )

    def _get_attribute(self, name: str) -> int:
        attribute = getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return _check_result(cu.cuDeviceGetAttribute(attribute, self._device))

    def load_kernel(self, cubin: bytes, name: str) -> Any:
        _check_result(cu.cuCtxSetCurrent(self._context))
        return _check_result(cu.cuModuleGetFunction(_check_result(cu.cuModuleLoadData(cubin)), name.encode()))

    @contextlib.contextmanager
    def open_stream(self) -> Iterator[Stream]:
        """Open a stream for the calling thread. The GPU runs different streams concurrently."""
        _check_result(cu.cuCtxSetCurrent(self._context))
        stream = Stream(_check_result(cu.cuStreamCreate(cu.CUstream_flags.CU_STREAM_NON_BLOCKING)))
        try:
            yield stream
        finally:
            stream.close()


class Stream:
    """A CUDA stream, and the device memory allocated on it."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._addresses = list[int]()

    def get_free_bytes(self) -> int:
        return _check_result(cu.cuMemGetInfo())

    def allocate_zeros(self, size: int) -> int:
        """Allocate `size` zeroed bytes, and return their device address."""
        if not size:
            return 0
        self._addresses.append(address := int(_check_result(cu.cuMemAllocAsync(size, self._handle))))
        _check_result(cu.cuMemsetD8Async(address, 0, size, self._handle))
        return address

    def upload(self, array: np.ndarray) -> int:
        if address := self.allocate_zeros(array.nbytes):
            _check_result(cu.cuMemcpyHtoDAsync(address, array.ctypes.data, array.nbytes, self._handle))
        return address

    def download(self, address: int, output: np.ndarray) -> None:
        """Copy from the device. Synchronise first, because a waiting copy blocks other threads' driver calls."""
        _check_result(cu.cuStreamSynchronize(self._handle))
        _check_result(cu.cuMemcpyDtoHAsync(output.ctypes.data, address, output.nbytes, self._handle))
        _check_result(cu.cuStreamSynchronize(self._handle))

    def launch(self, kernel: Any, block_count: int, thread_count: int, parameters: Sequence[int]) -> None:
        """Launch `kernel`. Each parameter is a 64-bit integer; a narrower one is read from its first bytes."""
        values = np.array(parameters, np.int64)
        pointers = values.ctypes.data + values.itemsize * np.arange(len(values), dtype=np.uint64)
        _check_result(
            cu.cuLaunchKernel(kernel, block_count, 1, 1, thread_count, 1, 1, 0, self._handle, pointers.ctypes.data, 0)
        )

    def close(self) -> None:
        for address in self._addresses:
            cu.cuMemFreeAsync(address, self._handle)
        cu.cuStreamSynchronize(self._handle)
        cu.cuStreamDestroy(self._handle)
