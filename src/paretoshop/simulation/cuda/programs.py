"""Packs a batch's bytecode into flat arrays, and assigns each lane its registers in shared memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import cuda

from paretoshop.errors import InputError
from paretoshop.runtime.arrays import Floats, Records, compute_offsets, create_records, define_record_type
from paretoshop.runtime.simd import WIDTH
from paretoshop.simulation.bytecode import INSTRUCTION, Bytecode
from paretoshop.simulation.cuda.driver import WARP_SIZE
from paretoshop.simulation.cuda.intrinsics import materialize_address, offset_array

REGISTER_FILE_SIZE = 384  # doubles of shared memory for each warp; more would shrink the L1 cache
_PROGRAM_HEADER = define_record_type(
    terminal_mask="i8",
    start="u4",
    first="u4",
    end="u4",
    first_constant="u4",
    constant_end="u4",
    stride="u4",
    lane_count="u4",
)
_CONSTANT = define_record_type(position="u4", value="f8")


class Programs(NamedTuple):
    """The routing and the sequencing program of each simulation, concatenated."""

    headers: Records
    instructions: Records
    constants: Records


class LaneProgram(NamedTuple):
    """One thread's view of a `Program`. Both rules share the register file, so each pass stores the constants."""

    start: int
    instructions: Records
    registers: Floats  # of this lane
    terminal_mask: int
    trace: tuple[()]
    constants: Records
    lane_count: int  # the number of lanes that fit in the register file


def pack_programs(pairs: Sequence[tuple[Bytecode, Bytecode]]) -> Programs:
    starts, instructions, constants, terminal_masks, sizes = zip(
        *[code for pair in pairs for code in pair], strict=True
    )
    instruction_offsets = compute_offsets(list(map(len, instructions))) // INSTRUCTION.itemsize
    constant_offsets = compute_offsets(list(map(len, constants)))
    stride = np.array(sizes) // WIDTH | 1  # an odd stride avoids bank conflicts between lanes
    if stride.max() > REGISTER_FILE_SIZE:
        raise InputError(
            f"a rule needs {stride.max()} registers for its numbers and repeated parts, too many for a GPU "
            f"({REGISTER_FILE_SIZE} at most); use the device cpu"
        )
    columns = {
        "first": instruction_offsets[:-1],
        "end": instruction_offsets[1:],
        "first_constant": constant_offsets[:-1],
        "constant_end": constant_offsets[1:],
    }
    lane_counts = np.minimum(WARP_SIZE, REGISTER_FILE_SIZE // stride)
    return Programs(
        create_records(
            _PROGRAM_HEADER,
            len(starts),
            start=starts,
            terminal_mask=terminal_masks,
            stride=stride,
            lane_count=lane_counts,
            **columns,
        ),
        np.frombuffer(b"".join(instructions), INSTRUCTION),
        np.array([constant for program_constants in constants for constant in program_constants], _CONSTANT),
    )


def get_lane_program(programs: Programs, program_index: int, register_file: Floats) -> LaneProgram:
    header = programs.headers[program_index]
    return LaneProgram(
        header.start,
        materialize_address(programs.instructions[header.first : header.end]),
        offset_array(register_file, 8 * cuda.threadIdx.x * header.stride),
        header.terminal_mask,
        (),
        programs.constants[header.first_constant : header.constant_end],
        header.lane_count,
    )
