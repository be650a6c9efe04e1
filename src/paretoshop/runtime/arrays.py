"""Array type aliases and allocation helpers for kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.integer[Any]]
type Records = NDArray[Any]

_CACHE_LINE_BYTES = 128  # most processors fetch 64-byte cache lines in pairs


def define_record_type(**fields: Any) -> np.dtype[Any]:
    """Return a structured dtype whose fields are attributes, in Python as in kernels."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def create_records(dtype: np.dtype[Any], shape: int | tuple[int, ...], **columns: Any) -> Records:
    """Return a structured array with the fields in `columns` set, and all other fields zero."""
    records = np.zeros(shape, dtype)
    for name, values in columns.items():
        records[name] = values
    return records


def compute_offsets(counts: Any) -> Ints:
    """Return the start index of each group in a flat array, followed by the total length."""
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))


def allocate_padded(size: int, dtype: Any) -> Any:
    """Return `size` zeros that share no cache line with other data, to avoid false sharing between threads."""
    itemsize = np.dtype(dtype).itemsize
    buffer = np.zeros(size * itemsize + 2 * _CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.__array_interface__["data"][0] % _CACHE_LINE_BYTES
    return buffer[offset : offset + size * itemsize].view(dtype)


def expand_ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Return the values of all `range(starts[i], stops[i])` in one array, and the `i` of each."""
    counts = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(starts)), counts)
    return np.arange(len(owners)) + (starts - compute_offsets(counts)[:-1])[owners], owners
