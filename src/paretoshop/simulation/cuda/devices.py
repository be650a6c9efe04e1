"""Resolves a device name to a simulation backend."""

from paretoshop.errors import require_extra, resolve_name
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.simulator import Accelerator


def open_device(device: str) -> Accelerator | None:
    """Return the CUDA backend, or None for the CPU."""
    if resolve_name("device", device, ("cpu", "cuda")) == "cpu":
        return None
    require_extra("gpu", "numba_cuda", "loky")
    from paretoshop.simulation.cuda.backend import get_backend

    return get_backend(Definitions())
