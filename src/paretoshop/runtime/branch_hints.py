"""An intrinsic that marks a branch as rarely taken."""

from typing import Any

from llvmlite import ir
from llvmlite.ir.instructions import CallInstrAttributes
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


class _ColdCallAttributes(CallInstrAttributes):  # type: ignore[misc]
    _known = frozenset({"cold"})  # valid in LLVM, but missing from llvmlite's list


@intrinsic
def mark_cold(typing_context: Any) -> Any:
    """Make LLVM lay out code and allocate registers in favour of the other branches. Emits no instruction."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), []), "llvm.sideeffect")
        builder.call(function, []).attributes = _ColdCallAttributes(["cold"])

    return types.void(), generate_code
