"""Compiles the simulator to LLVM IR, PTX and cubin. No step needs a GPU."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest import mock

from cuda.pathfinder import find_nvidia_binary_utility
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.cuda.compiler import _compile_pyfunc_with_fixup
from numba.cuda.cudadrv import nvvm

from paretoshop.errors import InputError
from paretoshop.simulation import registry, strict_maintenance
from paretoshop.simulation.cuda.driver import WARP_SIZE, WARPS_PER_MULTIPROCESSOR
from paretoshop.simulation.cuda.kernel import advance_all
from paretoshop.simulation.cuda.retarget import Retargeter, create_rounding_error
from paretoshop.simulation.cuda.warp_operations import REPLACEMENTS
from paretoshop.simulation.registry import Definitions

KERNEL_NAME = "advance_all"


def compile_to_llvm(definitions: Definitions, argument_types: Sequence[Any], capability: tuple[int, int]) -> list[str]:
    """Return the kernel's LLVM modules for these Numba `argument_types`."""
    specialised = {
        registry.fill_terminals: definitions.generate_terminal_function(candidate_count=1),
        registry.accumulate_objectives: definitions.generate_objective_function(),
    }
    kernel = Retargeter(REPLACEMENTS | specialised).rebind_function(advance_all)  # type: ignore[arg-type]
    # Numba queries the current device for each helper, and its public `compile` always fuses multiply-adds.
    device_patch = mock.patch(
        "numba.cuda.dispatcher.get_current_device", lambda: mock.Mock(compute_capability=capability)
    )
    try:
        with global_compiler_lock, device_patch:
            library, _ = _compile_pyfunc_with_fixup(
                kernel,
                tuple(argument_types),
                device=False,
                abi="numba",
                cc=capability,
                launch_bounds=(WARP_SIZE, WARPS_PER_MULTIPROCESSOR),
            )
    except NumbaError as error:
        raise InputError(f"a terminal or objective cannot be compiled for a GPU; use the device cpu\n{error}") from None
    for module in (module for module in library.llvm_strs if "= frem " in module):  # a GPU has no exact remainder
        names = (name for name in (*definitions.terminals, *definitions.objectives) if f"{len(name)}{name}B" in module)
        raise create_rounding_error(next(names, "a terminal or objective"), "% or // on fractions")
    modules = (module.replace(library._entry_name, KERNEL_NAME) for module in library.llvm_strs)
    return [_mark_look_ahead_noinline(_mark_instance_noalias(module)) for module in modules]


def _mark_look_ahead_noinline(module: str) -> str:
    """Keep the functions of `strict_maintenance` out of line. Inlining them takes NVVM minutes instead of seconds."""
    module_name = strict_maintenance.__name__.rpartition(".")[2]
    return re.sub(rf"(?m)^define .*{len(module_name)}{module_name}.*$", r"\g<0> noinline", module)


def _mark_instance_noalias(module: str) -> str:
    """Declare that no store aliases the instance, which avoids reloading it after each store.

    The text replacement depends on the name of the parameter `instance` of `advance_all`.
    """
    header = re.compile(rf'define void @"{KERNEL_NAME}".*')
    return header.sub(lambda match: match[0].replace('* %"instance.', '* noalias %"instance.'), module)


def compile_to_ptx(modules: Sequence[str], capability: tuple[int, int]) -> bytes:
    """Compile without fused multiply-adds, which round once where the CPU rounds twice."""
    return nvvm.compile_ir(modules, arch="compute_{}{}".format(*capability), opt=3, fma=False).rstrip(b"\0")


def compile_to_cubin(ptx: bytes, capability: tuple[int, int]) -> bytes:
    """Assemble with ptxas. The driver could do so only if it were as new as the compiler.

    NVIDIA's linker would turn division into a call to another module, and spill registers around it.
    """
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, "kernel.ptx")
        cubin = Path(directory, "kernel.cubin")
        source.write_bytes(ptx)
        command = [find_nvidia_binary_utility("ptxas"), "-arch=sm_{}{}".format(*capability), source, "-o", cubin]
        subprocess.run(command, check=True)
        return cubin.read_bytes()
