"""SIMD arithmetic on several candidates at once.

LLVM does not vectorise loops this short, so these operations emit vector IR directly.
A register is a slice of one flat array, identified by its offset.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

HALF_WIDTH = 4
WIDTH = 2 * HALF_WIDTH  # lanes in a register: the maximum number of candidates scored in one pass


class _VectorType(types.Type):  # type: ignore[misc]
    """The Numba type of a vector of `width` doubles."""

    def __init__(self, width: int) -> None:
        self.llvm_type = ir.VectorType(ir.DoubleType(), width)
        super().__init__(f"lanes{width}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector_type: _VectorType) -> None:
        super().__init__(manager, vector_type, vector_type.llvm_type)


def _emit_register_pointer(context: Any, builder: Any, signature: Any, arguments: Any, llvm_type: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), llvm_type.as_pointer())


def _emit_vector(builder: Any, llvm_type: Any, values: Any) -> Any:
    result = ir.Constant(llvm_type, ir.Undefined)
    for lane, value in enumerate(values):
        result = builder.insert_element(result, value, ir.IntType(32)(lane))
    return result


def _create_constant(llvm_type: Any, value: float) -> Any:
    return ir.Constant(llvm_type, [value] * llvm_type.count)


@intrinsic
def pack(typing_context: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    vector_type = _VectorType(HALF_WIDTH)
    signature = vector_type(*[types.float64] * HALF_WIDTH)
    return signature, lambda _, builder, __, values: _emit_vector(builder, vector_type.llvm_type, values)


@intrinsic(prefer_literal=True)
def load(typing_context: Any, registers: Any, offset: Any, width: Any) -> Any:
    """Return the `width` values at `offset`. `width` must be a compile-time constant."""
    vector_type = _VectorType(width.literal_value)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(
            _emit_register_pointer(context, builder, signature, arguments, vector_type.llvm_type), align=8
        )

    return vector_type(registers, types.intp, width), generate_code


@intrinsic
def broadcast(typing_context: Any, value: Any) -> Any:
    """Return a vector with `value` in all `WIDTH` lanes."""
    vector_type = _VectorType(WIDTH)
    signature = vector_type(types.float64)
    return signature, lambda _, builder, __, values: _emit_vector(builder, vector_type.llvm_type, [values[0]] * WIDTH)


@intrinsic
def store(typing_context: Any, registers: Any, offset: Any, vector: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _emit_register_pointer(context, builder, signature, arguments, vector.llvm_type), align=8
        )

    return types.void(registers, types.intp, vector), generate_code


def _define_binary_intrinsic(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def infer_signature(typing_context: Any, a: Any, b: Any) -> Any:
        return a(a, b), lambda _, builder, __, operands: operation(builder, *operands)

    return intrinsic(infer_signature)


def _emit_protected_divide(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(
        builder.fcmp_ordered("==", b, _create_constant(b.type, 0.0)), _create_constant(b.type, 1.0), builder.fdiv(a, b)
    )


def _emit_minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)


add = _define_binary_intrinsic(lambda builder, a, b: builder.fadd(a, b))
subtract = _define_binary_intrinsic(lambda builder, a, b: builder.fsub(a, b))
multiply = _define_binary_intrinsic(lambda builder, a, b: builder.fmul(a, b))
divide = _define_binary_intrinsic(_emit_protected_divide)
minimum = _define_binary_intrinsic(_emit_minimum)
maximum = _define_binary_intrinsic(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))


@intrinsic
def select_where_greater(typing_context: Any, values: Any, limit: Any, if_greater: Any, otherwise: Any) -> Any:
    """Return `if_greater if values > limit else otherwise` for each lane. Scalars are broadcast."""
    llvm_type = values.llvm_type

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c, d = (
            x if x.type == llvm_type else _emit_vector(builder, llvm_type, [x] * llvm_type.count) for x in arguments
        )
        return builder.select(builder.fcmp_ordered(">", a, b), c, d)

    return values(values, limit, if_greater, otherwise), generate_code


@intrinsic
def reduce_min(typing_context: Any, scores: Any, count: Any) -> Any:
    """Return the minimum of the first `count` lanes, and a bit mask of the lanes equal to it. NaN counts as inf."""
    llvm_type = scores.llvm_type

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        limit = _emit_vector(builder, llvm_type, [builder.sitofp(arguments[1], ir.DoubleType())] * llvm_type.count)
        is_active = builder.fcmp_ordered("<", ir.Constant(llvm_type, list(map(float, range(llvm_type.count)))), limit)
        infinity = _create_constant(llvm_type, np.inf)
        values = builder.select(is_active, _emit_minimum(builder, infinity, arguments[0]), infinity)
        min_values = values
        for bit in range(llvm_type.count.bit_length() - 1):
            partners = [lane ^ 1 << bit for lane in range(llvm_type.count)]
            shuffle_mask = ir.Constant(ir.VectorType(ir.IntType(32), llvm_type.count), partners)
            min_values = _emit_minimum(
                builder, min_values, builder.shuffle_vector(min_values, min_values, shuffle_mask)
            )
        is_minimum = builder.and_(is_active, builder.fcmp_ordered("==", values, min_values))
        bits = builder.zext(builder.bitcast(is_minimum, ir.IntType(llvm_type.count)), cgutils.intp_t)
        return context.make_tuple(
            builder, signature.return_type, [builder.extract_element(min_values, cgutils.int32_t(0)), bits]
        )

    return types.Tuple((types.float64, types.intp))(scores, types.intp), generate_code


@intrinsic
def find_first_lane(typing_context: Any, bits: Any) -> Any:
    """Return the index of the lowest set bit."""
    return types.intp(types.intp), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)
