"""Arrays in device memory, and their representation as kernel parameters."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from paretoshop.simulation.cuda.driver import Stream


@dataclass(frozen=True)
class GpuArray:
    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def _numba_type_(self) -> Any:
        return numba.types.Array(numba.from_dtype(self.dtype), len(self.shape), "C")

    def download(self, stream: Stream) -> np.ndarray:
        stream.download(self.address, array := np.empty(self.shape, self.dtype))
        return array


def _map_arrays(value: Any, transform: Callable[[np.ndarray], GpuArray]) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_map_arrays(part, transform) for part in value))
    return transform(value) if isinstance(value, np.ndarray) else value


def upload_arrays(stream: Stream, value: Any) -> Any:
    """Return `value`, an array or nested named tuples, with each array copied to the device."""
    return _map_arrays(
        value, lambda array: GpuArray(stream.upload(np.ascontiguousarray(array)), array.shape, array.dtype)
    )


def allocate_rows(stream: Stream, value: Any, row_count: int) -> Any:
    """Return `value` with each array replaced by `row_count` zeroed device rows of its shape."""
    return _map_arrays(
        value,
        lambda array: GpuArray(stream.allocate_zeros(row_count * array.nbytes), (row_count, *array.shape), array.dtype),
    )


def count_bytes(value: Any) -> int:
    return sum(map(count_bytes, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)


def flatten_arguments(value: Any) -> Iterator[int]:
    """Yield the scalar kernel parameters into which Numba's calling convention flattens `value`."""
    if isinstance(value, tuple):
        for part in value:
            yield from flatten_arguments(part)
    elif isinstance(value, GpuArray):
        null_pointers = (0, 0)
        itemsize = value.dtype.itemsize
        shape = value.shape
        strides = (itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        yield from (*null_pointers, math.prod(shape), itemsize, value.address, *shape, *strides)
    else:
        yield int(value or 0)
