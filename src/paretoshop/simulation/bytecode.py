"""Compiles rules to bytecode for an accumulator machine, and interprets it for several candidates in SIMD lanes."""

import functools
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from paretoshop.rules.tree import Rule, fold_tree
from paretoshop.runtime import simd
from paretoshop.runtime.arrays import Floats, Records, allocate_padded, define_record_type
from paretoshop.runtime.jit import inline, unsigned
from paretoshop.runtime.simd import HALF_WIDTH, WIDTH

# An instruction combines the accumulator with the register `operand`. With _SWITCH, it first saves the
# accumulator in `target` and loads `source`. Opcodes are single bits, because a chain of bit tests is predicted
# better than a jump table. Bit 0 is unused, because testing it costs a GPU one more instruction.
_ADD, _MULTIPLY, _SUBTRACT, _MAX, _MIN, _DIVIDE, _SWITCH = (1 << bit for bit in range(1, 8))
_OPCODES = {"+": _ADD, "*": _MULTIPLY, "-": _SUBTRACT, "max": _MAX, "min": _MIN, "/": _DIVIDE}
INSTRUCTION = define_record_type(code="u4", operand="u4", target="u4", source="u4")
NO_TRACE = np.zeros((0, 0))


class Bytecode(NamedTuple):
    """A rule after common-subexpression elimination. Rules with equal bytecode make equal decisions.

    The terminals that it reads occupy the first registers, in registry order.
    """

    start: int  # the register that the accumulator is loaded from
    instructions: bytes
    constants: tuple[tuple[int, float], ...]
    terminal_mask: int  # one bit for each terminal read
    size: int  # of the register file, in doubles


class Program(NamedTuple):
    """Bytecode with the registers of one simulation."""

    start: int
    instructions: Records
    registers: Floats
    terminal_mask: int
    trace: Floats  # if not empty, receives a row of all terminal values for each candidate


@functools.lru_cache(maxsize=4096)
def assemble_rule(rule: Rule, terminals: tuple[str, ...], is_traced: bool = False) -> Bytecode:
    """Compile `rule`. With `is_traced`, every terminal gets a register, whether or not the rule reads it."""
    tokens = set(rule)
    terminal_indices = [index for index, name in enumerate(terminals) if is_traced or name in tokens]
    literals = sorted([token for token in tokens if isinstance(token, float)])
    leaves = [terminals[index] for index in terminal_indices] + literals
    positions: dict[Any, int] = {leaf: index * WIDTH for index, leaf in enumerate(leaves)}

    def add_operation(operator: str, left: int, right: int) -> int:
        operation = (operator, right, left) if right < left and operator in "+*" else (operator, left, right)
        return positions.setdefault(operation, len(positions) * WIDTH)

    result = fold_tree(rule, positions.__getitem__, add_operation)
    operations = list(positions.items())[len(leaves) :]
    start = operations[0][0][1] if operations else result
    words, size = _allocate_registers(operations, start, len(leaves) * WIDTH)
    constants = tuple([(positions[literal], literal) for literal in literals])
    return Bytecode(
        start, array("I", words).tobytes(), constants, sum([1 << index for index in terminal_indices]), size
    )


def _allocate_registers(operations: list[tuple[Any, int]], accumulator: int, size: int) -> tuple[list[int], int]:
    """Chain `operations` through the accumulator. Return the instruction words and the size of the register file.

    A spilled result occupies a register only until its last reader.
    """
    last_reader = {operand: result for (_, left, right), result in operations for operand in (left, right)}
    words = list[int]()
    spill_registers = dict[int, int]()
    free_registers = list[int]()
    for (operator, left, right), result in operations:
        if accumulator == right and operator in "+*":
            left, right = right, left
        if accumulator != left or (words and (last_reader[accumulator] != result or left == right)):
            if free_registers:
                spill_registers[accumulator] = free_registers.pop()
            else:
                spill_registers[accumulator] = size
                size += WIDTH
            words += (
                _OPCODES[operator] | _SWITCH,
                spill_registers.get(right, right),
                spill_registers[accumulator],
                spill_registers.get(left, left),
            )
        else:
            words += (_OPCODES[operator], spill_registers.get(right, right), 0, 0)
        for operand in (left, right):
            if operand in spill_registers and last_reader[operand] == result:
                free_registers.append(spill_registers.pop(operand))
        accumulator = result
    return words, size


def load_program(code: Bytecode, trace: Floats = NO_TRACE) -> Program:
    registers = allocate_padded(code.size, float)
    for position, value in code.constants:
        registers[position : position + WIDTH] = value
    return Program(code.start, np.frombuffer(code.instructions, INSTRUCTION), registers, code.terminal_mask, trace)


@inline
def fetch_instruction(instructions: Records, index: int) -> tuple[int, int, int, int]:
    instruction = instructions[index]
    return instruction.code, instruction.operand, instruction.target, instruction.source


@inline
def _apply_operator(code: int, accumulator: Any, operand: Any) -> Any:
    if code & _ADD:
        return simd.add(accumulator, operand)
    if code & _MULTIPLY:
        return simd.multiply(accumulator, operand)
    if code & _SUBTRACT:
        return simd.subtract(accumulator, operand)
    if code & _MAX:
        return simd.maximum(accumulator, operand)
    return simd.minimum(accumulator, operand) if code & _MIN else simd.divide(accumulator, operand)


def _create_interpreter(width: int) -> Callable[[Program], Any]:
    def evaluate_program(program: Program) -> Any:
        """Return the rule's value in each lane."""
        registers = program.registers
        index = unsigned(0)
        accumulator = simd.load(registers, program.start, width)
        while index != unsigned(len(program.instructions)):  # an iterator would double the loop's cost on a GPU
            code, position, target, source = fetch_instruction(program.instructions, index)
            index = unsigned(index + 1)
            if code & _SWITCH:
                simd.store(registers, target, accumulator)
                accumulator = simd.load(registers, source, width)
            accumulator = _apply_operator(code, accumulator, simd.load(registers, position, width))
        return accumulator

    return inline(evaluate_program)


evaluate_full_width = _create_interpreter(WIDTH)
evaluate_half_width = _create_interpreter(HALF_WIDTH)
