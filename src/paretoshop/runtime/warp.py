"""Warp primitives for the threads that share one simulation.

On a GPU, a warp has one thread for each lane. Its leader handles the events, and all threads score the candidates.
On a CPU, one thread holds all lanes, so these functions compile to nothing. The CUDA backend replaces them.
"""

from typing import Any

from paretoshop.runtime.jit import inline


@inline
def get_batch_width(program: Any, max_width: int) -> int:
    """Return how many candidates one pass of `program` can score; on a CPU, `max_width`."""
    return max_width


@inline
def is_leader() -> bool:
    """Synchronise the warp, and return True in the one thread that may write next."""
    return True


@inline
def broadcast_from_leader[Number: (bool, int, float)](value: Number) -> Number:
    """Return the leader's `value` in every thread of the warp."""
    return value


@inline
def sync_warp() -> None:
    """Wait for all threads of the warp, and make their writes visible."""
