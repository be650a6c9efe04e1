"""LLVM intrinsics for cheaper addressing.

Numba's integers have 64 bits and a GPU's have 32, so ordinary indexing can take more instructions than the arithmetic.
"""

from typing import Any

from llvmlite import ir
from numba.cuda import types
from numba.cuda.extending import intrinsic

_BYTE_POINTER = ir.IntType(8).as_pointer()
_WORD = ir.IntType(32)
_GLOBAL_ADDRESS_SPACE = 1


def _get_array_struct(context: Any, builder: Any, numba_type: Any, array: Any) -> Any:
    return context.make_array(numba_type)(context, builder, array)


@intrinsic
def materialize_address(typing_context: Any, array: Any) -> Any:
    """Return `array` with an opaque data pointer, so that LLVM does not recompute the address at each use."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        struct = _get_array_struct(context, builder, array, arguments[0])
        int64 = ir.IntType(64)
        address = builder.asm(
            ir.FunctionType(int64, [int64]), "", "=l,0", [builder.ptrtoint(struct.data, int64)], False
        )
        pointer = builder.inttoptr(address, struct.data.type.pointee.as_pointer(_GLOBAL_ADDRESS_SPACE))
        struct.data = builder.addrspacecast(pointer, struct.data.type)
        return struct._getvalue()

    return array(array), generate


@intrinsic
def offset_array(typing_context: Any, array: Any, offset: Any) -> Any:
    """Return `array` with its data pointer advanced by `offset` bytes. Its length is not adjusted."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        struct = _get_array_struct(context, builder, array, arguments[0])
        address = builder.gep(builder.bitcast(struct.data, _BYTE_POINTER), [arguments[1]], inbounds=True)
        struct.data = builder.bitcast(address, struct.data.type)
        return struct._getvalue()

    return array(array, types.int32), generate


@intrinsic
def load_four_words(typing_context: Any, records: Any, index: Any) -> Any:
    """Load a record of four uint32 fields with one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = _get_array_struct(context, builder, records, arguments[0]).data
        rows = builder.bitcast(data, ir.VectorType(_WORD, 4).as_pointer())
        row = builder.load(builder.gep(rows, [arguments[1]], inbounds=True), align=16)
        words = [builder.extract_element(row, _WORD(word_index)) for word_index in range(4)]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.uint32, 4)(records, types.int32), generate


@intrinsic
def narrow_to_int32(typing_context: Any, value: Any) -> Any:
    """Cast an integer or a boolean to int32. A float is unchanged."""
    numba_type = value if isinstance(value, types.Float) else types.int32
    return numba_type(value), lambda context, builder, _, arguments: context.cast(
        builder, arguments[0], value, numba_type
    )
