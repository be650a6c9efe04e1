"""Optimises a kernel's LLVM module and emits its machine code.

This file also runs as a script in a child process, so it imports neither paretoshop nor Numba.
"""

import pickle
import signal
import sys
from typing import Any

from llvmlite import binding

_WRAPPER_PREFIX = "_ZN7cpython"  # of the function that unboxes a kernel's arguments


def compile_module(bitcode: bytes, target_options: dict[str, Any]) -> tuple[bytes, bytes]:
    """Return the object code and the optimised bitcode. `target_options` are those of `create_target_machine`."""
    module = binding.parse_bitcode(bitcode)
    machine = binding.Target.from_triple(module.triple).create_target_machine(**target_options)
    tuning = binding.create_pipeline_tuning_options(target_options["opt"])
    tuning.loop_vectorization = True
    tuning.slp_vectorization = False

    def run_passes(*names: str) -> None:
        manager = binding.create_new_module_pass_manager()
        for name in names:
            getattr(manager, f"add_{name}_pass")()
        manager.run(module, binding.create_pass_builder(machine, tuning))

    # Simplify each helper once, before it is copied. IPSCCP removes the error checks after calls that cannot fail.
    for function in _find_linked_functions(module):
        if any(b"alwaysinline" in attribute for attribute in function.attributes):
            function.linkage = "internal"
    run_passes("sroa", "instruction_combine", "simplify_cfg", "ipsccp", "simplify_cfg")
    for function in module.functions:
        if function.name.startswith(_WRAPPER_PREFIX):  # long, and run only once in each call
            function.add_function_attribute("noinline")
            function.add_function_attribute("optnone")
    run_passes("always_inliner", "global_dead_code_eliminate", "sroa", "simplify_cfg")
    builder = binding.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    # Remove the unused arguments of subroutines. Any earlier, internal linkage would make LLVM inline most of them.
    for function in _find_linked_functions(module):
        function.linkage = "internal"
    run_passes("dead_arg_elimination", "aggressive_dce")
    optimized_bitcode = module.as_bitcode()
    return machine.emit_object(module), optimized_bitcode


def _find_linked_functions(module: Any) -> list[Any]:
    return [function for function in module.functions if function.linkage == binding.Linkage.linkonce_odr]


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for LLVM to return
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    pickle.dump(compile_module(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
