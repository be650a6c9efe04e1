"""The cache key covers every source file that a kernel can reach."""

import importlib
import inspect
import pkgutil

from numba.core.dispatcher import Dispatcher

import paretoshop
from paretoshop.runtime.kernel_cache import find_reachable_modules


def find_kernels():
    names = [module.name for module in pkgutil.walk_packages(paretoshop.__path__, "paretoshop.")]
    modules = [
        importlib.import_module(name) for name in names if not {"__main__", "gpu", "cuda"} & set(name.split("."))
    ]
    return {value.py_func for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}


def find_called_modules(kernel):
    """Follow the global names in the bytecode, as Numba does."""
    visited, pending = set(), [kernel]
    while pending:
        function = pending.pop()
        visited.add(function)
        names = function.__code__.co_names
        values = [function.__globals__.get(name) for name in names]
        values += [vars(value).get(name) for value in values if inspect.ismodule(value) for name in names]
        functions = (value.py_func if isinstance(value, Dispatcher) else value for value in values)
        pending += [
            callee
            for callee in filter(inspect.isfunction, functions)
            if callee not in visited and (callee.__module__ or "").startswith("paretoshop.")
        ]
    return {function.__module__ for function in visited}


def test_key_covers_the_module_of_every_callee():
    kernels = find_kernels()
    assert len(kernels) > 10
    for kernel in kernels:
        assert find_called_modules(kernel) <= find_reachable_modules(kernel.__module__), kernel


def test_key_of_the_simulator_covers_the_registered_terminals():
    assert "paretoshop.simulation.terminals" in find_reachable_modules("paretoshop.simulation.engine")


def test_key_leaves_out_modules_that_no_kernel_imports():
    assert not any(".cli" in name for name in find_reachable_modules("paretoshop.simulation.engine"))
