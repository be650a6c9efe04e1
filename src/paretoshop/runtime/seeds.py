"""One independent random stream for each purpose and task, all derived from the run's seed."""

import zlib

import numpy as np

from paretoshop.errors import require_range


def create_random_stream(seed: int, purpose: str, *task: int) -> np.random.Generator:
    """Return the stream for `purpose` and `task`. Rewording a `purpose` changes the results of every stored seed."""
    require_range("seed", seed, 0, 2**64)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), *task)))
