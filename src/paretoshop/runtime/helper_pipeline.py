"""A Numba pipeline for helpers that only kernels call. It lowers them to LLVM IR, and leaves the rest to the kernel.

Numba would link, optimise and emit each helper with its callees, at every level of nesting. It would also pass each
field of a named tuple of arrays as a separate argument, which makes hundreds for each call.
"""

from collections import Counter
from typing import Any

from numba import _dynfunc
from numba.core import ir, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.datamodel import models, register_default
from numba.core.imputils import user_function
from numba.core.lowering import Lower
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NativeLowering, NopythonRewrites
from numba.core.types.containers import BaseTuple


class _Aggregate(types.Type):
    """The type of an argument that is passed as one LLVM value, whereas Numba flattens `value_type`."""

    def __init__(self, value_type: Any) -> None:
        self.value_type = value_type
        super().__init__(f"aggregate({value_type})")


@register_default(_Aggregate)
class _AggregateModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, aggregate: _Aggregate) -> None:
        super().__init__(manager, aggregate, manager[aggregate.value_type].get_value_type())


class _Lower(Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        if self.fndesc.inline:  # no call remains, so the calling convention does not affect the machine code
            self.fndesc.argtypes = tuple(
                _Aggregate(argument) if isinstance(argument, BaseTuple | types.Array) else argument
                for argument in self.fndesc.argtypes
            )
        if not self.generator_info:
            self._singly_assigned_vars |= self._find_entry_constants()

    def _find_entry_constants(self) -> set[str]:
        """Return the variables that only the entry block assigns, once. They need no stack slot."""
        counts = Counter(item.target.name for block in self.blocks.values() for item in block.find_insts(ir.Assign))
        entry_names = {item.target.name for item in self.blocks[self.firstblk].find_insts(ir.Assign)}
        return {name for name in entry_names if counts[name] == 1}

    def delvar(self, name: str) -> None:
        """Do nothing: without reference counting, a dead variable need not be cleared."""


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "paretoshop_lowering"
    lowering_class = _Lower


class _PassManager(PassManager):  # type: ignore[misc]
    def run(self, state: Any) -> None:
        """Give callees the same flags under every caller, because Numba compiles them again for each set of flags."""
        flags = state.flags.copy()
        flags.forceinline = flags.no_cpython_wrapper = True
        flags.release_gil = False
        with ConfigStack().enter(flags):
            super().run(state)


class UnoptimizedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout


class _HelperLibrary(UnoptimizedLibrary):
    def finalize(self) -> None:
        """Link nothing: callers link the callees too."""
        self._finalized = True


class LoweringPipeline(Compiler):  # type: ignore[misc]
    """Its result has LLVM IR in a library of `library_class`, and no entry point."""

    library_class: type[UnoptimizedLibrary]

    def define_pipelines(self) -> list[Any]:
        manager = _PassManager("nopython")
        manager.passes = [
            (_Lowering if compiler_pass is NativeLowering else compiler_pass, description)
            for compiler_pass, description in DefaultPassBuilder.define_nopython_pipeline(self.state).passes
            if compiler_pass is not NopythonRewrites  # it fuses array expressions, which would allocate
        ]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        result.library.finalize()
        return result


class HelperPipeline(LoweringPipeline):
    library_class = _HelperLibrary

    def compile_extra(self, function: Any) -> Any:
        result = super().compile_extra(function)
        descriptor = result.fndesc
        # Numba finds the code for a call by the entry point, which is never called itself.
        module = descriptor.lookup_module()
        entry_point = _dynfunc.make_function(module, function.__name__, "", 0, result.environment, (result.library,))
        # Each library precedes its callees, because the linker omits a function that nothing references yet.
        libraries = dict.fromkeys([result.library, *result.library._linking_libraries])
        self.state.targetctx._defns[entry_point].append(user_function(descriptor, libraries), result.signature.args)
        return result._replace(entry_point=entry_point)
