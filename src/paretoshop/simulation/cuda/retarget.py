"""Retargets CPU kernels to CUDA: the same code objects, with their globals rebound to device functions."""

import dis
import math
from collections.abc import Mapping
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import cuda

from paretoshop.errors import InputError
from paretoshop.runtime.jit import MACROS
from paretoshop.simulation import strict_maintenance

# Functions that IEEE 754 defines exactly. Others, such as the logarithm, may round differently on a GPU.
_EXACT_FUNCTIONS = {
    "absolute",
    "minimum",
    "maximum",
    "ceil",
    "copysign",
    "fabs",
    "floor",
    "frexp",
    "isfinite",
    "isinf",
    "isnan",
    "sqrt",
    "trunc",
}


def _min(*values: float) -> float:
    """Compare as the CPU does. CUDA's `min` of two doubles ignores a NaN, but its `min` of a tuple does not."""
    return min(values)


def _max(*values: float) -> float:
    return max(values)


_BUILT_INS = {
    "min": cuda.jit(_min, device=True, forceinline=True),
    "max": cuda.jit(_max, device=True, forceinline=True),
}


def _is_inexact(value: Any) -> bool:
    is_math_function = (
        value is pow or isinstance(value, np.ufunc) or getattr(value, "__module__", None) == math.__name__
    )
    return is_math_function and value.__name__ not in _EXACT_FUNCTIONS


class Retargeter:
    """`replacements` maps a CPU function, by identity, to its GPU version. Others are recompiled unchanged."""

    def __init__(self, replacements: Mapping[Any, Any]) -> None:
        self._replacements = {id(cpu_function): gpu_function for cpu_function, gpu_function in replacements.items()}
        self._device_functions: dict[FunctionType, Any] = {}

    def rebind_function(self, function: FunctionType) -> FunctionType:
        """Return a copy of `function` that calls only device functions."""
        instructions = list(dis.get_instructions(function))
        global_values = {"pow": pow} | function.__globals__
        names = {instruction.argval for instruction in instructions if instruction.opname == "LOAD_GLOBAL"}
        if any(instruction.opname == "BINARY_OP" and "**" in instruction.argrepr for instruction in instructions):
            raise create_rounding_error(function.__name__, "**")
        scope = _BUILT_INS | {"__name__": function.__module__}
        scope |= {name: self._translate_value(global_values[name], function) for name in names if name in global_values}
        cells = tuple(
            CellType(self._translate_value(cell.cell_contents, function)) for cell in function.__closure__ or ()
        )
        return FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)

    def _translate_value(self, value: Any, caller: FunctionType) -> Any:
        value = self._replacements.get(id(value), value)
        value = getattr(value, "py_func", value)
        if _is_inexact(value):
            raise create_rounding_error(caller.__name__, value.__name__)
        if isinstance(value, ModuleType) and value is not cuda:
            module = ModuleType(value.__name__)
            used_names = (name for name in caller.__code__.co_names if name in vars(value))
            vars(module).update({name: self._translate_value(vars(value)[name], caller) for name in used_names})
            return value if value in (math, np) else module
        if not isinstance(value, FunctionType):
            return value
        if value not in self._device_functions:
            inline = "always" if value in MACROS else "never"
            # `compiler` marks this look-ahead as noinline, which conflicts with forced inlining.
            is_inlined = value.__module__ != strict_maintenance.__name__
            self._device_functions[value] = cuda.jit(
                self.rebind_function(value), device=True, forceinline=is_inlined, inline=inline
            )
        return self._device_functions[value]


def create_rounding_error(name: str, operation: str) -> InputError:
    return InputError(f"{name} uses {operation}, which a GPU rounds differently; use the device cpu")
