"""Random numbers inside kernels: Steele, Lea and Flood's SplitMix64. The caller owns the 64-bit state."""

import numpy as np
from numpy.typing import NDArray

from paretoshop.runtime.arrays import allocate_padded
from paretoshop.runtime.jit import inline

type RngState = NDArray[np.uint64]


def create_rng_state(rng: np.random.Generator) -> RngState:
    rng_state = allocate_padded(1, np.uint64)
    rng_state[0] = rng.integers(2**64, dtype=np.uint64)
    return rng_state


@inline
def _draw_word(rng_state: RngState) -> np.uint64:
    rng_state[0] += np.uint64(0x9E3779B97F4A7C15)
    word = rng_state[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def draw_integer(rng_state: RngState, bound: int) -> int:
    """Return a uniform integer in [0, bound). `bound` must be below 2³²."""
    return np.int64(((_draw_word(rng_state) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@inline
def draw_uniform(rng_state: RngState) -> float:
    """Return a uniform float in [0, 1)."""
    return np.int64(_draw_word(rng_state) >> np.uint64(11)) * 2.0**-53
